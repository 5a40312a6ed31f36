// Every kind of instruction that the mix counts, and every way of using registers and memory.
// It is compiled and never run.
#include <cuda_fp16.h>

__constant__ float table[4] = {1, 2, 3, 4};
__device__ int counters[8];

__device__ __noinline__ float callee(float x) { return x * table[1] + 3; }

template <class T> __device__ void copy(void *to, const void *from) {
    static_cast<T *>(to)[threadIdx.x] = static_cast<const T *>(from)[threadIdx.x];
}

__device__ void accesses(char **to, char *out, const char *in) {
    copy<char>(out, in);
    copy<short>(out + 1024, in + 1024);
    copy<int>(out + 2048, in + 2048);
    copy<double>(out + 4096, in + 4096);
    copy<float4>(out + 8192, in + 8192);
    copy<float2>(to[0], to[1]);  // generic: these may point anywhere
#if __CUDA_ARCH__ >= 800
    asm volatile("cp.async.ca.shared.global [%0], [%1], 4;" ::"r"(threadIdx.x), "l"(in));
    asm volatile("cp.async.ca.shared.global [%0], [%1], 8;" ::"r"(threadIdx.x), "l"(in));
    asm volatile("cp.async.cg.shared.global [%0], [%1], 16;" ::"r"(threadIdx.x), "l"(in));
#endif
#if __CUDA_ARCH__ >= 1000
    long a, b, c, d;
    asm volatile("ld.global.v4.b64 {%0, %1, %2, %3}, [%4];"
                 : "=l"(a), "=l"(b), "=l"(c), "=l"(d)
                 : "l"(in));
    asm volatile("st.global.v4.b64 [%4], {%0, %1, %2, %3};" ::"l"(a), "l"(b), "l"(c), "l"(d),
                 "l"(out));
#endif
}

__device__ float arithmetic(float x, double y, int n, __half2 *h) {
    h[0] = __hfma2(h[1], h[2], __hadd2(h[3], __hmul2(h[4], __float2half2_rn(x))));
    n = __popc(n) + __clz(n) * abs(n) + min(n, 7) + (n >> 3) / n + __brev(n);
    float fast = __sinf(x) + __cosf(x) + __expf(x) + __logf(x) + rsqrtf(x) + __fdividef(1, x);
    return fast + sinf(x) / fmaxf(x, 2) + float(x * y + sqrt(y)) + floorf(x) + n + int(x);
}

__device__ float tensor(unsigned a) {
    float d[4] = {};
#if __CUDA_ARCH__ >= 750
    asm volatile("ldmatrix.sync.aligned.m8n8.x1.shared.b16 {%0}, [%0];" : "+r"(a));
    asm volatile("mma.sync.aligned.m16n8k8.row.col.f32.f16.f16.f32 {%0, %1, %2, %3}, {%4, %4}, "
                 "{%4}, {%0, %1, %2, %3};"
                 : "+f"(d[0]), "+f"(d[1]), "+f"(d[2]), "+f"(d[3])
                 : "r"(a));
#endif
    return d[0] + d[1] + d[2] + d[3];
}

extern "C" __global__ void zoo(float *x, double y, int n, __half2 *h, char **to, char *out,
                               const char *in) {
    __shared__ float tile[101];
    float kept[40];
    for (int i = 0; i < 40; i++)
        kept[i] = x[i * n];
    tile[threadIdx.x] = arithmetic(x[0], y, n, h);
    __syncthreads();
    accesses(to, out, in);
    atomicAdd(&tile[n], tensor(n));
    atomicAdd(&counters[n], atomicCAS(counters, n, 1));
    float indexed[8] = {x[1], x[2], x[3], x[4]};
    indexed[n & 7] = callee(tile[n + 1]);
    for (int i = 0; i < 40; i++)
        x[i] = kept[i] * indexed[threadIdx.x & 7];
}
