#include "observe/calibration.h"

#include <dlfcn.h>
#include <math.h>
#include <stdlib.h>
#include <unistd.h>

#include "analysis/stats.h"
#include "base/clock.h"
#include "base/file.h"
#include "base/process.h"
#include "gpu/gpu.h"
#include "gpu/nvml.h"
#include "inject/contract.h"
#include "observe/program.h"

/* A round's calls all fit in the GPU's queue, so that none waits for it. */
enum { ROUNDS = 60, QUEUED_ROUNDS = 5, CALLS = 100, TIME_LIMIT_S = 30, LIMIT_BYTES = 1 << 20 };

#define SELF struct calibration
static LAYOUT(calibration_layout, FIELD_OF(STRUCT, costs, call_costs_layout),
              FIELD_OF(LIST, gpus, machine_gpu_layout));
#undef SELF

/* Long enough for the host to queue a round behind it. */
static const double hold_ns = 2e6;

static const char kernels[] = ".version 6.0\n.target sm_50\n.address_size 64\n"
                              ".visible .entry empty(.param .u64 unused) { ret; }\n"
                              ".visible .entry hold(.param .u64 unused) {\n"
                              "  .reg .u64 now, end; .reg .pred early;\n"
                              "  mov.u64 now, %%globaltimer; add.u64 end, now, %.0f;\n"
                              "again:\n"
                              "  mov.u64 now, %%globaltimer; setp.lt.u64 early, now, end;\n"
                              "  @early bra again; ret;\n"
                              "}\n";

struct bench {
    struct gpu gpu;
    CUfunction kernel, hold;
    CUevent start, stop;
    CUdeviceptr memory;
    CUgraphExec graph; /* of CALLS kernels */
};

static bool launch_kernel(struct bench *bench, CUfunction kernel) {
    return CU(&bench->gpu, cuLaunchKernel, kernel, 1, 1, 1, 1, 1, 1, 0, bench->gpu.stream,
              (void *[]){&bench->memory}, NULL);
}

static bool launch(struct bench *bench) {
    return launch_kernel(bench, bench->kernel);
}

static bool copy(struct bench *bench) {
    return CU(&bench->gpu, cuMemcpyDtoDAsync_v2, bench->memory, bench->memory + 256, 256,
              bench->gpu.stream);
}

static bool wait_idle(struct bench *bench) {
    return gpu_wait(&bench->gpu);
}

static bool launch_graph(struct bench *bench) {
    return CU(&bench->gpu, cuGraphLaunch, bench->graph, bench->gpu.stream);
}

/* Adds the host's time for one of CALLS things, which take `calls` calls. */
static bool time_round(struct arena *arena, struct bench *bench, bool (*call)(struct bench *),
                       int calls, struct doubles *samples) {
    uint64_t start_ns = clock_now_ns();
    for (int i = 0; i < calls; i++)
        if (!call(bench))
            return false;
    LIST_ADD(arena, *samples, clock_since_ns(start_ns) / CALLS);
    return wait_idle(bench);
}

/* Adds the GPU's time for one of CALLS kernels, if the host queued them all before it could begin.
 */
static bool time_queued(struct arena *arena, struct bench *bench, bool (*call)(struct bench *),
                        int calls, struct doubles *samples) {
    struct gpu *gpu = &bench->gpu;
    uint64_t start_ns = clock_now_ns();
    bool ok =
        launch_kernel(bench, bench->hold) && CU(gpu, cuEventRecord, bench->start, gpu->stream);
    for (int i = 0; ok && i < calls; i++)
        ok = call(bench);
    ok = ok && CU(gpu, cuEventRecord, bench->stop, gpu->stream);
    bool was_held = clock_since_ns(start_ns) < hold_ns;
    float ms;
    if (!ok || !wait_idle(bench) || !CU(gpu, cuEventElapsedTime, &ms, bench->start, bench->stop))
        return false;
    if (was_held)
        LIST_ADD(arena, *samples, (double)ms * 1e6 / CALLS);
    return true;
}

static bool make_graph(struct bench *bench) {
    struct gpu *gpu = &bench->gpu;
    CUgraph graph;
    bool ok = CU(gpu, cuStreamBeginCapture_v2, gpu->stream, CU_STREAM_CAPTURE_MODE_RELAXED);
    for (int i = 0; ok && i < CALLS; i++)
        ok = launch(bench);
    return CU(gpu, cuStreamEndCapture, gpu->stream, &graph) && ok &&
           CU(gpu, cuGraphInstantiateWithFlags, &bench->graph, graph, 0);
}

/* A host has slow spells of many milliseconds, so the kinds take turns and the quicker rounds
 * count. */
