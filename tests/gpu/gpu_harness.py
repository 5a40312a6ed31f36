"""What the tests that need a real GPU share."""

import functools
import json
import subprocess

import harness

SAXPY = f"""
source: {harness.ROOT}/kernel_src/saxpy.cu
buffers: {{x: n, y: n}}
threads: n
"""


@functools.cache
def machine():
    return json.loads(
        subprocess.run(
            [harness.JITSCOPE, "doctor", "--json"], stdout=subprocess.PIPE, check=False
        ).stdout
    )


class Case(harness.Case):
    def assertNear(self, value, wanted, share=0.0, plus=0.0):
        self.assertLessEqual(
            abs(value - wanted), share * abs(wanted) + plus, f"{value} against {wanted}"
        )

    def statuses(self, rows):
        return {name: row["status"] for name, row in rows.items()}


def main():
    if not machine()["gpus"]:
        harness.skip_all(f"no GPU: {machine()['no_gpu']}")
    harness.main()
