"""The HTML page in headless Chromium, on results from a real GPU."""

import copy
import itertools
import json
import re
import time

import browser
import harness
import recorded

NAMES = "#trials tbody th"
FAST_MATH = """
code: |
  __global__ void wave(float *x) {
    float v = x[threadIdx.x];
    v = sinf(v);
    x[threadIdx.x] = v;
  }
variants: {exact: , fast: --use_fast_math, debug: -G}
"""


EDITED = """
code: |
  __global__ void k(float *x, int n) {
    float v = x[threadIdx.x];
    v = sinf(v) / x[n];
    for (int i = 0; i < n; i++) v = v * SCALE + 1;
    x[threadIdx.x] = v;
  }
defines: {SCALE: 3}
variants:
  plain:
  constant: {defines: {SCALE: 5}}
  fast: --use_fast_math
  same: -lineinfo
  edited:
    code: |
      // Every line has moved.
      __global__ void k(float *x, int n) {
        float v = x[threadIdx.x];
        v = cosf(v) / x[n];
        for (int i = 0; i < n; i++) v = v * SCALE + 1;
        x[threadIdx.x] = v;
      }
"""


def cases_of(document):
    return len({json.dumps(row["case"]) for row in document["results"]})


class Page(harness.Case):
    @classmethod
    def setUpClass(cls):
        cls.browser = browser.Browser()
        cls.addClassCleanup(cls.browser.close)

    def render(self, document):
        self.write("r.json", json.dumps(document))
        self.jitscope("report", "r.json", "--html", "r.html", status=None)
        return self.folder / "r.html"

    def open(self, document, **options):
        self.browser.open(self.render(document), **options)
        return self.browser

    def assert_sound(self):
        self.assertEqual(self.browser.problems, [])
        self.assertEqual(self.browser.requests, [(self.folder / "r.html").as_uri()])
        drawn = self.browser.evaluate("[...document.querySelectorAll('svg')].map(s => s.outerHTML)")
        self.assertNotRegex("".join(drawn), r"NaN|undefined|Infinity|null")

    def tearDown(self):
        self.assert_sound()

    def test_every_recording_opens_cleanly_and_fits_a_phone(self):
        for name in recorded.names():
            with self.subTest(name):
                page = self.open(recorded.load(name), width=375)
                self.assertEqual(page.evaluate("document.documentElement.scrollWidth"), 375)
                self.assertRegex(page.texts("#answer")[0], r"\d\s[µm]?s")
                self.assertTrue(page.texts("#times circle"))
                self.assertTrue(page.texts("#phases rect"))
                self.assert_sound()

    def test_the_keyboard_sorts_by_figure_in_both_directions(self):
        document = recorded.having(lambda d: len(d["results"]) > 24 and cases_of(d) == 1)
        times = {row["variant"]: row["run"]["ns"] for row in document["results"] if row["run"]}
        page = self.open(document)
        page.focus("#trials th button", page.texts("#trials th button").index("run"))
        for descending in (False, True):
            page.press("Enter")
            shown = [times[name] for name in page.texts(NAMES)[: len(times)]]
            self.assertEqual(shown, sorted(times.values(), reverse=descending))

    def test_a_sweep_has_a_heat_map_of_any_two_axes(self):
        document = recorded.having(lambda d: len(d["results"][0]["axes"]) > 2)
        page = self.open(document)
        down, across, *_ = document["results"][0]["axes"]
        page.choose("rows", down)
        page.choose("columns", across)
        pairs = {(row["axes"][down], row["axes"][across]) for row in document["results"]}
        self.assertEqual(len(page.texts(".heat td[title]")), len(pairs))
        self.assertTrue(page.texts(".heat .best"))

    def test_cases_can_be_chosen_and_are_drawn_as_scaling(self):
        document = recorded.having(lambda d: cases_of(d) > 1)
        page = self.open(document)
        right = [row for row in document["results"] if row["status"] == "ok"]
        self.assertEqual(len(page.texts("#scaling circle")), len(right))
        first = page.texts("select[name=case] option")[0]
        page.choose("case", first)
        self.assertTrue(page.texts("#trials .caption")[0].startswith(first + " "))

    def test_a_pipeline_has_its_timeline(self):
        document = recorded.having(lambda d: (d["results"][-1]["run"] or {}).get("timeline"))
        rows = [
            row for row in document["results"] if row["case"] == document["results"][-1]["case"]
        ]
        spans = sum(len(row["run"]["timeline"]) for row in rows)
        self.assertEqual(len(self.open(document).texts("#pipeline rect")), spans)

    def test_startup_has_a_bar_of_its_phases(self):
        page = self.open(recorded.having(lambda d: d["results"][-1]["startup"]))
        self.assertEqual(page.texts("#phases .legend span")[:2], ["init", "context"])

    def test_choosing_a_diff_shows_that_trials_code(self):
        document = recorded.having(lambda d: d["listings"] and cases_of(d) == 1)
        listings = {listing["id"]: listing for listing in document["listings"]}
        page = self.open(document)
        for row in [row for row in document["results"] if row["listing"]][:4]:
            page.choose("second", row["variant"])
            for form in ("SASS", "PTX"):
                page.choose("form", form)
                expected = [line["text"] for line in listings[row["listing"]][form.lower()]]
                self.assertEqual(page.texts(".panes > :nth-child(3) .pane div"), expected)

    def test_without_a_gpu_a_source_line_still_lights_up_its_instructions(self):
        page = self.open(self.document(FAST_MATH, "--no-gpu", "--listings"))
        self.assertIn("3 different machine codes", page.texts("#answer")[0])
        self.assertEqual(page.texts("#times"), [])
        page.choose("second", "fast")
        page.choose("form", "PTX")
        page.focus(".pane")
        for _ in range(4):
            page.press("ArrowUp")
        for _ in range(4):
            if "sinf" not in page.texts(".pane .lit")[0]:
                page.press("ArrowDown")
        self.assertRegex(
            " ".join(page.texts(".panes > :nth-child(3) .lit")), r"^\s*sin\.approx[^;]*;?$"
        )
        self.assertRegex(page.texts("#lit-line")[0], r"Line 3: \d+ instructions in exact, 1 ")

    def test_the_marked_lines_are_those_that_diff_finds_changed(self):
        document = self.document(EDITED, "--no-gpu", "--listings")
        page = self.open(document)
        names, seen = [row["variant"] for row in document["results"]], set()
        for pair, form in itertools.product(itertools.combinations(names, 2), ("SASS", "PTX")):
            for menu, choice in zip(("first", "second", "form"), (*pair, form)):
                page.choose(menu, choice)
            marked = page.texts(".panes > :first-child .differs")
            ptx = ["--ptx"] if form == "PTX" else []
            text = self.jitscope("diff", "e.yaml", *pair, "--no-gpu", *ptx).stdout
            changed = re.findall(r"^@@ \S+:\d+(?: → \d+)?  (.*)  \((\d+) → (\d+)\)$", text, re.M)
            with self.subTest(pair=pair, form=form):
                shown = [re.match(r" *\d+ +(\d+)→(\d+) +(.*)", line) for line in marked]
                self.assertEqual({line[3] for line in shown}, {line[0] for line in changed})
                if "edited" not in pair:
                    self.assertEqual([line.group(3, 1, 2) for line in shown], changed)
            seen.add(len(changed))
        self.assertLessEqual({0, 1}, seen)

    def test_a_large_sweep_marks_lines_against_its_baseline_and_says_where_it_does_not(self):
        sweep = f"sweep: {{defines: {{SCALE: {list(range(3, 43))}}}}}"
        experiment = EDITED.split("defines")[0].replace("sinf(v) / x[n]", "-v") + sweep
        document = self.document(experiment, "--no-gpu", "--listings")
        page = self.open(document)
        names = page.texts("select[name=first] option")
        page.choose("second", names[-1])
        self.assertIn("SCALE", page.texts(".pane .differs")[0])
        self.assertNotIn("compares any two", page.texts("#code")[0])
        page.choose("first", names[-2])
        self.assertEqual(page.texts(".differs"), [])
        self.assertIn("compares any two", page.texts("#code")[0])

    def test_without_listings_the_page_says_how_to_get_them(self):
        page = self.open({**recorded.load(), "listings": []})
        self.assertIn("--listings", page.texts("#code .caption")[0])

    def test_the_theme_follows_the_system_and_can_be_switched(self):
        paper = "getComputedStyle(document.body).backgroundColor"
        light = self.open(recorded.load()).evaluate(paper)
        page = self.open(recorded.load(), theme="dark")
        self.assertNotEqual(page.evaluate(paper), light)
        page.focus("#theme")
        page.press("Enter")
        self.assertEqual(page.evaluate(paper), light)

    def test_users_text_stays_text(self):
        page = self.open(recorded.hostile())
        page.evaluate("document.querySelectorAll('details').forEach(fold => fold.open = true)")
        page.settle()
        self.assertEqual(page.texts("img"), [])
        shown = recorded.HOSTILE.replace("\x1b", "\\x1b").replace("\u202e", "\\u202e")
        for selector in ("h1", NAMES, ".pane div", "#environment pre"):
            self.assertIn(shown, page.texts(selector))

    def test_results_with_almost_nothing_in_them_still_open(self):
        bare = {"format": 1, "experiment": {"name": "bare"}, "results": []}
        self.assertEqual(self.open(bare).texts("#answer"), ["There are no results."])
        self.assert_sound()
        rows = [{"variant": "a", "status": "skipped"}, {"variant": "b", "run": {}}]
        self.assertEqual(self.open({**bare, "results": rows}).texts(NAMES), ["a", "b"])

    def test_1000_trials_open_within_two_seconds(self):
        document = recorded.having(lambda d: len(d["results"]) > 24 and cases_of(d) == 1)
        rows = document["results"]
        for i in range(len(rows), 1000):
            rows.append(copy.deepcopy(rows[1 + i % 24]))
            rows[-1].update(index=i, variant=f"{rows[-1]['variant']}/COPY={i}")
            rows[-1]["axes"]["COPY"] = i // 24
        path, seconds = self.render(document), []
        # The best of a few, so that a busy machine does not fail it.
        while len(seconds) < 5 and min(seconds, default=2) >= 2:
            start = time.monotonic()
            self.browser.open(path)
            seconds.append(time.monotonic() - start)
        self.assertLess(min(seconds), 2)
        self.browser.focus("#all-rows")
        self.browser.press("Enter")
        self.assertEqual(len(self.browser.texts(NAMES)), 1000)


if __name__ == "__main__":
    if not browser.CHROMIUM:
        harness.skip_all("chromium is not installed")
    harness.main()
