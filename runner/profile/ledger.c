#include "profile/ledger.h"

#include <math.h>
#include <string.h>

#include "analysis/stats.h"
#include "profile/reservoir.h"

/* The GPU's own pause between queued kernels is far shorter than this; and so is the host's code
 * between two launches of a tight loop, even in Python. */
static const double longest_handover_ns = 20e3, longest_glue_ns = 100e3;

/* Where the host does several things at once, the first of these counts. */
static const enum activity host_order[] = {
    ACTIVITY_UNRECORDED, ACTIVITY_OVERHEAD, ACTIVITY_JIT,        ACTIVITY_LOADING,
    ACTIVITY_INIT,       ACTIVITY_CONTEXT,  ACTIVITY_ALLOCATION, ACTIVITY_COPIES,
    ACTIVITY_LAUNCHING,  ACTIVITY_WAITING};
/* What a loop's host side is made of, and so what the cost of being watched can hide in. */
static const enum activity loop_parts[] = {ACTIVITY_LAUNCHING, ACTIVITY_COPIES, ACTIVITY_ALLOCATION,
                                           ACTIVITY_WAITING, ACTIVITY_IDLE};

struct ledger {
    struct arena *arena;
    uint64_t start_ns, now_ns, expected_ns;
    bool has_begun;
    uint64_t host_until_ns[ACTIVITY_COUNT], kernels_until_ns, gpu_until_ns;
    double ns[ACTIVITY_COUNT];

    /* The GPU's present pause. Whose fault it is shows only when the next work starts. */
    double pause_ns[ACTIVITY_COUNT];
    /* Being watched slows the host, which matters only if the GPU then has to wait for it. */
    double owed_ns[ACTIVITY_COUNT];
    struct host_work last_call;
    uint64_t waits_until_ns;

    /* Since the last kernel began. */
    struct {
        double idle_ns[ACTIVITY_COUNT];
        bool allocated, waited;
    } step;
    bool has_kernel;
    double startup_ns[ACTIVITY_COUNT];
    double idle_ns, busy_ns, busy_before_ns;
    double paused_ns; /* the part of the copies that was on the host alone */
    struct reservoir gaps[GAP_CAUSES];
};

struct ledger *ledger_new(struct arena *arena, uint64_t start_ns) {
    struct ledger *ledger = NEW(arena, struct ledger);
    *ledger = (struct ledger){.arena = arena, .start_ns = start_ns, .now_ns = start_ns};
    return ledger;
}

static void extend(uint64_t *until_ns, uint64_t end_ns) {
    *until_ns = end_ns > *until_ns ? end_ns : *until_ns;
}

void ledger_expect(struct ledger *ledger, uint64_t until_ns) {
    extend(&ledger->expected_ns, until_ns);
}

/* Drops what is owed for the past, as when the host is ahead of the GPU all the same. */
static void forgive(struct ledger *ledger) {
    memset(ledger->owed_ns, 0, sizeof ledger->owed_ns);
    if (ledger->last_call.time.end_ns > ledger->now_ns)
        ledger->owed_ns[ledger->last_call.phase] = ledger->last_call.cost_ns;
}

/* What the host does now, and until when at most. */
static enum activity host_activity(const struct ledger *ledger, uint64_t *until_ns) {
    for (size_t i = 0; i < COUNT_OF(host_order); i++)
        if ((*until_ns = ledger->host_until_ns[host_order[i]]) > ledger->now_ns)
            return host_order[i];
    bool is_over = ledger->has_begun && ledger->now_ns >= ledger->expected_ns;
    *until_ns = ledger->has_begun && !is_over ? ledger->expected_ns : UINT64_MAX;
    return !ledger->has_begun ? ACTIVITY_BEFORE : is_over ? ACTIVITY_AFTER : ACTIVITY_IDLE;
}

static void advance(struct ledger *ledger, uint64_t to_ns) {
    while (ledger->now_ns < to_ns) {
        bool in_kernel = ledger->kernels_until_ns > ledger->now_ns;
        uint64_t until_ns = in_kernel ? ledger->kernels_until_ns : ledger->gpu_until_ns;
        double *account = until_ns <= ledger->now_ns
                              ? &ledger->pause_ns[host_activity(ledger, &until_ns)]
                              : &ledger->ns[in_kernel ? ACTIVITY_KERNELS : ACTIVITY_COPIES];
        until_ns = until_ns < to_ns ? until_ns : to_ns;
        *account += (double)(until_ns - ledger->now_ns);
        ledger->step.waited |=
            ledger->waits_until_ns > ledger->now_ns && ledger->waits_until_ns <= until_ns;
        ledger->now_ns = until_ns;
        if (until_ns == ledger->gpu_until_ns && ledger->waits_until_ns > until_ns)
            forgive(ledger);
    }
}

void ledger_add_host(struct ledger *ledger, struct host_work work) {
    advance(ledger, work.time.start_ns);
    ledger->has_begun = true;
    extend(&ledger->host_until_ns[work.phase], work.time.end_ns);
    if (work.waits)
        extend(&ledger->waits_until_ns, work.time.end_ns);
    ledger->step.allocated |= work.allocates;
    if (work.cost_ns > 0) {
        ledger->owed_ns[work.phase] += work.cost_ns;
        ledger->last_call = work;
    }
}

/* Moves up to `ns` of the pause from one phase to another, and returns what is left to move. */
static double move(struct ledger *ledger, enum activity from, enum activity to, double ns) {
    double moved_ns = fmin(ns, ledger->pause_ns[from]);
    ledger->pause_ns[from] -= moved_ns;
    ledger->pause_ns[to] += moved_ns;
    return ns - moved_ns;
}

/* Some of a call's cost falls just outside the call, in what looks like the program's own code. A
 * call that has only just begun cannot have cost it all yet. */
