#include "gpu/contention.h"

#include "base/clock.h"

enum {
    INTERVAL_NS = 20 * 1000 * 1000,
    /* A launch and its wait take about 10 µs, and 300 µs or more when contexts have to switch. */
    SLOW_LAUNCH_NS = 150 * 1000,
    /* Longer than a context's turn, which is about 2 ms. */
    WATCH_NS = 3 * 1000 * 1000,
    LEAST_PAUSE_NS = 50 * 1000,
};

/* The proof is a kernel that finds that it was paused. That takes long, so it runs only on a
 * suspicion. NVML alone would not do: a process that it lists may be idle, and in a container it
 * may list none. */
bool contention_look(struct contention *contention, bool forced, bool *found) {
    struct support *support = contention->support;
    *found |= contention->was_shared; /* it may have stopped only in the midst of the next sample */
    if (!forced && clock_since_ns(contention->looked_ns) < INTERVAL_NS)
        return true;
    double processes = nvml_other_processes(contention->nvml, support->gpu->device.uuid, 1);
    *found |= processes > contention->processes;
    contention->processes = processes;
    uint64_t start_ns = clock_now_ns();
    if (!support_spin(support, 0))
        return false;
    bool is_suspect = processes > 0 || clock_since_ns(start_ns) > SLOW_LAUNCH_NS;
    if (is_suspect && !support_spin(support, WATCH_NS))
        return false;
    contention->was_shared = is_suspect && support->gate->pause_ns > LEAST_PAUSE_NS;
    *found |= contention->was_shared;
    contention->looked_ns = clock_now_ns();
    return true;
}
