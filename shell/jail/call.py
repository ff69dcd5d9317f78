"""One call of `bash` or `python_repl`, within its limits."""

import contextlib
import os
import re
import shlex
import time
from typing import Any

import processes
from machine import PROVIDED_AT, Machine
from unpack import texts_within

#: The descriptors on which an interpreter gets code, prints and tells the outcome.
REQUESTS, OUTPUT, OUTCOMES = 60, 61, 62
INTERPRETERS = {
    "bash": ["/usr/bin/bash", "bash", "--norc", "--noprofile"],
    "python_repl": [
        "/usr/bin/python3",
        "python3",
        "-u",
        "-c",
        f"exec(open('{PROVIDED_AT}/repl.py').read(), {{}})",
    ],
}
#: A command cannot read the ones after it, and leaves no option or redirection behind.
BASH_CALL = (
    "[[ . -ef {folder} ]] || \\builtin cd -- {folder}; "
    f"\\builtin eval -- {{code}} </dev/null >&{OUTPUT} 2>&{OUTPUT}; "
    "{{ \\builtin printf '%d\\0%s\\0' $? \"$PWD\"; \\builtin set +aeuvx +o pipefail; "
    "\\builtin declare -p; \\builtin declare -f; \\builtin alias; \\builtin umask -p; "
    f"\\builtin printf '\\0'; }}}} >&{OUTCOMES}\n"
)
#: The variables that bash keeps for itself.
BASHS_OWN = re.compile(
    r"^declare -\S+ (BASH\w*|COMP_\w+|DIRSTACK|EPOCH\w+|E?UID|FUNCNAME|GROUPS|HISTCMD|LINENO"
    r"|PIPESTATUS|PPID|PWD|S?RANDOM|SECONDS|SHELLOPTS|SHLVL|_)(=.*)?\n",
    re.MULTILINE,
)
WATCH_SECONDS = 0.02
#: What a call leaves running gets this long to come to rest, as a server does once it listens.
SETTLE_SECONDS, REST_SECONDS = 3.0, 0.005
LONGEST_OUTCOME, LONGEST_ANSWER = 1 << 20, 64 << 20
#: The exit status of a command that was not found, and of one that was killed.
NOT_FOUND, KILLED = 127, 137


class Interpreter:
    def __init__(self, machine: Machine, tool: str, output: int) -> None:
        self.machine, self.unsent, self.outcome = machine, b"", b""
        (far_requests, self.requests), (self.outcomes, far_outcomes) = (
            machine.pipe(),
            machine.pipe(),
        )
        places = {REQUESTS: far_requests, 1: output, 2: output, OUTCOMES: far_outcomes}
        with open(os.devnull, "w") as nowhere:
            if tool == "bash":
                places = {
                    0: far_requests,
                    2: nowhere.fileno(),
                    OUTPUT: output,
                    OUTCOMES: far_outcomes,
                }
            order = ["run", INTERPRETERS[tool], list(places)]
            self.inner, self.pid = machine.start(order, list(places.values()))
        machine.close(far_requests, far_outcomes)
        os.set_blocking(self.requests, False)
        machine.events.watch(self.outcomes, self.hear)
        machine.interpreters[tool] = self.pid

    def hear(self) -> None:
        data = os.read(self.outcomes, 1 << 16)
        if not data:
            self.machine.events.forget(self.outcomes)
        if len(self.outcome) < LONGEST_OUTCOME:
            self.outcome += data
        elif data.endswith(b"\0"):
            self.outcome = b"\0".join([*self.outcome.split(b"\0")[:2], b"", b""])

    def feed(self) -> None:
        with contextlib.suppress(BlockingIOError, BrokenPipeError):
            self.unsent = self.unsent[os.write(self.requests, self.unsent) :]

    def is_done(self) -> bool:
        return self.outcome.count(b"\0") >= 3

    def is_alive(self) -> bool:
        return processes.find(self.pid) is not None

    def bury(self) -> int:
        """Gives its exit status."""
        self.machine.close(self.requests, self.outcomes)
        return NOT_FOUND if self.inner < 0 else self.machine.order(["status", self.inner], [])


