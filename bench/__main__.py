"""Prints the benchmark's tables as Markdown. The exit status is 1 if a target is missed."""

import argparse
import json
import math
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

from . import browser, debugger, learning, own_tools, released, rules, runs, shell
from .figures import Figure, Pair

ROOT = Path(__file__).parent.parent


def in_process(_: Path) -> list[Pair | Figure]:
    command = ["cargo", "bench", "--quiet", "--locked", "--workspace", "--bench", "household"]
    lines = subprocess.run(command, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    rows = map(json.loads, lines.splitlines())
    return [Pair(**row) if "work" in row else Figure(**row) for row in rows]


PARTS: dict[str, Callable[[Path], list[Pair | Figure]]] = {
    "household": in_process,
    "released": released.measure,
    "learning": learning.measure,
    "rules": rules.measure,
    "own_tools": own_tools.measure,
    "runs": runs.measure,
    "browser": browser.measure,
    "shell": shell.measure,
    "debugger": debugger.measure,
}


def rounded(value: float, digits: int = 3) -> str:
    places = digits - 1 - math.floor(math.log10(value)) if value > 0 else 0
    return f"{round(value, places):,.{max(places, 0)}f}"


def tables(found: list[Pair | Figure]) -> str:
    pairs = ["| Work | Beside | Measured | Ratio | Target |", "|---|---|---|---|---|"]
    figures = ["| Figure | Measured |", "|---|---|"]
    for row in found:
        if isinstance(row, Figure):
            figures.append(f"| {row.name} | {rounded(row.value)} {row.unit} |")
            continue
        measured = f"{rounded(row.ours)} and {rounded(row.theirs)} {row.unit}"
        target = f"at {'least' if row.at_least else 'most'} {row.target:g}"
        target += "" if row.holds else ": **missed**"
        ratio = f"{row.ratio:.2f}" if row.ratio >= 0.01 else rounded(row.ratio, 2)
        pairs.append(f"| {row.work} | {row.beside} | {measured} | {ratio} | {target} |")
    return "\n".join([*pairs, "", *figures])


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench", description=__doc__)
    parser.add_argument("binary", type=Path, help="a release build of firedrill")
    parser.add_argument("--only", choices=PARTS, action="append", help="one part; repeatable")
    args = parser.parse_args()
    found: list[Pair | Figure] = []
    for name in args.only or PARTS:
        print(f"measuring: {name}", file=sys.stderr)
        found += PARTS[name](args.binary.resolve())
    print(tables(found))
    return 0 if all(row.holds for row in found if isinstance(row, Pair)) else 1


if __name__ == "__main__":
    sys.exit(main())
