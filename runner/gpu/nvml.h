/* The GPU's clocks, throttling and other users, from NVML where it is installed. Only reads. */
#pragma once

#include "base/library.h"
#include "model/results.h"

struct nvml;

/* NULL when there is no NVML. It lives in `arena`. */
struct nvml *nvml_open(struct arena *arena);
/* Fills what it can learn, and leaves the rest. `own_contexts` is how many of the GPU's processes
 * are jitscope's: process ids cannot tell, from inside a container. */
void nvml_read(struct arena *arena, const struct nvml *nvml, const char *uuid, int own_contexts,
               struct gpu_state *state);
/* As nvml_read's `other_processes`, in microseconds; NaN when it cannot be learnt. */
double nvml_other_processes(const struct nvml *nvml, const char *uuid, int own_contexts);
