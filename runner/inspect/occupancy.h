#pragma once

#include "model/code.h"

/* For blocks of `threads` on a GPU of this capability (90 for sm_90). NULL when the capability is
 * unknown here. */
struct occupancy *occupancy_of(struct arena *arena, const struct code *code, int64_t capability,
                               int64_t threads, int64_t dynamic_shared_bytes);
/* The most shared memory that a block can opt in to; 0 when the capability is unknown here. */
int64_t occupancy_most_shared_bytes(int64_t capability);
