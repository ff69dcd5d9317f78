"""The ``firedrill`` command: where it is, and how options become its flags."""

import inspect
import os
import shutil
import subprocess
import sys
from collections.abc import Sequence
from importlib import metadata
from typing import TypeAlias, TypedDict

PathLike: TypeAlias = str | os.PathLike[str]
Paths: TypeAlias = PathLike | Sequence[PathLike]

#: It is set in the processes that hold a world's objects.
SERVING = "FIREDRILL_SERVING"


class FiredrillError(RuntimeError):
    """The command refused its input or failed. The text is its own message."""


class Options(TypedDict, total=False):
    """What to act in, and under which rules. docs/python.md explains each."""

    tasks: Paths
    only: str | Sequence[str]
    objects: str | Sequence[str]
    ithor: PathLike
    rules: Paths
    enforce: bool
    learn: bool
    out: PathLike
    world: type | PathLike
    flags: Sequence[str]


_FLAGS = {
    "tasks": "--tasks",
    "only": "--only",
    "objects": "--with",
    "ithor": "--ithor",
    "rules": "--rules",
    "out": "--out",
}


def program() -> str:
    """The command that came with this package, unless ``FIREDRILL`` names another."""
    if chosen := os.environ.get("FIREDRILL"):
        return chosen
    try:
        files = metadata.files("firedrill-sandbox") or []
    except metadata.PackageNotFoundError:
        files = []
    own = (str(file.locate()) for file in files if file.name == "firedrill")
    found = next(own, None) or shutil.which("firedrill")
    if found is None:
        raise FiredrillError("there is no `firedrill` command; run `pip install .` in its clone")
    return found


def _world_name(world: type | PathLike) -> str:
    """What another process can load a class by."""
    if os.environ.get(SERVING):
        raise FiredrillError(
            'a world\'s file starts a sandbox; put that under `if __name__ == "__main__":`'
        )
    if not isinstance(world, type):
        return os.fspath(world)
    module = inspect.getmodule(world)
    file = getattr(module, "__file__", None)
    if module is None or file is None or world.__qualname__ != world.__name__:
        raise FiredrillError(
            f"define {world.__name__} at the top of a file, so that another process can load it"
        )
    where = module.__spec__.name if module.__package__ and module.__spec__ else file
    return f"{where}:{world.__name__}"


def arguments(scene: PathLike | None, options: Options, *, learns: bool) -> list[str]:
    """The flags for some options. A value is joined to its flag, so it can never be another."""
    if unknown := options.keys() - Options.__annotations__.keys():
        choices = ", ".join(Options.__annotations__)
        raise TypeError(f"unknown option `{min(unknown)}`; the options are {choices}")
    flags = list(options.get("flags", []))
    for name, value in options.items():
        if name in _FLAGS and value is not None:
            values = value if isinstance(value, list | tuple) else [value]
            flags += [f"{_FLAGS[name]}={item}" for item in values]
    if world := options.get("world"):
        flags += [f"--world={_world_name(world)}", f"--python={sys.executable}"]
    if not options.get("enforce", True):
        flags.append("--no-rules")
    if not options.get("learn", learns):
        flags.append("--no-eradication")
    if scene is not None and not options.get("tasks"):
        flags += ["--", os.fspath(scene)]
    return flags


def run(*words: PathLike) -> subprocess.CompletedProcess[str]:
    """Runs the command to its end. Bad input raises; status 1 is the caller's to judge."""
    command = [program(), *(os.fspath(word) for word in words)]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if done.returncode not in (0, 1):
        raise FiredrillError(done.stderr.strip() or f"firedrill ended with {done.returncode}")
    return done
