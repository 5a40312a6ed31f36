// Stands in for cuda.h, which is large and for the host, but whose version device code tests.
#include <stdint.h>
#ifndef CUDA_VERSION
#define CUDA_VERSION CUDART_VERSION
#endif
typedef unsigned long long CUdeviceptr, CUtexObject, CUsurfObject;
typedef uint32_t cuuint32_t;
typedef uint64_t cuuint64_t;
