// A small library: sixteen kernels in one module, of which a program calls only one.
template <int Order> __device__ float harmonics(float x) {
  float sum = 0;
#pragma unroll
  for (int k = 1; k <= 2; k++) sum += sinf((Order + k) * x) / (k + x);
  return sum;
}

#define KERNEL(order)                                             \
  __global__ void wave##order(int n, const float *x, float *y) {  \
    int i = blockIdx.x * blockDim.x + threadIdx.x;                \
    if (i < n) y[i] = harmonics<order>(x[i]);                     \
  }

KERNEL(0) KERNEL(1) KERNEL(2) KERNEL(3) KERNEL(4) KERNEL(5) KERNEL(6) KERNEL(7)
KERNEL(8) KERNEL(9) KERNEL(10) KERNEL(11) KERNEL(12) KERNEL(13) KERNEL(14) KERNEL(15)
