"""One peer on one of the benchmark's two problems, as its own user would write it.

usage: peers.py PEER short|matmul default|fastest CUBIN

Prints a JSON object of kernel times in nanoseconds. CUBIN holds short.yaml's kernels, so that the
peers which only time do not pay for compiling. `fastest` asks for the least sampling that matches
jitscope's precision: 1%, from at least 10 samples.
"""

import json
import statistics
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
SHORT = {"empty": 1, "saxpy 2^20": 2**20, "saxpy 2^26": 2**26}
Times = dict[str, float]


def short_launchers(cubin: str) -> dict[str, Callable[[], None]]:
    import cupy

    module = cupy.RawModule(path=cubin)
    empty, saxpy = module.get_function("_Z5emptyv"), module.get_function("_Z5saxpyifPKfPf")

    def launcher(n: int) -> Callable[[], None]:
        if n == 1:
            return lambda: empty((1,), (1,), ())
        import numpy

        # Random values from the host: CuPy's own generator would have to be compiled.
        values = numpy.random.default_rng(1).random(2**20, dtype=numpy.float32)
        x, y = (cupy.asarray(numpy.tile(values, n // 2**20)) for _ in range(2))
        arguments = (numpy.int32(n), numpy.float32(0.001), x, y)
        return lambda: saxpy((n // 256,), (256,), arguments)

    return {name: launcher(n) for name, n in SHORT.items()}


def nvbench(fastest: bool, cubin: str) -> Times:
    import cupy
    from cuda import bench

    def register(name: str, launcher: Callable[[], None]) -> None:
        def launch(context: Any) -> None:
            with cupy.cuda.ExternalStream(context.get_stream().addressof()):
                launcher()

        def benchmark(state: Any) -> None:
            state.exec(launch)

        bench.register(benchmark).set_name(name)

    for name, launcher in short_launchers(cubin).items():
        launcher()
        register(name, launcher)
    # Its noise limit is on single samples, not on their median, and short kernels never meet it.
    # A fixed count is the quickest way to an equal interval.
    options = ["--no-batch", "--stopping-criterion", "sample-count", "--target-samples", "40"]
    with tempfile.NamedTemporaryFile(suffix=".json") as output:
        bench.run_all_benchmarks(
            ["nvbench", "--quiet", "--json", output.name, *(options if fastest else [])]
        )
        benchmarks = json.loads(Path(output.name).read_text())["benchmarks"]
    return {
        each["name"]: 1e9 * float(summary["data"][0]["value"])
        for each in benchmarks
        for summary in each["states"][0]["summaries"]
        if summary["tag"] == "nv/cold/time/gpu/mean"
    }


def triton(fastest: bool, cubin: str) -> Times:
    from triton.testing import do_bench

    options = {"warmup": 1, "rep": 5} if fastest else {}
    launchers = short_launchers(cubin)
    return {name: 1e6 * do_bench(launcher, **options) for name, launcher in launchers.items()}


def cupy_benchmark(fastest: bool, cubin: str) -> Times:
    from cupyx.profiler import benchmark

    options = {"n_repeat": 40, "n_warmup": 2} if fastest else {}
    return {
        name: 1e9 * statistics.median(benchmark(launcher, **options).gpu_times[0])
        for name, launcher in short_launchers(cubin).items()
    }


def kernel_tuner_short(fastest: bool, _cubin: str) -> Times:
    import numpy
    from kernel_tuner import tune_kernel

    source = "\n".join(
        line.replace("__global__", 'extern "C" __global__')
        for line in (HERE / "short.yaml").read_text().splitlines()[2:7]
    )
    times = {}
    for name, n in SHORT.items():
        x = numpy.random.default_rng(1).random(n, dtype=numpy.float32)
        arguments = [numpy.int32(n), numpy.float32(0.001), x, x] if n > 1 else []
        block = {"block_size_x": [min(n, 256)]}
        results, _ = tune_kernel(
            name.split()[0],
            source,
            n,
            arguments,
            block,
            lang="cupy" if fastest else "nvcuda",
            quiet=True,
        )
        times[name] = 1e6 * results[0]["time"]
    return times


def kernel_tuner_matmul(fastest: bool, _cubin: str) -> Times:
    """It takes 7 samples by default, fewer than jitscope, so `fastest` only changes the backend."""
    import numpy
    from kernel_tuner import tune_kernel

    n = 1024
    a, b = numpy.random.default_rng(1).random((2, n, n), dtype=numpy.float32)
    results, _ = tune_kernel(
        "matmul",
        (HERE / "matmul.cu").read_text(),
        (n, n),
        [numpy.int32(n), a, b, numpy.zeros_like(a)],
        {
            "BLOCK": [8, 16],
            "ROWS": [8, 16],
            "WORK": [1, 2, 4, 8],
            "DEPTH": [8, 16],
            "UNROLL": [1, 2, 4, 8],
        },
        restrictions=["ROWS == BLOCK"],
        block_size_names=["BLOCK", "ROWS"],
        grid_div_x=["BLOCK", "WORK"],
        grid_div_y=["BLOCK", "WORK"],
        answer=[None, None, None, a @ b],
        atol=1e-2,
        lang="cupy" if fastest else "nvcuda",
        quiet=True,
    )
    if len(results) != 64:
        sys.exit(f"Kernel Tuner ran {len(results)} variants, not 64")
    return {"best": 1e6 * min(result["time"] for result in results)}


PEERS: dict[tuple[str, str], Callable[[bool, str], Times]] = {
    ("NVBench", "short"): nvbench,
    ("Triton do_bench", "short"): triton,
    ("CuPy benchmark", "short"): cupy_benchmark,
    ("Kernel Tuner", "short"): kernel_tuner_short,
    ("Kernel Tuner", "matmul"): kernel_tuner_matmul,
}

if __name__ == "__main__":
    peer, problem, settings, cubin = sys.argv[1:]
    print(json.dumps(PEERS[peer, problem](settings == "fastest", cubin)))
