/* Reading one trial's settings. */
#pragma once

#include "model/trial.h"
#include "plan/scope.h"

/* What the compiler calls inline code. */
#define INLINE_CODE_NAME "inline.cu"

/* Fills all of `trial` but its name, case, axes, baseline and reference. */
bool trial_read(struct scope *scope, struct trial *trial);
/* Fills only its params. */
bool trial_read_params(struct scope *scope, struct trial *trial);
