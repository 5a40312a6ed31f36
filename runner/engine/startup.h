/* measure.startup: the whole life of fresh processes, one at a time, in shuffled rounds. */
#pragma once

#include "engine/state.h"

/* Ends the GPU worker first, so that jitscope holds no other context. Without a GPU, it times only
 * the compile, and only when that is the metric. */
bool startup_run(struct run *run);
