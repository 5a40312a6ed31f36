name: after the toolkit upgrade
about: Did the new toolkit slow my pipeline, and does a graph remove the gap?
source: ../kernel_src/diffusion.cu
params: {n: 2**16}
buffers: {a: n, b: n}
threads: n
steps:
  - upload: a
  - repeat: 25
    steps:
      - {kernel: diffuse, args: {from: a, to: b}}
      - {kernel: diffuse, args: {from: b, to: a}}
  - download: a
sweep:
  compiler: [nvrtc, nvrtc-12.1]
  launch: [stream, graph]
