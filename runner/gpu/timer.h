/* Timing work on the GPU with events behind a gate. */
#pragma once

#include "gpu/resident.h"

struct gpu_timer {
    struct support *support;
    CUevent start, stop;
    unsigned ticket;
    enum timer kind; /* falls to plain events when gates time out */
    double step_ns;  /* the events' resolution */
    double bare_ns;  /* what the events read with nothing between them */
    double empty_ns; /* an empty kernel's true time: its share of a long graph */
};

/* One execution's time. For events, the offset has not been taken off. `ns` is NaN for a pipeline
 * that events cannot time: it waits for the GPU, or works in streams that they do not see. */
struct sample {
    double ns, submit_ns;
};

bool timer_open(struct gpu_timer *timer, struct support *support);
/* Keeps the GPU busy until its clock is up, or for a moment if it never gets there. */
bool timer_warm_clocks(struct gpu_timer *timer, double *sm_mhz);

bool timer_sample(struct gpu_timer *timer, struct resident *resident, bool on_host,
                  struct sample *sample);
/* One step of a pipeline, with whatever state the steps before it left. */
bool timer_sample_step(struct gpu_timer *timer, const struct pipeline *pipeline, size_t step,
                       double *ns);
/* One reading of what gated events add to a kernel's time; 0 for plain events. */
bool timer_offset(struct gpu_timer *timer, double *ns);
