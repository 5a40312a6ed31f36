/* The observer behind `jitscope capture`: what is done at each of the program's driver calls. */
#include <errno.h>
#include <fnmatch.h>
#include <pthread.h>
#include <stdlib.h>

#include "inject/injection.h"
#include "snapshot/allocations.h"
#include "snapshot/gate.h"
#include "snapshot/graphs.h"
#include "snapshot/shot.h"
#include "snapshot/spool.h"
#include "snapshot/textures.h"

enum { MOST_CALLS = 2048 };
#define PER_THREAD_STREAM ((CUstream)2)

/* What this thread's present call has begun. It holds the gate until that has ended. */
static _Thread_local struct shot *shot;
static _Thread_local struct parted_launch *parted;

static void allocated(const CUpti_CallbackData *call) {
    const cuMemAlloc_v2_params *p = call->functionParams;
    allocations_add((struct allocation){.start = *p->dptr, .end = *p->dptr + p->bytesize});
}

static void allocated_rows(const CUpti_CallbackData *call) {
    const cuMemAllocPitch_v2_params *p = call->functionParams;
    allocations_add(
        (struct allocation){.start = *p->dptr, .end = *p->dptr + *p->pPitch * p->Height});
}

static void mapped(const CUpti_CallbackData *call) {
    const cuMemUnmap_params *p = call->functionParams;
    allocations_add((struct allocation){.start = p->ptr,
                                        .end = p->ptr + p->size,
                                        .is_mapping = text_equal(call->functionName, "cuMemMap")});
}

static void freeing(const CUpti_CallbackData *call) {
    const CUdeviceptr *address = call->functionParams;
    allocations_remove(*address, *address + 1);
}

static void unmapping(const CUpti_CallbackData *call) {
    const cuMemUnmap_params *p = call->functionParams;
    allocations_remove(p->ptr, p->ptr + p->size);
}

static void loading(UNUSED const CUpti_CallbackData *call) {
    images_name_last(NULL);
}

static void loaded(const CUpti_CallbackData *call) {
    images_name_last(**(CUmodule *const *)call->functionParams);
}

static void unloaded(UNUSED const CUpti_CallbackData *call) {
    targets_forget_unloaded();
}

static void made_texture(const CUpti_CallbackData *call) {
    const cuTexObjectCreate_params *p = call->functionParams;
    textures_add(*p->pTexObject, p->pResDesc, p->pTexDesc, p->pResViewDesc != NULL);
}

static void made_surface(const CUpti_CallbackData *call) {
    const cuSurfObjectCreate_params *p = call->functionParams;
    textures_add(*p->pSurfObject, p->pResDesc, NULL, false);
}

static void destroying_texture(const CUpti_CallbackData *call) {
    textures_remove(text_starts(call->functionName, "cuTex") ? OBJECT_TEXTURE : OBJECT_SURFACE,
                    *(const CUtexObject *)call->functionParams);
}

static void destroying_array(const CUpti_CallbackData *call) {
    textures_remove_over(*(const CUarray *)call->functionParams);
}

/* These calls do not say which arrays go, and reading one that has gone could crash the program. */
static void destroying_some_arrays(UNUSED const CUpti_CallbackData *call) {
    textures_remove_over(NULL);
}

static void beginning_to_record(UNUSED const CUpti_CallbackData *call) {
    gate_count_recording(1);
}

static void not_recording(UNUSED const CUpti_CallbackData *call) {
    gate_count_recording(-1);
}

static CUstream stream_of(const CUpti_CallbackData *call, CUstream stream) {
    bool is_per_thread = !stream && text_ends(call->functionName, "_ptsz");
    return is_per_thread ? PER_THREAD_STREAM : stream; /* NOLINT(performance-no-int-to-ptr) */
}

static void consider(const struct asked_launch *asked, CUstream stream) {
    struct callee callee;
    if (!gate_is_recording(stream) && targets_find(asked->handle, &callee) &&
        targets_count_launch(callee.target))
        shot = shot_begin(&callee, asked);
}

static void launching(const CUpti_CallbackData *call) {
    const cuLaunchKernel_params *p = call->functionParams;
    struct asked_launch asked = {
        .handle = p->f, .shape = SHOT_SHAPE(p), .parameters = p->kernelParams};
    asked.shape.cooperative = text_starts(call->functionName, "cuLaunchCooperative");
    asked.extra = asked.shape.cooperative ? NULL : p->extra;
    consider(&asked, stream_of(call, p->hStream));
}

