name: short and long kernels, for the coverage of intervals
code: |
  __global__ void saxpy(int n, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) y[i] = 2 * x[i] + y[i];
  }
  __global__ void strided(int n, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = x[i % 256 * (n / 256) + i / 256];
  }
  __global__ void gather(const int *from, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    y[i] = x[from[i]];
  }
  __global__ void chain(const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
    for (int k = 0; k < 500; k++) v = v * v * 0.5f + 0.25f;
    y[i] = v;
  }
  __global__ void count(const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    atomicAdd(y + i % 4096, x[i]);
  }
params: {n: [2**16, 2**20, 2**23, 2**26]}
buffers: {x: n, y: n, from: {count: n, fill: permutation}}
threads: n
check: off
variants:
  saxpy: {kernel: saxpy}
  small-blocks: {kernel: saxpy, block: 64}
  debug: {kernel: saxpy, flags: -G}
  strided: {kernel: strided}
  gather: {kernel: gather}
  chain: {kernel: chain}
  count: {kernel: count}
