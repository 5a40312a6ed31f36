/* What the engine's files share. Their functions return false only when the whole run must end,
 * with the reason in `run->err`; a trial's own failure goes into its result. */
#pragma once

#include "base/map.h"
#include "bind/bind.h"
#include "engine/engine.h"
#include "engine/pool.h"
#include "engine/session.h"

struct engine {
    struct arena *arena;
    struct engine_options options;
    struct compilers compilers;
    struct pool pool;
    struct session session;
    bool looked_for_gpu;
    const struct device *device; /* NULL without a GPU */
    const char *no_gpu;
    struct support_images *support; /* NULL until they are built */
};

/* A build that trials share, or a ready module. */
struct artifact {
    struct job job;
    struct arch arch;
    bool jit;                         /* the driver has to compile it */
    struct program program;           /* once built */
    struct blob cubin;                /* its machine code, which may be the driver's */
    struct load_figures *loads[2][2]; /* by loading and jit_cache */
    const char *refusal;              /* why the driver would not compile it */
    const char *listing;
};

/* One kind of reference in a trial's slot. */
struct holding {
    uint64_t epoch;       /* the session's, when it was made */
    bool is_fragile;      /* the trial failed on nudged inputs, so its noise is not measured */
    bool failed;          /* it cannot be made */
    const char *unusable; /* why it cannot vouch for a trial */
};

/* What checking has found of a trial so far. */
struct evidence {
    uint64_t epoch; /* the session's, in which its launches are checked */
    int64_t launches, failed_launches;
    const struct judgement *worst;
    const char *overrun;
    struct other_inputs *other_inputs;
    bool agrees_on_other_inputs, is_weak_on_other_inputs;
};

/* A chosen trial, on its way to a result. */
struct item {
    const struct trial *trial;
    struct result *result;
    struct item *baseline, *reference; /* itself when it is one; or NULL */
    struct artifact *build, *probe;    /* the probe has its parameters' names and types */
    struct strings flag_notes;
    struct binding binding;
    bool settled;  /* it has a status that is worth reporting */
    bool runnable; /* on this GPU, and it has not failed */
    bool has_launched;
    bool leaks;        /* device heap, so that each of its samples needs a worker of its own */
    uint64_t resident; /* the session's epoch in which it was made so */
    struct holding holdings[REFERENCE_KINDS];
    struct evidence evidence;
    struct strings changed;
    double first_launch_ns, graph_build_ns;
};

struct items {
    LIST_FIELDS(struct item *);
};

struct run {
    struct engine *engine;
    const struct engine_options *options;
    struct arena *arena;
    const struct experiment *experiment;
    const struct plan *plan;
    const struct device *device; /* the assumed one without a GPU */
    struct items items;
    struct results *results;
    struct cache *cache;
    struct map artifacts, headers;
    struct strings inputs;
    const char *stage; /* for progress: "trials 1 to 64 of 100" */
    uint64_t start_ns, random;
    size_t repeated_rounds; /* for another process's sake */
    double repeated_ns;
    struct error *err;
};

void run_progress(const struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* Adds a warning to the results, once. */
void run_warn(struct run *run, const char *format, ...) PRINTF_LIKE(2, 3);
/* The items from `first` on that belong to its case. */
struct items run_case(const struct run *run, size_t first);
/* Ends the trial with this status. The message is copied. */
void item_stop(struct run *run, struct item *item, enum status status, const char *message);
/* Its slot in the GPU worker. */
int64_t item_slot(const struct item *item);
