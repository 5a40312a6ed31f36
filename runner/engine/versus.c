#include "engine/versus.h"

#include "analysis/verdict.h"

void versus_compare_code(struct run *run) {
    FOR_EACH (each, run->items) {
        struct item *item = *each;
        if (!item->baseline || item->baseline == item || item->result->status != STATUS_COMPILED)
            continue;
        const struct result *own = item->result, *base = item->baseline->result;
        struct versus *versus = layout_new(run->arena, &versus_layout);
        versus->baseline = base->variant;
        versus->metric = run->plan->measure.metric;
        versus->same_code =
            own->code && base->code && text_equal(own->code->hash, base->code->hash);
        versus->same_launch = text_equal(own->settings.launch_hash, base->settings.launch_hash);
        item->result->versus = versus;
    }
}

void versus_judge(struct run *run, struct item *item, struct ratio ratio, double step_ns) {
    struct versus *versus = item->result->versus;
    if (!versus)
        return;
    versus->ratio = ratio.value;
    memcpy(versus->ci, ratio.ci, sizeof versus->ci);
    versus->verdict = versus->metric == METRIC_RUN && versus->same_code && versus->same_launch
                          ? VERDICT_SAME
                          : verdict_of(&ratio, run->plan->measure.threshold, step_ns);
}
