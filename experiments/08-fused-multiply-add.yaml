name: fused multiply-add
about: >
  The compiler fuses a * b + c into one instruction that rounds once, so a GPU's results can differ
  from a CPU's. What does it cost to turn that off?
source: ../kernel_src/horner.cu
params: {n: 2**22}
buffers: {x: n, y: n}
symbols: {coefficients: {random: [-1, 1]}}
threads: n
variants:
  fused:
  separate: --fmad=false
