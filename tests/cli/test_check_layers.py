"""tools/check_layers.py, on small trees."""

import subprocess
import sys

import harness


class Layers(harness.Case):
    def check(self, files):
        """What the tool says of files, each given with the headers that it includes."""
        for name, headers in files.items():
            self.write(f"runner/{name}", "".join(f'#include "{h}"\n' for h in headers.split()))
        command = [sys.executable, harness.ROOT / "tools/check_layers.py", "runner"]
        done = subprocess.run(command, cwd=self.folder, capture_output=True, text=True)
        self.assertEqual(done.returncode, 1 if done.stderr else 0)
        return done.stderr.splitlines()

    def test_a_module_may_use_itself_its_siblings_and_earlier_folders(self):
        files = {"base/a.c": "base/a.h base/b.h", "base/b.h": "", "gpu/c.c": "base/a.h base/b.h"}
        self.assertEqual(self.check(files), [])

    def test_a_later_folder_and_an_unknown_one_are_rejected(self):
        self.assertEqual(
            self.check({"prepare/a.c": "base/b.h compile/c.h", "misc/d.c": ""}),
            [
                "runner/misc: misc/ has no place in the order",
                "runner/prepare/a.c:2: prepare/ may not include compile/c.h",
            ],
        )

    def test_each_cycle_is_named_whether_bodies_or_headers_close_it(self):
        files = {"gpu/a.c": "gpu/b.h", "gpu/b.h": "gpu/c.h", "gpu/c.c": "gpu/a.h"}
        long, short = self.check({**files, "gpu/x.h": "gpu/y.h", "gpu/y.c": "gpu/x.h"})
        self.assertRegex(long, "include each other: .*a -> b")
        self.assertRegex(long, "b -> c")
        self.assertRegex(short, "x -> y")

    def test_a_folder_holds_twenty_modules_and_a_pair_is_one(self):
        files = {f"base/m{i}.{ending}": "" for i in range(20) for ending in "ch"}
        self.assertEqual(self.check(files), [])
        self.assertEqual(
            self.check({"base/lone.h": ""}), ["runner/base: 21 modules are more than 20"]
        )

    def test_only_a_command_may_share_its_name(self):
        self.assertEqual(self.check({"cli/diff.c": "", "inspect/diff.c": ""}), [])
        self.assertEqual(
            self.check({"report/diff.h": ""}),
            ["runner: there is a module called diff in inspect/ and report/"],
        )


if __name__ == "__main__":
    harness.main()
