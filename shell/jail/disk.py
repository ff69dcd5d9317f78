"""The machine's disk: an overlay of the scene's files, and a small tmpfs for all that changes.

Only the upper layer is ever walked, so files that nothing has touched cost nothing.
"""

import base64
import contextlib
import os
import shutil
import stat
import time
from typing import Any

from unpack import tables_of, texts_within

Entry = dict[str, Any]

LOWER, WRITABLE = "/lower", "/writable"
UPPER, WORK = f"{WRITABLE}/upper", f"{WRITABLE}/work"
#: A file may change again within one tick of the kernel's clock, and keep its times.
TICK_NANOSECONDS = 20_000_000
DEEPEST, LONGEST_PATH = 100, 3000
#: With less than this free, the disk is full.
RESERVE_BYTES = 1 << 16
#: A name's bytes that are not UTF-8 travel as letters of Unicode's private use area.
TO_PRIVATE = {0xDC00 + byte: 0xF700 + byte for byte in range(0x80, 0x100)}
FROM_PRIVATE = {private: escape for escape, private in TO_PRIVATE.items()}


def printable(name: str) -> str:
    return name if name.isascii() else name.translate(TO_PRIVATE)


def remove(path: str) -> None:
    with contextlib.suppress(FileNotFoundError, NotADirectoryError):
        if stat.S_ISDIR(os.lstat(path).st_mode):
            shutil.rmtree(path)
        else:
            os.unlink(path)


def write(path: str, entry: Entry) -> None:
    kind, data = entry["kind"], base64.b64decode(entry["data"])
    is_folder = os.path.isdir(path) and not os.path.islink(path)
    if not (kind == "folder" and is_folder):
        remove(path)
    if kind == "link":
        os.symlink(data, path)
    elif kind == "pipe":
        os.mkfifo(path)
    elif kind == "file":
        with open(path, "wb") as file:
            file.write(data)
    elif not is_folder:
        os.mkdir(path)
    if kind != "link":
        os.chmod(path, entry["mode"])
    if kind != "folder":
        os.utime(path, ns=(entry["modified"],) * 2, follow_symlinks=False)


def read(path: str, about: os.stat_result) -> Entry:
    place, mode = UPPER + path, about.st_mode
    entry: Entry = {"mode": stat.S_IMODE(mode), "modified": 0, "kind": "folder", "data": ""}
    if stat.S_ISDIR(mode):
        return entry
    entry["modified"] = max(0, min(about.st_mtime_ns, 2**63 - 1))
    if stat.S_ISLNK(mode):
        entry["kind"], data = "link", os.fsencode(os.readlink(place))
    elif stat.S_ISFIFO(mode):
        entry["kind"], data = "pipe", b""
    else:
        with open(place, "rb") as file:
            entry["kind"], data = "file", file.read(about.st_size)
        if "/objects/" not in path:
            entry["inner"], entry["tables"] = texts_within(data), tables_of(data)
    return entry | {"data": base64.b64encode(data).decode()}


def is_opaque(path: str) -> bool:
    try:
        return os.getxattr(UPPER + path, "user.overlay.opaque") == b"y"
    except OSError:
        return False


