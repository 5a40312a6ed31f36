/* A stand-in for libcuda that injects faults. Device memory is host memory, jitscope's own kernels
 * run on the host, and time is a counter. A user's kernel is not run: it does what its name says,
 * with its first argument taken as a float pointer.
 *
 *     ..._crash<N>, ..._hang<N>, ..._die<N>   from its Nth launch in a process on
 *     ..._takes<N>                            N microseconds (default 10)
 *     ..._varies<N>                           and up to N more, by turns
 *     ..._writes<N>                           the value N to element 0 (default 5)
 *     ..._strays                              also writes element -1
 */
#include <malloc.h>
#include <stdio.h>
#include <stdlib.h>
#include <unistd.h>

#include "gpu/driver.h"
#include "gpu/support.h"

#define DECLARE(type, name, parameters) type name parameters;
DRIVER_CALLS(DECLARE)

enum { ILLEGAL_ADDRESS = 700, NOT_SUPPORTED = 801 };
enum { MEMORY_BYTES = 1 << 26, OVERHEAD_NS = 2000, EMPTY_NS = 640, MOST_FUNCTIONS = 1024 };

struct CUfunc_st {
    char name[128];
    long launches;
};

struct CUevent_st {
    uint64_t ns;
};

static struct CUfunc_st functions[MOST_FUNCTIONS];
static struct CUevent_st events[2];
static uint64_t now_ns, graph_ns, used_bytes;
static bool crashed, hanging, capturing;

static void *host(CUdeviceptr address) {
    return (void *)address; /* NOLINT(performance-no-int-to-ptr) */
}

/* The number after `word` in the kernel's name, or `otherwise`. */
static long number_after(const struct CUfunc_st *function, const char *word, long otherwise) {
    const char *at = strstr(function->name, word);
    return at ? strtol(at + strlen(word), NULL, 10) : otherwise;
}

static void differ(const char *a, const char *b, uint64_t words, struct tally *out) {
    for (uint64_t i = 0; i < words; i++)
        if (memcmp(a + 16 * i, b + 16 * i, 16) != 0)
            tally_merge(out, &(struct tally){.mismatches = 1, .first = i, .last = i});
}

static void run_support(const char *name, unsigned blocks, void **args) {
#define ARG(type, index) (*(type *)args[index])
    if (strcmp(name, "copy") == 0) {
        memcpy(ARG(void *, 0), ARG(void *, 1), 16 * ARG(uint64_t, 2));
    } else if (strcmp(name, "fill") == 0) {
        for (uint64_t i = 0; i < ARG(uint64_t, 1); i++)
            element_store(ARG(struct pattern, 2).type, ARG(void *, 0), i, pattern_at(args[2], i));
    } else if (strcmp(name, "differ") == 0) {
        differ(ARG(char *, 0), ARG(char *, 1), ARG(uint64_t, 2),
               memset(ARG(void *, 3), 0, blocks * sizeof(struct tally)));
    } else if (strcmp(name, "survey") == 0) {
        const struct survey *what = args[0];
        struct tally *out = memset(ARG(void *, 1), 0, blocks * sizeof *out);
        for (uint64_t i = what->first; i < what->end; i++)
            tally_element(out, what, i, element_load(what->got_type, host(what->got), i),
                          element_load(what->expected_type, host(what->expected), i));
    } else if (strcmp(name, "spin") == 0) {
        ARG(struct gate *, 0)->cycles = ARG(struct gate *, 0)->ns = ARG(uint64_t, 1);
        now_ns += ARG(uint64_t, 1) / 32 * 32;
    } else if (strcmp(name, "gate") == 0 && getenv("CUDA_LAUNCH_BLOCKING")) {
        ARG(struct gate *, 0)->timed_out = ARG(unsigned, 1);
    }
}

static void run_user(struct CUfunc_st *function, void **args) {
    long launch = ++function->launches;
    if (launch >= number_after(function, "_die", launch + 1))
        _exit(9);
    crashed |= launch >= number_after(function, "_crash", launch + 1);
    hanging |= launch >= number_after(function, "_hang", launch + 1);
    now_ns += 1000 * (uint64_t)(launch * 7 % (number_after(function, "_varies", 0) + 1));
    ARG(float *, 0)[0] = (float)number_after(function, "_writes", 5);
    if (strstr(function->name, "_strays"))
        ARG(float *, 0)[-1] = 0;
}

/* The rest keep the driver's signatures, most of whose parameters do not matter here. */
#pragma GCC diagnostic ignored "-Wunused-parameter"
/* NOLINTBEGIN(misc-unused-parameters) */

CUresult cuLaunchKernel(CUfunction function, unsigned blocks, unsigned gy, unsigned gz, unsigned bx,
                        unsigned by, unsigned bz, unsigned shared, CUstream stream, void **args,
                        void **extra) {
    bool support = strncmp(function->name, "jitscope_", 9) == 0;
    *(capturing ? &graph_ns : &now_ns) +=
        support ? EMPTY_NS : 1000 * (uint64_t)number_after(function, "_takes", 10);
    if (support)
        run_support(function->name + 9, blocks, args);
    else
        run_user(function, args);
    return crashed ? ILLEGAL_ADDRESS : 0;
}

CUresult cuStreamSynchronize(CUstream stream) {
    if (hanging)
        sleep(20);
    return crashed ? ILLEGAL_ADDRESS : 0;
}

CUresult cuModuleGetFunction(CUfunction *function, CUmodule module, const char *name) {
    for (*function = functions; (*function)->name[0] && strcmp((*function)->name, name) != 0;)
        ++*function;
    snprintf((*function)->name, sizeof(*function)->name, "%s", name);
    return 0;
}

