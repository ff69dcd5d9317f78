"""What a process and all that it starts are using, from Linux's /proc."""

import os
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

# Children are told to end as their parent does, and may take a moment.
GRACE_SECONDS = 5.0


class Usage(NamedTuple):
    memory: int
    """In bytes. A page that several processes share is split between them."""
    descriptors: int
    threads: int
    processes: int


class _Process(NamedTuple):
    pid: int
    started: int
    name: str


def _living() -> dict[_Process, int]:
    """Every process that has not ended, with its parent's id."""
    found = {}
    for pid in filter(str.isdigit, os.listdir("/proc")):
        with suppress(OSError, IndexError):
            name, _, rest = Path(f"/proc/{pid}/stat").read_text().partition("(")[2].rpartition(")")
            fields = rest.split()
            if fields[0] != "Z":
                found[_Process(int(pid), int(fields[19]), name)] = int(fields[1])
    return found


class Watch:
    """Follows a process's descendants, and any orphan that works within `scratch`."""

    def __init__(self, pid: int, scratch: Path) -> None:
        self._pid, self._scratch = pid, scratch
        self._seen: set[tuple[int, int]] = set()

    def _is_ours(self, process: _Process) -> bool:
        if process.pid == self._pid or (process.pid, process.started) in self._seen:
            return True
        with suppress(OSError):
            return Path(os.readlink(f"/proc/{process.pid}/cwd")).is_relative_to(self._scratch)
        return False

    def _tree(self) -> list[_Process]:
        living = _living()
        tree = [process for process in living if self._is_ours(process)]
        for member in tree:
            tree.extend(p for p, parent in living.items() if parent == member.pid and p not in tree)
        self._seen = {(process.pid, process.started) for process in tree}
        return tree

    def usage(self) -> Usage:
        tree, memory, descriptors, threads = self._tree(), 0, 0, 0
        for process in tree:
            folder = Path(f"/proc/{process.pid}")
            with suppress(OSError, IndexError):
                threads += len(os.listdir(folder / "task"))
                descriptors += len(os.listdir(folder / "fd"))
                kibibytes = (folder / "smaps_rollup").read_text().split("\nPss:")[1].split()[0]
                memory += int(kibibytes) * 1024
        return Usage(memory, descriptors, threads, len(tree))

    def survivors(self) -> list[str]:
        """Those that are still there, once the first has ended."""
        deadline = time.monotonic() + GRACE_SECONDS
        while (tree := self._tree()) and time.monotonic() < deadline:
            time.sleep(0.05)
        return [f"process {process.pid} ({process.name})" for process in tree]
