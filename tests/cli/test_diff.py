"""Same code, findings and `jitscope diff`, as a user without a GPU meets them."""

import contextlib
import fcntl
import glob
import json
import os
import pty
import re
import shlex
import shutil
import struct
import subprocess
import termios
import unittest
from unittest import mock

import disassembly
import harness

needs_nvdisasm = unittest.skipUnless(disassembly.find_nvdisasm(), "nvdisasm is not installed")

WAVE = """
    extern "C" __global__ void wave(const float *x, float *y) {
        float s = sinf(x[threadIdx.x]);
        y[threadIdx.x] = s / x[0];
    }
    """
EXPERIMENT = """
    source: wave.cu
    params: {n: [32, 64]}
    variants:
      exact:
      it's fast: --use_fast_math
      ptx: {arch: compute_75}
      broken: {code: "__global__ void k() { oops }"}
    """


def findings(row):
    return {finding["rule"]: finding["text"] for finding in row["findings"]}


def group(text, line):
    """What a unified diff has under a line of wave.cu."""
    return re.search(rf"^@@ wave.cu:{line} .*\n((?:[-+ ] .*\n)*)", text, re.MULTILINE)[1]


class SameCode(harness.Case):
    def test_idle_flags_are_the_same_code_and_changed_callees_tables_and_sizes_are_not(self):
        rows = self.rows(
            """
            code: |
              __constant__ float table[2] = {1, ENTRY};
              __device__ __noinline__ float callee(float x) { return x * FACTOR; }
              __global__ void k(float *y, int i) {
                  __shared__ float tile[SIZE];
                  tile[threadIdx.x] = callee(table[i]);
                  __syncthreads();
                  *y = tile[i];
              }
            defines: {ENTRY: 2, FACTOR: 3, SIZE: 64}
            variants:
              plain:
              lines: -lineinfo
              idle: --extra-device-vectorization
              typo: {defines: {SIEZ: 128}}
              callee: {defines: {FACTOR: 5}}
              table: {defines: {ENTRY: 4}}
              shared: {defines: {SIZE: 128}}
            """,
            "--no-gpu",
        )
        same = [name for name, row in rows.items() if row["versus"] and row["versus"]["same_code"]]
        self.assertEqual(same, ["lines", "idle", "typo"])
        self.assertIn("-lineinfo changed nothing", findings(rows["lines"])["no-change"])
        self.assertEqual(list(findings(rows["typo"])), ["unused-define"])
        self.assertIn("512 bytes of shared memory", findings(rows["shared"])["other-code"])

    def test_findings_fire_on_real_code_and_only_where_they_should(self):
        rows = self.rows(
            """
            code: |
              __global__ void k(T *y, const T *x, const float *a, float *b) {
                  y[threadIdx.x] = x[threadIdx.x];
                  *b = a[0] * HALF + a[1];
              }
            defines: {T: float, HALF: 0.3f}
            variants:
              plain:
              wide: {defines: {T: float4}}
              double: {defines: {HALF: "0.3"}}
              unfused: --fmad=false
              debug: -G
            """,
            "--no-gpu",
        )
        self.assertEqual(
            {name: list(findings(row)) for name, row in rows.items()},
            {
                "plain": [],
                "wide": ["widths"],
                "double": ["fp64"],
                "unfused": ["fma"],
                "debug": ["debug"],
            },
        )


