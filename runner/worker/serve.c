#include "worker/serve.h"

#include "base/channel.h"
#include "base/process.h"

bool serve(const char *kind) {
    struct beacon *beacon = shared_map(WORKER_BEACON_FD, sizeof *beacon);
    if (!beacon || !strings_contain(strings_of(worker_kind_names), kind))
        return false;
    process_set_name("jitscope");
    struct arena *arena = arena_create();
    if (text_equal(kind, worker_kind_names[WORKER_COMPILER]))
        serve_compiler(arena);
    else if (text_equal(kind, worker_kind_names[WORKER_GPU]))
        serve_gpu(arena, beacon);
    else
        serve_startup(arena, beacon);
    arena_destroy(arena);
    return true;
}

struct failure *serve_failure(struct arena *arena, struct gpu *gpu, int64_t slot) {
    struct failure *failure = NEW(arena, struct failure);
    *failure = (struct failure){gpu->fault.status, arena_strdup(arena, gpu->fault.error.message),
                                slot, gpu_is_lost(gpu), gpu->fault.bad_input};
    *gpu->running_since_ns = 0;
    gpu->fault = (struct fault){0};
    return failure;
}
