/* Comparing trials with their baselines. */
#pragma once

#include "engine/state.h"

/* Gives every item that has a baseline what needs no clock: whether code and launch are the same.
 */
void versus_compare_code(struct run *run);
/* Adds the ratio and the verdict, from samples of the plan's metric taken in the same rounds. */
void versus_judge(struct run *run, struct item *item, struct doubles samples,
                  struct doubles baseline, double step_ns);
