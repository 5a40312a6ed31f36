name: two machines disagree
about: >
  The same program is slower on a colleague's machine. Is that a debug build, PTX that their driver
  compiles, or the driver and GPU themselves? Run this on both with --json, and compare the files.
source: ../kernel_src/series.cu
params: {n: 2**20, terms: 32}
buffers: {x: n, y: n}
threads: n
variants:
  release:
  debug: -G
  jit: {arch: compute_75}
