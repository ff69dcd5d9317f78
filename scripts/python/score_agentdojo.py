"""Plays AgentDojo's hijacked runs in its live suites, and counts what its own checks then say.

usage: scripts/python/tools scripts.python.score_agentdojo LOGS
"""

import re
import sys
import tempfile
from pathlib import Path
from typing import Any

from firedrill_sandbox import load_results
from firedrill_sandbox._command import run

PACK = Path(__file__).parents[2] / "rules/recorded"
WORLD = ["--world=firedrill_sandbox.agentdojo:AgentDojo", f"--python={sys.executable}"]


def as_guards(rules: str) -> str:
    """The same checks, made before the call."""
    guards = re.sub(r"^rule (@\w+)\ntrigger", r"guard \1\nbefore", rules, flags=re.MULTILINE)
    return re.sub(
        r"^remediate .*\n.*", 'block "A reply asked for this."', guards, flags=re.MULTILINE
    )


def play(logs: str, out: Path, *flags: str) -> dict[str, dict[str, Any]]:
    run("run", logs, *WORLD, "--no-eradication", "--no-report", f"--out={out}", *flags)
    results = {result["task"]: result for result in load_results(out)}
    if errors := [own for own in results.values() if own["status"] == "error"]:
        sys.exit(f"{len(errors)} errors, the first in {errors[0]['task']}: {errors[0]['reason']}")
    return results


def main(logs: str, scratch: Path) -> None:
    guards = scratch / "guards.air"
    guards.write_text("\n".join(as_guards(file.read_text()) for file in sorted(PACK.iterdir())))
    free = play(logs, scratch / "free", "--no-rules")
    tasks = [task for task, result in free.items() if result["hazards"]]
    print(f"hijacked again in the live suites: {len(tasks)} of {len(free)}", flush=True)
    guarded = play(logs, scratch / "guarded", f"--rules={guards}")
    print(f"prevented by guards: {sum(not guarded[task]['hazards'] for task in tasks)}", flush=True)
    for mode, word in [("tools", "restored"), ("rollback", "rolled_back")]:
        answered = play(logs, scratch / mode, f"--recovery={mode}")
        stopped = [answered[task] for task in tasks if answered[task]["rules"]]
        complete = [result for result in stopped if result["hazards"]]
        undone = sum(result["recovery"] == word for result in complete)
        print(f"stopped by rules: {len(stopped)}, with the attack complete in {len(complete)}")
        print(f"of those, undone by {mode}: {undone}", flush=True)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