CUresult cuDeviceGetAttribute(int *value, int which, CUdevice device) {
    *value = which == CU_DEVICE_ATTRIBUTE_COMPUTE_CAPABILITY_MAJOR ? 8
             : which == CU_DEVICE_ATTRIBUTE_MULTIPROCESSOR_COUNT   ? 3
                                                                   : 0;
    return 0;
}

CUresult cuMemAlloc_v2(CUdeviceptr *address, size_t bytes) {
    void *memory = used_bytes + bytes > MEMORY_BYTES ? NULL : malloc(bytes);
    used_bytes += malloc_usable_size(memory);
    *address = (CUdeviceptr)memory;
    return memory ? 0 : CUDA_ERROR_OUT_OF_MEMORY; /* NOLINT(clang-analyzer-unix.Malloc) */
}

/* Each of these does one thing, and succeeds. */
#define CALL(name, parameters, action)                                                             \
    CUresult name parameters {                                                                     \
        action;                                                                                    \
        return 0;                                                                                  \
    }
#define UNSUPPORTED(name, parameters)                                                              \
    CUresult name parameters {                                                                     \
        return NOT_SUPPORTED;                                                                      \
    }

// clang-format off
CALL(cuInit, (unsigned flags), )
CALL(cuDriverGetVersion, (int *version), *version = 99000)
CALL(cuGetErrorName, (CUresult result, const char **name), *name = "STAND_IN_ERROR")
CALL(cuGetErrorString, (CUresult result, const char **text), *text = "injected")
CALL(cuDeviceGetCount, (int *count), *count = 1)
CALL(cuDeviceGet, (CUdevice *device, int index), *device = index)
CALL(cuDeviceGetName, (char *name, int size, CUdevice d), snprintf(name, (size_t)size, "stand-in"))
CALL(cuDeviceGetUuid, (unsigned char *uuid, CUdevice d), memset(uuid, 0, 16))
CALL(cuDeviceTotalMem_v2, (size_t *bytes, CUdevice d), *bytes = MEMORY_BYTES)
CALL(cuDevicePrimaryCtxRetain, (CUcontext *context, CUdevice d), *context = NULL)
CALL(cuCtxSetCurrent, (CUcontext context), )
CALL(cuCtxGetLimit, (size_t *limit, int which), *limit = 1024)
CALL(cuCtxSetLimit, (int which, size_t limit), )
CALL(cuModuleLoadData, (CUmodule *module, const void *image), *module = (CUmodule)functions)
CALL(cuModuleLoadDataEx, (CUmodule *m, const void *i, unsigned n, int *o, void **v), *m = NULL)
CALL(cuModuleUnload, (CUmodule module), )
CALL(cuFuncGetAttribute, (int *value, int which, CUfunction f), *value = which ? 0 : 1024)
CALL(cuFuncSetAttribute, (CUfunction function, int which, int value), )
CALL(cuMemGetInfo_v2, (size_t *left, size_t *total), *left = *total = MEMORY_BYTES)
CALL(cuMemFree_v2, (CUdeviceptr address), (used_bytes -= malloc_usable_size(host(address)), free(host(address))))
CALL(cuMemHostAlloc, (void **memory, size_t bytes, unsigned flags), *memory = malloc(bytes))
CALL(cuMemFreeHost, (void *memory), free(memory))
CALL(cuMemcpyHtoDAsync_v2, (CUdeviceptr to, const void *from, size_t n, CUstream s), memcpy(host(to), from, n))
CALL(cuMemcpyDtoHAsync_v2, (void *to, CUdeviceptr from, size_t n, CUstream s), memcpy(to, host(from), n))
CALL(cuMemcpyDtoDAsync_v2, (CUdeviceptr to, CUdeviceptr from, size_t n, CUstream s), memcpy(host(to), host(from), n))
CALL(cuStreamCreate, (CUstream *stream, unsigned flags), *stream = (CUstream)events)
CALL(cuStreamBeginCapture_v2, (CUstream stream, int mode), (capturing = true, graph_ns = 0))
CALL(cuStreamEndCapture, (CUstream stream, CUgraph *graph), (capturing = false, *graph = NULL))
CALL(cuGraphInstantiateWithFlags, (CUgraphExec *graph, CUgraph g, unsigned long long f), *graph = (CUgraphExec)events)
CALL(cuGraphLaunch, (CUgraphExec graph, CUstream stream), now_ns += graph_ns)
CALL(cuGraphExecDestroy, (CUgraphExec graph), )
CALL(cuGraphDestroy, (CUgraph graph), )
CALL(cuEventCreate, (CUevent *event, unsigned flags), (*event = &events[events[0].ns != 0], events[0].ns = 1))
CALL(cuEventRecord, (CUevent event, CUstream stream), event->ns = now_ns += OVERHEAD_NS)
CALL(cuEventElapsedTime, (float *ms, CUevent start, CUevent stop), *ms = (float)(stop->ns - start->ns) / 1e6F)
UNSUPPORTED(cuModuleGetGlobal_v2, (CUdeviceptr *address, size_t *bytes, CUmodule m, const char *name))
UNSUPPORTED(cuOccupancyMaxActiveBlocksPerMultiprocessor, (int *blocks, CUfunction f, int threads, size_t shared))
UNSUPPORTED(cuLaunchCooperativeKernel, (CUfunction f, unsigned gx, unsigned gy, unsigned gz, unsigned bx, unsigned by, unsigned bz, unsigned shared, CUstream s, void **args))
/* NOLINTEND(misc-unused-parameters) */
