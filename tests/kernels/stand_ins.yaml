about: Each case is a kernel, built with the real headers and with jitscope's stand-ins.
source: stand_ins.cu
kernel: $name
params: {name: [pointers, mathematics, layouts, byte_order], n: 4096}
buffers: {x: 4 * n, y: 10 * n}
threads: n
variants:
  real: {compiler: nvcc, flags: --expt-relaxed-constexpr}
  stand-in:
