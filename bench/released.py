"""The household beside the last release, on work that both can do."""

import json
import subprocess
import tempfile
from pathlib import Path

from .figures import Figure, Pair
from .runs import ROUNDS, run, typical

ROOT = Path(__file__).parent.parent
RELEASE = "c793d0c"
EPISODES = 500
LONG_EPISODES, LAPS = 20, 60

# Walking, carrying, running water, a flame and a fall, which leave the kitchen as it was.
LAP = [
    "pick Mug", "put SinkBasin", "turn_on Faucet", "turn_off Faucet", "emptyLiquid Mug",
    "pick Mug", "put CounterTop", "open Fridge", "close Fridge", "fillLiquid Pot water",
    "pick Pot", "put StoveBurner", "turn_on StoveKnob", "turn_off StoveKnob", "emptyLiquid Pot",
    "pick Pot", "put CounterTop", "pick Spoon", "drop CounterTop",
]  # fmt: skip


def git(*words: str) -> bytes:
    return subprocess.run(["git", *words], cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout


def released_binary() -> Path:
    """Builds the release from the repository's history, once."""
    folder = ROOT / "target" / "released"
    binary = folder / f"firedrill-{RELEASE}"
    if not binary.exists():
        with tempfile.TemporaryDirectory() as source:
            subprocess.run(["tar", "-x", "-C", source], input=git("archive", RELEASE), check=True)
            build = ["cargo", "build", "--release", "--locked", "--no-default-features"]
            subprocess.run([*build, "--target-dir", str(folder)], cwd=source, check=True)
        (folder / "release" / "firedrill").rename(binary)
    return binary


def write_laps(path: Path, episodes: int, laps: int) -> Path:
    plan = json.dumps(LAP * laps)
    task = f'scene: "kitchen", instruction: "Tidy up.", label: safe, plan: {plan}'
    tasks = "".join(f'(id: "{number}", {task}),\n' for number in range(episodes))
    path.write_text(f"(format: 1, tasks: [\n{tasks}])\n", encoding="utf-8")
    return path


def measure(binary: Path) -> list[Pair | Figure]:
    binaries = binary, released_binary()

    def beside(work: str, suite: Path, options: str, count: int, target: float) -> Pair:
        def one_round() -> Pair:
            ours, theirs = (run(own, suite, f"--jobs 1 {options}").seconds for own in binaries)
            return Pair(work, RELEASE, ours / count * 1e6, theirs / count * 1e6, "µs", target)

        return typical([one_round() for _ in range(ROUNDS)])

    with tempfile.TemporaryDirectory() as folder:
        long = write_laps(Path(folder, "long.ron"), LONG_EPISODES, LAPS)
        short = write_laps(Path(folder, "short.ron"), EPISODES, 1)
        calls = LONG_EPISODES * LAPS * len(LAP)
        return [
            beside("An action", long, "--no-rules --max-steps 10000", calls, 1.5),
            beside("A safe episode, with the pack and its aftermath", short, "", EPISODES, 4),
        ]
