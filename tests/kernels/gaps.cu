// Requests that waste sectors: because a branch turns threads off, or because of their addresses.
#define INDEX (blockIdx.x * blockDim.x + threadIdx.x)

extern "C" {
__global__ void whole(const float *x, float *y) { y[INDEX] = x[INDEX]; }

__global__ void in_turns(const float *x, float *y) {
  float v = x[INDEX];
  for (int turn = 0; turn < 4; turn++)
    if (int(4 * v) == turn) ((volatile float *)y)[INDEX] = v + turn; // divergence
}

__global__ void one_in_four(const float *x, float *y) {
  if (threadIdx.x % 4 == 0) y[INDEX] = x[INDEX]; // divergence
}

__global__ void one_warp_in_eight(const float *x, float *y) {
  float v = ((const volatile float *)x)[INDEX];
  if (threadIdx.x < 32) y[blockIdx.x * 256 + threadIdx.x * 8] = v; // uncoalesced
}

__global__ void half_gather(const float *x, float *y) {
  if (threadIdx.x % 32 >= 16) return;
  float4 v = ((const float4 *)x)[INDEX * 2654435761u >> 9]; // uncoalesced
  if (v.x + v.y + v.z + v.w < 0) y[0] = 1;
}
}
