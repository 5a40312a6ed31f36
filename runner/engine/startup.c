#include "engine/startup.h"

#include "analysis/stats.h"
#include "base/channel.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/hash.h"
#include "engine/trials.h"
#include "engine/versus.h"

struct lives {
    struct item *item;
    struct startup_request request;
    struct doubles phases_ns[PHASE_COUNT], process_ns;
};

static struct startup_request request_for(struct run *run, const struct item *item) {
    const struct artifact *build = item->build;
    struct launch *launch = NULL;
    if (item->runnable && item->trial->launches) {
        launch = layout_copy(run->arena, &launch_layout, &item->binding.launch);
        FOR_EACH (buffer, launch->buffers)
            if (buffer->output == OUTPUT_IF_CHANGED && strings_contain(item->changed, buffer->name))
                buffer->output = OUTPUT_ALWAYS;
    }
    return (struct startup_request){item->runnable ? run->device->index : -1, build->job.compiler,
                                    &build->job.request, &build->program, launch};
}

/* Between main's start and the first phase, jitscope makes the buffers' contents: that is left out
 * of the process's time, and what comes before main and after it is left in. */
static void record(struct run *run, struct lives *lives, const struct startup_reply *reply,
                   uint64_t started_ns, uint64_t ended_ns) {
    double total_ns = 0;
    for (size_t phase = 0; phase < PHASE_TOTAL; phase++)
        if (!isnan(reply->phases_ns[phase])) {
            LIST_ADD(run->arena, lives->phases_ns[phase], reply->phases_ns[phase]);
            total_ns += reply->phases_ns[phase];
        }
    LIST_ADD(run->arena, lives->phases_ns[PHASE_TOTAL], total_ns);
    LIST_ADD(run->arena, lives->process_ns,
             total_ns + (double)(reply->entered_ns - started_ns) +
                 (double)(ended_ns - reply->leaving_ns));
}

static bool live_once(struct run *run, struct lives *lives, const char *jit_cache, bool counted) {
    const struct trial_settings *settings = &lives->item->trial->settings;
    struct driver_mode mode = {settings->loading,
                               settings->jit_cache == WARMTH_WARM ? jit_cache : NULL};
    struct arena *scratch = arena_create();
    struct worker worker = {0};
    struct startup_reply reply = {0};
    uint64_t started_ns = clock_now_ns();
    bool ok =
        worker_start(&worker, WORKER_STARTUP, driver_mode_environment(scratch, mode), run->err);
    if (ok) {
        channel_send(worker.channel, &startup_request_layout, &lives->request);
        ok = session_await(scratch, &worker, run->plan->measure.timeout_ns, &startup_reply_layout,
                           &reply, &reply.failure, run->err);
    }
    if (ok && !reply.failure) /* its exit is part of its life; its channel closes with that */
        channel_wait(&worker.channel, 1, 10 * 1000);
    worker_stop(&worker);
    if (ok && reply.failure) {
        lives->request.program = NULL;
        reply.failure->message =
            arena_printf(scratch, "in a fresh process, %s", reply.failure->message);
        ok = trials_fail(run, lives->item, reply.failure);
    } else if (ok && counted) {
        record(run, lives, &reply, started_ns, clock_now_ns());
    }
    arena_destroy(scratch);
    return ok;
}

static void report(struct run *run, const struct lives *lives) {
    struct result *result = lives->item->result;
    result->startup = NEW(run->arena, struct startup_figures);
    struct estimate *phases = result->startup->phases, *total = &phases[PHASE_TOTAL];
    double sum_ns = 0;
    for (size_t phase = 0; phase < PHASE_COUNT; phase++) {
        phases[phase] = stats_estimate(lives->phases_ns[phase], 0);
        sum_ns += phase < PHASE_TOTAL ? fmax(0, phases[phase].ns) : 0;
    }
    total->ns = sum_ns;
    if (!isnan(total->ci_ns[0])) {
        total->ci_ns[0] = fmin(total->ci_ns[0], sum_ns);
        total->ci_ns[1] = fmax(total->ci_ns[1], sum_ns);
    }
    result->process = NEW(run->arena, struct estimate);
    *result->process = stats_estimate(lives->process_ns, 0);
}

/* A ready module's compile takes no time, and nothing is a multiple of that. */
static void judge(struct run *run, struct item *item) {
    static const enum phase judged[] = {[METRIC_COMPILE] = PHASE_COMPILE, PHASE_LOAD, PHASE_TOTAL};
    enum metric metric = run->plan->measure.metric;
    const struct startup_figures *own = item->result->startup;
    const struct startup_figures *base = item->baseline ? item->baseline->result->startup : NULL;
    if (metric == METRIC_RUN || !own || !base ||
        (metric == METRIC_STARTUP && item->runnable != item->baseline->runnable))
        return;
    const struct estimate *a = &own->phases[judged[metric]], *b = &base->phases[judged[metric]];
    if (a->ns > 0 && b->ns > 0)
        versus_judge(run, item, stats_ratio(a->samples_ns, b->samples_ns, 0), 0);
}

/* Round 0 is not counted: it brings files into the page cache and fills a warm JIT cache, which
 * would otherwise be charged to whichever trial came first. */
static bool run_case_rounds(struct run *run, struct items items, const char *jit_cache) {
    LIST(struct lives) all = {0};
    struct indexes order = {0};
    FOR_EACH (each, items) {
        struct item *item = *each;
        bool compiles =
            run->plan->measure.metric == METRIC_COMPILE && item->result->status == STATUS_COMPILED;
        if (!item->runnable && !compiles)
            continue;
        LIST_ADD(run->arena, order, all.count);
        LIST_ADD(run->arena, all, {item, request_for(run, item)});
    }
    int64_t rounds = run->plan->measure.startup;
    for (int64_t round = 0; round <= rounds; round++) {
        random_shuffle(&run->random, order.items, order.count);
        FOR_EACH (at, order) {
            struct lives *lives = &all.items[*at];
            run_progress(run, "fresh process %d of %d for %s", (int)round + 1, (int)rounds + 1,
                         lives->item->trial->name);
            if (lives->request.program && !live_once(run, lives, jit_cache, round > 0))
                return false;
        }
    }
    FOR_EACH (lives, all)
        if (lives->request.program)
            report(run, lives);
    FOR_EACH (item, items)
        judge(run, *item);
    return true;
}

bool startup_run(struct run *run) {
    if (!run->plan->measure.startup)
        return true;
    session_close(&run->engine->session);
    const char *jit_cache = file_temp_folder(run->arena, run->err);
    bool ok = jit_cache != NULL;
    for (size_t first = 0; ok && first < run->items.count;) {
        struct items items = run_case(run, first);
        ok = run_case_rounds(run, items, jit_cache);
        first += items.count;
    }
    if (jit_cache)
        file_remove_tree(jit_cache);
    return ok;
}
