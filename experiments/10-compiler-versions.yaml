name: compiler versions
about: Do two releases of NVRTC, and nvcc, make the same code from the same source?
source: ../kernel_src/transpose.cu
params: {side: 4096}
buffers: {in: side**2, out: side**2}
block: [32, 8]
grid: [side / 32, side / 32]
sweep:
  compiler: [nvrtc, nvrtc-12.1, nvcc]
