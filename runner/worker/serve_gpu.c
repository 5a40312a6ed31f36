#include <pthread.h>
#include <stdlib.h>

#include "base/channel.h"
#include "base/clock.h"
#include "gpu/nvml.h"
#include "gpu/outputs.h"
#include "worker/serve.h"

enum { REPEATED_LOADS = 3 };

struct server {
    struct arena *arena;
    struct beacon *beacon;
    struct gpu gpu;
    struct kit kit;
    struct memory memory;
    struct gpu_timer timer;
    bool wants_context, compiler_warm;
    LIST(struct resident *) slots;
    struct reference *held;
    double sm_mhz;
    struct arena *nvml_arena;
    struct nvml *nvml;
};

/* One request, and its reply in the making. */
struct call {
    struct arena *arena;
    struct server *server;
    struct gpu_request request;
    struct gpu_reply reply;
};

static void add_state(struct call *call, const char *uuid, int own_contexts, double sm_mhz) {
    struct gpu_state *state = LIST_PUSH(call->arena, call->reply.states);
    layout_clear(&gpu_state_layout, state);
    state->sm_mhz = sm_mhz;
    nvml_read(call->arena, call->server->nvml, uuid, own_contexts, state);
}

static bool describe(struct call *call) {
    struct server *server = call->server;
    struct gpu *gpu = &server->gpu;
    int count = 0;
    uint64_t start_ns = clock_now_ns();
    if (!gpu_init(gpu, &count))
        return false;
    call->reply.ns = clock_since_ns(start_ns);
    for (int index = 0; index < count; index++) {
        if (!gpu_describe(call->arena, gpu, index))
            return false;
        LIST_ADD(call->arena, call->reply.devices, gpu->device);
    }
    server->wants_context = call->request.op == OP_DESCRIBE && call->request.slot < count;
    return !server->wants_context || gpu_describe(server->arena, gpu, (int)call->request.slot);
}

/* NVML's first reading of a device takes 10 ms, and later ones next to nothing. */
static void *warm_nvml(void *context) {
    struct server *server = context;
    struct gpu_state unused = {0};
    server->nvml = nvml_open(server->nvml_arena);
    nvml_read(server->nvml_arena, server->nvml, server->gpu.device.uuid, 1, &unused);
    return NULL;
}

static bool survey(struct call *call) {
    if (!describe(call))
        return false;
    call->server->nvml = nvml_open(call->server->nvml_arena);
    FOR_EACH (device, call->reply.devices)
        add_state(call, device->uuid, 0, NAN);
    return true;
}

/* This runs once the description has been sent, so that compiling need not wait for it. A failure
 * stays in the fault until the next request reports it. */
static void make_context(struct server *server) {
    pthread_t thread;
    bool threaded = pthread_create(&thread, NULL, warm_nvml, server) == 0;
    server->wants_context = false;
    if (!gpu_make_context(&server->gpu))
        server->gpu.stream = NULL;
    if (threaded)
        pthread_join(thread, NULL);
}

static bool start(struct call *call) {
    struct server *server = call->server;
    server->memory.kit = &server->kit;
    return kit_open(&server->kit, &server->gpu, call->request.program->image) &&
           timer_open(&server->timer, &server->kit);
}

static bool machine_code(struct call *call) {
    return module_compile(call->arena, &call->server->gpu, call->request.program,
                          call->request.flag, &call->reply.cubin, &call->reply.log);
}

static struct resident **slot_of(struct server *server, int64_t slot) {
    while (server->slots.count <= (size_t)slot)
        LIST_ADD(server->arena, server->slots, NULL);
    return &server->slots.items[slot];
}

static int by_load_time(const void *a, const void *b) {
    double first = ((const struct module *)a)->load_ns,
           second = ((const struct module *)b)->load_ns;
    return (first > second) - (first < second);
}

/* A process's first loads run on cold CPU caches, and the first module of a size makes the driver
 * grow a heap. So one copy is loaded and kept, and the figure is the median of several more: it is
 * then free of the trial's place in the file. Only compiling is too slow to repeat; its one-off
 * cost, starting the compiler, is paid beforehand. */
static bool load_module(struct call *call, struct module *kept) {
    struct server *server = call->server;
    const struct program *program = call->request.program;
    if (program->jit && !server->compiler_warm) {
        server->compiler_warm = true;
        module_warm_compiler(&server->gpu);
    }
    if (!module_open(call->arena, &server->gpu, program, kept))
        return false;
    struct module loads[REPEATED_LOADS] = {*kept};
    size_t count = call->request.flag ? REPEATED_LOADS : 0;
    for (size_t i = 0; i < count; i++) {
        if (!module_open(call->arena, &server->gpu, program, &loads[i])) {
            module_close(&server->gpu, kept);
            return false;
        }
        module_close(&server->gpu, &loads[i]);
    }
    qsort(loads, count, sizeof *loads, by_load_time);
    call->reply.load = NEW(call->arena, struct load_figures);
    *call->reply.load = (struct load_figures){loads[count / 2].load_ns, loads[count / 2].lookup_ns,
                                              program->jit, module_loading(&server->gpu)};
    return true;
}

