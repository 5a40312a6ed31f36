"""jitscope merge, on the shards of real runs."""

import json

import harness

EXPERIMENT = """
code: "__global__ void k(float *x) { x[0] /= K; }"
params: {n: [1, 2]}
sweep:
  defines: {K: [2, 3, 4]}
"""


class Merge(harness.Case):
    def shard(self, index, *args):
        name = f"{index}.json"
        self.jitscope("run", "e.yaml", "--no-gpu", "--shard", f"{index}/3", "--json", name, *args)
        return name

    def setUp(self):
        super().setUp()
        self.write("e.yaml", EXPERIMENT)
        self.shards = [self.shard(index) for index in (3, 1, 2)]

    def test_shards_in_any_order_give_the_whole_runs_rows(self):
        def rows(document):
            keys = ("index", "case", "variant", "is_baseline", "versus", "code")
            return [[row[key] for key in keys] for row in document["results"]]

        merged = json.loads(self.jitscope("merge", *self.shards, "--json", "-").stdout)
        self.assertEqual(rows(merged), rows(self.document(EXPERIMENT, "--no-gpu")))
        self.assertEqual(self.jitscope("merge", *self.shards).stdout.count("different code"), 4)

    def test_a_refusal_writes_nothing(self):
        done = self.jitscope("merge", *self.shards[:2], "--json", "all.json", status=2)
        self.assertIn("shard 2 of 3 is missing", done.stderr)
        self.shard(2, "--set", "flags=-G")
        done = self.jitscope("merge", *self.shards, "--json", "all.json", status=2)
        self.assertIn("different plans", done.stderr)
        self.assertFalse((self.folder / "all.json").exists())


if __name__ == "__main__":
    harness.main()
