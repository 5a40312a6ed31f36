name: architecture targets
about: >
  sm_XX is machine code for one family of GPUs, and compute_XX is PTX that the driver compiles.
  Which of these can this GPU run, and what does each cost?
source: ../kernel_src/blur.cu
params: {side: 2048}
buffers: {in: side**2, out: side**2}
block: [32, 8]
threads: [side, side]
sweep:
  arch: [native, compute_75, compute_90, sm_75, sm_120]
