/* Makes the stand-in driver one that a program can be captured under: it adds CUPTI's callbacks,
 * the driver calls that only capturing makes, and the watched_ functions, which are all that the
 * program calls. Every kernel takes an int and two words. It has no graphs. */
#include <dlfcn.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>

#include "inject/callbacks.h"
#include "snapshot/program_driver.h"

#define DECLARE(type, name, parameters) type name parameters;
DRIVER_CALLS(DECLARE)
PROGRAM_DRIVER_CALLS(DECLARE)
CUPTI_CALLBACK_CALLS(DECLARE)
void watched_start(const char *cubin, size_t size);
void *watched_allocate(size_t bytes);
void watched_launch(const char *name, int n, void *a, void *b);
uint64_t watched_image(const float *texels, int kind, unsigned array_flags);

enum { INVALID_VALUE = 1, ALLOCATE = 243, LAUNCH = 307, TEXTURE = 339, SURFACE = 343 };

static cupti_callback *subscriber;

/* Each launch takes a nanosecond for each letter of its kernel's name. */
static void (*give_buffer)(uint8_t **, size_t *, size_t *);
static void (*take_buffer)(CUcontext, uint32_t, uint8_t *, size_t, size_t);
static uint64_t (*now_ns)(void);

static void report_kernel(const char *name) {
    enum { CONCURRENT_KERNEL = 10, START = 2, END = 3, NAME = 13 };
    uint64_t *record;
    size_t size, most;
    give_buffer((uint8_t **)&record, &size, &most);
    memset(record, 0, size);
    record[0] = CONCURRENT_KERNEL;
    record[START] = now_ns();
    record[END] = record[START] + strlen(name);
    record[NAME] = (uint64_t)name;
    take_buffer(NULL, 0, (uint8_t *)record, size, size);
}

static void tell(uint32_t id, const char *name, int site, const void *parameters) {
    CUresult result = CUDA_SUCCESS;
    CUpti_CallbackData call = {.callbackSite = site,
                               .functionName = name,
                               .functionParams = parameters,
                               .functionReturnValue = &result};
    if (subscriber)
        subscriber(NULL, CUPTI_CB_DOMAIN_DRIVER_API, id, &call);
}

void watched_start(const char *cubin, size_t size) {
    const char *path = getenv("CUDA_INJECTION64_PATH");
    if (path)
        ((int (*)(void))dlsym(dlopen(path, RTLD_NOW), "InitializeInjection"))();
    CUpti_ModuleResourceData module = {.moduleId = 1, .cubinSize = size, .pCubin = cubin};
    if (!subscriber)
        return;
    subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_CU_INIT_FINISHED, NULL);
    subscriber(NULL, CUPTI_CB_DOMAIN_RESOURCE, CUPTI_CBID_RESOURCE_MODULE_LOADED,
               &(CUpti_ResourceData){.resourceDescriptor = &module});
}

