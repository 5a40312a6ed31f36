#include "engine/builds.h"

#include "base/file.h"
#include "base/host.h"
#include "compile/cache.h"
#include "compile/signatures.h"
#include "engine/outcome.h"
#include "gpu/support.h"
#include "inspect/image.h"

struct compiling {
    struct run *run;
    size_t done, total, workers;
};

static enum compiler_kind kind_of(const struct trial *trial) {
    return text_starts(path_name(trial->compiler.text), "nvcc") ? COMPILER_NVCC : COMPILER_NVRTC;
}

static bool translate_from(struct arena *arena, const struct trial *trial, size_t first,
                           int64_t capability, struct flags *flags, struct error *err) {
    struct strings words = {0};
    size_t bad = 0;
    for (size_t i = first; i < trial->flags.count; i++)
        LIST_ADD(arena, words, trial->flags.items[i].text);
    *flags = (struct flags){0};
    return flags_translate(arena, words, kind_of(trial), capability, flags, &bad, err) ||
           error_at(err, &trial->flags.items[first + bad].place, "%s", err->message);
}

/* Between `arch` and an -arch among the flags, the one from the higher layer wins. */
bool builds_translate(struct arena *arena, const struct trial *trial, int64_t capability,
                      struct flags *flags, struct error *err) {
    struct flags higher;
    if (!translate_from(arena, trial, 0, capability, flags, err))
        return false;
    if (!flags->sets_arch || !trial->flags_under_arch)
        return true;
    flags->sets_arch =
        translate_from(arena, trial, trial->flags_under_arch, capability, &higher, err) &&
        higher.sets_arch;
    if (flags->sets_arch)
        flags->arch = higher.arch;
    else
        LIST_ADD(arena, flags->notes, "The architecture in its flags gives way to its \"arch\".");
    return true;
}

/* Few compiles come near their limit, so each is counted at a quarter of it. */
size_t builds_parallelism(const struct engine_options *options, const struct measure *limits) {
    double by_memory = host_available_bytes() / (limits->compile_memory_bytes / 4);
    return (size_t)fmax(1, fmin((double)(options->jobs ? options->jobs : host_cores()), by_memory));
}

static struct artifact *find_or_add(struct run *run, const char *key, const struct job *job,
                                    struct jobs *pending) {
    struct artifact *artifact = map_get(&run->artifacts, key);
    if (artifact)
        return artifact;
    artifact = NEW(run->arena, struct artifact);
    *artifact = (struct artifact){*job, job->request.arch, job->request.arch.is_ptx};
    map_put(&run->artifacts, key, artifact);
    LIST_ADD(run->arena, *pending, &artifact->job);
    return artifact;
}

struct artifact *builds_request(struct run *run, const struct compiler *compiler,
                                const struct build_request *request, struct jobs *pending) {
    const char *key = cache_key(run->arena, compiler, request);
    return find_or_add(run, key, &(struct job){compiler, *request, key}, pending);
}

static bool is_toolkit_header(const struct compiler *compiler, const char *path) {
    FOR_EACH (folder, compiler->include)
        if (text_starts(path, *folder))
            return true;
    return false;
}

/* Keeps a copy of the build, without what would only weigh a big sweep down. */
static void accept(struct run *run, struct job *job, struct build *build) {
    FOR_EACH (dependency, build->dependencies) {
        if (is_toolkit_header(job->compiler, dependency->path) ||
            map_get(&run->headers, dependency->path))
            continue;
        const char *path = arena_strdup(run->arena, dependency->path);
        map_put(&run->headers, path, path);
        LIST_ADD(run->arena, run->inputs, path);
        if (dependency->hash && !pairs_get(run->results->experiment.sources, path))
            LIST_ADD(run->arena, run->results->experiment.sources,
                     {path, arena_strdup(run->arena, dependency->hash)});
    }
    build->dependencies.count = 0;
    if (job->request.purpose == BUILD_SIGNATURE)
        build->image = (struct blob){0};
    if (job->request.purpose == BUILD_SIGNATURE || !(run->options->listings || run->options->keep))
        build->ptx = (struct blob){0};
    job->build = layout_copy(run->arena, &build_layout, build);
}

