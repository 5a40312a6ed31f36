/* How busy a kernel keeps each unit of the GPU, and how much of that is waste. The busiest unit
 * sets its time, so a fault matters by as much as the highest load would fall without it. */
#pragma once

#include "model/results.h"

enum unit {
    UNIT_ISSUE,
    UNIT_INTEGER,
    UNIT_FP32,
    UNIT_FP64,
    UNIT_SPECIAL,
    UNIT_TENSOR,
    UNIT_LOAD_STORE,
    UNIT_L1, /* which is shared memory too. This one and those after it move data */
    UNIT_TEXTURE,
    UNIT_CONSTANT,
    UNIT_L2, /* this one and the next serve all multiprocessors */
    UNIT_DRAM,
    UNIT_COUNT,
};

/* A kernel, with what the rules ask of it. */
struct loads {
    const struct kernel_explanation *kernel;
    const struct counters *counters;
    const struct listing *listing; /* or NULL */
    const struct device *device;
    bool is_debug;
    bool knows_dram; /* an integrated GPU has no counters there */
    bool is_counted; /* by instruction. Otherwise `total` has the least waste that is certain */
    enum unit busiest;
    struct site_counts total;
    /* Shares of each unit's peak, while it has work at all; 0 when the chip does not say. */
    double busy[UNIT_COUNT];
    double cycles[UNIT_COUNT]; /* that its work would take at its peak */
    /* For each cause, the share of each unit's work that would go with it. */
    double waste[CAUSE_COUNT][UNIT_COUNT];
    double filled;              /* the multiprocessors' mean working time, over the longest */
    double stalls[STALL_COUNT]; /* shares of the samples; all 0 when there are too few */
};

/* `result` is the kernel's trial. */
struct loads loads_of(const struct device *device, const struct listing *listing,
                      const struct result *result, const struct kernel_explanation *kernel);
/* By how much the highest load would fall without this fault, as a share of the peak. */
double loads_saving(const struct loads *loads, enum cause cause);
/* Whether the instruction is, or retries, an atomic on shared memory whose threads collide. */
bool loads_is_contended(const struct loads *loads, const struct site *site);
/* Whether the access spans no more sectors than a whole warp's would, and wastes them only because
 * some threads take no part. That is divergence, however well the addresses are laid out. */
bool loads_has_gaps(const struct loads *loads, const struct site *site);
/* Whether it is through such gaps, and not through idle arithmetic, that divergence costs time. */
bool loads_is_limited_by_gaps(const struct loads *loads);
