#include "engine/tracing.h"

#include <stdlib.h>

#include "analysis/stats.h"
#include "engine/trials.h"

enum { TIMELINE_SPANS = 2000, SHORT_PASSES = 5, SHORT_NS = 2 * 1000 * 1000 };

static void summarise(struct run *run, struct arena *scratch, struct item *item,
                      const struct trace *trace) {
    struct run_figures *figures = item->result->run;
    struct doubles *durations = NEW_ARRAY(scratch, struct doubles, item->trial->steps.count);
    struct indexes order = order_expand(scratch, item->trial->order);
    FOR_EACH (step, item->trial->steps)
        LIST_ADD(run->arena, figures->steps,
                 {step->name ? step->name : item->result->settings.kernel, step->kind});
    FOR_EACH (step, order)
        figures->steps.items[*step].count++;
    FOR_EACH (span, trace->spans) {
        LIST_ADD(scratch, durations[span->step], span->ns);
        figures->steps.items[span->step].total_ns += span->ns;
        if (figures->timeline.count < TIMELINE_SPANS)
            LIST_ADD(run->arena, figures->timeline, *span);
    }
    figures->busy_ns = 0;
    for (size_t i = 0; i < figures->steps.count; i++) {
        struct step_figures *step = &figures->steps.items[i];
        step->ns = stats_median(durations[i]);
        step->total_ns *= (double)step->count / (double)durations[i].count; /* for any it missed */
        figures->busy_ns += step->total_ns;
    }
    /* Tracing slows long kernels a little, so `busy_ns` can exceed the untraced time. */
    figures->idle_share = figures->busy_ns > figures->ns ? 0 : 1 - figures->busy_ns / figures->ns;
    figures->tracer = arena_strdup(run->arena, trace->tracer);
}

static double busy_ns(const struct trace *trace) {
    double sum_ns = 0;
    FOR_EACH (span, trace->spans)
        sum_ns += span->ns;
    return sum_ns;
}

static int by_busy_time(const void *a, const void *b) {
    double first = busy_ns(a), second = busy_ns(b);
    return (first > second) - (first < second);
}

/* One slow transfer can move a short pipeline's idle share by ten points, so such a pipeline is
 * traced several times and the middle pass is kept. */
static bool trace_item(struct run *run, struct item *item) {
    struct session *session = &run->engine->session;
    struct arena *scratch = arena_create();
    struct failure *failure = NULL;
    struct trace traces[SHORT_PASSES];
    size_t passes = item->result->run->ns < SHORT_NS ? SHORT_PASSES : 1;
    run_progress(run, "tracing %s", item->trial->name);
    bool ok = session_release(session, false, run->err) && trials_load(run, item);
    for (size_t pass = 0; ok && item->runnable && !failure && pass < passes; pass++) {
        struct trace_reply reply;
        ok = SESSION_CALL(scratch, session, trace, &(struct trace_request){.slot = item_slot(item)},
                          &reply, &failure, run->err);
        traces[pass] = reply.trace;
    }
    if (ok && failure) {
        run_warn(run, "The traced pass of %s failed, so it has no figures by step: %s",
                 item->trial->name, failure->message);
    } else if (ok && item->runnable) {
        qsort(traces, passes, sizeof *traces, by_busy_time);
        summarise(run, scratch, item, &traces[passes / 2]);
    }
    arena_destroy(scratch);
    return ok;
}

bool tracing_run(struct run *run) {
    bool ok = true, traced = false;
    FOR_EACH (item, run->items)
        if (ok && (*item)->runnable && !(*item)->leaks && (*item)->result->run &&
            (*item)->trial->host_timed) {
            traced = true;
            ok = trace_item(run, *item);
        }
    if (traced)
        session_close(&run->engine->session);
    return ok;
}
