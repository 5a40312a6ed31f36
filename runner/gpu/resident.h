/* A trial on the GPU: its own copy of the module, its buffers, and its pipeline. A copy of its own
 * gives every trial a true first launch, and keeps variables apart. */
#pragma once

#include "gpu/memory.h"
#include "gpu/pipeline.h"

/* A variable of the module, and what it is set to before each execution. */
struct variable_state {
    CUdeviceptr address, initial;
    size_t bytes;
    bool saved;   /* `initial` is a copy of what it was loaded with, not a fill */
    bool changes; /* an execution changes it */
    bool dirty;
};

struct resident {
    struct arena *arena;
    struct memory *memory;
    const struct launch *launch;
    struct module module;
    struct region **regions; /* for each of the launch's buffers */
    struct change *changes;  /* likewise; known after resident_first_launch */
    LIST(struct variable_state) variables;
    struct pipeline pipeline;
};

/* Takes over the program's module, even when it fails, and copies what it needs of the rest. */
struct resident *resident_open(struct memory *memory, struct module module,
                               const struct program *program, const struct launch *launch);
void resident_close(struct resident *resident);

/* Runs it alone and ungated, and learns what it changes. */
bool resident_first_launch(struct resident *resident, double *ns);
/* Queues what puts its buffers in their initial state and L2 in the state that it asks for. The
 * caller must then execute it. */
bool resident_prepare(struct resident *resident);
/* One untimed execution from the initial contents. */
bool resident_execute(struct resident *resident);
bool resident_changes_variables(const struct resident *resident);
/* Where a buffer's elements are. */
CUdeviceptr resident_data(const struct resident *resident, size_t buffer);
