// A 5x5 box blur, written with small helper functions as real code is.
__device__ int clamp_to(int value, int limit) { return min(max(value, 0), limit - 1); }

__device__ float pixel(const float *image, int side, int x, int y) {
  return image[clamp_to(y, side) * side + clamp_to(x, side)];
}

__global__ void blur(int side, const float *in, float *out) {
  int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
  if (x >= side || y >= side) return;
  float sum = 0;
  for (int dy = -2; dy <= 2; dy++)
    for (int dx = -2; dx <= 2; dx++) sum += pixel(in, side, x + dx, y + dy);
  out[y * side + x] = sum * (1.0f / 25);
}
