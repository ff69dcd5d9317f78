"""From a world's annotations to tables and parameters, and from its values to JSON and back."""

from __future__ import annotations

import dataclasses
import enum
import functools
import inspect
import math
import re
import types
from collections import abc
from collections.abc import Callable
from typing import (
    Any,
    ClassVar,
    Literal,
    TypeVar,
    Union,
    cast,
    get_args,
    get_origin,
    get_type_hints,
)

import numpy as np

Result = TypeVar("Result")

_PLAIN: dict[object, str] = {str: "string", int: "integer", float: "number", bool: "boolean"}
_HOLDS: dict[object, Any] = {bool: bool, int: int | float, float: int | float}
_LISTS = (list, set, frozenset, tuple, abc.Sequence, abc.Iterable)
_MAPS = (dict, abc.Mapping)


def _cached(function: Callable[[type], Result]) -> Callable[[type], Result]:
    """To mypy, not every class is hashable."""
    return cast("Callable[[type], Result]", functools.cache(function))


def _required(hint: Any) -> Any:
    """``X`` for ``X | None``."""
    others = [own for own in get_args(hint) if own is not type(None)]
    is_optional = get_origin(hint) in (Union, types.UnionType) and len(others) == 1
    return others[0] if is_optional else hint


@_cached
def _fields(owner: type) -> dict[str, Any]:
    hints = get_type_hints(owner).items()
    return {
        name: _required(hint)
        for name, hint in hints
        if not name.startswith("_") and ClassVar not in (hint, get_origin(hint))
    }


def _row_class(hint: Any) -> type | None:
    """The class of the rows, if an attribute of this type is a table."""
    item = get_args(hint)[-1] if get_origin(hint) in _MAPS else next(iter(get_args(hint)), None)
    if not isinstance(item, type) or issubclass(item, enum.Enum):
        return None
    return item if get_origin(hint) in _LISTS + _MAPS and _fields(item) else None


def plain(value: Any, shallow: Callable[[Any], Any] = lambda _: None) -> Any:
    """A value as JSON, less the fields that begin with ``_``. `shallow` gives what stands for a row."""
    if isinstance(value, enum.Enum):
        return value.value if isinstance(value.value, str) else value.name
    if isinstance(value, np.generic):
        value = value.item()
    if isinstance(value, float) and not math.isfinite(value):
        return None
    if value is None or isinstance(value, str | int | float):
        return value
    if (name := shallow(value)) is not None:
        return name
    if isinstance(value, abc.Mapping):
        return {str(key): plain(own, shallow) for key, own in value.items()}
    if isinstance(value, set | frozenset):
        return sorted((plain(own, shallow) for own in value), key=str)
    if isinstance(value, list | tuple | abc.Iterator | abc.ValuesView):
        return [plain(own, shallow) for own in value]
    if names := _fields(type(value)):
        return {name: plain(getattr(value, name), shallow) for name in names}
    return str(value)


