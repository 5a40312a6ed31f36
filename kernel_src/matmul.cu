// C = A B for square, row-major matrices, two ways. n is a multiple of 64.

__global__ void naive(int n, const float *a, const float *b, float *c) {
    int row = blockIdx.y * 16 + threadIdx.y, column = blockIdx.x * 16 + threadIdx.x;
    float sum = 0;
    for (int k = 0; k < n; k++)
        sum += a[row * n + k] * b[k * n + column];
    c[row * n + column] = sum;
}

// A block of 16 x 16 threads makes a tile of C, and each thread EACH x EACH elements of it.
template <int EACH> __global__ void tiled(int n, const float *a, const float *b, float *c) {
    constexpr int SIDE = 16 * EACH;
    __shared__ float as[SIDE][16], bs[16][SIDE];
    int x = threadIdx.x, y = threadIdx.y, top = blockIdx.y * SIDE, left = blockIdx.x * SIDE;
    float sums[EACH][EACH] = {};
    for (int first = 0; first < n; first += 16) {
        for (int i = 0; i < EACH; i++) {
            as[y + 16 * i][x] = a[(top + y + 16 * i) * n + first + x];
            bs[y][x + 16 * i] = b[(first + y) * n + left + x + 16 * i];
        }
        __syncthreads();
        for (int k = 0; k < 16; k++)
            for (int i = 0; i < EACH; i++)
                for (int j = 0; j < EACH; j++)
                    sums[i][j] += as[y + 16 * i][k] * bs[k][x + 16 * j];
        __syncthreads();
    }
    for (int i = 0; i < EACH; i++)
        for (int j = 0; j < EACH; j++)
            c[(top + y + 16 * i) * n + left + x + 16 * j] = sums[i][j];
}
