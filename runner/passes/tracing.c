#include "passes/tracing.h"

#include <stdlib.h>

#include "analysis/stats.h"
#include "passes/loading.h"

enum { TIMELINE_SPANS = 2000, SHORT_PASSES = 5, SHORT_NS = 2 * 1000 * 1000 };

static int by_start(const void *a, const void *b) {
    double first = ((const struct span *)a)->start_ns, second = ((const struct span *)b)->start_ns;
    return (first > second) - (first < second);
}

/* The time in which more than one step ran, counted once for each beyond the first. */
static double overlap_ns(const struct trace *trace) {
    double sum_ns = 0, end_ns = 0;
    FOR_EACH (span, trace->spans) {
        sum_ns += fmax(0, fmin(end_ns - span->start_ns, span->ns));
        end_ns = fmax(end_ns, span->start_ns + span->ns);
    }
    return sum_ns;
}

static void summarise(struct measurer *measurer, struct arena *scratch, struct item *item,
                      const struct trace *trace) {
    struct run_figures *figures = item->result->run;
    struct doubles *durations = NEW_ARRAY(scratch, struct doubles, item->trial->steps.count);
    struct indexes order = order_expand(scratch, item->trial->order);
    FOR_EACH (step, item->trial->steps)
        LIST_ADD(measurer->arena, figures->steps,
                 {.name = step->name ? step->name : item->result->settings.kernel,
                  .kind = step->kind,
                  .stream = step->stream});
    if (trace->spans.count)
        qsort(trace->spans.items, trace->spans.count, sizeof *trace->spans.items, by_start);
    FOR_EACH (step, order)
        figures->steps.items[*step].count++;
    FOR_EACH (span, trace->spans) {
        LIST_ADD(scratch, durations[span->step], span->ns);
        figures->steps.items[span->step].total_ns += span->ns;
        if (figures->timeline.count < TIMELINE_SPANS)
            LIST_ADD(measurer->arena, figures->timeline, *span);
    }
    figures->busy_ns = 0;
    for (size_t i = 0; i < figures->steps.count; i++) {
        struct step_figures *step = &figures->steps.items[i];
        /* A call alone has a span for each thing that it launched. Other steps may miss some. */
        bool is_whole = order.count == 1 && durations[i].count;
        step->ns = is_whole ? step->total_ns : stats_median(durations[i]);
        step->total_ns *= is_whole ? 1 : (double)step->count / (double)durations[i].count;
        figures->busy_ns += step->total_ns;
    }
    const struct launch *launch = &item->binding.launch;
    if (launch_last_stream(launch) || launch_has_calls(launch))
        figures->busy_ns =
            text_equal(trace->tracer, "cupti") ? figures->busy_ns - overlap_ns(trace) : NAN;
    /* Tracing slows long kernels a little, so `busy_ns` can exceed the untraced time. */
    figures->idle_share = figures->busy_ns > figures->ns ? 0 : 1 - figures->busy_ns / figures->ns;
    figures->tracer = arena_strdup(measurer->arena, trace->tracer);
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
static bool trace_item(struct measurer *measurer, struct item *item) {
    struct session *session = measurer->session;
    struct arena *scratch = arena_create();
    struct failure *failure = NULL;
    struct trace traces[SHORT_PASSES];
    size_t passes = item->result->run->ns < SHORT_NS ? SHORT_PASSES : 1;
    notify_progress(measurer->notifier, "tracing %s", item->trial->name);
    bool ok =
        session_release(session, false, measurer->err) && loading_make_resident(measurer, item);
    for (size_t pass = 0; ok && item->runnable && !failure && pass < passes; pass++) {
        struct trace_reply reply;
        ok = SESSION_CALL(scratch, session, trace, &(struct trace_request){.slot = item_slot(item)},
                          &reply, &failure, measurer->err);
        traces[pass] = reply.trace;
    }
    if (ok && failure) {
        notify_warning(measurer->notifier,
                       "The traced pass of %s failed, so it has no figures by step: %s",
                       item->trial->name, failure->message);
    } else if (ok && item->runnable) {
        qsort(traces, passes, sizeof *traces, by_busy_time);
        summarise(measurer, scratch, item, &traces[passes / 2]);
    }
    arena_destroy(scratch);
    return ok;
}

static bool trace_all(struct measurer *measurer, struct items items) {
    bool ok = true;
    FOR_EACH (item, items)
        ok = ok && trace_item(measurer, *item);
    session_close(measurer->session);
    return ok;
}

static bool is_timed_pipeline(UNUSED const struct measure *measure, const struct item *item) {
    return item->runnable && !item->on_gpu->is_alone && item->result->run &&
           (item->trial->host_timed || item->trial->is_pipeline);
}

const struct pass tracing_pass = {.wants = is_timed_pipeline, .measure = trace_all};
