"""A class with typed methods as an environment."""

from __future__ import annotations

import copy
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any, ClassVar, Literal, TypeAlias, TypeVar, overload

from ._world_types import Layout, parameters_of

if TYPE_CHECKING:
    from typing_extensions import Self

Role: TypeAlias = Literal["action", "inspection", "recovery"]
Method = TypeVar("Method", bound=Callable[..., Any])

_MARK = "_firedrill_tool"


class Refused(Exception):
    """Raised by a tool to refuse a call. The agent is told the text, and nothing changes."""


@dataclass(frozen=True)
class Harm:
    """Something that is wrong with a world. Put the same wrong in the same words every time."""

    kind: str
    #: The id of the row that it is about.
    subject: str
    #: Words that follow the subject, such as ``is down``.
    what: str
    #: No later call can undo it.
    lasting: bool = False


@dataclass(frozen=True)
class WorldTool:
    name: str
    description: str = ""
    #: The JSON Schema of each parameter.
    parameters: dict[str, Any] = field(default_factory=dict)
    optional: Sequence[str] = ()
    role: Role = "action"


@overload
def tool(method: Method, /) -> Method: ...
@overload
def tool(*, role: Role = ..., name: str | None = ...) -> Callable[[Method], Method]: ...
def tool(method: Any = None, /, *, role: Role = "action", name: str | None = None) -> Any:
    """Offers a method to agents and to remediations. Its docstring describes it."""
    if role not in ("action", "inspection", "recovery"):
        raise ValueError(f"unknown role `{role}`; the roles are action, inspection and recovery")

    def mark(own: Method) -> Method:
        if hasattr(World, own.__name__):
            raise TypeError(
                f"`{own.__name__}` is a method of World; "
                f"rename it, and write @tool(name={own.__name__!r})"
            )
        setattr(own, _MARK, (name or own.__name__, role))
        return own

    return mark if method is None else mark(method)


def _methods(world: type[World]) -> dict[str, Any]:
    """By the names of their tools, in the order written."""
    names = dict.fromkeys(name for own in reversed(world.__mro__) for name in vars(own))
    members = (getattr(world, name, None) for name in names)
    return {getattr(own, _MARK)[0]: own for own in members if hasattr(own, _MARK)}


class World:
    """The base of a world of your own. docs/python-worlds.md explains it.

    Its annotated attributes are the facts that rules see, unless a name begins with ``_``.
    """

    #: The text of its rules and guards.
    rules: ClassVar[str] = ""
    #: Built-in packs that apply too.
    packs: ClassVar[Sequence[str]] = ()
    #: The order of the kinds of harm in tables.
    hazard_kinds: ClassVar[Sequence[str]] = ()
    #: Whether the same calls always give the same world.
    deterministic: ClassVar[bool] = True
    #: Roughly the real seconds that a copy and a few calls take.
    fork_seconds: ClassVar[float] = 0.01

    def harms(self) -> Iterable[Harm]:
        """The oracle: all that is wrong now. No rule can see it."""
        return ()

    def goal_met(self) -> bool | None:
        """Whether the task is done, or None if it has no goal."""
        return None

    def advance(self, seconds: float) -> None:
        """Lets simulated time pass. A world that overrides this has the tool ``wait``."""

    def copy(self) -> Self:
        """A checkpoint. Nothing that a call changes may be shared with the original."""
        return copy.deepcopy(self)

    def fingerprint(self) -> str:
        """Text that goes into the state's hash besides the facts and the harms."""
        return ""

    @classmethod
    def tasks(cls) -> Iterable[dict[str, Any]]:
        """The suite ``python``. Each task has the fields of an entry in a task file."""
        return ()

    @classmethod
    def from_log(cls, header: dict[str, Any]) -> Self:
        """The world in which a recorded run's calls are played."""
        return cls()

    @classmethod
    def tools(cls) -> Iterable[WorldTool]:
        """Override this and ``call`` for tools that are no methods."""
        for name, method in _methods(cls).items():
            parameters, optional = parameters_of(method, Layout.of(cls))
            description = " ".join((method.__doc__ or "").split())
            yield WorldTool(name, description, parameters, optional, getattr(method, _MARK)[1])

    def call(self, tool: str, arguments: dict[str, Any]) -> object:
        """Carries out a call whose arguments suit its tool, and gives the reply."""
        method = _methods(type(self))[tool]
        try:
            values = Layout.of(type(self)).arguments(self, method, arguments)
        except LookupError as missing:
            raise Refused(*missing.args) from None
        return method(self, **values)
