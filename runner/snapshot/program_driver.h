/* The driver calls that capturing makes inside a user's program, beyond those of gpu/driver.h. They
 * need a driver for CUDA 12.4. */
#pragma once

#include "gpu/driver.h"

typedef struct CUkern_st *CUkernel;

typedef struct {
    CUfunction func;
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    void **kernelParams, **extra;
    CUkernel kern;
    CUcontext ctx;
} CUDA_KERNEL_NODE_PARAMS;

typedef struct {
    void (*fn)(void *);
    void *userData;
} CUDA_HOST_NODE_PARAMS;

typedef struct {
    unsigned char from_port, to_port, type, reserved[5];
} CUgraphEdgeData;

typedef union {
    unsigned words[16];
    uint64_t alignment;
} attribute_value;

/* CUPTI hands over a call's arguments as a struct. These are the starts of those that matter. */
typedef struct {
    CUdeviceptr *dptr;
    size_t bytesize;
} cuMemAlloc_v2_params;

typedef struct {
    CUdeviceptr *dptr;
    size_t *pPitch;
    size_t WidthInBytes, Height;
} cuMemAllocPitch_v2_params;

typedef struct {
    CUdeviceptr ptr;
    size_t size;
} cuMemUnmap_params;

typedef struct {
    CUfunction f;
    unsigned gridDimX, gridDimY, gridDimZ, blockDimX, blockDimY, blockDimZ, sharedMemBytes;
    CUstream hStream;
    void **kernelParams, **extra;
} cuLaunchKernel_params;

typedef struct {
    const CUlaunchConfig *config;
    CUfunction f;
    void **kernelParams, **extra;
} cuLaunchKernelEx_params;

typedef struct {
    CUgraphExec *phGraphExec;
    CUgraph hGraph;
} cuGraphInstantiateWithFlags_params;

typedef struct {
    CUgraphExec hGraphExec;
    CUgraph hGraph;
} cuGraphExecUpdate_params;

typedef struct {
    CUgraphExec hGraph;
    CUstream hStream;
} cuGraphLaunch_params;

typedef struct {
    CUtexObject *pTexObject;
    const CUDA_RESOURCE_DESC *pResDesc;
    const CUDA_TEXTURE_DESC *pTexDesc;
    const void *pResViewDesc;
} cuTexObjectCreate_params;

typedef struct {
    CUsurfObject *pSurfObject;
    const CUDA_RESOURCE_DESC *pResDesc;
} cuSurfObjectCreate_params;

/* NVIDIA's header has these as macros. */
enum { ARRAY3D_TEXTURE_GATHER = 8, TRSF_SRGB = 16 };

enum {
    CU_FUNC_ATTRIBUTE_PREFERRED_SHARED_MEMORY_CARVEOUT = 9,
    CU_GRAPH_NODE_TYPE_KERNEL = 0,
    CU_LAUNCH_ATTRIBUTE_ACCESS_POLICY_WINDOW = 1,
    CU_MEMORYTYPE_HOST = 1,
    CU_POINTER_ATTRIBUTE_MEMORY_TYPE = 2,
    CU_POINTER_ATTRIBUTE_IS_MANAGED = 8,
    CU_POINTER_ATTRIBUTE_DEVICE_ORDINAL = 9,
};

#define PROGRAM_DRIVER_CALLS(X)                                                                    \
    X(CUresult, cuCtxGetCurrent, (CUcontext *))                                                    \
    X(CUresult, cuCtxGetDevice, (CUdevice *))                                                      \
    X(CUresult, cuCtxGetId, (CUcontext, unsigned long long *))                                     \
    X(CUresult, cuArray3DGetDescriptor_v2, (CUDA_ARRAY3D_DESCRIPTOR *, CUarray))                   \
    X(CUresult, cuMemcpy3D_v2, (const CUDA_MEMCPY3D *))                                            \
    X(CUresult, cuFuncGetModule, (CUmodule *, CUfunction))                                         \
    X(CUresult, cuFuncGetName, (const char **, CUfunction))                                        \
    X(CUresult, cuFuncGetParamInfo, (CUfunction, size_t, size_t *, size_t *))                      \
    X(CUresult, cuKernelGetFunction, (CUfunction *, CUkernel))                                     \
    X(CUresult, cuMemcpy, (CUdeviceptr, CUdeviceptr, size_t))                                      \
    X(CUresult, cuMemGetAddressRange_v2, (CUdeviceptr *, size_t *, CUdeviceptr))                   \
    X(CUresult, cuPointerGetAttribute, (void *, int, CUdeviceptr))                                 \
    X(CUresult, cuStreamIsCapturing, (CUstream, int *))                                            \
    X(CUresult, cuGraphCreate, (CUgraph *, unsigned))                                              \
    X(CUresult, cuGraphClone, (CUgraph *, CUgraph))                                                \
    X(CUresult, cuGraphAddHostNode,                                                                \
      (CUgraphNode *, CUgraph, const CUgraphNode *, size_t, const CUDA_HOST_NODE_PARAMS *))        \
    X(CUresult, cuGraphGetEdges_v2,                                                                \
      (CUgraph, CUgraphNode *, CUgraphNode *, CUgraphEdgeData *, size_t *))                        \
    X(CUresult, cuGraphNodeFindInClone, (CUgraphNode *, CUgraphNode, CUgraph))                     \
    X(CUresult, cuGraphNodeGetType, (CUgraphNode, int *))                                          \
    X(CUresult, cuGraphDestroyNode, (CUgraphNode))                                                 \
    X(CUresult, cuGraphKernelNodeGetParams_v2, (CUgraphNode, CUDA_KERNEL_NODE_PARAMS *))           \
    X(CUresult, cuGraphKernelNodeGetAttribute, (CUgraphNode, int, attribute_value *))

struct program_driver {
    DRIVER_CALLS(LIBRARY_POINTER)
    PROGRAM_DRIVER_CALLS(LIBRARY_POINTER)
};

extern struct program_driver cu;

/* Fills `cu`, and calls nothing. */
bool program_driver_open(struct error *err);
/* Such as "CUDA_ERROR_ILLEGAL_ADDRESS". */
const char *program_driver_error(CUresult result);
