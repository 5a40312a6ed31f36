#include "gpu/host_code.h"

#include <dlfcn.h>
#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

bool host_code_open(struct arena *arena, struct gpu *gpu, struct blob image, struct strings symbols,
                    struct host_code **each) {
    if (!gpu->call_stream && !CU(gpu, cuStreamCreate, &gpu->call_stream, CU_STREAM_DEFAULT))
        return false;
    /* It stays open: the loader would take a later file with this number for the same library. */
    int fd = memfd_create("jitscope-call", MFD_CLOEXEC);
    if (fd < 0 || write(fd, image.data, image.size) != (ssize_t)image.size)
        return gpu_fail(gpu, STATUS_LOAD_FAILED, "its host code cannot be kept in memory: %s",
                        strerror(errno));
    gpu_begin_run(gpu, false); /* the source's static initialisers run, and may hang */
    void *library = dlopen(arena_printf(arena, "/proc/self/fd/%d", fd), RTLD_NOW | RTLD_LOCAL);
    gpu_leave_run(gpu);
    if (!library)
        return gpu_fail(gpu, STATUS_LOAD_FAILED, "its host code does not load: %s", dlerror());
    struct host_code *code = *each = NEW_ARRAY(arena, struct host_code, symbols.count);
    FOR_EACH (symbol, symbols) {
        code->last_error = (const char *(*)(void))dlsym(library, "jitscope_last_error");
        code->entry = dlsym(library, *symbol);
        if (!code++->entry)
            return gpu_fail(gpu, STATUS_LOAD_FAILED, "its host code lacks %s", *symbol);
    }
    return true;
}

bool host_code_kernel(struct gpu *gpu, const struct host_code *code, CUfunction *function) {
    *function = ((CUfunction(*)(void))code->entry)();
    return *function || gpu_fail(gpu, STATUS_LOAD_FAILED, "%s", code->last_error());
}

bool host_code_call(struct gpu *gpu, const struct host_code *code, void **arguments) {
    int result = ((int (*)(void **))code->entry)(arguments);
    if (!result)
        return true;
    gpu->fault.needs_new_context = result == CALL_WRONG_LIBRARY && gpu->loads > 1;
    /* The runtime numbers a kernel's faults as the driver does. */
    if (result > 0 && !gpu_check(gpu, result, "the call") && gpu->fault.status == STATUS_CRASHED)
        return false;
    return gpu_fail(gpu, STATUS_LAUNCH_FAILED, "%s", code->last_error());
}
