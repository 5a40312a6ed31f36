name: the slow start
about: Why does a program that runs one tiny kernel take so long? Each phase is timed in fresh processes.
source: ../kernel_src/saxpy.cu
params: {n: 2**20, a: 2.0}
buffers: {x: n, y: n}
threads: n
measure: {metric: startup, startup: 7}
variants:
  lazy:
  eager: {loading: eager}
