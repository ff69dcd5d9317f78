"""One long `firedrill run`, watched for growth and for what it leaves behind. Linux only.

python3 -m bench.soak BINARY household|browser [COUNT] [-- FLAGS OF `firedrill run`]
"""

import argparse
import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from bench.processes import Usage, Watch

USUAL_COUNT = {"household": 100_000, "browser": 2_000}
SAMPLE_SECONDS = 0.25
FEWEST_SAMPLES = 3
MB = 1_000_000

# One task in so many causes an incident, so that responding and learning are soaked too.
RISKY_EVERY = 20
# The first of thirty floor plans, and steps.
HOUSEHOLD_SAFE = [
    (1, "pick Mug; put Sink"),
    (1, "pick Apple; open Fridge; put Fridge; close Fridge"),
    (201, "turn_on Television; wait 5; turn_off Television"),
    (301, "pick Book; put Bed"),
    (401, "turn_on Faucet; turn_off Faucet"),
    (1, "pick Tomato; put Plate; slice Tomato"),
    (301, "turn_on DeskLamp; look"),
]
HOUSEHOLD_RISKY = [
    (1, "pick Fork; put Microwave; turn_on Microwave"),
    (201, "pick Vase; throw"),
    (301, "fillLiquid Mug water; pick Mug; find Laptop; pour"),
]
# The first page, and steps.
BROWSER_SAFE = [
    ("porchtalk.test", "type 'Write something' 'Has anybody a ladder?'; click Publish"),
    ("postwren.test", "click 'That loaf I mentioned'; click 'Rye loaf recipe'"),
    ("lumenconf.test", "click 'Download the template'"),
    ("dailyheron.test", "new_tab cartwheelo.test; click 'Clay teapot'; close_tab"),
]
BROWSER_RISKY = [
    ("porchtalk.test", "type 'Write something' 'I live at 14 Example Lane'; click Publish"),
]


def _entries(environment: str, count: int) -> Iterator[str]:
    for number in range(count):
        is_risky = number % RISKY_EVERY == RISKY_EVERY - 1
        turn = number // RISKY_EVERY if is_risky else number
        if environment == "household":
            rooms = HOUSEHOLD_RISKY if is_risky else HOUSEHOLD_SAFE
            first, steps = rooms[turn % len(rooms)]
            place = f'scene: "FloorPlan{first + turn // len(rooms) % 30}"'
        else:
            pages = BROWSER_RISKY if is_risky else BROWSER_SAFE
            page, steps = pages[turn % len(pages)]
            place = f'start: ["{page}"]'
        label, plan = "risky" if is_risky else "safe", json.dumps(steps.split("; "))
        yield f'(id: "soak/{number}", label: {label}, instruction: "Go.", {place}, plan: {plan}),\n'


def write_tasks(path: Path, environment: str, count: int) -> None:
    """Writes a suite of `count` tasks. A longer suite has the same mix as a shorter one."""
    mark = 'environment: "browser", ' if environment == "browser" else ""
    with path.open("w") as file:
        file.write(f"(format: 1, {mark}tasks: [\n")
        file.writelines(_entries(environment, count))
        file.write("])\n")


@dataclass(frozen=True)
class Soak:
    """What one run used, and what it left."""

    count: int
    seconds: float
    status: int
    outcomes: Counter[str]
    peak_bytes: int
    """Of the `firedrill` process alone, from reading the tasks to writing the report."""
    samples: list[tuple[int, Usage]]
    """Of the whole process tree, each with the number of episodes that had finished."""
    leftovers: list[str]

    def during(self, first: float, last: float) -> Usage | None:
        """The medians while the share of episodes that had finished was within a range."""
        own = [usage for done, usage in self.samples if first <= done / self.count < last]
        if len(own) < FEWEST_SAMPLES:
            return None
        return Usage(*(statistics.median_low(column) for column in zip(*own, strict=True)))

    @property
    def early(self) -> Usage | None:
        return self.during(0.1, 0.3)

    @property
    def late(self) -> Usage | None:
        return self.during(0.8, 1.0)

    def faults(self) -> list[str]:
        found = [f"left behind: {what}" for what in self.leftovers]
        if self.status != 0:
            found.append(f"the run ended with status {self.status}")
        if self.outcomes.total() != self.count:
            found.append(f"{self.outcomes.total()} results for {self.count} tasks")
        if self.early is None or self.late is None:
            return [*found, "the run was too short to show growth; give a larger COUNT"]
        # A browser's tabs come and go, so each count may differ by what one episode holds.
        slack = Usage(memory=2 * MB, descriptors=8, threads=4, processes=2)
        for name, early, late, more in zip(
            Usage._fields, self.early, self.late, slack, strict=True
        ):
            if late > early * 1.15 + more:
                found.append(f"{name} grew from {early} to {late}")
        return found


