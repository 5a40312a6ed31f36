/* Comparing trials with their baselines. */
#pragma once

#include "analysis/stats.h"
#include "engine/state.h"

/* Gives every item that has a baseline what needs no clock: whether code and launch are the same.
 */
void versus_compare_code(struct run *run);
/* Gives the trial this ratio to its baseline, and its verdict. */
void versus_judge(struct run *run, struct item *item, struct ratio ratio, double step_ns);
