"""Run times are true, and no figure depends on a variant's place in the file."""

import json
import statistics
import subprocess
import sys

import cupti_reference
import gpu_harness
from gpu_harness import SAXPY
from harness import ROOT

CHAIN = """
code: |
  __global__ void chain(int turns, const float *x, float *y) {
    int i = blockIdx.x * blockDim.x + threadIdx.x;
    float v = x[i];
  #pragma unroll 8
    for (int k = 0; k < turns; k++) v = v * 0.5f + ADDED;
    y[i] = v;
  }
params: {n: 2**20, turns: 4000}
buffers: {x: n, y: n}
threads: n
check: off
defines: {ADDED: 0.25f}
"""


TWO_TIMES = """
code: |
  __device__ unsigned long long now() {
    unsigned long long ns;
    asm volatile("mov.u64 %0, %%globaltimer;" : "=l"(ns));
    return ns;
  }
  __global__ void either() {
    unsigned long long start = now(), ns = __popcll(start * SALT) % 2 ? 100000 : 107000;
    while (now() - start < ns) {}
  }
threads: 1
block: 1
check: off
sweep: {defines: {SALT: [2654435761, 2246822519, 3266489917, 668265263]}}
"""


class Timing(gpu_harness.Case):
    def cupti(self, kind, n):
        script = ROOT / "tests/gpu/cupti_reference.py"
        cubin = self.folder / "kept/default.cubin"
        command = [
            sys.executable,
            "-B",
            script,
            gpu_harness.machine()["cupti"],
            cubin,
            kind,
            str(n),
        ]
        return json.loads(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)

    def test_short_and_long_kernels_agree_with_cupti(self):
        if not gpu_harness.machine()["cupti"]:
            self.skipTest("CUPTI is not installed")
        self.write("k.cu", cupti_reference.SOURCE)
        self.document("{source: k.cu, kernel: saxpy}", "--keep", "kept")
        results = self.document(ROOT / "bench/short.yaml")["results"]
        ours = {(r["variant"], r["case"]["n"]): r["run"]["ns"] for r in results}
        short, long = self.cupti("concurrent", 2**20), self.cupti("serial", 2**26)
        print("jitscope", ours, "concurrent at 2^20", short, "serial at 2^26", long)
        self.assertEqual({r["run"]["timer"] for r in results}, {"gated_events"})
        self.assertLessEqual(ours["empty", 2**20], max(1000, short["empty"] + 150))
        self.assertNear(ours["saxpy", 2**26], long["saxpy"], share=0.015)
        # CUPTI's own figure moves by 0.2 µs between programs.
        self.assertNear(ours["saxpy", 2**20], short["saxpy"], plus=500)

    def test_reversing_the_variants_moves_no_figure(self):
        variants = [
            "ptx75: {arch: compute_75}",
            "release:",
            "debug: -G",
            "ptx80: {arch: compute_80}",
        ]
        orders = [variants, variants[::-1]]
        runs = [[], []]
        for turn in range(10):
            text = SAXPY + "params: {n: 2**22, a: 2}\nvariants:\n  " + "\n  ".join(orders[turn % 2])
            runs[turn % 2].append(self.rows(text, "--fresh"))
        # Compile, load and first launch are single samples of host time, and as noisy as that is.
        # Noise only adds to them, whereas a cost of the place would be in the least too.
        noise = {
            "run": (0.03, 150),
            "compile": (0.2, 0),
            "load": (0.3, 10e3),
            "first_launch": (0.1, 4e3),
        }
        for name in runs[0][0]:
            for figure, (share, plus) in noise.items():
                forward, backward = (
                    min(rows[name][figure]["ns"] for rows in each) for each in runs
                )
                print(name, figure, forward, backward)
                with self.subTest(name=name, figure=figure):
                    self.assertNear(backward, forward, share, plus)

    def test_the_first_variant_loads_as_fast_as_the_last(self):
        loads = [
            [
                row["load"]["ns"]
                for row in self.rows(ROOT / "experiments/06-unrolling.yaml").values()
            ]
            for _ in range(3)
        ]
        print(loads)
        self.assertLess(statistics.median(each[0] / each[1] for each in loads), 1.4)

    def test_of_a_hundred_equal_variants_only_the_one_with_more_work_differs(self):
        variants = "".join(f"  v{i}: {{defines: {{ADDED: 0.{300 + i}f}}}}\n" for i in range(100))
        rows = self.rows(CHAIN + "variants:\n" + variants + "  more: {params: {turns: 4200}}\n")
        verdicts = {name: row["versus"] for name, row in rows.items() if row["versus"]}
        more = verdicts.pop("more")
        print("5% more work:", more, "others:", sorted({v["verdict"] for v in verdicts.values()}))
        self.assertEqual(more["verdict"], "slower")
        self.assertNear(more["ratio"], 1.05, plus=0.01)
        self.assertFalse([v for v in verdicts.values() if v["same_code"]])
        self.assertLessEqual({v["verdict"] for v in verdicts.values()}, {"same", "unclear"})

    def test_equal_short_variants_are_never_told_apart(self):
        values = ", ".join(f"0.{300 + i}f" for i in range(100))
        rows = self.rows(
            CHAIN + f"sweep: {{defines: {{ADDED: [{values}]}}}}",
            "--set",
            "n=2**16",
            "--set",
            "turns=8",
        )
        verdicts = {row["versus"]["verdict"] for row in rows.values() if row["versus"]}
        self.assertLessEqual(verdicts, {"same", "unclear"})

    def test_a_kernel_with_two_times_ends_early_and_shows_both(self):
        rows = self.rows(TWO_TIMES).values()
        self.assertIn("two_modes", {row["run"]["stopped"] for row in rows})
        self.assertLessEqual(max(len(row["run"]["samples_ns"]) for row in rows), 640)
        texts = [f["text"] for row in rows for f in row["findings"] if f["rule"] == "two-modes"]
        self.assertRegex(texts[0], r"near 10[01] µs .* and 10[78] µs.* average is 10[2-6] µs")

    def test_a_warm_cache_is_faster_than_a_cold_one(self):
        rows = self.rows(SAXPY + "params: {n: 2**19, a: 2}\nsweep: {cache: [cold, warm]}")
        self.assertEqual(rows["cache=warm"]["versus"]["verdict"], "faster")

    def test_blocking_launches_give_a_result_and_a_warning(self):
        for extra in ("", "steps: [{repeat: 10, steps: [saxpy]}]"):
            document = self.document(
                SAXPY + "params: {n: 2**20, a: 2}\n" + extra, env={"CUDA_LAUNCH_BLOCKING": "1"}
            )
            run = document["results"][0]["run"]
            self.assertEqual(run["timer"], "host" if extra else "events")
            self.assertGreater(run["ns"], 0)
            self.assertIn("CUDA_LAUNCH_BLOCKING", " ".join(document["warnings"]))

    def test_two_runs_compare_as_unchanged_and_a_regression_fails_the_gate(self):
        text = CHAIN + "variants: {release: , debug: -G}"
        path = self.write("e.yaml", text)
        for turn in range(11):
            self.jitscope("run", path, "--json", f"{turn}.json")
        for turn in range(10):
            done = self.jitscope(
                "compare", f"{turn}.json", f"{turn + 1}.json", "--fail-above", "5%"
            )
            self.assertNotRegex(done.stdout, "slower|faster")
        self.write("e.yaml", text.replace("k < turns", "k < turns + turns / 10"))
        self.jitscope("run", path, "--json", "slow.json")
        self.jitscope("compare", "0.json", "slow.json", "--fail-above", "5%", status=1)


if __name__ == "__main__":
    gpu_harness.main()
