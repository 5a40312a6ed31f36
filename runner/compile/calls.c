#include "compile/calls.h"

#include <assert.h>
#include <string.h>

#include "base/hash.h"
#include "compile/entries.h"
#include "inspect/host_elf.h"
#include "inspect/host_signature.h"
#include "inspect/image.h"
#include "inspect/names.h"
#include "prepare/functions.h"

bool calls_check_names(const struct build_request *request, struct error *err) {
    const struct strings lists[] = {request->kernels, request->calls};
    for (size_t i = 0; i < COUNT_OF(lists); i++)
        FOR_EACH (name, lists[i])
            if (!**name || strpbrk(*name, ";{}#\"\\\r\n") || strstr(*name, "//") ||
                strstr(*name, "/*"))
                return error_input(err, "\"%s\" is not the name of a function", *name);
    return true;
}

bool calls_need_device_link(const char *log) {
    return strstr(log, "Unresolved extern function") ||
           strstr(log, "is treated as a static definition") ||
           strstr(log, "requires separate compilation mode");
}

static struct functions own_functions(const struct compilation *compilation) {
    struct functions functions = {0};
    struct headers *headers = compilation->main.headers;
    functions_find(compilation->arena, compilation->source, &functions);
    FOR_EACH (header, headers->list)
        if ((*header)->content.data && !headers_toolkit_name(headers, (*header)->path) &&
            !text_starts_any((*header)->path, (const char *[]){"/usr/include/", "/usr/lib/", NULL}))
            functions_find(compilation->arena, (*header)->content, &functions);
    return functions;
}

static struct functions namesakes(struct arena *arena, struct functions all, const char *wanted) {
    struct functions found = {0};
    const char *plain = names_plain(arena, wanted);
    FOR_EACH (function, all)
        if (text_equal(names_plain(arena, function->name), plain))
            LIST_ADD(arena, found, *function);
    return found;
}

static bool is_a_kernel(const struct compilation *compilation, const char *wanted,
                        struct error *err) {
    return error_input(err, "%s: \"%s\" is a kernel, not a host function; write `kernel: %s`",
                       compilation->request->name, wanted, wanted);
}

/* Host code can take the address of a kernel or a device function, and gets a stub's. */
static bool check_is_host(const struct compilation *compilation, struct functions all,
                          const char *wanted, struct error *err) {
    struct functions found = namesakes(compilation->arena, all, wanted);
    FOR_EACH (function, found)
        if (function->is_host)
            return true;
    if (!found.count)
        return true;
    return found.items->is_kernel
               ? is_a_kernel(compilation, wanted, err)
               : error_input(err, "%s: \"%s\" is a __device__ function, which the host cannot call",
                             compilation->request->name, wanted);
}

static void explain_name(const struct compilation *compilation, const char *wanted,
                         const char *message, struct error *err) {
    struct arena *arena = compilation->arena;
    const char *source = compilation->request->name;
    struct functions all = own_functions(compilation), found = namesakes(arena, all, wanted);
    struct strings names = {0};
    size_t exact = 0;
    if (!check_is_host(compilation, all, wanted, err))
        return;
    FOR_EACH (function, found) {
        strings_printf(arena, &names, "%s%s%s", function->name,
                       function->is_template ? "<...>" : "", function->parameters);
        exact += text_equal(function->name, wanted);
    }
    const char *candidates = text_join(arena, names, "; ");
    if (exact > 1) {
        error_format(err, ERROR_INPUT, NULL,
                     "%s: %zu functions are called \"%s\": %s; choose one by its type, as in "
                     "`call: (void (*)(int, float *))%s`",
                     source, exact, wanted, candidates, wanted);
    } else if (found.count) {
        error_format(
            err, ERROR_INPUT, NULL,
            "%s: cannot call \"%s\" (%s); give the namespace and template arguments of: %s", source,
            wanted, message, candidates);
    } else {
        FOR_EACH (function, all)
            if (function->is_host && !text_equal(function->name, "main"))
                strings_add_once(arena, &names, function->name);
        error_format(err, ERROR_INPUT, NULL, "%s has no host function \"%s\" (%s)%s", source,
                     wanted, message,
                     names.count ? text_suggest_or_list(arena, wanted, names, "it has") : "");
    }
}

static const char *library_advice(struct arena *arena, const char *symbol) {
    static const struct pair homes[] = {
        {"cublasLt", "cublasLt"}, {"cublas", "cublas"}, {"cudnn", "cudnn"},
        {"cufft", "cufft"},       {"curand", "curand"}, {"cusolver", "cusolver"},
        {"cusparse", "cusparse"}, {"nccl", "nccl"},     {"nvrtc", "nvrtc"}};
    for (size_t i = 0; i < COUNT_OF(homes); i++)
        if (text_starts(symbol, homes[i].name))
            return arena_printf(arena, "add `link: -l%s`", homes[i].value);
    bool is_drivers = text_starts(symbol, "cu") && symbol[2] >= 'A' && symbol[2] <= 'Z';
    return is_drivers ? "add `link: -lcuda`" : "add the file or library that has it to `link`";
}

