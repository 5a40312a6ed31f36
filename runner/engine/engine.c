#include "engine/engine.h"

#include "base/channel.h"
#include "base/clock.h"
#include "base/file.h"
#include "compile/cache.h"
#include "engine/builds.h"
#include "engine/document.h"
#include "engine/inputs.h"
#include "engine/jit.h"
#include "engine/listings.h"
#include "engine/measure.h"
#include "engine/outcome.h"
#include "engine/versus.h"
#include "plan/measure_reader.h"

/* A machine with no driver says so at once; with one, cuInit takes far longer than this. */
enum { NO_DRIVER_MS = 5 };

struct engine *engine_create(const struct engine_options *options) {
    struct arena *arena = arena_create();
    struct engine *engine = NEW(arena, struct engine);
    *engine =
        (struct engine){arena, *options, .pool = {arena}, .session = {.device = options->device}};
    return engine;
}

void engine_destroy(struct engine *engine) {
    pool_dismiss(&engine->pool);
    session_close(&engine->session);
    pool_stop(&engine->pool);
    arena_destroy(engine->arena);
}

struct flag_check {
    const struct trial_visitor *next;
    bool failed;
    struct error err;
};

static void check_flags(void *context, struct arena *scratch, const struct trial *trial) {
    struct flag_check *check = context;
    struct flags flags;
    check->failed = check->failed || !builds_translate(scratch, trial, device_assumed.capability,
                                                       &flags, &check->err);
    if (check->next)
        check->next->visit(check->next->context, scratch, trial);
}

struct plan *engine_check(struct arena *arena, const struct experiment *experiment,
                          const struct trial_visitor *visitor, struct plan_reads *reads,
                          struct error *err) {
    struct flag_check check = {.next = visitor};
    struct trial_visitor checker = {.visit = check_flags, .context = &check};
    struct plan *plan = plan_expand(arena, experiment, &device_assumed, &checker, reads, err);
    if (plan && check.failed)
        *err = check.err;
    return check.failed ? NULL : plan;
}

/* Compilers warm up while the driver starts. Each trial may need a build and a probe. */
static void warm_compilers(struct run *run) {
    struct engine *engine = run->engine;
    struct error ignored;
    const struct compiler *compiler =
        compilers_choose(run->arena, engine->compilers, "nvrtc", 0, &ignored);
    if (!compiler || !run->plan)
        return;
    size_t most = builds_parallelism(run->options, &run->plan->measure);
    size_t likely = 2 * run->plan->size + SUPPORT_MODULES;
    pool_warm(&engine->pool, compiler, likely < most ? likely : most);
}

static bool find_gpu(struct run *run) {
    struct engine *engine = run->engine;
    struct session *session = &engine->session;
    struct describe_reply reply;
    struct failure *failure;
    if (!run->options->no_gpu && !session_open(session, run->err))
        return false;
    engine->compilers = compilers_find(engine->arena);
    engine->no_gpu = "--no-gpu was given";
    if (run->options->no_gpu)
        return true;
    if (channel_wait(&session->worker.channel, 1, NO_DRIVER_MS) != 0)
        warm_compilers(run);
    if (!session_receive(engine->arena, session, REQUEST_describe, &reply, &failure, run->err))
        return false;
    engine->no_gpu = failure ? failure->message : NULL;
    if (failure)
        return !run->options->require_gpu || error_machine(run->err, "no GPU: %s", engine->no_gpu);
    if (session->device >= (int64_t)reply.devices.count)
        return error_machine(run->err, "there is no device %d: the driver sees %zu, counted from 0",
                             (int)session->device, reply.devices.count);
    engine->device = &reply.devices.items[session->device];
    return true;
}

static void note_no_gpu(const struct run *run, bool uses_device) {
    const struct device *device = &device_assumed;
    if (run->options->note)
        run->options->note(arena_printf(
            run->arena, "no GPU: %s.\n  Compiling only, with \"native\" taken as sm_%d%s.",
            run->engine->no_gpu, (int)device->capability,
            uses_device ? arena_printf(run->arena, ", sm_count as %d and l2_bytes as %d",
                                       (int)device->sm_count, (int)device->l2_bytes)
                        : ""));
}

static bool check_outputs(const struct run *run) {
    if (!run->options->outputs.count)
        return true;
    struct strings inputs =
        inputs_of_plan(run->arena, run->experiment, run->plan, run->inputs, run->engine->compilers);
    FOR_EACH (output, run->options->outputs)
        if (!inputs_spared(inputs, *output, run->err))
            return false;
    return true;
}