static void launching_with_config(const CUpti_CallbackData *call) {
    const cuLaunchKernelEx_params *p = call->functionParams;
    if (!p->config)
        return;
    struct asked_launch asked = {.handle = p->f,
                                 .shape = SHOT_SHAPE(p->config),
                                 .parameters = p->kernelParams,
                                 .extra = p->extra};
    for (unsigned i = 0; i < p->config->numAttrs; i++)
        shot_add_attribute(&asked, p->config->attrs[i].id, p->config->attrs[i].value);
    consider(&asked, stream_of(call, p->config->hStream));
}

static void instantiated(const CUpti_CallbackData *call) {
    const cuGraphInstantiateWithFlags_params *p = call->functionParams;
    graphs_instantiated(*p->phGraphExec, p->hGraph);
}

static void updated(const CUpti_CallbackData *call) {
    const cuGraphExecUpdate_params *p = call->functionParams;
    graphs_instantiated(p->hGraphExec, p->hGraph);
}

static void changing_graph(const CUpti_CallbackData *call) {
    graphs_changed(*(const CUgraphExec *)call->functionParams);
}

static void destroying_graph(const CUpti_CallbackData *call) {
    graphs_destroyed(*(const CUgraphExec *)call->functionParams);
}

static void launching_graph(const CUpti_CallbackData *call) {
    cuGraphLaunch_params *p = (cuGraphLaunch_params *)call->functionParams;
    parted = graphs_begin_launch(&p->hGraph, stream_of(call, p->hStream));
}

/* The first row with a pattern that matches the call's name, without "_ptsz". */
static const struct reaction {
    const char *patterns;
    void (*before)(const CUpti_CallbackData *call);
    void (*after_success)(const CUpti_CallbackData *call);
    void (*after_failure)(const CUpti_CallbackData *call);
} reactions[] = {
    {.patterns = "cuMemAlloc_v2 cuMemAllocManaged cuMemAllocAsync cuMemAllocFromPoolAsync "
                 "cuMemHostAlloc cuMemHostAlloc_v2 cuMemAllocHost_v2",
     .after_success = allocated},
    {.patterns = "cuMemAllocPitch_v2", .after_success = allocated_rows},
    {.patterns = "cuMemMap cuMemHostRegister cuMemHostRegister_v2", .after_success = mapped},
    {.patterns = "cuMemFree_v2 cuMemFreeAsync cuMemFreeHost cuMemHostUnregister",
     .before = freeing},
    {.patterns = "cuMemUnmap", .before = unmapping},
    {.patterns = "cuModuleLoad*", .before = loading, .after_success = loaded},
    {.patterns = "cuModuleUnload cuLibraryUnload", .after_success = unloaded},
    {.patterns = "cuTexObjectCreate", .after_success = made_texture},
    {.patterns = "cuSurfObjectCreate", .after_success = made_surface},
    {.patterns = "cuTexObjectDestroy cuSurfObjectDestroy", .before = destroying_texture},
    {.patterns = "cuArrayDestroy", .before = destroying_array},
    {.patterns = "cuMipmappedArrayDestroy cuGraphicsUn* cuDestroyExternalMemory",
     .before = destroying_some_arrays},
    {.patterns = "cuStreamBeginCapture*",
     .before = beginning_to_record,
     .after_failure = not_recording},
    {.patterns = "cuStreamEndCapture",
     .after_success = not_recording,
     .after_failure = not_recording},
    {.patterns = "cuLaunchKernel cuLaunchCooperativeKernel", .before = launching},
    {.patterns = "cuLaunchKernelEx", .before = launching_with_config},
    {.patterns = "cuGraphInstantiate*", .after_success = instantiated},
    {.patterns = "cuGraphExecUpdate*", .after_success = updated},
    {.patterns = "cuGraphExecDestroy", .before = destroying_graph},
    {.patterns = "cuGraphExec*Set* cuGraphNodeSetEnabled", .before = changing_graph},
    {.patterns = "cuGraphLaunch", .before = launching_graph},
    {.patterns = "*"},
};

