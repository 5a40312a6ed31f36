/* Noticing that another process takes turns on the GPU. */
#pragma once

#include "gpu/nvml.h"
#include "gpu/support.h"

struct contention {
    struct support *support;
    const struct nvml *nvml; /* may be NULL */
    double processes;        /* other than this one, at the last look; NaN when unknown */
    uint64_t looked_ns;
    bool was_shared; /* at that look */
};

/* Sets `*found` if the GPU is shared now or was at the last look, or a process has joined since.
 * Unless `forced`, it looks only every few milliseconds. The stream must be idle. */
bool contention_look(struct contention *contention, bool forced, bool *found);
