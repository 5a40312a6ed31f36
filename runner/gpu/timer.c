#include "gpu/timer.h"

#include "base/clock.h"

enum {
    GATE_LIMIT_NS = 20 * 1000 * 1000,
    GATE_TRIES = 4,
    /* From opening the gate to the end of the wait takes about 10 µs more than the work. */
    MOST_UNSEEN_NS = 30 * 1000,
    SHORT_CALL_NS = 1000 * 1000,
    GRAPH_KERNELS = 200,
    SPIN_NS = 300 * 1000,
    WARM_UP_LIMIT_NS = 200 * 1000 * 1000,
};

/* What is timed: a pipeline, one step of it, or else one of the support's kernels, or nothing. */
struct work {
    const struct pipeline *pipeline;
    const size_t *step;
    enum support_kernel kernel;
    void **arguments;
    bool is_nothing;
};

static bool submit(struct gpu_timer *timer, const struct work *work) {
    if (!work->pipeline)
        return work->is_nothing ||
               support_launch_alone(timer->support, work->kernel, work->arguments);
    return work->step ? pipeline_submit_step(work->pipeline, *work->step)
                      : pipeline_submit(work->pipeline);
}

/* Sets `*ns` to NaN when the gate gave up before it was opened. */
static bool time_events(struct gpu_timer *timer, const struct work *work, bool gated, double *ns) {
    struct gpu *gpu = timer->support->gpu;
    volatile struct gate *gate = timer->support->gate;
    unsigned ticket = ++timer->ticket;
    uint64_t limit_ns = GATE_LIMIT_NS;
    if (work->pipeline && work->pipeline->has_calls && !gpu_wait(gpu))
        return false;
    if (work->pipeline)
        gpu_begin_run(gpu, work->pipeline->has_calls);
    bool submitted = (!gated || support_launch_alone(timer->support, SUPPORT_GATE,
                                                     (void *[]){&gate, &ticket, &limit_ns})) &&
                     CU(gpu, cuEventRecord, timer->start, gpu->stream) && submit(timer, work) &&
                     CU(gpu, cuEventRecord, timer->stop, gpu->stream);
    gate->opened = ticket;
    uint64_t opened_ns = clock_now_ns();
    if (!gpu_end_run(gpu, submitted))
        return false;
    double waited_ns = clock_since_ns(opened_ns);
    float ms;
    if (!CU(gpu, cuEventElapsedTime, &ms, timer->start, timer->stop))
        return false;
    *ns = gate->timed_out == ticket ? NAN : round((double)ms * 1e6);
    /* A function whose work outlasts the events, or is not between them at all, has other streams.
     */
    if (work->pipeline && work->pipeline->has_calls && !work->step &&
        (waited_ns > *ns * 1.01 + MOST_UNSEEN_NS || *ns < timer->bare_ns + timer->empty_ns / 2))
        *ns = NAN;
    /* What a step left in a surface is wanted only after the last, and is not checked then. */
    return !work->pipeline || work->step || objects_store(&work->pipeline->objects);
}

/* One gate may time out because the host was descheduled. Several mean that launches block; or,
 * for a pipeline, that it does, and then `*ns` stays NaN. */
static bool time_work(struct gpu_timer *timer, const struct work *work, struct resident *prepared,
                      double *ns) {
    for (int tries = 1;; tries++) {
        if ((prepared && !resident_prepare(prepared)) ||
            !time_events(timer, work, timer->kind == TIMER_GATED_EVENTS, ns))
            return false;
        if (!isnan(*ns) || (tries == GATE_TRIES && prepared && prepared->launch->is_pipeline))
            return true;
        if (tries == GATE_TRIES)
            timer->kind = TIMER_EVENTS;
    }
}

static bool measure_step(struct gpu_timer *timer) {
    static const double steps_ns[] = {2048, 1024, 1000, 512, 500, 256, 128, 64, 32, 1};
    size_t coarsest = 0;
    for (uint64_t i = 0; i < 12; i++) {
        uint64_t spin_ns = 500 + 1337 * i;
        struct work spin = {.kernel = SUPPORT_SPIN,
                            .arguments = (void *[]){&timer->support->gate, &spin_ns}};
        double ns;
        if (!time_work(timer, &spin, NULL, &ns))
            return false;
        while (fabs(remainder(ns, steps_ns[coarsest])) > 1)
            coarsest++;
    }
    timer->step_ns = steps_ns[coarsest];
    return true;
}

/* Between the nodes of a graph there is no launch cost, so a long one shows what an empty kernel
 * really takes. */