class Diff(harness.Case):
    def setUp(self):
        super().setUp()
        self.write("wave.cu", WAVE)
        self.experiment = self.write("e.yaml", EXPERIMENT)

    def diff(self, *args, **options):
        return self.jitscope("diff", "e.yaml", "--no-gpu", *args, **options)

    @needs_nvdisasm
    def test_the_fast_math_finding_leads_to_what_each_line_became(self):
        row = self.document(self.experiment, "--no-gpu", "--only", "it*")["results"][1]
        finding, command = findings(row)["fast-math"].split("  ")
        self.assertIn("turned sine into MUFU.SIN and division into MUFU.RCP", finding)
        text = self.jitscope(*shlex.split(command)[1:], "--no-gpu").stdout
        self.assertRegex(text, r"exact: sm_90 by nvrtc-\d")
        self.assertRegex(group(text, 2), r"\n\+  MUFU.SIN")
        self.assertRegex(group(text, 3), r"\n-  FCHK")
        self.assertIn("MUFU.RCP", group(text, 3))

    def test_a_finding_carries_its_command_and_reads_the_same_without_it(self):
        document = self.document(self.experiment, "--no-gpu", "--only", "ptx")
        (finding,) = document["results"][1]["findings"]
        command = finding["command"]
        self.assertRegex(command, r"^jitscope diff \S+ exact ptx --ptx")
        self.assertTrue(finding["text"].endswith("  " + command))
        self.write("new.json", json.dumps(document))
        for row in document["results"]:
            for each in row["findings"]:
                del each["command"]
        self.write("old.json", json.dumps(document))
        for form in ([], ["--markdown", "-"]):
            new = self.jitscope("report", "new.json", *form).stdout
            self.assertIn(command, new)
            self.assertEqual(new, self.jitscope("report", "old.json", *form).stdout)

    def test_ptx_shows_the_same_lines(self):
        text = self.diff("exact", "it's fast", "--ptx", "--case", "n=2**6").stdout
        self.assertIn("n=64", text)
        self.assertIn("+  sin.approx", group(text, 2))
        self.assertRegex(group(text, 3), r"-  div.rn.f32(.|\n)*\+  div.approx")

    @needs_nvdisasm
    def test_one_trial_is_listed_with_its_source_and_all_its_instructions(self):
        text = self.diff("it's fast").stdout
        self.assertRegex(text, r"// 2  float s = sinf.*\n(  .*\n)*  MUFU.SIN")
        count = int(re.search(r"instructions (\d+)", text)[1])
        self.assertEqual(len(re.findall(r"^  \S", text.split("wave():")[1], re.MULTILINE)), count)

    @needs_nvdisasm
    def test_a_wide_terminal_gets_two_columns(self):
        ours, theirs = pty.openpty()
        fcntl.ioctl(theirs, termios.TIOCSWINSZ, struct.pack("4H", 50, 120, 0, 0))
        command = [harness.JITSCOPE, "diff", self.experiment, "exact", "it's fast", "--no-gpu"]
        env = {**self.env, "NO_COLOR": "1"}
        with subprocess.Popen(command, stdout=theirs, stderr=subprocess.DEVNULL, env=env):
            os.close(theirs)
            text = b""
            with contextlib.suppress(OSError):  # how a terminal says that it was closed
                while chunk := os.read(ours, 4096):
                    text += chunk
        os.close(ours)
        self.assertRegex(text.decode(), r"\n.{58} [|>]   MUFU.SIN")

    def test_without_nvdisasm_it_says_how_to_get_it_and_ptx_still_works(self):
        """A copy of the executable finds no .deps; a folder of links gives it NVRTC alone."""
        (self.folder / "kit/bin").mkdir(parents=True)
        copy = shutil.copy(harness.JITSCOPE, self.folder / "kit/bin")
        folders = [harness.ROOT / ".deps/nvidia/cu13/lib", "/usr/local/cuda/lib64"]
        found = [f for f in folders if glob.glob("libnvrtc.so*", root_dir=f)]
        if not found:
            self.skipTest("NVRTC is in no place that this test knows")
        (self.folder / "kit/lib").symlink_to(found[0])
        env = {"JITSCOPE_TOOLKITS": str(self.folder / "kit"), "JITSCOPE_TOOLKITS_ONLY": "1"}
        with mock.patch.object(harness, "JITSCOPE", copy):
            self.assertIn("pip install", self.diff("exact", env=env, status=3).stderr)
            self.assertIn("div.rn.f32", self.diff("exact", "--ptx", env=env).stdout)

    def test_trials_without_code_say_why(self):
        self.assertIn("--ptx shows the PTX", self.diff("ptx", status=3).stderr)
        self.assertIn("oops", self.diff("broken", "exact", "--ptx", status=1).stderr)
        self.assertIn('did you mean "exact"', self.diff("exct", status=2).stderr)
        self.assertIn("n=32", self.diff("exact", "--case", "n=5", status=2).stderr)


if __name__ == "__main__":
    harness.main()
