/* Everything that is timed on the GPU, in the order that keeps one pass from distorting another. */
#pragma once

#include "engine/state.h"

bool measure_all(struct run *run);
