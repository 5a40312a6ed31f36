// The first terms of a Fourier series: a sine and a division for each.
__global__ void series(int n, int terms, const float *x, float *y) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float angle = x[i], sum = 0;
#pragma unroll 1
  for (int k = 1; k <= terms; k++) {
    float wave = sinf(k * angle);
    sum += wave / (k + angle);
  }
  y[i] = sum;
}
