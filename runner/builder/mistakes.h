/* Warnings about experiments that are valid, but probably not what was meant. */
#pragma once

#include "builder/item.h"

/* `bound` has the params that kernels took by name, or is NULL when not every trial was bound;
 * `read` has those that expressions use. */
void mistakes_warn(struct notifier *notifier, struct items items, const struct map *bound,
                   const struct map *read, enum timer_choice timer);
