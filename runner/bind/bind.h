/* Binding a plan's arguments and buffers to the types that the compiler found. */
#pragma once

#include "model/trial.h"

struct binding {
    const struct trial *trial;
    const struct signature *signature;
    struct strings symbols; /* of the trial's kernels, in its request's order */
    /* Filled by bind_trials. */
    struct launch launch;
    struct check_rule check;
};

/* Binds trials that launch, given in plan order. `whole_plan` says that none is missing, so that
 * even a top-level entry of `args` which no kernel takes must be a slip. The params that were bound
 * by name are added to `bound_params`. */
bool bind_trials(struct arena *arena, struct binding *const *bindings, size_t count,
                 bool whole_plan, struct map *bound_params, struct error *err);
