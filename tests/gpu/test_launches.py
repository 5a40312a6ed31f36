"""Clusters, tensor maps, textures, surfaces, pointers, structs and limits on a real GPU.

Each variant says what it should come to, and a failure lists every one that did not.
"""

import gpu_harness

IMAGES = """
code: |
  #include <cuda_fp8.h>
  #define I (blockIdx.x * 256 + threadIdx.x)
  typedef cudaTextureObject_t Texture;
  typedef cudaSurfaceObject_t Surface;
  struct Row { char on; const float *from; float3 gain; };
  struct Job { char mode; const Row *rows; float *y; };
  __global__ void plain(const float *x, float *y) { y[I] += x[I]; }
  __global__ void fetch(Texture t, float *y) { y[I] += tex1Dfetch<float>(t, I); }
  __global__ void t1(Texture t, float *y) { y[I] += tex1D<float>(t, I + 0.5f); }
  __global__ void t2(Texture t, float *y) { y[I] += tex2D<float>(t, I % 20 + .5f, I / 20 + .5f); }
  __global__ void t3(Texture t, float *y) { y[I] += tex3D<float>(t, I % 20, I / 20 % 8, I / 160); }
  __global__ void pairs(Texture t, float *y) {
    float2 v = tex1D<float2>(t, (I / 2 + 0.5f) / 1280 + 1);
    y[I] += I % 2 ? v.y : v.x;
  }
  __global__ void s1(const float *x, Surface s) {
    surf1Dwrite(surf1Dread<float>(s, 4 * I) + x[I], s, 4 * I);
  }
  __global__ void s2(const float *x, Surface s, int gain) {
    int u = I % 20 * 4, v = I / 20;
    surf2Dwrite(surf2Dread<float>(s, u, v) + gain * x[I], s, u, v);
  }
  __global__ void s3(const float *x, Surface s) {
    int u = I % 20 * 4, v = I / 20 % 8, w = I / 160;
    surf3Dwrite(surf3Dread<float>(s, u, v, w) + x[I], s, u, v, w);
  }
  __global__ void batched(const float *const *from, float **to) {
    to[blockIdx.x][threadIdx.x] += from[blockIdx.x][threadIdx.x];
  }
  __global__ void structs(Job job) {
    Row row = job.rows[blockIdx.x];
    if (job.mode == 3 && row.on) job.y[I] += row.gain.y * row.from[threadIdx.x];
  }
  __global__ void fp8(const __nv_fp8_e4m3 *a, const __nv_fp8_e5m2 *b, const float *x, float *y) {
    if (fabsf(float(a[I])) < 8 && fabsf(float(b[I])) < 8) y[I] += x[I];
  }
params: {gain: 1}
buffers:
  x: {count: 2560, type: f32}
  y: {count: 2560, type: f32}
  a: 2560
  b: 2560
  from: {count: 10, fill: {pointers: x + 256 * i}}
  to: {count: 10, fill: {pointers: y + 256 * i}}
  rows: {items: 10, fill: {fields: {on: 1, from: x + 256 * i, gain: [0, 1, 0]}}}
grid: 10
measure: {max_time: 20ms}
variants:
  reference: {kernel: plain}
  right-fetch: {kernel: fetch, args: {t: {texture: x}}}
  right-t1: {kernel: t1, args: {t: {texture: x, size: 2560}}}
  right-t2: {kernel: t2, args: {t: {texture: x, size: [20, 128], filter: linear}}}
  right-t3: {kernel: t3, args: {t: {texture: x, size: [20, 8, 16], edge: border}}}
  right-pairs: {kernel: pairs, args: {t: {texture: x, channels: 2, edge: wrap, normalized: true}}}
  right-s1: {kernel: s1, args: {s: {surface: y}}}
  right-s2: {kernel: s2, args: {s: {surface: y, size: [20, 128]}}}
  wrong-s2: {kernel: s2, args: {gain: 2, s: {surface: y, size: [20, 128]}}}
  right-s3: {kernel: s3, args: {s: {surface: y, size: [20, 8, 16]}}}
  right-batched: {kernel: batched}
  right-structs: {kernel: structs, args: {job: {mode: 3}}}
  right-fp8: {kernel: fp8}
"""

