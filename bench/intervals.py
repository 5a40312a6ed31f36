"""How often a run's 95% intervals hold the median of many separate runs. It needs a GPU."""

import argparse
import json
import os
import statistics
import subprocess
from collections import defaultdict
from pathlib import Path
from typing import Any

HERE = Path(__file__).resolve().parent
JITSCOPE = os.environ.get("JITSCOPE", str(HERE.parent / "build" / "jitscope"))

Row = dict[str, Any]


def coverage(trials: list[list[Row]], part: str, value: str, interval: str) -> float:
    held: list[bool] = []
    for figures in ([row[part] for row in runs] for runs in trials if runs[0][part]):
        middle = statistics.median(figure[value] for figure in figures)
        held += [figure[interval][0] <= middle <= figure[interval][1] for figure in figures]
    return statistics.mean(held)


def show(name: str, trials: list[list[Row]]) -> None:
    times = [runs[0]["run"]["ns"] / 1e3 for runs in trials]
    ratios = [row["versus"] for runs in trials for row in runs if row["versus"]]
    width = statistics.median((v["ci"][1] - v["ci"][0]) / 2 / v["ratio"] for v in ratios)
    print(
        f"| {name} | {min(times):.1f} to {max(times):.0f} µs "
        f"| {coverage(trials, 'run', 'ns', 'ci_ns'):.1%} "
        f"| {coverage(trials, 'versus', 'ratio', 'ci'):.1%} | ±{width:.2%} |"
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("experiment", nargs="?", default=str(HERE / "intervals.yaml"))
    parser.add_argument("--runs", type=int, default=20)
    options = parser.parse_args()
    cases: dict[str, dict[str, list[Row]]] = defaultdict(lambda: defaultdict(list))
    for _ in range(options.runs):
        command = [JITSCOPE, "run", options.experiment, "--require-gpu", "--json", "-"]
        output = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        for row in json.loads(output)["results"]:
            case = " ".join(f"{name}={value}" for name, value in row["case"].items())
            cases[case][row["variant"]].append(row)
    print("| case | trials | times held | ratios held | median ratio's interval |")
    print("| --- | --- | --- | --- | --- |")
    for case, trials in cases.items():
        show(case, list(trials.values()))
    show("all", [runs for trials in cases.values() for runs in trials.values()])


if __name__ == "__main__":
    main()
