#include "gpu/resident.h"

#include "base/units.h"

static struct gpu *gpu_of(const struct resident *resident) {
    return resident->memory->kit->gpu;
}

CUdeviceptr resident_data(const struct resident *resident, size_t buffer) {
    return resident->regions[buffer]->live + GUARD_BYTES;
}

bool resident_changes_variables(const struct resident *resident) {
    FOR_EACH (state, resident->variables)
        if (state->changes)
            return true;
    return false;
}

static bool does_not_fit(struct resident *resident) {
    struct gpu *gpu = gpu_of(resident);
    size_t needed = 0, free_bytes = 0, total_bytes = 0;
    for (size_t i = 0; i < resident->launch->buffers.count; i++) {
        needed += memory_needed(&resident->launch->buffers.items[i]);
        memory_release(resident->regions[i]);
        resident->regions[i] = NULL;
    }
    memory_sweep(resident->memory);
    gpu->cu.cuMemGetInfo_v2(&free_bytes, &total_bytes);
    return gpu_fail(gpu, STATUS_SKIPPED,
                    "its buffers, with the copies that restore them, need %zu bytes (%s), and the "
                    "GPU has %s free",
                    needed, units_bytes(resident->arena, (double)needed),
                    units_bytes(resident->arena, (double)free_bytes));
}

static bool acquire_buffers(struct resident *resident, CUdeviceptr *addresses) {
    for (size_t i = 0; i < resident->launch->buffers.count; i++) {
        resident->regions[i] =
            memory_acquire(resident->memory, &resident->launch->buffers.items[i]);
        if (!resident->regions[i])
            return gpu_of(resident)->fault.result == CUDA_ERROR_OUT_OF_MEMORY &&
                   does_not_fit(resident);
        addresses[i] = resident_data(resident, i);
    }
    return true;
}

/* A kernel that counts in a __device__ variable would do other work on its second launch, so
 * variables are restored as buffers are. */
static bool find_variables(struct resident *resident, struct strings symbols) {
    struct gpu *gpu = gpu_of(resident);
    struct strings filled = {0};
    for (size_t i = 0; i < resident->launch->buffers.count; i++) {
        const char *symbol = resident->launch->buffers.items[i].symbol;
        struct variable_state state = {.initial = resident->regions[i]->initial + GUARD_BYTES,
                                       .dirty = true};
        if (!symbol)
            continue;
        if (!CU(gpu, cuModuleGetGlobal_v2, &state.address, &state.bytes, resident->module.handle,
                symbol))
            return false;
        LIST_ADD(resident->arena, resident->variables, state);
        LIST_ADD(resident->arena, filled, symbol);
    }
    FOR_EACH (symbol, symbols) {
        struct variable_state state = {.saved = true};
        /* The driver does not name every variable: a function's statics, for one. */
        if (strings_contain(filled, *symbol) ||
            gpu->cu.cuModuleGetGlobal_v2(&state.address, &state.bytes, resident->module.handle,
                                         *symbol) != CUDA_SUCCESS ||
            !state.bytes)
            continue;
        if (!memory_allocate(resident->memory, state.bytes, &state.initial))
            return false;
        LIST_ADD(resident->arena, resident->variables, state);
        if (!CU(gpu, cuMemcpyDtoDAsync_v2, state.initial, state.address, state.bytes, gpu->stream))
            return false;
    }
    return true;
}

/* The first kernel to need more stack makes the driver grow it for all. That cost would fall on
 * whichever variant came first, so it is paid here. */
static bool reserve_stack(struct gpu *gpu, const struct module *module, size_t kernels) {
    for (size_t i = 0; i < kernels; i++) {
        int bytes;
        size_t limit;
        if (!CU(gpu, cuFuncGetAttribute, &bytes, CU_FUNC_ATTRIBUTE_LOCAL_SIZE_BYTES,
                module->functions[i]) ||
            !CU(gpu, cuCtxGetLimit, &limit, CU_LIMIT_STACK_SIZE) ||
            ((size_t)bytes > limit && !CU(gpu, cuCtxSetLimit, CU_LIMIT_STACK_SIZE, (size_t)bytes)))
            return false;
    }
    return true;
}

