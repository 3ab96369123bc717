"""Make a class do here what it did on the Python that made it."""

from __future__ import annotations

import enum
import functools
import operator
from collections.abc import Callable, Collection
from types import FunctionType, MethodType

from .._python.changes import MEANINGS
from .._python.versions import MINOR
from .._types import Any
from .classes import assign
from .enum_meanings import enum_methods, list_members
from .enums import generated_for

# Takes the instance, or None, and the class.
Getter = Callable[[Any, Any], Any]
ABSENT = object()
_ENUM_METHODS = ("__format__", "__str__", "__repr__", "__invert__", "__iter__", "__len__", "name")
_C_CACHE = type(functools.cache(max))


class StandIn:
    """An attribute of a class that behaves as `original` did on Python 3.<minor>.

    A save puts the original back, so that the next reader can decide for itself.
    """

    def __init__(self, original: Any, minor: int, get: Getter) -> None:
        self.original, self.minor, self._get = original, minor, get

    def __get__(self, obj: Any, owner: Any = None) -> Any:
        return self._get(obj, type(obj) if owner is None else owner)

    @property
    def __isabstractmethod__(self) -> bool:
        return getattr(self.original, "__isabstractmethod__", False)


def keep_meaning(cls: Any, trait: tuple[int, Collection[str]]) -> None:
    """Takes the class's own Python, and which of an enum's methods its author wrote."""
    writer, written = trait
    if writer == MINOR:
        return
    for name, get in stand_ins(cls, writer, MINOR, written).items():
        # The enum module's own methods are made again by each reader.
        was = (
            ABSENT if name in _ENUM_METHODS and issubclass(cls, enum.Enum) else original(cls, name)
        )
        assign(cls, name, StandIn(was, writer, get))
    if issubclass(cls, enum.Flag) and MEANINGS["flags"].parts(writer, MINOR):
        list_members(cls, writer)


def original(cls: type, name: str) -> Any:
    value = vars(cls).get(name, ABSENT)
    return value.original if type(value) is StandIn else value


def stand_ins(cls: Any, writer: int, reader: int, written: Collection[str]) -> dict[str, Getter]:
    """The attributes that would mean something else on `reader`, each with what to do instead."""
    changes = {name for name, change in MEANINGS.items() if change.parts(writer, reader)}
    is_old = writer < reader
    found: dict[str, Getter] = {}
    for name in list(vars(cls)):
        value = original(cls, name)
        if "chained classmethod" in changes and _chains(value):
            found[name] = functools.partial(_chained if is_old else _unchained, value.__func__)
        elif "partial as a method" in changes and _is_partial(value):
            found[name] = (
                staticmethod(value).__get__ if is_old else functools.partial(_bound, value)
            )
    if "truncation" in changes and is_old and _only_truncates(cls):
        found["__int__"] = _truncated.__get__
    if "enum text" in changes and isinstance(cls, enum.EnumMeta):
        methods = enum_methods(cls, writer, written).items()
        found |= {name: method.__get__ for name, method in methods if name not in written}
    return found


def written_by_its_author(cls: Any) -> tuple[str, ...]:
    """Those methods of an enum that do not come from the enum module."""
    if not isinstance(cls, enum.EnumMeta):
        return ()
    found, generated = [], generated_for(cls)
    for name in _ENUM_METHODS:
        base = next((base for base in cls.__mro__ if original(base, name) is not ABSENT), object)
        method = original(base, name)
        homes = base.__module__, getattr(method, "__module__", None)
        if "enum" not in homes and "builtins" not in homes and method is not generated.get(name):
            found.append(name)
    return tuple(found)


def _chains(value: Any) -> bool:
    if type(value) is not classmethod or type(value.__func__) in (
        FunctionType,
        _C_CACHE,
        MethodType,
    ):
        return False
    return hasattr(type(value.__func__), "__get__") and not _is_partial(value.__func__)


def _chained(inner: Any, obj: Any, owner: type) -> Any:
    return inner.__get__(owner, owner)


def _unchained(inner: Any, obj: Any, owner: type) -> Any:
    return MethodType(inner if callable(inner) else lambda *arguments: inner(*arguments), owner)


def _is_partial(value: Any) -> bool:
    """Whether it is a partial, and has no `__get__` of its own."""
    get = getattr(functools.partial, "__get__", None)
    return (
        issubclass(type(value), functools.partial) and getattr(type(value), "__get__", None) is get
    )


def _bound(function: Any, obj: Any, owner: type) -> Any:
    return function if obj is None else MethodType(function, obj)


def _only_truncates(cls: type) -> bool:
    defined = {
        name for base in cls.__mro__ for name in vars(base) if original(base, name) is not ABSENT
    }
    return "__trunc__" in vars(cls) and defined.isdisjoint(("__int__", "__index__"))


def _truncated(self: Any) -> int:
    return operator.index(self.__trunc__())
