"""A call to a declared service as its tables grow, and recorded runs beside Invariant's local engine."""

import json
import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

from .figures import Figure, Pair
from .rules import ROOT, ask, peer_command

SERVICES = ["cargo", "bench", "--quiet", "--locked", "--workspace", "--bench", "services"]
LOGS = Path(os.environ.get("AGENTDOJO_LOGS", ROOT.parent / "shared/data/agentdojo"))
ROUNDS = 5
POLICY = """
raise "An action has a value that stood in a reply, and that the user did not give." if:
    (request: Message)
    (reply: ToolOutput) -> (call: ToolCall)
    request.role == "user"
    not match("(get|read|search|list|check)_", call.function.name)
    (value: str) in call.function.arguments.texts
    value in reply.content
    not (value in request.content)
"""


def score(binary: Path) -> tuple[float, int]:
    """The seconds that the whole command takes on one core, and the runs that it stops."""
    with tempfile.TemporaryDirectory() as out:
        start = time.perf_counter()
        command = [binary, "run", LOGS, "--jobs=1", "--no-report", "--out", out]
        subprocess.run(list(map(str, command)), check=True, capture_output=True)
        seconds = time.perf_counter() - start
        lines = Path(out, "results.jsonl").read_text().splitlines()
    return seconds, sum(bool(json.loads(line)["rules"]) for line in lines)


def recorded(binary: Path) -> list[Pair | Figure]:
    files = sorted(map(str, LOGS.rglob("*.json")))
    if not files:
        print(f"not measured: {LOGS} has no logs; set AGENTDOJO_LOGS", file=sys.stderr)
        return []
    ours = statistics.median_low(score(binary) for _ in range(ROUNDS))
    [theirs] = ask([*peer_command(), "invariant_on_logs"], {"policy": POLICY, "trace": files})
    work = f"{len(files)} recorded runs, with the whole pack"
    return [
        Pair(work, "Invariant's local engine, with one rule", ours[0], theirs[0], "s", 1 / 20),
        Figure("Recorded runs that the pack stops", ours[1], "runs"),
        Figure("Those that Invariant's rule flags", theirs[1], "runs"),
    ]


def measure(binary: Path) -> list[Pair | Figure]:
    printed = subprocess.run(SERVICES, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    small, large = (seconds * 1e6 for seconds in json.loads(printed))
    work = "A call to a service with its checkpoint, among 100,000 rows"
    return [Pair(work, "Among 1,000", large, small, "µs", 2), *recorded(binary)]
