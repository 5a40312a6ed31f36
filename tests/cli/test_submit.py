"""What jitscope submit does before Slurm is involved. system/test_slurm.py has the rest."""

import harness


class Submit(harness.Case):
    def setUp(self):
        super().setUp()
        self.write("e.yaml", 'code: "__global__ void k() {}"')
        self.env["PATH"] = str(self.folder)

    def test_shards_need_a_gpu_unless_told_and_collect_code_for_a_page(self):
        script = self.jitscope("submit", "e.yaml", "--shards", 2, "--print", "--html", "p").stdout
        self.assertIn(" --require-gpu --listings ", script)
        self.assertIn(f"--html={self.folder}/p", script)
        script = self.jitscope("submit", "e.yaml", "--shards", 2, "--print", "--no-gpu").stdout
        self.assertNotRegex(script, "--require-gpu|--listings")

    def test_mistakes_are_found_before_anything_is_queued(self):
        for args, status, message in [
            ([], 2, "--shards N"),
            (["--shards", 0], 2, "from 1 to"),
            (["--shards", 2, "--set", "flgas=-G"], 2, "flgas"),
            (["--shards", 2, "--folder", "."], 2, "must be new"),
            (["--shards", 2, "--folder", "100%"], 2, "as a pattern"),
            (["--shards", 2, "--csv", "-"], 2, "needs a file"),
            (["--shards", 2, "--", "--array=1-9"], 2, "--shards sets the array"),
            (["--shards", 2, "--", "-W"], 2, "--wait cannot be passed on"),
            (["--shards", 2], 3, "sbatch is not on PATH"),
        ]:
            self.assertIn(message, self.jitscope("submit", "e.yaml", *args, status=status).stderr)
        self.assertEqual(list(self.folder.glob("*shards*")), [])


if __name__ == "__main__":
    harness.main()
