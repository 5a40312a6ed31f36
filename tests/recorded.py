"""Results that were recorded on a real GPU, and ways to vary them."""

import json

import harness

SAMPLE = "results-format-1"
# Would be markup, a formula, a table's edge or a terminal's command, if any output let it.
HOSTILE = '=1+1 </script><img src=x onerror="alert(1)"> | **b** [l](u) ``` \x1b[31m\u202e'


def names():
    return [path.stem for path in sorted((harness.ROOT / "tests/data").glob("*.json"))]


def load(name=SAMPLE):
    return json.loads((harness.ROOT / f"tests/data/{name}.json").read_text())


def having(wanted):
    """The first recording for which `wanted(document)` holds."""
    return next(document for document in map(load, names()) if wanted(document))


def slow_down(result, factor):
    run = result["run"]
    run["ns"] *= factor
    run["ci_ns"] = [ns * factor for ns in run["ci_ns"]]


def hostile():
    """The sample, with HOSTILE wherever a user's own text can be."""
    document = load()
    document["experiment"].update(name=HOSTILE, about=HOSTILE, text=HOSTILE)
    document["environment"]["variables"] = {"CUDA_X": HOSTILE}
    document["warnings"] = [HOSTILE]
    document["results"] = rows = document["results"][:2]
    for row in rows:
        row.update(case={"n": HOSTILE}, findings=[{"rule": "r", "text": HOSTILE}], listing="id")
    rows[1].update(variant=HOSTILE, axes={"variant": HOSTILE}, status="compile_failed")
    rows[1]["message"] = "it failed"
    rows[1]["compile"]["log"] = f"error {HOSTILE}\n```\n{HOSTILE}"
    lines = [{"text": HOSTILE, "file": 0, "line": 1}]
    files = [{"path": HOSTILE, "text": HOSTILE}]
    document["listings"] = [{"id": "id", "files": files, "ptx": lines, "sass": lines}]
    return document
