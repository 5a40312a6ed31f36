#include "compile/toolchain.h"

#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/clock.h"
#include "base/file.h"
#include "compile/defines.h"
#include "compile/flags.h"
#include "compile/kernels.h"
#include "compile/linker.h"
#include "compile/nvcc.h"
#include "compile/nvrtc.h"
#include "compile/prepare.h"
#include "compile/signatures.h"
#include "compile/tokens.h"
#include "inspect/image.h"

struct toolchain {
    const struct compiler *compiler;
    struct arena *arena;
    struct nvrtc *nvrtc;   /* NULL for nvcc */
    struct linker *linker; /* opened on first need */
    struct strings archs;
    bool is_warm;
    bool sees_files; /* every file that the compiler opens goes through a pass's headers */
};

/* The options that shape only the code, and those that stand in the way of plain PTX. */
static const char *const back_end_options[] = {
    "-G",    "-lineinfo",     "--dopt",          "--Ofast-compile", "--ptxas-options",
    "-dlto", "--gen-opt-lto", "--split-compile", "--maxrregcount",  NULL};

struct toolchain *toolchain_open(struct arena *arena, const struct compiler *compiler,
                                 struct error *err) {
    struct toolchain *toolchain = NEW(arena, struct toolchain);
    toolchain->compiler = layout_copy(arena, &compiler_layout, compiler);
    toolchain->arena = arena;
    if (compiler->kind == COMPILER_NVCC)
        return nvcc_archs(arena, compiler, &toolchain->archs, err) ? toolchain : NULL;
    toolchain->nvrtc = nvrtc_open(arena, toolchain->compiler, err);
    if (!toolchain->nvrtc)
        return NULL;
    toolchain->archs = nvrtc_archs(arena, toolchain->nvrtc);
    return toolchain;
}

void toolchain_warm_up(struct toolchain *toolchain) {
    if (!toolchain->is_warm && toolchain->nvrtc)
        toolchain->sees_files = nvrtc_warm_up(toolchain->nvrtc);
    toolchain->is_warm = true;
}

struct strings toolchain_archs(struct arena *arena, struct toolchain *toolchain) {
    struct strings archs = {0};
    FOR_EACH (arch, toolchain->archs)
        LIST_ADD(arena, archs, arena_strdup(arena, *arch));
    return archs;
}

/* Compiling from the source's folder gives relative paths their meaning, and keeps that folder's
 * name out of __FILE__, and so out of the code. */
struct pass_result job_run(const struct job *job, const struct pass *pass) {
    struct pass_result result = {0};
    int before = open(".", O_PATH | O_CLOEXEC);
    if (chdir(pass->headers->folder) != 0)
        result.log =
            arena_printf(job->arena, "cannot enter %s: %s", pass->headers->folder, strerror(errno));
    else if (job->toolchain->nvrtc)
        result = nvrtc_run(job->arena, job->toolchain->nvrtc, pass);
    else
        result = nvcc_run(job->arena, job->compiler, pass);
    if (before >= 0) {
        result.succeeded &= fchdir(before) == 0;
        close(before);
    }
    return result;
}

struct pass job_probe(const struct job *job) {
    static const char *const beyond_ptx[] = {"-dlto", "--gen-opt-lto", "--ptxas-options", NULL};
    struct pass probe = job->pass;
    probe.kernels = (struct strings){0};
    probe.options = flags_without(job->arena, probe.options, beyond_ptx);
    probe.arch.is_ptx = true;
    return probe;
}

struct job_files job_user_files(const struct job *job) {
    struct arena *arena = job->arena;
    struct headers *headers = job->pass.headers;
    struct job_files files = {0};
    LIST_ADD(arena, files, {path_join(arena, headers->folder, job->pass.name), job->source});
    FOR_EACH (header, headers->list)
        if ((*header)->content.data && !headers_toolkit_name(headers, (*header)->path))
            LIST_ADD(arena, files, {(*header)->path, headers_decode(arena, (*header)->content)});
    return files;
}

/* Sets the pass's architecture, or the build's failure. */
static bool choose_arch(struct job *job) {
    struct arena *arena = job->arena;
    struct strings archs = job->toolchain->archs;
    struct arch wanted = job->request->arch, nearest = {0}, arch;
    FOR_EACH (name, archs)
        if (arch_parse(*name, &arch) &&
            (!nearest.number ||
             abs(arch.number - wanted.number) < abs(nearest.number - wanted.number)))
            nearest = arch;
    int first_with_suffix = wanted.suffix == 'a' ? 90 : wanted.suffix ? 100 : 0;
    bool has_it = nearest.number == wanted.number && wanted.number >= first_with_suffix;
    job->pass.arch = has_it ? wanted : nearest;
    /* One signature serves many architectures, so it must not fail for the sake of one. */
    if (job->request->purpose == BUILD_SIGNATURE) {
        job->pass.arch.is_ptx = true;
        return true;
    }
    if (has_it)
        return true;
    job->build->unsupported = true;
    job->build->failure =
        arena_printf(arena, "%s cannot build for %s, which %s; it has %s", job->compiler->name,
                     arch_name(arena, wanted), compilers_arch_needs(arena, job->compiler, wanted),
                     text_join(arena, archs, ", "));
    return false;
}

