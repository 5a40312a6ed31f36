// Transposes through a TILE x TILE square of shared memory. A block is TILE x ROWS threads, and
// PAD extra columns decide whether a column of the square falls in one bank.
#ifndef TILE
#define TILE 32
#endif
#ifndef ROWS
#define ROWS 8
#endif
#ifndef PAD
#define PAD 1
#endif

__global__ void transpose(int side, const float *in, float *out) {
  __shared__ float square[TILE][TILE + PAD];
  int left = blockIdx.x * TILE, top = blockIdx.y * TILE;
  for (int row = 0; row < TILE; row += ROWS)
    square[row + threadIdx.y][threadIdx.x] = in[(top + row + threadIdx.y) * side + left + threadIdx.x];
  __syncthreads();
  for (int row = 0; row < TILE; row += ROWS)
    out[(left + row + threadIdx.y) * side + top + threadIdx.x] = square[threadIdx.x][row + threadIdx.y];
}
