# Format 1, with nearly every key. Every later release must read this file as it is.
version: 1
name: format 1
about: A stored sample.
code: |
  __constant__ float table[2];
  template <class T> __global__ void add(int n, T by, const T *in, T *out, int *index) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (i < n) out[i] = in[index[i]] + by * STEP + table[i % 2];
  }
kernel: add<$T>
flags: [-lineinfo]
include: .
arch: native
compiler: nvrtc
params: {n: [2**10, 2048], T: float, by: 0.5}
buffers:
  x: {count: n, type: f32, fill: {random: [-1, 1]}, seed: 3}
  y: {count: n, fill: zeros, output: true, compare: each}
  z: {count: n, fill: {expr: "i * 7 % n"}, compare: off}
  index: {count: n, fill: permutation}
block: 128
threads: n
shared: 0
cooperative: false
args: {in: x, out: y}
symbols: {table: [1, 2]}
loading: lazy
jit_cache: cold
cache: warm
check: {rtol: 1e-5, atol: 0, reference: plain}
work: {bytes: 12 * n, flops: 3 * n}
sweep:
  defines: {STEP: [1, 2]}
where: STEP == 1
variants:
  plain:
  debug: -G
  wide: {grid: 2, block: n / 2, where: null, check: off}
  pipeline:
    launch: graph
    steps:
      - {upload: x, host: pageable}
      - {repeat: 2, steps: [{kernel: add<$T>}]}
      - {copy: y, to: z}
      - {download: z}
baseline: {variant: plain}
measure: {precision: 1%, threshold: 2%, max_time: 1s, timeout: 10s, startup: 0, metric: run}
