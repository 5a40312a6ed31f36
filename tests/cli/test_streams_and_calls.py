"""Planning calls, links and streams, and choosing the timer, with the stand-in driver."""

import json

import harness

KERNELS = """
code: |
  extern "C" __global__ void a(float *y) { *y = 1; }
  extern "C" __global__ void b(float *y) { *y = 2; }
buffers: {y: 8}
threads: 8
"""
CALL = """
code: |
  __global__ void k(int n, float *y) { y[n] = 1; }
  void f(cudaStream_t stream, int n, float *y) { k<<<1, 1, 0, stream>>>(n, y); }
params: {n: 3}
buffers: {y: 8}
grid: 1
"""
MIXED = KERNELS + "variants: {one: {kernel: a}, two: {steps: [a, a]}}\n"


class StreamsAndCalls(harness.Case):
    def setUp(self):
        super().setUp()
        self.env["LD_LIBRARY_PATH"] = str(harness.JITSCOPE.parent / "standin")

    def refused(self, text, message):
        said = self.jitscope("run", self.write("e.yaml", text), "--no-gpu", status=2).stderr
        self.assertRegex(said, r"e\.yaml:\d+:\d+: ")
        self.assertIn(message, said)

    def test_the_timer_is_chosen_and_a_mixed_case_names_the_key(self):
        for choice, timer in (("auto", "host"), ("host", "host"), ("device", "gated_events")):
            document = self.document(MIXED + f"measure: {{timer: {choice}}}")
            one, two = (result["run"] for result in document["results"])
            self.assertEqual((one["timer"], two["timer"]), (timer, timer))
            self.assertEqual("measure.timer" in str(document["warnings"]), choice == "auto")
            self.assertEqual(len(two["steps"]), 2)
        self.assertAlmostEqual(two["ns"] / one["ns"], 2, delta=0.3)

    def test_steps_get_streams_that_nothing_beside_them_has(self):
        steps = "[a, {parallel: [{steps: [a, {parallel: [a, b]}]}, {parallel: [a, b]}]}, "
        steps += "{repeat: 2, steps: [{parallel: [a, b]}]}]"
        row = self.rows(KERNELS + f"steps: {steps}", "--trace", "t.json")["default"]
        streams = [step["stream"] for step in row["run"]["steps"]]
        self.assertEqual(streams, [0, 0, 0, 2, 1, 3, 0, 1])
        self.assertEqual(row["settings"]["steps"], 10)
        events = json.loads((self.folder / "t.json").read_text())["traceEvents"]
        lanes = {event["tid"] for event in events if event["ph"] == "X"}
        named = {event["tid"] for event in events if event["name"] == "thread_name"}
        self.assertEqual((len(lanes), lanes), (4, named))

    def test_another_order_or_other_streams_are_the_same_code(self):
        rows = self.rows(
            KERNELS + "variants: {ab: {steps: [a, b]}, ba: {steps: [b, a]}, "
            "both: {steps: [{parallel: [a, b]}]}}",
            "--no-gpu",
        )
        for name in ("ba", "both"):
            versus = rows[name]["versus"]
            self.assertEqual((versus["same_code"], versus["same_launch"]), (True, False), name)

    def test_reordered_steps_still_run_their_own_kernels(self):
        text = KERNELS.replace(" b(", " b_takes50(")
        rows = self.rows(
            text + "variants: {x: {steps: [a, b_takes50]}, y: {steps: [b_takes50, a]}}"
        )
        slow, quick = rows["y"]["run"]["steps"]
        self.assertEqual(slow["name"], "b_takes50")
        self.assertGreater(slow["ns"], 3 * quick["ns"])

    def test_a_heap_of_an_earlier_case_leaves_the_next_checked_and_traced(self):
        body = "(float *y) { float *p = (float *)malloc(4); y[1] = (size_t)p; free(p); }"
        document = self.document(
            f"""
            code: |
              extern "C" __global__ void a{body}
              extern "C" __global__ void b_writes7{body}
            params: {{n: [16, 32, 64]}}
            buffers: {{y: 8}}
            threads: 8
            limits: {{heap: n * 2**20}}
            variants: {{a: {{steps: [a]}}, b: {{steps: [b_writes7]}}}}
            """,
            status=1,
        )
        self.assertEqual([row["status"] for row in document["results"]], ["ok", "wrong"] * 3)
        self.assertTrue(all(row["run"]["steps"] for row in document["results"]))

    def test_a_graph_is_not_credited_with_what_streams_did(self):
        text = KERNELS + (
            "check: off\nvariants: {serial: {steps: [{repeat: 100, steps: [a, b]}]}, both: "
            "{launch: graph, steps: [{repeat: 100, steps: [{parallel: [a, b]}]}]}}"
        )
        self.assertNotIn("graph saves", str(self.rows(text)["both"]["findings"]))

    def test_another_timer_is_one_change(self):
        path = self.write("e.yaml", MIXED)
        for timer in ("host", "device"):
            self.jitscope("run", path, "--set", f"measure.timer={timer}", "--json", f"{timer}.json")
        said = self.jitscope("compare", "host.json", "device.json").stdout
        self.assertIn("gated_events", said)
        self.assertNotIn("arguments or buffers", said)

    def test_other_data_is_unchecked_and_says_why(self):
        rows = self.rows(KERNELS + "kernel: a\nvariants: {x: {}, y: {fills: {y: iota}}}")
        self.assertEqual(rows["y"]["check"]["outcome"], "unchecked")
        self.assertIn('"fills" gives it other data in y', rows["y"]["check"]["reason"])

    def test_what_cannot_launch_is_refused_without_a_gpu(self):
        rows = self.rows(
            """
            code: "__global__ void __launch_bounds__(128) k(float *y) { *y = 1; }"
            buffers: {y: 8}
            grid: 1
            block: 128
            variants: {fits: {}, wide: {block: 256}, deep: {shared: 300000}}
            """,
            "--no-gpu",
            status=1,
        )
        self.assertEqual(rows["fits"]["status"], "compiled")
        self.assertIn("__launch_bounds__", rows["wide"]["message"])
        self.assertIn("shared memory", rows["deep"]["message"])

    def test_mistakes_name_their_place(self):
        for settings, message in (
            ("steps: [{parallel: []}]", '"parallel" is empty'),
            (f"steps: [{{parallel: [{'a, ' * 33}]}}]", "32 streams"),
            ("steps: [{repeat: 2, parallel: [a]}]", "{repeat: N, steps: [{parallel: ...}]}"),
            ("steps: [{call: f, grid: 2}]", '"grid" does not go with "call"'),
            ("kernel: a\nlink: cublas", "a library is written -lcublas"),
            ("kernel: a\nlink: -O3", 'other options go under "flags"'),
            ("kernel: a\nlink: [-lm -Lnowhere]", "there is no folder"),
            ("call: f\nsweep: {block: [32, 64]}", '"block" has no effect on a call'),
            ("call: f\nsymbols: {v: 1}", '"symbols" cannot reach'),
        ):
            with self.subTest(settings):
                self.refused(KERNELS + settings, message)

    def test_linked_sources_are_found_built_and_never_overwritten(self):
        helper = self.write("my helper.cu", "__device__ float twice(float x) { return 2 * x; }")
        text = """
            code: "__device__ float twice(float); __global__ void k(float *y) { *y = twice(*y); }"
            link: my helper.cu
            """
        before = self.rows(text, "--no-gpu")["default"]
        self.assertEqual(before["settings"]["link"], ["my helper.cu"])
        self.jitscope("run", "e.yaml", "--no-gpu", "--json", helper, status=2)
        helper.write_text(helper.read_text().replace("2 *", "x *"))
        after = self.rows(text, "--no-gpu")["default"]
        self.assertNotEqual(before["code"]["hash"], after["code"]["hash"])

    def test_a_call_binds_like_a_kernel_and_is_built_once(self):
        text = CALL + "variants: {named: {call: f}, listed: {call: f, args: [3, y]}}"
        rows = self.rows(text, "--no-gpu")
        if rows["named"]["status"] == "skipped":
            self.skipTest(rows["named"]["message"])
        self.assertTrue(rows["listed"]["versus"]["same_launch"])
        self.assertFalse(rows["listed"]["versus"]["same_code"])
        self.assertRegex(rows["named"]["compile"]["compiler"], "^nvcc")
        self.assertTrue(self.rows(text, "--no-gpu")["named"]["compile"]["cached"])
        self.refused(CALL + "call: f\nargs: [3]", "takes 2 arguments besides its stream")
        self.assertIn("f; a call", self.jitscope("check", self.write("e.yaml", text)).stdout)
        self.assertIn("host code", self.jitscope("diff", "e.yaml", "named", status=2).stderr)
        for option, name in (("--html", "r.html"), ("--keep", "kept"), ("--csv", "r.csv")):
            self.jitscope("run", self.write("e.yaml", text), "--no-gpu", option, name)

    def test_without_its_nvcc_a_call_is_skipped(self):
        rows = self.rows(CALL + "variants: {k: {}, f: {call: f, compiler: nvcc-11.0}}", "--no-gpu")
        self.assertEqual((rows["k"]["status"], rows["f"]["status"]), ("compiled", "skipped"))
        self.assertIn("nvcc", rows["f"]["message"])


if __name__ == "__main__":
    harness.main()
