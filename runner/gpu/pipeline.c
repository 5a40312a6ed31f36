#include "gpu/pipeline.h"

#include <inttypes.h>
#include <stdlib.h>

#include "base/clock.h"
#include "bind/contents.h"

enum { DEFAULT_SHARED_LIMIT = 48 << 10 };

static int attribute(struct gpu *gpu, CUfunction function, int which) {
    int value = 0;
    gpu->cu.cuFuncGetAttribute(&value, which, function);
    return value;
}

static int64_t volume(const int64_t sizes[3]) {
    return sizes[0] * sizes[1] * sizes[2];
}

static bool fit_threads(struct gpu *gpu, CUfunction function, const struct shape *shape) {
    int64_t threads = volume(shape->block);
    int most = attribute(gpu, function, CU_FUNC_ATTRIBUTE_MAX_THREADS_PER_BLOCK);
    int registers = attribute(gpu, function, CU_FUNC_ATTRIBUTE_NUM_REGS);
    if (threads <= most)
        return true;
    /* Registers are dealt in eights, to warps, which come in fours. */
    if ((registers + 7) / 8 * 8 * ((threads + 127) / 128 * 128) <= gpu->device.registers_per_sm)
        return gpu_fail(gpu, STATUS_LAUNCH_FAILED,
                        "a block of %" PRId64
                        " threads is over the kernel's __launch_bounds__; set "
                        "\"block\" to %d threads or fewer",
                        threads, most);
    return gpu_fail(gpu, STATUS_LAUNCH_FAILED,
                    "too many resources: a block of %" PRId64
                    " threads at %d registers each is over "
                    "what a multiprocessor holds; the largest block that fits is %d threads. Use a "
                    "smaller block, or cap the registers with -maxrregcount",
                    threads, registers, most);
}

static bool fit_shared(struct gpu *gpu, CUfunction function, const struct shape *shape) {
    int fixed = attribute(gpu, function, CU_FUNC_ATTRIBUTE_SHARED_SIZE_BYTES);
    if (fixed + shape->shared <= DEFAULT_SHARED_LIMIT)
        return true;
    if (fixed + shape->shared > gpu->device.max_shared_bytes_per_block)
        return gpu_fail(gpu, STATUS_LAUNCH_FAILED,
                        "too much shared memory: %" PRId64 " dynamic and %d static bytes are over "
                        "this GPU's %" PRId64 " for a block",
                        shape->shared, fixed, gpu->device.max_shared_bytes_per_block);
    return shape->shared <=
               attribute(gpu, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES) ||
           CU(gpu, cuFuncSetAttribute, function, CU_FUNC_ATTRIBUTE_MAX_DYNAMIC_SHARED_SIZE_BYTES,
              (int)shape->shared);
}

static bool fit_cooperative(struct gpu *gpu, CUfunction function, const struct shape *shape) {
    int each;
    if (!CU(gpu, cuOccupancyMaxActiveBlocksPerMultiprocessor, &each, function,
            (int)volume(shape->block), (size_t)shape->shared))
        return false;
    return volume(shape->grid) <= each * gpu->device.sm_count ||
           gpu_fail(gpu, STATUS_LAUNCH_FAILED,
                    "a cooperative launch needs its %" PRId64 " blocks resident at once, and this "
                    "GPU holds %d * sm_count = %" PRId64,
                    volume(shape->grid), each, each * gpu->device.sm_count);
}

static bool ready_kernel(struct arena *arena, struct gpu *gpu, const CUdeviceptr *addresses,
                         struct ready_step *ready) {
    const struct step *step = ready->step;
    ready->arguments = NEW_ARRAY(arena, void *, step->arguments.count);
    for (size_t i = 0; i < step->arguments.count; i++) {
        const struct argument *argument = &step->arguments.items[i];
        char *bytes = arena_copy(arena, argument->bytes.data, argument->bytes.size);
        FOR_EACH (pointer, argument->pointers) {
            CUdeviceptr address = addresses[pointer->buffer] + (uint64_t)pointer->buffer_offset;
            memcpy(bytes + pointer->at, &address, sizeof address);
        }
        ready->arguments[i] = bytes;
    }
    return fit_threads(gpu, ready->function, &step->shape) &&
           fit_shared(gpu, ready->function, &step->shape) &&
           (!step->shape.cooperative || fit_cooperative(gpu, ready->function, &step->shape));
}

static bool add_host_copy(struct arena *arena, struct pipeline *pipeline, const struct step *step,
                          const struct buffer *buffer) {
    struct gpu *gpu = pipeline->gpu;
    struct host_copy *host = LIST_PUSH(arena, pipeline->hosts);
    *host = (struct host_copy){step->buffer, step->pageable, .bytes = buffer_bytes(buffer)};
    if (host->pageable)
        host->data = malloc(host->bytes);
    else
        gpu->cu.cuMemHostAlloc(&host->data, host->bytes, 0);
    if (!host->data)
        return gpu_fail(gpu, STATUS_SKIPPED, "the host has no room for the %zu bytes of \"%s\"",
                        host->bytes, buffer->name);
    gpu->fault.bad_input =
        !contents_generate(buffer, 0, (size_t)buffer->count, host->data, &gpu->fault.error);
    return !gpu->fault.bad_input;
}

