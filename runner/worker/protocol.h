/* What the main process and its workers say to each other. Every request gets one reply. */
#pragma once

#include "compile/compilers.h"
#include "gpu/module.h"
#include "gpu/trace.h"

/* A worker is this executable, run again as `jitscope --worker KIND`. */
#define WORKER_FLAG "--worker"
enum worker_kind { WORKER_COMPILER, WORKER_GPU, WORKER_STARTUP };
extern const char *const worker_kind_names[];

enum { WORKER_CHANNEL_FD = 3, WORKER_BEACON_FD = 4 };

/* Memory shared with a worker, which tells what it was doing if it hangs or dies. */
struct beacon {
    _Atomic uint64_t running_since_ns;
    _Atomic int64_t slot;
};

/* A compiler worker is first sent its struct compiler, and answers with this. After that it takes
 * a struct build_request and gives a struct build. */
struct compiler_ready {
    const char *failure;
    struct strings archs;
};

enum gpu_op {
    OP_DESCRIBE,     /* cuInit; gives `devices`, `ns`. Then the context of device `slot` is made */
    OP_SURVEY,       /* as OP_DESCRIBE, with each device's `states`, and no context */
    OP_START,        /* takes the kit's `program` */
    OP_MACHINE_CODE, /* of `program`, with line information if `flag`; gives `cubin`, `log` */
    /* Loads `program`, several times if `flag`. With a `launch`, makes it resident in
     * `slot` and runs it once; with a `check` too, judges it by the files that this names, or else
     * by the trial that is held. Gives `load`, `ns`, `graph_build_ns`, `check`, `changed`,
     * and a `remark` on stray writes. */
    OP_TRY,
    OP_HOLD,    /* keeps `slot`'s outputs as the reference; `remark` says why they will not do */
    OP_WARM,    /* brings the clocks up */
    OP_ROUND,   /* one sample for each of `turns`; gives `samples`, `timer`, `step_ns` */
    OP_STATE,   /* gives `states`, of the one device */
    OP_TRACE,   /* of `slot`; gives `trace` */
    OP_RELEASE, /* empties every slot; and frees the buffers too, if `flag` */
};

/* In a round, the turn at which the timer's offset is read. */
enum { SLOT_OFFSET = -1 };

struct turn {
    int64_t slot;
    struct sample sample;
    double spent_ns;
};

struct turns {
    LIST_FIELDS(struct turn);
};

struct gpu_request {
    enum gpu_op op;
    int64_t slot;
    bool flag;
    const struct program *program;
    const struct launch *launch;
    const struct check_rule *check;
    struct turns turns;
};

struct failure {
    enum status status;
    const char *message;
    int64_t slot;   /* whose fault it is */
    bool lost;      /* the worker is of no more use */
    bool bad_input; /* the experiment is at fault, not the trial */
};

struct gpu_reply {
    struct failure *failure;
    LIST(struct device) devices;
    LIST(struct gpu_state) states;
    struct blob cubin;
    const char *log, *remark;
    struct load_figures *load;
    double ns, graph_build_ns, step_ns;
    struct check_figures *check;
    struct strings changed; /* the names of the buffers that it changed */
    struct turns samples;
    enum timer timer;
    struct trace trace;
};

/* A start-up worker does one of these, and ends. */
struct startup_request {
    int64_t device;                  /* -1 to compile only */
    const struct compiler *compiler; /* NULL for a ready module */
    const struct build_request *build;
    const struct program *program;
    const struct launch *launch; /* NULL to stop after loading; OUTPUT_ALWAYS is downloaded */
};

struct startup_reply {
    struct failure *failure;
    double phases_ns[PHASE_COUNT];   /* NaN for those that it did not reach, and for the total */
    uint64_t entered_ns, leaving_ns; /* the clock at the start of main, and after the last phase */
};

extern const struct layout compiler_ready_layout, gpu_request_layout, gpu_reply_layout,
    startup_request_layout, startup_reply_layout;
