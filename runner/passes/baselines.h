/* Comparing trials with their baselines. */
#pragma once

#include "analysis/stats.h"
#include "builder/item.h"

/* Gives every item that has a baseline what needs no clock: whether code and launch are the same.
 */
void baselines_compare_code(struct arena *arena, struct items items, enum metric metric);
/* Gives the trial this ratio to its baseline, and its verdict. */
void baselines_judge(const struct measure *measure, struct item *item, struct ratio ratio,
                     double step_ns);
/* Comes before building. A trial that names its baseline's kernels in another order gets them in
 * the baseline's, so that its code compares as the same and its launch as different. */
void baselines_order_kernels(struct arena *arena, struct items items);
