/* A trial on the GPU: its own copy of the module, its buffers, and its pipeline. A copy of its own
 * gives every trial a true first launch, and keeps variables apart. */
#pragma once

#include "gpu/heap.h"
#include "gpu/memory.h"
#include "gpu/pipeline.h"

/* A buffer or a variable: what an execution may read and change. */
struct storage {
    const struct buffer *buffer;
    CUdeviceptr live, initial; /* where its elements are, and what they are restored from */
    struct region *region;     /* a buffer's, or that of a variable's fill; else NULL */
    struct change change;      /* by any execution that was inspected */
    bool dirty;                /* for a variable */
};

/* What an execution starts from. All zeros is the experiment's own contents. */
struct inputs {
    bool is_signed; /* normal numbers take the place of default fills */
    uint64_t
        nudge; /* unless 0, the seed with which each number moves by a unit in the last place */
};

struct resident {
    struct arena *arena;
    struct memory *memory;
    struct heap *heap;
    int64_t id; /* by which the heap knows it */
    const struct launch *launch;
    struct module module;
    LIST(struct storage) storages;
    CUdeviceptr *live, *initial; /* for each of the launch's buffers */
    struct pipeline pipeline;
    size_t stack_bytes;
    double host_ns;           /* of its last sample on the host's clock; 0 before one */
    bool has_textures_loaded; /* with its own inputs */
    bool has_other_inputs;    /* its last execution had, so that all must be restored */
    uint64_t last_execution, last_inspected; /* as `memory` counts them */
};

/* Takes over the module, even when it fails, and copies what it needs of the launch. */
struct resident *resident_open(struct memory *memory, struct heap *heap, int64_t id,
                               struct module module, const struct launch *launch);
void resident_close(struct resident *resident);

/* Runs it alone and ungated, and inspects that. */
bool resident_first_launch(struct resident *resident, double *ns);
/* Learns what its last execution changed, unless that is known. */
bool resident_inspect(struct resident *resident);
/* Queues what puts its buffers in their initial state and L2 in the state that it asks for. The
 * caller must then execute it. */
bool resident_prepare(struct resident *resident);
/* Queues what gives its buffers these inputs. */
bool resident_load(struct resident *resident, struct inputs inputs);
/* One untimed execution of what is loaded. */
bool resident_launch(struct resident *resident);
/* Both of those. */
bool resident_execute(struct resident *resident, struct inputs inputs);
/* Whether its buffers still hold what an execution on its own inputs left. */
bool resident_has_outputs(const struct resident *resident);
/* For changing a storage's elements outside an execution. */
void resident_spoil(struct resident *resident, struct storage *storage);
/* A sentence when an inspected execution wrote outside a buffer, or NULL. */
const char *resident_overrun(struct arena *arena, const struct resident *resident);
