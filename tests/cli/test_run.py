"""run, check, init and doctor, as far as they go without a GPU."""

import json
import os
import pty
import resource
import signal
import subprocess

import harness
from harness import JITSCOPE, ROOT, next_run, wait_for, workers

SAXPY = ROOT / "experiments/01-saxpy.yaml"
KERNEL = "__global__ void k(int n, float *y) { y[threadIdx.x] = n; }"
SMALL = f"code: '{KERNEL}'\nparams: {{n: 8}}\nbuffers: {{y: n}}\nthreads: n\n"
SLOW = """
code: |
  template <int A, int B> struct T {
    static constexpr int v = T<A - 1, 2 * B>::v ^ T<A - 1, 2 * B + 1>::v;
  };
  template <int B> struct T<0, B> { static constexpr int v = B; };
  __global__ void k(int *y) { *y = T<DEPTH, 1>::v; }
variants: {quick: {defines: {DEPTH: 1}}, slow: {defines: {DEPTH: 22}}}
"""


class Run(harness.Case):
    def test_without_a_gpu_every_gpu_figure_is_null(self):
        done = self.jitscope("run", SAXPY, "--json", "-", env={"CUDA_VISIBLE_DEVICES": ""})
        document = json.loads(done.stdout)
        self.assertRegex(done.stderr, r"(?s)no GPU.*sm_90")
        self.assertIsNone(document["environment"]["gpu"])
        for result in document["results"]:
            self.assertEqual((result["status"], result["case"]), ("compiled", {"n": 2**24}))
            self.assertGreater(result["compile"]["ns"], 0)
            for figure in ("load", "first_launch", "run", "startup", "check"):
                self.assertIsNone(result[figure], figure)
            self.assertIsNone((result["versus"] or {}).get("ratio"))
        release, debug, vectorized, ptx = document["results"]
        self.assertGreater(debug["code"]["instructions"], 3 * release["code"]["instructions"])
        self.assertTrue(vectorized["versus"]["same_code"])
        self.assertIsNone(ptx["code"])

    def test_require_gpu_exits_3_without_one(self):
        self.jitscope("run", SAXPY, "--require-gpu", env={"CUDA_VISIBLE_DEVICES": ""}, status=3)

    def test_a_compile_error_is_one_rows_status_at_the_files_own_line(self):
        text = "code: |\n  __global__ void k(float *y) {\n    *y = VALUE;\n  }\n"
        text += "variants: {bad: , good: -DVALUE=1}"
        rows = self.rows(text, "--no-gpu", status=1)
        self.assertEqual([row["status"] for row in rows.values()], ["compile_failed", "compiled"])
        self.assertRegex(rows["bad"]["message"], r'e\.yaml:3:.*"VALUE" is undefined')

    def test_arguments_are_bound_without_a_gpu(self):
        for change, message in {
            "n=2**31": r'does not fit parameter "n" \(int\) of k',
            "params={m: 8}": r'unknown name "n"',
            "args={y: 3}": r"is a pointer",
            "args={yy: y}": r'no parameter "yy"; its parameters are n, y',
            "buffers={x: 8}": r'nothing is called "y"',
            "buffers.y.type=f64": r"holds f64, but .* points to f32",
        }.items():
            with self.subTest(change):
                done = self.jitscope(
                    "run", self.write("e.yaml", SMALL), "--no-gpu", "--set", change, status=2
                )
                self.assertRegex(done.stderr, message)

    def test_an_offset_past_a_buffer_is_blamed_on_its_own_argument(self):
        path = self.write("e.yaml", SMALL + "args:\n  n: 4\n  y: y + 2**30\n")
        line = path.read_text().splitlines().index("  y: y + 2**30") + 1
        done = self.jitscope("run", path, "--no-gpu", status=2)
        self.assertIn(f"e.yaml:{line}:6: y + 1073741824 is past the buffer", done.stderr)

    def test_the_higher_layer_decides_between_arch_and_its_flag(self):
        variants = (
            "variants: {a: , b: {arch: sm_75}, c: {arch: sm_75, sweep: {flags: [-arch=sm_86]}}}"
        )
        rows = self.rows(SMALL + "flags: -O3 -arch=sm_80\n" + variants, "--no-gpu")
        self.assertEqual(
            [row["settings"]["arch"] for row in rows.values()], ["sm_80", "sm_75", "sm_86"]
        )
        self.assertIn("gives way", " ".join(rows["b"]["compile"]["notes"]))

    def test_a_variants_misspelt_argument_is_refused_under_only_too(self):
        path = self.write("e.yaml", SMALL + "variants: {a: , b: {args: {N: 3}}, c: }")
        self.assertIn(
            'no parameter "N"',
            self.jitscope("run", path, "--no-gpu", "--only", "b", status=2).stderr,
        )

    def test_a_param_that_varies_in_vain_is_a_warning(self):
        self.write("k.cu", "#ifndef W\n#define W 1\n#endif\n" + KERNEL)
        text = SMALL + "variants: {a: {params: {n: 8}}, b: {source: k.cu, params: {W: 2, N: 3}}}"
        warnings = self.document(text, "--no-gpu")["warnings"]
        self.assertEqual(len(warnings), 2)
        self.assertIn("W does not reach the macro", warnings[0])
        self.assertIn("Nothing uses the param N", warnings[1])

    def test_likely_slips_get_a_warning(self):
        for text, warning in {
            SMALL.replace("y: n", "y: n, Y: n"): "Nothing uses the buffer Y",
            SMALL + "sweep: {params: {n: [8, 16]}}": "n=16 has buffers of other sizes",
            SMALL + "variants:\n  plain:\n  debug:\n  flags: -G": "indent them further",
        }.items():
            self.assertIn(warning, " ".join(self.document(text, "--no-gpu")["warnings"]))
        self.assertEqual(
            self.document(SMALL + "sweep: {block: [4, 8]}", "--no-gpu")["warnings"], []
        )

    def test_an_array_of_structs_is_told_how_many_scalars_it_needs(self):
        code = "struct P { float at[4]; int id; }; __global__ void k(P *p) { p->id = 1; }"
        path = self.write("e.yaml", f"code: '{code}'\nbuffers: {{p: 8}}\nthreads: 8")
        done = self.jitscope("run", path, "--no-gpu", status=2)
        self.assertIn("p: {count: 5 * n, type: f32}", done.stderr)

    def test_a_failure_to_keep_leaves_the_results_complete(self):
        (self.folder / "kept/default.ptx").mkdir(parents=True)
        self.assertTrue(self.document(SMALL, "--no-gpu", "--keep", "kept", status=3)["complete"])

    def test_only_brings_the_baseline_along(self):
        self.assertEqual(list(self.rows(SAXPY, "--no-gpu", "--only", "deb*")), ["release", "debug"])
        self.assertIn(
            'did you mean "debug"', self.jitscope("run", SAXPY, "--only", "debgu", status=2).stderr
        )

    def test_a_missing_compiler_skips_its_row(self):
        text = SMALL + "sweep: {compiler: [nvrtc, nvrtc-11.3]}"
        self.assertEqual(self.rows(text, "--no-gpu")["compiler=nvrtc-11.3"]["status"], "skipped")
        self.rows(text, "--no-gpu", "--set", "compiler=nvrtc-11.3", status=3)

    def test_compile_time_gets_a_verdict_from_fresh_processes(self):
        text = SLOW.replace("22", "11") + "measure: {metric: compile, startup: 3}"
        row = self.rows(text, "--no-gpu")["slow"]
        self.assertEqual(len(row["startup"]["compile"]["samples_ns"]), 3)
        self.assertIsNone(row["startup"]["init"]["ns"])
        self.assertGreater(row["versus"]["ratio"], 1.2)

    def test_a_compile_over_its_limits_is_one_rows_status(self):
        for limit, status in {
            "compile_timeout=2s": "timed_out",
            "compile_memory=300MiB": "compile_failed",
        }.items():
            row = self.rows(SLOW, "--no-gpu", "--set", f"measure.{limit}", status=1)["slow"]
            self.assertEqual(row["status"], status)
            self.assertIn(limit.split("=")[0], row["message"])

    def test_a_killed_compiler_is_one_rows_status(self):
        self.rows(SLOW, "--no-gpu", "--only", "quick")
        process = self.start("run", "e.yaml", "--no-gpu", "--json", "out.json")
        os.kill(wait_for(lambda: workers(parent=process.pid))[0], signal.SIGKILL)
        self.assertEqual(process.wait(30), 1)
        quick, slow = json.loads((self.folder / "out.json").read_text())["results"]
        self.assertEqual((quick["status"], slow["status"]), ("compiled", "crashed"))

    def test_ctrl_c_while_compiling_keeps_what_was_built(self):
        self.rows(SLOW, "--no-gpu", "--only", "quick")
        process = self.start("run", "e.yaml", "--no-gpu", "--json", "out.json")
        wait_for(lambda: workers(parent=process.pid))
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(5), 130)
        document = json.loads((self.folder / "out.json").read_text())
        self.assertEqual((document["complete"], len(document["results"])), (False, 1))
        self.assertEqual(workers(cwd=self.folder), [])

    def test_a_full_disk_harms_no_earlier_result(self):
        self.write("out.json", "earlier")
        done = self.jitscope(
            "run",
            SAXPY,
            "--no-gpu",
            "--json",
            "out.json",
            status=3,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1024, 1024)),
        )
        self.assertIn("cannot write out.json", done.stderr)
        self.assertIn("release", done.stdout)
        self.assertEqual((self.folder / "out.json").read_text(), "earlier")
        self.assertEqual(list(self.folder.rglob("*.tmp")), [])

    def test_a_cache_that_cannot_be_written_is_one_warning(self):
        blocked = str(self.write("file", ""))
        done = self.jitscope("run", SAXPY, "--no-gpu", env={"XDG_CACHE_HOME": blocked})
        self.assertEqual(done.stderr.count("builds are not cached"), 1)

    def test_keep_writes_each_trials_files_under_safe_names(self):
        self.rows(SMALL + "variants: {../up: , a/b: -G}", "--no-gpu", "--keep", "kept")
        names = sorted(
            path.name for path in (self.folder / "kept").iterdir() if path.suffix != ".sass"
        )
        self.assertEqual(
            names, [f"{stem}.{end}" for stem in ("_._up", "a_b") for end in ("cubin", "log", "ptx")]
        )

    def test_colour_is_for_a_terminal_that_wants_it(self):
        def on_terminal(**env):
            reader, writer = pty.openpty()
            subprocess.run(
                [JITSCOPE, "run", SAXPY, "--no-gpu"],
                stdout=writer,
                stderr=subprocess.DEVNULL,
                env={**self.env, "TERM": "xterm", **env},
                check=True,
            )
            output = os.read(reader, 1 << 16)
            os.close(writer)
            os.close(reader)
            return output

        self.assertIn(b"\033[", on_terminal(NO_COLOR=""))
        self.assertNotIn(b"\033[", on_terminal(NO_COLOR="1"))
        self.assertNotIn("\033[", self.jitscope("run", SAXPY, "--no-gpu").stdout)

    def test_watch_follows_headers_replaced_files_and_broken_saves(self):
        self.write("k.h", "#define VALUE 1")
        self.write("k.cu", '#include "k.h"\n__global__ void k(float *y) { *y = VALUE; }')
        self.write("e.yaml", "source: k.cu")
        watcher = self.start("run", "e.yaml", "--no-gpu", "--watch", "--csv", "beside-it.csv")
        self.assertIn("default", next_run(watcher))
        self.write("k.h", "#define VALUE missing")
        self.assertIn('"missing" is undefined', next_run(watcher))
        self.write("new", "#define VALUE 2").replace(self.folder / "k.h")
        self.assertNotIn("undefined", next_run(watcher))
        self.write("e.yaml", "source: [")
        self.assertIn("invalid YAML", next_run(watcher))
        self.write("e.yaml", "source: k.cu\nvariants: {old: , new: -G}")
        self.assertRegex(next_run(watcher), r"(?s)old .*s\*.*new [^*\n]*\n")
        self.write("e.yaml", "source: later.cu")
        self.assertIn("cannot read later.cu", next_run(watcher))
        self.write("later.cu", KERNEL)
        self.assertIn("default", next_run(watcher))
        watcher.send_signal(signal.SIGINT)
        self.assertEqual(watcher.wait(5), 130)
        self.assertEqual(workers(cwd=self.folder), [])

    def test_usage_errors_exit_2_with_a_hint(self):
        for args, hint in {
            ("rnu",): 'did you mean "run"',
            ("e.yaml",): "jitscope run e.yaml",
            ("run",): "too few arguments",
            ("run", "k.cu"): "jitscope init k.cu",
            ("run", SAXPY, "--jsno", "x"): 'did you mean "--json"',
            ("run", SAXPY, "--jobs", "0"): "from 1 to",
            ("run", SAXPY, "--shard", "0/2"): "I/N",
            ("run", SAXPY, "--json", "no/folder.json"): "cannot write",
            ("check", SAXPY, "--set", "flags=--use_fastmath"): "--use_fast_math",
        }.items():
            self.assertIn(hint, self.jitscope(*args, status=2).stderr)

    def test_the_executable_needs_only_glibc(self):
        libraries = subprocess.run(
            ["ldd", JITSCOPE], capture_output=True, text=True, check=True
        ).stdout
        self.assertNotRegex(libraries, "yaml|jansson|xxhash|cuda|nvrtc")


