/* The heap behind a kernel's malloc. Only a new context empties it: the driver has no call for
 * that, and keeps part of its books elsewhere, so a copy cannot restore it. So it is watched. */
#pragma once

#include "gpu/support.h"

/* Starts as all zeros, with its `support`. */
struct heap {
    struct support *support;
    CUfunction probe;
    uint64_t whole_room;
    int64_t last_user; /* whoever heap_enter last let in */
};

/* Comes before every launch that can call malloc. Fails, with `fault.leaked`, once the heap has
 * shrunk; `last_user` then says who leaked. */
bool heap_enter(struct heap *heap, int64_t user);
