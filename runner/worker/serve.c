#include "worker/serve.h"

#include "base/channel.h"
#include "base/process.h"
#include "worker/compiler_server.h"
#include "worker/gpu_server.h"
#include "worker/startup_server.h"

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
