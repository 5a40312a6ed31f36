#include "passes/baselines.h"

#include "analysis/verdict.h"

void baselines_compare_code(struct arena *arena, struct items items, enum metric metric) {
    FOR_EACH (each, items) {
        struct item *item = *each;
        if (!item->baseline || item->baseline == item || item->result->status != STATUS_COMPILED)
            continue;
        const struct result *own = item->result, *base = item->baseline->result;
        struct versus *versus = layout_new(arena, &versus_layout);
        versus->baseline = base->variant;
        versus->metric = metric;
        versus->same_code =
            own->code && base->code && text_equal(own->code->hash, base->code->hash);
        versus->same_launch = text_equal(own->settings.launch_hash, base->settings.launch_hash);
        item->result->versus = versus;
    }
}

void baselines_judge(const struct measure *measure, struct item *item, struct ratio ratio,
                     double step_ns) {
    struct versus *versus = item->result->versus;
    if (!versus)
        return;
    versus->ratio = ratio.value;
    memcpy(versus->ci, ratio.ci, sizeof versus->ci);
    versus->verdict = versus->metric == METRIC_RUN && versus->same_code && versus->same_launch
                          ? VERDICT_SAME
                          : verdict_of(&ratio, measure->threshold, step_ns);
}
