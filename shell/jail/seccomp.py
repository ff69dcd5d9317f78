"""The filter on the machine's system calls: those that are refused, and those that are audited.

The numbers are from the kernel's `unistd.h`, `seccomp.h` and `bpf_common.h`.
"""

import errno
import os
import struct

#: For each processor: its column in `NUMBERS`, and its `AUDIT_ARCH`.
COLUMN, ARCHITECTURE = {"x86_64": (0, 0xC000003E), "aarch64": (1, 0xC00000B7)}[os.uname().machine]
NUMBERS: dict[str, tuple[int, int]] = {
    "open": (2, -1),
    "openat": (257, 56),
    "execve": (59, 221),
    "execveat": (322, 281),
    "rename": (82, -1),
    "renameat": (264, 38),
    "renameat2": (316, 276),
    "link": (86, -1),
    "linkat": (265, 37),
    "kill": (62, 129),
    "tkill": (200, 130),
    "tgkill": (234, 131),
    "rt_sigqueueinfo": (129, 138),
    "connect": (42, 203),
    "sendto": (44, 206),
    "socket": (41, 198),
    "socketpair": (53, 199),
    "prlimit64": (302, 261),
    "seccomp": (317, 277),
    "openat2": (437, 437),
    "pidfd_open": (434, 434),
    "pidfd_send_signal": (424, 424),
    "io_uring_setup": (425, 425),
    "memfd_create": (319, 279),
    "memfd_secret": (447, 447),
    "shmget": (29, 194),
    "msgget": (68, 186),
    "semget": (64, 190),
    "mq_open": (240, 180),
    "ptrace": (101, 117),
    "process_vm_readv": (310, 270),
    "process_vm_writev": (311, 271),
    "add_key": (248, 217),
    "request_key": (249, 218),
    "keyctl": (250, 219),
    "bpf": (321, 280),
    "perf_event_open": (298, 241),
    "userfaultfd": (323, 282),
    "syslog": (103, 116),
}
NUMBER = {name: own[COLUMN] for name, own in NUMBERS.items() if own[COLUMN] >= 0}
NAME = {number: name for name, number in NUMBER.items()}

AUDITED = """execve execveat rename renameat renameat2 link linkat
    kill tkill tgkill rt_sigqueueinfo connect"""
#: Ways round the audit, and memory that no process is charged for. Programs do without these.
ABSENT = """openat2 pidfd_open pidfd_send_signal io_uring_setup
    memfd_create memfd_secret shmget msgget semget mq_open"""
#: Other processes' memory, and parts of the kernel that no namespace divides.
FORBIDDEN = """ptrace process_vm_readv process_vm_writev add_key request_key keyctl
    bpf perf_event_open userfaultfd syslog"""
#: Unix, IPv4, IPv6 and netlink. Others, such as vsock, can reach beyond a network namespace.
FAMILIES = (1, 2, 10, 16)

LOAD, IF_EQUAL, IF_AT_LEAST, IF_ANY_BIT, RETURN = 0x20, 0x15, 0x35, 0x45, 0x06
ALLOW, NOTIFY, FAIL, KILL = 0x7FFF0000, 0x7FC00000, 0x00050000, 0x80000000
X32_BIT = 0x40000000


def step(code: int, value: int, if_true: int = 0, if_false: int = 0) -> bytes:
    return struct.pack("HBBI", code, if_true, if_false, value)


def answer(action: int) -> bytes:
    return step(RETURN, action)


def argument(position: int) -> bytes:
    return step(LOAD, 16 + 8 * position)


def program() -> bytes:
    cases = {name: [answer(NOTIFY)] for name in AUDITED.split()}
    cases |= {name: [answer(FAIL | errno.ENOSYS)] for name in ABSENT.split()}
    cases |= {name: [answer(FAIL | errno.EPERM)] for name in FORBIDDEN.split()}
    # What is written shows on the disk, so only reading needs the audit.
    unread = step(IF_ANY_BIT, os.O_WRONLY | os.O_PATH, 0, 1)
    for name, flags in [("open", 1), ("openat", 2)]:
        cases[name] = [argument(flags), unread, answer(ALLOW), answer(NOTIFY)]
    is_zero = step(IF_EQUAL, 0, 0, 1)
    cases["sendto"] = [argument(5), is_zero, answer(ALLOW), answer(NOTIFY)]
    cases["prlimit64"] = [argument(0), is_zero, answer(ALLOW), answer(FAIL | errno.EPERM)]
    known = [step(IF_EQUAL, own, len(FAMILIES) - at) for at, own in enumerate(FAMILIES)]
    for name in ["socket", "socketpair"]:
        cases[name] = [argument(0), *known, answer(FAIL | errno.EAFNOSUPPORT), answer(ALLOW)]

    steps = [step(LOAD, 4), step(IF_EQUAL, ARCHITECTURE, 1), answer(KILL)]
    steps += [step(LOAD, 0), step(IF_AT_LEAST, X32_BIT, 0, 1), answer(KILL)]
    for name, case in cases.items():
        if name in NUMBER:
            steps += [step(IF_EQUAL, NUMBER[name], 0, len(case)), *case]
    return b"".join([*steps, answer(ALLOW)])
