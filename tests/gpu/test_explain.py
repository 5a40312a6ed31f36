"""--explain names each kernel's cause and line, from counters that agree with Nsight Compute's."""

import csv
import json
import shutil
import subprocess
import time

import gpu_harness
import harness

KERNELS = harness.ROOT / "tests/kernels"
FAULTS = {"uncoalesced", "bank-conflicts", "divergence", "atomics", "local-memory", "barriers"}
SHARED = f"source: {KERNELS}/causes.cu\nbuffers: {{x: 2**22, y: 2**22}}\ncheck: off\n"
NCU_NAMES = {
    "instructions": "smsp__inst_executed.sum",
    "load_requests": "l1tex__t_requests_pipe_lsu_mem_global_op_ld.sum",
    "load_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_ld.sum",
    "store_sectors": "l1tex__t_sectors_pipe_lsu_mem_global_op_st.sum",
    "shared_wavefronts": "l1tex__data_pipe_lsu_wavefronts_mem_shared.sum",
    "cycles": "sm__cycles_elapsed.max",
}
SIX_LAUNCHES = f"""
#include "{KERNELS}/causes.cu"
int main() {{
  float *x, *y;
  cudaMalloc(&x, 1 << 24), cudaMalloc(&y, 1 << 24);
  for (auto kernel : {{copy, strided, conflicted, padded, contended, divergent}})
    kernel<<<1 << 14, 256>>>(x, y);
  return cudaDeviceSynchronize();
}}
"""


def source_line(explain):
    return (KERNELS / explain["file"]).read_text().splitlines()[explain["line"] - 1]


def total(explain, count):
    return sum(site[count] for site in explain["instructions"])


class Causes(gpu_harness.Case):
    def explained(self, experiment):
        document = self.document(experiment, "--explain", "--set", "measure.max_time=30ms")
        self.assertEqual([w for w in document["warnings"] if "throttled" not in w], [])
        return {row["variant"]: row["explain"] for row in document["results"]}

    def assert_blamed(self, explain, cause):
        self.assertEqual(explain["cause"], cause)
        self.assertTrue(source_line(explain).endswith(f"// {cause}"), source_line(explain))

    def test_each_classic_slowdown_gets_its_cause_and_its_line(self):
        for name, explain in self.explained(KERNELS / "causes.yaml").items():
            with self.subTest(name):
                if name in FAULTS:
                    self.assert_blamed(explain, name)
                else:
                    self.assertNotIn(explain["cause"], FAULTS)
                self.assertEqual(total(explain, "executions"), explain["counters"]["instructions"])

    def test_other_limits_are_named_and_harmless_faults_are_not(self):
        found = self.explained(KERNELS / "limits.yaml")
        for name in ("local-memory", "barriers", "latency", "uncoalesced"):
            self.assert_blamed(found[name], name)
        for name in ("shared-atomics", "returned-atomics"):
            self.assert_blamed(found[name], "atomics")
        for name in ("bandwidth", "compute", "small-grid"):
            self.assertEqual(found[name]["cause"], name)
        for name in (name for name in found if name.startswith(("harmless", "spread"))):
            self.assertIn(found[name]["cause"], ("bandwidth", "compute"), name)
        self.assertEqual(found["compute"]["flops"], 2**22 * 512 * 2)
        self.assertNear(found["bandwidth"]["bytes"], 2 * 2**28, 0.1)

    def test_sectors_that_a_branch_leaves_part_empty_are_not_called_uncoalesced(self):
        for name, explain in self.explained(KERNELS / "gaps.yaml").items():
            if name != "whole":
                with self.subTest(name):
                    self.assert_blamed(explain, name.split("-")[0])

    def test_a_graph_goes_kernel_by_kernel(self):
        steps = "[{kernel: copy}, {repeat: 3, steps: [{kernel: strided}]}, {kernel: contended}]"
        explain = self.explained(f"{SHARED}threads: 2**22\nlaunch: graph\nsteps: {steps}")[
            "default"
        ]
        self.assertEqual([kernel["repeats"] for kernel in explain["kernels"]], [1, 3, 1])
        self.assert_blamed(explain["kernels"][1], "uncoalesced")
        self.assert_blamed(explain, "atomics")
        for kernel in explain["kernels"]:
            self.assertGreater(sum(s["samples"]["memory"] for s in kernel["instructions"]), 0)

    def test_ptx_has_lines_and_a_module_without_them_has_the_instruction(self):
        self.write("k.yaml", f"{SHARED}kernel: strided")
        self.jitscope("run", "k.yaml", "--no-gpu", "--keep", ".", "--set", "arch=" + self.arch())
        found = self.explained(
            """
            buffers: {x: {type: f32, count: 2**22}, y: {type: f32, count: 2**22}}
            threads: 2**22
            check: off
            variants:
              module: {module: default.cubin, kernel: strided, args: [x, y]}
              ptx: {source: KERNELS/causes.cu, kernel: conflicted, arch: compute_75}
        """.replace("KERNELS", str(KERNELS))
        )
        self.assertEqual((found["module"]["cause"], found["module"]["line"]), ("uncoalesced", 0))
        self.assertRegex(found["module"]["instruction"], r"^LDG")
        self.assert_blamed(found["ptx"], "bank-conflicts")

    def arch(self):
        return f"sm_{gpu_harness.machine()['gpus'][0]['device']['capability']}"

    def test_tensor_cores_operations_are_counted(self):
        explain = self.explained("""
            code: |
              #include <mma.h>
              using namespace nvcuda::wmma;
              __global__ void product(const __half *a, float *c) {
                fragment<matrix_a, 16, 16, 16, __half, row_major> left;
                fragment<matrix_b, 16, 16, 16, __half, col_major> right;
                fragment<accumulator, 16, 16, 16, float> sum;
                fill_fragment(sum, 0);
                load_matrix_sync(left, a, 16), load_matrix_sync(right, a, 16);
                for (int k = 0; k < 256; k++) mma_sync(sum, left, right, sum);
                store_matrix_sync(c + 256 * blockIdx.x, sum, 16, mem_row_major);
              }
            buffers: {a: 256, c: 256 * 4096}
            grid: 4096
            block: 32
        """)["default"]
        self.assertNear(explain["flops"], 4096 * 256 * 2 * 16**3, 0.01)

    def test_diff_shows_the_instruction_at_fault(self):
        shown = self.jitscope("diff", KERNELS / "causes.yaml", "copy", "uncoalesced", "--explain")
        self.assertIn("line 15 reads 32 sectors a request where copy reads 4", shown.stdout)
        self.assertRegex(shown.stdout, r"131k +(\d+%)?! +LDG")


