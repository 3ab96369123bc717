"""Instances, by the protocols that copy.deepcopy follows and in the same order."""

from __future__ import annotations

import copyreg
import sys
from collections.abc import Callable
from copyreg import dispatch_table
from functools import partial
from typing import Any

from .._rebuild.instances import native_owner
from .._rebuild.steps import set_attributes
from .._reducers.instances import _container_reduce, stored_attributes
from .._reducers.steps import Step
from .._strategies.locating import is_local, namespace_of
from .containers import copy_state, fill_pairs, fill_set
from .engine import ATOMS, Copier, Handler, Task, are_atoms, copy_each, copy_values
from .errors import CopyError
from .hooks import call_hook

PROTOCOL = 4
_NEW_OBJECT = vars(copyreg)["__newobj__"]


def copy_instance(copier: Copier, obj: Any) -> Task | None:
    hook = getattr(obj, "__deepcopy__", None)
    if hook is not None:
        return call_hook(copier, obj, hook)
    cls = type(obj)
    reducer = dispatch_table.get(cls)
    value: Any = obj.__reduce_ex__(PROTOCOL) if reducer is None else reducer(obj)
    if type(value) is not tuple or len(value) != 5 or value[0] is not _NEW_OBJECT:
        return rebuild(copier, obj, value)
    _, arguments, state, items, pairs = value
    if len(arguments) != 1 or items is not None or pairs is not None:
        return rebuild(copier, obj, value)
    if state is None and _is_sentinel(copier, obj):
        return None
    made = copier.memo[id(obj)] = arguments[0].__new__(arguments[0])
    if state is None:
        return None
    if type(state) is not dict or hasattr(made, "__setstate__"):
        return _fill(copier, obj, made, state)
    for key, part in state.items():
        if type(part) not in ATOMS or type(key) is not str:
            if cls.__hash__ is object.__hash__ or cls.__hash__ is None:
                return _fill_attributes(copier.memo, obj, made.__dict__, state)
            return _fill(copier, obj, made, state)
    made.__dict__.update(state)
    return None


def _fill_attributes(memo: dict[Any, Any], obj: Any, target: Any, state: dict[Any, Any]) -> Task:
    for key, value in state.items():
        if type(value) not in ATOMS:
            yield value
            value = memo.get(id(value), value)
        if type(key) is not str:
            yield key
            key = memo.get(id(key), key)
        target[key] = value


def _is_sentinel(copier: Copier, obj: object) -> bool:
    """Whether the module of its class holds this stateless object as a constant."""
    cls = type(obj)
    if obj is copier.root and is_local(str(cls.__module__)):
        return False
    known = copier.table("sentinels")
    if id(cls) not in known:
        home = str(cls.__module__)
        known[id(cls)] = (
            cls,
            {
                id(value)
                for name, value in namespace_of(sys.modules.get(home)).copy().items()
                if type(value) is cls and (name.isupper() or not is_local(home))
            },
        )
    return id(obj) in known[id(cls)][1] and not stored_attributes(obj)


def unless_hooked(handler: Handler) -> Handler:
    """`handler`, for instances with no `__deepcopy__` and no entry in copyreg's table."""

    def guarded(copier: Copier, obj: Any) -> Task | None:
        entry = dispatch_table.get(type(obj))
        is_registered = entry is not None and not hasattr(entry, "for_other_picklers")
        if is_registered or getattr(obj, "__deepcopy__", None) is not None:
            return copy_instance(copier, obj)
        return handler(copier, obj)

    return guarded


class _Session:
    """All that the reducers which copying borrows ask of a save."""

    protocol = PROTOCOL

    def is_by_value(self, cls: type) -> bool:
        return True


SESSION: Any = _Session()


def by_reducer(reducer: Callable[[Any, Any], Any]) -> Handler:
    """A handler made of one of the reducers that saving uses."""

    def handler(copier: Copier, obj: Any) -> Task | None:
        value = reducer(SESSION, obj)
        if value is NotImplemented:
            value = obj.__reduce_ex__(PROTOCOL)
        return rebuild(copier, obj, value)

    return unless_hooked(handler)


