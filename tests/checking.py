"""Tests of the output checks. Their kernels are C as well as CUDA, and run on one thread, so the
same tests run on a GPU and against the stand-in driver."""

import re
import statistics
import textwrap

from harness import npy

PRELUDE = """
#ifdef __CUDACC__
#include <cuda_fp16.h>
#define KERNEL extern "C" __global__ void
static __device__ unsigned launch_number() {
  unsigned long long id;
  asm volatile("mov.u64 %0, %%gridid;" : "=l"(id));
  return id;
}
#else
#include <math.h>
#define KERNEL void
#define __device__
typedef _Float16 half;
static unsigned launch_number(void) { static unsigned count; return ++count; }
#endif
static __device__ int one_in_four(unsigned salt) {
  unsigned luck = (launch_number() + salt) * 2654435761u;
  return (luck ^ luck >> 15) * 2246822519u >> 30 == 0;
}
typedef struct Best { float value; int index; char tag; } Best;
__device__ unsigned counter;
__device__ float total;
#define EACH for (int i = 0; i < n; i++)
"""

SIGNED = "{count: n, fill: {random: [-1, 1]}}"
DOT = "float s = 0; for (int j = 0; j < {terms}; j++) {{ int k = {k}; s += {term}; }}"


def verdict(row):
    """One word for what a user is told of a trial's output."""
    rules = {finding["rule"] for finding in row["findings"]}
    doubts = sorted(rules & {"biased", "other-inputs", "unrepeatable"})
    return row["status"] if row["status"] != "ok" else "+".join(doubts) or row["check"]["outcome"]


