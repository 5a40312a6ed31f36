"""`capture` of real programs on a real GPU."""

import re
import shutil
import subprocess

import gpu_harness
import harness

SOURCE = harness.ROOT / "tests/gpu/programs/launches.cu"
EXACT = [
    "ramp",
    "ramp-2",
    "weighted",
    "again",
    "chain",
    "walk",
    "pooled",
    "pooled_behind",
    "zero_copy",
    "host_behind",
    "managed",
    "mapped",
    "threaded",
    "of_child",
    "into_variable",
    "fetched",
    "pitched",
    "sampled",
    "painted",
    "sized",
    "graph_first",
    "graph_side",
    "graph_last",
    "together",
]


class Capture(gpu_harness.Case):
    def setUp(self):
        super().setUp()
        if not shutil.which("nvcc"):
            self.skipTest("there is no nvcc")
        build = ["nvcc", "-arch=native", SOURCE, "-lcuda", "-o", "program"]
        subprocess.run(build, cwd=self.folder, check=True)

    def capture(self, out, *words, status=1):
        said = self.jitscope("capture", "--out", out, *words, status=status).stdout
        row = r"^(\S+)\.yaml .* \w*B +(\w+) *(identical|close|unchecked|same code|differs)?"
        listed = re.findall(row, said, re.MULTILINE)
        return said, {name: outcomes for name, *outcomes in listed}

    def test_every_way_to_launch_is_captured_and_the_program_computes_the_same(self):
        alone = subprocess.check_output("./program", cwd=self.folder, text=True)
        said, listed = self.capture("out", "--source", SOURCE, "./program")
        self.assertIn(alone, said)
        self.assertIn("host calls 3", alone)
        self.assertEqual(listed.pop("summed"), ["close", "close"], said)
        self.assertEqual(listed.pop("reads_clock"), ["unrepeatable", "same code"], said)
        self.assertEqual(listed, dict.fromkeys(EXACT, ["identical", "identical"]), said)
        self.assertRegex(said, "hidden: not captured: run again from the same data")
        self.assertIn("layered: not captured: it takes a texture or a surface with layers", said)
        self.assertIn("memory: host", (self.folder / "out/zero_copy.yaml").read_text())
        rows = self.rows(self.folder / "out/host_behind.yaml", "--set", "measure.startup=1")
        self.assertEqual({row["check"]["outcome"] for row in rows.values()}, {"identical"})

        said, listed = self.capture("bare", "--launch", "3", "./program", status=0)
        self.assertIn(alone, said)
        self.assertEqual(
            listed,
            dict.fromkeys(["again", "threaded", *EXACT[-4:-1]], ["identical", ""]),
            said,
        )
        self.assertIn("{f32: 3.0}", (self.folder / "bare/again.yaml").read_text())

        options = [f"--kernel={name}" for name in ("sampled", "painted", "sized")]
        said, listed = self.capture("untyped", *options, "./program")
        self.assertEqual(listed, {"sized": ["identical", ""]}, said)
        self.assertRegex(" ".join(said.split()), "sampled.*: not captured: .* --source")

        said, listed = self.capture("crashed", "./program", "crash")
        self.assertEqual(listed, {"ramp": ["identical", ""]}, said)
        self.assertRegex(said, "faults: not captured: after it, the GPU reported CUDA_ERROR_ILL")


if __name__ == "__main__":
    gpu_harness.main()
