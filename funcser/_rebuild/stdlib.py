"""Rebuild standard-library objects that pickle cannot."""

from __future__ import annotations

import _thread
import functools
import sys
from _weakref import proxy, ref

from .._types import Any
from .._wire import wire
from .options import warn_at_load


@wire
def cached(function: Any, maxsize: int | None, typed: bool) -> Any:
    return functools.lru_cache(maxsize=maxsize, typed=typed)(function)


@wire
def dispatcher(default: Any) -> Any:
    return functools.singledispatch(default)


@wire
def fill_dispatcher(target: Any, state: tuple[list[tuple[Any, Any]], dict[str, Any]]) -> None:
    cases, attributes = state
    for kind, function in cases:
        target.register(kind, function)
    for name, value in attributes.items():
        setattr(target, name, value)


@wire
def context_variable(name: str, default: tuple[Any, ...], value: tuple[Any, ...]) -> Any:
    """`default` and `value` each hold one item or none."""
    from contextvars import ContextVar

    made: Any = ContextVar(name, **({"default": default[0]} if default else {}))
    if value:
        made.set(value[0])
    return made


@wire
def lock(reentrant: bool) -> Any:
    return _thread.RLock() if reentrant else _thread.allocate_lock()


@wire
def new_as_base(cls: Any, base: Any, *arguments: Any) -> Any:
    """An instance of `cls` that `base` sets up, past the `__init__` of a subclass."""
    # From 3.15, these two take their function in `__new__`.
    made = base.__new__(cls, *arguments if base in (classmethod, staticmethod) else ())
    base.__init__(made, *arguments)
    return made


class _Gone:
    pass


@wire
def weak_reference(cls: Any, target: Any, callback: Any) -> Any:
    """`target` is None for a dead reference, and `cls` is None for a proxy."""
    if target is None:
        target, callback = _Gone(), None
    if cls is None:
        return proxy(target, callback)
    return ref.__new__(cls, target, callback)


@wire
def fill_weak(target: Any, contents: tuple[Any, list[Any], dict[str, Any]]) -> None:
    from weakref import WeakSet

    base, items, attributes = contents
    vars(target).update(attributes)
    for item in items:
        if base is WeakSet:
            base.add(target, item)
        else:
            base.__setitem__(target, *item)


@wire
def windows_path(text: str) -> Any:
    """A path with a drive, which another system would take for a relative one."""
    import pathlib

    if sys.platform == "win32":
        return pathlib.Path(text)
    remedy = "Save a relative path, or make it on the reader."
    warn_at_load(text, "this system has no drives, so it is only a PureWindowsPath here.", remedy)
    return pathlib.PureWindowsPath(text)
