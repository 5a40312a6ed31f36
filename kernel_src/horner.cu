// A polynomial by Horner's rule: a multiply and an add for each coefficient.
constexpr int kDegree = 256;
__constant__ float coefficients[kDegree];

__global__ void horner(int n, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float at = x[i], sum = 0;
#pragma unroll
  for (int k = 0; k < kDegree; k++) sum = sum * at + coefficients[k];
  y[i] = sum;
}
