"""jitscope report, and the output options that it shares with run and merge."""

import csv
import io
import json
import os
import pty
import re
import subprocess

import harness
import recorded


class Report(harness.Case):
    def report(self, document, *args, **options):
        self.write("r.json", json.dumps(document))
        return self.jitscope("report", "r.json", *args, **options)

    def on_a_terminal(self, **env):
        self.write("r.json", json.dumps(recorded.load()))
        ours, theirs = pty.openpty()
        self.addCleanup(os.close, ours)
        self.addCleanup(os.close, theirs)
        env = {**self.env, "TERM": "xterm", "NO_COLOR": "", **env}
        command = [harness.JITSCOPE, "report", self.folder / "r.json"]
        subprocess.run(command, stdout=theirs, env=env, timeout=60)
        return os.read(ours, 4096)

    def test_every_recording_fits_100_columns(self):
        for name in recorded.names():
            for option in ([], ["--all"]):
                table = self.report(recorded.load(name), *option, status=None).stdout
                self.assertIn("variant", table)
                wide = [line for line in table.splitlines() if len(line) > 100]
                self.assertEqual([line for line in wide if "jitscope diff" not in line], [])
                self.assertNotRegex(table, r"\bnan\b|\(null\)|\x1b")

    def test_format_1_is_read_and_written_again_without_loss(self):
        def assert_kept(old, new):
            if isinstance(old, dict):
                for key, value in old.items():
                    assert_kept(value, new[key])
            elif isinstance(old, list):
                self.assertEqual(len(old), len(new))
                for pair in zip(old, new):
                    assert_kept(*pair)
            else:
                self.assertEqual(old, new)

        sample = recorded.load()
        assert_kept(sample, json.loads(self.report(sample, "--json", "-", status=None).stdout))

    def test_colour_is_for_terminals_that_want_it(self):
        self.assertIn(b"\x1b[1m", self.on_a_terminal())
        self.assertNotIn(b"\x1b", self.on_a_terminal(NO_COLOR="1"))

    def test_csv_has_a_row_a_trial_with_the_documents_figures(self):
        sample = recorded.load()
        rows = list(
            csv.DictReader(io.StringIO(self.report(sample, "--csv", "-", status=None).stdout))
        )
        self.assertEqual(
            [row["variant"] for row in rows], [r["variant"] for r in sample["results"]]
        )
        self.assertAlmostEqual(float(rows[0]["run_ns"]), sample["results"][0]["run"]["ns"], 2)
        self.assertEqual(rows[0]["gpu"], sample["environment"]["gpu"]["name"])
        self.assertEqual(rows[0]["ratio"], "")

    def test_no_csv_cell_is_a_formula(self):
        document = recorded.hostile()
        document["results"][0].update(case={"n": -4}, message=" @SUM(A1)")
        document["results"][0]["settings"]["flags"] = ["-G"]
        text = self.report(document, "--csv", "-", status=1).stdout
        first, second = csv.DictReader(io.StringIO(text))
        self.assertEqual(
            [first["case.n"], first["flags"], first["message"]], ["-4", "'-G", "' @SUM(A1)"]
        )
        self.assertTrue(second["variant"].startswith("'" + recorded.HOSTILE[:50]))
        self.assertNotIn("\x1b", text)

    def test_markdown_has_the_environment_and_keeps_markup_as_text(self):
        document = recorded.hostile()
        text = self.report(document, "--markdown", "-", status=1).stdout
        self.assertIn(f"| GPU | {document['environment']['gpu']['name']} |", text)
        outside, fenced = re.subn(r"^(`{4,})text\n.*?^\1$", "", text, flags=re.M | re.S)
        self.assertEqual(fenced, 1)
        self.assertNotRegex(outside, r"(?<!\\)(</script|<img|\[l\]|\*\*b\*|``)|\x1b|\u202e")
        for table in re.findall(r"(?:^\|.*\n)+", outside, re.M):
            edges = {len(re.findall(r"(?<!\\)\|", line)) for line in table.splitlines()}
            self.assertEqual(len(edges), 1, table)

    def test_the_trace_has_every_span_in_microseconds(self):
        document = recorded.having(lambda d: (d["results"][0]["run"] or {}).get("timeline"))
        trace = json.loads(self.report(document, "--trace", "-").stdout)
        spans = [event for event in trace["traceEvents"] if event["ph"] == "X"]
        runs = [result["run"] for result in document["results"]]
        self.assertEqual(len(spans), sum(len(run["timeline"]) for run in runs))
        span = runs[0]["timeline"][1]
        self.assertEqual(spans[1]["name"], runs[0]["steps"][span["step"]]["name"])
        self.assertAlmostEqual(spans[1]["ts"], span["start_ns"] / 1000, 2)
        self.assertAlmostEqual(spans[1]["dur"], span["ns"] / 1000, 2)

    def test_a_trace_of_no_pipeline_is_valid_and_explained(self):
        done = self.report({**recorded.load(), "results": []}, "--trace", "-")
        self.assertEqual(json.loads(done.stdout)["traceEvents"], [])
        self.assertIn("the trace is empty", done.stderr)

    def test_outputs_that_would_lose_something_are_refused(self):
        for args, message in [
            (["--json", "./r.json"], "would overwrite the input r.json"),
            (["--csv", "a", "--html", "./a"], "--csv and --html would both write to"),
            (["--csv", "-", "--json", "-"], "both write to standard output"),
            (["--html", "nowhere/a.html"], "cannot write nowhere/a.html"),
        ]:
            self.assertIn(message, self.report(recorded.load(), *args, status=2).stderr)
        self.assertEqual([path.name for path in self.folder.iterdir()], ["r.json"])

    def test_an_output_that_fails_does_not_stop_the_others(self):
        done = self.report(recorded.load(), "--json", "/dev/full", "--csv", "a.csv", status=3)
        self.assertIn("cannot write /dev/full", done.stderr)
        self.assertIn("variant", done.stdout)
        self.assertIn("run_ns", (self.folder / "a.csv").read_text())

    def test_the_exit_status_follows_the_trials(self):
        for statuses, expected in [
            (["ok", "compiled"], 0),
            (["skipped", "ok"], 0),
            (["ok", "wrong"], 1),
            (["skipped", "timed_out"], 1),
            (["skipped", "skipped"], 3),
        ]:
            rows = [{"variant": f"v{i}", "status": status} for i, status in enumerate(statuses)]
            self.report({**recorded.load(), "results": rows}, status=expected)


if __name__ == "__main__":
    harness.main()
