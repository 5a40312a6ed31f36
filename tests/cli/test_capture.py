"""`capture`, of a program whose kernels the stand-in driver runs."""

import shutil
import signal
import stat
import subprocess
import sys

import harness

KERNELS = """
#include "inc/scale.h"
#ifdef __CUDACC__
extern "C" {
#else
#include <stdlib.h>
#include <unistd.h>
#define __global__
#define __device__
#endif
typedef struct { int offset; float gain; } Knobs;
__device__ float bias[2];
__device__ int calls;
#define EACH for (int i = 0; i < n; i++)
__global__ void scale(int n, const float *x, float *y) { EACH y[i] += SCALE * x[i]; }
__global__ void span(int n, const float *first, float *last) { last[-1] = last - first; }
__global__ void rows(int n, const float *const *from, float *y) { EACH y[i] = from[i / 4][i % 4]; }
__global__ void tuned(int n, Knobs knobs, float *y) {
#ifdef __CUDACC__
  EACH y[i] = knobs.gain * i + knobs.offset + bias[1];
  calls++;
#endif
}
__global__ void biased(int n, const float *x, float *y) { EACH y[i] = x[i] + bias[1]; calls += 2; }
__global__ void scrambled(int n, unsigned long long x, float *y) { EACH y[i] = ((float *)~x)[i]; }
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
__global__ void fetch(int n, cudaTextureObject_t in, cudaSurfaceObject_t out) {
  EACH ((float *)out)[i] += ((float *)in)[i];
}
__global__ void idle(int n, const float *x, float *y) {}
#ifdef __CUDACC__
__global__ void pid(int n, const float *x, int *y) {}
__global__ void jitter(int n, const float *x, float *y) {}
__global__ void dies(int n, const float *x, float *y) {}
}
#else
void pid(int n, const float *x, int *y) { *y = getpid(); }
void jitter(int n, const float *x, float *y) { EACH y[i] = 1 + i; y[0] += (rand() % 99) * 1e-7f; }
void dies(int n, const float *x, float *y) { abort(); }
#endif
"""
PROGRAM = """
import ctypes, os, sys, time
driver = ctypes.CDLL("libcuda.so.1")
driver.watched_allocate.restype = ctypes.c_size_t
cubin = open("k.cubin", "rb").read()
driver.watched_start(cubin, ctypes.c_size_t(len(cubin)))
def allocate(values, kind=ctypes.c_float):
    values = list(values)
    at = driver.watched_allocate(ctypes.c_size_t(len(values) * ctypes.sizeof(kind)))
    (kind * len(values)).from_address(at)[:] = values
    return at
def launch(name, a, b):
    driver.watched_launch(name.encode(), 64, ctypes.c_size_t(a), ctypes.c_size_t(b))
driver.watched_image.restype = ctypes.c_size_t
def image(at, kind, flags=0):
    kind = ["array", "surface", "linear", "pitched"].index(kind)
    return driver.watched_image(ctypes.c_size_t(at), kind, flags)
x, y, unused = allocate(range(64)), allocate([0] * 64), allocate([7] * 5000)
"""