static void pay(struct ledger *ledger) {
    struct host_work *last = &ledger->last_call;
    double passed_ns = (double)(ledger->now_ns - last->time.start_ns), left_ns = 0;
    last->cost_ns = last->time.end_ns > ledger->now_ns ? fmax(last->cost_ns - passed_ns, 0) : 0;
    ledger->owed_ns[last->phase] -= last->cost_ns;
    for (size_t i = 0; i < COUNT_OF(loop_parts); i++)
        left_ns += move(ledger, loop_parts[i], ACTIVITY_OVERHEAD, ledger->owed_ns[loop_parts[i]]);
    for (size_t i = COUNT_OF(loop_parts); i-- > 0;)
        left_ns = move(ledger, loop_parts[i], ACTIVITY_OVERHEAD, left_ns);
    forgive(ledger);
}

static void end_pause(struct ledger *ledger) {
    for (size_t phase = 0; phase < ACTIVITY_COUNT; phase++) {
        ledger->ns[phase] += ledger->pause_ns[phase];
        ledger->step.idle_ns[phase] += ledger->pause_ns[phase];
    }
    ledger->paused_ns += ledger->pause_ns[ACTIVITY_COPIES];
    memset(ledger->pause_ns, 0, sizeof ledger->pause_ns);
}

static void add_gap(struct ledger *ledger, bool was_queued) {
    const double *idle_ns = ledger->step.idle_ns;
    double calls_ns =
        idle_ns[ACTIVITY_ALLOCATION] + idle_ns[ACTIVITY_LAUNCHING] + idle_ns[ACTIVITY_WAITING];
    enum gap_cause cause = idle_ns[ACTIVITY_IDLE] > fmax(longest_glue_ns, calls_ns) ? GAP_HOST
                           : was_queued                                             ? GAP_LAUNCHING
                           : ledger->step.allocated                                 ? GAP_ALLOCATING
                           : ledger->step.waited                                    ? GAP_WAITING
                                                                                    : GAP_LAUNCHING;
    reservoir_add(ledger->arena, &ledger->gaps[cause], calls_ns + idle_ns[ACTIVITY_IDLE]);
    for (size_t phase = 0; phase < ACTIVITY_UNRECORDED; phase++)
        ledger->idle_ns += idle_ns[phase];
}

static double gpu_time_ns(const struct ledger *ledger) {
    return ledger->ns[ACTIVITY_KERNELS] + ledger->ns[ACTIVITY_COPIES] - ledger->paused_ns;
}

static void begin_step(struct ledger *ledger, bool was_queued) {
    if (ledger->has_kernel) {
        add_gap(ledger, was_queued);
    } else {
        memcpy(ledger->startup_ns, ledger->ns, sizeof ledger->ns);
        ledger->busy_before_ns = gpu_time_ns(ledger);
    }
    ledger->has_kernel = true;
    memset(&ledger->step, 0, sizeof ledger->step);
}

uint64_t ledger_add_gpu(struct ledger *ledger, struct gpu_work work) {
    advance(ledger, work.time.start_ns);
    uint64_t now_ns = ledger->now_ns,
             free_ns = now_ns < ledger->gpu_until_ns ? now_ns : ledger->gpu_until_ns;
    bool was_queued = work.submitted_ns && work.submitted_ns <= free_ns &&
                      (double)(now_ns - free_ns) < longest_handover_ns;
    if (was_queued) {
        move(ledger, ACTIVITY_OVERHEAD, ACTIVITY_LAUNCHING, INFINITY);
        for (size_t i = 0; i < COUNT_OF(loop_parts); i++)
            move(ledger, loop_parts[i], ACTIVITY_LAUNCHING, INFINITY);
        move(ledger, ACTIVITY_LAUNCHING, ACTIVITY_OVERHEAD, work.cost_ns);
        forgive(ledger);
    } else if (free_ns < now_ns) {
        pay(ledger);
    }
    end_pause(ledger);
    ledger->has_begun = true;
    extend(&ledger->gpu_until_ns, work.time.end_ns);
    if (work.is_kernel) {
        begin_step(ledger, was_queued);
        extend(&ledger->kernels_until_ns, work.time.end_ns);
        ledger->busy_ns = gpu_time_ns(ledger) - ledger->busy_before_ns +
                          fmax((double)ledger->kernels_until_ns - (double)now_ns, 0);
    }
    return (work.time.end_ns < now_ns ? work.time.end_ns : now_ns) - work.time.start_ns;
}

void ledger_close(struct ledger *ledger, uint64_t end_ns, struct profile *profile) {
    advance(ledger, end_ns);
    pay(ledger);
    end_pause(ledger);
    for (size_t phase = 0; phase < ACTIVITY_COUNT; phase++) {
        profile->phases[phase].ns = round(ledger->ns[phase]);
        profile->phases[phase].startup_ns =
            ledger->has_kernel ? round(ledger->startup_ns[phase]) : NAN;
    }
    profile->wall_ns = (double)(ledger->now_ns - ledger->start_ns);
    profile->program_ns = profile->wall_ns - profile->phases[ACTIVITY_OVERHEAD].ns;
    profile->gpu.busy_ns = ledger->has_kernel ? round(ledger->busy_ns) : NAN;
    profile->gpu.idle_ns = ledger->has_kernel ? round(ledger->idle_ns) : NAN;
    for (size_t cause = 0; cause < GAP_CAUSES; cause++) {
        const struct reservoir *gaps = &ledger->gaps[cause];
        profile->gpu.gaps[cause] =
            (struct profile_gap){.count = gaps->count,
                                 .ns = round(gaps->sum),
                                 .median_ns = round(stats_median(gaps->kept))};
    }
}
