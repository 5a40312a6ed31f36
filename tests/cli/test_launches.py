"""Clusters, objects, structs, pointers and limits, with kernels that the stand-in runs."""

import subprocess

import harness

HOST = """
#ifndef __CUDACC__
#define __global__
#define __grid_constant__
typedef unsigned long long cudaTextureObject_t, cudaSurfaceObject_t;
typedef struct { unsigned long long opaque[16]; } CUtensorMap;
typedef struct { float x, y, z; } float3;
typedef struct { unsigned char bits; } __nv_fp8_e4m3, __nv_fp8_e5m2;
#else
#include <cuda.h>
#include <cuda_fp8.h>
extern "C" {
#endif
typedef struct { float3 at; char alive; double mass; int id; const float *near; } Particle;
typedef struct { struct { int n; char mode; } shape; const float *x; float *y; } Job;
#define EACH for (int i = 0; i < n; i++)
__global__ void flat(int n, const float *x, float *y) { EACH y[i] = 2 * x[i]; }
__global__ void batched(int n, const float *const *from, float **to) {
  EACH to[i / 4][i % 4] = 2 * from[i / 4][i % 4];
}
__global__ void fetched(int n, cudaTextureObject_t in, cudaSurfaceObject_t out) {
  EACH ((float *)out)[i] = 2 * ((float *)in)[i];
}
__global__ void add(int n, const float *x, float *y) { EACH y[i] += x[i]; }
__global__ void add_surface(int n, const float *x, cudaSurfaceObject_t out) {
  EACH ((float *)out)[i] += x[i];
}
__global__ void by_value(int n, const __grid_constant__ CUtensorMap map, float *y) {}
__global__ void mapped(int n, const CUtensorMap *map, float *y) {
  EACH y[i] = 2 * (*(float *const *)map)[i];
}
__global__ void weigh(int n, const Particle *p, float *y) {
  EACH y[i] = p[i].alive * p[i].mass * p[i].id + p[i].at.y + *p[i].near;
}
__global__ void work(Job job, int n) { job.y[0] = job.x[job.shape.n] + job.shape.mode; }
__global__ void bits(int n, const __nv_fp8_e4m3 *a, float *y) {
  EACH y[i] = ((const unsigned char *)a)[i];
}
__global__ void other_bits(int n, const __nv_fp8_e5m2 *a, float *y) {
  EACH y[i] = ((const unsigned char *)a)[i];
}
#ifdef __CUDACC__
}
#endif
"""
START = "source: k.cu\nparams: {n: 64}\ngrid: 32\n"
XY = "x: {count: n, type: f32}, y: {count: n, type: f32}"
PARTICLES = "kernel: weigh\nbuffers: {x: {count: n, fill: iota}, y: n, p: {items: n, fill: %s}}"