class Init(harness.Case):
    def initialised(self, source, *args):
        self.write("my kernels/k.cu", source)
        text = self.jitscope("init", "my kernels/k.cu", *args).stdout
        return self.rows(self.write("k.yaml", text), "--no-gpu", "--only", "release")["release"]

    def test_an_ordinary_program_runs_as_printed(self):
        row = self.initialised(
            """
            #include <stdio.h>
            __global__ void add(const float *a, float *b, int numElements) {
              int i = blockIdx.x * blockDim.x + threadIdx.x;
              if (i < numElements) b[i] += a[i];
            }
            int main() { printf("hello"); }
            """
        )
        self.assertEqual((row["status"], row["settings"]["grid"]), ("compiled", [4096, 1, 1]))

    def test_structs_void_pointers_and_unnamed_parameters_bind(self):
        source = "struct P { int n; float *data; };\n"
        source += "__global__ void k(P p, void *raw, bool) { *p.data = p.n; }"
        self.assertEqual(self.initialised(source)["status"], "compiled")

    def test_a_size_inside_a_struct_is_as_large_as_the_launch(self):
        source = "struct P { float a; int n; };\n"
        source += "__global__ void k(float *y, P p) { if (threadIdx.x < p.n) *y = p.a; }"
        settings = self.initialised(source)["settings"]
        self.assertEqual((settings["params"]["p_n"], settings["grid"][0]), (2**20, 4096))

    def test_a_templates_block_size_is_the_launchs(self):
        source = "template <class T, int B> __global__ void k(T *y) { y[threadIdx.x] = B; }"
        row = self.initialised(source, "--kernel", "k<float, 128>")
        self.assertEqual(row["settings"]["block"], [128, 1, 1])

    def test_vectors_get_a_count_of_all_their_scalars(self):
        self.write("k.cu", "__global__ void k (int n, float4 *v) { v[threadIdx.y].x = n; }")
        self.assertRegex(self.jitscope("init", "k.cu").stdout, r"v: 4 \* n \* n ")

    def test_a_template_needs_its_arguments(self):
        source = "template <class T, int N> __global__ void k(T *y, int n) { y[n - 1] = N; }"
        self.assertIn(
            "template", self.jitscope("init", self.write("k.cu", source), status=2).stderr
        )
        self.assertEqual(
            self.initialised(source, "--kernel", "k<float, 2>")["settings"]["kernel"], "k<float, 2>"
        )


class Doctor(harness.Case):
    def test_it_names_compilers_and_problems_with_their_remedies(self):
        env = {
            "CUDA_VISIBLE_DEVICES": "",
            "CUDA_LAUNCH_BLOCKING": "1",
            "CUDA_MODULE_LOADING": "LAZY",
        }
        machine = json.loads(self.jitscope("doctor", "--json", env=env).stdout)
        self.assertIn("sm_90", machine["compilers"][0]["archs"])
        self.assertIsNone(machine["init_ns"])
        remedies = [
            problem["remedy"] for problem in machine["problems"] if problem["id"] == "variable"
        ]
        self.assertEqual(remedies, ["unset CUDA_LAUNCH_BLOCKING"])
        self.assertIn("CUDA_VISIBLE_DEVICES", machine["problems"][0]["remedy"])
        self.assertEqual(list(self.folder.iterdir()), [])


if __name__ == "__main__":
    harness.main()
