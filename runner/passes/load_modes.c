#include "passes/load_modes.h"

#include "passes/loading.h"

static bool load_in_mode(struct measurer *measurer, struct items items, enum loading loading,
                         enum warmth jit_cache) {
    struct session aside = {0};
    bool ok = true;
    FOR_EACH (item, items) {
        const struct trial_settings *settings = &(*item)->trial->settings;
        if (!ok || settings->loading != loading || settings->jit_cache != jit_cache)
            continue;
        notify_progress(measurer->notifier, "loading %s in a process of its own",
                        (*item)->trial->name);
        ok = aside.timeout_ns > 0 ||
             session_aside(measurer->arena, measurer->device->index, measurer->measure->timeout_ns,
                           loading, jit_cache == WARMTH_WARM, &aside, measurer->err);
        aside.uses_streams = measurer->session->uses_streams;
        ok = ok && loading_time(measurer, &aside, *item) &&
             session_release(&aside, false, measurer->err);
    }
    session_end_aside(&aside);
    return ok;
}

static bool load_in_modes(struct measurer *measurer, struct items items) {
    return session_release(measurer->session, true, measurer->err) &&
           load_in_mode(measurer, items, LOADING_LAZY, WARMTH_COLD) &&
           load_in_mode(measurer, items, LOADING_LAZY, WARMTH_WARM) &&
           load_in_mode(measurer, items, LOADING_EAGER, WARMTH_COLD) &&
           load_in_mode(measurer, items, LOADING_EAGER, WARMTH_WARM);
}

static bool needs_mode(UNUSED const struct measure *measure, const struct item *item) {
    return item->runnable && loading_needs_mode(item);
}

const struct pass load_modes_pass = {.wants = needs_mode, .measure = load_in_modes};
