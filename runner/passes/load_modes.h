/* Loads and first launches in the driver's other modes. It reads a mode once, so each gets a
 * process. */
#pragma once

#include "passes/measurer.h"

extern const struct pass load_modes_pass;