static void compiled(void *context, struct job *job, struct build *build) {
    struct compiling *compiling = context;
    struct run *run = compiling->run;
    struct error err;
    build->figures.jobs = (int64_t)compiling->workers;
    if (run->cache && !cache_store(run->cache, job->key, build, &err)) {
        if (run->options->note)
            run->options->note(
                arena_printf(run->arena, "warning: builds are not cached: %s", err.message));
        run->cache = NULL;
    }
    accept(run, job, build);
    run_progress(run, "compiling: %zu of %zu", ++compiling->done, compiling->total);
}

/* A worker holds one compiler, so each compiler's jobs go together. */
static struct jobs by_compiler(struct arena *arena, struct jobs jobs) {
    struct jobs ordered = {0};
    struct strings seen = {0};
    FOR_EACH (first, jobs) {
        if (strings_contain(seen, (*first)->compiler->path))
            continue;
        LIST_ADD(arena, seen, (*first)->compiler->path);
        FOR_EACH (job, jobs)
            if (text_equal((*job)->compiler->path, (*first)->compiler->path))
                LIST_ADD(arena, ordered, *job);
    }
    return ordered;
}

bool builds_make(struct run *run, struct jobs jobs) {
    struct jobs missed = {0};
    FOR_EACH (job, jobs) {
        struct arena *scratch = arena_create();
        struct build build;
        if (run->cache && !run->options->fresh &&
            cache_load(scratch, run->cache, (*job)->key, &build)) {
            build.figures.cached = true;
            accept(run, *job, &build);
        } else {
            LIST_ADD(run->arena, missed, *job);
        }
        arena_destroy(scratch);
    }
    if (!missed.count)
        return true;
    size_t most = builds_parallelism(run->options, &run->plan->measure);
    struct compiling compiling = {run, 0, missed.count, most < missed.count ? most : missed.count};
    struct pool_task task = {by_compiler(run->arena, missed), most, &run->plan->measure, compiled,
                             &compiling};
    run_progress(run, "compiling: 0 of %zu", missed.count);
    bool ok = pool_run(&run->engine->pool, &task, run->err);
    if (run->cache)
        cache_trim(run->cache);
    return ok;
}

static bool assign_module(struct run *run, struct item *item) {
    const struct trial *trial = item->trial;
    const char *key = arena_printf(run->arena, "%s %s", trial->settings.source_hash,
                                   text_join(run->arena, trial->request.kernels, "\n"));
    struct jobs added = {0};
    item->build = find_or_add(run, key, &(struct job){NULL, trial->request, key}, &added);
    if (!added.count)
        return true;
    struct module_target target;
    struct job *job = &item->build->job;
    job->build = layout_new(run->arena, &build_layout);
    job->status = STATUS_LOAD_FAILED;
    if (!image_as_build(run->arena, trial->request.source, trial->request.kernels,
                        run->device->capability, job->build, &target, run->err))
        return error_at(run->err, &trial->input_place, "%s: %s", trial->settings.module,
                        run->err->message);
    item->build->arch = target.arch;
    item->build->jit = target.arch.is_ptx;
    item->build->cubin = target.cubin;
    return true;
}

/* The signature's key says nothing of variables, so a trial that fills them asks for its own. */
static void assign_probe(struct run *run, struct item *item, struct jobs *pending) {
    const struct job *timed = &item->build->job;
    struct job job = {timed->compiler, timed->request};
    job.request.purpose = BUILD_SIGNATURE;
    job.key = cache_key(run->arena, job.compiler, &job.request);
    const char *shared = item->trial->symbols.count
                             ? job.key
                             : arena_printf(run->arena, "signature %s",
                                            signatures_key(run->arena, job.compiler, &job.request));
    item->probe = find_or_add(run, shared, &job, pending);
}

static const struct compiler *choose_compiler(struct run *run, struct map *chosen,
                                              struct item *item) {
    const struct word *wanted = &item->trial->compiler;
    const struct compiler *compiler = map_get(chosen, wanted->text);
    if (!compiler)
        compiler = compilers_choose(run->arena, run->engine->compilers, wanted->text,
                                    run->device->driver_version, run->err);
    if (compiler)
        map_put(chosen, wanted->text, compiler);
    else if (run->err->kind == ERROR_MACHINE)
        item_stop(run, item, STATUS_SKIPPED, run->err->message);
    else
        error_at(run->err, &wanted->place, "%s", run->err->message);
    return compiler;
}

