/* The traced pass over pipelines. It comes after everything that the GPU worker times, and ends
 * that worker. */
#pragma once

#include "engine/state.h"

bool tracing_run(struct run *run);
