#include "compile/nvcc.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "compile/flags.h"
#include "compile/scratch.h"
#include "inspect/image.h"
#include "inspect/names.h"

enum { OUTPUT_LIMIT_BYTES = 1 << 30, LIST_TIMEOUT_S = 30 };

static const char *const preprocessor_options[] = {"-D", "-U", "-I", "--pre-include", NULL};

struct run {
    struct arena *arena;
    const struct compiler *nvcc;
    const struct pass *pass;
    struct scratch scratch;
    struct pass_result result;
};

static int by_number(const void *a, const void *b) {
    return strverscmp(*(const char *const *)a, *(const char *const *)b);
}

bool nvcc_archs(struct arena *arena, const struct compiler *nvcc, struct strings *archs,
                struct error *err) {
    struct process_output output;
    if (!process_capture(arena, strings_of((const char *[]){nvcc->path, "--list-gpu-code", NULL}),
                         LIST_TIMEOUT_S, &output, err))
        return false;
    struct strings lines = text_split(arena, output.out.data, '\n');
    struct arch arch;
    FOR_EACH (line, lines)
        if (arch_parse(*line, &arch))
            LIST_ADD(arena, *archs, *line);
    if (!archs->count)
        return error_machine(err, "%s lists no architecture (%s)", nvcc->path,
                             process_describe(arena, output.wait_status));
    qsort((void *)archs->items, archs->count, sizeof *archs->items, by_number);
    return true;
}

/* In double quotes, as both C and GCC's option files read them. */
static const char *quoted(struct arena *arena, const char *text) {
    struct text out = {.arena = arena};
    for (; *text; text++)
        text_printf(&out, "%s%c", strchr("\\\"", *text) ? "\\" : "", *text);
    return arena_printf(arena, "\"%s\"", text_string(&out));
}

static const char *in_scratch(const struct run *run, const char *name) {
    return path_join(run->arena, run->scratch.folder, name);
}

static struct blob read_output(const struct run *run, const char *name) {
    struct blob content = {"", 0};
    struct error ignored;
    file_read(run->arena, in_scratch(run, name), OUTPUT_LIMIT_BYTES, &content, &ignored);
    return content;
}

static bool write_input(struct run *run, const char *name, const struct text *text) {
    struct error err;
    if (file_write(in_scratch(run, name), text_blob(text), &err))
        return true;
    run->result.log = arena_strdup(run->arena, err.message);
    return false;
}

/* Taking a kernel's address instantiates it. From host code that leaves the module as it would be
 * anyway; from `space` __device__ it also puts the kernel's symbol in the PTX. */
static bool write_source(struct run *run, const char *space) {
    const struct pass *pass = run->pass;
    struct text text = {.arena = run->arena};
    text_printf(&text, "#line 1 %s\n", quoted(run->arena, pass->name));
    text_append(&text, pass->source.data, pass->source.size);
    text_add(&text, "\n\n#line 2 \"" KERNEL_NAMES_FILE "\"\n");
    for (size_t i = 0; i < pass->kernels.count; i++)
        text_printf(&text, "%s void *jitscope_kernel_%zu = (void *)(%s);\n", space, i,
                    pass->kernels.items[i]);
    return write_input(run, "source.cu", &text);
}

/* nvcc splits a value at commas and hands it to a shell, so macros and paths go to the host's
 * preprocessor in a file. The source is a copy, so its folder must be named too. */
static bool write_preprocessor_options(struct run *run, struct strings options) {
    struct text text = {.arena = run->arena};
    text_add(&text, "-iquote .\n");
    FOR_EACH (option, options)
        if (text_starts(*option, "--pre-include="))
            text_printf(&text, "-include cuda_runtime.h -include %s\n",
                        quoted(run->arena, strchr(*option, '=') + 1));
        else if (flags_any((struct strings){option, 1}, preprocessor_options))
            text_printf(&text, "%s\n", quoted(run->arena, *option));
    return write_input(run, "options", &text);
}

/* `mode` ends with NULL. The output is the file "output". */
static bool invoke(struct run *run, struct strings options, const char *const *mode,
                   const char *space) {
    struct arena *arena = run->arena;
    struct strings shown = {0}, argv = {0};
    for (; *mode; mode++)
        LIST_ADD(arena, shown, *mode);
    FOR_EACH (option, options)
        LIST_ADD(arena, shown, *option);
    run->result.options = shown;
    const char *own[] = {run->nvcc->path,
                         "-Wno-deprecated-gpu-targets",
                         arena_printf(arena, "--compiler-options=@%s", in_scratch(run, "options")),
                         "--keep",
                         "--keep-dir",
                         run->scratch.folder,
                         "-o",
                         in_scratch(run, "output"),
                         in_scratch(run, "source.cu")};
    for (size_t i = 0; i < COUNT_OF(own); i++)
        LIST_ADD(arena, argv, own[i]);
    struct strings direct = flags_without(arena, shown, preprocessor_options);
    FOR_EACH (option, direct)
        LIST_ADD(arena, argv, *option);
    if (!write_source(run, space) || !write_preprocessor_options(run, options))
        return false;
    uint64_t cpu_start_ns = clock_cpu_ns(), start_ns = clock_now_ns();
    run->result.succeeded = scratch_run(arena, &run->scratch, argv, &run->result.log);
    run->result.ns = clock_since_ns(start_ns);
    run->result.cpu_ns = (double)(clock_cpu_ns() - cpu_start_ns);
    return run->result.succeeded;
}