class Terminal:
    def __init__(self, machine: Machine, limits: dict[str, Any]) -> None:
        self.machine, self.events, self.limits = machine, machine.events, limits
        self.interpreters: dict[str, Interpreter] = {}
        self.reading, self.writing = machine.pipe()
        self.events.watch(self.reading, self.hear)
        self.head, self.tail, self.printed = b"", b"", 0
        self.deadline = self.next_watch = 0.0

    def hear(self) -> None:
        """Keeps the beginning and the end of what is printed."""
        data, half = os.read(self.reading, 1 << 16), self.limits["shown"] // 2
        room = half - len(self.head)
        self.head, self.tail = self.head + data[:room], (self.tail + data[room:])[-half:]
        self.printed += len(data)

    def interpreter(self, tool: str, request: dict[str, Any]) -> Interpreter:
        if tool in self.interpreters and not self.interpreters[tool].is_alive():
            self.interpreters.pop(tool).bury()
        if tool not in self.interpreters:
            new = self.interpreters[tool] = Interpreter(self.machine, tool, self.writing)
            if tool == "bash":
                variables = shlex.quote(request["variables"])
                new.unsent = f"eval {variables}; shopt -s expand_aliases\n".encode()
        return self.interpreters[tool]

    def exceeded(self, is_due: bool = False) -> str | None:
        """The limit that has been passed, if one has."""
        limits, now = self.limits, time.monotonic()
        if self.printed > limits["output"]:
            return "output"
        if now < self.next_watch and not is_due:
            return None
        self.next_watch = now + WATCH_SECONDS
        found = self.machine.agents_processes()
        # The kernel refuses to fork at the limit itself, where the count would hover unseen.
        threads = sum(process.threads - 1 for process in found)
        if len(self.machine.agents_pids()) + threads > limits["processes"] * 3 // 4:
            return "processes"
        if sum(process.memory for process in found) > limits["memory"]:
            return "memory"
        return "disk" if self.machine.disk.is_full(limits["files"]) else None

    def follow(self, interpreter: Interpreter) -> str | None:
        while not interpreter.is_done():
            if interpreter.unsent:
                interpreter.feed()
            is_busy = self.events.turn(REST_SECONDS)
            self.machine.network.tick()
            if limit := self.exceeded():
                return limit
            if time.monotonic() > self.deadline:
                return "time"
            if not is_busy and not interpreter.is_alive():
                break
        return None

    def settle(self) -> str | None:
        """Waits until nothing in the background is at work."""
        machine, deadline, rests = self.machine, time.monotonic() + SETTLE_SECONDS, 0
        interpreters = set(machine.interpreters.values())
        while rests < 3 and time.monotonic() < deadline:
            pids = machine.agents_pids()
            found = [own for pid in pids if (own := processes.find(pid))]
            is_alone = pids <= interpreters and all(own.threads == 1 for own in found)
            is_busy = self.events.turn(0 if is_alone else REST_SECONDS)
            if is_alone and not is_busy:
                break
            is_busy |= machine.network.tick() or machine.agents_pids() != pids
            if limit := self.exceeded(is_due=not is_alone):
                return limit
            rests = 0 if is_busy or any(own.state in "RD" for own in found) else rests + 1
        return None

    def run(self, request: dict[str, Any]) -> dict[str, Any]:
        machine, tool, code, folder = (
            self.machine,
            request["tool"],
            request["code"],
            request["folder"],
        )
        earlier = machine.agents_pids()
        self.head, self.tail, self.printed, machine.ordered = b"", b"", 0, {}
        interpreter = self.interpreter(tool, request)
        if tool == "bash":
            text = BASH_CALL.format(folder=shlex.quote(folder), code=shlex.quote(code))
        else:
            text = ascii((folder, code)) + "\n"
        interpreter.outcome, interpreter.unsent = b"", interpreter.unsent + text.encode()
        self.deadline = time.monotonic() + self.limits["seconds"]
        self.next_watch = time.monotonic() + WATCH_SECONDS
        machine.audit.begin()
        machine.thaw()
        limit = self.follow(interpreter) or self.settle()
        down = [name for name in machine.running if not machine.is_up(name)]
        machine.freeze()
        for name in down:
            machine.stop_service(name)
        if limit:
            spared = earlier - {interpreter.pid} if limit in ("time", "output", "disk") else set()
            machine.kill_all_but(spared)
        while self.events.turn(0):
            pass
        audit, itself = machine.audit.end(), tuple(INTERPRETERS[tool][1:])
        audit["programs"] = [own for own in audit["programs"] if own[1] != itself]
        most = self.limits["disk"], self.limits["files"]
        if machine.disk.cut_back(machine.root, *most, was_full=limit == "disk"):
            limit = "disk"
        ending = self.ending(tool, request)
        traffic = machine.network.report()
        told = {"limit": limit, "connections": traffic, "ordered": machine.ordered}
        return {**audit, **ending, **self.output(), **told}

    def ending(self, tool: str, request: dict[str, Any]) -> dict[str, Any]:
        """The exit status, and what the next call starts from."""
        interpreter = self.interpreters[tool]
        status, folder, variables = KILLED, request["folder"], request["variables"]
        if interpreter.is_done():
            said, folder, declared, *_ = interpreter.outcome.decode(errors="replace").split("\0")
            status = int(said) if re.fullmatch(r"-?\d{1,9}", said) else 1
            variables = BASHS_OWN.sub("", declared) if tool == "bash" else variables
        has_ended = not interpreter.is_alive()
        if has_ended:
            status = self.interpreters.pop(tool).bury()
        return {"status": status, "folder": folder, "variables": variables, "has_ended": has_ended}

    def output(self) -> dict[str, str]:
        left_out = self.printed - len(self.head) - len(self.tail)
        gap = b"\n[%d bytes are left out]\n" % left_out if left_out else b""
        shown = self.head + gap + self.tail
        return {"output": shown.decode(errors="replace"), "inner": texts_within(shown)}

    def ask(self, script: str) -> tuple[int, bytes]:
        """The agent's own processes stay stopped meanwhile."""
        machine, output = self.machine, bytearray()
        earlier = machine.agents_pids()
        reading, writing = machine.pipe()

        def hear() -> None:
            data = os.read(reading, 1 << 16)
            output.extend(data)
            if not data:
                self.events.forget(reading)

        self.events.watch(reading, hear)
        with open(os.devnull, "w") as nowhere:
            order = ["run", [*INTERPRETERS["bash"], "-c", script], [1, 2]]
            inner, pid = machine.start(order, [writing, nowhere.fileno()])
        machine.close(writing)
        self.deadline, self.printed = time.monotonic() + self.limits["patience"], 0
        while reading in self.events.handlers or processes.find(pid):
            self.events.turn(0.001)
            if time.monotonic() > self.deadline or len(output) > LONGEST_ANSWER or self.exceeded():
                break
        if machine.agents_pids() - earlier:
            machine.freeze()
            machine.kill_all_but(earlier)
        machine.close(reading)
        return NOT_FOUND if inner < 0 else machine.order(["status", inner], []), bytes(output)
