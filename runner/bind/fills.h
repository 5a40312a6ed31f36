/* From a buffer as written to its type, count and contents. */
#pragma once

#include "model/trial.h"

/* What a buffer's default random values must fit: all the types that it takes in one case, so that
 * every variant gets the same values. */
struct fill_limits {
    bool integers, bytes;
    __int128 least, greatest;
};

void fill_limits_add(struct fill_limits *limits, enum scalar_type type);
/* `buffer` has its type, and its count if the module decides that. Fills the rest. */
bool fills_resolve(struct arena *arena, const struct buffer_spec *spec,
                   const struct fill_limits *limits, struct buffer *buffer, struct error *err);
