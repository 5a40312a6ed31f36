"""In CI a skip is a failure, unless the test needs a GPU."""

import os
import subprocess
import sys

import harness

WHOLE = "import harness\nharness.skip_all('it lacks something')\n"
SINGLE = """
    import harness
    class Test(harness.Case):
        def test_runs(self): pass
        def test_skips(self): self.skipTest("it lacks something")
    harness.main()
    """


class Skipping(harness.Case):
    def statuses(self, command, **env):
        """Outside CI, and in it."""
        env = {**self.env, "PYTHONPATH": str(harness.ROOT / "tests"), **env}
        return [
            subprocess.run(command, env={**env, "CI": ci}, capture_output=True).returncode
            for ci in ("", "true")
        ]

    def script(self, name, text):
        return self.statuses([sys.executable, "-B", self.write(name, text)])

    def test_a_whole_script(self):
        self.assertEqual(self.script("cli/test.py", WHOLE), [harness.SKIPPED, 1])
        self.assertEqual(self.script("gpu/test.py", WHOLE), [harness.SKIPPED] * 2)

    def test_a_single_case(self):
        self.assertEqual(self.script("system/test.py", SINGLE), [0, 1])
        self.assertEqual(self.script("gpu/test.py", SINGLE), [0, 0])

    def test_a_cmocka_case(self):
        """A copy of a program finds no .deps, so it has no compiler."""
        program = harness.JITSCOPE.parent / "tests/test_image_signature"
        copy = self.write("a/b/c/test", program.read_bytes())
        os.chmod(copy, 0o755)
        outside, inside = self.statuses([copy], JITSCOPE_TOOLKITS="", JITSCOPE_TOOLKITS_ONLY="1")
        self.assertEqual(outside, 0)
        self.assertGreater(inside, 0)


if __name__ == "__main__":
    harness.main()
