/* Loading a trial in a GPU worker, and its first launch. */
#pragma once

#include "passes/measurer.h"

/* How many are tried for a buffer's address. Each has its libraries and the driver's memory at
 * other ones. */
enum { LOADING_MOST_PROCESSES = 4 };

/* The device memory that its buffers take beyond those in `seen`, which gains them. */
double loading_added_bytes(const struct item *item, struct map *seen);
/* Makes it resident in the usual worker, where it is not yet. Its first load is the one that is
 * reported. */
bool loading_make_resident(struct measurer *measurer, struct item *item);
/* Whether its load is timed in a process of its own, in another of the driver's modes. */
bool loading_needs_mode(const struct item *item);
bool loading_time(struct measurer *measurer, struct session *session, struct item *item);
/* One sample in a new worker, for a trial that leaks. */
bool loading_sample_alone(struct measurer *measurer, struct item *item, bool on_host,
                          struct turn *turn);
/* Gives the trial the worker's failure as its status; or fails, when the experiment is at fault. A
 * leak only marks the trial that leaked. */
bool loading_fail(struct measurer *measurer, struct item *item, const struct failure *failure);