static bool time_calls(struct arena *arena, struct bench *bench, struct call_costs *times) {
    static const double share = 0.25;
    struct doubles graphs = {0}, waits = {0}, copies = {0}, launches = {0};
    bool ok = make_graph(bench);
    for (int round = 0; ok && round < ROUNDS; round++)
        ok = time_round(arena, bench, launch_graph, 1, &graphs) &&
             time_round(arena, bench, wait_idle, CALLS, &waits) &&
             time_round(arena, bench, copy, CALLS, &copies) &&
             time_round(arena, bench, launch, CALLS, &launches);
    struct doubles queued = {0}, in_graph = {0};
    for (int round = 0; ok && round < QUEUED_ROUNDS; round++)
        ok = time_queued(arena, bench, launch, CALLS, &queued) &&
             time_queued(arena, bench, launch_graph, 1, &in_graph);
    *times = (struct call_costs){.launch_ns = stats_quantile(launches, share),
                                 .copy_ns = stats_quantile(copies, share),
                                 .other_ns = stats_quantile(waits, share),
                                 .graph_kernel_ns = stats_quantile(graphs, share),
                                 .queued_ns = stats_median(queued),
                                 .queued_in_graph_ns = stats_median(in_graph)};
    return ok;
}

static double added_ns(double plain_ns, double watched_ns) {
    return watched_ns < plain_ns ? 0 : round(watched_ns - plain_ns);
}

/* The library does nothing while it has no mode. */
static bool start_watching(void) {
    const char *path = getenv(INJECT_HOOK);
    void *library = path ? dlopen(path, RTLD_LAZY) : NULL;
    int (*initialize)(void) = library ? dlsym(library, "InitializeInjection") : NULL;
    return initialize && setenv(INJECT_MODE, "profile", 1) == 0 && initialize();
}

static void measure(struct arena *arena, struct bench *bench, struct call_costs *costs) {
    struct gpu *gpu = &bench->gpu;
    CUmodule module;
    if (!gpu_describe(arena, gpu, 0) || !gpu_make_context(gpu) ||
        !CU(gpu, cuModuleLoadData, &module, arena_printf(arena, kernels, hold_ns)) ||
        !CU(gpu, cuModuleGetFunction, &bench->kernel, module, "empty") ||
        !CU(gpu, cuModuleGetFunction, &bench->hold, module, "hold") ||
        !CU(gpu, cuEventCreate, &bench->start, 0) || !CU(gpu, cuEventCreate, &bench->stop, 0) ||
        !CU(gpu, cuMemAlloc_v2, &bench->memory, 512))
        return;
    struct call_costs plain, watched;
    if (!time_calls(arena, bench, &plain) || !start_watching() ||
        !time_calls(arena, bench, &watched))
        return;
    *costs = (struct call_costs){
        .launch_ns = added_ns(plain.launch_ns, watched.launch_ns),
        .copy_ns = added_ns(plain.copy_ns, watched.copy_ns),
        .other_ns = added_ns(plain.other_ns, watched.other_ns),
        .graph_kernel_ns = added_ns(plain.graph_kernel_ns, watched.graph_kernel_ns),
        .queued_ns = added_ns(plain.queued_ns, watched.queued_ns),
        .queued_in_graph_ns = added_ns(plain.queued_in_graph_ns, watched.queued_in_graph_ns)};
}

/* Clocks and temperatures of an idle GPU would say nothing about the run. */
static void list_gpus(struct arena *arena, struct gpu *gpu, int count,
                      struct calibration *calibration) {
    struct nvml *nvml = nvml_open(arena);
    for (int index = 0; index < count && gpu_describe(arena, gpu, index); index++) {
        struct gpu_state *state = layout_new(arena, &gpu_state_layout);
        nvml_read(arena, nvml, gpu->device.uuid, 0, state);
        state->sm_mhz = state->memory_mhz = state->temperature_c = NAN;
        LIST_ADD(arena, calibration->gpus, {.device = gpu->device, .state = *state});
    }
}

bool calibration_serve(const char *path) {
    struct arena *arena = arena_create();
    struct calibration *calibration = layout_new(arena, &calibration_layout);
    struct bench bench = {0};
    int count;
    alarm(TIME_LIMIT_S);
    unsetenv(INJECT_MODE);
    if (gpu_init(&bench.gpu, &count)) {
        list_gpus(arena, &bench.gpu, count, calibration);
        measure(arena, &bench, &calibration->costs);
    }
    if (bench.memory)
        bench.gpu.cu.cuMemFree_v2(bench.memory);
    struct text packed = {.arena = arena};
    struct error ignored;
    layout_pack(&packed, &calibration_layout, calibration);
    bool ok = file_write(path, text_blob(&packed), &ignored);
    arena_destroy(arena);
    return ok;
}

bool calibration_take(struct arena *arena, const char *folder, struct calibration *calibration,
                      struct error *err) {
    const char *path = path_join(arena, folder, "calibration");
    const char *argv[] = {process_self(arena), CALIBRATION_FLAG, path, NULL};
    struct program_spec spec = {.argv = strings_of(argv), .mode = "profile", .folder = folder};
    struct program_outcome outcome;
    if (!program_run(arena, &spec, &outcome, err))
        return false;
    struct blob packed;
    struct error ignored;
    if (!file_read(arena, path, LIMIT_BYTES, &packed, &ignored) ||
        !layout_unpack(arena, packed, &calibration_layout, calibration))
        layout_clear(&calibration_layout, calibration);
    if (outcome.problem)
        layout_clear(&call_costs_layout, &calibration->costs);
    return !outcome.interrupted || error_interrupted(err);
}
