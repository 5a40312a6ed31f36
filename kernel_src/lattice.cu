// Each thread relaxes a ring of 48 values, all of which it wants in registers.
constexpr int kRing = 48;

__global__ void lattice(int n, int sweeps, const float *in, float *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  float ring[kRing];
#pragma unroll
  for (int k = 0; k < kRing; k++) ring[k] = in[k * n + i];
#pragma unroll 1
  for (int sweep = 0; sweep < sweeps; sweep++)
#pragma unroll
    for (int k = 0; k < kRing; k++) ring[k] = 0.75f * ring[k] + 0.25f * ring[(k + 7) % kRing];
#pragma unroll
  for (int k = 0; k < kRing; k++) out[k * n + i] = ring[k];
}
