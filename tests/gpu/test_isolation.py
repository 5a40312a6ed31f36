"""Neither another trial nor another process changes a trial's figures."""

import subprocess
import sys

import gpu_harness

SETTLE = """
code: |
  __global__ void settle(float *y, float *other) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = y[i];
    for (int steps = v * STEPS; steps > 0; steps--) v *= 0.9f;
    y[i * PITCH] = v < 1e-9f ? 0 : 1;
  }
buffers: {y: {count: 2**17, fill: {random: [0.5, 1]}}, other: 2**19}
threads: 2**17
defines: {STEPS: 4000, PITCH: 1}
variants:
  first:
  stray: {defines: {PITCH: 3}}
  later: {defines: {STEPS: 4001}}
"""

HEAP = """
code: |
  __global__ void grow(float *y) {
    float *scratch = (float *)malloc(16384);
    y[threadIdx.x] = scratch ? 1 + threadIdx.x : 0;
    for (long long start = clock64(); scratch && clock64() - start < 4000000;) {}
    if (scratch) *(volatile float *)scratch = 1;
    if (FREES) free(scratch);
  }
buffers: {y: 128}
grid: 1
block: 128
sweep: {defines: {FREES: [1, 0]}}
"""

# The driver cannot know how deep a recursion goes, so it has only the default stack.
STACK = """
code: |
  __device__ __noinline__ int down(volatile int *above, int depth) {
    volatile int here[16];
    here[depth % 16] = *above;
    return depth ? down(here + depth % 16, depth - 1) + here[depth % 16] : 0;
  }
  __global__ void deep(int *y) { *y = down(y, 100); }
  __global__ void wide(int *y) {
    volatile int all[4096];
    for (int i = 0; i < 4096; i++) all[i] = i;
    *y = all[*y];
  }
buffers: {y: {count: 1, fill: 7}}
grid: 1
block: 1
check: off
"""

CHAIN = """
code: |
  __global__ void chain(float *y) {
    float v = y[threadIdx.x];
    for (int k = 0; k < 20000000; k++) v = v * 0.5f + 0.25f;
    y[threadIdx.x] = v;
  }
buffers: {y: 256}
grid: 1
check: off
measure: {precision: 0.0001%, max_time: 700ms}
"""

# It is busy for 0.2 s and rests for 0.25 s, which is less than ten samples take, until it is told.
NEIGHBOUR = r"""
import ctypes, select, sys
cu = ctypes.CDLL("libcuda.so.1")
context, module, kernel = (ctypes.c_void_p() for _ in range(3))
cu.cuInit(0)
cu.cuDevicePrimaryCtxRetain(ctypes.byref(context), 0)
cu.cuCtxSetCurrent(context)
cu.cuModuleLoadData(ctypes.byref(module), b'''.version 6.0
.target sm_50
.address_size 64
.entry busy() {
  .reg .u64 end, now; .reg .pred going;
  mov.u64 end, %globaltimer; add.u64 end, end, 200000000;
  AGAIN: mov.u64 now, %globaltimer; setp.lt.u64 going, now, end; @going bra AGAIN;
}''')
cu.cuModuleGetFunction(ctypes.byref(kernel), module, b"busy")
print("ready", flush=True)
while not select.select([sys.stdin], [], [], 0.25)[0]:
    assert cu.cuLaunchKernel(kernel, 1, 1, 1, 1, 1, 1, 0, None, None, None) == 0
    cu.cuCtxSynchronize()
"""


class Isolation(gpu_harness.Case):
    def test_a_stray_write_reaches_no_other_trial(self):
        rows = self.rows(SETTLE, status=1)
        self.assertIn(rows["stray"]["status"], ("wrong", "crashed"))
        self.assertEqual(rows["later"]["check"]["outcome"], "identical")
        self.assertNear(rows["later"]["versus"]["ratio"], 1, plus=0.02)
        alone = self.rows(SETTLE, "--only", "first")["first"]
        self.assertNear(rows["first"]["run"]["ns"], alone["run"]["ns"], share=0.02)

    def test_what_a_launch_leaks_of_the_heap_is_there_for_the_next(self):
        frees, leaks = self.document(HEAP)["results"]
        self.assertGreaterEqual(frees["check"]["launches"], 17)
        self.assertEqual(leaks["check"]["outcome"], "identical")
        self.assertIn("does not free", leaks["message"])
        self.assertNear(leaks["versus"]["ratio"], 1, plus=0.15)
        alone = self.rows(HEAP, "--set", "sweep.defines.FREES=[0]")
        (alone,) = alone.values()
        self.assertNear(alone["run"]["ns"], leaks["run"]["ns"], share=0.15)

    def test_one_trials_stack_is_not_lent_to_the_next(self):
        alone = self.rows(STACK + "variants: {deep: {kernel: deep}}", status=1)
        both = self.rows(STACK + "variants: {wide: {kernel: wide}, deep: {kernel: deep}}", status=1)
        self.assertEqual(self.statuses(both), {"wide": "ok", "deep": alone["deep"]["status"]})

    def test_a_process_that_is_busy_for_part_of_the_run_is_noticed(self):
        quiet = self.document(CHAIN)
        self.assertEqual(quiet["warnings"], [])
        with subprocess.Popen(
            [sys.executable, "-c", NEIGHBOUR], stdin=subprocess.PIPE, stdout=subprocess.PIPE
        ) as neighbour:
            neighbour.stdout.readline()
            shared = self.document(CHAIN, timeout=30)
        self.assertRegex(" ".join(shared["warnings"]), "Another process .* taken again")
        before, after = (document["results"][0]["run"] for document in (quiet, shared))
        self.assertNear(after["p95_ns"], before["ns"], share=0.02)


if __name__ == "__main__":
    gpu_harness.main()
