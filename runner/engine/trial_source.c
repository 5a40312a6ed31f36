#include "engine/trial_source.h"

bool trial_source_all(struct arena *arena, const struct choice *choice, struct indexes *batch,
                      struct error *err) {
    return choice->batches || plan_select(arena, choice->plan, choice->selection, batch, err);
}
