/* Every run's results, kept as JSON under the user's state folder. The oldest go first. */
#pragma once

#include "model/results.h"

enum {
    HISTORY_RUNS_EACH = 10, /* of one experiment on one GPU */
    HISTORY_RUNS = 200,
    HISTORY_BYTES = 100 << 20,
};

/* This experiment's last complete run on this GPU, or NULL. Call it before history_save. */
const struct results *history_last(struct arena *arena, const struct results *current);
/* Leaves out listings, run samples and timelines. A shard or an interrupted run is kept, but never
 * counts as the last run. */
bool history_save(const struct results *results, struct error *err);
/* The files of an experiment's complete runs on the GPU that it last ran on, the newest first. */
struct strings history_of(struct arena *arena, const char *experiment_path);
/* The file of an unfinished run of the experiment, on any GPU, since its last complete one; or
 * NULL. */
const char *history_unfinished(struct arena *arena, const char *experiment_path);
