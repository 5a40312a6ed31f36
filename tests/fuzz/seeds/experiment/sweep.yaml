version: 1
name: sweep
source: source/kernel.cu
kernel: k<float, $BLOCK>
params: {n: [4, 2**3], m: n * 2}
args: {a: [1.5, 2]}
buffers:
  x: {count: n, fill: {expr: "i * 7 % n"}, seed: 3, output: true}
  y: {count: m, type: u8, fill: {random: [0, 9]}, compare: sorted}
block: [BLOCK, 1]
threads: [ceil_div(m, 2), 1]
work: {bytes: 8 * n, flops: 1e6}
sweep: {defines: {BLOCK: [8, 16]}, arch: [SM_90, compute_75]}
where: BLOCK <= sm_count
variants:
  release:
  debug: -G "-DX=${n + 1}"
  old: &old {compiler: nvrtc-12.1, loading: eager, jit_cache: warm, include: [source]}
  older: {<<: *old, sweep: {shared: [0, 1_024]}, cooperative: true, check: off}
baseline: {variant: release}
measure: {precision: 1%, threshold: 2%, max_time: 1s, timeout: 10s, startup: 3, metric: load}
