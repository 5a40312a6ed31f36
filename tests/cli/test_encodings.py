"""A file means the same however it was saved."""

import harness

SOURCE = """\
#include <iostream> // caf\xe9 \U0001f600
#include "scale.h"
__device__ const char greeting[] = "\xe9\U0001f600";
__global__ void k(float *x, int width, int height) {
    extern __shared__ float tile[];
    x[threadIdx.y] = scale(tile[width]) + greeting[height]; // \U0001f600
}
"""
HEADER = "__device__ float scale(float x) { return sinf(x) * FACTOR; } // \U0001f680\n"
EXPERIMENT = "name: \xe9\U0001f600\nsource: k.cu\ndefines: {FACTOR: 3}\nvariants: {a: }\n"
FORMS = [(mark, f"utf-{form}") for form in ("8", "16-le", "16-be") for mark in ("", "\ufeff")]


class Encodings(harness.Case):
    def save(self, mark, encoding, ending=""):
        for name, text in (("k.cu", SOURCE), ("scale.h", HEADER), ("e.yaml", EXPERIMENT)):
            self.write(name, (mark + text + ending).encode(encoding, "surrogatepass"))

    def outputs(self):
        document = self.document(self.folder / "e.yaml", "--no-gpu")
        (row,) = document["results"]
        return {
            "name": document["experiment"]["name"],
            "code": row["code"]["hash"],
            "unused": row["compile"]["unused_defines"],
            "diff": self.jitscope("diff", "e.yaml", "a", "--ptx", "--no-gpu").stdout,
            "init": self.jitscope("init", "k.cu", "--define", "FACTOR=3").stdout,
        }

    def test_run_diff_and_init_read_every_form_alike(self):
        self.save("", "utf-8")
        plain = self.outputs()
        self.assertEqual(plain["name"], "\xe9\U0001f600")
        self.assertIn("greeting[height]; // \U0001f600", plain["diff"])
        self.assertIn("\U0001f680", plain["diff"])
        self.assertIn("shared", plain["init"])
        for form in FORMS[1:]:
            with self.subTest(form):
                self.save(*form)
                self.assertEqual(self.outputs(), plain)

    def test_utf16_may_have_any_letter_in_names_characters_and_wide_strings(self):
        source = """
            static_assert(U'\U0001f600' == 0x1f600 && L'\u4e2d' == 0x4e2d && sizeof(u"\xe9") == 4);
            __global__ void k(int *x) { int \xe9\u4e2d = *x; x[1] = \xe9\u4e2d; }
            """
        self.write("k.cu", source.encode("utf-16"))
        self.rows("source: k.cu", "--no-gpu")
        self.jitscope("init", "k.cu")

    def test_half_a_character_does_not_cut_the_file_short(self):
        self.save("", "utf-8")
        plain = self.outputs()
        for half in ("\ud83d", "\ude00"):
            self.save("\ufeff" + half, "utf-16-le", ending=half)
            self.write("k.cu", (self.folder / "k.cu").read_bytes() + b"\n")
            self.assertEqual(self.outputs(), plain)


if __name__ == "__main__":
    harness.main()
