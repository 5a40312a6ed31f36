/* Where a whole program's time went. Times are nanoseconds, and what was not measured is NaN, so
 * make these structs with layout_new. */
#pragma once

#include "model/results.h"

enum { PROFILE_FORMAT = 1 };

/* Each moment of the run belongs to exactly one. While the GPU works that is KERNELS or COPIES;
 * otherwise it is what the host was doing. */
enum activity {
    ACTIVITY_BEFORE,
    ACTIVITY_INIT,
    ACTIVITY_CONTEXT,
    ACTIVITY_LOADING,
    ACTIVITY_JIT,
    ACTIVITY_ALLOCATION,
    ACTIVITY_COPIES,
    ACTIVITY_KERNELS,
    ACTIVITY_LAUNCHING,
    ACTIVITY_WAITING,
    ACTIVITY_IDLE, /* the host is in the program's own code */
    ACTIVITY_AFTER,
    ACTIVITY_UNRECORDED, /* the GPU had work whose times were lost */
    ACTIVITY_OVERHEAD,   /* the profiler's, and so no part of the program's time */
    ACTIVITY_COUNT,
};

/* Why the GPU stood still between two kernels. */
enum gap_cause { GAP_ALLOCATING, GAP_WAITING, GAP_LAUNCHING, GAP_HOST, GAP_CAUSES };

enum transfer { TRANSFER_UPLOAD, TRANSFER_DOWNLOAD, TRANSFER_DEVICE, TRANSFER_PEER, TRANSFER_FILL };

extern const char *const activity_names[];
extern const char *const transfer_names[];

struct profile_program {
    struct strings command;
    double exit_status, signal; /* one of them is NaN */
    bool interrupted;
    int64_t processes; /* that used CUDA */
};

struct profile_phase {
    double ns;
    double startup_ns; /* the part of `ns` before the first kernel */
    int64_t count;     /* of calls; or of kernels, or of compiles */
    double calls_ns;   /* in those calls on all threads, whether or not the GPU worked meanwhile */
};

/* What being watched adds to each call. */
struct call_costs {
    double launch_ns, copy_ns, other_ns;
    double graph_kernel_ns; /* to a graph's launch, for each of its kernels */
    /* To the GPU's own time for a kernel that was queued: by itself, or in a graph. */
    double queued_ns, queued_in_graph_ns;
};

struct profile_gap {
    int64_t count;
    double ns, median_ns;
};

/* From the first kernel's start to the last one's end. */
struct profile_gpu {
    double busy_ns, idle_ns;
    struct profile_gap gaps[GAP_CAUSES];
};

struct profile_build {
    const char *arch; /* compute_75 for PTX that names it */
    const char *compiler;
    bool debug, from_ptx;
};

struct profile_kernel {
    const char *name, *symbol;
    const char *label; /* short, and unlike the others' */
    int64_t count, in_graphs;
    double total_ns, median_ns, quartiles_ns[2];
    double first_ns;      /* on the GPU */
    double first_load_ns; /* on the host just before that, loading and compiling */
    int64_t grid[3], block[3], shared_bytes; /* of the first launch */
    bool shape_varies;
    int64_t registers;
    struct profile_build *build; /* NULL when its module was not seen */
};

struct profile_module {
    const char *loaded_by; /* the program's or a library's file name */
    const char *kernel;    /* the label of the first one that ran, or NULL */
    int64_t kernels, bytes;
    struct profile_build build;
    double load_ns, jit_ns;
    bool cached; /* the driver had compiled its PTX in an earlier run */
};

struct profile_copies {
    enum transfer kind;
    bool pageable;
    int64_t count;
    double bytes, ns;
};

struct profile_call {
    const char *name;
    enum activity phase;
    int64_t count;
    double ns;
};

/* As it was measured, from the program's start. */
struct profile_span {
    const char *name, *track;
    enum activity phase;
    double start_ns, ns;
};

struct profile {
    const char *kind; /* "profile" */
    int64_t format;
    bool complete; /* all of the GPU's work was recorded */
    struct profile_program program;
    struct environment environment;
    double wall_ns;    /* the sum of the phases */
    double program_ns; /* the same without the overhead */
    struct call_costs costs;
    struct profile_phase phases[ACTIVITY_COUNT];
    struct profile_gpu gpu;
    LIST(struct finding) findings;
    struct strings warnings;
    LIST(struct profile_kernel) kernels; /* each of these four has the longest first */
    LIST(struct profile_module) modules;
    LIST(struct profile_copies) copies;
    LIST(struct profile_call) calls;
    LIST(struct profile_span) timeline; /* the first only, when there are very many */
    int64_t spans_left_out;
};

extern const struct layout call_costs_layout, profile_layout;

/* Puts the longest first in each list that should have it so. */
void profile_sort(struct profile *profile);

/* As a shell would read it. */
const char *profile_command_line(struct arena *arena, const struct profile *profile);
/* "exit status 2", or "signal 11 (Segmentation fault)". */
const char *profile_ending(struct arena *arena, const struct profile *profile);
/* "64x64 of 16x16": the grid, then the block. */
const char *profile_shape(struct arena *arena, const struct profile_kernel *kernel);
/* "sm_90", or "PTX for compute_75". */
const char *profile_code(struct arena *arena, const struct profile_build *build);

/* Whether the file is a profile of any format, as against results or anything else. */
bool profile_is(const char *path);
/* As results_from_json and results_read. */
struct profile *profile_from_json(struct arena *arena, const char *name, struct blob text,
                                  struct error *err);
struct profile *profile_read(struct arena *arena, const char *path, struct error *err);
