/* Which trial each trial is compared with: its baseline for time, its reference for outputs. */
#pragma once

#include "plan/sweep.h"
#include "model/trial.h"

/* `combinations` are those that the plan's trials were read from. */
bool pairing_assign(struct planning *planning, struct combinations combinations, struct plan *plan);
