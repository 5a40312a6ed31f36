/* What a kernel's machine code is like. Counts are static: instructions in the code, callees
 * included, not instructions executed. */
#pragma once

#include "base/layout.h"

/* Global and generic accesses, by the bits that each moves for a thread. */
struct widths {
    int64_t b8, b16, b32, b64, b128, b256;
};

/* The special-function unit's instructions, each an approximation, by function. */
struct approximations {
    int64_t sin, cos, exp2, log2, rcp, rsqrt, sqrt, tanh;
};

struct mix {
    int64_t fp16, fp32, fp64, integer, special, tensor, conversions, branches, barriers;
    int64_t fma;             /* the fused multiply-adds among fp32 and fp64 */
    int64_t calls;           /* among the branches */
    int64_t promotions;      /* the conversions from float to double */
    int64_t exact_divisions; /* float divisions that are correctly rounded */
    struct approximations approximations;
    int64_t atomics, shared_loads, shared_stores, local_loads, local_stores;
    int64_t readonly_loads; /* the loads of data that the kernel is known not to write */
    struct widths loads, stores;
};

/* The most that one multiprocessor can hold of a launch. */
struct occupancy {
    double share; /* of its warps, 0 to 1 */
    int64_t blocks_per_sm;
    const char *limit; /* "threads", "registers", "shared memory" or "blocks" */
};

struct code {
    const char *hash; /* equal for equal code, callees, constant data, registers and shared size */
    const char *arch; /* "sm_90" */
    bool debug;       /* built with -G */
    bool from_driver; /* compiled from PTX by the driver */
    int64_t registers, instructions, stack_bytes, shared_bytes;
    /* As ptxas reports them; NaN for a ready module. `spill_bytes` is stores plus loads. */
    double spill_bytes, spill_store_bytes, spill_load_bytes;
    struct mix *mix;             /* NULL for an architecture whose opcodes are unknown */
    struct occupancy *occupancy; /* NULL without a launch shape */
};

extern const struct layout code_layout;
