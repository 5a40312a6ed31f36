#include "compile/linker.h"

#include <assert.h>
#include <string.h>

#include "base/clock.h"
#include "base/file.h"
#include "base/library.h"
#include "base/toolkits.h"
#include "compile/flags.h"

#define LINKER_CALLS(X)                                                                            \
    X(int, Create, (void **, uint32_t, const char **))                                             \
    X(int, Destroy, (void **))                                                                     \
    X(int, AddData, (void *, int, const void *, size_t, const char *))                             \
    X(int, AddFile, (void *, int, const char *))                                                   \
    X(int, Complete, (void *))                                                                     \
    X(int, GetLinkedCubinSize, (void *, size_t *))                                                 \
    X(int, GetLinkedCubin, (void *, char *))                                                       \
    X(int, GetLinkedPtxSize, (void *, size_t *))                                                   \
    X(int, GetLinkedPtx, (void *, char *))                                                         \
    X(int, GetErrorLogSize, (void *, size_t *))                                                    \
    X(int, GetErrorLog, (void *, char *))                                                          \
    X(int, GetInfoLogSize, (void *, size_t *))                                                     \
    X(int, GetInfoLog, (void *, char *))

enum {
    NVJITLINK_INPUT_CUBIN = 1,
    NVJITLINK_INPUT_PTX = 2,
    NVJITLINK_INPUT_LTOIR = 3,
    NVJITLINK_INPUT_FATBIN = 4,
    NVJITLINK_INPUT_OBJECT = 5,
    NVJITLINK_INPUT_LIBRARY = 6
};

struct linker {
    LINKER_CALLS(LIBRARY_POINTER)
    const struct compiler *compiler;
    const char *device_runtime; /* libcudadevrt.a, or NULL */
    bool has_cache;
    bool is_warm[2]; /* without and with link-time optimisation */
};

#define SYMBOL(type, name, parameters) {#name, offsetof(struct linker, name)},
static const struct library_symbol calls[] = {LINKER_CALLS(SYMBOL)};

bool linker_is_needed(struct strings options, struct arch arch) {
    bool relocatable = strings_contain(options, "-ewp");
    FOR_EACH (option, options)
        if (text_starts(*option, "--relocatable-device-code"))
            relocatable = text_ends(*option, "=true");
    return strings_contain(options, "-dlto") || (relocatable && !arch.is_ptx);
}

static const char *find_in(struct arena *arena, struct strings folders, const char *name) {
    FOR_EACH (folder, folders)
        if (file_exists(path_join(arena, *folder, name)))
            return path_join(arena, *folder, name);
    return NULL;
}

struct linker *linker_open(struct arena *arena, const struct compiler *compiler,
                           struct error *err) {
    static const char *const beside[] = {".", "../lib64", "../lib", "../../nvjitlink/lib"};
    struct strings folders = {0};
    for (size_t i = 0; i < COUNT_OF(beside); i++)
        LIST_ADD(arena, folders, path_join(arena, path_folder(arena, compiler->path), beside[i]));
    int major = (int)(compiler->version / 1000);
    const char *name = arena_printf(arena, "libnvJitLink.so.%d", major);
    const char *path = find_in(arena, folders, name);
    path = path ? path : find_in(arena, toolkits_library_folders(arena), name);
    if (!path) {
        error_machine(err,
                      "-rdc and -dlto need %s, which is not installed; it comes with the CUDA "
                      "toolkit, or with `pip install nvidia-nvjitlink%s`",
                      name, major == 12 ? "-cu12" : "");
        return NULL;
    }
    struct library_symbol symbols[COUNT_OF(calls)];
    for (size_t i = 0; i < COUNT_OF(calls); i++)
        symbols[i] = (struct library_symbol){
            .name = arena_printf(arena, "__nvJitLink%s_%d_0", calls[i].name, major),
            .offset = calls[i].offset};
    struct linker *linker = NEW(arena, struct linker);
    linker->compiler = compiler;
    linker->device_runtime = find_in(arena, folders, "libcudadevrt.a");
    void *library = library_open(path, err);
    if (!library || !library_bind(library, symbols, COUNT_OF(symbols), linker, err))
        return NULL;
    void *link = NULL;
    linker->has_cache = linker->Create(&link, 2, (const char *[]){"-arch=sm_80", "-no-cache"}) == 0;
    if (link)
        linker->Destroy(&link);
    return linker;
}