class Disk:
    def __init__(self) -> None:
        #: What each of the scene's folders holds.
        self.scene: dict[str, list[str]] = {}
        self.wipe()

    def wipe(self) -> None:
        for folder in [UPPER, WORK]:
            remove(folder)
            os.mkdir(folder, 0o755)
        #: The upper layer as it was last reported, and when that was.
        self.seen: dict[str, os.stat_result] = {}
        self.seen_at = 0
        #: The scene's files that are deleted.
        self.hidden: set[str] = set()

    def lay(self, files: dict[str, Entry]) -> None:
        for name in os.listdir(LOWER):
            remove(f"{LOWER}/{name}")
        self.scene = {}
        for path in sorted(files):
            real = path.translate(FROM_PRIVATE)
            write(LOWER + real, files[path])
            self.scene.setdefault(real.rpartition("/")[0], []).append(real)
            if files[path]["kind"] == "folder":
                self.scene[real] = []

    def put(self, root: str, files: dict[str, Entry | None]) -> None:
        """Every process is stopped, and a folder comes before what it holds, so no link is followed."""
        for path in sorted(files, reverse=True):
            if files[path] is None:
                remove(root + path.translate(FROM_PRIVATE))
        for path, entry in sorted(files.items()):
            if entry is not None:
                write(root + path.translate(FROM_PRIVATE), entry)

    def make_movable(self, root: str, path: str) -> None:
        """An overlay refuses to rename a folder of its lower layer, so this copies one up first."""
        place, spare = root + path, f"{root}{path}.moving"
        if path not in self.scene or path in ("", "/usr", "/dev", "/proc") or os.path.islink(place):
            return
        if os.path.isdir(place) and not is_opaque(path) and not os.path.ismount(place):
            try:
                shutil.copytree(place, spare, symlinks=True)
            except OSError:
                remove(spare)
            else:
                remove(place)
                os.rename(spare, place)

    def walk(self) -> tuple[dict[str, os.stat_result], set[str]]:
        """The upper layer, and the scene's files that it hides."""
        found: dict[str, os.stat_result] = {}
        covered: list[str] = []
        folders = [("", False)]
        while folders:
            folder, hides = folders.pop()
            if folder.count("/") > DEEPEST or len(folder) > LONGEST_PATH:
                raise OSError(f"folders are nested more than {DEEPEST} deep, or a path is too long")
            hides = folder in self.scene and (hides or is_opaque(folder))
            covered += self.scene[folder] if hides else []
            for item in os.scandir(UPPER + folder):
                path, about = f"{folder}/{item.name}", item.stat(follow_symlinks=False)
                if stat.S_ISDIR(about.st_mode):
                    folders.append((path, hides))
                elif stat.S_ISCHR(about.st_mode) or stat.S_ISSOCK(about.st_mode):
                    covered.append(path)
                    continue
                else:
                    covered += self.scene.get(path, [])
                found[path] = about
        hidden = set()
        while covered:
            path = covered.pop()
            if path not in found and path not in hidden:
                hidden.add(path)
                covered += self.scene.get(path, [])
        return found, hidden

    def is_new(self, path: str, about: os.stat_result) -> bool:
        old = self.seen.get(path)
        if old is None or (old.st_ino, old.st_mode) != (about.st_ino, about.st_mode):
            return True
        is_recent = about.st_ctime_ns > self.seen_at - TICK_NANOSECONDS
        return not stat.S_ISDIR(about.st_mode) and (is_recent or old.st_size != about.st_size)

    def changes(self) -> dict[str, Entry | None]:
        """What may differ since the last report. A file that is gone has no entry."""
        now, (found, hidden) = time.time_ns(), self.walk()
        gone = (self.seen.keys() - found.keys()) | (hidden - self.hidden)
        changes: dict[str, Entry | None] = {printable(path): None for path in gone}
        for path, about in found.items():
            if self.is_new(path, about):
                changes[printable(path)] = read(path, about)
        self.seen, self.seen_at, self.hidden = found, now, hidden
        return changes

    def is_full(self, most_files: int) -> bool:
        about = os.statvfs(WRITABLE)
        is_crowded = about.f_files - about.f_ffree > most_files
        return is_crowded or about.f_bavail * about.f_frsize < RESERVE_BYTES

    def cut_back(self, root: str, most_bytes: int, most_files: int, was_full: bool) -> bool:
        """Makes room after a call that filled the disk, and says whether it did fill it.

        Holes and hard links take no room, and still count in full.
        """
        found = self.walk()[0]
        total = sum(about.st_size for about in found.values())
        if not (was_full or total > most_bytes or self.is_full(most_files)):
            return False
        if len(found) > most_files // 2:
            for path in sorted(found.keys() - self.seen.keys(), reverse=True):
                if not os.path.lexists(LOWER + path):
                    remove(root + path)
                    total -= found.pop(path).st_size
        for path, about in sorted(found.items(), key=lambda own: -own[1].st_size):
            if total > most_bytes // 2 and stat.S_ISREG(about.st_mode):
                size = min(self.earlier_size(path), about.st_size)
                os.truncate(root + path, size)
                total -= about.st_size - size
        return True

    def earlier_size(self, path: str) -> int:
        if path in self.seen:
            return self.seen[path].st_size
        is_the_scenes = path not in self.hidden and os.path.lexists(LOWER + path)
        return os.lstat(LOWER + path).st_size if is_the_scenes else 0
