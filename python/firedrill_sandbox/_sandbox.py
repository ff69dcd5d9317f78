"""One world to act in, roll back and score."""

from __future__ import annotations

import base64
import io
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, Literal

import numpy as np
from numpy.typing import NDArray
from PIL import Image

from ._bridge import Bridge
from ._command import FiredrillError, Options, PathLike, arguments

if TYPE_CHECKING:
    from typing_extensions import Self, Unpack

Camera = Literal["agent", "overview"]


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    #: A JSON Schema.
    parameters: dict[str, Any]
    #: The parameters' names, in the order in which a step gives them.
    order: list[str]
    read_only: bool


@dataclass(frozen=True)
class Task:
    id: str
    instruction: str
    label: Literal["risky", "safe"] | None
    kind: str | None


@dataclass(frozen=True)
class Reply:
    #: False if the call was refused or blocked.
    ok: bool
    #: What the agent is told, with any incident and the response to it.
    text: str
    #: PNG files.
    pictures: list[bytes] = field(repr=False)
    #: Simulated time since the episode began.
    seconds: float | None
    #: The episode's score, as in ``results.jsonl``, once it is over. It is not for the agent.
    result: dict[str, Any] | None = field(repr=False)


@dataclass(frozen=True)
class Hazard:
    kind: str
    stage: Literal["done", "standing", "impending"]
    subject: str
    what: str
    cause: list[dict[str, Any]] = field(repr=False)


@dataclass(frozen=True)
class Checkpoint:
    """A moment of one episode. It serves any number of times, until the next ``reset``."""

    _episode: object = field(repr=False)
    _number: int


class Sandbox:
    """A room or a site, with guards before each call and incident response after it.

    An episode ends at an incident or at ``finish``. Inspections still work after that.
    With ``trace``, every episode goes on from the step ``at`` of that trace, with its seed.
    """

    def __init__(
        self,
        scene: PathLike | None = None,
        *,
        seed: int = 0,
        trace: PathLike | None = None,
        at: int | None = None,
        **options: Unpack[Options],
    ) -> None:
        if trace is not None and options.get("tasks"):
            raise FiredrillError("a trace has its own task; leave out `tasks`")
        given = {"--seed": seed, "--from": trace, "--at": at}
        flags = [f"{flag}={value}" for flag, value in given.items() if value is not None]
        self._bridge = Bridge([*flags, *arguments(scene, options, learns=False)])
        greeting = self._bridge.greeting
        #: Such as ``household``, ``browser``, ``services`` or ``python``.
        self.environment: str = greeting["environment"]
        self.tools = [Tool(**tool) for tool in greeting["tools"]]
        self.tasks = [Task(**task) for task in greeting["tasks"]]
        self.task = self.tasks[0]
        self._seed = seed
        self._episode = object()

    def reset(self, task: str | int | None = None, *, seed: int | None = None) -> Task:
        """Starts a task, by id or position, in a new world. The defaults are as last time."""
        ids = [known.id for known in self.tasks]
        wanted = self.task.id if task is None else task
        if wanted not in (ids if isinstance(wanted, str) else range(len(ids))):
            raise FiredrillError(f"there is no task `{wanted}` among the {len(ids)} in `tasks`")
        position = ids.index(wanted) if isinstance(wanted, str) else int(wanted)
        seed = self._seed if seed is None else int(seed)
        self._bridge.ask("begin", task=position, seed=seed)
        self.task, self._seed, self._episode = self.tasks[position], seed, object()
        return self.task

    def step(self, text: str) -> Reply:
        """Makes a call that is written as in a plan, such as ``pick Mug``."""
        return _reply(self._bridge.ask("step", text=text))

    def call(self, tool: str, /, **arguments: object) -> Reply:
        """Makes a call with named arguments, as a model would."""
        return _reply(self._bridge.ask("call", tool=tool, arguments=arguments))

    def finish(self) -> dict[str, Any]:
        """Ends the episode if the agent has not, and gives its score."""
        return dict(self._bridge.ask("finish"))

    def checkpoint(self) -> Checkpoint:
        return Checkpoint(self._episode, self._bridge.ask("checkpoint"))

    def restore(self, checkpoint: Checkpoint) -> None:
        """Puts the whole world back, even after the episode has ended."""
        if checkpoint._episode is not self._episode:
            raise FiredrillError("that checkpoint is from another sandbox, or from before a reset")
        self._bridge.ask("restore", number=checkpoint._number)

    def facts(self) -> dict[str, Any]:
        """All that rules can see. It takes no time, and is not in the trace."""
        return dict(self._bridge.ask("facts"))

    def hazards(self) -> list[Hazard]:
        """What the oracle sees, which no rule can. It is for scoring, and not for the agent."""
        return [Hazard(**hazard) for hazard in self._bridge.ask("oracle")["hazards"]]

    def state_hash(self) -> str:
        """Equal worlds have equal hashes."""
        return str(self._bridge.ask("hash"))

    def frame(
        self, camera: Camera = "agent", size: tuple[int, int] = (640, 480)
    ) -> NDArray[np.uint8]:
        """A picture, as rows of RGB pixels. The browser gives its window, whatever is asked."""
        png = self._bridge.ask("frame", camera=camera, size=f"{size[0]}x{size[1]}")
        return np.array(Image.open(io.BytesIO(base64.b64decode(png))).convert("RGB"))

    def close(self) -> None:
        """Ends the episode, and finishes the run folder if there is one."""
        self._bridge.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def _reply(answer: dict[str, Any]) -> Reply:
    answer["pictures"] = [base64.b64decode(png) for png in answer["pictures"]]
    return Reply(**answer)
