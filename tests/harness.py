"""Runs the built jitscope as a user would, in a folder and with caches of the test's own."""

import json
import os
import struct
import subprocess
import sys
import tempfile
import textwrap
import time
import unittest
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
JITSCOPE = Path(os.environ.get("JITSCOPE", ROOT / "build" / "jitscope")).resolve()
SKIPPED = 77
NO_SKIPPING = "in CI, a test that needs no GPU may not be skipped"


class Case(unittest.TestCase):
    maxDiff = None

    def setUp(self):
        folder = tempfile.TemporaryDirectory(prefix="jitscope-test-")
        self.addCleanup(folder.cleanup)
        self.folder = Path(folder.name).resolve()
        self.env = {
            **os.environ,
            "XDG_CACHE_HOME": str(self.folder / ".cache"),
            "XDG_STATE_HOME": str(self.folder / ".state"),
        }

    def write(self, name, content):
        path = self.folder / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if isinstance(content, str):
            content = textwrap.dedent(content).lstrip("\n").encode()
        path.write_bytes(content)
        return path

    def jitscope(self, *args, status=0, env=None, timeout=300, **options):
        """Runs a command and checks its exit status, unless that is None."""
        done = subprocess.run(
            [JITSCOPE, *map(str, args)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            capture_output=True,
            encoding="utf-8",
            timeout=timeout,
            check=False,
            **options,
        )
        if status is not None:
            self.assertEqual(done.returncode, status, done.stdout[-4000:] + done.stderr)
        return done

    def start(self, *args, env=None):
        """Starts a command, with both of its outputs on one pipe."""
        process = subprocess.Popen(
            [JITSCOPE, *map(str, args)],
            cwd=self.folder,
            env={**self.env, **(env or {})},
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
        )
        self.addCleanup(process.communicate)
        self.addCleanup(process.kill)
        return process

    def document(self, experiment, *args, **options):
        """Runs an experiment, given as text or as a Path, and returns its results document."""
        path = experiment if isinstance(experiment, Path) else self.write("e.yaml", experiment)
        return json.loads(self.jitscope("run", path, "--json", "-", *args, **options).stdout)

    def rows(self, experiment, *args, **options):
        """The results of an experiment with one case, by trial name."""
        results = self.document(experiment, *args, **options)["results"]
        return {result["variant"]: result for result in results}


def npy(code, values):
    """A .npy file's bytes; `code` is the struct module's letter for the elements."""
    values = list(values)
    kind = "f" if code in "efd" else "u" if code.isupper() else "i"
    descr = f"<{kind}{struct.calcsize(code)}"
    header = repr({"descr": descr, "fortran_order": False, "shape": (len(values),)}).encode()
    start = b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header
    return start + struct.pack(f"<{len(values)}{code}", *values)


def workers(parent=None, cwd=None):
    """The process ids of live jitscope workers, of one parent or started in one folder."""
    found = []
    for entry in Path("/proc").glob("[0-9]*"):
        try:
            state, its_parent = (entry / "stat").read_text().rpartition(")")[2].split()[:2]
            is_ours = int(its_parent) == parent or (entry / "cwd").resolve() == cwd
            if state != "Z" and is_ours and b"--worker" in (entry / "cmdline").read_bytes():
                found.append(int(entry.name))
        except OSError:
            continue
    return found


def next_run(watcher):
    """What `run --watch` prints until it waits again."""
    output = ""
    while "watching" not in (line := watcher.stdout.readline()) and line:
        output += line
    return output


def wait_for(condition, seconds=60):
    """Returns the first true value of `condition`, or its last false one."""
    deadline = time.monotonic() + seconds
    while not (value := condition()) and time.monotonic() < deadline:
        time.sleep(0.01)
    return value


def may_skip():
    """In CI, only the scripts that need a GPU may."""
    return os.environ.get("CI") != "true" or Path(sys.argv[0]).resolve().parent.name == "gpu"


def skip_all(reason):
    """Ends the script in the way that ctest reports as skipped."""
    print(f"skipped: {reason}")
    sys.exit(SKIPPED if may_skip() else NO_SKIPPING)


def main():
    result = unittest.main(verbosity=2, exit=False).result
    if result.skipped and not may_skip():
        sys.exit(NO_SKIPPING)
    sys.exit(0 if result.wasSuccessful() and (result.testsRun or result.skipped) else 1)
