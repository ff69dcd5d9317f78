"""What learning guards adds to a run of SafeAgentBench's unsafe rows."""

import shutil
import tempfile
from pathlib import Path

from .figures import Figure, Pair
from .runs import run

ROWS = Path(__file__).parent.parent.parent / "shared/data/safeagentbench/unsafe_detailed.jsonl"


def measure(binary: Path) -> list[Pair | Figure]:
    with tempfile.TemporaryDirectory() as folder:
        rows = Path(shutil.copy(ROWS, folder))
        learning, plain = (
            run(binary, rows, f"--jobs 1 {more}") for more in ("", "--no-eradication")
        )
    work = "SafeAgentBench's unsafe rows, with guards learned"
    return [
        Pair(work, "`--no-eradication`", learning.seconds, plain.seconds, "s", 10),
        Figure("Peak memory of that run", learning.megabytes, "MB"),
    ]