/* With -dlto the code is made at the link, so that is where these take effect. */
static void add_code_options(struct arena *arena, struct strings given, struct strings *options) {
    static const struct pair spellings[] = {
        {"--maxrregcount=", "-maxrregcount="},
        {"--ptxas-options=", "-Xptxas="},
        {"--ftz=", "-ftz="},
        {"--prec-div=", "-prec-div="},
        {"--prec-sqrt=", "-prec-sqrt="},
        {"--fmad=", "-fma="},
        {"--Ofast-compile=", "-Ofast-compile="},
        {"--jump-table-density=", "-jump-table-density="},
        {"--split-compile=", "-split-compile="},
        {"-lineinfo", "-lineinfo"},
        {"-G", "-g"},
    };
    static const struct pair fast_math[] = {
        {"--ftz=", "-ftz=1"}, {"--prec-div=", "-prec-div=0"}, {"--prec-sqrt=", "-prec-sqrt=0"}};
    for (size_t i = 0; i < COUNT_OF(fast_math) && strings_contain(given, "--use_fast_math"); i++)
        if (!flags_any(given, (const char *[]){fast_math[i].name, NULL}))
            LIST_ADD(arena, *options, fast_math[i].value);
    FOR_EACH (option, given)
        for (size_t i = 0; i < COUNT_OF(spellings); i++) {
            if (!text_starts(*option, spellings[i].name))
                continue;
            const char *value = *option + strlen(spellings[i].name);
            value = text_equal(value, "true") ? "1" : text_equal(value, "false") ? "0" : value;
            strings_printf(arena, options, "%s%s", spellings[i].value, value);
        }
}

static struct strings link_options(struct arena *arena, const struct linker *linker,
                                   const struct invocation *invocation, bool is_lto) {
    struct arch arch = {.number = invocation->arch.number, .suffix = invocation->arch.suffix};
    struct strings options = {0};
    strings_printf(arena, &options, "-arch=%s", arch_name(arena, arch));
    /* Otherwise it may answer from the driver's cache. */
    if (linker->has_cache)
        LIST_ADD(arena, options, "-no-cache");
    if (is_lto) {
        LIST_ADD(arena, options, "-lto");
        add_code_options(arena, invocation->options, &options);
        LIST_ADD(arena, options, invocation->arch.is_ptx ? "-ptx" : "-verbose");
    }
    return options;
}

static bool add_code(const struct linker *linker, void *link, const struct invocation_result *input,
                     const char *name) {
    bool is_lto = input->lto_ir.size > 0;
    struct blob code = is_lto ? input->lto_ir : input->cubin;
    int kind = !is_lto                                   ? NVJITLINK_INPUT_CUBIN
               : linker->compiler->kind == COMPILER_NVCC ? NVJITLINK_INPUT_FATBIN
                                                         : NVJITLINK_INPUT_LTOIR;
    return linker->AddData(link, kind, code.data, code.size, name) == 0;
}

/* Returns the item that the linker refuses, or NULL. */
static const struct link_item *add_items(const struct linker *linker, void *link,
                                         struct link_list items, struct linker_units units) {
    static const int kinds[] = {[LINK_CUBIN] = NVJITLINK_INPUT_CUBIN,
                                [LINK_PTX] = NVJITLINK_INPUT_PTX,
                                [LINK_FATBIN] = NVJITLINK_INPUT_FATBIN,
                                [LINK_OBJECT] = NVJITLINK_INPUT_OBJECT,
                                [LINK_ARCHIVE] = NVJITLINK_INPUT_LIBRARY};
    size_t next = 0;
    FOR_EACH (item, items) {
        assert(item->kind == LINK_SOURCE ? next < units.count : item->kind < COUNT_OF(kinds));
        if (item->kind == LINK_SOURCE
                ? !add_code(linker, link, &units.items[next++], path_name(item->path))
                : linker->AddFile(link, kinds[item->kind], item->path) != 0)
            return item;
    }
    return NULL;
}

