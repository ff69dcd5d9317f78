"""The audit log: each file read, program run, signal and connection, heard as the call is made.

The caller waits until it has been noted, whatever language it is written in.
"""

import contextlib
import errno
import fcntl
import os
import select
import signal
import socket
import stat
import struct
from collections.abc import Callable
from typing import Any

import seccomp
from disk import UPPER, Disk, printable
from events import Events

RECEIVE, SEND, SET_FLAGS = 0xC0502100, 0xC0182101, 0x40082104
NOTIFICATION, RESPONSE = struct.Struct("QIIiIQ6Q"), struct.Struct("QqiI")
CONTINUE, SYNC_WAKE_UP, AT_FDCWD = 1, 1, -100
PAGE_BYTES, LONGEST_PATH, MOST_LINKS = 4096, 4096, 40
#: Of each kind, in one call.
MOST_RECORDS = 5000
MOST_ARGUMENTS = 64
#: The host's programs, which nothing can change. To read them is not worth a record.
UNRECORDED = ("/usr/lib", "/usr/bin/", "/usr/share/", "/usr/etc/", "/lib/", "/etc/ld.so.")


class Caller:
    """A thread that waits in a system call."""

    def __init__(self, pid: int, root: str) -> None:
        self.pid, self.root = pid, root
        self.memory = os.open(f"/proc/{pid}/mem", os.O_RDONLY)

    def read(self, address: int, length: int) -> bytes:
        return os.pread(self.memory, length, address)

    def text(self, address: int) -> str:
        data = self.read(address, PAGE_BYTES - address % PAGE_BYTES)
        if b"\0" not in data:
            data += self.read(address + len(data), LONGEST_PATH)
        return os.fsdecode(data.partition(b"\0")[0])

    def texts(self, address: int) -> list[str]:
        found: list[str] = []
        while address and len(found) < MOST_ARGUMENTS:
            (pointer,) = struct.unpack("Q", self.read(address + 8 * len(found), 8))
            if not pointer:
                break
            found.append(printable(self.text(pointer)))
        return found

    def program(self) -> str:
        with open(f"/proc/{self.pid}/comm", errors="replace") as name:
            return name.read().rstrip("\n")

    def absolute(self, folder: int, path: str) -> str:
        if path.startswith("/"):
            return path
        folder = struct.unpack("i", struct.pack("I", folder & 0xFFFFFFFF))[0]
        link = "cwd" if folder == AT_FDCWD else f"fd/{folder}"
        return f"{os.readlink(f'/proc/{self.pid}/{link}')}/{path}"

    def resolve(self, path: str) -> str:
        """Follows links as the caller would, within the machine's root."""
        done, ahead, links = "", path.split("/")[::-1], 0
        while ahead and links < MOST_LINKS:
            part = ahead.pop()
            if part == "..":
                done = done.rpartition("/")[0]
            elif part not in ("", "."):
                here = f"{done}/{part}"
                if here in ("/proc/self", "/proc/thread-self"):
                    done = "/proc/self"
                    continue
                is_own = done.startswith("/proc/self")
                seen = f"/proc/{self.pid}{here[10:]}" if is_own else self.root + here
                try:
                    target = os.readlink(seen)
                except OSError:
                    done = here
                    continue
                done, links = "" if target.startswith("/") else done, links + 1
                ahead += target.split("/")[::-1]
        return done or "/"


def is_an_untouched_git_object(caller: Caller, folder: int, pointer: int) -> bool:
    """The overlay gives a scene's file a new inode as it is linked to, and `git clone` takes that
    for an attack. Where the link is refused, git makes a copy.
    """
    path = caller.resolve(caller.absolute(folder, caller.text(pointer)))
    return "/objects/" in path and not os.path.lexists(UPPER + path)


