"""Sources, flags, compilers and the build cache, through `jitscope run --no-gpu`."""

import concurrent.futures
import csv
import json
import shutil
import subprocess
import unittest
from pathlib import Path

import harness

KERNEL = "__global__ void k(float *x) { x[threadIdx.x] *= VALUE; }\n"
SWEEP = """
    source: k.cu
    include: [near, far]
    sweep: {defines: {N: [1, 2, 3]}}
"""


class Compiling(harness.Case):
    def compiled(self, experiment, *args, **options):
        return self.rows(experiment, "--no-gpu", *args, **options)

    def only(self, experiment, *args, **options):
        (row,) = self.compiled(experiment, *args, **options).values()
        return row


class Cache(Compiling):
    def setUp(self):
        super().setUp()
        self.write("k.cu", '#define HEADER "value.h"\n#include HEADER\n' + KERNEL)
        self.write("far/value.h", "#define VALUE (N + 1)\n")
        self.write("near/other.h", "")
        self.experiment = self.write("sweep.yaml", SWEEP)

    def builds(self, *args):
        """Which builds came from the cache, and their code."""
        rows = self.compiled(self.experiment, *args).values()
        return {row["compile"]["cached"] for row in rows}, [row["code"]["hash"] for row in rows]

    def entries(self):
        return list((self.folder / ".cache/jitscope/builds").glob("*/*"))

    def test_a_rerun_shows_the_original_times(self):
        first, again = (self.compiled(self.experiment).values() for _ in range(2))
        for before, after in zip(first, again):
            self.assertFalse(before["compile"]["cached"])
            self.assertEqual(after["compile"], {**before["compile"], "cached": True})
            self.assertEqual(after["code"], before["code"])
        self.assertEqual(self.builds("--fresh")[0], {False})

    def test_editing_or_shadowing_a_header_rebuilds(self):
        _, before = self.builds()
        for offset, path in enumerate(["far/value.h", "near/value.h", "value.h"]):
            self.assertEqual(self.builds(), ({True}, before))
            self.write(path, f"#define VALUE (N + {offset + 5})\n")
            cached, after = self.builds()
            self.assertEqual(cached, {False}, path)
            self.assertNotEqual(after, before, path)
            before = after

    def test_a_damaged_entry_is_a_miss_and_is_replaced(self):
        _, code = self.builds()
        for entry in self.entries():
            content = bytearray(entry.read_bytes())
            content[len(content) // 2] ^= 1
            entry.write_bytes(content)
        self.assertEqual(self.builds(), ({False}, code))
        self.assertEqual(self.builds(), ({True}, code))

    def test_runs_at_once_share_the_cache(self):
        with concurrent.futures.ThreadPoolExecutor() as pool:
            codes = [code for _, code in pool.map(lambda _: self.builds(), range(3))]
        self.assertEqual(codes, [codes[0]] * 3)
        self.assertEqual(self.builds(), ({True}, codes[0]))
        self.assertEqual([entry for entry in self.entries() if entry.name.startswith(".")], [])

    def test_a_cache_that_cannot_be_written_is_a_warning(self):
        self.write(".cache", "a file")
        done = self.jitscope("run", self.experiment, "--no-gpu", "--json", "-")
        self.assertIn("cannot make the folder", done.stdout + done.stderr)
        self.assertEqual(
            {row["status"] for row in json.loads(done.stdout)["results"]}, {"compiled"}
        )


class Sources(Compiling):
    def test_a_build_that_reads_the_clock_through_a_define_is_not_cached(self):
        self.write("k.cu", "template <int N> __global__ void k(char *x) { *x = (WHEN)[N]; }")
        experiment = """
            source: k.cu
            kernel: k<1>
            variants:
              fixed: {defines: {WHEN: '"__TIME__"'}}
              key: {defines: {WHEN: __TIME__}}
              indirect: {defines: {WHEN: NOW, NOW: __DATE__}}
              stamp: {defines: {WHEN: '"ab"', STAMP: __TIMESTAMP__}}
              attached: {flags: [-DWHEN=__DATE__]}
              apart: {flags: [-D, WHEN=__TIME__]}
              long: {flags: [--define-macro=WHEN=__TIME__, -w]}
              function: {flags: "'-DAT(x)=__TIME__' '-DWHEN=AT(0)'"}
              argument: {defines: {WHEN: '"ab"'}, kernel: 'k<__TIME__[2] / 58>'}
            """
        self.compiled(experiment)
        rows = self.compiled(experiment)
        self.assertEqual({row["status"] for row in rows.values()}, {"compiled"})
        self.assertEqual([name for name in rows if rows[name]["compile"]["cached"]], ["fixed"])

    def test_a_program_compiles_as_it_is_and_the_table_says_what_was_dropped(self):
        program = b"\xef\xbb\xbf// caf\xe9\r\n#include <iostream>\r\n#define VALUE M_PI\r\n"
        path = self.write("src/main.cu", program + KERNEL.encode() + b"int main() {}\r\n")
        before = path.read_bytes()
        row = self.only("source: src/main.cu")
        self.assertEqual(row["status"], "compiled")
        self.assertGreater(row["compile"]["prepare_ns"], 0)
        self.assertEqual(path.read_bytes(), before)
        done = self.jitscope("run", "e.yaml", "--no-gpu")
        self.assertIn("<iostream>", done.stdout + done.stderr)

    def test_an_error_names_the_line_of_the_users_header(self):
        self.write("src/main.cu", '#include <stdio.h>\n#include "k.cuh"\nint main() {}\n')
        self.write("src/k.cuh", "//\n//\n" + KERNEL)
        row = self.only("source: src/main.cu", status=1)
        self.assertEqual(row["status"], "compile_failed")
        self.assertIn('k.cuh:3: identifier "VALUE" is undefined', row["message"])

    def test_a_define_that_the_source_overrides_fails(self):
        self.write("k.cu", "#define VALUE 2\n" + KERNEL)
        row = self.only("{source: k.cu, defines: {VALUE: 3}}", status=1)
        self.assertIn("k.cu:1: the source defines VALUE itself", row["message"])

    def test_one_failing_value_of_a_sweep_keeps_the_others(self):
        self.write("k.cu", 'static_assert(VALUE > 1, "too small");\n' + KERNEL)
        experiment = (
            "{source: k.cu, buffers: {x: 8}, threads: 8, sweep: {defines: {VALUE: [1, 2]}}}"
        )
        statuses = [row["status"] for row in self.compiled(experiment, status=1).values()]
        self.assertEqual(statuses, ["compile_failed", "compiled"])

    def test_a_kernel_in_an_unnamed_namespace_binds_its_arguments(self):
        self.write("k.cu", f"namespace {{ {KERNEL} }}")
        experiment = (
            "{source: k.cu, buffers: {x: 8}, threads: 8, sweep: {defines: {VALUE: [2, 3]}}}"
        )
        self.assertEqual(
            {row["status"] for row in self.compiled(experiment).values()}, {"compiled"}
        )


class Flags(Compiling):
    def setUp(self):
        super().setUp()
        self.write("k.cu", "#include <value.h>\n" + KERNEL)
        self.write("inc/value.h", "#define VALUE 3\n")

    def test_a_makefiles_flags_work(self):
        flags = (
            "-O3 -g -Xcompiler -Wall -isystem inc -Xptxas -v -gencode arch=compute_80,code=sm_80"
        )
        row = self.only(f"source: k.cu\nflags: {flags}")
        self.assertEqual(row["code"]["arch"], "sm_80")
        self.assertIn("registers", row["compile"]["log"])
        self.assertIn("does nothing to device code", " ".join(row["compile"]["notes"]))

    def test_an_unknown_flag_is_bad_input_at_its_place(self):
        self.write("e.yaml", "source: k.cu\nflags: -Iinc --use-fast-math\n")
        error = self.jitscope("run", "e.yaml", "--no-gpu", status=2).stderr
        self.assertRegex(error, r'e\.yaml:2:\d+: .*did you mean "--use_fast_math"')

    def test_linking_is_a_phase_of_its_own(self):
        rows = self.compiled("{source: k.cu, include: [inc], variants: {plain: , lto: -dlto}}")
        self.assertIsNone(rows["plain"]["compile"]["link_ns"])
        if rows["lto"]["status"] == "skipped":
            self.skipTest(rows["lto"]["message"])
        self.assertGreater(rows["lto"]["compile"]["link_ns"], 0)


class Compilers(Compiling):
    def setUp(self):
        super().setUp()
        self.write("k.cu", KERNEL.replace("VALUE", "__CUDACC_VER_MAJOR__"))

    def beside_the_default(self, compiler):
        rows = self.compiled(f"{{source: k.cu, variants: {{a: , b: {{compiler: {compiler}}}}}}}")
        self.assertEqual(rows["a"]["status"], "compiled")
        return rows["a"], rows["b"]

    def test_two_versions_of_nvrtc_share_an_experiment(self):
        default, old = self.beside_the_default("nvrtc-12.1")
        if old["status"] == "skipped" or default["compile"]["compiler"].startswith("nvrtc-12"):
            self.skipTest("needs NVRTC 12.1 and a later major version")
        self.assertEqual(old["compile"]["compiler"], "nvrtc-12.1")
        self.assertNotEqual(old["code"]["hash"], default["code"]["hash"])

    def test_nvcc_leaves_no_temporary_file(self):
        (self.folder / "tmp").mkdir()
        self.env["TMPDIR"] = str(self.folder / "tmp")
        _, nvcc = self.beside_the_default("nvcc")
        if nvcc["status"] == "skipped":
            self.skipTest(nvcc["message"])
        self.assertGreater(nvcc["code"]["instructions"], 0)
        self.assertEqual(list((self.folder / "tmp").iterdir()), [])

    @unittest.skipUnless(shutil.which("cc"), "there is no C compiler")
    def test_an_nvrtc_whose_files_cannot_be_seen_says_so(self):
        machine = json.loads(self.jitscope("doctor", "--json", "-", status=None).stdout)
        real = next(Path(c["path"]) for c in machine["compilers"] if "nvrtc" in c["name"])
        # An empty library that depends on the real one has its functions, but not its imports.
        wrapper = self.write(f"wrapped/{real.name}", "")
        link = ["-Wl,--no-as-needed", real, f"-Wl,-rpath,{real.parent}"]
        subprocess.run(["cc", "-shared", "-o", wrapper, *link], check=True)
        for builtins in real.parent.glob("libnvrtc-builtins.so.*"):
            (wrapper.parent / builtins.name).symlink_to(builtins)
        self.write("value.h", "#define VALUE N\n")
        self.write("k.cu", '#include "value.h"\n' + KERNEL)
        experiment = f"{{source: k.cu, defines: {{N: 2}}, compiler: '{wrapper}'}}"
        for _ in range(2):
            row = self.only(experiment)
            self.assertFalse(row["compile"]["cached"])
        self.assertIn("builds are not cached", row["compile"]["notes"][0])
        self.assertEqual(row["findings"], [])

    def test_a_missing_compiler_or_architecture_is_skipped_with_the_reason(self):
        _, missing = self.beside_the_default("nvrtc-11.1")
        self.assertEqual(missing["status"], "skipped")
        self.assertIn("nvrtc-11.1 is not installed", missing["message"])
        row = self.only("{source: k.cu, arch: sm_30}", status=3)
        self.assertRegex(row["message"], r"nvrtc-\d+\.\d cannot build for sm_30")


class Baselines(Compiling):
    def shown(self, settings, *args):
        self.write("k.cu", KERNEL)
        path = self.write("e.yaml", f"{{source: k.cu, {settings}}}")
        return self.jitscope("run", path, "--no-gpu", *args).stdout

    def test_a_baseline_without_a_partner_still_counts_in_the_header(self):
        table = self.shown(
            "sweep: {defines: {VALUE: [8, 16], N: [1, 2, 3]}}, baseline: {VALUE: 8},"
            "where: 'VALUE + N != 18 && VALUE + N != 11'"
        )
        self.assertIn("vs its baseline", table)
        self.assertRegex(table, r"VALUE=16/N=3 .* no baseline ")

    def test_csv_does_not_say_that_code_differs_from_a_baseline_that_has_none(self):
        text = self.shown(
            "defines: {VALUE: 2}, variants: {a: {arch: compute_90}, b: {arch: sm_90}}", "--csv", "-"
        )
        self.assertEqual([row["same_code"] for row in csv.DictReader(text.splitlines())], ["", ""])


if __name__ == "__main__":
    harness.main()
