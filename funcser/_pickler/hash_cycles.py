"""Instances that are hashed by their attributes, in a cycle with a set or dict that holds them.

Pickle puts such an instance into the container before it has any attributes.
"""

from __future__ import annotations

import gc
from collections.abc import Container, Iterable
from types import FunctionType, ModuleType
from typing import Any

from .._kinds.storage import ATOMS, has_own_hash, stored_attributes
from .._python import referents

_NOT_FOLLOWED = (type, FunctionType, ModuleType)
_REACH = 64


def may_have_cycle(hashed: list[object], data: Iterable[object]) -> bool:
    """Whether one of the `hashed` is a key in a container that they, or that `data`, reach."""
    suspects = set(map(id, hashed))
    seen = set(suspects)
    level = [*hashed, *data]
    while level:
        for obj in level:
            if issubclass(type(obj), set | frozenset | dict) and _has_key_among(obj, suspects):
                return True
        fresh = {id(obj): obj for obj in filter(gc.is_tracked, referents(*level))}
        level = [
            obj
            for key, obj in fresh.items()
            if key not in seen and not issubclass(type(obj), _NOT_FOLLOWED)
        ]
        seen.update(fresh)
    return False


def _has_key_among(container: Any, suspects: set[int]) -> bool:
    base: Any = next(each for each in (dict, set, frozenset) if issubclass(type(container), each))
    keys = list(base.__iter__(container))
    while keys:
        if not suspects.isdisjoint(map(id, keys)):
            return True
        keys = [
            part for key in keys if issubclass(type(key), tuple) for part in tuple.__iter__(key)
        ]
    return False


def is_risky(key: Any) -> bool:
    """Whether hashing `key` may read some instance's attributes."""
    pending = [key]
    for each in pending:
        kind = type(each)
        if id(kind) not in ATOMS:
            if has_own_hash(kind):
                return True
            if issubclass(kind, tuple):
                pending += tuple.__iter__(each)
    return False


def unfinished_reached(keys: list[Any], unfinished: Container[int]) -> list[int]:
    """The ids of the `unfinished` objects that hashing these keys might look at."""
    found = []
    for key in keys:
        pending = [key]
        for each in pending:
            kind = type(each)
            if id(each) in unfinished:
                found.append(id(each))
            elif len(pending) > _REACH or id(kind) in ATOMS:
                continue
            elif issubclass(kind, tuple | frozenset):
                pending += referents(each)
            elif has_own_hash(kind):
                pending += stored_attributes(each).values()
    return found


def early_attributes(obj: object, state: object) -> dict[str, Any]:
    """The plain attributes in `state`, if others must be saved too and might lead back to `obj`."""
    parts = state if isinstance(state, tuple | list) else (state,)
    values = [v for part in parts for v in (part.values() if isinstance(part, dict) else (part,))]
    if all(map(_is_plain, values)):
        return {}
    kept = set(map(id, values))
    return {k: v for k, v in stored_attributes(obj).items() if id(v) in kept and _is_plain(v)}


def _is_plain(value: Any) -> bool:
    if type(value) is tuple:
        return all(id(type(item)) in ATOMS for item in value)
    return id(type(value)) in ATOMS
