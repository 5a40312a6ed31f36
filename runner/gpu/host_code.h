/* The user's host functions, in a library that nvcc built, loaded into the GPU worker. */
#pragma once

#include "gpu/gpu.h"

/* What the library exports for one kernel or function. */
struct host_code {
    void *entry;
    const char *(*last_error)(void);
};

/* Loads a copy of its own, with its own statics. Nothing unloads it but the end of the process.
 * `*each` gets one for each symbol. */
bool host_code_open(struct arena *arena, struct gpu *gpu, struct blob image, struct strings symbols,
                    struct host_code **each);
bool host_code_kernel(struct gpu *gpu, const struct host_code *code, CUfunction *function);
bool host_code_call(struct gpu *gpu, const struct host_code *code, void **arguments);
