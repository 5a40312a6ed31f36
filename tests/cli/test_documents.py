"""The lessons, the stored formats and every example in the docs still work."""

import json
import re
import shutil
import sys

import harness
from harness import ROOT

LESSONS = sorted((ROOT / "experiments").glob("*.yaml"))
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]
FORMAT_1 = ROOT / "tests/data/experiment-format-1.yaml"


def examples():
    for page in PAGES:
        for text in re.findall(r"^```yaml\n(.*?)^```", page.read_text(), re.M | re.S):
            yield page.name, text


class Documents(harness.Case):
    def test_every_lesson_runs_without_a_gpu_and_is_in_the_course(self):
        course = (ROOT / "docs/lessons.md").read_text()
        self.assertGreaterEqual(len(LESSONS), 12)
        for lesson in LESSONS:
            with self.subTest(lesson.name):
                document = self.document(lesson, "--no-gpu", status=None)
                self.assertIn("?", document["experiment"]["about"])
                for row in document["results"]:
                    lacks_cublas = "cublas_v2.h" in (row["message"] or "")
                    self.assertTrue(row["status"] in ("compiled", "skipped") or lacks_cublas, row)
                self.assertIn(lesson.name, course)

    def test_every_yaml_example_compiles_and_binds(self):
        shutil.copytree(ROOT / "kernel_src", self.folder / "kernel_src")
        shutil.copytree(ROOT / "kernel_src", self.folder / "here")
        self.write("here/y.npy", harness.npy("f", range(1024)))
        found = list(examples())
        self.assertGreater(len(found), 5)
        for page, text in found:
            with self.subTest(page=page, text=text):
                self.document(self.write("here/example.yaml", text), "--no-gpu")

    def test_links_lead_somewhere(self):
        for page in PAGES:
            for target, _, anchor in (
                link.partition("#")
                for link in re.findall(r"\]\((?!http)([^)]+)\)", page.read_text())
            ):
                with self.subTest(page=page.name, link=target, anchor=anchor):
                    linked = page.parent / target if target else page
                    self.assertTrue(linked.exists())
                    if anchor:
                        titles = re.findall(r"^#+ (.*)", linked.read_text(), re.M)
                        self.assertIn(
                            anchor,
                            [
                                re.sub(r"[^\w -]", "", title.lower()).replace(" ", "-")
                                for title in titles
                            ],
                        )

    def test_the_reference_page_is_the_settings_table(self):
        self.assertEqual(
            (ROOT / "docs/keys.md").read_text(), self.jitscope("schema", "--markdown").stdout
        )

    def test_an_experiment_of_format_1_keeps_its_meaning(self):
        rows = self.document(FORMAT_1, "--no-gpu")["results"]
        self.assertEqual(
            [
                (row["case"]["n"], row["variant"], row["settings"]["grid"][0], row["status"])
                for row in rows
            ],
            [
                (n, name, grid, "compiled")
                for n in (1024, 2048)
                for name, grid in (
                    ("plain/STEP=1", n // 128),
                    ("debug/STEP=1", n // 128),
                    ("wide/STEP=1", 2),
                    ("wide/STEP=2", 2),
                    ("pipeline/STEP=1", n // 128),
                )
            ],
        )

    def test_results_of_format_1_open_whole(self):
        path = ROOT / "tests/data/results-format-1.json"

        def assert_within(stored, read):
            if isinstance(stored, dict):
                for key, value in stored.items():
                    assert_within(value, read[key])
            elif isinstance(stored, list):
                self.assertEqual(len(stored), len(read))
                for pair in zip(stored, read):
                    assert_within(*pair)
            else:
                self.assertEqual(stored, read)

        assert_within(
            json.loads(path.read_text()),
            json.loads(self.jitscope("report", path, "--json", "-").stdout),
        )

    def test_the_schema_takes_what_jitscope_takes(self):
        sys.path.append(str(ROOT / ".deps/python"))
        try:
            import jsonschema
            import yaml
        except ImportError:
            self.skipTest("jsonschema and PyYAML are not installed; ./dev test adds them")
        schema = json.loads(self.jitscope("schema").stdout)
        jsonschema.Draft7Validator.check_schema(schema)
        validator = jsonschema.Draft7Validator(schema)
        for text in [path.read_text() for path in [*LESSONS, FORMAT_1]] + [
            text for _, text in examples()
        ]:
            validator.validate(yaml.safe_load(text))
        for wrong in (
            "flgas: -G",
            "cache: tepid",
            "variants: {a: {buffers: {}}}",
            "steps: [{arch: sm_90}]",
        ):
            self.assertFalse(validator.is_valid(yaml.safe_load(wrong)), wrong)


if __name__ == "__main__":
    harness.main()
