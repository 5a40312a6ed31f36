about: Each variant but the first is named for its cause.
source: gaps.cu
buffers: {x: 2**25, y: 2**25}
threads: 2**25
block: 256
check: off
measure: {max_time: 30ms}
variants:
  whole: {kernel: whole}
  divergence-turns: {kernel: in_turns}
  divergence-quarter: {kernel: one_in_four}
  uncoalesced-one-warp: {kernel: one_warp_in_eight}
  uncoalesced-gather: {kernel: half_gather}