static bool judge(struct call *call, struct resident *resident) {
    const struct check_rule *rule = call->request.check;
    struct reference *files = NULL;
    if (rule->expected.count) {
        files = reference_from_files(resident->memory, rule->expected, resident->launch);
        if (!files)
            return false;
    }
    call->reply.check = layout_new(call->arena, &check_figures_layout);
    bool ok = outputs_compare(call->arena, resident, rule, files ? files : call->server->held,
                              call->reply.check);
    reference_close(files);
    return ok;
}

static bool try_trial(struct call *call) {
    struct server *server = call->server;
    const struct gpu_request *request = &call->request;
    struct resident **slot = slot_of(server, request->slot);
    struct module module = {0};
    resident_close(*slot);
    *slot = NULL;
    if (!load_module(call, &module))
        return false;
    if (!request->launch) {
        module_close(&server->gpu, &module);
        return true;
    }
    *slot = resident_open(&server->memory, module, request->program, request->launch);
    if (!*slot || !resident_first_launch(*slot, &call->reply.ns))
        return false;
    call->reply.graph_build_ns = (*slot)->pipeline.graph_build_ns;
    call->reply.remark = outputs_overrun(call->arena, *slot);
    for (size_t i = 0; i < request->launch->buffers.count; i++)
        if ((*slot)->changes[i].changed)
            LIST_ADD(call->arena, call->reply.changed, request->launch->buffers.items[i].name);
    return !request->check || judge(call, *slot);
}

static bool hold(struct call *call) {
    struct server *server = call->server;
    reference_close(server->held);
    server->held = reference_from_trial(*slot_of(server, call->request.slot));
    call->reply.remark = server->held ? server->held->unusable : NULL;
    return server->held != NULL;
}

static bool warm(struct call *call) {
    return timer_warm_clocks(&call->server->timer, &call->server->sm_mhz);
}

static bool run_round(struct call *call) {
    struct server *server = call->server;
    call->reply.samples = call->request.turns;
    FOR_EACH (turn, call->reply.samples) {
        uint64_t start_ns = clock_now_ns();
        server->beacon->slot = turn->slot;
        if (turn->slot == SLOT_OFFSET
                ? !timer_offset(&server->timer, &turn->sample.ns)
                : !timer_sample(&server->timer, *slot_of(server, turn->slot), &turn->sample))
            return false;
        turn->spent_ns = clock_since_ns(start_ns);
    }
    call->reply.timer = server->timer.kind;
    call->reply.step_ns = server->timer.step_ns;
    return true;
}

static bool state(struct call *call) {
    add_state(call, call->server->gpu.device.uuid, 1, call->server->sm_mhz);
    return true;
}

static bool trace(struct call *call) {
    return trace_pipeline(call->arena, &call->server->timer,
                          *slot_of(call->server, call->request.slot), &call->reply.trace);
}

static bool release(struct call *call) {
    struct server *server = call->server;
    memory_sweep(&server->memory); /* what these trials did not use, the next are unlikely to */
    reference_close(server->held);
    server->held = NULL;
    FOR_EACH (slot, server->slots) {
        resident_close(*slot);
        *slot = NULL;
    }
    if (call->request.flag) {
        memory_sweep(&server->memory);
        server->timer.kind = TIMER_GATED_EVENTS; /* what held the gates up may have passed */
    }
    return true;
}

static bool (*const handlers[])(struct call *) = {
    [OP_DESCRIBE] = describe, [OP_SURVEY] = survey,
    [OP_START] = start,       [OP_MACHINE_CODE] = machine_code,
    [OP_TRY] = try_trial,     [OP_HOLD] = hold,
    [OP_WARM] = warm,         [OP_ROUND] = run_round,
    [OP_STATE] = state,       [OP_TRACE] = trace,
    [OP_RELEASE] = release,
};

static bool serve_call(struct server *server) {
    struct call call = {arena_create(), server};
    layout_clear(&gpu_reply_layout, &call.reply);
    bool open = channel_receive(call.arena, WORKER_CHANNEL_FD, &gpu_request_layout, &call.request);
    if (open) {
        bool needs_context = call.request.op != OP_DESCRIBE && call.request.op != OP_SURVEY;
        server->beacon->slot = call.request.slot;
        if ((needs_context && !server->gpu.stream) || !handlers[call.request.op](&call))
            call.reply.failure = serve_failure(call.arena, &server->gpu, server->beacon->slot);
        open = channel_send(WORKER_CHANNEL_FD, &gpu_reply_layout, &call.reply);
    }
    arena_destroy(call.arena);
    return open;
}

void serve_gpu(struct arena *arena, struct beacon *beacon) {
    struct server server = {arena,
                            beacon,
                            {.running_since_ns = &beacon->running_since_ns},
                            .sm_mhz = NAN,
                            .nvml_arena = arena_create()};
    while (serve_call(&server))
        if (server.wants_context)
            make_context(&server);
    arena_destroy(server.nvml_arena);
}