static const struct reaction *match(const char *function) {
    struct arena *arena = arena_create();
    const char *name = arena_copy(
        arena, function, strlen(function) - (text_ends(function, "_ptsz") ? strlen("_ptsz") : 0));
    const struct reaction *found = NULL;
    for (const struct reaction *row = reactions; !found; row++) {
        struct strings patterns = text_split(arena, row->patterns, ' ');
        FOR_EACH (pattern, patterns)
            found = fnmatch(*pattern, name, 0) == 0 ? row : found;
    }
    arena_destroy(arena);
    return found;
}

static const struct reaction *reaction_to(uint32_t id, const char *function) {
    static const struct reaction *_Atomic known[MOST_CALLS];
    if (id >= MOST_CALLS)
        return match(function);
    if (!known[id])
        known[id] = match(function);
    return known[id];
}

static void before_call(const struct reaction *reaction, const CUpti_CallbackData *call) {
    gate_hold();
    if (reaction->before)
        reaction->before(call);
    if (shot || parted)
        return;
    gate_count_call(1);
    gate_release();
}

static void after_call(const struct reaction *reaction, const CUpti_CallbackData *call) {
    CUresult result = *(const CUresult *)call->functionReturnValue;
    if (shot) {
        shot_end(shot, result);
    } else if (parted) {
        graphs_end_launch(parted);
    } else {
        gate_count_call(-1);
        void (*after)(const CUpti_CallbackData *) =
            result ? reaction->after_failure : reaction->after_success;
        if (!after)
            return;
        gate_hold();
        after(call);
    }
    shot = NULL;
    parted = NULL;
    gate_release();
}

static void on_call(uint32_t id, const CUpti_CallbackData *call) {
    bool enters = call->callbackSite == CUPTI_API_ENTER;
    if (enters)
        gate_enter_call();
    if (gate_is_programs_call()) {
        int programs_errno = errno;
        if (!enters)
            profile_observer.callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, call);
        (enters ? before_call : after_call)(reaction_to(id, call->functionName), call);
        if (enters)
            profile_observer.callback(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, call);
        errno = programs_errno;
    }
    if (!enters)
        gate_leave_call();
}

/* Such a child cannot use the GPU, and the thread that holds a lock of ours may not be in it. */
static bool is_forked;

static void note_fork(void) {
    is_forked = true;
}

static void on_event(UNUSED void *user, int domain, uint32_t id, const void *data) {
    if (is_forked)
        return;
    if (domain == CUPTI_CB_DOMAIN_DRIVER_API)
        on_call(id, data);
    if (domain != CUPTI_CB_DOMAIN_RESOURCE || (id != CUPTI_CBID_RESOURCE_MODULE_LOADED &&
                                               id != CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING))
        return;
    const CUpti_ModuleResourceData *module = ((const CUpti_ResourceData *)data)->resourceDescriptor;
    if (id == CUPTI_CBID_RESOURCE_MODULE_LOADED && module->pCubin)
        images_loaded(module->moduleId,
                      (struct blob){.data = module->pCubin, .size = module->cubinSize});
    if (id == CUPTI_CBID_RESOURCE_MODULE_UNLOAD_STARTING)
        images_unloaded(module->moduleId);
}

static const char *setting(const char *name) {
    const char *value = getenv(name);
    return value ? value : "";
}

static void start(const struct injection *injection) {
    struct error err;
    if (!program_driver_open(&err)) {
        injection_fail(INJECT_DRIVER_TOO_OLD, 0, err.message);
        return;
    }
    profile_observer.start(injection); /* for each kernel's share of the time */
    pthread_atfork(NULL, NULL, note_fork);
    spool_open(setting(SNAPSHOT_FOLDER), strtoull(setting(SNAPSHOT_MOST_BYTES), NULL, 10));
    targets_open(setting(SNAPSHOT_KERNELS), strtoll(setting(SNAPSHOT_LAUNCH), NULL, 10));
    static const int domains[] = {CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CB_DOMAIN_DRIVER_API};
    for (size_t i = 0; i < COUNT_OF(domains); i++)
        injection_check(injection->cupti.cuptiEnableDomain(1, injection->subscriber, domains[i]),
                        "cuptiEnableDomain");
}

const struct observer capture_observer = {.mode = "capture", .start = start, .callback = on_event};
