/* Experiments that are valid, but unlikely to say what their author meant. */
#pragma once

#include "engine/state.h"

/* For a run whose arguments are bound. `bound_params` is NULL when not every trial's were. */
void slips_warn(struct run *run, const struct map *bound_params);