static bool measure_empty(struct gpu_timer *timer) {
    struct arena *arena = arena_create();
    struct step step = {STEP_KERNEL, .shape = {{1, 1, 1}, {1, 1, 1}}};
    struct order_entry order[] = {{.span = 1, .times = GRAPH_KERNELS}, {0}};
    struct launch launch = {.steps = {&step, 1}, .order = {order, 2}, .mode = LAUNCH_GRAPH};
    struct module module = {.functions = &timer->support->functions[SUPPORT_EMPTY]};
    struct pipeline graph;
    double ns, submit_ns;
    bool ok = pipeline_open(arena, timer->support->gpu, &launch, &module, NULL, &graph) &&
              pipeline_build_graph(&graph, false) && pipeline_time(&graph, &ns, &submit_ns);
    timer->empty_ns = timer->bare_ns = INFINITY;
    for (int i = 0; ok && i < 3; i++) {
        ok = time_work(timer, &(struct work){&graph}, NULL, &ns);
        timer->empty_ns = fmin(timer->empty_ns, ns / GRAPH_KERNELS);
        ok = ok && time_work(timer, &(struct work){.is_nothing = true}, NULL, &ns);
        timer->bare_ns = fmin(timer->bare_ns, ns);
    }
    pipeline_close(&graph);
    arena_destroy(arena);
    return ok;
}

bool timer_warm_clocks(struct gpu_timer *timer, double *sm_mhz) {
    struct support *support = timer->support;
    uint64_t start_ns = clock_now_ns();
    *sm_mhz = 0;
    for (;;) {
        double before = *sm_mhz;
        if (!support_flush(support) || !support_spin(support, SPIN_NS))
            return false;
        *sm_mhz = round(1e3 * (double)support->gate->cycles / (double)support->gate->ns);
        bool up = *sm_mhz >= 0.95 * support->gpu->device.rated_sm_mhz && *sm_mhz <= 1.01 * before;
        if (up || clock_since_ns(start_ns) > WARM_UP_LIMIT_NS)
            return true;
    }
}

bool timer_open(struct gpu_timer *timer, struct support *support) {
    struct gpu *gpu = support->gpu;
    double sm_mhz;
    *timer = (struct gpu_timer){support, .kind = TIMER_GATED_EVENTS};
    /* No kernel's first launch may be gated: loading it could wait for the gate. */
    return CU(gpu, cuEventCreate, &timer->start, 0) && CU(gpu, cuEventCreate, &timer->stop, 0) &&
           support_launch_alone(support, SUPPORT_EMPTY, NULL) &&
           timer_warm_clocks(timer, &sm_mhz) && measure_step(timer) && measure_empty(timer);
}

/* Our own launches keep the driver's code in the CPU's caches, but not a function's, which a
 * program that calls it in a loop would have there. So a short one is run once beforehand. */
static bool time_on_host(struct resident *resident, struct sample *sample) {
    bool warms = resident->pipeline.has_calls && resident->launch->cache == WARMTH_COLD &&
                 resident->host_ns < SHORT_CALL_NS;
    bool ok = (!warms || resident_execute(resident, (struct inputs){0})) &&
              resident_prepare(resident) && gpu_wait(resident->pipeline.gpu) &&
              pipeline_time(&resident->pipeline, &sample->ns, &sample->submit_ns);
    resident->host_ns = sample->ns;
    return ok;
}

bool timer_sample(struct gpu_timer *timer, struct resident *resident, bool on_host,
                  struct sample *sample) {
    if (on_host)
        return time_on_host(resident, sample);
    sample->submit_ns = NAN;
    return time_work(timer, &(struct work){&resident->pipeline}, resident, &sample->ns);
}

bool timer_sample_step(struct gpu_timer *timer, const struct pipeline *pipeline, size_t step,
                       double *ns) {
    /* A pageable transfer holds the host until it is done, as a call may, so neither is gated. */
    const struct step *own = pipeline->steps.items[step].step;
    bool gated = timer->kind == TIMER_GATED_EVENTS && !own->pageable && own->kind != STEP_CALL;
    return time_events(timer, &(struct work){pipeline, &step}, gated, ns);
}

bool timer_offset(struct gpu_timer *timer, double *ns) {
    if (!time_work(timer, &(struct work){.kernel = SUPPORT_EMPTY}, NULL, ns))
        return false;
    *ns = timer->kind == TIMER_GATED_EVENTS ? *ns - timer->empty_ns : 0;
    return true;
}
