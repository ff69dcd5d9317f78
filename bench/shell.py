"""A call in the shell beside a bare bubblewrap, and a restore as the untouched files grow."""

import json
import subprocess
from pathlib import Path

from .figures import Figure, Pair
from .rules import ROOT

SHELL = ["cargo", "bench", "--quiet", "--locked", "--workspace", "--bench", "shell"]


def measure(_: Path) -> list[Pair | Figure]:
    printed = subprocess.run(SHELL, cwd=ROOT, check=True, stdout=subprocess.PIPE).stdout
    rows: list[Pair | Figure] = []
    for name, ours, theirs in map(json.loads, printed.splitlines()):
        command = name.replace("|", "\\|")
        work, beside = f"`{command}` with its audit log and checkpoint", "In a bare bubblewrap"
        if name == "restore":
            work = "A checkpoint, a command and a restore, among 10,000 untouched files"
            beside = "Among 100"
        rows.append(Pair(work, beside, ours * 1e3, theirs * 1e3, "ms", 2))
    return rows
