"""The methods of enums and flags, as Python 3.10 has them and as later ones do."""

from __future__ import annotations

import enum
import functools
import operator
from collections.abc import Collection, Iterator

from .._python.changes import MEANINGS
from .._types import Any


def enum_methods(cls: Any, writer: int, written: Collection[str]) -> dict[str, Any]:
    """Those that differ on the other side of 3.11. The class has its own of those in `written`."""
    is_old = writer < MEANINGS["enum text"].since
    is_number = issubclass(cls, enum.IntEnum | enum.IntFlag)
    if not (is_old or is_number) and issubclass(cls, vars(enum).get("ReprEnum", ())):
        return {}  # Python 3.10 has no such base.
    methods: dict[str, Any] = {}
    if issubclass(cls, enum.Flag):
        methods |= _OLD_FLAGS if is_old else _NEW_FLAGS
    elif is_number:
        methods["__str__"] = _name_text
    if is_number and not is_old:
        methods |= {"__str__": int.__repr__, "__format__": int.__format__}
    elif cls._member_type_ is not object:
        shows_value = is_old and "__str__" not in written
        methods["__format__"] = _format_value if shows_value else _format_text
    return methods


def list_members(cls: Any, writer: int) -> None:
    """From 3.11, iterating over a class of flags leaves out the named combinations, and zero."""
    members = [each for name, each in cls._member_map_.items() if each._name_ == name]
    is_old = writer < MEANINGS["flags"].since
    cls._member_names_[:] = [each._name_ for each in members if is_old or _is_single(each)]


def _name_text(self: Any) -> str:
    return f"{type(self).__name__}.{self._name_}"


def _format_value(self: Any, spec: str) -> str:
    return format(self._value_, spec)


def _format_text(self: Any, spec: str) -> str:
    return format(str(self), spec)


def _is_single(flag: Any) -> bool:
    return bool(flag._value_ > 0 and flag._value_.bit_count() == 1)


def _own_name(flag: Any) -> str | None:
    """Its name, unless it is a combination that has none in the class."""
    return flag._name_ if type(flag)._member_map_.get(flag._name_) is flag else None


def _members(flag: Any) -> list[Any]:
    return list({id(each): each for each in type(flag)._member_map_.values()}.values())


def _within(flag: Any) -> list[Any]:
    return [each for each in _members(flag) if each and each._value_ & ~flag._value_ == 0]


def _unnamed_bits(flag: Any, parts: list[Any]) -> int:
    rest: int = flag._value_
    for each in parts:
        rest &= ~each._value_
    return rest


def _old_label(self: Any) -> str:
    """Every member within it, the highest first."""
    parts = [(each._value_, each._name_) for each in _within(self)]
    rest = max(_unnamed_bits(self, _within(self)), 0)
    parts += [(1 << bit, str(1 << bit)) for bit in range(rest.bit_length()) if rest >> bit & 1]
    label = "|".join(name for _, name in sorted(parts, reverse=True))
    return _own_name(self) or label or str(self._value_)


def _old_text(self: Any) -> str:
    return f"{type(self).__name__}.{_old_label(self)}"


def _old_repr(self: Any) -> str:
    return f"<{type(self).__name__}.{_old_label(self)}: {self._value_!r}>"


def _old_invert(self: Any) -> Any:
    cls = type(self)
    if not isinstance(self, enum.IntFlag):
        others = (each._value_ for each in _members(self) if not each._value_ & self._value_)
        return cls(functools.reduce(operator.or_, others, 0))
    if self._value_ < 0:
        return cls(~self._value_)
    negative: Any = int.__new__(cls, ~self._value_)  # The class itself would make it positive.
    negative._name_, negative._value_ = None, ~self._value_
    return negative


def _new_members(self: Any) -> Iterator[Any]:
    return filter(_is_single, _within(self))


def _new_name(self: Any) -> str | None:
    parts = list(_new_members(self))
    rest = _unnamed_bits(self, parts)
    words = [each._name_ for each in parts] + ([str(rest)] if parts and rest else [])
    return _own_name(self) or "|".join(words) or None


def _new_text(self: Any) -> str:
    name = _new_name(self)
    return f"{type(self).__name__}{f'.{name}' if name else f'({self._value_!r})'}"


def _new_repr(self: Any) -> str:
    name = _new_name(self)
    return f"<{type(self).__name__}{f'.{name}' if name else ''}: {self._value_!r}>"


def _new_invert(self: Any) -> Any:
    return type(self)(
        sum(each._value_ for each in _members(self) if _is_single(each)) & ~self._value_
    )


_OLD_FLAGS = {
    "__str__": _old_text,
    "__repr__": _old_repr,
    "__invert__": _old_invert,
    "name": property(_own_name),
}
_NEW_FLAGS = {
    "__str__": _new_text,
    "__repr__": _new_repr,
    "__invert__": _new_invert,
    "__iter__": _new_members,
    "__len__": lambda self: self._value_.bit_count(),
    "name": property(_new_name),
}