class AgainstNsightCompute(gpu_harness.Case):
    def test_the_counters_agree_and_come_five_times_sooner(self):
        if not (shutil.which("ncu") and shutil.which("nvcc")):
            self.skipTest("ncu or nvcc is not on the PATH")
        program = self.folder / "six"
        source = self.write("six.cu", SIX_LAUNCHES)
        subprocess.run(["nvcc", "-arch=native", source, "-o", program], check=True)
        start = time.monotonic()
        rows = self.rows(KERNELS / "causes.yaml", "--explain")
        ours_s = time.monotonic() - start
        command = [
            "ncu",
            "--set",
            "full",
            "--clock-control",
            "none",
            "--csv",
            "--page",
            "raw",
            "--print-units",
            "base",
        ]
        output = subprocess.run([*command, program], capture_output=True, text=True, check=True)
        theirs_s = time.monotonic() - start - ours_s
        table = [line for line in output.stdout.splitlines() if line.startswith('"')]
        _, *launches = csv.DictReader(table)
        pairs = {
            f"{name} {counter}": (
                row["explain"]["counters"][counter],
                float(launch[metric].replace(",", "")),
            )
            for (name, row), launch in zip(rows.items(), launches, strict=True)
            for counter, metric in NCU_NAMES.items()
        }
        print(f"{ours_s:.2f} s against {theirs_s:.2f} s;", json.dumps(pairs))
        for name, (ours, theirs) in pairs.items():
            with self.subTest(name):
                # Each tool counts a microsecond or so of its own in a kernel's cycles.
                self.assertNear(ours, theirs, 0.05, 2000 * name.endswith("cycles"))
        self.assertGreater(theirs_s, 5 * ours_s)


if __name__ == "__main__":
    if gpu_harness.machine()["gpus"] and not gpu_harness.machine()["cupti"]:
        harness.skip_all("CUPTI is not installed")
    if gpu_harness.machine()["no_counters"]:
        harness.skip_all(gpu_harness.machine()["no_counters"])
    gpu_harness.main()
