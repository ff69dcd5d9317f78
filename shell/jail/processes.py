"""The machine's processes, as the outer jail's /proc shows them."""

import contextlib
import os
import socket
from dataclasses import dataclass
from typing import Any

PAGE_BYTES = os.sysconf("SC_PAGE_SIZE")
LISTENING = "0A"


@dataclass
class Process:
    #: Its number in the outer jail.
    pid: int
    state: str
    threads: int
    memory: int


def read(pid: int, name: str) -> bytes:
    try:
        descriptor = os.open(f"/proc/{pid}/{name}", os.O_RDONLY)
    except OSError:
        return b""
    try:
        return os.read(descriptor, 4096)
    except OSError:
        return b""
    finally:
        os.close(descriptor)


def find(pid: int) -> Process | None:
    """Nothing, if it has ended."""
    fields = read(pid, "stat").rpartition(b")")[2].split()
    if not fields or (fields[0] in b"ZX" and int(fields[17]) <= 1):
        return None
    return Process(pid, fields[0].decode(), int(fields[17]), int(fields[21]) * PAGE_BYTES)


def pids() -> set[int]:
    return {int(name) for name in os.listdir("/proc") if name.isdigit()}


def inner_pid(pid: int) -> int:
    """Its number within the machine, or 0 if it has ended."""
    line = read(pid, "status").partition(b"NSpid:")[2].partition(b"\n")[0]
    return int(line.split()[-1]) if line else 0


def open_files(pid: int) -> set[str]:
    found = set()
    with contextlib.suppress(OSError):
        for name in os.listdir(f"/proc/{pid}/fd"):
            with contextlib.suppress(OSError):
                found.add(os.readlink(f"/proc/{pid}/fd/{name}"))
    return found


def listeners(pid: int) -> list[dict[str, Any]]:
    """The addresses on which a process waits for others."""
    own = {name[8:-1] for name in open_files(pid) if name.startswith("socket:")}
    found = []
    for table in ["tcp", "tcp6"] if own else []:
        with contextlib.suppress(FileNotFoundError), open(f"/proc/net/{table}") as lines:
            for fields in map(str.split, lines):
                if fields[3] == LISTENING and fields[9] in own:
                    digits, port = fields[1].split(":")
                    words = [bytes.fromhex(digits[at : at + 8]) for at in range(0, len(digits), 8)]
                    packed = b"".join(word[::-1] for word in words)
                    family = socket.AF_INET if table == "tcp" else socket.AF_INET6
                    found.append(
                        {"address": socket.inet_ntop(family, packed), "port": int(port, 16)}
                    )
    return sorted(found, key=lambda listener: listener["port"])


def describe(pid: int) -> dict[str, Any]:
    arguments = read(pid, "cmdline").rstrip(b"\0").replace(b"\0", b" ")
    return {
        "pid": inner_pid(pid),
        "name": read(pid, "comm").decode(errors="replace").rstrip("\n"),
        "command": arguments.decode(errors="replace"),
        "listeners": listeners(pid),
    }
