/* Binding `symbols` to a module's __constant__ and __device__ variables. */
#pragma once

#include "model/trial.h"

/* Fills `launch->variables`, and adds those that have a fill to its buffers. */
bool variables_bind(struct arena *arena, struct buffer_specs symbols,
                    const struct signature *signature, struct launch *launch, struct error *err);
