/* Reading the values under `args`. */
#pragma once

#include "plan/scope.h"

/* Fills the step's `args`. The trial's buffers must have been read. */
bool values_read_args(struct scope *scope, const struct trial *trial, struct step_spec *step);