static bool ready_transfer(struct arena *arena, struct pipeline *pipeline,
                           const struct buffer *buffer, struct ready_step *ready) {
    const struct step *step = ready->step;
    size_t at = 0;
    while (at < pipeline->hosts.count && (pipeline->hosts.items[at].buffer != step->buffer ||
                                          pipeline->hosts.items[at].pageable != step->pageable))
        at++;
    if (at == pipeline->hosts.count && !add_host_copy(arena, pipeline, step, buffer))
        return false;
    struct host_copy *host = &pipeline->hosts.items[at];
    *(step->kind == STEP_UPLOAD ? &host->uploaded : &host->downloaded) = true;
    if (host->uploaded && host->downloaded && !host->initial)
        host->initial = arena_copy(arena, host->data, host->bytes);
    ready->host = host->data;
    return true;
}

void pipeline_restore(const struct pipeline *pipeline) {
    FOR_EACH (host, pipeline->hosts)
        if (host->initial)
            memcpy(host->data, host->initial, host->bytes);
}

bool pipeline_open(struct arena *arena, struct gpu *gpu, const struct launch *launch,
                   const struct module *module, const CUdeviceptr *addresses,
                   struct pipeline *pipeline) {
    *pipeline = (struct pipeline){gpu, launch->mode, .order = order_expand(arena, launch->order),
                                  .graph_build_ns = NAN};
    FOR_EACH (step, launch->steps) {
        struct ready_step *ready = LIST_PUSH(arena, pipeline->steps);
        ready->step = step;
        if (step->kind == STEP_KERNEL) {
            ready->function = module->functions[step->kernel];
            if (!ready_kernel(arena, gpu, addresses, ready))
                return false;
            continue;
        }
        const struct buffer *buffer = &launch->buffers.items[step->buffer];
        ready->from = addresses[step->buffer];
        ready->to = addresses[step->target];
        ready->bytes = buffer_bytes(buffer);
        if (step->kind != STEP_COPY && !ready_transfer(arena, pipeline, buffer, ready))
            return false;
    }
    return true;
}

void pipeline_close(struct pipeline *pipeline) {
    if (pipeline->graph)
        pipeline->gpu->cu.cuGraphExecDestroy(pipeline->graph);
    FOR_EACH (host, pipeline->hosts)
        if (host->pageable)
            free(host->data);
        else if (host->data)
            pipeline->gpu->cu.cuMemFreeHost(host->data);
    *pipeline = (struct pipeline){0};
}

static bool launch_kernel(struct gpu *gpu, const struct ready_step *ready) {
    const struct shape *shape = &ready->step->shape;
    unsigned gx = (unsigned)shape->grid[0], gy = (unsigned)shape->grid[1],
             gz = (unsigned)shape->grid[2];
    unsigned bx = (unsigned)shape->block[0], by = (unsigned)shape->block[1],
             bz = (unsigned)shape->block[2];
    if (shape->cooperative)
        return CU(gpu, cuLaunchCooperativeKernel, ready->function, gx, gy, gz, bx, by, bz,
                  (unsigned)shape->shared, gpu->stream, ready->arguments);
    return CU(gpu, cuLaunchKernel, ready->function, gx, gy, gz, bx, by, bz, (unsigned)shape->shared,
              gpu->stream, ready->arguments, NULL);
}

bool pipeline_submit_step(const struct pipeline *pipeline, size_t step) {
    struct gpu *gpu = pipeline->gpu;
    const struct ready_step *ready = &pipeline->steps.items[step];
    switch (ready->step->kind) {
    case STEP_KERNEL: return launch_kernel(gpu, ready);
    case STEP_COPY:
        return CU(gpu, cuMemcpyDtoDAsync_v2, ready->to, ready->from, ready->bytes, gpu->stream);
    case STEP_UPLOAD:
        return CU(gpu, cuMemcpyHtoDAsync_v2, ready->to, ready->host, ready->bytes, gpu->stream);
    default:
        return CU(gpu, cuMemcpyDtoHAsync_v2, ready->host, ready->from, ready->bytes, gpu->stream);
    }
}

static bool submit_steps(const struct pipeline *pipeline) {
    FOR_EACH (step, pipeline->order)
        if (!pipeline_submit_step(pipeline, *step) ||
            (pipeline->mode == LAUNCH_SYNC && !gpu_wait(pipeline->gpu)))
            return false;
    return true;
}

bool pipeline_submit(const struct pipeline *pipeline) {
    struct gpu *gpu = pipeline->gpu;
    return pipeline->graph ? CU(gpu, cuGraphLaunch, pipeline->graph, gpu->stream)
                           : submit_steps(pipeline);
}

bool pipeline_build_graph(struct pipeline *pipeline) {
    struct gpu *gpu = pipeline->gpu;
    if (pipeline->mode != LAUNCH_GRAPH)
        return true;
    CUgraph graph = NULL;
    uint64_t start_ns = clock_now_ns();
    if (!CU(gpu, cuStreamBeginCapture_v2, gpu->stream, CU_STREAM_CAPTURE_MODE_RELAXED))
        return false;
    bool ok = submit_steps(pipeline);
    CUresult ended = gpu->cu.cuStreamEndCapture(gpu->stream, &graph);
    ok = ok && gpu_check(gpu, ended, "cuStreamEndCapture") &&
         CU(gpu, cuGraphInstantiateWithFlags, &pipeline->graph, graph, 0);
    pipeline->graph_build_ns = clock_since_ns(start_ns);
    if (graph)
        gpu->cu.cuGraphDestroy(graph);
    return ok;
}

bool pipeline_time(const struct pipeline *pipeline, double *ns, double *submit_ns) {
    gpu_begin_run(pipeline->gpu);
    uint64_t start_ns = clock_now_ns();
    bool submitted = pipeline_submit(pipeline);
    *submit_ns = clock_since_ns(start_ns);
    bool ok = gpu_end_run(pipeline->gpu, submitted);
    *ns = clock_since_ns(start_ns);
    return ok;
}
