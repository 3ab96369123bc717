"""Find the user's functions inside a callable, whatever wraps them."""

from __future__ import annotations

from collections.abc import Iterable
from types import FunctionType, ModuleType
from typing import Any

from .._kinds.storage import all_atoms, is_users, named_attributes, own_dict
from .._kinds.variables import closure_of, defaults_of
from .._policy.locating import is_local
from .._python import referents
from .._python.classes import is_python_class

_HOLDERS = frozenset(map(id, (dict, list, tuple)))


def is_callable(obj: object) -> bool:
    """Properties count, and whatever else becomes a call when it is looked up."""
    return callable(obj) or any("__get__" in vars(base) for base in type(obj).__mro__)


def is_users_code(function: FunctionType) -> bool:
    # Not its `__module__`, which a library's wrapper copies from what it wraps.
    return is_local(str(function.__globals__.get("__name__")))


def wrapped_by(root: object) -> dict[int, object]:
    """By id, `root` and the callables that it holds, directly or in lists, tuples and dicts.

    A function's globals are not followed. The order is the same in every run.
    """
    found, pending = {id(root): root}, [root]
    for obj in pending:
        for part in _held(obj):
            if id(part) not in found and (is_callable(part) or id(type(part)) in _HOLDERS):
                found[id(part)] = part
                pending.append(part)
    return found


def _held(obj: Any) -> Iterable[object]:
    cls = type(obj)
    if id(cls) in _HOLDERS:
        items = list(obj.values() if cls is dict else obj)
        return () if all_atoms(items) else items
    if cls is FunctionType:
        return *closure_of(obj).values(), *defaults_of(obj).values(), *vars(obj).values()
    if issubclass(cls, type):
        own = [vars(obj)[name] for name in sorted(vars(obj), key=str)]
        return (*own, *obj.__bases__) if is_users(obj) else ()
    if issubclass(cls, ModuleType):
        return ()
    attributes = named_attributes(obj)
    held = [cls, *attributes.values()]
    if "__self__" in attributes:  # A method may call any other of its class.
        held.append(type(attributes["__self__"]))
    if not (is_python_class(cls) or attributes or own_dict(obj)):
        held += referents(obj)
    return held