/* Planning on the assumed device first finds most mistakes before a GPU is woken. */
static bool make_plan(struct run *run) {
    struct engine *engine = run->engine;
    struct plan_reads reads;
    struct error assumed = {0};
    struct plan *plan = engine_check(run->arena, run->experiment, NULL, &reads, &assumed);
    run->plan = plan;
    run->inputs = reads.paths;
    if ((run->plan || reads.device) && !engine->looked_for_gpu) {
        if (!find_gpu(run))
            return false;
        engine->looked_for_gpu = true;
        if (!engine->device && run->plan)
            note_no_gpu(run, reads.device);
    }
    *run->err = assumed;
    run->device = engine->device ? engine->device : &device_assumed;
    if (engine->device && reads.device) {
        run->plan = plan =
            plan_expand(run->arena, run->experiment, run->device, NULL, &reads, run->err);
        run->inputs = reads.paths;
    }
    if (!plan)
        return false;
    engine->session.timeout_ns = plan->measure.timeout_ns;
    return check_outputs(run) &&
           (run->options->code_only || plan_hash_data(run->arena, plan, run->err));
}

static bool work(struct run *run) {
    const struct engine_options *options = run->options;
    if (!builds_run(run))
        return false;
    if (!options->stay_warm && !options->listings)
        pool_dismiss(&run->engine->pool);
    if ((!options->code_only && !outcome_bind(run)) || !jit_inspect_all(run))
        return false;
    versus_compare_code(run);
    return options->code_only || measure_all(run);
}

/* listings_keep passes over the sources, by their real paths. So for that call, the sources are the
 * files in its folder that are inputs of any kind, under any name. */
static bool keep_code(struct run *run) {
    struct arena *arena = run->arena;
    struct strings inputs =
        inputs_of_plan(arena, run->experiment, run->plan, run->inputs, run->engine->compilers);
    struct strings present = file_glob_in(arena, run->options->keep, "*");
    struct pairs *sources = &run->results->experiment.sources, recorded = *sources;
    *sources = (struct pairs){0};
    FOR_EACH (path, present) {
        if (!path_has_ending(*path, "ptx cubin sass log") || !inputs_find(inputs, *path))
            continue;
        LIST_ADD(arena, *sources, {.name = path_absolute(arena, *path), .value = ""});
        if (run->options->note)
            run->options->note(arena_printf(arena, "--keep leaves the input %s as it is", *path));
    }
    bool ok = listings_keep(run);
    *sources = recorded;
    return ok;
}

static bool show_code(struct run *run) {
    return (!run->options->listings || listings_add(run)) &&
           (!run->options->keep || keep_code(run));
}

static bool any_timed(const struct run *run) {
    FOR_EACH (item, run->items)
        if ((*item)->result->run)
            return true;
    return false;
}

static struct run new_run(struct engine *engine, struct arena *arena, struct error *err) {
    uint64_t now_ns = clock_now_ns();
    return (struct run){engine,
                        &engine->options,
                        arena,
                        .cache = cache_open(arena),
                        .artifacts = {arena},
                        .headers = {arena},
                        .start_ns = now_ns,
                        .random = now_ns,
                        .err = err};
}

struct results *engine_run(struct engine *engine, struct arena *arena,
                           const struct experiment *experiment, struct strings *inputs,
                           struct error *err) {
    struct run run = new_run(engine, arena, err);
    run.experiment = experiment;
    const char *keep = engine->options.keep;
    bool begun = make_plan(&run) && (!keep || file_make_folder(keep, err)) && document_begin(&run);
    bool complete = begun && work(&run);
    /* The worker takes longer to die than the reports take to write, so it starts now. */
    if (!engine->options.stay_warm && engine->session.worker.pid)
        process_kill(engine->session.worker.pid);
    if (complete && show_code(&run))
        *err = (struct error){0};
    if (inputs)
        *inputs = run.inputs;
    if (!complete)
        session_close(&engine->session);
    if (!begun || (!complete && err->kind == ERROR_INPUT && !any_timed(&run)))
        return NULL;
    document_end(&run, complete);
    return run.results;
}

static const struct build *build_alone(struct run *run, const struct compiler *compiler,
                                       const struct build_request *request) {
    struct jobs jobs = {0};
    const struct artifact *artifact = builds_request(run, compiler, request, &jobs);
    return builds_make(run, jobs) ? artifact->job.build : NULL;
}

bool engine_signature(struct engine *engine, struct arena *arena, struct build_request request,
                      struct signature *signature, struct error *err) {
    struct run run = new_run(engine, arena, err);
    struct plan limits = {.measure = measure_defaults};
    run.plan = &limits;
    run.results = layout_new(arena, &results_layout);
    request.purpose = BUILD_SIGNATURE;
    request.arch = (struct arch){(int)device_assumed.capability};
    const struct compiler *compiler =
        compilers_choose(arena, compilers_find(arena), "nvrtc", 0, err);
    const struct build *build = compiler ? build_alone(&run, compiler, &request) : NULL;
    /* Only a timed build needs a kernel, and so explains why there is none. */
    request.purpose = BUILD_TIMED;
    if (build && !build->failure && !build->signature.kernels.count)
        build = build_alone(&run, compiler, &request);
    if (!build)
        return false;
    if (build->failure)
        return error_input(err, "%s", build->failure);
    *signature = build->signature;
    FOR_EACH (kernel, signature->kernels)
        if (request.kernels.count && strings_contain(build->symbols, kernel->symbol)) {
            struct kernel first = signature->kernels.items[0];
            signature->kernels.items[0] = *kernel;
            *kernel = first;
        }
    return true;
}
