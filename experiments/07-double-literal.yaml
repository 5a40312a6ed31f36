name: a stray double
about: In C, 2.9 is a double and 2.9f a float. What does the missing letter cost?
source: ../kernel_src/logistic.cu
params: {n: 2**20, turns: 512}
buffers: {in: n, out: n}
threads: n
variants:
  float: {defines: {RATE: 2.9f}}
  double: {defines: {RATE: 2.9}}
