/* Loading a trial in a GPU worker, and its first launch. */
#pragma once

#include "engine/state.h"

/* Makes it resident in the usual worker, where it is not yet. Its first load is the one that is
 * reported. */
bool trials_load(struct run *run, struct item *item);
/* Whether its load is timed in a process of its own, in another of the driver's modes. */
bool trials_need_mode(const struct item *item);
bool trials_time_load(struct run *run, struct session *session, struct item *item);
/* One sample in a new worker, for a trial that leaks. */
bool trials_sample_alone(struct run *run, struct item *item, struct turn *turn);
/* Gives the trial the worker's failure as its status; or fails, when the experiment is at fault. A
 * leak only marks the trial that leaked. */
bool trials_fail(struct run *run, struct item *item, const struct failure *failure);