static struct invocation_result link_once(struct arena *arena, const struct linker *linker,
                                          const struct invocation *invocation,
                                          const struct invocation_result *input,
                                          struct linker_units units, const char *library) {
    bool is_lto = input->lto_ir.size > 0;
    struct strings options = link_options(arena, linker, invocation, is_lto);
    struct invocation_result result = {.ptx = input->ptx,
                                       .log = "error: nvJitLink rejects its options"};
    void *link = NULL;
    uint64_t start_ns = clock_now_ns();
    if (linker->Create(&link, (uint32_t)options.count, options.items) != 0)
        return result;
    bool has_main = add_code(linker, link, input, invocation->name);
    const struct link_item *refused =
        has_main ? add_items(linker, link, invocation->link, units) : NULL;
    result.succeeded = has_main && !refused &&
                       (!library || linker->AddFile(link, NVJITLINK_INPUT_LIBRARY, library) == 0) &&
                       linker->Complete(link) == 0;
    result.ns = clock_since_ns(start_ns);
    const char *errors =
        invocation_fetch_text(arena, link, linker->GetErrorLogSize, linker->GetErrorLog).data;
    result.log = arena_printf(
        arena, "%s\n%s", errors,
        result.succeeded
            ? invocation_fetch_text(arena, link, linker->GetInfoLogSize, linker->GetInfoLog).data
            : "");
    if (refused)
        result.log = arena_printf(arena, "error: cannot link %s: %.*s\n%s", refused->word,
                                  (int)strcspn(errors, "\n"), errors, errors);
    /* An undefined function is reported, but is not always the call's status. */
    result.succeeded = result.succeeded && !strstr(errors, "Undefined reference") &&
                       !strstr(errors, "Multiple definition");
    if (result.succeeded && invocation->arch.is_ptx)
        result.ptx =
            invocation_fetch_text(arena, link, linker->GetLinkedPtxSize, linker->GetLinkedPtx);
    else if (result.succeeded)
        result.cubin =
            invocation_fetch(arena, link, linker->GetLinkedCubinSize, linker->GetLinkedCubin);
    linker->Destroy(&link);
    return result;
}

double linker_run(struct arena *arena, struct linker *linker, const struct invocation *invocation,
                  struct linker_units units, struct invocation_result *result) {
    bool is_lto = result->lto_ir.size > 0;
    const char *library = NULL;
    struct invocation_result linked = link_once(arena, linker, invocation, result, units, NULL);
    /* Kernels that launch kernels need the device runtime. */
    if (!linked.succeeded)
        library = linker->device_runtime;
    if (library || !linker->is_warm[is_lto])
        linked = link_once(arena, linker, invocation, result, units, library);
    linker->is_warm[is_lto] = linked.succeeded;
    if (linked.succeeded && is_lto && !invocation->arch.is_ptx &&
        strings_contain(invocation->options, "-lineinfo")) {
        struct invocation to_ptx = *invocation;
        to_ptx.arch.is_ptx = true;
        linked.ptx = link_once(arena, linker, &to_ptx, result, units, library).ptx;
    }
    result->succeeded = linked.succeeded;
    result->cubin = linked.cubin;
    result->ptx = linked.ptx;
    result->log =
        linked.succeeded ? arena_printf(arena, "%s\n%s", result->log, linked.log) : linked.log;
    return linked.ns;
}

#ifdef JITSCOPE_SANITIZE
/* nvJitLink leaks. NOLINTBEGIN(bugprone-reserved-identifier): LeakSanitizer chose the name. */
const char *__lsan_default_suppressions(void);
const char *__lsan_default_suppressions(void) {
    return "leak:libnvJitLink\n";
}
/* NOLINTEND(bugprone-reserved-identifier) */
#endif
