#include "counters/profiler.h"

#include <string.h>

#include "base/file.h"
#include "gpu/trace.h"

#define SYMBOL(type, name, parameters) {#name, offsetof(struct cupti_counters, name)},
static const struct library_symbol symbols[] = {CUPTI_CALLBACK_CALLS(SYMBOL) COUNTER_CALLS(SYMBOL)};

bool profiler_check(struct profiler *profiler, int result, const char *call) {
    const char *name = "an unknown error";
    if (!result)
        return true;
    bool is_denied = result == CUPTI_ERROR_INSUFFICIENT_PRIVILEGES ||
                     result == CUPTI_ERROR_VIRTUALIZED_DEVICE_INSUFFICIENT_PRIVILEGES;
    profiler->access = is_denied ? ACCESS_DENIED : ACCESS_FAILED;
    profiler->cupti.cuptiGetResultString(result, &name);
    return gpu_fail(profiler->gpu, STATUS_SKIPPED, "%s gave %s", call, name);
}

/* CUPTI opens the library of metrics by its bare name. Unless its own is open by then, it finds
 * none beside a wheel's CUPTI, or another toolkit's. */
static void open_metrics_beside(const char *path) {
    struct arena *arena = arena_create();
    struct error ignored;
    library_open(path_join(arena, path_folder(arena, path), "libnvperf_host.so"), &ignored);
    arena_destroy(arena);
}

bool profiler_bind(struct profiler *profiler, const char *path, struct error *err) {
    void *library = library_open(path, err);
    if (!library || !library_bind(library, symbols, COUNT_OF(symbols), &profiler->cupti, err))
        return false;
    open_metrics_beside(path);
    return true;
}

static void hear_call(void *context, UNUSED int domain, UNUSED uint32_t id, const void *data) {
    const struct profiler *profiler = context;
    const CUpti_CallbackData *call = data;
    /* Only a kernel's launch has a symbol. */
    if (profiler->launched && call->callbackSite == CUPTI_API_ENTER &&
        text_starts(call->functionName, "cuLaunch") && strstr(call->functionName, "Kernel") &&
        call->symbolName)
        LIST_ADD(profiler->launched_arena, *profiler->launched,
                 arena_strdup(profiler->launched_arena, call->symbolName));
}

static bool bind_any(struct arena *arena, struct profiler *profiler) {
    struct gpu *gpu = profiler->gpu;
    struct strings paths = trace_libraries(arena, gpu->device.driver_version);
    struct error err;
    FOR_EACH (path, paths)
        if (profiler_bind(profiler, *path, &err))
            return true;
    profiler->access = ACCESS_NO_CUPTI;
    return gpu_fail(gpu, STATUS_SKIPPED, "%s", paths.count ? err.message : "none was found");
}

bool profiler_attach(struct arena *arena, struct profiler *profiler, struct gpu *gpu) {
    *profiler = (struct profiler){.gpu = gpu};
    const struct cupti_counters *cupti = &profiler->cupti;
    CUpti_SubscriberHandle subscriber;
    CUpti_Device_GetChipName_Params chip = PARAMS(CUpti_Device_GetChipName_Params, pChipName,
                                                  .deviceIndex = (size_t)gpu->device.index);
    bool ok = bind_any(arena, profiler) &&
              CU(gpu, cuDevicePrimaryCtxRetain, &profiler->context, gpu->handle) &&
              profiler_check(profiler, cupti->cuptiSubscribe(&subscriber, hear_call, profiler),
                             "cuptiSubscribe") &&
              profiler_check(profiler,
                             cupti->cuptiEnableDomain(1, subscriber, CUPTI_CB_DOMAIN_DRIVER_API),
                             "cuptiEnableDomain") &&
              CUPTI(profiler, cuptiProfilerInitialize,
                    &PARAMS(CUpti_Profiler_Initialize_Params, pPriv)) &&
              CUPTI(profiler, cuptiDeviceGetChipName, &chip);
    profiler->chip = chip.pChipName;
    return ok;
}
