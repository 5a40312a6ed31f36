#include "passes/startup.h"

#include "analysis/stats.h"
#include "base/channel.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "passes/baselines.h"
#include "passes/loading.h"

struct series {
    struct item *item;
    struct startup_request request;
    struct doubles phases_ns[PHASE_COUNT], process_ns;
};

static struct startup_request request_for(struct measurer *measurer, const struct item *item) {
    const struct artifact *build = item->build;
    struct launch *launch = NULL;
    if (item->runnable && item->trial->launches) {
        launch = layout_copy(measurer->arena, &launch_layout, &item->binding.launch);
        FOR_EACH (buffer, launch->buffers)
            if (buffer->output == OUTPUT_IF_CHANGED &&
                strings_contain(item->on_gpu->changed, buffer->name))
                buffer->output = OUTPUT_ALWAYS;
    }
    /* Host code is built ahead of a program's start, not in it. */
    bool compiles =
        !item->trial->request.calls.count || measurer->measure->metric == METRIC_COMPILE;
    return (struct startup_request){.device = item->runnable ? measurer->device->index : -1,
                                    .compiler = compiles ? build->job.compiler : NULL,
                                    .build = &build->job.request,
                                    .program = &build->program,
                                    .launch = launch};
}

/* Between main's start and the first phase, jitscope makes the buffers' contents: that is left out
 * of the process's time, and what comes before main and after it is left in. */
static void record(struct measurer *measurer, struct series *series,
                   const struct startup_reply *reply, uint64_t started_ns, uint64_t ended_ns) {
    double total_ns = 0;
    for (size_t phase = 0; phase < PHASE_TOTAL; phase++)
        if (!isnan(reply->phases_ns[phase])) {
            LIST_ADD(measurer->arena, series->phases_ns[phase], reply->phases_ns[phase]);
            total_ns += reply->phases_ns[phase];
        }
    LIST_ADD(measurer->arena, series->phases_ns[PHASE_TOTAL], total_ns);
    LIST_ADD(measurer->arena, series->process_ns,
             total_ns + (double)(reply->entered_ns - started_ns) +
                 (double)(ended_ns - reply->leaving_ns));
}

static bool run_process(struct measurer *measurer, struct series *series, const char *jit_cache,
                        bool counted) {
    const struct trial_settings *settings = &series->item->trial->settings;
    struct driver_mode mode = {settings->loading,
                               settings->jit_cache == WARMTH_WARM ? jit_cache : NULL};
    struct arena *scratch = arena_create();
    struct worker worker = {0};
    struct startup_reply reply = {0};
    uint64_t started_ns = clock_now_ns();
    bool ok = worker_start(&worker, WORKER_STARTUP, driver_mode_environment(scratch, mode),
                           measurer->err);
    if (ok) {
        channel_send(worker.channel, &startup_request_layout, &series->request);
        ok = session_await(scratch, &worker, measurer->measure->timeout_ns, &startup_reply_layout,
                           &reply, &reply.failure, measurer->err);
    }
    if (ok && !reply.failure) /* its exit is part of its life; its channel closes with that */
        channel_wait(&worker.channel, 1, 10 * 1000);
    worker_stop(&worker);
    if (ok && reply.failure) {
        series->request.program = NULL;
        reply.failure->message =
            arena_printf(scratch, "in a fresh process, %s", reply.failure->message);
        ok = loading_fail(measurer, series->item, reply.failure);
    } else if (ok && counted) {
        record(measurer, series, &reply, started_ns, clock_now_ns());
    }
    arena_destroy(scratch);
    return ok;
}

static void report(struct measurer *measurer, const struct series *series) {
    struct result *result = series->item->result;
    result->startup = NEW(measurer->arena, struct startup_figures);
    struct estimate *phases = result->startup->phases, *total = &phases[PHASE_TOTAL];
    double sum_ns = 0;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        phases[phase] = stats_estimate(series->phases_ns[phase], 0);
        sum_ns += phase < PHASE_TOTAL ? fmax(0, phases[phase].ns) : 0;
    }
    total->ns = sum_ns;
    if (!isnan(total->ci_ns[0])) {
        total->ci_ns[0] = fmin(total->ci_ns[0], sum_ns);
        total->ci_ns[1] = fmax(total->ci_ns[1], sum_ns);
    }
    result->process = NEW(measurer->arena, struct estimate);
    *result->process = stats_estimate(series->process_ns, 0);
}

/* A ready module's compile takes no time, and nothing is a multiple of that. */
static void judge(struct measurer *measurer, struct item *item) {
    static const enum phase judged[] = {[METRIC_COMPILE] = PHASE_COMPILE, PHASE_LOAD, PHASE_TOTAL};
    enum metric metric = measurer->measure->metric;
    const struct startup_figures *own = item->result->startup;
    const struct startup_figures *base = item->baseline ? item->baseline->result->startup : NULL;
    if (metric == METRIC_RUN || !own || !base ||
        (metric == METRIC_STARTUP && item->runnable != item->baseline->runnable))
        return;
    const struct estimate *a = &own->phases[judged[metric]], *b = &base->phases[judged[metric]];
    if (a->ns > 0 && b->ns > 0)
        baselines_judge(measurer->measure, item, stats_ratio(a->samples_ns, b->samples_ns, 0), 0);
}

/* Round 0 is not counted: it brings files into the page cache and fills a warm JIT cache, which
 * would otherwise be charged to whichever trial came first. */
static bool run_case_rounds(struct measurer *measurer, struct items items, const char *jit_cache) {
    LIST(struct series) all = {0};
    struct indexes order = {0};
    FOR_EACH (each, items) {
        struct item *item = *each;
        LIST_ADD(measurer->arena, order, all.count);
        LIST_ADD(measurer->arena, all, {.item = item, .request = request_for(measurer, item)});
    }
    int64_t rounds = measurer->measure->startup;
    for (int64_t round = 0; round <= rounds; round++) {
        random_shuffle(&measurer->random, order.items, order.count);
        FOR_EACH (at, order) {
            struct series *series = &all.items[*at];
            notify_progress(measurer->notifier, "fresh process %d of %d for %s", (int)round + 1,
                            (int)rounds + 1, series->item->trial->name);
            if (series->request.program && !run_process(measurer, series, jit_cache, round > 0))
                return false;
        }
    }
    FOR_EACH (series, all)
        if (series->request.program)
            report(measurer, series);
    FOR_EACH (item, items)
        judge(measurer, *item);
    return true;
}

static bool run_all(struct measurer *measurer, struct items all) {
    session_close(measurer->session);
    const char *jit_cache = file_temp_folder(measurer->arena, measurer->err);
    bool ok = jit_cache != NULL;
    for (size_t first = 0; ok && first < all.count;) {
        struct items items = items_case(all, first);
        ok = run_case_rounds(measurer, items, jit_cache);
        first += items.count;
    }
    if (jit_cache)
        file_remove_tree(jit_cache);
    return ok;
}

static bool wants_startup(const struct measure *measure, const struct item *item) {
    bool compiles = measure->metric == METRIC_COMPILE && item->result->status == STATUS_COMPILED;
    return measure->startup && (item->runnable || compiles);
}

const struct pass startup_pass = {.wants = wants_startup, .measure = run_all};
