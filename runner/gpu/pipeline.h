/* A trial's steps with real addresses in them, ready to submit. One kernel is a pipeline of one. */
#pragma once

#include "gpu/module.h"
#include "gpu/objects.h"

struct ready_step {
    const struct step *step;
    CUfunction function;
    void **arguments;
    struct host_code host_code; /* of a call */
    CUdeviceptr from, to;
    void *host;
    size_t bytes;
};

/* A buffer's twin in host memory, which all its transfers of one kind share. */
struct host_copy {
    int64_t buffer;
    bool pageable, uploaded, downloaded;
    void *data;
    size_t bytes;
    void *initial; /* kept when downloads overwrite what uploads send */
};

struct pipeline {
    struct gpu *gpu;
    enum launch_mode mode;
    LIST(struct ready_step) steps;
    LIST(struct host_copy) hosts;
    struct order order; /* flat */
    bool has_calls, has_streams;
    struct ready_objects objects;
    CUgraphExec graph;
    double graph_build_ns;
};

/* `addresses` has one for each of the launch's buffers. Explains a shape that a kernel cannot take.
 * Its objects must be loaded before it runs.
 * The caller closes the pipeline, even when this fails. */
bool pipeline_open(struct arena *arena, struct gpu *gpu, const struct launch *launch,
                   const struct module *module, const CUdeviceptr *addresses,
                   struct pipeline *pipeline);
/* Captures and instantiates the graph, if its mode has one and that has not been done. A library
 * cannot start up under capture, so with calls it is done only once the pipeline `has_run`. */
bool pipeline_build_graph(struct pipeline *pipeline, bool has_run);
/* Gives the host copies their initial contents again. The stream must be idle. */
void pipeline_restore(const struct pipeline *pipeline);
/* Has uploads send what lies at these addresses now, one for each of the launch's buffers. */
bool pipeline_set_uploads(const struct pipeline *pipeline, const CUdeviceptr *addresses);
void pipeline_close(struct pipeline *pipeline);

/* Submits every step in its mode, without waiting for the last. */
bool pipeline_submit(const struct pipeline *pipeline);
/* On the first stream, whichever is its own. */
bool pipeline_submit_step(const struct pipeline *pipeline, size_t step);
/* Host time from the first submission to completion, and to the last submission. Surfaces are
 * copied back to their buffers once the clock has stopped. */
bool pipeline_time(const struct pipeline *pipeline, double *ns, double *submit_ns);
