// Four ways to write out = 2 * in, with four neighbouring elements to a thread.
__device__ size_t first_element() { return 4 * size_t(blockIdx.x * blockDim.x + threadIdx.x); }

// out may overlap in, so each store has to come before the next load.
__global__ void plain(const float *in, float *out) {
  size_t i = first_element();
  for (int k = 0; k < 4; k++) out[i + k] = 2 * in[i + k];
}

// No overlap: the loads may go first. The compiler still knows of only 4-byte alignment.
__global__ void restricted(const float *__restrict__ in, float *__restrict__ out) {
  size_t i = first_element();
  for (int k = 0; k < 4; k++) out[i + k] = 2 * in[i + k];
}

// No overlap, and a promise of 16-byte alignment.
__global__ void aligned(const float *__restrict__ in, float *__restrict__ out) {
  in = (const float *)__builtin_assume_aligned(in, 16);
  out = (float *)__builtin_assume_aligned(out, 16);
  size_t i = first_element();
  for (int k = 0; k < 4; k++) out[i + k] = 2 * in[i + k];
}

// The type itself carries the alignment.
__global__ void vector(const float4 *in, float4 *out) {
  int i = blockIdx.x * blockDim.x + threadIdx.x;
  float4 v = in[i];
  out[i] = make_float4(2 * v.x, 2 * v.y, 2 * v.z, 2 * v.w);
}
