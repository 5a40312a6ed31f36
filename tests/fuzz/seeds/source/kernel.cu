struct Shape { int dims[2]; bool flip; float2 offset; };
__constant__ float table[4] = {1, 2, 3, 4};
__device__ __noinline__ float look_up(int i) { return table[i & 3]; }
extern "C" __global__ void scale(Shape shape, const float *x, float4 *y) {
    __shared__ float tile[32];
    for (int i = threadIdx.x; i < shape.dims[0]; i += 1024)
        tile[i] = x[i] * look_up(i);
    y->x = tile[shape.flip];
}
namespace ns { template <int N> __global__ void empty() {} template __global__ void empty<2>(); }