/* The host's linker writes no "error" on the line that gives the cause. */
static bool explain_link(const struct compilation *compilation, struct error *err) {
    static const char undefined[] = "undefined reference to `";
    static const char *const causes[] = {"cannot find -l", "multiple definition of",
                                         "relocation R_", "file format not recognized"};
    struct arena *arena = compilation->arena;
    const char *log = compilation->result.log, *name = compilation->request->name;
    if (strstr(log, "linker library load error") &&
        strings_contain(compilation->main.options, "-dlto")) {
        compilation->build->unsupported = true;
        error_format(err, ERROR_MACHINE, NULL,
                     "a call with -dlto needs nvvm/lib64/libnvvm.so in the toolkit of %s, which "
                     "nvlink cannot load; NVIDIA's wheels lack it there",
                     compilation->compiler->path);
        return true;
    }
    const char *at = strstr(log, undefined);
    if (at) {
        at += strlen(undefined);
        const char *symbol = arena_copy(arena, at, strcspn(at, "'\n"));
        error_format(err, ERROR_INPUT, NULL, "%s: undefined reference to %s; %s", name, symbol,
                     library_advice(arena, symbol));
        return true;
    }
    for (size_t i = 0; i < COUNT_OF(causes) && !at; i++)
        at = strstr(log, causes[i]);
    if (at)
        error_format(err, ERROR_INPUT, NULL, "%s: the link failed: %.*s", name,
                     (int)strcspn(at, "\n"), at);
    return at != NULL;
}

bool calls_explain_failure(const struct compilation *compilation, struct error *err) {
    const struct build_request *request = compilation->request;
    struct diagnostic first =
        *diagnostics_errors(compilation->arena, compilation->result.log).items;
    if (text_equal(first.file, ENTRIES_SUPPORT_FILE)) {
        error_format(err, ERROR_INPUT, NULL, "%s: cannot call %s: %s", request->name,
                     text_join(compilation->arena, request->calls, " or "), first.message);
        return true;
    }
    if (!text_equal(first.file, KERNEL_NAMES_FILE))
        return !first.file && explain_link(compilation, err);
    size_t index = (size_t)first.line - 2 - request->kernels.count;
    if (index >= request->calls.count)
        return false;
    compilation->build->figures.log = ""; /* it is about text that the user never wrote */
    explain_name(compilation, request->calls.items[index], first.message, err);
    return true;
}

static void add_kernels(struct arena *arena, const struct build *of_kernels, struct build *build) {
    FOR_EACH (symbol, of_kernels->symbols) {
        const struct kernel *kernel = signature_kernel(&of_kernels->signature, *symbol);
        assert(kernel);
        LIST_ADD(arena, build->symbols, entries_symbol(arena, build->symbols.count));
        LIST_ADD(arena, build->signature.kernels,
                 {.symbol = build->symbols.items[build->symbols.count - 1],
                  .name = kernel->name,
                  .parameters = kernel->parameters});
    }
    build->signature.variables = of_kernels->signature.variables;
}

static bool add_calls(const struct compilation *compilation, const struct signature *device,
                      struct error *err) {
    struct arena *arena = compilation->arena;
    struct build *build = compilation->build;
    struct host_debug debug = host_signature_open(arena, build->image);
    struct functions all = own_functions(compilation);
    FOR_EACH (call, compilation->request->calls) {
        const char *target = entries_target(arena, build->symbols.count);
        const char *own_symbol = host_elf_pointee(build->image, target);
        struct kernel kernel = {.symbol = entries_symbol(arena, build->symbols.count),
                                .name = *call};
        if (own_symbol && signature_kernel(device, own_symbol))
            return is_a_kernel(compilation, *call, err);
        if (!check_is_host(compilation, all, *call, err))
            return false;
        if (!host_signature_describe(arena, &debug, target, &kernel, err))
            return error_input(err, "%s: cannot call %s: %s", compilation->request->name, *call,
                               err->message);
        LIST_ADD(arena, build->symbols, kernel.symbol);
        LIST_ADD(arena, build->signature.kernels, kernel);
    }
    return true;
}

/* The library holds the host code, the choice of functions and the paths of its shared libraries,
 * but not what those contain. */
static const char *library_hash(const struct compilation *compilation) {
    struct arena *arena = compilation->arena;
    struct text text = {.arena = arena};
    text_add(&text, hash_hex(arena, compilation->build->image));
    FOR_EACH (item, compilation->main.link) {
        struct error ignored;
        const char *hash = item->kind == LINK_SHARED && !item->is_toolkits
                               ? hash_file(arena, item->path, &ignored)
                               : NULL;
        text_printf(&text, " %s", hash ? hash : "");
    }
    return hash_hex(arena, text_blob(&text));
}

bool calls_inspect(const struct compilation *compilation, const struct build *of_kernels,
                   struct error *err) {
    struct arena *arena = compilation->arena;
    struct build *build = compilation->build;
    const struct invocation_result *result = &compilation->result;
    struct signature device = {0};
    struct strings symbols = {0};
    build->kind = IMAGE_HOST_LIBRARY;
    build->image = result->library;
    build->ptx = result->ptx;
    FOR_EACH (item, compilation->main.link)
        if (item->kind == LINK_SHARED)
            LIST_ADD(arena, build->libraries, item->path);
    struct blob code = result->cubin.size ? result->cubin : result->ptx;
    if (code.size && !image_signature(arena, code, &device, err))
        return error_machine(err, "cannot read the compiler's output: %s", err->message);
    add_kernels(arena, of_kernels, build);
    if (!add_calls(compilation, &device, err))
        return false;
    FOR_EACH (kernel, device.kernels)
        LIST_ADD(arena, symbols, kernel->symbol);
    if (!symbols.count || !result->cubin.size)
        return true;
    build->cubin = result->cubin;
    build->code = image_code(arena, build->cubin, symbols, result->log, err);
    if (!build->code)
        return error_machine(err, "cannot read the compiler's output: %s", err->message);
    build->code->debug = strings_contain(compilation->main.options, "-G");
    build->code->hash = library_hash(compilation);
    return true;
}
