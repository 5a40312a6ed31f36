name: the slow first call
about: >
  Why is the first call of a kernel slow, and why does the delay move to another kernel when you
  swap their order? One kernel of sixteen is loaded in four ways, each also in fresh processes.
source: ../kernel_src/library.cu
kernel: wave0
params: {n: 2**16}
buffers: {x: n, y: n}
threads: n
measure: {metric: load, startup: 9}
variants:
  cubin-lazy:
  cubin-eager: {loading: eager}
  ptx-miss: {arch: compute_75}
  ptx-hit: {arch: compute_75, jit_cache: warm}
