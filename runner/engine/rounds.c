#include "engine/rounds.h"

#include "analysis/verdict.h"
#include "base/hash.h"
#include "engine/trials.h"
#include "engine/versus.h"

enum { OFFSETS_PER_ROUND = 2, MOST_BLAMELESS_FAILURES = 2 };

struct runner {
    struct item *item;
    bool own;
    struct runner *baseline;
    struct doubles raw_ns, submit_ns;
    struct doubles latest_ns; /* for each round, the last of `raw_ns` by its end */
    double spent_ns;
    bool steady;
    bool content, active; /* a baseline stays active for others after it is content */
    enum stopped stopped;
};

struct heat {
    struct run *run;
    struct arena *arena;
    LIST(struct runner) runners;
    struct doubles offsets_ns;
    size_t rounds, blameless_failures;
    bool host_timed;
    enum timer timer;
    double step_ns;
};

static struct runner *runner_of(const struct heat *heat, int64_t slot) {
    FOR_EACH (runner, heat->runners)
        if (item_slot(runner->item) == slot)
            return runner;
    return NULL;
}

static bool samples(const struct item *item) {
    return item && item->runnable && item->trial->launches;
}

static void enter(struct heat *heat, struct items own) {
    FOR_EACH (item, own)
        if (samples(*item))
            LIST_ADD(heat->arena, heat->runners, {*item, true, .active = true});
    FOR_EACH (item, own)
        if (samples(*item) && samples((*item)->baseline) &&
            !runner_of(heat, item_slot((*item)->baseline)))
            LIST_ADD(heat->arena, heat->runners,
                     {(*item)->baseline, .content = true, .active = true});
    FOR_EACH (runner, heat->runners) {
        struct item *baseline = runner->item->baseline;
        heat->host_timed = runner->item->trial->host_timed;
        if (runner->own && baseline && baseline != runner->item)
            runner->baseline = runner_of(heat, item_slot(baseline));
    }
}

static double offset_ns(const struct heat *heat) {
    return heat->offsets_ns.count ? stats_median(heat->offsets_ns) : 0;
}

static struct doubles corrected(struct arena *arena, const struct heat *heat, struct doubles raw_ns,
                                double offset) {
    struct doubles out = {NEW_ARRAY(arena, double, raw_ns.count), raw_ns.count};
    for (size_t i = 0; i < raw_ns.count; i++)
        out.items[i] = fmax(round(raw_ns.items[i] - offset), heat->step_ns);
    return out;
}

/* The baseline's sample for each of the runner's; none when it has no baseline that runs. */
static struct doubles partners_ns(const struct runner *runner) {
    const struct runner *baseline = runner->baseline;
    return baseline && baseline->item->runnable ? baseline->latest_ns : (struct doubles){0};
}

static bool takes_turn(const struct heat *heat, const struct runner *runner) {
    return runner->active && !(runner->content && runner->steady && heat->rounds % STEADY_PERIOD);
}

/* Returns how many are still active. */
static size_t review(struct heat *heat) {
    const struct measure *measure = &heat->run->plan->measure;
    struct arena *scratch = arena_create();
    double offset = NAN;
    FOR_EACH (runner, heat->runners) {
        double spent_ns = fmax(runner->spent_ns, runner->baseline ? runner->baseline->spent_ns : 0);
        if (!runner->content && runner->item->runnable &&
            verdict_is_due(heat->rounds, spent_ns, measure)) {
            offset = isnan(offset) ? offset_ns(heat) : offset;
            struct progress progress = {corrected(scratch, heat, runner->raw_ns, offset),
                                        corrected(scratch, heat, partners_ns(runner), offset),
                                        heat->step_ns, spent_ns};
            runner->content = verdict_may_stop(&progress, measure, &runner->stopped);
        }
        if (runner->active && verdict_is_due(heat->rounds, 0, measure))
            runner->steady = verdict_is_steady(runner->raw_ns, heat->step_ns, measure);
        runner->active = !runner->content && runner->item->runnable;
    }
    arena_destroy(scratch);
    size_t active = 0;
    FOR_EACH (runner, heat->runners)
        if (!runner->content && runner->item->runnable && runner->baseline)
            runner->baseline->active = runner->baseline->item->runnable;
    FOR_EACH (runner, heat->runners)
        active += runner->active;
    return active;
}

static struct turns draw_turns(struct arena *arena, struct heat *heat) {
    struct indexes order = {0};
    struct turns turns = {0};
    for (size_t i = 0; i < heat->runners.count + (heat->host_timed ? 0 : OFFSETS_PER_ROUND); i++)
        if (i >= heat->runners.count || takes_turn(heat, &heat->runners.items[i]))
            LIST_ADD(arena, order, i);
    random_shuffle(&heat->run->random, order.items, order.count);
    FOR_EACH (at, order)
        LIST_ADD(
            arena, turns,
            {*at < heat->runners.count ? item_slot(heat->runners.items[*at].item) : SLOT_OFFSET});
    return turns;
}

/* Samples of two timers cannot be mixed. */
static void start_over(struct heat *heat) {
    heat->rounds = heat->offsets_ns.count = 0;
    FOR_EACH (runner, heat->runners) {
        runner->raw_ns.count = runner->submit_ns.count = runner->latest_ns.count = 0;
        runner->spent_ns = 0;
        runner->steady = false;
        runner->content = !runner->own;
    }
}

