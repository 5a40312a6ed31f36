// Kernels that NVRTC builds with jitscope's stand-ins, and nvcc with the real headers.
#include <cmath>
#include <endian.h>
#include <thrust/device_ptr.h>

__global__ void pointers(thrust::device_ptr<const int> x, thrust::device_ptr<int> y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    auto element = y[i];
    element = x[i];
    element += 3;
    ++*(y + i);
}

// The integers choose overloads that compute in double.
__global__ void mathematics(const float *x, double *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    double *out = y + 10 * i;
    out[0] = std::asinh(x[i]);
    out[1] = std::acosh(i + 1);
    out[2] = std::atanh(x[i] / 2);
    out[3] = std::logb(i + 1);
    out[4] = std::fdim(i, x[i]);
    out[5] = std::remainder(i, 7);
    out[6] = std::nextafter(x[i], 2.0f);
    out[7] = std::nextafter(x[i], 2);
    out[8] = std::lrint(100 * x[i]);
    out[9] = pow(x[i], 2);
}

struct Packed {
    char tag;
    int value;
} __attribute__((packed));

struct Aligned {
    int first, second, third;
} __attribute__((aligned(16)));

__global__ void layouts(const int *x, int *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = ((const Packed *)x)[i].value ^ ((const Aligned *)x)[i].third;
}

__global__ void byte_order(const int *x, int *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
#if __BYTE_ORDER == __BIG_ENDIAN || __BYTE_ORDER__ == __ORDER_BIG_ENDIAN__
    y[i] = __byte_perm(x[i], 0, 0x0123);
#else
    y[i] = x[i];
#endif
}