static const char *arch_option(const struct run *run) {
    return arena_printf(run->arena, "-arch=%s", arch_name(run->arena, run->pass->arch));
}

static struct strings without_lto(const struct run *run) {
    return flags_without(run->arena, run->pass->options,
                         (const char *[]){"-dlto", "--gen-opt-lto", NULL});
}

/* Reads the preprocessor's `# 12 "a.h"`, which gives the place of the line after it. */
static bool read_line_mark(struct arena *arena, const char *text, struct diagnostic *place) {
    char *rest = NULL;
    long line = text_starts(text, "# ") ? strtol(text + 2, &rest, 10) : 0;
    if (!rest || !text_starts(rest, " \""))
        return false;
    place->line = (int)line;
    place->file = arena_copy(arena, rest + 2, strcspn(rest + 2, "\"\n"));
    return true;
}

static void note_headers(const struct run *run) {
    struct diagnostic place;
    const char *text = read_output(run, "source.cpp1.ii").data;
    for (const char *mark = text; (mark = strstr(mark, "\n# 1 \"")); mark++)
        if (read_line_mark(run->arena, mark + 1, &place) &&
            !text_starts(place.file, run->scratch.folder) &&
            !text_equal(place.file, run->pass->name))
            headers_get(run->pass->headers,
                        place.file[0] == '/' ? path_absolute(run->arena, place.file) : place.file);
}

/* Most names can be told from the symbols. The rest take another compile, which is not timed. */
static struct strings find_symbols(struct run run) {
    struct arena *arena = run.arena;
    struct strings kernels = run.pass->kernels, symbols = {0};
    struct signature signature = {0};
    struct error ignored;
    image_signature(arena, run.result.ptx, &signature, &ignored);
    FOR_EACH (name, kernels) {
        const struct kernel *kernel = names_find_kernel(arena, &signature, *name, &ignored);
        if (kernel && text_equal(kernel->name, *name))
            LIST_ADD(arena, symbols, kernel->symbol);
    }
    if (symbols.count == kernels.count)
        return symbols;
    symbols.count = 0;
    const char *mode[] = {"-ptx", arch_option(&run), NULL};
    const char *ptx =
        invoke(&run, without_lto(&run), mode, "__device__") ? read_output(&run, "output").data : "";
    for (size_t i = 0; i < kernels.count; i++) {
        const char *start = arena_printf(arena, "jitscope_kernel_%zu = ", i);
        const char *found = strstr(ptx, start), *symbol = found ? found + strlen(start) : "";
        LIST_ADD(arena, symbols, arena_copy(arena, symbol, strcspn(symbol, ";")));
    }
    return symbols;
}

static void compile(struct run *run) {
    struct arch arch = run->pass->arch;
    bool is_lto = strings_contain(run->pass->options, "-dlto");
    const char *number = strchr(arch_name(run->arena, arch), '_');
    const char *mode[] = {
        is_lto        ? "-fatbin"
        : arch.is_ptx ? "-ptx"
                      : "-cubin",
        is_lto ? arena_printf(run->arena, "-gencode=arch=compute%s,code=lto%s", number, number)
               : arch_option(run),
        is_lto ? "-rdc=true" : NULL, NULL};
    bool succeeded = invoke(run, without_lto(run), mode, "");
    note_headers(run);
    if (!succeeded)
        return;
    struct pass_result *result = &run->result;
    result->ptx = read_output(run, "source.ptx");
    *(is_lto        ? &result->lto_ir
      : arch.is_ptx ? &result->ptx
                    : &result->cubin) = read_output(run, "output");
    result->symbols = find_symbols(*run);
}

struct pass_result nvcc_run(struct arena *arena, const struct compiler *nvcc,
                            const struct pass *pass) {
    struct run run = {arena, nvcc, pass};
    struct error err;
    if (!scratch_open(arena, &run.scratch, &err))
        return (struct pass_result){.log = arena_strdup(arena, err.message)};
    if (pass->is_preprocessing) {
        const char *mode[] = {"-E", "--compiler-options=-dD", arch_option(&run), NULL};
        if (invoke(&run, without_lto(&run), mode, ""))
            run.result.log = read_output(&run, "output").data;
    } else {
        compile(&run);
    }
    scratch_close(&run.scratch);
    return run.result;
}

bool nvcc_find_definition(struct arena *arena, const char *preprocessed, struct pairs macros,
                          struct diagnostic *found) {
    struct strings lines = text_split(arena, preprocessed, '\n');
    *found = (struct diagnostic){.file = "<none>"};
    FOR_EACH (line, lines) {
        if (read_line_mark(arena, *line, found))
            continue;
        if (text_starts(*line, "#define ") && found->file[0] != '<') {
            const char *name = *line + strlen("#define ");
            found->message = arena_copy(arena, name, strcspn(name, " ("));
            if (pairs_get(macros, found->message))
                return true;
        }
        found->line++;
    }
    return false;
}
