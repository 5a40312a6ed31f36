"""The output checks on a real GPU."""

import checking
import gpu_harness


class Checks(checking.Checks, gpu_harness.Case):
    pass


if __name__ == "__main__":
    gpu_harness.main()
