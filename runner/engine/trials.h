/* Getting one trial onto the GPU: its load, its first launch, and the check of its outputs. */
#pragma once

#include "engine/state.h"

/* Tries it, and its reference first, unless that has been done. */
bool trials_try(struct run *run, struct item *item);
/* Makes it resident in `session` again if it no longer is. Nothing is recorded but a failure. */
bool trials_recall(struct run *run, struct session *session, struct item *item);
/* Whether its load and first launch need a process in another mode than the usual. */
bool trials_need_mode(const struct item *item);
/* Times those two in `session`, which has that mode. */
bool trials_time_load(struct run *run, struct session *session, struct item *item);
/* Ends the item with a worker's failure. False when that is the experiment's fault. */
bool trials_fail(struct run *run, struct item *item, const struct failure *failure);
