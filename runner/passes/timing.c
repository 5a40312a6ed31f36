#include "passes/timing.h"

#include <stdlib.h>

#include "base/clock.h"
#include "passes/checks.h"
#include "passes/loading.h"
#include "passes/rounds.h"

enum { STATE_INTERVAL_MS = 250 };

static bool read_state(struct measurer *measurer) {
    struct session *session = measurer->session;
    struct gpu_state *before = measurer->state;
    struct state_reply reply = {0};
    struct failure *failure;
    if (session->started &&
        !SESSION_CALL(measurer->arena, session, state, &(struct state_request){}, &reply, &failure,
                      measurer->err))
        return false;
    struct gpu_state *state = reply.state;
    if (!state)
        return true;
    if (before) {
        state->other_processes = fmax(state->other_processes, before->other_processes);
        FOR_EACH (reason, before->throttling)
            if (!strings_contain(state->throttling, *reason))
                LIST_ADD(measurer->arena, state->throttling, *reason);
    }
    measurer->state = state;
    return true;
}

static void warn_of_state(struct measurer *measurer) {
    const struct gpu_state *state = measurer->state;
    if (state && state->throttling.count)
        notify_warning(
            measurer->notifier,
            "The GPU was throttled (%s): ratios still hold, but times may be longer than usual.",
            text_join(measurer->arena, state->throttling, ", "));
    if (state && state->other_processes > 0)
        notify_warning(
            measurer->notifier,
            "%.0f other process%s using this GPU, whose work may have slowed these trials.",
            state->other_processes, state->other_processes > 1 ? "es were" : " was");
    if (measurer->repeated_rounds)
        notify_warning(measurer->notifier,
                       "Another process used this GPU during the run, so %zu round%s of samples %s "
                       "taken again. Loads and first launches were not.",
                       measurer->repeated_rounds, measurer->repeated_rounds > 1 ? "s" : "",
                       measurer->repeated_rounds > 1 ? "were" : "was");
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && *blocking && !text_equal(blocking, "0"))
        notify_warning(
            measurer->notifier,
            "CUDA_LAUNCH_BLOCKING is set, so every launch waits for its kernel; unset it "
            "to measure what a program normally gets.");
}

static int by_pairing(const void *a, const void *b) {
    const struct item *first = *(struct item *const *)a, *second = *(struct item *const *)b;
    size_t keys[2][3] = {
        {first->trial->baseline, first->trial->reference, (size_t)item_slot(first)},
        {second->trial->baseline, second->trial->reference, (size_t)item_slot(second)}};
    for (size_t i = 0; i < 3; i++)
        if (keys[0][i] != keys[1][i])
            return keys[0][i] < keys[1][i] ? -1 : 1;
    return 0;
}

static bool time_group(struct measurer *measurer, struct items group, const char *stage) {
    FOR_EACH (item, group) {
        if (!checks_make_ready(measurer, *item))
            return false;
        if (measurer->meanwhile)
            builder_poll(measurer->meanwhile);
    }
    bool ok = rounds_sample(measurer, group, stage);
    FOR_EACH (item, group)
        ok = ok && (measurer->screens || checks_finish(measurer, *item));
    return ok;
}

/* As many as take turns in a round, and as surely fit in memory with their references. */
static struct items next_group(struct measurer *measurer, struct items left) {
    struct map seen = {.arena = arena_create()};
    struct items group = {.items = left.items};
    for (double bytes = 0; group.count < left.count && group.count < TIMING_MOST_IN_A_ROUND;
         group.count++) {
        const struct item *item = left.items[group.count];
        const struct item *holder = item->trial->expected.count ? item : item->reference;
        double before = bytes;
        bytes += loading_added_bytes(item, &seen);
        const char *key = arena_printf(seen.arena, "%p", (const void *)holder);
        if (holder && !map_get(&seen, key))
            FOR_EACH (buffer, holder->binding.launch.buffers)
                bytes += (double)reference_most_bytes(buffer);
        map_put(&seen, key, key);
        if (group.count && bytes > before && bytes > (double)measurer->device->memory_bytes / 2)
            break;
    }
    arena_destroy(seen.arena);
    return group;
}

/* Trials go with those that share their baseline, so that few baselines run twice. */
static bool time_case(struct measurer *measurer, struct items items, size_t before, size_t total,
                      uint64_t *read_ns) {
    qsort(items.items, items.count, sizeof *items.items, by_pairing);
    struct items group = {0};
    for (size_t first = 0; first < items.count; first += group.count) {
        group = next_group(measurer, (struct items){items.items + first, items.count - first});
        const char *stage = arena_printf(measurer->arena, "trials %zu to %zu of %zu",
                                         before + first + 1, before + first + group.count, total);
        if (before + first && clock_since_ns(*read_ns) > STATE_INTERVAL_MS * 1e6) {
            *read_ns = clock_now_ns();
            if (!read_state(measurer))
                return false;
        }
        const struct trial *ungated = measurer->ungated;
        bool is_new_case = measurer->held_case != group.items[0]->trial->case_index + 1;
        measurer->held_case = group.items[0]->trial->case_index + 1;
        if (!session_release(measurer->session, is_new_case, measurer->err) ||
            !time_group(measurer, group, stage))
            return false;
        if (first && measurer->ungated != ungated) /* the earlier groups had the other clock */
            first = group.count = 0;
    }
    return true;
}

static bool time_all(struct measurer *measurer, struct items items) {
    uint64_t read_ns = clock_now_ns();
    bool ok = true;
    for (size_t first = 0; ok && first < items.count;) {
        struct items of_case = items_case(items, first);
        ok = time_case(measurer, of_case, first, items.count, &read_ns);
        first += of_case.count;
    }
    ok = ok && read_state(measurer);
    warn_of_state(measurer);
    return ok;
}

static bool is_runnable(UNUSED const struct measure *measure, const struct item *item) {
    return item->runnable;
}

const struct pass timing_pass = {.wants = is_runnable, .measure = time_all};
