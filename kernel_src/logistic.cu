// Iterates x = rate * x * (1 - x): very little work for each turn of the loop.
#ifndef UNROLL
#define UNROLL 8
#endif
#ifndef RATE
#define RATE 2.9f
#endif
constexpr int kUnroll = UNROLL;

__global__ void logistic(int n, int turns, const float *in, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float x = in[i];
#pragma unroll kUnroll
  for (int turn = 0; turn < turns; turn++) x = RATE * x * (1 - x);
  out[i] = x;
}