def rebuild(copier: Copier, obj: Any, value: Any) -> Task | None:
    """Copy `obj` from its reduce value."""
    if isinstance(value, str):
        return None
    if not isinstance(value, tuple | list) or not 2 <= len(value) <= 6:
        raise CopyError("its __reduce__ must return a string, or a tuple of two to six items.")
    return _rebuild(copier, obj, *value)


def _rebuild(
    copier: Copier,
    obj: Any,
    make: Any,
    arguments: Any,
    state: Any = None,
    items: Any = None,
    pairs: Any = None,
    setter: Any = None,
) -> Task:
    memo = copier.memo
    rest = arguments[1:] if make is _NEW_OBJECT else arguments
    if type(make) is not Step and are_atoms(map(type, rest)):
        made = memo[id(obj)] = make(*arguments)
    else:
        if not copier.begin(obj):
            return
        parts: list[Any] = []
        yield from copy_each(copier, (make if type(make) is Step else None, *arguments), parts)
        is_done = id(obj) in memo  # By a cycle through the arguments.
        if not is_done:
            made = memo[id(obj)] = (make if parts[0] is None else parts[0])(*parts[1:])
        copier.finish(obj)
        if is_done:
            return
    if made is obj:
        return  # A singleton: filling it would change the original.
    if state is not None:
        yield from _fill(copier, obj, made, state, setter)
    for item in () if items is None else items:
        if type(item) not in ATOMS:
            yield item
            item = memo.get(id(item), item)
        made.append(item)
    if pairs is not None:
        yield from fill_pairs(copier, made, pairs, made.__setitem__)


def _fill(copier: Copier, obj: Any, made: Any, state: Any, setter: Any = None) -> Task:
    unfinished = None
    if type(obj).__hash__ is not object.__hash__:
        unfinished = copier.table("unfinished")
        unfinished[id(obj)] = obj, state
    if setter is None and not hasattr(made, "__setstate__"):
        slots = None
        if isinstance(state, tuple) and len(state) == 2:
            state, slots = state
        if state is not None:
            yield from _fill_attributes(copier.memo, obj, made.__dict__, dict(state))
        for name, value in slots.items() if slots is not None else ():
            if type(value) not in ATOMS:
                yield value
                value = copier.memo.get(id(value), value)
            setattr(made, name, value)
    else:
        if type(state) is dict and id(state) not in copier.memo:
            # Not by way of the engine: share=[dict] is about the user's dicts.
            copier.kept.append(state)
            copier.memo[id(state)] = {}
            yield from copy_state(copier, state, copier.memo[id(state)])
        else:
            yield state
        state = copier.memo.get(id(state), state)
        made.__setstate__(state) if setter is None else setter(made, state)
    if unfinished:
        unfinished.pop(id(obj), None)


def copy_attributes(copier: Copier, source: dict[str, Any], made: Any) -> Task:
    """Give `made` copies of these attributes, past its own `__setattr__`."""
    attributes: dict[str, Any] = {}
    yield from copy_values(copier, source, attributes)
    set_attributes(made, attributes)


def copy_container_subclass(copier: Copier, obj: Any) -> Task:
    """Its items have been through its own `append` or `__setitem__` once already."""
    value: Any = _container_reduce(SESSION, obj)
    make, (cls, arguments), (items, attributes) = value[:3]
    parts: list[Any] = []
    yield from copy_each(copier, arguments, parts)
    if id(obj) in copier.memo:
        return
    made = copier.memo[id(obj)] = make(cls, tuple(parts))
    yield from copy_attributes(copier, attributes, made)
    if isinstance(obj, set):
        yield from fill_set(copier, obj, made)
    elif isinstance(obj, dict):
        insert = partial(native_owner(cls, "__setitem__").__setitem__, made)
        yield from fill_pairs(copier, made, items.items(), insert)
    else:
        parts = []
        yield from copy_each(copier, items, parts)
        native_owner(cls, "extend").extend(made, parts)
