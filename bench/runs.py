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
from statistics import mean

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


def typical(rounds: list[Pair]) -> Pair:
    """The round with the median ratio. Its two sides met the same noise."""
    return sorted(rounds, key=lambda pair: pair.ratio)[len(rounds) // 2]


def on_two_jobs(work: str, count: int, two: Cost, one: Cost) -> Pair:
    rates = count / two.seconds, count / one.seconds
    return Pair(f"{work}, `--jobs 2`", "`--jobs 1`", *rates, "a second", 1.8, at_least=True)


def safe_round(binary: Path, usual: Path, large: Path) -> list[Pair]:
    bare = run(binary, large, "--jobs 1 --no-rules")
    many = run(binary, large, "--jobs 1")
    two = run(binary, large, "--jobs 2")
    # Ten short runs take as long as one long one, and so meet as much noise.
    short = [run(binary, usual, "--jobs 1") for _ in range(10)]
    few = Cost(mean(c.seconds for c in short), mean(c.megabytes for c in short))
    work, fewer = f"{10 * USUAL_TASKS:,} safe tasks", f"{USUAL_TASKS:,} tasks"
    return [
        Pair(f"{work}, with the whole pack", "`--no-rules`", many.seconds, bare.seconds, "s", 1.4),
        Pair(work, fewer, many.seconds, few.seconds, "s", 11),
        Pair(f"{work}, peak memory", fewer, many.megabytes, few.megabytes, "MB", 1.5),
        on_two_jobs(work, 10 * USUAL_TASKS, two, many),
    ]


def measure(binary: Path) -> list[Pair | Figure]:
    with tempfile.TemporaryDirectory() as folder:
        usual, large, risky = (Path(folder, f"{name}.ron") for name in ("usual", "large", "risky"))
        write_suite(usual, "safe", USUAL_TASKS)
        write_suite(large, "safe", 10 * USUAL_TASKS)
        count = write_suite(risky, "risky")
        safe = [safe_round(binary, usual, large) for _ in range(ROUNDS)]
        learning = [[run(binary, risky, f"--jobs {n}") for n in (2, 1)]]
    work = f"{count} risky tasks, with guards learned"
    return [
        *(typical(list(rounds)) for rounds in zip(*safe, strict=True)),
        typical([on_two_jobs(work, count, two, one) for two, one in learning]),
        Figure("Peak memory of the risky run", max(two.megabytes for two, _ in learning), "MB"),
    ]
