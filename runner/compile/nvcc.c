#include "compile/nvcc.h"

#include <stdlib.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "compile/flags.h"
#include "compile/workdir.h"
#include "inspect/image.h"
#include "inspect/names.h"

enum { OUTPUT_LIMIT_BYTES = 1 << 30, LIST_TIMEOUT_S = 30 };

static const char *const preprocessor_options[] = {"-D", "-U", "-I", "--pre-include", NULL};

struct run {
    struct arena *arena;
    const struct compiler *nvcc;
    const struct invocation *invocation;
    struct workdir workdir;
    struct invocation_result result;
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

static const char *in_workdir(const struct run *run, const char *name) {
    return path_join(run->arena, run->workdir.folder, name);
}

static struct blob read_output(const struct run *run, const char *name) {
    struct blob content = {"", 0};
    struct error ignored;
    file_read(run->arena, in_workdir(run, name), OUTPUT_LIMIT_BYTES, &content, &ignored);
    return content;
}

/* Taking a kernel's address instantiates it. From host code that leaves the module as it would be
 * anyway; from `space` __device__ it also puts the kernel's symbol in the PTX. */
static bool write_source(const struct run *run, const char *space, struct error *err) {
    const struct invocation *invocation = run->invocation;
    struct text text = {.arena = run->arena};
    text_printf(&text, "#line 1 %s\n", quoted(run->arena, invocation->name));
    text_append(&text, invocation->source.data, invocation->source.size);
    text_add(&text, "\n\n#line 2 \"" KERNEL_NAMES_FILE "\"\n");
    for (size_t i = 0; i < invocation->kernels.count; i++)
        text_printf(&text, "%s void *jitscope_kernel_%zu = (void *)(%s);\n", space, i,
                    invocation->kernels.items[i]);
    return file_write(in_workdir(run, "source.cu"), text_blob(&text), err);
}

/* nvcc splits a value at commas and hands it to a shell, so macros and paths go to the host's
 * preprocessor in a file. The source is a copy, so its folder must be named too. */
static bool write_options(const struct run *run, struct strings options, struct error *err) {
    struct text text = {.arena = run->arena};
    text_add(&text, "-iquote .\n");
    FOR_EACH (option, options)
        if (text_starts(*option, "--pre-include="))
            text_printf(&text, "-include cuda_runtime.h -include %s\n",
                        quoted(run->arena, strchr(*option, '=') + 1));
        else if (text_starts_any(*option, preprocessor_options))
            text_printf(&text, "%s\n", quoted(run->arena, *option));
    return file_write(in_workdir(run, "options"), text_blob(&text), err);
}

/* `mode` ends with NULL. The output is the file "output". */
static bool invoke(struct run *run, const char *const *mode, const char *space) {
    static const char *const lto[] = {"-dlto", "--gen-opt-lto", NULL};
    struct arena *arena = run->arena;
    struct strings options = flags_without(arena, run->invocation->options, lto);
    run->result.options = (struct strings){0};
    strings_extend(arena, &run->result.options, strings_of(mode));
    strings_extend(arena, &run->result.options, options);
    const char *file = arena_printf(arena, "--compiler-options=@%s", in_workdir(run, "options"));
    struct strings argv = strings_of((const char *[]){
        run->nvcc->path, "-Wno-deprecated-gpu-targets", file, "--keep", "--keep-dir",
        run->workdir.folder, "-o", in_workdir(run, "output"), in_workdir(run, "source.cu"), NULL});
    strings_extend(arena, &argv, flags_without(arena, run->result.options, preprocessor_options));
    struct process_output output;
    struct error err;
    bool ran = write_source(run, space, &err) && write_options(run, options, &err);
    uint64_t cpu_start_ns = clock_cpu_ns(), start_ns = clock_now_ns();
    ran = ran && workdir_run(arena, &run->workdir, argv, &output, &err);
    run->result.ns = clock_since_ns(start_ns);
    run->result.cpu_ns = (double)(clock_cpu_ns() - cpu_start_ns);
    run->result.log = !ran ? arena_strdup(arena, err.message)
                      : output.wait_status && !output.out.size
                          ? process_describe(arena, output.wait_status)
                          : output.out.data;
    return run->result.succeeded = ran && output.wait_status == 0;
}

static const char *arch_option(const struct run *run) {
    return arena_printf(run->arena, "-arch=%s", arch_name(run->arena, run->invocation->arch));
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
            !text_starts(place.file, run->workdir.folder) &&
            !text_equal(place.file, run->invocation->name))
            headers_get(run->invocation->headers,
                        place.file[0] == '/' ? path_absolute(run->arena, place.file) : place.file);
}

/* Most names can be told from the symbols. The rest take another compile, which is not timed. */
static struct strings find_symbols(struct run run) {
    struct arena *arena = run.arena;
    struct strings kernels = run.invocation->kernels, symbols = {0};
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
    const char *ptx = invoke(&run, mode, "__device__") ? read_output(&run, "output").data : "";
    for (size_t i = 0; i < kernels.count; i++) {
        const char *start = arena_printf(arena, "jitscope_kernel_%zu = ", i);
        const char *found = strstr(ptx, start), *symbol = found ? found + strlen(start) : "";
        LIST_ADD(arena, symbols, arena_copy(arena, symbol, strcspn(symbol, ";")));
    }
    return symbols;
}

static void compile(struct run *run) {
    struct arch arch = run->invocation->arch;
    bool is_lto = strings_contain(run->invocation->options, "-dlto");
    const char *number = strchr(arch_name(run->arena, arch), '_');
    const char *mode[] = {
        is_lto        ? "-fatbin"
        : arch.is_ptx ? "-ptx"
                      : "-cubin",
        is_lto ? arena_printf(run->arena, "-gencode=arch=compute%s,code=lto%s", number, number)
               : arch_option(run),
        is_lto ? "-rdc=true" : NULL, NULL};
    bool succeeded = invoke(run, mode, "");
    note_headers(run);
    if (!succeeded)
        return;
    struct invocation_result *result = &run->result;
    result->ptx = read_output(run, "source.ptx");
    *(is_lto        ? &result->lto_ir
      : arch.is_ptx ? &result->ptx
                    : &result->cubin) = read_output(run, "output");
    result->symbols = find_symbols(*run);
}

struct invocation_result nvcc_run(struct arena *arena, const struct compiler *nvcc,
                                  const struct invocation *invocation) {
    struct run run = {.arena = arena, .nvcc = nvcc, .invocation = invocation};
    struct error err;
    if (!workdir_open(arena, &run.workdir, &err))
        return (struct invocation_result){.log = arena_strdup(arena, err.message)};
    if (invocation->is_preprocessing) {
        const char *mode[] = {"-E", "--compiler-options=-dD", arch_option(&run), NULL};
        if (invoke(&run, mode, ""))
            run.result.log = read_output(&run, "output").data;
    } else {
        compile(&run);
    }
    workdir_close(&run.workdir);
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
