#include "engine/tracing.h"

#include "analysis/stats.h"
#include "engine/trials.h"

enum { TIMELINE_SPANS = 2000 };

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

static bool trace_item(struct run *run, struct item *item) {
    struct session *session = &run->engine->session;
    struct arena *scratch = arena_create();
    struct gpu_reply reply = {0};
    run_progress(run, "tracing %s", item->trial->name);
    bool ok = session_release(session, false, run->err) && trials_recall(run, session, item) &&
              (!item->runnable ||
               session_call(scratch, session, (struct gpu_request){OP_TRACE, item_slot(item)},
                            &reply, run->err));
    if (ok && reply.failure)
        run_warn(run, "The traced pass of %s failed, so it has no figures by step: %s",
                 item->trial->name, reply.failure->message);
    else if (ok && item->runnable)
        summarise(run, scratch, item, &reply.trace);
    arena_destroy(scratch);
    return ok;
}

bool tracing_run(struct run *run) {
    bool ok = true, traced = false;
    FOR_EACH (item, run->items)
        if (ok && (*item)->runnable && (*item)->result->run && (*item)->trial->host_timed) {
            traced = true;
            ok = trace_item(run, *item);
        }
    if (traced)
        session_close(&run->engine->session);
    return ok;
}