class Checks:
    """Mixed into a harness.Case. The first variant is the reference."""

    def source_is_ready(self):
        pass

    def experiment(self, bodies, x="n", y="n", types=("float", "float"), n=1024, extra=""):
        kernels = "".join(
            f"KERNEL {name}(int n, const {types[0]} *x, {types[1]} *y) {{ {body} }}\n"
            for name, body in bodies.items()
        )
        self.write("k.cu", PRELUDE + kernels)
        self.source_is_ready()
        variants = ", ".join(f"{name}: {{kernel: {name}}}" for name in bodies)
        return textwrap.dedent(f"""
            source: k.cu
            params: {{n: {n}}}
            buffers: {{x: {x}, y: {y}}}
            grid: 1
            block: 1
            variants: {{{variants}}}
            {extra}
        """)

    def hold(self, cases, **options):
        """`cases` maps a name to a body and the verdict that it must get."""
        bodies = {name: body for name, (body, _) in cases.items()}
        rows = self.rows(self.experiment(bodies, **options), status=None)
        self.assertEqual(
            {name: verdict(row) for name, row in rows.items()},
            {name: wanted for name, (_, wanted) in cases.items()},
        )
        return rows

    def test_masks_do_not_loosen_the_rest(self):
        for mask in ("i % 2 ? -1e30f", "i % 50 ? 3e38f", "i % 8 ? x[i] - 1e4f", "i % 4 ? -100"):
            with self.subTest(mask):
                body = f"EACH y[i] = {mask} : x[i] * %s;".replace("% ", "%% ")
                cases = {
                    "a": (body % "0.3f", "reference"),
                    "right": (body % "3 * 0.1f", "close"),
                    "wrong": (body % "0.301f", "wrong"),
                }
                self.hold(cases, x=SIGNED)

    def test_an_outlier_does_not_loosen_the_rest(self):
        body = "EACH y[i] = (i ? %s : 1e20f) / (x[i] + 1);"
        self.hold({"a": (body % "1", "reference"), "b": (body % "1.01f", "wrong")})

    def test_what_rounding_leaves_of_a_cancellation_may_differ(self):
        body = "EACH y[i] = i == 0 || i == n - 1 ? x[i] : %s;"
        cases = {
            "a": (body % "(x[i - 1] + x[i + 1]) - 2 * x[i]", "reference"),
            "b": (body % "(x[i - 1] - x[i]) + (x[i + 1] - x[i])", "close"),
        }
        self.hold(cases, x='{count: n, fill: {expr: "1 + i * 0.000137"}}')

    def test_an_update_in_place_is_judged_against_its_size(self):
        cases = {
            "a": ("EACH y[i] -= 2e-5f * x[i];", "reference"),
            "right": ("EACH y[i] = y[i] - 1e-5f * x[i] - 1e-5f * x[i];", "close"),
            "idle": ("", "wrong"),
            "halved": ("EACH y[i] -= 1e-5f * x[i];", "wrong"),
        }
        self.hold(cases)

    def test_a_stated_tolerance_is_used_as_it_is(self):
        cases = {
            "a": ("EACH y[i] -= 2e-5f * x[i];", "reference"),
            "idle": ("", "close"),
            "far": ("EACH y[i] += 0.01f;", "wrong"),
        }
        self.hold(cases, extra="check: {rtol: 1e-4}")

    def test_an_update_too_small_to_see_vouches_for_nothing(self):
        cases = {
            "a": ("EACH y[i] += 1e-7f * x[i];", "reference"),
            "b": ("EACH y[i] += i % 2 ? 1e-6f * x[i] : -1e-6f * x[i];", "unchecked"),
        }
        rows = self.hold(cases, x=SIGNED, y="{count: n, fill: {random: [1, 2]}}")
        self.assertIn("doing nothing would pass", rows["b"]["check"]["reason"])

    def test_a_structs_fields_are_compared_by_their_own_types(self):
        body = "EACH { y[i].value = x[i] * %s; y[i].index = %s; y[i].tag = 1; %s }"
        cases = {
            "a": (body % ("0.3f", "i", ""), "reference"),
            "padding": (body % ("0.3f", "i", "(&y[i].tag)[1] = 7;"), "identical"),
            "rounded": (body % ("3 * 0.1f", "i", ""), "close"),
            "off": (body % ("0.3f", "i == 5 ? 6 : i", ""), "wrong"),
        }
        for y in ("{count: 3 * n, type: f32}", "{count: 12 * n, type: u8}"):
            rows = self.hold(cases, y=y, types=("float", "Best"))
            self.assertEqual(
                rows["off"]["check"]["first_mismatches"],
                [{"buffer": "y[].index", "index": 5, "got": "6", "expected": "5"}],
            )

    def test_variables_that_a_run_changes_are_outputs(self):
        body = "EACH { y[i] = x[i]; %s }"
        cases = {
            "a": (body % "counter += x[i] > 0.5f;", "reference"),
            "right": (body % "counter += !(x[i] <= 0.5f);", "identical"),
            "scratch": (body % "counter += x[i] > 0.5f; total += 1;", "identical"),
            "dropped": (body % "", "wrong"),
        }
        rows = self.hold(cases)
        self.assertEqual(rows["right"]["check"]["buffers"], ["y", "counter"])
        self.assertIn('"total"', rows["scratch"]["check"]["reason"])
        cases["dropped"] = (body % "", "identical")
        self.hold(cases, extra="symbols: {counter: {output: false}}")

    def test_a_variable_alone_can_be_the_output(self):
        cases = {
            "a": ("EACH total += x[i];", "reference"),
            "backwards": ("EACH total += x[n - 1 - i];", "close"),
            "short_one": ("EACH total += i ? x[i] : 0;", "wrong"),
        }
        self.hold(cases)

    def test_identical_means_bit_for_bit(self):
        body = "EACH y[i] = i ? x[i] : %s;"
        self.hold({"a": (body % "0.0f", "reference"), "b": (body % "-0.0f", "close")})

    def test_a_reference_that_is_mostly_nan_vouches_for_nothing(self):
        body = "EACH y[i] = i ? sqrtf(x[i] - 2) * %s : 1;"
        rows = self.hold({"a": (body % 1, "unchecked"), "b": (body % 2, "unchecked")})
        self.assertIn("NaN in 1023 of the 1024", rows["b"]["check"]["reason"])

    def test_a_reference_without_spread_vouches_only_for_the_same_bits(self):
        cases = {
            "a": ("EACH y[i] = 1000 + x[i] / 64;", "reference"),
            "same": ("EACH y[i] = x[i] * 0.015625f + 1000;", "identical"),
            "constant": ("EACH y[i] = 1000.0078f;", "unchecked"),
        }
        rows = self.hold(cases, x="{count: n, fill: random}")
        self.assertIn("a constant would pass", rows["constant"]["check"]["reason"])

    def test_a_small_error_that_leans_is_biased(self):
        def product(terms, k, term="(float)x[i * 512 + k]"):
            return "EACH { " + DOT.format(terms=terms, k=k, term=term) + " y[i] = s * 0.1f; }"

        cases = {
            "a": (product(512, "j"), "reference"),
            "rounded": (
                product(512, "j", "(float)(half)((float)x[i * 512 + k] * 1.3f) / 1.3f"),
                "close",
            ),
            "short_one": (product(508, "j"), "biased"),
        }
        x = "{count: 512 * n, fill: random}"
        rows = self.hold(cases, x=x, n=512, types=("half", "half"))
        self.assertAlmostEqual(rows["short_one"]["check"]["bias"]["share"], -4 / 512, delta=0.001)

    def test_a_factor_on_signed_values_is_biased(self):
        body = "EACH y[i] = x[i] * %s;"
        cases = {"a": (body % "3", "reference"), "b": (body % "3.0002f", "biased")}
        self.assertEqual(self.hold(cases, x=SIGNED)["b"]["check"]["bias"]["of"], "magnitude")

    def test_a_trial_that_agrees_only_on_positive_numbers_is_doubted(self):
        cases = {
            "a": ("EACH y[i] = fmaxf(x[i], 0);", "reference"),
            "right": ("EACH y[i] = (x[i] + fabsf(x[i])) / 2;", "identical"),
            "copy": ("EACH y[i] = x[i];", "other-inputs"),
        }
        rows = self.hold(cases)
        self.assertEqual(rows["copy"]["check"]["outcome"], "identical")
        self.assertEqual(self.jitscope("run", "e.yaml").returncode, 0)
        self.hold({**cases, "copy": (cases["copy"][0], "identical")}, x="{count: n, fill: random}")
        self.hold({**cases, "copy": (cases["copy"][0], "wrong")}, x="{count: n, fill: normal}")

    def test_signed_inputs_that_the_reference_is_not_meant_for_do_not_count(self):
        cases = {
            "a": ("EACH y[i] = sqrtf(x[i]) * sqrtf(x[i]) * 3;", "reference"),
            "b": ("EACH y[i] = x[i] * 3;", "close"),
        }
        self.hold(cases)

    def test_a_crash_on_other_inputs_is_no_fault_of_the_reference(self):
        wild = "EACH y[x[i] < 0 ? 1LL << 44 : i] = 2 * x[i];"
        tame = "EACH y[i] = x[i] + x[i];"
        rows = self.hold({"a": (wild, "reference"), "b": (tame, "identical")})
        self.assertEqual(rows["b"]["check"]["other_inputs"]["outcome"], "unchecked")
        self.hold({"a": (tame, "reference"), "b": (wild, "other-inputs"), "c": (tame, "identical")})

    def test_a_hang_on_nudged_inputs_is_no_fault_either(self):
        wait = "for (volatile long long k = 0; x[i] != 2 && k < 4000000000LL; k += 1) {}"
        body = "EACH { " + wait + " y[i] = i; }"
        cases = {"a": (body, "reference"), "b": ("EACH y[i] = i;", "identical")}
        self.hold(cases, x="{count: n, fill: 2}", n=4)

    def test_a_fault_in_some_launches_is_caught(self):
        body = "EACH y[i] = 2 * x[i]; if (one_in_four(%d)) y[7] = 0;"
        cases = {"a": ("EACH y[i] = 2 * x[i];", "reference")}
        bodies = {name: body for name, (body, _) in cases.items()}
        bodies |= {f"v{salt}": body % (1000 * salt) for salt in range(12)}
        rows = self.rows(self.experiment(bodies, n=64), status=1)
        self.assertGreaterEqual(rows.pop("a")["check"]["launches"], 17)
        # Each may escape, once in 130 times.
        missed = [row for row in rows.values() if verdict(row) == "identical"]
        self.assertLessEqual(len(missed), 2)
        self.assertTrue(all(row["check"]["launches"] >= 17 for row in missed))
        wrong = [row for row in rows.values() if row["status"] == "wrong"]
        self.assertRegex(wrong[0]["message"], r"in \d+ of \d+ launches")

    def test_a_reference_that_disagrees_with_itself_is_unrepeatable(self):
        body = "EACH y[i] = i % 2 ? -1e30f : x[i] + (i == 6) * (launch_number() % 7);"
        rows = self.hold({"a": (body, "unrepeatable"), "b": ("EACH y[i] = x[i];", "unchecked")})
        (text,) = (f["text"] for f in rows["a"]["findings"] if f["rule"] == "unrepeatable")
        self.assertRegex(text, r"race.*compute-sanitizer --tool racecheck .*--only=a")
        self.assertIn("from launch to launch", rows["b"]["check"]["reason"])

    def test_a_reference_may_round_otherwise_from_launch_to_launch(self):
        body = "unsigned start = launch_number() * 77; y[0] = 0; EACH y[0] += x[(start + i) % n];"
        self.hold({"a": (body, "reference"), "b": (body, "close")})

    def test_sums_and_sorted_elements(self):
        zeros = "{count: 8, compare: sum}"
        cases = {
            "a": ("EACH y[0] += x[i];", "reference"),
            "spread": ("EACH y[i % 8] += x[i];", "close"),
            "lossy": ("EACH y[i % 8] += i ? x[i] : 0;", "wrong"),
        }
        self.hold(cases, y=zeros)
        cases = {
            "a": ("EACH y[i] = x[i] * 0.3f;", "reference"),
            "backwards": ("EACH y[n - 1 - i] = x[i] * 3 * 0.1f;", "close"),
            "repeated": ("EACH y[i] = x[i / 2] * 0.3f;", "wrong"),
        }
        self.hold(cases, y="{count: n, compare: sorted}", n=300)

    def test_expected_files_get_the_same_care(self):
        self.write("y.npy", npy("d", [-1e30 if i % 2 else i / 3 for i in range(1024)]))
        body = "EACH y[i] = i % 2 ? -1e30f : x[i] / "
        cases = {"right": (body + "3;", "close"), "wrong": (body + "3.01f;", "wrong")}
        self.hold(cases, x="{count: n, fill: iota}", extra="check: {expect: {y: y.npy}}")

    def test_uploads_send_the_signed_inputs_too(self):
        text = self.experiment({"a": "EACH y[i] += fabsf(x[i]);"})
        text = re.sub(
            "variants: .*", "variants: {stay: {steps: [a]}, sent: {steps: [{upload: x}, a]}}", text
        )
        sent = self.rows(text)["sent"]
        self.assertEqual(verdict(sent), "identical")
        self.assertEqual(sent["check"]["other_inputs"]["outcome"], "identical")

    def test_the_normal_fill_is_normal(self):
        moments = "EACH { y[0] += x[i]; y[1] += x[i] * x[i]; y[2] += fabs(x[i]) > 2; }"
        tail = 2 * statistics.NormalDist().cdf(-2)
        self.write("y.npy", npy("d", [0, 65536, 65536 * tail]))
        self.hold(
            {"a": (moments, "close")},
            x="{count: n, fill: normal}",
            y="{count: 3, fill: zeros}",
            types=("double", "double"),
            n=65536,
            extra="check: {expect: {y: y.npy}, atol: 1000}",
        )

    def test_wrong_and_doubted_trials_never_win_and_are_told_once(self):
        bodies = {"a_takes90": "EACH y[i] = fmaxf(x[i], 0);", "copy": "EACH y[i] = x[i];"}
        bodies |= {f"w{k}": f"EACH y[i] = i < {k} ? 5 : x[i];" for k in range(1, 6)}
        self.write("e.yaml", self.experiment(bodies))
        table = self.jitscope("run", "e.yaml", "--markdown", "-", status=1).stdout
        self.assertEqual(table.count("beyond the tolerance"), 1)
        self.assertEqual(len(re.findall(r"wrong, at [\d.]+x the time", table)), 5)
        self.assertRegex(table, r"copy .*doubtful, at [\d.]+x the time .*differs if signed")
        self.assertNotRegex(table, "x faster|fastest")