static struct strings request_options(const struct job *job) {
    static const char *const none[] = {NULL};
    struct arena *arena = job->arena;
    const struct build_request *request = job->request;
    bool for_signature = request->purpose == BUILD_SIGNATURE;
    struct strings options =
        flags_without(arena, request->options, for_signature ? back_end_options : none);
    FOR_EACH (define, request->defines)
        LIST_ADD(arena, options, arena_printf(arena, "-D%s=%s", define->name, define->value));
    FOR_EACH (folder, request->include)
        LIST_ADD(arena, options, arena_printf(arena, "-I%s", *folder));
    if (for_signature)
        LIST_ADD(arena, options, "-G");
    /* The source must see the macros of the timed build. */
    if (for_signature && !strings_contain(request->options, "-G"))
        LIST_ADD(arena, options, "-U__CUDACC_DEBUG__");
    if (!for_signature && !request->arch.is_ptx && !strings_contain(options, "--ptxas-options=-v"))
        LIST_ADD(arena, options, "--ptxas-options=-v"); /* the only source of spill counts */
    if (request->purpose == BUILD_LINES && !strings_contain(options, "-G") &&
        !strings_contain(options, "-lineinfo"))
        LIST_ADD(arena, options, "-lineinfo");
    return options;
}

static const char *explain_failure(const struct job *job, const struct pass_result *result) {
    struct arena *arena = job->arena;
    struct diagnostic first = *diagnostics_errors(arena, result->log).items;
    if (text_equal(first.file, KERNEL_NAMES_FILE) && job->pass.kernels.count) {
        job->build->figures.log = ""; /* it is about text that the user never wrote */
        return kernels_explain_name(job, &first);
    }
    if (!first.file && strstr(first.message, "option"))
        return arena_printf(arena, "%s rejects a flag: %s", job->compiler->name, first.message);
    FOR_EACH (header, job->pass.headers->list)
        if ((*header)->refusal && strstr(first.message, path_name((*header)->path)))
            first.message = (*header)->refusal;
    if (job->advice && first.file)
        first.message = arena_printf(arena, "%s (%s)", first.message, job->advice);
    return diagnostics_describe(arena, job->request, &first);
}

/* Fills in what the image holds. Returns a failure, or NULL. */
static const char *inspect(const struct job *job, const struct pass_result *result) {
    struct arena *arena = job->arena;
    struct build *build = job->build;
    bool for_signature = job->request->purpose == BUILD_SIGNATURE;
    build->kind = job->pass.arch.is_ptx ? IMAGE_PTX : IMAGE_CUBIN;
    build->image = job->pass.arch.is_ptx ? result->ptx : result->cubin;
    build->ptx = result->ptx;
    build->symbols = result->symbols;
    struct error err;
    if (!(for_signature ? image_debug_signature : image_signature)(arena, build->image,
                                                                   &build->signature, &err))
        return arena_printf(arena, "cannot read the compiler's output: %s", err.message);
    for (size_t i = 0; i < build->symbols.count; i++)
        if (!signature_kernel(&build->signature, build->symbols.items[i]))
            return arena_printf(arena, "%s: \"%s\" is not a kernel that this source defines",
                                job->request->name, job->request->kernels.items[i]);
    const char *failure = build->symbols.count || for_signature
                              ? NULL
                              : kernels_explain_count(job, &build->signature);
    if (failure)
        return failure;
    if (!build->symbols.count && build->signature.kernels.count == 1)
        LIST_ADD(arena, build->symbols, build->signature.kernels.items->symbol);
    if (build->kind == IMAGE_PTX)
        return NULL;
    build->code = image_code(arena, build->image, build->symbols, result->log, &err);
    if (!build->code)
        return arena_printf(arena, "cannot read the compiler's output: %s", err.message);
    build->code->debug = strings_contain(job->pass.options, "-G");
    return NULL;
}

static bool reads_the_clock(struct blob text) {
    return tokens_mention(text, "__TIME__") || tokens_mention(text, "__DATE__") ||
           tokens_mention(text, "__TIMESTAMP__");
}

