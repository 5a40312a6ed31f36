/* When each step of a pipeline runs. Tracing slows launches for the rest of the process's life, so
 * nothing may be timed in a process that has traced. */
#pragma once

#include "gpu/timer.h"

struct trace {
    const char *tracer;
    LIST(struct span) spans; /* the steps of one execution, in order; a few may be missing */
};

/* The installed CUPTIs that could suit this driver, the likeliest first. */
struct strings trace_libraries(struct arena *arena, int64_t driver_version);

/* With CUPTI where it is installed and works; else with gated events, step by step. */
bool trace_pipeline(struct arena *arena, struct gpu_timer *timer, struct resident *resident,
                    struct trace *trace);