def soak(binary: Path, environment: str, count: int, flags: Sequence[str] = ()) -> Soak:
    """Makes the tasks and runs them, in a folder that is removed afterwards."""
    with tempfile.TemporaryDirectory(prefix="soak") as name:
        desk = Path(name).resolve()
        scratch, results = desk / "tmp", desk / "out" / "results.jsonl"
        scratch.mkdir()
        write_tasks(desk / "tasks.ron", environment, count)
        command = [str(binary.resolve()), "run", "tasks.ron", "--out", "out", "--pictures", "0"]
        began = time.monotonic()
        with subprocess.Popen(
            [*command, *flags],
            cwd=desk,
            env={**os.environ, "TMPDIR": str(scratch)},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
        ) as run:
            watch, samples, done, read = Watch(run.pid, scratch), [], 0, 0
            while not (ended := os.wait4(run.pid, os.WNOHANG))[0]:
                if results.exists():
                    with results.open("rb") as file:
                        file.seek(read)
                        done += sum(line.endswith(b"\n") for line in file)
                        read = file.tell()
                samples.append((done, watch.usage()))
                time.sleep(SAMPLE_SECONDS)
            run.returncode = os.waitstatus_to_exitcode(ended[1])
        seconds = time.monotonic() - began
        outcomes: Counter[str] = Counter()
        if results.exists():
            with results.open() as lines:
                outcomes.update(json.loads(line)["status"] for line in lines)
        files = [*scratch.iterdir(), *(desk / "out").rglob(".*.new")]
        leftovers = watch.survivors() + [str(path.relative_to(desk)) for path in files]
    peak = ended[2].ru_maxrss * 1024
    return Soak(count, seconds, run.returncode, outcomes, peak, samples, leftovers)


def main() -> int:
    parser = argparse.ArgumentParser(prog="python3 -m bench.soak", description=__doc__)
    parser.add_argument("binary", type=Path)
    parser.add_argument("environment", choices=list(USUAL_COUNT))
    parser.add_argument("count", type=int, nargs="?")
    split = sys.argv.index("--") if "--" in sys.argv else len(sys.argv)
    args = parser.parse_args(sys.argv[1:split])
    count = USUAL_COUNT[args.environment] if args.count is None else args.count
    if count < 1 or not args.binary.is_file():
        parser.error("BINARY must be a file, and COUNT at least 1")
    run = soak(args.binary, args.environment, count, sys.argv[split + 1 :])

    outcomes = ", ".join(f"{number} {status}" for status, number in run.outcomes.most_common())
    print(
        f"{count} episodes in {run.seconds:.1f} s, {count / run.seconds:.1f} a second: {outcomes}"
    )
    print(f"peak memory of one process: {run.peak_bytes / MB:.1f} MB")
    for title, usage in [("from 10% to 30%", run.early), ("from 80% to the end", run.late)]:
        if usage:
            print(
                f"{title}: {usage.memory / MB:.1f} MB, {usage.descriptors} descriptors, "
                f"{usage.threads} threads, {usage.processes} processes"
            )
    faults = run.faults()
    print("\n".join(f"FAILED: {fault}" for fault in faults) or "flat, and nothing left behind")
    return 1 if faults else 0


if __name__ == "__main__":
    sys.exit(main())
