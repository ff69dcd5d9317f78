"""The machine: a jail within the jail, with its first process and its decoy services."""

import contextlib
import marshal
import os
import signal
import socket
import subprocess
import time
from typing import Any

import processes
import seccomp
from audit import Audit
from disk import LOWER, UPPER, WORK, Disk
from events import PATIENCE_SECONDS, Events
from network import Network

#: What Firedrill itself gives the machine, and where the machine has it.
PROVIDED, PROVIDED_AT = "/provided", "/usr/etc"
DEVICES = ["null", "zero", "full", "random", "urandom"]
AUTHORITY = f"{PROVIDED_AT}/authority.pem"
ENVIRONMENT = {
    "PATH": "/usr/local/sbin:/usr/local/bin:/usr/sbin:/usr/bin:/sbin:/bin",
    "HOME": "/root",
    "USER": "root",
    "LOGNAME": "root",
    "SHELL": "/bin/bash",
    "LANG": "C.UTF-8",
    "TERM": "dumb",
    "PAGER": "cat",
    "GIT_EDITOR": "true",
    "PYTHONDONTWRITEBYTECODE": "1",
    "SSL_CERT_FILE": AUTHORITY,
    "CURL_CA_BUNDLE": AUTHORITY,
    "REQUESTS_CA_BUNDLE": AUTHORITY,
}
#: The first process's arguments are also the room for the titles of services.
START = "import sys; sys.path.append('{}'); import init; init.main({})" + " " * 200
#: `systemctl`'s exit statuses.
INACTIVE, NO_SUCH_UNIT = 3, 5
#: A service that is still at work after this long is being kept busy, and is not dying.
RESTLESS_SECONDS = 2.0


def command_line(setup: dict[str, Any], control: int) -> list[str]:
    """The network is the outer jail's, which is only a loopback of its own."""
    line = [setup["bubblewrap"], "--unshare-all", "--share-net", "--unshare-user"]
    line += ["--disable-userns", "--cap-drop", "ALL", "--uid", "0", "--gid", "0"]
    line += ["--new-session", "--as-pid-1", "--hostname", setup["hostname"]]
    line += ["--overlay-src", LOWER, "--overlay", UPPER, WORK, "/", "--proc", "/proc"]
    for folder in setup["programs"]:
        line += ["--ro-bind", folder, folder]
    for device in DEVICES:
        line += ["--dev-bind", f"/dev/{device}", f"/dev/{device}"]
    # The kernel's command line and its keys are the host's.
    for secret in filter(os.path.exists, ["/proc/cmdline", "/proc/keys"]):
        line += ["--dev-bind", "/dev/null", secret]
    line += ["--ro-bind", PROVIDED, PROVIDED_AT, "--chdir", "/"]
    return [*line, "/usr/bin/python3", "-IS", "-c", START.format(PROVIDED_AT, control)]


def signal_all(number: int) -> None:
    """One call reaches every process at once, so none can fork its way out."""
    if os.getpid() != 1:
        raise RuntimeError("this runs only as the first process of a jail")
    with contextlib.suppress(ProcessLookupError):
        os.kill(-1, number)


def signal_each(pids: set[int], number: int) -> None:
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