static void record_round(struct heat *heat, const struct gpu_reply *reply) {
    enum timer timer = heat->host_timed ? TIMER_HOST : reply->timer;
    bool changed = timer != heat->timer;
    heat->timer = timer;
    heat->step_ns = heat->host_timed ? 1 : reply->step_ns;
    if (changed && timer != TIMER_HOST) {
        start_over(heat);
        return;
    }
    heat->rounds++;
    FOR_EACH (turn, reply->samples) {
        struct runner *runner = runner_of(heat, turn->slot);
        if (!runner) {
            LIST_ADD(heat->arena, heat->offsets_ns, turn->sample.ns);
            continue;
        }
        LIST_ADD(heat->arena, runner->raw_ns, turn->sample.ns);
        LIST_ADD(heat->arena, runner->submit_ns, turn->sample.submit_ns);
        runner->spent_ns += turn->spent_ns;
    }
    FOR_EACH (runner, heat->runners)
        if (runner->active)
            LIST_ADD(heat->arena, runner->latest_ns,
                     runner->raw_ns.items[runner->raw_ns.count - 1]);
}

/* Sets `*ready` when every active runner is resident, which another's failure may undo. */
static bool gather(struct heat *heat, bool *ready) {
    struct session *session = &heat->run->engine->session;
    *ready = true;
    FOR_EACH (runner, heat->runners) {
        if (!runner->active || runner->item->resident == session->epoch)
            continue;
        *ready = false;
        if (!trials_recall(heat->run, session, runner->item))
            return false;
    }
    return true;
}

/* A round that fails is dropped whole, so that every list stays in step with its baseline's. */
static bool run_round(struct heat *heat, bool warm_first) {
    struct run *run = heat->run;
    struct session *session = &run->engine->session;
    struct arena *scratch = arena_create();
    struct gpu_reply reply = {0};
    struct gpu_request round = {OP_ROUND, SLOT_OFFSET, .turns = draw_turns(scratch, heat)};
    bool ok =
        !warm_first || session_call(scratch, session, (struct gpu_request){OP_WARM, SLOT_OFFSET},
                                    &reply, run->err);
    ok = ok && (reply.failure || session_call(scratch, session, round, &reply, run->err));
    struct runner *culprit = ok && reply.failure ? runner_of(heat, reply.failure->slot) : NULL;
    if (culprit)
        ok = trials_fail(run, culprit->item, reply.failure);
    else if (ok && reply.failure && ++heat->blameless_failures > MOST_BLAMELESS_FAILURES)
        ok = error_machine(run->err, "the GPU keeps failing between trials: %s",
                           reply.failure->message);
    else if (ok && !reply.failure)
        record_round(heat, &reply);
    arena_destroy(scratch);
    return ok;
}

static void report(struct heat *heat, const struct runner *runner) {
    struct run *run = heat->run;
    struct item *item = runner->item;
    const struct trial_settings *settings = &item->result->settings;
    double offset = offset_ns(heat);
    struct estimate estimate =
        stats_estimate(corrected(run->arena, heat, runner->raw_ns, offset), heat->step_ns);
    struct run_figures *figures = layout_new(run->arena, &run_figures_layout);
    figures->ns = estimate.ns;
    memcpy(figures->ci_ns, estimate.ci_ns, sizeof figures->ci_ns);
    figures->samples_ns = estimate.samples_ns;
    figures->p95_ns = stats_quantile(estimate.samples_ns, 0.95);
    figures->timer = heat->timer;
    figures->stopped = runner->stopped;
    figures->gb_per_s = settings->work_bytes / figures->ns;
    figures->gflop_per_s = settings->work_flops / figures->ns;
    figures->peak_share = figures->gb_per_s * 1e9 / run->device->peak_bytes_per_s;
    if (heat->host_timed) {
        figures->launch_ns = stats_median(runner->submit_ns) / fmax(1, (double)settings->steps);
        figures->graph_build_ns = item->graph_build_ns;
    } else {
        figures->offset_ns = round(offset);
        figures->timer_step_ns = heat->step_ns;
    }
    item->result->run = figures;
    if (item->result->status == STATUS_COMPILED)
        item->result->status = STATUS_OK;
    if (run->plan->measure.metric == METRIC_RUN)
        versus_judge(run, item, figures->samples_ns,
                     corrected(heat->arena, heat, partners_ns(runner), offset), heat->step_ns);
}

bool rounds_sample(struct run *run, struct items own) {
    struct heat heat = {run, arena_create()};
    enter(&heat, own);
    bool ok = true, warm = false;
    for (size_t active; ok && (active = review(&heat)) != 0;) {
        bool ready;
        ok = gather(&heat, &ready);
        if (ok && ready) {
            run_progress(run, "measuring %s: round %zu, %zu of %zu trials still going", run->stage,
                         heat.rounds + 1, active, heat.runners.count);
            ok = run_round(&heat, !warm);
        }
        warm = ready;
    }
    FOR_EACH (runner, heat.runners)
        if (runner->own && runner->content && runner->item->runnable)
            report(&heat, runner);
    if (heat.timer == TIMER_EVENTS)
        run_warn(run,
                 "Launches block here (CUDA_LAUNCH_BLOCKING=1, or a profiler), so run times come "
                 "from plain events and include several microseconds of launch overhead.");
    arena_destroy(heat.arena);
    return ok;
}
