"""Start-up, loading modes, pipelines and ready modules."""

import json
import shutil
import signal
import subprocess
import time

import gpu_harness
from gpu_harness import SAXPY
from harness import ROOT, next_run


def rules(row):
    return {finding["rule"] for finding in row["findings"]}


class Pipelines(gpu_harness.Case):
    def test_driver_start_up_does_not_hide_in_the_compile(self):
        row = self.rows(SAXPY + "params: {n: 2**20, a: 2}\nmeasure: {startup: 3}")["default"]
        phases = {name: phase["ns"] for name, phase in row["startup"].items()}
        print(phases, "process", row["process"]["ns"], "warm compile", row["compile"]["ns"])
        self.assertNear(sum(phases.values()) - phases["total"], phases["total"], plus=10)
        self.assertGreater(min(phases["init"], phases["context"]), 10e6)
        self.assertLess(phases["compile"], row["compile"]["ns"] + 0.75 * phases["init"])
        self.assertLess(phases["second_launch"], phases["first_launch"])
        self.assertGreater(row["process"]["ns"], phases["total"])

    def test_four_ways_of_loading_are_told_apart_without_the_users_cache(self):
        mine = self.folder / "my-jit-cache"
        rows = self.rows(
            ROOT / "experiments/12-first-call.yaml",
            "--set",
            "measure.startup=3",
            env={"CUDA_CACHE_PATH": str(mine), "HOME": str(self.folder)},
        )
        loads = {name: row["load"]["ns"] for name, row in rows.items()}
        print(loads, {name: row["startup"]["load"]["ns"] for name, row in rows.items()})
        self.assertEqual(
            sorted(loads, key=loads.get), ["cubin-lazy", "cubin-eager", "ptx-hit", "ptx-miss"]
        )
        self.assertGreater(loads["ptx-miss"], 20 * loads["ptx-hit"])
        self.assertEqual(
            [row["load"]["loading"] for row in rows.values()], ["lazy", "eager", "lazy", "lazy"]
        )
        self.assertEqual(rows["ptx-miss"]["versus"]["verdict"], "slower")
        self.assertFalse(mine.exists() or (self.folder / ".nv").exists())

    def test_a_graph_beats_a_stream_and_the_idle_share_says_why(self):
        lesson = ROOT / "experiments/14-idle-gpu.yaml"
        runs = {name: row["run"] for name, row in self.rows(lesson, "--trace", "t.json").items()}
        print({name: (run["ns"], run["idle_share"], run["tracer"]) for name, run in runs.items()})
        self.assertLess(2 * runs["graph"]["ns"], runs["stream"]["ns"])
        self.assertLess(runs["stream"]["ns"], runs["sync"]["ns"])
        self.assertLess(runs["graph"]["idle_share"], runs["stream"]["idle_share"])
        self.assertLess(runs["stream"]["idle_share"], runs["sync"]["idle_share"])
        self.assertGreater(runs["graph"]["graph_build_ns"], 0)
        self.assertLess(runs["stream"]["timeline"][1]["start_ns"], 300e3)
        self.assertEqual(runs["stream"]["steps"][0]["count"], 100)
        self.assertGreaterEqual(
            len(json.loads((self.folder / "t.json").read_text())["traceEvents"]), 300
        )

    def test_tracing_leaves_the_timed_figures_alone(self):
        # The second case would be slowed if it came after a trace; without CUPTI it cannot be.
        nvrtc = next(c["path"] for c in gpu_harness.machine()["compilers"] if "nvrtc" in c["name"])
        for library in ROOT.joinpath(nvrtc).parent.glob("libnvrtc*.so*"):
            (self.folder / "bare/lib").mkdir(parents=True, exist_ok=True)
            (self.folder / "bare/lib" / library.name).symlink_to(library)
        bare = {"JITSCOPE_TOOLKITS": str(self.folder / "bare"), "JITSCOPE_TOOLKITS_ONLY": "1"}
        text = (
            SAXPY
            + "params: {n: [1024, 1025], a: 0.01}\n"
            + "steps: [{repeat: 100, steps: [saxpy]}]\nlaunch: graph"
        )
        traced, plain = (self.document(text, env=env)["results"][1]["run"] for env in ({}, bare))
        print(traced["ns"], plain["ns"], "busy", traced["busy_ns"], plain["busy_ns"])
        self.assertEqual(plain["tracer"], "events")
        self.assertEqual(traced["tracer"], "cupti" if gpu_harness.machine()["cupti"] else "events")
        self.assertNear(traced["ns"], plain["ns"], share=0.1)

    def test_a_hundred_thousand_steps_finish(self):
        text = (
            SAXPY
            + "params: {n: 32, a: 0.01}\n"
            + "steps: [{repeat: 1000, steps: [{repeat: 100, steps: [saxpy]}]}]\n"
        )
        rows = self.rows(text + "sweep: {launch: [stream, graph, sync]}\nmeasure: {max_time: 1ms}")
        self.assertEqual(
            [row["check"]["outcome"] for row in rows.values()],
            ["reference", "identical", "identical"],
        )
        self.assertEqual({row["run"]["steps"][0]["count"] for row in rows.values()}, {100_000})

    def test_transfers_are_timed_and_pipelines_are_checked(self):
        steps = "[{upload: x, host: HOST}, saxpy, {copy: y, to: z}, {download: z, host: HOST}]"
        text = SAXPY.replace("y: n", "y: n, z: n") + "params: {n: 2**22, a: 2}\nvariants:\n"
        text += f"  pinned: {{steps: {steps.replace('HOST', 'pinned')}}}\n"
        text += f"  pageable: {{steps: {steps.replace('HOST', 'pageable')}}}\n"
        text += f"  graph: {{launch: graph, steps: {steps.replace('HOST', 'pageable')}}}\n"
        text += "  twice: {steps: [saxpy, saxpy, {copy: y, to: z}]}\n"
        rows = self.rows(text, status=1)
        self.assertEqual(
            self.statuses(rows), {"pinned": "ok", "pageable": "ok", "graph": "ok", "twice": "wrong"}
        )
        self.assertEqual(rows["pageable"]["versus"]["verdict"], "slower")
        self.assertEqual(
            [step["kind"] for step in rows["pinned"]["run"]["steps"]],
            ["upload", "kernel", "copy", "download"],
        )
        self.assertTrue([rule for rule in rules(rows["pinned"]) if "transfer" in rule])

    def test_ready_modules_run_and_say_whether_the_driver_compiled(self):
        if not shutil.which("nvcc"):
            self.skipTest("nvcc is not installed")
        native = gpu_harness.machine()["gpus"][0]["device"]["capability"]
        for name, options in {
            "k.cubin": ["-cubin", f"-arch=sm_{native}"],
            "k.ptx": ["-ptx", "-arch=compute_75"],
            "code.fatbin": ["-fatbin", f"-arch=sm_{native}"],
            "jit.fatbin": ["-fatbin", "-arch=compute_75"],
        }.items():
            subprocess.run(
                ["nvcc", *options, ROOT / "kernel_src/saxpy.cu", "-o", self.folder / name],
                check=True,
            )
        text = (
            SAXPY
            + "params: {n: 2**20, a: 2}\n"
            + "args: [{i32: n}, {f32: a}, {f32: x}, {f32: y}]\nkernel: saxpy\n"
        )
        rows = self.rows(text + "sweep: {module: [k.cubin, k.ptx, code.fatbin, jit.fatbin]}")
        self.assertEqual([row["load"]["jit"] for row in rows.values()], [False, True, False, True])
        self.assertEqual(
            [row["code"]["from_driver"] for row in rows.values()], [False, True, False, True]
        )
        self.assertEqual(
            [row["check"]["outcome"] for row in rows.values()], ["reference"] + 3 * ["identical"]
        )

    def test_linked_builds_and_other_compilers_run(self):
        variants = "variants: {plain: , rdc: -rdc=true, lto: -dlto, "
        variants += "old: {compiler: nvrtc-12.1}, nvcc: {compiler: nvcc}}"
        rows = self.rows(SAXPY + "params: {n: 2**20, a: 2}\n" + variants)
        print({name: (row["settings"]["compiler"], row["status"]) for name, row in rows.items()})
        ran = [row for row in list(rows.values())[1:] if row["status"] != "skipped"]
        self.assertEqual({row["check"]["outcome"] for row in ran}, {"identical"})

    def test_diff_shows_the_drivers_own_machine_code(self):
        done = self.jitscope("diff", ROOT / "experiments/01-saxpy.yaml", "old-ptx")
        self.assertRegex(done.stdout, r"(?s)y\[i\] = a \* x\[i\].*FFMA")

    def test_the_drivers_code_is_what_a_load_compiles(self):
        # Compiled for linking, this kernel's calls come out differently.
        device = gpu_harness.machine()["gpus"][0]["device"]
        jit = f"variants.jit.arch=compute_{device['capability']}"
        rows = self.rows(ROOT / "experiments/16-two-machines.yaml", "--set", jit)
        major, minor = divmod(device["driver_version"] // 10, 100)
        if rows["release"]["compile"]["compiler"] != f"nvrtc-{major}.{minor}":
            self.skipTest("the driver's compiler is of another release than NVRTC")
        self.assertTrue(rows["jit"]["code"]["from_driver"])
        self.assertTrue(rows["jit"]["versus"]["same_code"])

    def test_watch_survives_a_crash_and_answers_quickly(self):
        source = (ROOT / "kernel_src/saxpy.cu").read_text()
        self.write("k.cu", source)
        self.write(
            "e.yaml", "{source: k.cu, params: {n: 2**20, a: 2}, buffers: {x: n, y: n}, threads: n}"
        )
        watcher = self.start("run", "e.yaml", "--watch")

        def save(text):
            start = time.monotonic()
            self.write("k.cu", text)
            return next_run(watcher), time.monotonic() - start

        next_run(watcher)
        self.assertIn("illegal address", save(source.replace("y[i] =", "y[1LL << 40] ="))[0])
        save(source)
        saves = [save(source.replace("a * x", f"{turn + 2} * a * x")) for turn in range(9)]
        watcher.send_signal(signal.SIGINT)
        print("seconds from save to table:", sorted(round(seconds, 3) for _, seconds in saves))
        self.assertTrue(all("µs" in output for output, _ in saves))
        self.assertEqual(watcher.wait(), 130)


if __name__ == "__main__":
    gpu_harness.main()
