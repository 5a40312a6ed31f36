#include "worker/compiler_server.h"

#include "base/channel.h"
#include "compile/toolchain.h"
#include "worker/protocol.h"

static bool serve_build(struct toolchain *toolchain) {
    struct arena *arena = arena_create();
    struct build_request request;
    bool open = channel_receive(arena, WORKER_CHANNEL_FD, &build_request_layout, &request);
    if (open) {
        struct build *build = layout_new(arena, &build_layout);
        toolchain_build(arena, toolchain, &request, build);
        open = channel_send(WORKER_CHANNEL_FD, &build_layout, build);
    }
    arena_destroy(arena);
    return open;
}

void serve_compiler(struct arena *arena) {
    struct compiler compiler;
    struct error err;
    if (!channel_receive(arena, WORKER_CHANNEL_FD, &compiler_layout, &compiler))
        return;
    struct toolchain *toolchain = toolchain_open(arena, &compiler, &err);
    struct compiler_ready ready = {toolchain ? NULL : err.message};
    if (toolchain) {
        toolchain_warm_up(toolchain);
        ready.archs = toolchain_archs(arena, toolchain);
    }
    bool open = channel_send(WORKER_CHANNEL_FD, &compiler_ready_layout, &ready);
    while (open && toolchain)
        open = serve_build(toolchain);
}