static bool assign_source(struct run *run, struct map *chosen, struct item *item,
                          struct jobs *timed, struct jobs *probes) {
    const struct trial *trial = item->trial;
    struct build_request request = trial->request;
    struct flags flags;
    if (!builds_translate(run->arena, trial, run->device->capability, &flags, run->err))
        return false;
    request.options = flags.options;
    request.arch = flags.sets_arch      ? flags.arch
                   : trial->native_arch ? (struct arch){(int)run->device->capability}
                                        : request.arch;
    item->result->settings.arch = arch_name(run->arena, request.arch);
    item->flag_notes = flags.notes;
    const struct compiler *compiler = choose_compiler(run, chosen, item);
    if (!compiler)
        return item->settled;
    item->result->settings.compiler = compiler->name;
    item->build = builds_request(run, compiler, &request, timed);
    if (trial->launches && !run->options->code_only)
        assign_probe(run, item, probes);
    return true;
}

static void request_support(struct run *run, const struct compiler *compiler, struct arch arch,
                            struct artifact **modules, struct jobs *pending) {
    for (int i = 0; i < SUPPORT_MODULES; i++) {
        struct build_request request = support_request(run->arena, i, arch);
        modules[i] = builds_request(run, compiler, &request, pending);
    }
}

static const char *support_failure(struct artifact *const *modules) {
    const char *failure = NULL;
    for (int i = 0; i < SUPPORT_MODULES && !failure; i++)
        /* NOLINTNEXTLINE(clang-analyzer-core.NullDereference): builds_make filled it in. */
        failure = modules[i]->job.build->failure;
    return failure;
}

/* The usual compiler may be too new for this GPU, or too old. */
static bool finish_support(struct run *run, struct artifact **modules) {
    struct engine *engine = run->engine;
    const char *first_failure = support_failure(modules);
    for (size_t i = 0; support_failure(modules) && i < 2 * engine->compilers.count; i++) {
        struct arch arch = {i % 2 ? 75 : (int)run->device->capability, .is_ptx = i % 2};
        struct jobs jobs = {0};
        if (!arch_runs_on(arch, run->device->capability))
            continue;
        request_support(run, &engine->compilers.items[i / 2], arch, modules, &jobs);
        if (!builds_make(run, jobs))
            return false;
    }
    if (support_failure(modules))
        return error_machine(run->err, "jitscope's own kernels do not compile for this GPU: %s",
                             first_failure);
    engine->support = NEW(engine->arena, struct support_images);
    for (int i = 0; i < SUPPORT_MODULES; i++) {
        struct blob image = modules[i]->job.build->image;
        engine->support->items[i] = (struct blob){
            .data = arena_copy(engine->arena, image.data, image.size), .size = image.size};
    }
    return true;
}

static bool needs_support(const struct run *run) {
    bool builds = false;
    FOR_EACH (item, run->items)
        builds |= (*item)->build != NULL;
    return builds && run->engine->device && !run->engine->support && !run->options->code_only;
}

bool builds_run(struct run *run) {
    struct map chosen = {run->arena};
    struct jobs jobs = {0}, timed = {0}, probes = {0};
    FOR_EACH (item, run->items)
        if (!((*item)->trial->is_module ? assign_module(run, *item)
                                        : assign_source(run, &chosen, *item, &timed, &probes)))
            return false;
    struct artifact *support[SUPPORT_MODULES] = {0};
    if (needs_support(run)) {
        const struct compiler *compiler = compilers_choose(
            run->arena, run->engine->compilers, "nvrtc", run->device->driver_version, run->err);
        if (!compiler)
            return error_machine(run->err, "measuring needs NVRTC, for jitscope's own kernels: %s",
                                 run->err->message);
        request_support(run, compiler, (struct arch){(int)run->device->capability}, support, &jobs);
    }
    /* Starting the longest first keeps every worker busy to the end. Sweeps tend to run from small
     * tiles and unrolling to large, so their last builds go first; probes are the shortest. */
    while (timed.count)
        LIST_ADD(run->arena, jobs, timed.items[--timed.count]);
    FOR_EACH (job, probes)
        LIST_ADD(run->arena, jobs, *job);
    bool ok = builds_make(run, jobs);
    FOR_EACH (item, run->items)
        if ((*item)->build && (*item)->build->job.build)
            outcome_of_build(run, *item);
    return ok && (!support[0] || finish_support(run, support));
}
