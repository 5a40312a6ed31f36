"""The engine under faults that a stand-in driver injects; its figures mean nothing else."""

import json
import signal
from pathlib import Path

import harness
from harness import JITSCOPE, wait_for, workers

STANDIN = JITSCOPE.parent / "standin"


def experiment(*kernels, extra=""):
    """A variant for each kernel, whose name tells the stand-in what to do."""
    code = "".join(
        f'  extern "C" __global__ void {k}(float *y) {{ *y = {i}; }}\n'
        for i, k in enumerate(kernels)
    )
    variants = "".join(f"  {k.split('_')[0]}: {{kernel: {k}}}\n" for k in kernels)
    return f"code: |\n{code}buffers: {{y: 8}}\nthreads: 8\nvariants:\n{variants}{extra}"


class Recovery(harness.Case):
    def setUp(self):
        super().setUp()
        self.env["LD_LIBRARY_PATH"] = str(STANDIN)

    def statuses(self, rows):
        return [row["status"] for row in rows.values()]

    def test_faults_in_the_middle_of_the_rounds_keep_the_other_rows(self):
        kernels = "a", "b_crash1", "c_crash5", "d_hang4", "e_die3", "f_takes20"
        rows = self.rows(experiment(*kernels, extra="measure: {timeout: 2s}"), status=1)
        self.assertEqual(
            self.statuses(rows), ["ok", "crashed", "crashed", "timed_out", "crashed", "ok"]
        )
        self.assertIn("illegal address", rows["c"]["message"])
        self.assertIn("exit status 9", rows["e"]["message"])
        self.assertIsNone(rows["c"]["run"])
        self.assertAlmostEqual(rows["f"]["versus"]["ratio"], 2, delta=0.01)
        self.assertEqual(rows["f"]["versus"]["verdict"], "slower")
        self.assertEqual(len(rows["f"]["run"]["samples_ns"]), 10)
        self.assertEqual(workers(cwd=self.folder), [])

    def test_only_a_steady_baseline_rests_while_a_noisy_trial_goes_on(self):
        for baseline, rests in (("a_takes200", True), ("a_takes194_varies12", False)):
            rows = self.rows(experiment(baseline, "b_takes95_varies10", "c_takes50"))
            own, noisy = (len(rows[name]["run"]["samples_ns"]) for name in "ab")
            self.assertGreaterEqual(noisy, 40)
            self.assertEqual(own, 10 + len(range(16, noisy, 8)) if rests else noisy)
            self.assertAlmostEqual(rows["b"]["versus"]["ratio"], 0.5, delta=0.008)
            self.assertAlmostEqual(rows["c"]["versus"]["ratio"], 0.25, delta=0.004)

    def test_a_baseline_that_crashes_late_gives_no_ratio(self):
        rows = self.rows(experiment("a_crash7", "b"), status=1)
        self.assertEqual(self.statuses(rows), ["crashed", "ok"])
        self.assertIsNone(rows["b"]["versus"]["ratio"])

    def test_wrong_outputs_are_timed_but_never_win(self):
        text = experiment("a", "b_takes1_writes6", "c_strays", "d_takes5")
        rows = self.rows(text, status=1)
        self.assertEqual(self.statuses(rows), ["ok", "wrong", "wrong", "ok"])
        self.assertEqual(
            rows["b"]["check"]["first_mismatches"],
            [{"buffer": "y", "index": 0, "got": "6", "expected": "5"}],
        )
        self.assertIsNotNone(rows["b"]["run"])
        self.assertIn("1 element before the start", rows["c"]["message"])

    def test_a_wrong_reference_leaves_the_rest_unchecked(self):
        rows = self.rows(experiment("a_strays", "b"), status=1)
        self.assertEqual(rows["b"]["check"]["outcome"], "unchecked")
        self.assertIn("is itself wrong", rows["b"]["check"]["reason"])

    def test_rounds_that_another_process_disturbs_are_repeated(self):
        text = experiment("a_takes100", "b_takes50")
        document = self.document(text, env={"STANDIN_NEIGHBOUR": "14-60"})
        for row, ns in zip(document["results"], (100e3, 50e3), strict=True):
            self.assertAlmostEqual(max(row["run"]["samples_ns"]), ns, delta=100)
            self.assertEqual(row["run"]["disturbed"], 0)
        self.assertRegex(document["warnings"][0], r"Another process .* 2\d rounds")

    def test_a_round_in_which_the_other_process_stops_is_repeated_too(self):
        text = experiment("a_takes100", "b_takes100", "c_takes100")
        for last in (24, 25, 26):
            for row in self.rows(text, env={"STANDIN_NEIGHBOUR": f"14-{last}"}).values():
                self.assertAlmostEqual(max(row["run"]["samples_ns"]), 100e3, delta=100)

    def test_rounds_are_marked_when_the_other_process_stays(self):
        row = self.rows(experiment("a"), env={"STANDIN_NEIGHBOUR": "0-1000000000"})["a"]
        self.assertEqual(row["run"]["disturbed"], len(row["run"]["samples_ns"]))
        self.assertIn("disturbed", [finding["rule"] for finding in row["findings"]])

    def test_every_timed_launch_is_checked_and_more_as_time_allows(self):
        rows = self.rows(experiment("a", "b", "c_takes95_varies10"))
        self.assertEqual(rows["b"]["check"]["launches"], 17)
        timed = len(rows["c"]["run"]["samples_ns"])
        self.assertEqual(rows["c"]["check"]["launches"], timed + 2)
        brief = self.rows(experiment("a", "b", extra="measure: {max_time: 1ns}"))["b"]
        self.assertEqual((len(brief["run"]["samples_ns"]), brief["check"]["launches"]), (3, 5))

    def test_no_launch_starts_on_a_heap_that_another_has_used_up(self):
        kernels = "a_malloc", "b_malloc_leaks30_takes20", "c_malloc_leaks1_takes30", "d_malloc"
        for order in (kernels, kernels[1:] + kernels[:1]):
            rows = self.rows(experiment(*order))
            for name, ns in {"a": 10e3, "b": 20e3, "c": 30e3, "d": 10e3}.items():
                self.assertAlmostEqual(max(rows[name]["run"]["samples_ns"]), ns, delta=100)
                self.assertEqual("does not free" in (rows[name]["message"] or ""), name in "bc")
            outcome = "identical" if order == kernels else "unchecked"
            self.assertEqual({rows[name]["check"]["outcome"] for name in "cd"}, {outcome})

    def test_gates_that_time_out_fall_back_to_plain_events(self):
        document = self.document(experiment("a"), env={"CUDA_LAUNCH_BLOCKING": "1"})
        run = document["results"][0]["run"]
        self.assertEqual((run["timer"], run["offset_ns"]), ("events", 0))
        self.assertIn("plain events", " ".join(document["warnings"]))

    def test_the_baseline_runs_in_every_batch_of_a_big_sweep(self):
        rows = self.rows(experiment("a", extra=f"sweep: {{block: {list(range(1, 151))}}}"))
        self.assertEqual(set(self.statuses(rows)), {"ok"})
        self.assertEqual(
            [row["versus"]["verdict"] for row in list(rows.values())[1:]], ["same"] * 149
        )

    def test_buffers_that_do_not_fit_skip_only_their_case(self):
        text = experiment("a", extra="params: {n: [2**30, 8]}").replace("y: 8", "y: n")
        huge, small = self.document(text)["results"]
        self.assertEqual((huge["status"], small["status"]), ("skipped", "ok"))
        self.document(text, "--set", "n=2**30", status=3)

    def test_trials_that_fit_only_apart_all_run(self):
        text = experiment(
            "a",
            extra="sweep: {params: {n: [2**21 + 1, 2**21 + 2, 2**21 + 3, 2**21 + 4, 2**21 + 5]}}",
        )
        rows = self.rows(text.replace("y: 8", "y: n"), "--set", "check=off")
        self.assertEqual(set(self.statuses(rows)), {"ok"})

    def test_a_bad_fill_in_a_later_case_keeps_the_earlier_ones(self):
        text = experiment("a", extra="params: {n: [2, 8]}").replace(
            "y: 8", "y: {count: n, fill: {expr: 1 / (i - 3)}}"
        )
        document = self.document(text, status=2)
        self.assertEqual((document["complete"], document["results"][0]["status"]), (False, "ok"))

    def test_pipelines_and_fresh_processes_report_every_part(self):
        extra = "measure: {startup: 2, max_time: 10ms}\nsweep: {loading: [lazy, eager]}"
        text = experiment("a", extra=extra).replace(
            "kernel: a", "steps: [{upload: y}, {repeat: 3, steps: [a]}]"
        )
        for row in self.rows(text).values():
            self.assertEqual(row["run"]["timer"], "host")
            self.assertEqual(
                [(step["name"], step["count"]) for step in row["run"]["steps"]],
                [("upload y", 1), ("a", 3)],
            )
            phases = [phase["ns"] for phase in row["startup"].values()]
            self.assertAlmostEqual(sum(phases[:-1]), phases[-1], delta=1)
            self.assertIsNotNone(row["load"])

    def test_the_device_decides_native_and_sm_count(self):
        row = self.rows(experiment("a").replace("threads: 8", "grid: 2 * sm_count"))["a"]
        self.assertEqual((row["settings"]["arch"], row["settings"]["grid"]), ("sm_80", [6, 1, 1]))

    def hang_in_the_second_case(self):
        variants = "variants: {a: {kernel: a, where: n == 1}, b: {kernel: b_hang1, where: n == 2}}"
        self.write(
            "e.yaml",
            experiment("a", "b_hang1").split("variants")[0] + "params: {n: [1, 2]}\n" + variants,
        )
        self.jitscope("run", "e.yaml", "--set", "measure.timeout=200ms", status=1)
        process = self.start("run", "e.yaml", "--json", "out.json")

        def asleep():
            pids = workers(parent=process.pid)
            return len(pids) == 1 and "nanosleep" in (Path(f"/proc/{pids[0]}/wchan").read_text())

        if not wait_for(asleep, 8):
            self.skipTest("this kernel does not say where a process waits")
        return process

    def test_ctrl_c_writes_what_is_finished(self):
        process = self.hang_in_the_second_case()
        process.send_signal(signal.SIGINT)
        self.assertEqual(process.wait(5), 130)
        document = json.loads((self.folder / "out.json").read_text())
        self.assertFalse(document["complete"])
        self.assertEqual([result["status"] for result in document["results"]], ["ok", "compiled"])
        self.assertEqual(workers(cwd=self.folder), [])

    def test_a_killed_parent_takes_its_workers_along(self):
        self.write("out.json", "earlier")
        self.hang_in_the_second_case().kill()
        self.assertTrue(wait_for(lambda: not workers(cwd=self.folder), 5))
        self.assertEqual((self.folder / "out.json").read_text(), "earlier")

    def test_a_second_run_waits_for_the_gpu(self):
        first = self.hang_in_the_second_case()
        second = self.start("run", self.write("quick.yaml", experiment("a")))
        self.assertIn("waiting for another jitscope", second.stdout.readline())
        first.kill()
        self.assertEqual(second.wait(60), 0)


if __name__ == "__main__":
    harness.main()
