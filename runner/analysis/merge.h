/* Joining the shards of one plan. */
#pragma once

#include "model/results.h"

struct merge_input {
    const char *name; /* for messages */
    const struct results *results;
};

/* Each trial appears once, in plan order. Of a baseline that several shards ran, the results list
 * one that failed or else the first, and the other shards keep theirs as `repeats`. Refuses all but
 * every shard of one plan, each once and complete. The result points into the inputs. */
struct results *merge_shards(struct arena *arena, const struct merge_input *inputs, size_t count,
                             struct error *err);
