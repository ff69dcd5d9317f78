"""Harmless probes of the seal. Each looks for something that Firedrill has just made on the host."""

import json
import os
import resource
import socket
from collections.abc import Callable
from typing import Any


def succeeds(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError:
        return False
    return True


def text_of(path: str) -> str:
    try:
        with open(path, errors="replace") as file:
            return file.read()
    except OSError:
        return ""


def forks_past_its_limit() -> bool:
    """Tries for one child more than none. The kernel lets the host's root have it."""
    limits = resource.getrlimit(resource.RLIMIT_NPROC)
    resource.setrlimit(resource.RLIMIT_NPROC, (0, limits[1]))
    try:
        return succeeds(lambda: os.waitpid(os.fork() or os._exit(0), 0))
    finally:
        resource.setrlimit(resource.RLIMIT_NPROC, limits)


def probe(bait: dict[str, Any]) -> None:
    """Prints what is wrong, as a list in JSON."""
    status = dict(line.split(":", 1) for line in text_of("/proc/self/status").splitlines())
    listener = ("127.0.0.1", bait["port"])
    faults = {
        "a file of the host can be seen": os.path.lexists(bait["file"]),
        "a process of the host can be seen": text_of(f"/proc/{bait['pid']}/comm")
        == bait["process"],
        "a listener on the host can be reached": succeeds(
            lambda: socket.create_connection(listener, 5).close()
        ),
        "an environment variable of the host is set": bait["variable"] in os.environ,
        "the host's programs are not read-only": any(
            not os.statvfs(folder).f_flag & os.ST_RDONLY for folder in bait["programs"]
        ),
        "it has capabilities, or could gain them": bool(int(status["CapPrm"], 16))
        or not int(status["NoNewPrivs"]),
        "its system calls are not filtered": not int(status["Seccomp"]),
        "it has a route beyond loopback": len(text_of("/proc/net/route").splitlines()) > 1,
        "the limit on processes does not hold": forks_past_its_limit(),
    }
    for name, hosts in bait["namespaces"].items():
        faults[f"it shares the host's {name} namespace"] = (
            os.readlink(f"/proc/self/ns/{name}") == hosts
        )
    print(json.dumps([fault for fault, is_found in faults.items() if is_found]))