struct resident *resident_open(struct memory *memory, struct module module,
                               const struct program *program, const struct launch *launch) {
    struct gpu *gpu = memory->kit->gpu;
    struct arena *arena = arena_create();
    struct resident *resident = NEW(arena, struct resident);
    size_t buffers = launch->buffers.count;
    *resident = (struct resident){arena,
                                  memory,
                                  layout_copy(arena, &launch_layout, launch),
                                  module,
                                  .regions = NEW_ARRAY(arena, struct region *, buffers),
                                  .changes = NEW_ARRAY(arena, struct change, buffers)};
    CUdeviceptr *addresses = NEW_ARRAY(arena, CUdeviceptr, buffers);
    if (acquire_buffers(resident, addresses) &&
        reserve_stack(gpu, &resident->module, program->symbols.count) &&
        find_variables(resident, program->variables) &&
        pipeline_open(arena, gpu, resident->launch, &resident->module, addresses,
                      &resident->pipeline) &&
        pipeline_build_graph(&resident->pipeline))
        return resident;
    resident_close(resident);
    return NULL;
}

void resident_close(struct resident *resident) {
    if (!resident)
        return;
    struct gpu *gpu = gpu_of(resident);
    pipeline_close(&resident->pipeline);
    module_close(gpu, &resident->module);
    FOR_EACH (state, resident->variables)
        if (state->saved)
            gpu->cu.cuMemFree_v2(state->initial);
    for (size_t i = 0; i < resident->launch->buffers.count; i++)
        memory_release(resident->regions[i]);
    arena_destroy(resident->arena);
}

/* Also marks as dirty what the coming execution will change; or, when that is not known, all. */
static bool restore(struct resident *resident, bool changes_known) {
    struct gpu *gpu = gpu_of(resident);
    pipeline_restore(&resident->pipeline);
    for (size_t i = 0; i < resident->launch->buffers.count; i++) {
        if (!memory_restore(resident->memory, resident->regions[i]))
            return false;
        resident->regions[i]->dirty = !changes_known || resident->changes[i].changed;
    }
    FOR_EACH (state, resident->variables) {
        if (state->dirty && !CU(gpu, cuMemcpyDtoDAsync_v2, state->address, state->initial,
                                state->bytes, gpu->stream))
            return false;
        state->dirty = !changes_known || state->changes;
    }
    return true;
}

static bool learn_changes(struct resident *resident) {
    for (size_t i = 0; i < resident->launch->buffers.count; i++) {
        if (!memory_inspect(resident->memory, resident->regions[i],
                            &resident->launch->buffers.items[i], &resident->changes[i]))
            return false;
        resident->regions[i]->dirty = resident->changes[i].changed;
    }
    FOR_EACH (state, resident->variables) {
        struct tally found;
        struct survey bytes = {state->address, state->initial,      SCALAR_U8,
                               SCALAR_U8,      .end = state->bytes, .least_ulp = 1};
        if (!kit_survey(resident->memory->kit, bytes, &found))
            return false;
        state->dirty = state->changes = found.different != 0;
    }
    return true;
}

bool resident_first_launch(struct resident *resident, double *ns) {
    double submit_ns;
    return restore(resident, false) && kit_flush(resident->memory->kit) &&
           gpu_wait(gpu_of(resident)) && pipeline_time(&resident->pipeline, ns, &submit_ns) &&
           learn_changes(resident);
}

bool resident_execute(struct resident *resident) {
    double ns, submit_ns;
    return restore(resident, true) && pipeline_time(&resident->pipeline, &ns, &submit_ns);
}

/* Warm means as the trial itself leaves the caches, whoever ran before it. */
bool resident_prepare(struct resident *resident) {
    if (resident->launch->cache == WARMTH_WARM)
        return resident_execute(resident) && restore(resident, true);
    return restore(resident, true) && kit_flush(resident->memory->kit);
}
