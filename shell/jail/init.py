"""The machine's first process. It takes on the limits and the filter, and starts all the others.

No signal from within the machine can end it. A machine starts at every restore, so this imports
as little as it can.
"""

import _signal  # type: ignore[import-not-found]
import _socket
import ctypes
import marshal
import os
import resource

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any, NoReturn

PR_SET_DUMPABLE, PR_SET_NAME = 4, 15
SET_MODE_FILTER, FLAG_NEW_LISTENER = 1, 8
MOST_DESCRIPTORS = 256
LONGEST_MESSAGE = 1 << 17
#: The kernel's longest name for a process.
NAME_BYTES = 15

libc = ctypes.CDLL(None, use_errno=True)
statuses: dict[int, int] = {}

with open("/proc/self/stat") as stat:
    ARGUMENTS_START, ARGUMENTS_END = map(int, stat.read().rpartition(")")[2].split()[45:47])


def be_called(title: str) -> None:
    """Sets what `ps` shows of this process."""
    room = ARGUMENTS_END - ARGUMENTS_START
    ctypes.memmove(ARGUMENTS_START, title.encode()[: room - 1].ljust(room, b"\0"), room)
    libc.prctl(PR_SET_NAME, os.path.basename(title.split()[0]).encode()[:NAME_BYTES], 0, 0, 0)


def reap(*_: object) -> None:
    try:
        while (ended := os.waitpid(-1, os.WNOHANG))[0]:
            code = os.waitstatus_to_exitcode(ended[1])
            if ended[0] in statuses:
                statuses[ended[0]] = code if code >= 0 else 128 - code
    except ChildProcessError:
        pass


def confine(setup: "dict[str, Any]") -> int:
    """Gives the descriptor on which the audited calls are heard."""
    for limit, most in [
        (resource.RLIMIT_NPROC, setup["processes"]),
        (resource.RLIMIT_DATA, 2 * setup["memory"]),
        (resource.RLIMIT_FSIZE, 2 * setup["disk"]),
        (resource.RLIMIT_NOFILE, MOST_DESCRIPTORS),
        (resource.RLIMIT_CORE, 0),
    ]:
        resource.setrlimit(limit, (most, most))
    with open("/proc/self/oom_score_adj", "w") as score:
        score.write("1000")
    # This closes its memory and its descriptors to the machine's other processes.
    libc.prctl(PR_SET_DUMPABLE, 0, 0, 0, 0)
    steps = ctypes.create_string_buffer(setup["filter"])
    program = (ctypes.c_size_t * 2)(len(setup["filter"]) // 8, ctypes.addressof(steps))
    listener = int(libc.syscall(setup["seccomp"], SET_MODE_FILTER, FLAG_NEW_LISTENER, program))
    if listener < 0:
        raise OSError(ctypes.get_errno(), "this kernel cannot audit system calls with seccomp")
    return listener


def become(arguments: list[str], places: list[int], descriptors: list[int]) -> "NoReturn":
    try:
        for number in [_signal.SIGPIPE, _signal.SIGXFSZ, _signal.SIGHUP]:
            _signal.signal(number, _signal.SIG_DFL)
        os.setsid()
        for place, descriptor in zip(places, descriptors, strict=True):
            os.dup2(descriptor, place)
        os.execv(arguments[0], arguments[1:])
    finally:
        os._exit(127)


def serve(listener: "_socket.socket | None", banner: bytes) -> "NoReturn":
    """A decoy service."""
    os.setsid()
    while True:
        if listener is None:
            _signal.pause()
            continue
        try:
            client = listener._accept()[0]  # type: ignore[attr-defined]
        except OSError:
            continue
        try:
            os.read(client, LONGEST_MESSAGE)
            os.write(client, banner)
        except OSError:
            pass
        os.close(client)


def start_service(control: _socket.socket, title: str, port: int | None, banner: bytes) -> int:
    listener = None
    if port:
        listener = _socket.socket()
        listener.setsockopt(_socket.SOL_SOCKET, _socket.SO_REUSEADDR, 1)
        listener.bind(("127.0.0.1", port))
        listener.listen()
    be_called(title)
    pid = os.fork()
    if pid == 0:
        control.close()
        serve(listener, banner)
    be_called("/sbin/init")
    if listener:
        listener.close()
    return pid


def obey(control: _socket.socket, order: "list[Any]", descriptors: list[int]) -> int:
    if order[0] == "service":
        return start_service(control, *order[1:])
    if order[0] == "status":
        reap()
        return statuses.pop(order[1])
    # The child is on the list before its end can be heard of.
    _signal.pthread_sigmask(_signal.SIG_BLOCK, [_signal.SIGCHLD])
    try:
        pid = os.fork()
        statuses[pid] = -1
    finally:
        _signal.pthread_sigmask(_signal.SIG_UNBLOCK, [_signal.SIGCHLD])
    return pid or become(order[1], order[2], descriptors)


def main(descriptor: int) -> None:
    control = _socket.socket(fileno=descriptor)
    os.set_inheritable(descriptor, False)
    _signal.signal(_signal.SIGINT, _signal.SIG_DFL)
    # The services inherit this. To a daemon, SIGHUP is an order to reload.
    _signal.signal(_signal.SIGHUP, _signal.SIG_IGN)
    _signal.signal(_signal.SIGCHLD, reap)
    be_called("/sbin/init")
    listener = confine(marshal.loads(control.recv(LONGEST_MESSAGE)))
    rights = (_socket.SOL_SOCKET, _socket.SCM_RIGHTS)
    control.sendmsg([b"ready"], [(*rights, bytes(ctypes.c_int(listener)))])
    os.close(listener)
    while True:
        message, extras, *_ = control.recvmsg(LONGEST_MESSAGE, 256, _socket.MSG_CMSG_CLOEXEC)
        if not message:
            return
        descriptors = [own for *_, data in extras for own in memoryview(data).cast("i")]
        try:
            result = obey(control, marshal.loads(message), descriptors)
        except OSError:
            result = -1
        for own in descriptors:
            os.close(own)
        control.send(b"%d" % result)
