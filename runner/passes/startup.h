/* Each trial in fresh processes, phase by phase. */
#pragma once

#include "passes/measurer.h"

extern const struct pass startup_pass;
