/* Each trial's load, first launch and run time, with its outputs checked. */
#pragma once

#include "passes/measurer.h"

extern const struct pass timing_pass;