static bool depends_on_the_clock(const struct job *job) {
    struct job_files files = job_user_files(job);
    struct pairs defines = defines_all(job->arena, job->request);
    bool depends = false;
    FOR_EACH (file, files)
        depends |= reads_the_clock(file->content);
    FOR_EACH (define, defines)
        depends |= reads_the_clock((struct blob){define->value, strlen(define->value)});
    FOR_EACH (kernel, job->request->kernels)
        depends |= reads_the_clock((struct blob){*kernel, strlen(*kernel)});
    return depends;
}

/* Compiles, preparing the source and linking as needed. */
static struct pass_result make(struct job *job) {
    struct toolchain *toolchain = job->toolchain;
    uint64_t start_ns = clock_now_ns();
    struct pass_result result = job_run(job, &job->pass);
    if (!result.succeeded && toolchain->sees_files && defines_postpone(job, result.log))
        result = job_run(job, &job->pass);
    bool prepares =
        !result.succeeded && toolchain->sees_files && prepare_may_help(job->arena, result.log);
    if (prepares)
        result = prepare_and_run(job);
    if (!result.succeeded)
        kernels_retry_by_symbol(job, &result);
    if (prepares)
        job->build->figures.prepare_ns = clock_since_ns(start_ns) - result.ns;
    if (!result.succeeded || !linker_is_needed(job->pass.options, job->pass.arch))
        return result;
    struct error err;
    if (!toolchain->linker)
        toolchain->linker = linker_open(toolchain->arena, job->compiler, &err);
    if (toolchain->linker) {
        job->build->figures.link_ns =
            linker_run(job->arena, toolchain->linker, &job->pass, &result);
    } else {
        job->build->unsupported = true;
        job->build->failure = arena_strdup(job->arena, err.message);
    }
    return result;
}

/* nvcc names its headers afterwards; NVRTC has to be watched. */
static bool knows_headers(const struct toolchain *toolchain) {
    return toolchain->sees_files || !toolchain->nvrtc;
}

static void build_once(struct arena *arena, struct toolchain *toolchain,
                       const struct build_request *request, struct build *build) {
    const struct compiler *compiler = toolchain->compiler;
    struct job job = {
        arena,         toolchain, compiler, request, headers_decode(arena, request->source),
        .build = build};
    job.pass =
        (struct pass){path_name(request->name), job.source, request->kernels, request_options(&job),
                      .headers = headers_create(arena, request->folder ? request->folder : "/",
                                                compiler->include)};
    layout_clear(&build_layout, build);
    build->figures.compiler = arena_strdup(arena, compiler->name);
    build->figures.log = "";
    if (!choose_arch(&job))
        return;
    if (job.source.size && memchr(job.source.data, '\0', job.source.size)) {
        build->failure = arena_printf(arena, "%s is not text: it holds a NUL byte", request->name);
        return;
    }
    toolchain_warm_up(toolchain);
    if (!knows_headers(toolchain))
        LIST_ADD(
            arena, build->figures.notes,
            arena_printf(arena,
                         "jitscope cannot see which files %s opens, so builds are not cached and "
                         "host code is not left out; try another NVRTC, or `compiler: nvcc`.",
                         compiler->name));
    struct pass_result result = make(&job);
    build->figures.options = result.options;
    FOR_EACH (option, job.postponed)
        LIST_ADD(arena, build->figures.options, *option);
    build->figures.log = diagnostics_log(arena, result.log, request->options);
    if (!build->failure)
        build->failure = defines_redefined(&job);
    if (!build->failure)
        build->failure = result.succeeded ? inspect(&job, &result) : explain_failure(&job, &result);
    headers_list_dependencies(job.pass.headers, build);
    if (build->failure)
        return;
    build->figures.ns = result.ns;
    build->figures.cpu_ns = result.cpu_ns;
    if (knows_headers(toolchain))
        build->figures.unused_defines = defines_unused(&job);
    build->cacheable = toolchain->sees_files && !depends_on_the_clock(&job);
}

void toolchain_build(struct arena *arena, struct toolchain *toolchain,
                     const struct build_request *request, struct build *build) {
    build_once(arena, toolchain, request, build);
    if (!build->failure || request->purpose != BUILD_SIGNATURE ||
        request->defines.count + request->options.count == 0)
        return;
    /* This signature may serve a whole sweep, so it must not fail for the sake of one value. */
    struct build_request bare = {BUILD_SIGNATURE,  request->name,
                                 request->folder,  signatures_stubs(arena, request),
                                 request->kernels, .arch = request->arch};
    if (bare.source.data)
        build_once(arena, toolchain, &bare, build);
    build->cacheable = false;
}