/* End to end, as a GPU's allocations may be, and where no process has anything else. */
void *watched_allocate(size_t bytes) {
    static char *next;
    if (!next) /* NOLINTNEXTLINE(performance-no-int-to-ptr) */
        next = mmap((void *)0x7a0000000000, 1 << 24, PROT_READ | PROT_WRITE,
                    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    void *memory = next;
    struct {
        void **address;
        size_t bytes;
    } parameters = {&memory, bytes};
    tell(ALLOCATE, "cuMemAlloc_v2", CUPTI_API_ENTER, &parameters);
    next += (bytes + 255) / 256 * 256;
    tell(ALLOCATE, "cuMemAlloc_v2", CUPTI_API_EXIT, &parameters);
    return memory;
}

static CUDA_ARRAY3D_DESCRIPTOR array_shape = {
    .Width = 16, .Height = 4, .Format = CU_AD_FORMAT_FLOAT, .NumChannels = 1};

/* Of 64 floats. The kinds are a texture in an array, a surface, and a linear and a pitched texture.
 */
uint64_t watched_image(const float *texels, int kind, unsigned array_flags) {
    CUDA_RESOURCE_DESC resource = {.resType = kind < 2 ? CU_RESOURCE_TYPE_ARRAY : kind};
    array_shape.Flags = array_flags;
    if (kind < 2) {
        cuArray3DCreate_v2(&resource.res.hArray, &array_shape);
        memcpy(resource.res.hArray, texels, 64 * sizeof *texels);
    } else {
        resource.res.pitched = (pitched_resource){.devPtr = (CUdeviceptr)texels,
                                                  .format = CU_AD_FORMAT_FLOAT,
                                                  .numChannels = 1,
                                                  .width = kind == 2 ? 256 : 12,
                                                  .height = 4,
                                                  .pitchInBytes = 64};
    }
    CUtexObject handle;
    cuTexObjectCreate_params made = {.pTexObject = &handle,
                                     .pResDesc = &resource,
                                     .pTexDesc = &(CUDA_TEXTURE_DESC){.filterMode = 1}};
    const char *name = kind == 1 ? "cuSurfObjectCreate" : "cuTexObjectCreate";
    tell(kind == 1 ? SURFACE : TEXTURE, name, CUPTI_API_ENTER, &made);
    cuTexObjectCreate(&handle, &resource, made.pTexDesc, NULL);
    tell(kind == 1 ? SURFACE : TEXTURE, name, CUPTI_API_EXIT, &made);
    return handle;
}

void watched_launch(const char *name, int n, void *a, void *b) {
    struct {
        CUfunction function;
        unsigned shape[7];
        CUstream stream;
        void **arguments, **extra;
    } launch = {.shape = {2, 3, 1, 32, 1, 1, 0}, .arguments = (void *[]){&n, &a, &b}};
    cuModuleGetFunction(&launch.function, NULL, name);
    tell(LAUNCH, "cuLaunchKernel", CUPTI_API_ENTER, &launch);
    cuLaunchKernel(launch.function, 2, 3, 1, 32, 1, 1, 0, NULL, launch.arguments, NULL);
    tell(LAUNCH, "cuLaunchKernel", CUPTI_API_EXIT, &launch);
    if (take_buffer)
        report_kernel(name);
}

#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters, performance-no-int-to-ptr) */

#pragma GCC diagnostic ignored "-Wmissing-prototypes"
int cuptiActivityGetNextRecord(uint8_t *buffer, size_t size, uint8_t **record) {
    *record = *record ? NULL : buffer;
    return !*record;
}

CUresult cuFuncGetParamInfo(CUfunction function, size_t index, size_t *offset, size_t *size) {
    *offset = 8 * index;
    *size = index ? 8 : 4;
    return index < 3 ? 0 : INVALID_VALUE;
}

#define CALL(name, parameters, action)                                                             \
    int name parameters {                                                                          \
        action;                                                                                    \
        return 0;                                                                                  \
    }
#define REFUSED(name, parameters)                                                                  \
    int name parameters {                                                                          \
        return INVALID_VALUE;                                                                      \
    }

// clang-format off
CALL(cuptiSubscribe, (CUpti_SubscriberHandle *handle, cupti_callback *callback, void *user), subscriber = callback)
CALL(cuptiEnableCallback, (uint32_t on, CUpti_SubscriberHandle handle, int domain, uint32_t id), )
CALL(cuptiEnableDomain, (uint32_t on, CUpti_SubscriberHandle handle, int domain), )
CALL(cuptiActivityRegisterCallbacks, (__typeof__(give_buffer) give, __typeof__(take_buffer) take), (give_buffer = give, take_buffer = take))
CALL(cuptiActivityRegisterTimestampCallback, (__typeof__(now_ns) clock), now_ns = clock)
CALL(cuptiSetThreadIdType, (int type), )
CALL(cuptiActivityEnable, (int kind), )
CALL(cuptiActivityFlushAll, (uint32_t flags), )
REFUSED(cuptiGetCallbackName, (int domain, uint32_t id, const char **name))
REFUSED(cuptiGetResultString, (int result, const char **text))
CALL(cuCtxGetCurrent, (CUcontext *context), *context = (CUcontext)&subscriber)
CALL(cuCtxGetDevice, (CUdevice *device), *device = 0)
CALL(cuCtxGetId, (CUcontext context, unsigned long long *id), *id = 1)
CALL(cuArray3DGetDescriptor_v2, (CUDA_ARRAY3D_DESCRIPTOR *shape, CUarray array), *shape = array_shape)
CALL(cuMemcpy3D_v2, (const CUDA_MEMCPY3D *copy), memcpy(copy->dstHost, copy->srcArray, copy->WidthInBytes * copy->Height))
CALL(cuFuncGetModule, (CUmodule *module, CUfunction function), *module = (CUmodule)&subscriber)
CALL(cuFuncGetName, (const char **name, CUfunction function), *name = (const char *)function)
CALL(cuMemcpy, (CUdeviceptr to, CUdeviceptr from, size_t n), memcpy((void *)to, (void *)from, n))
CALL(cuPointerGetAttribute, (void *value, int which, CUdeviceptr at), *(int *)value = 0)
REFUSED(cuKernelGetFunction, (CUfunction *function, CUkernel kernel))
REFUSED(cuMemGetAddressRange_v2, (CUdeviceptr *start, size_t *bytes, CUdeviceptr at))
REFUSED(cuStreamIsCapturing, (CUstream stream, int *status))
REFUSED(cuGraphCreate, (CUgraph *graph, unsigned flags))
REFUSED(cuGraphClone, (CUgraph *clone, CUgraph graph))
REFUSED(cuGraphAddHostNode, (CUgraphNode *node, CUgraph graph, const CUgraphNode *after, size_t count, const CUDA_HOST_NODE_PARAMS *host))
REFUSED(cuGraphGetEdges_v2, (CUgraph graph, CUgraphNode *from, CUgraphNode *to, CUgraphEdgeData *data, size_t *count))
REFUSED(cuGraphNodeFindInClone, (CUgraphNode *found, CUgraphNode node, CUgraph clone))
REFUSED(cuGraphNodeGetType, (CUgraphNode node, int *type))
REFUSED(cuGraphDestroyNode, (CUgraphNode node))
REFUSED(cuGraphKernelNodeGetParams_v2, (CUgraphNode node, CUDA_KERNEL_NODE_PARAMS *kernel))
REFUSED(cuGraphKernelNodeGetAttribute, (CUgraphNode node, int which, attribute_value *value))
/* NOLINTEND(misc-unused-parameters, performance-no-int-to-ptr) */
