/* Ways of choosing which trials to run. */
#pragma once

#include "builder/item.h"
#include "plan/selection.h"

struct choice {
    const struct plan *plan;
    const struct selection *selection;
    size_t batches;    /* that have been run */
    struct items done; /* their trials, with their results */
};

/* Adds the next batch's indexes, in plan order and with the baselines and references that they
 * need. Those that are done are not run again, and an empty batch ends the run. */
typedef bool trial_source(struct arena *arena, const struct choice *choice, struct indexes *batch,
                          struct error *err);

/* All that are selected, as one batch. */
trial_source trial_source_all;
