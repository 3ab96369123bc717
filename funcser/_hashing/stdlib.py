"""Standard-library objects whose pickles differ between Pythons, or between hash seeds."""

from __future__ import annotations

import collections
import dataclasses
import enum
import functools
import sys
import weakref
from typing import Any

from .._reducers.instances import stored_attributes
from .code import plain_doc
from .definitions import pairs, table, without_place
from .graph import Shape
from .shapes import Describer

_FIELD_PARTS = ("name", "type", "default", "default_factory", "init", "repr", "hash", "compare")
_DESCRIPTORS = (functools.cached_property, functools.singledispatchmethod, functools.partialmethod)
_DERIVED = ("lock", "dispatcher", "_phcount", "_merger", "__annotations__", "__annotate__")


def shape(describer: Describer, obj: Any) -> Shape | None:
    cls = type(obj)
    if issubclass(cls, enum.Enum):
        is_named = cls._member_map_.get(obj._name_) is obj
        value = None if is_named and not describer.session.is_by_value(cls) else obj._value_
        return Shape("member", (cls, obj._name_ if is_named else None, value))
    if cls is dataclasses.Field:
        return _field(obj)
    if cls.__module__.startswith("pathlib") and hasattr(cls, "__fspath__"):
        return Shape("path", (cls, str(obj)))
    if cls is getattr(sys.modules.get("fractions"), "Fraction", None):
        return Shape("fraction", (obj.numerator, obj.denominator))
    if issubclass(cls, functools.partial) and cls.__reduce__ is functools.partial.__reduce__:
        parts = cls, obj.func, obj.args, pairs(obj.keywords), table(_own(stored_attributes(obj)))
        return Shape("partial", parts, mutable=True)
    if cls is collections.deque:
        return Shape("deque", [obj.maxlen, *obj], mutable=True)
    if issubclass(cls, set | frozenset | weakref.WeakSet):
        return _set(obj)
    if issubclass(cls, (property, staticmethod, classmethod, *_DESCRIPTORS)):
        return _descriptor(describer, obj)
    if cls is functools._lru_cache_wrapper:
        value = describer.reduce(obj)
        if not isinstance(value, str) and len(value) > 2:
            return Shape("cached", (value[1], table(_own(value[2]))), mutable=True)
    return None


def _field(field: Any) -> Shape:
    extras = field.kw_only, getattr(field, "doc", None), pairs(field.metadata)
    parts = [getattr(field, name) for name in _FIELD_PARTS]
    return Shape("field", (*parts, *extras, getattr(field._field_type, "name", "")))


def _set(obj: Any) -> Shape | None:
    cls = type(obj)
    base: Any = next(each for each in (set, frozenset, weakref.WeakSet) if issubclass(cls, each))
    if cls.__reduce__ is not base.__reduce__ or cls.__reduce_ex__ is not base.__reduce_ex__:
        return None
    members = Shape("members", list(base.__iter__(obj)), ordered=False)
    if base is weakref.WeakSet:
        state: Any = {k: v for k, v in vars(obj).items() if k not in vars(weakref.WeakSet())}
    elif getattr(cls, "__getstate__", None) is getattr(object, "__getstate__", None):
        state = stored_attributes(obj)
    else:
        state = obj.__getstate__()
    return Shape("set of", (cls, members, state), mutable=True)


def _descriptor(describer: Describer, obj: Any) -> Shape | None:
    cls: Any = type(obj)
    if cls.__reduce__ is not object.__reduce__:
        return None
    state = stored_attributes(obj)
    if issubclass(cls, property):
        functions = [vars(property)[name].__get__(obj) for name in ("fget", "fset", "fdel")]
        inside: Any = (*functions, plain_doc(obj.__doc__))
    elif issubclass(cls, staticmethod | classmethod):
        inside = obj.__func__
        if state.get("__name__") == getattr(inside, "__name__", None):
            state.pop("__name__", None)
    elif issubclass(cls, functools.singledispatchmethod):
        inside, state = obj.dispatcher, describer.reduce(obj)[2]
    else:
        inside = None
    return Shape("descriptor", (cls, inside, table(_own(state))), mutable=True)


def _own(state: dict[str, Any]) -> dict[str, Any]:
    """A wrapper's attributes, less what it copied from its function."""
    return {name: value for name, value in without_place(state).items() if name not in _DERIVED}
