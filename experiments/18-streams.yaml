name: streams
about: When do two streams finish sooner than one?
code: |
  __global__ void iterate(float *x) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float value = x[i];
    for (int step = 0; step < 20000; step++) value = value * 0.9999f + 1e-4f;
    x[i] = value;
  }
params: {blocks: [16, 4096]}
buffers: {a: 256 * blocks, b: 256 * blocks}
grid: blocks
measure: {timer: device}
variants:
  one-stream:
    steps: &both [{kernel: iterate, args: {x: a}}, {kernel: iterate, args: {x: b}}]
  two-streams:
    steps: [{parallel: *both}]
