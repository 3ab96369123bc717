"""How CPython lays classes out, and the parts of them that it keeps to itself."""

from __future__ import annotations

import functools
import sys
from _weakref import getweakrefs, ref
from abc import ABCMeta
from types import BuiltinFunctionType, FunctionType

from .._types import Any
from . import referents

_IMMUTABLE_TYPE, _HEAP_TYPE = 1 << 8, 1 << 9
# Past any metaclass.
_flags = vars(type)["__flags__"].__get__
_own = vars(type)["__dict__"].__get__
_WRAPPERS = (staticmethod, classmethod, functools._lru_cache_wrapper)
ABC_STATE = "_abc_impl"


def is_heap_type(cls: type) -> bool:
    return bool(_flags(cls) & _HEAP_TYPE)


def is_mutable_type(cls: type) -> bool:
    return bool(_flags(cls) & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE)


def is_python_class(cls: type) -> bool:
    """Whether it is a class of Python code that adds no hidden storage."""
    own = vars(cls)
    return (
        is_mutable_type(cls)
        and ("__module__" in own or "__dict__" in own or "__slots__" in own)
        and type(own.get("__new__")) is not BuiltinFunctionType
    )


def functions_in(attribute: Any) -> dict[str, FunctionType]:
    """The functions behind an attribute of a class or module, by a suffix for its name."""
    cls = type(attribute)
    if cls is FunctionType:
        return {"": attribute}
    if issubclass(cls, property):
        parts = {"": attribute.fget, ".setter": attribute.fset, ".deleter": attribute.fdel}
    elif issubclass(cls, _WRAPPERS):
        parts = {"": attribute.__wrapped__}
    elif issubclass(cls, (functools.cached_property, functools.partialmethod)):
        parts = {"": attribute.func}
    else:
        return {}
    return {suffix: part for suffix, part in parts.items() if type(part) is FunctionType}


def home_name(definition: Any) -> str:
    """The name of the module of a function or a class, past any metaclass or descriptor."""
    is_function = type(definition) is FunctionType
    home = definition.__module__ if is_function else _own(definition).get("__module__")
    return home if type(home) is str else "builtins"


def class_dict(cls: type) -> dict[str, Any] | None:
    """The dict behind `vars(cls)`, or None if it is hidden. Writing to it resets no cache."""
    found = referents(vars(cls))
    return found[0] if len(found) == 1 and type(found[0]) is dict else None


def new_abc_state() -> object:
    """An empty registry, for an abstract base whose metaclass did not run. None if none is kept."""
    return vars(ABCMeta("Donor", (), {})).get(ABC_STATE)


def virtual_subclasses(abc: type) -> list[type]:
    """The classes that were given to `abc.register`."""
    dump = getattr(sys.modules.get("_abc"), "_get_dump", None)
    if dump is None:
        return list(vars(abc).get("_abc_registry", ()))  # The pure-Python ABCMeta.
    return [each for reference in dump(abc)[0] if (each := reference()) is not None]


def is_known_to_an_abc(cls: type) -> bool:
    for watcher in getweakrefs(cls):
        # An abstract base watches the classes that it knows through references with this callback.
        if type(watcher) is ref and getattr(watcher.__callback__, "__name__", "") == "_destroy":
            return True
    return False