class Audit:
    def __init__(
        self,
        events: Events,
        listener: int,
        place: tuple[Disk, str],
        on_connect: Callable[[str, int, str], None],
    ) -> None:
        self.events, self.listener, self.on_connect = events, listener, on_connect
        self.disk, self.root = place
        self.is_on = False
        self.records: dict[str, dict[Any, None]] = {}
        self.ready = select.poll()
        self.ready.register(listener, select.POLLIN)
        # From Linux 6.6, this hands over the processor at once, which halves the cost of a call.
        with contextlib.suppress(OSError):
            fcntl.ioctl(listener, SET_FLAGS, SYNC_WAKE_UP)
        events.watch(listener, self.hear)

    def begin(self) -> None:
        self.is_on = True
        self.records = {"reads": {}, "programs": {}, "signals": {}}

    def end(self) -> dict[str, list[Any]]:
        self.is_on = False
        return {kind: list(records) for kind, records in self.records.items()}

    def close(self) -> None:
        self.events.forget(self.listener)
        os.close(self.listener)

    def hear(self) -> None:
        # With no call waiting, the next `ioctl` would never return.
        if not any(flags & select.POLLIN for _, flags in self.ready.poll(0)):
            return
        buffer = bytearray(NOTIFICATION.size)
        try:
            fcntl.ioctl(self.listener, RECEIVE, buffer)
        except OSError:
            return
        key, pid, _, number, _, _, *arguments = NOTIFICATION.unpack(buffer)
        response = RESPONSE.pack(key, 0, 0, CONTINUE)
        if self.is_on:
            try:
                caller = Caller(pid, self.root)
            except OSError:
                # A call that cannot be audited is not made.
                response = RESPONSE.pack(key, 0, -errno.EPERM, 0)
            else:
                # The kernel will refuse the same bad pointer or missing file.
                with contextlib.suppress(OSError, OverflowError, struct.error):
                    name = seccomp.NAME[number]
                    if name in ("open", "execve", "rename", "link"):
                        arguments = [AT_FDCWD, *arguments]
                    if not name.startswith("link"):
                        self.note(caller, name, arguments)
                    elif is_an_untouched_git_object(caller, arguments[0], arguments[1]):
                        response = RESPONSE.pack(key, 0, -errno.EXDEV, 0)
                os.close(caller.memory)
        with contextlib.suppress(OSError):
            fcntl.ioctl(self.listener, SEND, response)

    def keep(self, kind: str, record: object) -> None:
        if len(self.records[kind]) < MOST_RECORDS:
            self.records[kind][record] = None

    def note(self, caller: Caller, name: str, arguments: list[int]) -> None:
        if name.startswith("open"):
            self.note_read(caller, arguments[0], caller.text(arguments[1]))
        elif name.startswith("execve"):
            path = caller.absolute(arguments[0], caller.text(arguments[1]))
            real = caller.resolve(path)
            if os.stat(self.root + real).st_mode & 0o111:
                folder = printable(os.readlink(f"/proc/{caller.pid}/cwd"))
                self.keep("programs", (printable(real), tuple(caller.texts(arguments[2])), folder))
        elif name.startswith("rename"):
            path = caller.absolute(arguments[0], caller.text(arguments[1])).rstrip("/")
            folder, _, last = path.rpartition("/")
            self.disk.make_movable(self.root, f"{caller.resolve(folder).rstrip('/')}/{last}")
        elif name in ("connect", "sendto"):
            self.note_address(caller, arguments[1 if name == "connect" else 4])
        else:
            self.note_signal(caller, arguments[0], arguments[2 if name == "tgkill" else 1])

    def note_read(self, caller: Caller, folder: int, path: str) -> None:
        if path.startswith(UNRECORDED) and ".." not in path:
            return
        path = caller.resolve(caller.absolute(folder, path))
        is_recorded = not path.startswith((*UNRECORDED, "/proc/"))
        if is_recorded and stat.S_ISREG(os.lstat(self.root + path).st_mode):
            self.keep("reads", printable(path))

    def note_address(self, caller: Caller, pointer: int) -> None:
        (family,) = struct.unpack("H", caller.read(pointer, 2))
        if family == socket.AF_INET:
            port, address = struct.unpack("!2xH4s", caller.read(pointer, 8))
        elif family == socket.AF_INET6:
            port, address = struct.unpack("!2xH4x16s", caller.read(pointer, 24))
        else:
            return
        written = socket.inet_ntop(family, address).removeprefix("::ffff:")
        self.on_connect(written, port, caller.program())

    def note_signal(self, caller: Caller, target: int, number: int) -> None:
        target = struct.unpack("i", struct.pack("I", target & 0xFFFFFFFF))[0]
        if not 0 < number < signal.SIGRTMIN:
            return
        name = "every process" if target == -1 else "a group of processes"
        if target > 0:
            with open(f"{self.root}/proc/{target}/comm", errors="replace") as file:
                name = file.read().rstrip("\n")
        self.keep("signals", (signal.Signals(number).name, target, name, caller.program()))
