/* Reading what a trial launches: one kernel or a pipeline, with shapes and arguments. */
#pragma once

#include "model/trial.h"
#include "plan/scope.h"

enum { LIMIT_STEPS = 100000 };

/* The trial's buffers must have been read. Also lists the kernels in its request. */
bool steps_read(struct scope *scope, struct trial *trial);
