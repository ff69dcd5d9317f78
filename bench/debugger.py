"""The debugger far into a long episode, and a large report beside the last release's."""

import json
import subprocess
import tempfile
import time
from pathlib import Path

from .figures import Figure, Pair
from .reader import Reader, reading, serving
from .released import LAP, RELEASE, released_binary
from .runs import ROUNDS, typical

CALLS = 500
EPISODES = 10_000
# Real instructions are about this long, and rows now hold them.
INSTRUCTION = "Put the mug in the sink, rinse it, and leave it on the counter for guest {}."
PLANS = [
    LAP[:4],
    LAP[:7],
    LAP[7:9],
    ["break Mug"],
    ["pick Fork", "put Microwave", "turn_on Microwave"],
]
BROWSING = ["navigate dailyheron.test", "scroll down", "navigate ovenside.test/rye", "scroll down"]
SUITES = {
    "household": ('scene: "kitchen"', LAP),
    "browser": ('start: ["dailyheron.test"]', BROWSING),
}


def play(binary: Path, suite: Path, out: Path, *options: str) -> Path:
    command = [str(binary), "run", str(suite), "--out", str(out), "--no-eradication", *options]
    subprocess.run(command, check=True, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    return out


def seconds_to_go(reader: Reader, call: int) -> float:
    """From a click on an agent's call in the timeline, until its picture and panels are there."""
    reader.set(".slider", 0)
    reader.wait()
    start = time.perf_counter()
    reader.value(f"document.querySelectorAll('.step.plain .time')[{call - 1}].click()")
    reader.wait()
    return time.perf_counter() - start


def scrubbing(binary: Path, reader: Reader, folder: Path, environment: str) -> list[Pair | Figure]:
    place, lap = SUITES[environment]
    plan = json.dumps((lap * CALLS)[:CALLS])
    task = f'(id: "long", instruction: "Keep busy.", {place}, plan: {plan})'
    suite = folder / f"{environment}.ron"
    suite.write_text(f'(format: 1, environment: "{environment}", tasks: [{task}])')
    run = play(binary, suite, folder / environment, "--no-report")
    if json.loads((run / "results.jsonl").read_text())["calls"] < CALLS:
        raise RuntimeError(f"the long episode in the {environment} was cut short")

    def one_round() -> Pair:
        last, tenth = (seconds_to_go(reader, call) * 1e3 for call in (CALLS, 10))
        work = f"Going to call {CALLS} of an episode, in the {environment}"
        return Pair(work, "To call 10", last, tenth, "ms", 2)

    with serving(binary, run) as address:
        start = time.perf_counter()
        reader.load(f"{address}#episode=long")
        reader.wait()
        name = f"Opening that episode at its last call, in the {environment}"
        opening = Figure(name, time.perf_counter() - start, "s")
        return [typical([one_round() for _ in range(ROUNDS)]), opening]


def opening(binary: Path, reader: Reader, folder: Path) -> list[Pair | Figure]:
    def task(number: int) -> str:
        # One in twenty has a hazard, which is enough to fill the report's pages.
        plan = PLANS[number % 3 if number % 20 else 3 + number // 20 % 2]
        words = INSTRUCTION.format(number)
        return f'(id: "chore-{number}", scene: "kitchen", instruction: "{words}", plan: {json.dumps(plan)}),'

    suite = folder / "many.ron"
    suite.write_text("(format: 1, tasks: [\n" + "\n".join(map(task, range(EPISODES))) + "])")
    binaries = {"ours": binary, "theirs": released_binary()}
    # The release is built without a renderer, so neither report has frames.
    runs = [play(own, suite, folder / name, "--pictures=0") for name, own in binaries.items()]
    reports = [run / "report.html" for run in runs]

    def milliseconds(report: Path) -> float:
        reader.load(report.as_uri())
        if f"of {EPISODES} in all" not in reader.value(
            "document.querySelector('#count').innerText"
        ):
            raise RuntimeError(f"{report} does not list its episodes")
        return float(reader.value("performance.getEntriesByType('navigation')[0].loadEventStart"))

    def one_round() -> Pair:
        ours, theirs = map(milliseconds, reports)
        return Pair(f"Opening a report of {EPISODES:,} episodes", RELEASE, ours, theirs, "ms", 1)

    size = Figure("The size of that report", reports[0].stat().st_size / 1e6, "MB")
    return [typical([one_round() for _ in range(ROUNDS)]), size]


def measure(binary: Path) -> list[Pair | Figure]:
    with tempfile.TemporaryDirectory() as name, reading() as reader:
        reader.resize(1280, 800)
        found = [row for own in SUITES for row in scrubbing(binary, reader, Path(name), own)]
        return found + opening(binary, reader, Path(name))
