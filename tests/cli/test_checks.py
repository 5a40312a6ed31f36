"""The logic of the output checks, with kernels that the stand-in driver runs on the host."""

import subprocess

import checking
import harness


class Checks(checking.Checks, harness.Case):
    def source_is_ready(self):
        command = "cc -x c -O1 -ffp-contract=off -shared -fPIC k.cu -o k.so -lm"
        subprocess.run(command.split(), cwd=self.folder, check=True)
        self.env["STANDIN_KERNELS"] = str(self.folder / "k.so")
        self.env["LD_LIBRARY_PATH"] = str(harness.JITSCOPE.parent / "standin")


if __name__ == "__main__":
    harness.main()