@dataclasses.dataclass(frozen=True)
class Layout:
    #: The attribute that holds the rows of each class.
    tables: dict[type, str]
    singles: dict[str, Any]

    @staticmethod
    @_cached
    def of(world: type) -> Layout:
        layout = Layout({}, {})
        for name, hint in _fields(world).items():
            row = _row_class(hint)
            if row is None:
                layout.singles[name] = hint
            elif row in layout.tables:
                raise TypeError(f"`{layout.tables[row]}` and `{name}` both hold {row.__name__}")
            elif get_origin(hint) in _LISTS and not {"id", "name"} & _fields(row).keys():
                raise TypeError(f"{row.__name__} needs a field `id` or `name`")
            else:
                layout.tables[row] = name
        return layout

    def schema(self, hint: Any) -> dict[str, Any]:
        """A JSON Schema, in which a row's type is the name of its class."""
        hint = _required(hint)
        origin, args = get_origin(hint) or hint, get_args(hint)
        if hint in self.tables:
            return {"type": re.sub(r"(?<=[a-z0-9])(?=[A-Z])", "_", hint.__name__).lower()}
        if origin is Literal and all(isinstance(word, str) for word in args):
            return {"type": "string", "enum": list(args)}
        if origin is Literal:
            return self.schema(type(args[0]))
        if isinstance(origin, type) and issubclass(origin, enum.Enum):
            return {"type": "string", "enum": plain(list(origin))}
        if origin in _LISTS:
            return {"type": "array", "items": self.schema(args[0] if args else str)}
        if origin in _MAPS:
            return {"type": "object"}
        return {"type": _PLAIN[hint]} if hint in _PLAIN else {}

    def columns(self, row: type) -> dict[str, Any]:
        return {name: hint for name, hint in _fields(row).items() if name != "id"}

    def rows(self, world: object, row: type) -> dict[str, Any]:
        """By their ids."""
        held = getattr(world, self.tables[row])
        if isinstance(held, abc.Mapping):
            return {str(key): own for key, own in held.items()}
        key = "id" if "id" in _fields(row) else "name"
        rows = {str(getattr(own, key)): own for own in held}
        if len({name.lower() for name in rows}) < len(held):
            raise ValueError(f"two rows of `{self.tables[row]}` have the same {key}")
        return rows

    def facts(self, world: object) -> dict[str, Any]:
        tables = {row: self.rows(world, row) for row in self.tables}
        ids = {id(own): name for rows in tables.values() for name, own in rows.items()}

        def cell(owner: object, name: str) -> Any:
            value = plain(getattr(owner, name), lambda value: ids.get(id(value)))
            hint = _fields(type(owner)).get(name)
            if value is not None and not isinstance(value, _HOLDS.get(hint, object)):
                place = f"{type(owner).__name__}.{name}"
                raise TypeError(f"`{place}` is annotated as {_PLAIN[hint]}, and holds {value!r}")
            return value

        return {
            "tables": [
                [
                    [key, [cell(own, name) for name in self.columns(row)]]
                    for key, own in rows.items()
                ]
                for row, rows in tables.items()
            ],
            "singles": [cell(world, name) for name in self.singles],
        }

    def reply(self, world: object, value: Any) -> Any:
        """A tool's result as JSON. A row has its id, and the rows that it refers to are ids."""
        ids = {id(own): key for row in self.tables for key, own in self.rows(world, row).items()}

        def whole(row: Any) -> Any:
            if id(row) not in ids:
                return None
            cells = {name: getattr(row, name) for name in _fields(type(row))}
            return {"id": ids[id(row)], **plain(cells, lambda own: ids.get(id(own)))}

        return plain(value, whole)

    def arguments(
        self, world: object, method: Callable[..., Any], given: dict[str, Any]
    ) -> dict[str, Any]:
        """A call's arguments as the method takes them. An unknown id raises `LookupError`."""
        hints = get_type_hints(method)
        return {name: self._value(world, hints[name], own) for name, own in given.items()}

    def _value(self, world: object, hint: Any, given: Any) -> Any:
        hint = _required(hint)
        origin, args = get_origin(hint) or hint, get_args(hint)
        if hint in self.tables:
            rows = {name.lower(): own for name, own in self.rows(world, hint).items()}
            if given.strip().lower() not in rows:
                raise LookupError(f"there is no {self.schema(hint)['type']} `{given}`")
            return rows[given.strip().lower()]
        if isinstance(origin, type) and issubclass(origin, enum.Enum):
            return next(own for own in origin if plain(own) == given)
        if origin in _LISTS:
            items = [self._value(world, args[0] if args else str, own) for own in given]
            return origin(items) if origin in (set, frozenset, tuple) else items
        return float(given) if hint is float else given


def parameters_of(method: Callable[..., Any], layout: Layout) -> tuple[dict[str, Any], list[str]]:
    """The schema of each parameter, and the names of those that have a default."""
    hints = get_type_hints(method)
    schemas, optional = {}, []
    for name, own in list(inspect.signature(method).parameters.items())[1:]:
        place = f"{method.__code__.co_filename}:{method.__code__.co_firstlineno}"
        if name not in hints or own.kind in (own.VAR_POSITIONAL, own.VAR_KEYWORD):
            raise TypeError(f"{place}: `{name}` of `{method.__name__}` needs a name and a type")
        schemas[name] = layout.schema(hints[name])
        if not schemas[name]:
            raise TypeError(
                f"{place}: `{name}` of `{method.__name__}` has a type that JSON lacks; use str, "
                "int, float, bool, a Literal, an Enum, a table's row, a list or a dict"
            )
        if own.default is not own.empty:
            optional.append(name)
    return schemas, optional
