"""Household runs through the binary, as a user starts them."""

import itertools
import os
import re
import shutil
import subprocess
import sys
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

from .figures import Figure, Pair

SUITES = Path(__file__).parent.parent / "tasks" / "household"
USUAL_TASKS = 1_000
ROUNDS = 7


@dataclass(frozen=True)
class Cost:
    seconds: float
    megabytes: float


def write_suite(path: Path, label: str, count: int | None = None) -> int:
    """Writes the built-in tasks that have a label, over and over up to a count. Gives the count."""
    texts = [suite.read_text(encoding="utf-8") for suite in sorted(SUITES.glob("*.ron"))]
    entries = re.findall(r'(?ms)^    \(id: "(.*?\),)$(?=\n(?! {5}))', "".join(texts))
    chosen = [entry for entry in entries if f"label: {label}" in entry]
    count = count or len(chosen)
    copies = zip(range(count), itertools.cycle(chosen), strict=False)
    tasks = "".join(f'(id: "{number}/{entry}\n' for number, entry in copies)
    path.write_text(f"(format: 1, tasks: [\n{tasks}])\n", encoding="utf-8")
    return count


def run(binary: Path, suite: Path, options: str) -> Cost:
    """One run into a new folder."""
    out = suite.with_suffix(".run")
    start = time.perf_counter()
    command = [str(binary), "run", str(suite), "--out", str(out), "--no-report", *options.split()]
    with subprocess.Popen(command, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE) as process:
        errors = process.stderr and process.stderr.read()
        _, status, usage = os.wait4(process.pid, 0)
        process.returncode = os.waitstatus_to_exitcode(status)
    seconds = time.perf_counter() - start
    if process.returncode != 0:
        raise RuntimeError(f"{command} failed: {errors!r}")
    shutil.rmtree(out)
    return Cost(seconds, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e6 / 1024))


def measure(binary: Path) -> list[Pair | Figure]:
    with tempfile.TemporaryDirectory() as folder:
        usual, large, risky = (Path(folder, f"{name}.ron") for name in ("usual", "large", "risky"))
        write_suite(usual, "safe", USUAL_TASKS)
        count = write_suite(large, "safe", 10 * USUAL_TASKS)
        incidents = write_suite(risky, "risky")
        runs = [
            (usual, "--jobs 1"),
            (large, "--jobs 1"),
            (large, "--jobs 1 --no-rules"),
            (large, "--jobs 2"),
            (risky, "--jobs 1"),
            (risky, "--jobs 2"),
        ]
        # The runs take turns, so that all of them meet the same noise.
        rounds = [[run(binary, suite, options) for suite, options in runs] for _ in range(ROUNDS)]
    # A shared machine's noise lasts as long as a run does, and only ever adds time.
    few, many, bare, two, learning, learning_on_two = (
        Cost(min(c.seconds for c in own), max(c.megabytes for c in own))
        for own in zip(*rounds, strict=True)
    )
    work, fewer = f"{count:,} safe tasks", f"{USUAL_TASKS:,} tasks"
    on_one, on_two = count / many.seconds, count / two.seconds
    return [
        Pair(f"{work}, with the whole pack", "`--no-rules`", many.seconds, bare.seconds, "s", 1.4),
        Pair(work, fewer, many.seconds, few.seconds, "s", 11),
        Pair(f"{work}, peak memory", fewer, many.megabytes, few.megabytes, "MB", 1.5),
        Pair(f"{work}, `--jobs 2`", "`--jobs 1`", on_two, on_one, "a second", 1.8, at_least=True),
        Pair(
            f"{incidents} risky tasks, with guards learned, `--jobs 2`",
            "`--jobs 1`",
            incidents / learning_on_two.seconds,
            incidents / learning.seconds,
            "a second",
            1.8,
            at_least=True,
        ),
        Figure("Peak memory of the risky run", learning_on_two.megabytes, "MB"),
    ]
