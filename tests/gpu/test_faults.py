"""A trial's fault is that row's status, and the other rows finish."""

import gpu_harness

FAULTY = """
code: |
  #include <assert.h>
  __global__ void k(int n, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    if (MODE == 1) y[(1LL << 40) + i] = 1;
    if (MODE == 2) for (long long start = clock64(); clock64() - start < 8000000000LL;) {}
    if (MODE == 3) assert(i != 77);
    y[i] = x[i] + 1;
  }
params: {n: 4096}
buffers: {x: n, y: n}
threads: n
defines: {MODE: 0}
measure: {timeout: 500ms}
"""


class Faults(gpu_harness.Case):
    def test_crash_and_hang_keep_the_other_rows(self):
        variants = "variants: {a: , crash: {defines: {MODE: 1}}, hang: {defines: {MODE: 2}},"
        rows = self.rows(FAULTY + variants + " assert: {defines: {MODE: 3}}, z: -G}", status=1)
        self.assertEqual(
            self.statuses(rows),
            {"a": "ok", "crash": "crashed", "hang": "timed_out", "assert": "crashed", "z": "ok"},
        )
        self.assertIn("illegal address", rows["crash"]["message"])
        self.assertIn("measure.timeout", rows["hang"]["message"])
        self.assertIn("i != 77", rows["assert"]["message"])
        self.assertEqual(rows["z"]["check"]["outcome"], "identical")
        self.assertGreater(rows["z"]["versus"]["ratio"], 0)
        self.assertIsNone(rows["crash"]["run"])

    def test_a_crashed_baseline_leaves_the_rest_unchecked(self):
        rows = self.rows(FAULTY + "variants: {crash: {defines: {MODE: 1}}, good: }", status=1)
        self.assertEqual(rows["good"]["status"], "ok")
        self.assertEqual(rows["good"]["check"]["outcome"], "unchecked")
        self.assertIsNone(rows["good"]["versus"]["ratio"])

    def test_too_many_resources_names_the_registers_and_the_largest_block(self):
        rows = self.rows(
            """
            code: |
              __global__ void k(int turns, float *x) {
                float v[100];
              #pragma unroll
                for (int j = 0; j < 100; j++) v[j] = x[j * 1024 + threadIdx.x];
                for (int t = 0; t < turns; t++)
              #pragma unroll
                  for (int j = 0; j < 100; j++) v[j] = v[j] * 0.5f + v[(j + 3) % 100] * 0.5f;
              #pragma unroll
                for (int j = 0; j < 100; j++) x[j * 1024 + threadIdx.x] = v[j];
              }
            params: {turns: 2}
            buffers: {x: 102400}
            grid: 1
            variants: {big: {block: 1024}, shared: {shared: 2**20}, fits: {shared: 50 * 1024}}
            """,
            status=1,
        )
        self.assertEqual(
            self.statuses(rows), {"big": "launch_failed", "shared": "launch_failed", "fits": "ok"}
        )
        registers = rows["big"]["code"]["registers"]
        self.assertRegex(
            rows["big"]["message"], f"{registers} registers.*largest block that fits is [1-9]"
        )
        self.assertIn("too much shared memory", rows["shared"]["message"])

    def test_a_case_that_does_not_fit_is_skipped(self):
        text = (
            gpu_harness.SAXPY.replace("y: n", "y: size")
            + "params: {n: 1024, a: 2, size: [2**40, 1024]}"
        )
        huge, small = self.document(text)["results"]
        self.assertEqual((huge["status"], small["status"]), ("skipped", "ok"))
        self.assertRegex(huge["message"], r"need \d+ bytes")
        self.document(text, "--set", "size=2**40", status=3)

    def test_an_arch_that_cannot_run_is_only_compiled(self):
        other = (
            "sm_75" if gpu_harness.machine()["gpus"][0]["device"]["capability"] != 75 else "sm_90"
        )
        rows = self.rows(FAULTY + f"variants: {{native: , other: {{arch: {other}}}}}")
        self.assertEqual(self.statuses(rows), {"native": "ok", "other": "compiled"})
        self.assertIsNone(rows["other"]["load"])

    def test_ptx_newer_than_the_driver_is_explained(self):
        self.write(
            "k.ptx",
            ".version 99.0\n.target sm_75\n.address_size 64\n.visible .entry k() { ret; }\n",
        )
        row = self.rows("module: k.ptx", status=1)["default"]
        self.assertEqual(row["status"], "load_failed")
        self.assertRegex(row["message"], r"99\.0.*CUDA \d+\.\d")

    def test_a_device_that_is_not_there_is_refused(self):
        done = self.jitscope("run", self.write("e.yaml", FAULTY), "--device", "99", status=3)
        self.assertIn("no device 99", done.stderr)


if __name__ == "__main__":
    gpu_harness.main()