HOPPER = """
code: |
  #include <cuda.h>
  #include <cuda_bf16.h>
  #define I (blockIdx.x * 512 + threadIdx.x)
  __device__ unsigned place() {
    unsigned rank;
    asm("mov.u32 %0, %%cluster_ctarank;" : "=r"(rank));
    return rank;
  }
  __global__ void plain(const __nv_bfloat16 *x, float *y) { y[I] = x[I]; }
  __global__ void ranked(unsigned size, const __nv_bfloat16 *x, float *y) {
    if (place() == blockIdx.x % size) y[I] = x[I];
  }
  __global__ void __cluster_dims__(4, 1, 1) fixed(const __nv_bfloat16 *x, float *y) {
    if (place() == blockIdx.x % 4) y[I] = x[I];
  }
  __device__ void load(const CUtensorMap *map, int swizzled, float *y) {
    __shared__ alignas(1024) __nv_bfloat16 tile[512];
    __shared__ alignas(8) unsigned long long barrier;
    unsigned to = __cvta_generic_to_shared(tile), bar = __cvta_generic_to_shared(&barrier);
    if (threadIdx.x == 0) {
      asm volatile("mbarrier.init.shared.b64 [%0], 1; fence.proxy.async;" ::"r"(bar) : "memory");
      asm volatile("mbarrier.arrive.expect_tx.shared.b64 _, [%0], 1024;" ::"r"(bar) : "memory");
      asm volatile("cp.async.bulk.tensor.3d.shared::cluster.global.mbarrier::complete_tx::bytes"
                   " [%0], [%1, {%2, %2, %3}], [%4];"
                   ::"r"(to), "l"(map), "r"(0), "r"(blockIdx.x), "r"(bar) : "memory");
    }
    __syncthreads();
    for (unsigned done = 0; !done;)
      asm volatile("{.reg .pred p; mbarrier.try_wait.parity.shared.b64 p, [%1], 0;"
                   " selp.u32 %0, 1, 0, p;}" : "=r"(done) : "r"(bar) : "memory");
    y[I] = tile[threadIdx.x ^ swizzled * (threadIdx.x / 64 * 8)];
  }
  __global__ void by_value(const __grid_constant__ CUtensorMap map, float *y) { load(&map, 1, y); }
  __global__ void by_pointer(const CUtensorMap *map, float *y) { load(map, 0, y); }
buffers: {x: {count: 2**14, type: bf16}, y: 2**14}
grid: 32
block: 512
measure: {max_time: 20ms, timeout: 2s}
variants:
  reference: {kernel: plain}
  right-two: {kernel: ranked, cluster: 2, args: {size: 2}}
  right-sixteen: {kernel: ranked, cluster: 16, args: {size: 16}}
  right-graph: {steps: [{kernel: ranked, cluster: 8}], args: {size: 8}, launch: graph}
  wrong-none: {kernel: ranked, args: {size: 2}}
  right-fixed: {kernel: fixed}
  right-fixed-and-given: {kernel: fixed, cluster: 4}
  wrong-fixed: {kernel: fixed, cluster: 2}
  right-by-value:
    kernel: by_value
    args: {map: {tensor_map: x, size: [64, 8, 32], box: [64, 8, 1], swizzle: 128B}}
  right-by-pointer:
    kernel: by_pointer
    args: {map: {tensor_map: x, size: [64, 8, 32], stride: [128, 1024], box: [64, 8, 1]}}
"""

LIMITS = """
code: |
  __device__ __noinline__ int down(int n) {
    volatile int pad[16];
    pad[n % 16] = 1;
    return n ? down(n - 1) + pad[n % 16] : 0;
  }
  __global__ void plain(int depth, int *y) { *y = depth; }
  __global__ void deep(int depth, int *y) { *y = down(depth); }
  #ifdef BIG
  __global__ void big(int depth, int *y) {
    volatile char *room = (char *)malloc(32 << 20);
    *y = room ? room[0] = 1, depth : -1;
    free((void *)room);
  }
  #endif
params: {depth: 200}
buffers: {y: 1}
grid: 1
block: 1
measure: {max_time: 20ms}
variants:
  reference: {kernel: plain}
  right-heap: {kernel: big, flags: -DBIG, limits: {heap: 128MiB}}
  right-deep: {kernel: deep, limits: {stack: 32KiB}}
  wrong-shallow: {kernel: deep}
"""


def verdict(row):
    doubts = {"other-inputs", "biased", "unrepeatable"} & {one["rule"] for one in row["findings"]}
    if row["status"] in ("wrong", "crashed", "launch_failed"):
        return "wrong"
    agrees = row["status"] == "ok" and row["check"]["outcome"] in ("identical", "close")
    return "right" if agrees and not doubts else "neither"


class Launches(gpu_harness.Case):
    def hold(self, experiment):
        rows = self.rows(experiment, status=1)
        surprises = {
            name: (row["status"], row["message"], row["check"], row["findings"])
            for name, row in rows.items()
            if name != "reference" and verdict(row) != name.split("-")[0]
        }
        self.assertEqual(surprises, {})
        return rows

    def test_textures_surfaces_pointers_and_structs(self):
        self.hold(IMAGES)

    def test_clusters_and_tensor_maps(self):
        if gpu_harness.machine()["gpus"][0]["device"]["capability"] < 90:
            self.skipTest("needs sm_90")
        self.assertIn("__cluster_dims__", self.hold(HOPPER)["wrong-fixed"]["message"])

    def test_limits_hold_for_one_trial(self):
        self.assertIn("limits: {stack: ", self.hold(LIMITS)["wrong-shallow"]["message"])


if __name__ == "__main__":
    gpu_harness.main()
