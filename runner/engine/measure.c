#include "engine/measure.h"

#include <stdlib.h>

#include "base/clock.h"
#include "base/lock.h"
#include "engine/checks.h"
#include "engine/rounds.h"
#include "engine/startup.h"
#include "engine/tracing.h"
#include "engine/trials.h"

enum { MOST_IN_A_ROUND = 64, STATE_INTERVAL_MS = 250 };

/* Two runs on one GPU would each time the other's kernels too. */
static bool take_gpu(struct run *run, int *lock) {
    *lock = lock_open(arena_printf(run->arena, "/tmp/jitscope-%s.lock", run->device->uuid));
    for (bool told = false; !lock_try(*lock); told = true) {
        if (process_interrupted())
            return error_interrupted(run->err);
        if (!told && run->options->note)
            run->options->note("waiting for another jitscope to finish with this GPU");
        session_close(&run->engine->session); /* the other would count it as a user of the GPU */
        clock_sleep_ms(20);
    }
    return true;
}

/* Keeps the latest reading, with the worst of all of them. */
static bool read_state(struct run *run) {
    struct session *session = &run->engine->session;
    struct gpu_state *before = run->results->environment.gpu_state;
    struct state_reply reply = {0};
    struct failure *failure;
    if (session->started && !SESSION_CALL(run->arena, session, state, &(struct state_request){},
                                          &reply, &failure, run->err))
        return false;
    struct gpu_state *state = reply.state;
    if (!state)
        return true;
    if (before) {
        state->other_processes = fmax(state->other_processes, before->other_processes);
        FOR_EACH (reason, before->throttling)
            if (!strings_contain(state->throttling, *reason))
                LIST_ADD(run->arena, state->throttling, *reason);
    }
    run->results->environment.gpu_state = state;
    return true;
}

static void warn_of_state(struct run *run) {
    const struct gpu_state *state = run->results->environment.gpu_state;
    if (state && state->throttling.count)
        run_warn(
            run,
            "The GPU was throttled (%s): ratios still hold, but times may be longer than usual.",
            text_join(run->arena, state->throttling, ", "));
    if (state && state->other_processes > 0)
        run_warn(run,
                 "%.0f other process%s using this GPU, whose work may have slowed these trials.",
                 state->other_processes, state->other_processes > 1 ? "es were" : " was");
    if (run->repeated_rounds)
        run_warn(run,
                 "Another process used this GPU during the run, so %zu round%s of samples %s "
                 "taken again. Loads and first launches were not.",
                 run->repeated_rounds, run->repeated_rounds > 1 ? "s" : "",
                 run->repeated_rounds > 1 ? "were" : "was");
    const char *blocking = getenv("CUDA_LAUNCH_BLOCKING");
    if (blocking && *blocking && !text_equal(blocking, "0"))
        run_warn(run, "CUDA_LAUNCH_BLOCKING is set, so every launch waits for its kernel; unset it "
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

static bool measure_batch(struct run *run, struct items batch) {
    FOR_EACH (item, batch)
        if (!checks_make_ready(run, *item))
            return false;
    bool ok = rounds_sample(run, batch);
    FOR_EACH (item, batch)
        ok = ok && checks_finish(run, *item);
    return ok;
}

/* As many as take turns in a round, and as surely fit in memory with their references. */
static struct items next_batch(struct run *run, struct items left) {
    struct map seen = {arena_create()};
    struct items batch = {left.items};
    for (double bytes = 0; batch.count < left.count && batch.count < MOST_IN_A_ROUND;
         batch.count++) {
        const struct item *item = left.items[batch.count];
        const struct item *holder = item->trial->expected.count ? item : item->reference;
        double before = bytes;
        FOR_EACH (buffer, item->binding.launch.buffers) {
            const char *key = buffer_key(seen.arena, buffer);
            bytes += map_get(&seen, key) ? 0 : (double)memory_needed(buffer);
            map_put(&seen, key, key);
        }
        const char *key = arena_printf(seen.arena, "%p", (const void *)holder);
        if (holder && !map_get(&seen, key))
            FOR_EACH (buffer, holder->binding.launch.buffers)
                bytes += (double)reference_most_bytes(buffer);
        map_put(&seen, key, key);
        if (batch.count && bytes > before && bytes > (double)run->device->memory_bytes / 2)
            break;
    }
    arena_destroy(seen.arena);
    return batch;
}

/* Trials go with those that share their baseline, so that few baselines run twice. */
static bool measure_case(struct run *run, struct items all, size_t before, uint64_t *read_ns) {
    struct items items = {0};
    FOR_EACH (item, all)
        if ((*item)->runnable)
            LIST_ADD(run->arena, items, *item);
    if (items.count)
        qsort(items.items, items.count, sizeof *items.items, by_pairing);
    struct items batch = {0};
    for (size_t first = 0; first < items.count; first += batch.count) {
        batch = next_batch(run, (struct items){items.items + first, items.count - first});
        run->stage = arena_printf(run->arena, "trials %zu to %zu of %zu", before + first + 1,
                                  before + first + batch.count, run->items.count);
        if (before + first && clock_since_ns(*read_ns) > STATE_INTERVAL_MS * 1e6) {
            *read_ns = clock_now_ns();
            if (!read_state(run))
                return false;
        }
        if ((before + first && !session_release(&run->engine->session, !first, run->err)) ||
            !measure_batch(run, batch))
            return false;
    }
    return true;
}

static bool measure_cases(struct run *run) {
    uint64_t read_ns = clock_now_ns();
    for (size_t first = 0; first < run->items.count;) {
        struct items items = run_case(run, first);
        if (!measure_case(run, items, first, &read_ns))
            return false;
        first += items.count;
    }
    return read_state(run) &&
           (!run->options->stay_warm || session_release(&run->engine->session, true, run->err));
}

/* The driver reads a mode once, so each mode's loads and first launches get a process. */
static bool measure_mode(struct run *run, enum loading loading, enum warmth jit_cache) {
    struct session *usual = &run->engine->session, aside = {0};
    struct items items = {0};
    FOR_EACH (item, run->items) {
        const struct trial_settings *settings = &(*item)->trial->settings;
        if ((*item)->runnable && trials_need_mode(*item) && settings->loading == loading &&
            settings->jit_cache == jit_cache)
            LIST_ADD(run->arena, items, *item);
    }
    bool ok = !items.count || (session_release(usual, true, run->err) &&
                               session_aside(run->arena, usual, loading, jit_cache == WARMTH_WARM,
                                             &aside, run->err));
    FOR_EACH (item, items) {
        run_progress(run, "loading %s in a process of its own", (*item)->trial->name);
        ok = ok && trials_time_load(run, &aside, *item) && session_release(&aside, false, run->err);
    }
    session_end_aside(&aside);
    return ok;
}

static bool measure_on_gpu(struct run *run) {
    bool ok = measure_cases(run);
    for (int mode = 1; ok && mode < 4; mode++)
        ok = measure_mode(run, (enum loading)(mode / 2), (enum warmth)(mode % 2));
    warn_of_state(run);
    return ok && tracing_run(run);
}

bool measure_all(struct run *run) {
    bool on_gpu = false;
    FOR_EACH (item, run->items)
        on_gpu |= (*item)->runnable;
    int lock = -1;
    bool ok = (!on_gpu || (take_gpu(run, &lock) && measure_on_gpu(run))) && startup_run(run);
    lock_close(lock);
    checks_conclude(run);
    return ok;
}
