#pragma once

#include "model/code.h"

/* For blocks of `threads` on a GPU of this capability (90 for sm_90). NULL when the capability is
 * unknown here. */
struct occupancy *occupancy_of(struct arena *arena, const struct code *code, int64_t capability,
                               int64_t threads, int64_t dynamic_shared_bytes);
