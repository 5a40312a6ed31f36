#include "passes/baselines.h"

#include "analysis/verdict.h"

static bool is_reordering(struct strings own, struct strings base) {
    bool moved = false;
    for (size_t i = 0; own.count == base.count && i < own.count; i++) {
        if (!strings_contain(base, own.items[i]))
            return false;
        moved |= !text_equal(own.items[i], base.items[i]);
    }
    return moved;
}

void baselines_order_kernels(struct arena *arena, struct items items) {
    FOR_EACH (each, items) {
        struct item *item = *each;
        if (!item->baseline ||
            !is_reordering(item->trial->request.kernels, item->baseline->trial->request.kernels))
            continue;
        struct trial *trial = NEW(arena, struct trial);
        *trial = *item->trial;
        trial->request.kernels = item->baseline->trial->request.kernels;
        trial->steps.items = NEW_ARRAY(arena, struct step_spec, trial->steps.count);
        for (size_t i = 0; i < trial->steps.count; i++) {
            struct step_spec *step = &trial->steps.items[i];
            *step = item->trial->steps.items[i];
            for (size_t at = 0; step->kind == STEP_KERNEL && at < trial->request.kernels.count;
                 at++)
                if (text_equal(trial->request.kernels.items[at], step->name))
                    step->kernel = at;
        }
        item->trial = trial;
    }
}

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
