name: saxpy
about: What do three common options do to the simplest of kernels?
source: ../kernel_src/saxpy.cu
params: {n: 2**24, a: 2.0}
buffers: {x: n, y: n}
threads: n
variants:
  release:
  debug: -G
  vectorized: --extra-device-vectorization
  old-ptx: {arch: compute_75}
