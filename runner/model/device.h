/* Facts about a GPU, and the names of the architectures that code is built for. */
#pragma once

#include "base/layout.h"

struct device {
    const char *name, *uuid;
    int64_t index;
    int64_t capability;     /* 90 for sm_90 */
    int64_t driver_version; /* the newest CUDA that the driver supports: 13000 for 13.0 */
    int64_t sm_count, l2_bytes, memory_bytes;
    int64_t max_threads_per_sm, max_blocks_per_sm, registers_per_sm;
    int64_t shared_bytes_per_sm, max_shared_bytes_per_block;
    double rated_sm_mhz, peak_bytes_per_s;
};

extern const struct layout device_layout;

/* What `native`, `sm_count` and `l2_bytes` stand for without a GPU: an H100. Its name is NULL. */
extern const struct device device_assumed;

struct arch {
    int number;  /* 90 */
    char suffix; /* 'a' in sm_90a, 'f' in sm_100f, or 0 */
    bool is_ptx; /* compute_90 */
};

/* Reads sm_90, compute_75, sm_90a, and the forms that people type: SM_90, sm90, 9.0, 90. */
bool arch_parse(const char *text, struct arch *arch);
const char *arch_name(struct arena *arena, struct arch arch);
/* Whether a GPU of this capability can run code built for `arch`. */
bool arch_runs_on(struct arch arch, int64_t capability);
