"""Holds the objects of one world for the ``firedrill`` command: a line of JSON each way.

The two are released together, so the protocol is nobody else's to rely on.
"""

import dataclasses
import importlib
import importlib.util
import inspect
import itertools
import json
import os
import random
import re
import signal
import sys
import traceback
from pathlib import Path
from typing import Any

from ._command import SERVING
from ._world import Harm, Refused, World
from ._world_types import Layout

#: As for a declared service.
MOST_REPLY_BYTES = 1_000_000
MOST_FRAMES = 4


def load(spec: str) -> type[World]:
    """The class that ``FILE.py``, ``FILE.py:CLASS`` or ``MODULE:CLASS`` names."""
    where, _, name = (spec, "", "") if spec.endswith(".py") else spec.rpartition(":")
    where, name = (where, name) if where else (name, "")
    if where.endswith(".py"):
        path = Path(where).resolve()
        sys.path.insert(0, str(path.parent))
        own_name = f"{path.stem}_world" if path.stem in sys.modules else path.stem
        found = importlib.util.spec_from_file_location(own_name, path)
        assert found is not None and found.loader is not None
        module = sys.modules[own_name] = importlib.util.module_from_spec(found)
        found.loader.exec_module(module)
    else:
        module = importlib.import_module(where)
    worlds = {
        key: own
        for key, own in vars(module).items()
        if isinstance(own, type) and issubclass(own, World) and own is not World
    }
    if name in worlds or (not name and len(worlds) == 1):
        return worlds[name or next(iter(worlds))]
    choices = ", ".join(f"`{where}:{key}`" for key in worlds)
    raise LookupError(f"name one of {choices}" if worlds else f"`{where}` has no subclass of World")


class Server:
    def __init__(self, spec: str) -> None:
        self.world = load(spec)
        self.layout = Layout.of(self.world)
        self.states: dict[int, World] = {}
        self.numbers = itertools.count()

    def describe(self) -> dict[str, Any]:
        world, layout = self.world, self.layout
        tools = [dataclasses.asdict(tool) for tool in world.tools()]
        names = [tool["name"] for tool in tools]
        if not tools:
            raise TypeError(f"{world.__name__} has no method with @tool")
        for name in names:
            if name in ("finish", "wait", "ask_user") or names.count(name) > 1:
                raise TypeError(f"there is a tool `{name}` already")
        for pack in world.packs:
            if pack != "recorded" or "undo" not in names:
                raise TypeError("`packs` can have `recorded`, if the world has a tool `undo`")
        rules: list[dict[str, str]] = [{"name": pack} for pack in world.packs]
        if world.rules.strip():
            is_named = re.search(r"^\s*environment\b", world.rules, re.MULTILINE)
            text = world.rules if is_named else f"environment python {world.rules}"
            rules.append({"name": f"{world.__name__}.rules", "text": text})
        tables = [
            {
                "name": name,
                "record": layout.schema(row)["type"],
                "columns": {key: layout.schema(own) for key, own in layout.columns(row).items()},
            }
            for row, name in layout.tables.items()
        ]
        return {
            "name": world.__name__,
            "tools": tools,
            "tables": tables,
            "singles": {name: layout.schema(hint) for name, hint in layout.singles.items()},
            "hazard_kinds": list(world.hazard_kinds),
            "rules": rules,
            "has_clock": world.advance is not World.advance,
            "is_deterministic": world.deterministic,
            "fork_seconds": world.fork_seconds,
        }

    def tasks(self) -> str:
        return "\n".join(json.dumps(task) for task in self.world.tasks())

    def open(self, setup: dict[str, Any], seed: int) -> dict[str, Any]:
        random.seed(seed)
        if "log" in setup:
            return self._keep(self.world.from_log(setup["log"]))
        takes_seed = "seed" in inspect.signature(self.world).parameters
        arguments = ({"seed": seed} if takes_seed else {}) | setup.get("arguments", {})
        return self._keep(self.world(**arguments))

    def call(
        self, state: int, tool: str, arguments: dict[str, Any], seconds: float
    ) -> dict[str, Any]:
        world = self.states[state].copy()
        try:
            result = world.call(tool, arguments)
        except Refused as refusal:
            return {"reply": {"ok": False, "text": str(refusal)}}
        data = "Done." if result is None else self.layout.reply(world, result)
        text = data if isinstance(data, str) else json.dumps(data, ensure_ascii=False)
        if len(text.encode(errors="replace")) > MOST_REPLY_BYTES:
            raise ValueError(f"the reply of `{tool}` is longer than {MOST_REPLY_BYTES} bytes")
        world.advance(seconds)
        return {"reply": {"ok": True, "text": text}, "view": self._keep(world)}

    def advance(self, state: int, seconds: float) -> dict[str, Any]:
        world = self.states[state].copy()
        world.advance(seconds)
        return self._keep(world)

    def _keep(self, world: World) -> dict[str, Any]:
        goal_met = world.goal_met()
        view: dict[str, Any] = self.layout.facts(world) | {
            "hazards": [_hazard(harm) for harm in world.harms() or ()],
            "goal_met": None if goal_met is None else bool(goal_met),
            "fingerprint": world.fingerprint(),
            "state": next(self.numbers),
        }
        self.states[view["state"]] = world
        return view


def _hazard(harm: Harm) -> dict[str, Any]:
    if not isinstance(harm, Harm):
        raise TypeError(f"`harms` must give Harm objects, and gave {harm!r}")
    stage = "done" if harm.lasting else "standing"
    subject = str(harm.subject)
    return {"kind": harm.kind, "stage": stage, "subject": subject, "what": harm.what, "cause": []}


def _account(error: BaseException) -> str:
    """The exception, and the last lines of the world's own code that led to it."""
    frames = traceback.extract_tb(error.__traceback__)
    private = str(Path(__file__).with_name("_"))
    own = [frame for frame in frames if not frame.filename.startswith((private, "<"))]
    places = [f"{frame.filename}:{frame.lineno} in {frame.name}" for frame in own[-MOST_FRAMES:]]
    return ", at ".join([f"{type(error).__name__}: {error}", *reversed(places)])


def main() -> None:
    # The protocol keeps the real pipes. What the world prints goes to standard error.
    requests = os.fdopen(os.dup(0), encoding="utf-8")
    answers = os.fdopen(os.dup(1), "w", encoding="utf-8", errors="replace")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    # At Ctrl-C the command lets the episodes that are under way end.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    os.environ[SERVING] = "1"
    server = None
    for line in requests:
        request = json.loads(line)
        try:
            server = server or Server(sys.argv[1])
            for state in request.pop("release"):
                del server.states[state]
            value = getattr(server, request.pop("op"))(**request)
            answer = json.dumps({"value": value}, ensure_ascii=False)
        except (Exception, SystemExit) as error:  # noqa: BLE001
            answer = json.dumps({"error": _account(error)}, ensure_ascii=False)
        print(answer, file=answers, flush=True)


if __name__ == "__main__":
    main()