class Launches(harness.Case):
    def setUp(self):
        super().setUp()
        self.write("k.cu", HOST)
        subprocess.run(
            ["cc", "-x", "c", "-shared", "-fPIC", "k.cu", "-o", "k.so"], cwd=self.folder, check=True
        )
        self.env["STANDIN_KERNELS"] = str(self.folder / "k.so")
        self.env["STANDIN_HOPPER"] = "1"
        self.env["LD_LIBRARY_PATH"] = str(harness.JITSCOPE.parent / "standin")

    def outcomes(self, text, **options):
        rows = self.rows(START + text, **options)
        return [row["check"]["outcome"] for row in rows.values()]

    def expect(self, text, values):
        self.write("y.npy", harness.npy("f", values))
        self.assertEqual(self.outcomes(text + "\ncheck: {expect: {y: y.npy}}"), ["identical"])

    def log(self, text):
        log = self.folder / "driver.log"
        self.rows(START + text, env={"STANDIN_LOG": str(log)})
        return log.read_text().splitlines()

    def refused(self, text, message):
        self.write("e.yaml", START + text)
        said = self.jitscope("run", "e.yaml", "--no-gpu", status=2).stderr
        self.assertRegex(said, r"e\.yaml:\d+:\d+: ")
        self.assertIn(message, said)

    def test_pointers_in_a_file_hold_where_their_target_keeps_its_address(self):
        at = 0x7A0000000000 - 128  # across two of the units in which addresses are reserved
        self.write("from.npy", harness.npy("Q", [at + 16 * (15 - row) for row in range(16)]))
        text = f"""kernel: batched
measure: {{startup: 1}}
buffers:
  x: {{count: n, type: f32, fill: iota, address: {at:#x}}}
  y: {{count: n, type: f32, address: {at + 256:#x}, fill: zeros}}
  from: {{type: u64, fill: {{file: from.npy}}}}
  to: {{count: n / 4, fill: {{pointers: y + 4 * i}}}}
args: [hex(40 000000), from, to]"""
        self.expect(text, [2 * (4 * (15 - i // 4) + i % 4) for i in range(64)])

    def test_a_buffer_may_lie_in_host_memory_and_a_file_may_hold_bare_bytes(self):
        self.write("x.npy", harness.npy("f", range(64)).replace(b"<f4", b"|V4"))
        text = "kernel: flat\nbuffers: {x: {fill: {file: x.npy}, memory: host}, y: n}"
        self.expect(text, range(0, 128, 2))

    def test_addresses_and_bytes_that_cannot_be_meant_are_refused(self):
        flat = "kernel: flat\nbuffers: {x: {count: n, address: %s}, y: {count: n, address: 4096}}\n"
        self.refused(flat % 4100, "an address must be a multiple of 16")
        self.refused(flat % 4336, 'the address of "x" lies within the 256 bytes of "y"')
        self.refused(flat % 8192 + "args: {n: hex(4000)}", "takes 4 bytes, and this value has 2")
        self.refused(flat % 8192 + "args: {n: hex(400)}", 'after 1 bytes it has "0)"')
        self.refused(flat % 8192 + "args: {n: [hex(40000000)]}", "stands for the whole")

    def test_an_address_that_no_process_has_free_skips_the_trial(self):
        text = "kernel: flat\nbuffers: {x: {count: n, address: 1 << 56}, y: n}"
        (row,) = self.rows(START + text, status=None).values()
        self.assertEqual(row["status"], "skipped")
        self.assertIn('"x" must lie at 0x100000000000000', row["message"])

    def test_pointers_textures_surfaces_and_maps_reach_their_buffers(self):
        rows = self.rows(f"""{START}
buffers: {{{XY},
  from: {{count: n / 4, fill: {{pointers: x + 4 * i}}}},
  to: {{count: n / 4, fill: {{pointers: y + 4 * i}}}}}}
measure: {{startup: 1}}
variants:
  flat: {{kernel: flat}}
  batched: {{kernel: batched}}
  fetched:
    kernel: fetched
    args: {{in: {{texture: x, size: [8, 8]}}, out: {{surface: y, size: [4, 4, 4]}}}}
  linear: {{kernel: fetched, args: {{in: {{texture: x}}, out: {{surface: y}}}}}}
  mapped: {{kernel: mapped, args: {{map: {{tensor_map: x, size: [8, 8], box: [4, 4]}}}}}}
""")
        for name, row in list(rows.items())[1:]:
            self.assertEqual((row["status"], row["check"]["outcome"]), ("ok", "identical"), name)
            self.assertNotIn("other-inputs", [finding["rule"] for finding in row["findings"]])
        self.assertEqual(len({row["settings"]["launch_hash"] for row in rows.values()}), 5)

    def test_a_surface_is_restored_and_checked(self):
        text = f"""buffers: {{{XY}}}
variants:
  plain: {{kernel: add}}
  whole: {{kernel: add_surface, args: {{out: {{surface: y}}}}}}
  short: {{kernel: add_surface, args: {{n: 60, out: {{surface: y}}}}}}
"""
        rows = self.rows(START + text, status=1)
        self.assertEqual([row["status"] for row in rows.values()], ["ok", "ok", "wrong"])

    def test_fields_get_their_fills(self):
        fields = "{fields: {alive: 1, mass: 2.5, id: iota, at: [1, 7, 3], near: x + n - 1 - i}}"
        self.expect(PARTICLES % fields, [2.5 * i + 7 + 63 - i for i in range(64)])

    def test_eight_bit_floats_round_to_even(self):
        text = "kernel: %s\nbuffers: {y: n, a: {count: n, fill: %s}}"
        self.expect(text % ("bits", "[1.0625, -448, 2**-9, 1.1875]"), [56, 254, 1, 58] * 16)
        self.expect(text % ("other_bits", "[1.125, -57344, 2**-16, 1.375]"), [60, 251, 1, 62] * 16)

    def test_fields_bind_by_name_as_a_list_would(self):
        rows = self.rows(
            f"""{START}
kernel: work
buffers: {{{XY}}}
variants:
  listed: {{args: {{job: [n, 3, x, y]}}}}
  named: {{args: {{job: {{shape: {{mode: 3}}}}}}}}
  unnamed: {{params: {{mode: 3}}}}
  other: {{args: {{job: {{shape.mode: 4}}}}}}
  cluster: {{params: {{mode: 3}}, cluster: 2}}
  stack: {{params: {{mode: 3}}, limits: {{stack: 2KiB}}}}
  heap: {{params: {{mode: 3}}, limits: {{heap: 2**24}}}}
""",
            "--no-gpu",
        )
        hashes = [row["settings"]["launch_hash"] for row in rows.values()]
        self.assertEqual((len(set(hashes[:3])), len(set(hashes))), (1, 5))

    def test_the_driver_gets_what_was_asked(self):
        log = self.log(f"""buffers: {{{XY}}}
kernel: by_value
cluster: 16
limits: {{stack: 32KiB}}
args: {{map: {{tensor_map: x, type: bf16, size: [16, 4, 2], box: [8, 2, 1], swizzle: 128B}}}}
""")
        map_ = "map type 9 swizzle 3: 16/8/0 4/2/32 2/1/128"
        self.assertLessEqual({"cluster 16 1 1", "attribute 14 1", "limit 0 32768", map_}, set(log))

    def test_a_recursive_kernel_that_crashes_suggests_the_stack(self):
        rows = self.rows(
            """
code: |
  __device__ __noinline__ int down(int n) { volatile int x = n; return n ? down(n - 1) + x : 0; }
  extern "C" __global__ void deep_crash1(float *y) { *y = down(*y); }
  extern "C" __global__ void flat_crash1(float *y) { *y /= y[1]; }
buffers: {y: 8}
grid: 1
sweep: {kernel: [deep_crash1, flat_crash1]}
""",
            status=1,
        )
        self.assertEqual(["{stack: " in row["message"] for row in rows.values()], [True, False])

    def test_the_heap_is_set_for_a_kernel_that_uses_it(self):
        self.write("m.cu", 'extern "C" __global__ void k(void **y) { *y = malloc(4); }')
        text = "buffers: {y: {count: 4, type: u64}}\nlimits: {heap: 64MiB}\n"
        self.assertIn("limit 2 67108864", self.log(text + "variants: {a: {source: m.cu}}"))

    def test_fills_change_one_trial(self):
        self.expect(f"kernel: flat\nbuffers: {{{XY}}}\nfills: {{x: iota}}", range(0, 128, 2))
        for sweep in ("{x: [zeros, iota]}", "[{x: zeros}, {x: iota}]"):
            text = f"{START}kernel: flat\nbuffers: {{{XY}}}\nsweep: {{fills: {sweep}}}"
            rows = self.rows(text, "--no-gpu").values()
            self.assertEqual(len({row["settings"]["launch_hash"] for row in rows}), 2)

    def test_what_cannot_work_is_refused_without_a_gpu(self):
        start = f"buffers: {{{XY}}}\nkernel: "
        mapped = start + "by_value\nargs: {map: {tensor_map: x, %s}}"
        fetched = start + "fetched\nargs: {out: {surface: y}, in: %s}"
        for text, message in (
            (start + "flat\ncluster: 3", "does not divide the grid's 32"),
            (start + "flat\ncluster: 32", "limit of 16"),
            (start + "flat\nfills: {z: 1}", 'no buffer "z"'),
            (start + "flat\nlimits: {stack: 1MiB}", "512"),
            (start + "work\nargs: {job: {shape: {mdoe: 1}}}", 'did you mean "shape.mode"'),
            (start + "work", 'field "shape.mode", needs a value'),
            (mapped % "size: 64, box: 512", "at most 256"),
            (mapped % "size: [6, 8], box: [4, 4]", "24 bytes is no multiple of 16"),
            (mapped % "size: [8, 9], box: [4, 4]", "reach 288 bytes"),
            (mapped % "size: 64, box: 64, swizzle: 128", "over the swizzle's 128"),
            (mapped % "size: 64, box: 4, swizle: 32B", 'did you mean "swizzle"'),
            (fetched % "x", "{texture: BUFFER"),
            (fetched % "{texture: x, edge: wrap}", "normalized: true"),
            (fetched % "{texture: x, pitch: 32}", "two dimensions"),
            (fetched % "{texture: x, size: [8, 2], pitch: 32, memory: array}", "linear memory"),
            (fetched % "{texture: x, size: [8, 2], pitch: 48}", "multiple of 32"),
            (fetched % "{texture: x, size: [9, 2], pitch: 32}", "a row of 36 bytes"),
            (fetched % "{texture: x, size: [8, 5], pitch: 64}", "reach 288 bytes"),
            (start + "add_surface\nargs: {x: y, out: {texture: y}}", "{surface: BUFFER"),
            (PARTICLES % "{fields: {mas: 1}}", 'did you mean "mass"'),
            (PARTICLES % "{fields: {mass: 1}}", "p[].near is a pointer"),
            (PARTICLES % "{fields: {near: x + 2 * i}}", "x + 126 is outside"),
        ):
            with self.subTest(message):
                self.refused(text, message)

    def test_init_writes_what_binds(self):
        for kernel, form in (
            ("batched", "pointers: from_data"),
            ("fetched", "{surface: out_data"),
            ("by_value", "{tensor_map: "),
            ("weigh", "items: n"),
            ("work", "shape.mode: "),
        ):
            with self.subTest(kernel):
                text = self.jitscope("init", "k.cu", "--kernel", kernel).stdout
                self.assertIn(form, text)
                self.rows(text, "--no-gpu")


if __name__ == "__main__":
    harness.main()
