#include "engine/rounds.h"

#include "analysis/variation.h"
#include "analysis/verdict.h"
#include "base/clock.h"
#include "base/hash.h"
#include "engine/checks.h"
#include "engine/trials.h"
#include "engine/versus.h"

enum { OFFSETS_PER_ROUND = 4, MOST_BLAMELESS_FAILURES = 2 };
/* How long a run spends on repeating rounds that another process disturbed, before it keeps them.
 */
#define MOST_REPEATED_NS 3e9

struct runner {
    struct item *item;
    bool own;
    struct runner *baseline;
    struct doubles raw_ns, submit_ns;
    struct doubles latest_ns; /* for each round, the last of `raw_ns` by its end */
    double spent_ns;
    size_t disturbed; /* samples */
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

/* The readings gather on levels, between which a median would jump from run to run. */
static double offset_ns(const struct heat *heat) {
    return heat->offsets_ns.count ? stats_trimmed_mean(heat->offsets_ns) : 0;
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
        if (i >= heat->runners.count ||
            (takes_turn(heat, &heat->runners.items[i]) && !heat->runners.items[i].item->leaks))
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
        runner->disturbed = 0;
        runner->steady = false;
        runner->content = !runner->own;
    }
}

static void record_round(struct heat *heat, const struct round_reply *reply) {
    enum timer timer = heat->host_timed ? TIMER_HOST : reply->timer;
    bool changed = timer != heat->timer;
    heat->timer = timer;
    heat->step_ns = heat->host_timed ? 1 : reply->step_ns;
    if (changed && timer != TIMER_HOST) {
        start_over(heat);
        return;
    }
    heat->rounds++;
    FOR_EACH (turn, reply->turns) {
        struct runner *runner = runner_of(heat, turn->slot);
        if (!runner) {
            LIST_ADD(heat->arena, heat->offsets_ns, turn->sample.ns);
            continue;
        }
        LIST_ADD(heat->arena, runner->raw_ns, turn->sample.ns);
        LIST_ADD(heat->arena, runner->submit_ns, turn->sample.submit_ns);
        runner->spent_ns += turn->spent_ns;
        runner->disturbed += reply->disturbed;
    }
    FOR_EACH (runner, heat->runners)
        if (runner->active)
            LIST_ADD(heat->arena, runner->latest_ns,
                     runner->raw_ns.items[runner->raw_ns.count - 1]);
}

/* Sets `*ready` when every active runner is ready, which another's failure may undo. */
static bool gather(struct heat *heat, bool *ready) {
    *ready = true;
    FOR_EACH (runner, heat->runners) {
        if (!runner->active || runner->item->leaks || checks_is_ready(heat->run, runner->item))
            continue;
        *ready = false;
        if (!checks_make_ready(heat->run, runner->item))
            return false;
    }
    return true;
}

static bool add_turns_alone(struct arena *arena, struct heat *heat, struct turns *turns) {
    FOR_EACH (runner, heat->runners) {
        struct turn turn;
        if (!runner->item->leaks || !takes_turn(heat, runner))
            continue;
        if (!trials_sample_alone(heat->run, runner->item, &turn))
            return false;
        LIST_ADD(arena, *turns, turn);
    }
    return true;
}

static void accept_round(struct heat *heat, const struct round_reply *reply, double took_ns) {
    struct run *run = heat->run;
    FOR_EACH (turn, reply->turns)
        if (turn->slot != SLOT_OFFSET)
            checks_record(run, runner_of(heat, turn->slot)->item, &turn->check);
    if (reply->disturbed && run->repeated_ns < MOST_REPEATED_NS) {
        run->repeated_ns += took_ns;
        run->repeated_rounds++;
    } else {
        record_round(heat, reply);
    }
}

/* A round that fails is dropped whole, so that every list stays in step with its baseline's. */
static bool run_round(struct heat *heat, bool warm_first) {
    struct run *run = heat->run;
    struct arena *scratch = arena_create();
    struct round_request request = {.turns = draw_turns(scratch, heat), .warms_clocks = warm_first};
    struct round_reply reply;
    struct failure *failure;
    uint64_t start_ns = clock_now_ns();
    struct session *session = &run->engine->session;
    bool ok = (session->started || session_ensure(session, run->engine->support, run->err)) &&
              SESSION_CALL(scratch, session, round, &request, &reply, &failure, run->err) &&
              (failure || add_turns_alone(scratch, heat, &reply.turns));
    struct runner *culprit = ok && failure ? runner_of(heat, failure->slot) : NULL;
    if (culprit || (ok && failure && failure->leaked))
        ok = trials_fail(run, culprit ? culprit->item : NULL, failure);
    else if (ok && failure && ++heat->blameless_failures > MOST_BLAMELESS_FAILURES)
        ok = error_machine(run->err, "the GPU keeps failing between trials: %s", failure->message);
    else if (ok && !failure)
        accept_round(heat, &reply, clock_since_ns(start_ns));
    arena_destroy(scratch);
    return ok;
}

static struct timing timing_of(const struct heat *heat, const struct runner *runner,
                               struct doubles samples) {
    return (struct timing){.timer = heat->timer,
                           .ns = stats_median(samples),
                           .submit_ns = heat->host_timed ? stats_median(runner->submit_ns) : NAN,
                           .steps = fmax(1, (double)runner->item->result->settings.steps)};
}

static void report(struct heat *heat, const struct runner *runner) {
    struct run *run = heat->run;
    struct item *item = runner->item;
    const struct trial_settings *settings = &item->result->settings;
    double offset = offset_ns(heat);
    struct doubles samples = corrected(run->arena, heat, runner->raw_ns, offset);
    struct timing timing = timing_of(heat, runner, samples);
    struct estimate estimate = variation_widen_time(stats_estimate(samples, heat->step_ns), timing);
    struct run_figures *figures = layout_new(run->arena, &run_figures_layout);
    figures->ns = estimate.ns;
    memcpy(figures->ci_ns, estimate.ci_ns, sizeof figures->ci_ns);
    figures->samples_ns = estimate.samples_ns;
    figures->p95_ns = stats_quantile(estimate.samples_ns, 0.95);
    figures->timer = heat->timer;
    figures->stopped = runner->stopped;
    figures->disturbed = (double)runner->disturbed;
    figures->gb_per_s = settings->work_bytes / figures->ns;
    figures->gflop_per_s = settings->work_flops / figures->ns;
    figures->peak_share = figures->gb_per_s * 1e9 / run->device->peak_bytes_per_s;
    if (heat->host_timed) {
        figures->launch_ns = timing.submit_ns / timing.steps;
        figures->graph_build_ns = item->graph_build_ns;
    } else {
        figures->offset_ns = round(offset);
        figures->timer_step_ns = heat->step_ns;
    }
    item->result->run = figures;
    if (item->result->status == STATUS_COMPILED)
        item->result->status = STATUS_OK;
    struct doubles partners = corrected(heat->arena, heat, partners_ns(runner), offset);
    if (run->plan->measure.metric != METRIC_RUN || !partners.count)
        return;
    struct ratio ratio = stats_ratio(figures->samples_ns, partners, heat->step_ns);
    ratio = variation_widen_ratio(ratio, timing, timing_of(heat, runner->baseline, partners));
    versus_judge(run, item, ratio, heat->step_ns);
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
