about: |
  Steps.
code: __global__ void k() {}
params: {n: 4}
buffers: {x: {fill: {file: npy/f32.npy}}, y: {count: 4, type: f32, fill: [1, 2]}, z: {count: n, type: f32, fill: permutation}}
symbols: {table: iota}
args: [{i32: n}, [{f32: 1}, {f32: 2}], x, y]
grid: 1
steps:
  - {upload: x, host: pageable}
  - repeat: 3
    steps: [{kernel: k}, {copy: y, to: z}]
  - {download: y}
launch: graph
cache: warm
check: {rtol: 1e-3, atol: 0, expect: {y: npy/f32.npy}}
variants: {a: , b: {launch: sync}}
baseline: b
