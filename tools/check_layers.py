"""Checks that each folder of runner/ includes only itself and the folders before it in ORDER."""

import re
import sys
from pathlib import Path

ORDER = (
    "base model expr yaml experiment plan inspect prepare compile bind gpu analysis store worker "
    "builder passes engine report cli"
)
INCLUDE = re.compile(r'\s*#\s*include\s+"([^"]*)"')


def violations(runner: Path) -> list[str]:
    order, found = ORDER.split(), []
    for path in sorted([*runner.glob("*/*.c"), *runner.glob("*/*.h")]):
        folder = path.parent.name
        if folder not in order:
            found.append(f"{path}: {folder}/ has no place in the order")
            continue
        allowed = order[: order.index(folder) + 1]
        for number, line in enumerate(path.read_text().splitlines(), 1):
            match = INCLUDE.match(line)
            if match and match[1].split("/")[0] not in allowed:
                found.append(f"{path}:{number}: {folder}/ may not include {match[1]}")
    return found


if __name__ == "__main__":
    sys.exit("\n".join(violations(Path(sys.argv[1]))) or None)
