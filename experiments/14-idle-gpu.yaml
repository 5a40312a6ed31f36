name: the idle GPU
about: Why is the GPU idle between a hundred small kernels, and what gives it the time back?
source: ../kernel_src/saxpy.cu
params: {n: 1024, a: 0.01}
buffers: {x: n, y: n}
threads: n
steps:
  - repeat: 100
    steps: [{kernel: saxpy}]
variants:
  stream:
  graph: {launch: graph}
  sync: {launch: sync}
