"""jitscope compare, on results from a real GPU and on the history."""

import json

import harness
import recorded

EXPERIMENT = """
code: "__global__ void k(float *x) { x[0] /= K; }"
defines: {K: 2.0f}
"""


class Compare(harness.Case):
    def setUp(self):
        super().setUp()
        self.before, self.after = recorded.load(), recorded.load()
        timed = [row for row in self.after["results"] if row["status"] == "ok"]
        self.trial = max(timed, key=lambda row: row["run"]["ns"])

    def compare(self, *args, status=0):
        self.write("a.json", json.dumps(self.before))
        self.write("b.json", json.dumps(self.after))
        done = self.jitscope("compare", "a.json", "b.json", *args, status=status)
        return done.stdout + done.stderr

    def test_two_runs_of_one_experiment_are_unchanged(self):
        self.after = recorded.load("saxpy-again")
        printed = self.compare("--fail-above", "0%")
        self.assertIn("Unchanged", printed)
        self.assertIn("Both record the same", printed)

    def test_a_tenth_more_in_any_trial_of_another_run_fails_the_gate(self):
        for index in range(len(self.before["results"])):
            self.after = recorded.load("saxpy-again")
            recorded.slow_down(self.after["results"][index], 1.1)
            self.assertIn("1 trial regressed", self.compare("--fail-above", "5%", status=1))

    def test_only_a_slowdown_over_the_limit_fails_and_only_with_a_limit(self):
        recorded.slow_down(self.trial, 1.1)
        self.assertIn("1.10x slower", self.compare())
        self.assertIn("1 trial regressed", self.compare("--fail-above", "5%", status=1))
        self.assertIn("no regression", self.compare("--fail-above", "15%"))
        self.before, self.after = self.after, self.before
        self.assertIn("1.10x faster", self.compare("--fail-above", "5%"))

    def test_a_trial_that_turns_wrong_fails_the_gate(self):
        self.trial["status"] = "wrong"
        self.assertIn("newly fails", self.compare("--fail-above", "5%", status=1))

    def test_a_run_that_lost_its_gpu_does_not_pass_the_gate(self):
        for row in self.after["results"]:
            row.update(status="compiled", run=None, startup=None)
        self.assertIn("timed none", self.compare("--fail-above", "5%", status=3))

    def test_what_else_differed_comes_first(self):
        self.after["environment"]["cpu"] = "Another CPU"
        self.assertNotIn("not controlled", self.compare())
        self.trial["compile"]["compiler"] = "nvrtc-99.0"
        self.assertRegex(self.compare(), r"(?s)Another CPU.*nvrtc-99.0.*not controlled.*\nvariant")
        self.assertIn("| Another CPU |", self.compare("--markdown", "-"))

    def test_users_text_stays_text(self):
        self.before, self.after = recorded.hostile(), recorded.hostile()
        self.after["environment"]["variables"] = {}
        self.assertIn("\\x1b[31m", self.compare())
        self.assertNotRegex(self.compare("--markdown", "-"), r"\x1b|(?<!\\)<img")

    def test_bad_requests_are_explained(self):
        self.assertIn("such as 5%", self.compare("--fail-above", "0.05", status=2))
        self.assertIn("would overwrite", self.compare("--markdown", "a.json", status=2))
        self.assertIn("two results files", self.jitscope("compare", "a.json", status=2).stderr)
        for row in self.after["results"]:
            row["case"] = {"other": 1}
        self.assertIn("no trial in common", self.compare(status=2))

    def test_an_experiment_stands_for_its_last_two_runs(self):
        self.write("e.yaml", EXPERIMENT)
        self.assertIn("no complete run", self.jitscope("compare", "e.yaml", status=2).stderr)
        self.jitscope("run", "e.yaml", "--no-gpu")
        self.assertIn("only one", self.jitscope("compare", "e.yaml", status=2).stderr)
        self.write("e.yaml", EXPERIMENT.replace("2.0f", "3.0f"))
        self.assertIn("code changed", self.jitscope("run", "e.yaml", "--no-gpu").stdout)
        self.assertRegex(self.jitscope("compare", "e.yaml").stdout, r"defines +K=2.0f +K=3.0f")


if __name__ == "__main__":
    harness.main()