class Capture(harness.Case):
    def setUp(self):
        super().setUp()
        self.write("src/k.cu", KERNELS)
        self.write("src/inc/scale.h", "#ifndef SCALE\n#define SCALE 2\n#endif\n")
        build = "cc -x c -shared -fPIC src/k.cu -o k.so"
        subprocess.run(build.split(), cwd=self.folder, check=True)
        self.write("k.yaml", "source: src/k.cu\nkernel: scale\narch: sm_80")
        self.jitscope("run", "k.yaml", "--no-gpu", "--keep", "kept")
        shutil.copy(next((self.folder / "kept").rglob("*.cubin")), self.folder / "k.cubin")
        watched = harness.JITSCOPE.parent / "standin-watched"
        (self.folder / "cupti/lib").mkdir(parents=True)
        (self.folder / "cupti/lib/libcupti.so.99").symlink_to(watched / "libcuda.so.1")
        self.env["JITSCOPE_TOOLKITS"] = str(self.folder / "cupti")
        self.env["STANDIN_KERNELS"] = str(self.folder / "k.so")
        self.env["LD_LIBRARY_PATH"] = str(watched)
        self.out = self.folder / "out"

    def command(self, program, *options):
        self.write("p.py", PROGRAM + program)
        return ["capture", "--out", "out", *options, "--", sys.executable, "p.py"]

    def capture(self, program, *options, **more):
        done = self.jitscope(*self.command(program, *options), **more)
        return " ".join((done.stdout + done.stderr).split())

    def outcomes(self, name, **options):
        rows = self.rows(self.out / f"{name}.yaml", **options)
        return {variant: row["check"]["outcome"] for variant, row in rows.items()}

    def text(self, name):
        return (self.out / f"{name}.yaml").read_text()

    def test_the_original_repeats_the_launch_from_only_the_memory_that_it_reaches(self):
        said = self.capture("launch('scale', x, y); print(input())", input="passed through\n")
        self.assertIn("passed through", said)
        self.assertRegex(said, r"scale\.yaml .* identical")
        self.assertIn("jitscope run out/scale.yaml", said)
        self.assertIn("grid: [2, 3]\nblock: 32\n", self.text("scale"))
        self.assertNotIn("address", self.text("scale"))
        self.assertEqual([f.stat().st_size for f in self.out.glob("data/*.npy")], [128 + 256] * 3)
        self.assertEqual(self.outcomes("scale"), {"original": "identical"})

    def test_only_the_owner_can_read_it_and_the_program_keeps_its_mask(self):
        program = "launch('scale', x, y); open('own', 'w')"
        self.capture(program, "--source", "src/k.cu", umask=0o022)
        for path in [self.out, *self.out.rglob("*")]:
            self.assertEqual(stat.S_IMODE(path.stat().st_mode) & 0o077, 0, path)
        self.assertEqual(stat.S_IMODE((self.folder / "own").stat().st_mode), 0o644)

    def test_with_the_source_it_has_names_types_and_variants_wherever_it_is_moved(self):
        self.capture("launch('scale', unused + 16, y)", "--source", "src/k.cu")
        for line in ("n: 64", "x: {type: f32, count: 5000", "- x + 4 # const float *x"):
            self.assertIn(line, self.text("scale"))
        self.assertTrue(all(b"'<f4'" in f.read_bytes() for f in self.out.glob("data/*.npy")))
        self.assertEqual(
            sorted(f.name for f in self.out.rglob("source/**/*.*")), ["k.cu", "scale.h"]
        )
        shutil.rmtree(self.folder / "src")
        self.out = self.out.rename(self.folder / "moved, far")
        wanted = dict.fromkeys(["original", "rebuilt", "fast-math"], "identical")
        self.assertEqual(self.outcomes("scale"), wanted)

    def test_textures_and_surfaces_are_described(self):
        kinds = {
            "array": "size: [16, 4], filter: linear}",
            "linear": "size: [64], memory: linear}",
            "pitched": "size: [12, 4], pitch: 64, filter: linear}",
        }
        for kind, words in kinds.items():
            with self.subTest(kind):
                shutil.rmtree(self.out, ignore_errors=True)
                program = f"launch('fetch', image(x, '{kind}'), image(unused, 'surface'))"
                self.capture(program, "--source", "src/k.cu")
                self.assertIn(f"- {{texture: in, type: f32, {words}", self.text("fetch"))
                self.assertIn("- {surface: out, type: f32, size: [16, 4]}", self.text("fetch"))
                self.assertEqual(set(self.outcomes("fetch").values()), {"identical"})

    def test_a_texture_that_is_not_captured_is_listed_with_the_reason(self):
        source = ("--source", "src/k.cu")
        for texture, options, reason in (
            ("image(x, 'array', flags=1)", source, "a texture or a surface with layers"),
            ("x", source, "whose memory may have been freed"),
            ("image(x, 'array')", (), "only as arguments, and with --source"),
        ):
            with self.subTest(reason):
                program = f"launch('fetch', {texture}, image(y, 'surface'))"
                said = self.capture(program, *options, status=1)
                self.assertRegex(said, f"fetch: not captured: .*{reason}")

    def test_a_struct_is_spelled_out_by_field(self):
        self.capture("launch('tuned', 0x3DCCCCCD_FFFFFFFD, y)", "--source", "src/k.cu")
        self.assertIn("knobs_offset: -3\n  knobs_gain: 0.1\n", self.text("tuned"))
        self.assertIn("[{i32: knobs_offset}, {f32: knobs_gain}]", self.text("tuned"))

    def test_buffers_keep_their_addresses_where_pointers_hide_or_are_subtracted(self):
        program = "table = allocate([x + 240 - 16 * r for r in range(16)], ctypes.c_size_t)\n"
        self.capture(program + "launch('rows', table, y); launch('span', x, y + 256)")
        for name in ("rows", "span"):
            self.assertIn("address: 0x7a0000000000", self.text(name))
            self.assertEqual(self.outcomes(name), {"original": "identical"})

    def test_an_end_pointer_reaches_the_allocation_before_it(self):
        self.assertRegex(self.capture("launch('span', x, y + 256)"), r"span\.yaml .* identical")
        self.assertRegex(self.text("span"), r"count: 256,.* address: 0x7a0000000100")
        self.assertRegex(self.text("span"), r"computed\n +memory1: ")

    def test_files_that_are_not_its_own_are_left_alone(self):
        self.capture("launch('scale', x, y); open('out/data/result.csv', 'w')")
        self.assertTrue((self.out / "data/result.csv").exists())
        said = self.jitscope("capture", "--out", "new/../out", "true", status=2).stderr
        self.assertIn("is not empty", said)

    def test_a_linked_header_and_a_parameter_called_null_are_rebuilt(self):
        (self.folder / "src/inc/scale.h").rename(self.folder / "elsewhere.h")
        (self.folder / "src/inc/scale.h").symlink_to(self.folder / "elsewhere.h")
        self.write(
            "src/k.cu",
            KERNELS.replace("*x, float *y) { EACH y[i] +=", "*x, float *null) { EACH null[i] +="),
        )
        said = self.capture("launch('scale', x, y)", "--source", "src/k.cu")
        self.assertRegex(said, r"scale\.yaml .* identical identical")

    def test_a_changed_variable_that_the_source_lacks_is_still_checked(self):
        self.write("src/k.cu", KERNELS.replace("int calls", "long calls"))
        said = self.capture("launch('biased', x, y)", "--source", "src/k.cu")
        self.assertIn("not rebuilt: it changes the variable calls", said)
        self.assertRegex(self.text("biased"), r"computed\n.*\n +calls: ")

    def test_a_kernel_whose_outputs_do_not_fit_leaves_its_room_to_others(self):
        most = (self.folder / "k.cubin").stat().st_size + 21000
        program = "launch('scale', x, unused); launch('biased', x, y)"
        said = self.capture(program, "--max-size", f"{most}B", status=1)
        self.assertRegex(said, r"biased\.yaml .* identical .*scale: not captured: its outputs")

    def test_variables_are_filled_and_checked(self):
        program = "(ctypes.c_float * 2).in_dll(ctypes.CDLL('./k.so'), 'bias')[1] = 5\n"
        self.capture(program + "launch('biased', x, y)", "--source", "src/k.cu")
        self.assertIn("bias: {type: f32, fill:", self.text("biased"))
        (row, *_) = self.rows(self.out / "biased.yaml").values()
        self.assertEqual(row["check"]["outcome"], "identical")
        self.assertEqual(sorted(row["check"]["buffers"]), ["calls", "y"])

    def test_a_launch_and_kernels_can_be_chosen_and_a_content_is_stored_once(self):
        program = (
            "for _ in range(3): launch('scale', x, y); launch('idle', x, x)\nlaunch('pid', x, y)"
        )
        said = self.capture(program, "--launch", "2", "--kernel", "sc*", "--kernel", "idle")
        self.assertEqual(
            sorted(f.name for f in self.out.glob("*.yaml")), ["idle.yaml", "scale.yaml"]
        )
        self.assertIn("Launch 2 of", self.text("scale"))
        self.assertEqual(len(list(self.out.glob("data/*.npy"))), 3)
        self.assertRegex(said, r"scale\.yaml 50% 3 .* idle\.yaml 40% 3 ")
        self.assertIn("idle.yaml: this launch changed no memory", said)

    def test_a_launch_that_changed_nothing_vouches_for_no_variant(self):
        said = self.capture("launch('idle', x, y)", "--source", "src/k.cu")
        self.assertRegex(said, r"idle\.yaml .* unchecked same code")
        wanted = {"original": "identical", "rebuilt": "unchecked", "fast-math": "unchecked"}
        self.assertEqual(self.outcomes("idle"), wanted)

    def test_a_stored_capture_still_runs(self):
        self.out = harness.ROOT / "tests/data/capture-format-1"
        wanted = dict.fromkeys(["original", "rebuilt", "fast-math"], "identical")
        for name in ("rows", "biased"):
            self.assertEqual(self.outcomes(name), wanted)

    def test_a_kernel_with_too_few_launches_is_listed_and_no_failure(self):
        program = "launch('scale', x, y); launch('scale', x, y); launch('idle', x, y)"
        self.assertIn(
            "idle: not captured: it has no launch 2", self.capture(program, "--launch", 2)
        )

    def test_what_does_not_repeat_the_program_is_listed_and_not_written(self):
        program = "launch('pid', x, y); launch('scrambled', ~unused, y); launch('scale', x, y)"
        said = self.capture(program, status=1)
        self.assertRegex(said, "pid: not captured: run again from the same data, it differs")
        self.assertRegex(said, "scrambled: not captured: run again from the same data")
        self.assertEqual([f.name for f in self.out.glob("*.yaml")], ["scale.yaml"])
        self.assertEqual(len(list(self.out.glob("data/*"))), 4)  # x, y twice, and the code

    def test_an_unrepeatable_kernel_of_no_known_type_is_held_to_a_float_tolerance(self):
        self.assertRegex(self.capture("launch('jitter', x, y)"), r"jitter\.yaml .* close")
        self.assertRegex(self.text("jitter"), "type: f32.* # the type is a guess")

    def test_a_source_that_does_not_match_costs_only_the_variants(self):
        self.write("other.cu", 'extern "C" __global__ void scale(int n) {}')
        said = self.capture("launch('scale', x, y)", "--source", "other.cu")
        self.assertIn("not rebuilt: in other.cu its parameters have other sizes", said)
        self.assertEqual(self.outcomes("scale"), {"original": "identical"})

    def test_max_size_refuses_before_it_writes(self):
        most = (self.folder / "k.cubin").stat().st_size + 4000
        program = (
            "launch('scale', x, y); launch('idle', unused, y); print(len(os.listdir('out/data')))"
        )
        said = self.capture(program, "--max-size", f"{most}B", status=1)
        self.assertRegex(said, r"^6 .*idle: not captured: its inputs and code take 19\.7 KiB more")

    def test_a_crash_keeps_what_was_recorded(self):
        said = self.capture("launch('scale', x, y); launch('dies', x, y)", status=1)
        self.assertIn("signal 6", said)
        self.assertIn("dies: not captured: the program ended before this launch did", said)
        self.assertEqual(self.outcomes("scale"), {"original": "identical"})

    def test_an_interrupt_keeps_what_was_recorded(self):
        process = self.start(
            *self.command("launch('scale', x, y); print(flush=True); time.sleep(60)")
        )
        process.stdout.readline()
        process.send_signal(signal.SIGTERM)
        self.assertEqual(process.wait(60), 130)
        self.assertEqual(self.outcomes("scale"), {"original": "identical"})

    def test_processes_that_share_a_kernel_give_one_experiment(self):
        self.write("p.py", PROGRAM + "launch('scale', x, y); launch(sys.argv[1], x, y)")
        script = f"{sys.executable} p.py idle & {sys.executable} p.py biased; wait"
        self.jitscope("capture", "--out", "out", "sh", "-c", script)
        names = sorted(f.stem for f in self.out.glob("*.yaml"))
        self.assertEqual(names, ["biased", "idle", "scale"])

    def test_a_full_disk_is_named(self):
        limit = "import resource, signal; signal.signal(signal.SIGXFSZ, signal.SIG_IGN)\n"
        limit += "resource.setrlimit(resource.RLIMIT_FSIZE, (999, 999)); launch('scale', x, y)"
        self.assertIn(
            f"cannot write in {self.out}/data: File too large", self.capture(limit, status=3)
        )

    def test_bad_use_is_refused_and_leaves_nothing_behind(self):
        for options, message in (
            (["--max-size", "big"], "--max-size takes a size such as"),
            (["--launch", "0"], "--launch"),
            (["--source", "absent.cu"], "absent.cu"),
            (["--define", "A=1"], "needs --source"),
            (["--kernel", "other*"], "--kernel matches"),
        ):
            with self.subTest(options):
                self.assertIn(message, self.capture("launch('scale', x, y)", *options, status=2))
                self.assertFalse(self.out.exists())
        self.assertIn("needs --out", self.jitscope("capture", "true", status=2).stderr)
        self.write("out/mine.yaml", "edited")
        self.assertIn("out is not empty", self.capture("", status=2))


if __name__ == "__main__":
    harness.main()