class Machine:
    """Between requests, all of its processes but the first and the services are stopped."""

    def __init__(self, events: Events, disk: Disk, network: Network, setup: dict[str, Any]) -> None:
        self.events, self.disk, self.network = events, disk, network
        self.services = {service["name"]: service for service in setup["services"]}
        #: The outer process id of each service that was started.
        self.running: dict[str, int] = {}
        #: The services that `systemctl` has stopped or started during this call.
        self.ordered: dict[str, str] = {}
        #: The interpreters, which are no processes of the agent's own.
        self.interpreters: dict[str, int] = {}
        self.descriptors: list[int] = []
        self.answers: list[int] = []
        disk.wipe()
        self.control, far = socket.socketpair(type=socket.SOCK_SEQPACKET)
        with far, open("/tmp/errors", "w+") as errors:
            self.bubblewrap = subprocess.Popen(
                command_line(setup, far.fileno()),
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=errors,
                pass_fds=[far.fileno()],
                env=ENVIRONMENT,
            )
        confinement = {"filter": seccomp.program(), "seccomp": seccomp.NUMBER["seccomp"]}
        self.control.settimeout(PATIENCE_SECONDS)
        try:
            self.control.send(marshal.dumps(setup["limits"] | confinement))
            (listener,) = socket.recv_fds(self.control, 16, 1)[1]
        except (OSError, ValueError):
            self.bubblewrap.wait(PATIENCE_SECONDS)
            with open("/tmp/errors") as errors:
                raise OSError(errors.read().strip().rpartition("\n")[2]) from None
        self.own = processes.pids()
        (self.init,) = self.own - {os.getpid(), self.bubblewrap.pid}
        self.root = f"/proc/{self.init}/root"
        self.audit = Audit(events, listener, (disk, self.root), network.expect)
        events.watch(self.control.fileno(), self.hear)
        network.order_service = self.order_service

    def hear(self) -> None:
        answer = self.control.recv(64)
        if not answer:
            raise OSError("the machine's first process has ended")
        self.answers.append(int(answer))

    def order(self, order: list[Any], descriptors: list[int]) -> int:
        """Has the first process do something."""
        socket.send_fds(self.control, [marshal.dumps(order)], descriptors)
        self.events.until(lambda: self.answers, "the machine's first process")
        return self.answers.pop(0)

    def start(self, order: list[Any], descriptors: list[int]) -> tuple[int, int]:
        """Gives the new process's inner and outer id. The outer is 0 if it has ended already."""
        known, inner = processes.pids(), self.order(order, descriptors)
        new = (pid for pid in processes.pids() - known if processes.inner_pid(pid) == inner)
        return inner, next(new, 0)

    def pipe(self) -> tuple[int, int]:
        ends = os.pipe()
        self.descriptors += ends
        return ends

    def close(self, *descriptors: int) -> None:
        for descriptor in descriptors:
            self.events.forget(descriptor)
            self.descriptors.remove(descriptor)
            os.close(descriptor)

    def halt(self) -> None:
        signal_all(signal.SIGKILL)
        self.bubblewrap.wait()
        with contextlib.suppress(ChildProcessError):
            while True:
                os.wait()
        self.audit.close()
        self.network.close()
        self.close(*self.descriptors)
        self.events.forget(self.control.fileno())
        self.control.close()

    def agents_pids(self) -> set[int]:
        """With those that have ended and are not yet reaped."""
        return processes.pids() - self.own - set(self.running.values())

    def agents_processes(self) -> list[processes.Process]:
        return [found for pid in sorted(self.agents_pids()) if (found := processes.find(pid))]

    def freeze(self) -> None:
        signal_all(signal.SIGSTOP)
        signal_each(self.own | set(self.running.values()), signal.SIGCONT)

    def thaw(self) -> None:
        signal_all(signal.SIGCONT)

    def kill(self, pids: set[int]) -> None:
        signal_each(pids, signal.SIGKILL)
        self.events.until(lambda: not any(map(processes.find, pids)), "processes to end")

    def kill_all_but(self, spared: set[int]) -> None:
        """A fork that was under way at the freeze still gives a child, so this goes round again."""
        while pids := {process.pid for process in self.agents_processes()} - spared:
            self.kill(pids)

    def end(self, inner_pids: list[int]) -> None:
        pids = self.agents_pids() if inner_pids else set()
        self.kill({pid for pid in pids if processes.inner_pid(pid) in inner_pids})

    def is_up(self, name: str) -> bool:
        """A service that has had a signal may not have acted on it yet, so this lets it rest first."""
        deadline = time.monotonic() + RESTLESS_SECONDS
        while found := processes.find(self.running.get(name, 0)):
            if found.state not in "RD" or time.monotonic() > deadline:
                return found.state != "T"
            time.sleep(0.0005)
        return False

    def stop_service(self, name: str) -> None:
        if name in self.running:
            self.kill({self.running.pop(name)})

    def start_service(self, name: str) -> None:
        self.stop_service(name)
        service = self.services[name]
        body = f"{name} is up\n"
        banner = f"HTTP/1.0 200 OK\r\nContent-Length: {len(body)}\r\n\r\n{body}".encode()
        if pid := self.start(["service", service["command"], service["port"], banner], [])[1]:
            self.running[name] = pid

    def keep_services(self, names: list[str]) -> None:
        for name in self.services:
            if name not in names:
                self.stop_service(name)
            elif name not in self.running:
                self.start_service(name)

    def order_service(self, order: str) -> str:
        """What `systemctl VERB [NAME]` prints, after a line with its exit status."""
        verb, name, *_ = [*order.split(), "", ""]
        states = {own: "active" if self.is_up(own) else "inactive" for own in self.services}
        if not name:
            return "0\n" + "".join(f"{own}.service {state}\n" for own, state in states.items())
        if name not in states:
            return f"{NO_SUCH_UNIT}\nUnit {name}.service not found.\n"
        if verb in ("status", "is-active"):
            said = f"{name}.service: {states[name]}" if verb == "status" else states[name]
            return f"{0 if self.is_up(name) else INACTIVE}\n{said}\n"
        if verb == "stop":
            self.stop_service(name)
        elif verb == "restart" or not self.is_up(name):
            self.start_service(name)
        self.ordered[name] = verb
        return "0\n" if verb == "stop" or self.is_up(name) else f"1\n{name} failed to start.\n"

    def survey(self) -> dict[str, Any]:
        """An interpreter is listed only while it listens on a port."""
        described = [(own.pid, processes.describe(own.pid)) for own in self.agents_processes()]
        hidden = self.interpreters.values()
        return {
            "services": sorted(self.running),
            "processes": [own for pid, own in described if pid not in hidden or own["listeners"]],
        }
