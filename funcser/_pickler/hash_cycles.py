"""Instances that are hashed by their attributes, in a cycle with a set or dict that holds them.

Pickle puts such an instance into the container before it has any attributes.
"""

from __future__ import annotations

import gc
import sys
from collections.abc import Container, Iterable
from types import FunctionType, ModuleType

from .._kinds.lookup import copyreg_entry
from .._kinds.storage import ATOMS, has_own_hash, has_python_hooks, stored_attributes
from .._python import referents
from .._registry import recipe_for
from .._types import Any

_NOT_FOLLOWED = (type, FunctionType, ModuleType)
_KEYED = (dict, set, frozenset)
_REACH = 64


def keys_among(hashed: list[object], data: Iterable[object]) -> list[object]:
    """Those of the `hashed` that are keys in a container that they, or that `data`, reach."""
    suspects = set(map(id, hashed))
    seen, found = set(suspects), set[int]()
    level: list[Any] = [*hashed, *data]
    while level:
        keys: list[Any] = []
        for obj in level:
            if issubclass(kind := type(obj), _KEYED):
                base: Any = dict if issubclass(kind, dict) else set
                keys += (frozenset if issubclass(kind, frozenset) else base).__iter__(obj)
        while keys := [*filter(gc.is_tracked, keys)]:
            found.update(suspects.intersection(map(id, keys)))
            keys = [part for k in keys if issubclass(type(k), tuple) for part in tuple.__iter__(k)]
        fresh = {id(obj): obj for obj in filter(gc.is_tracked, referents(*level))}
        level = [
            obj
            for key, obj in fresh.items()
            if key not in seen and not issubclass(type(obj), _NOT_FOLLOWED)
        ]
        seen.update(fresh)
    return [each for each in hashed if id(each) in found] if found else []


def order_matters(classes: Iterable[type]) -> bool:
    """Whether loading their instances runs someone's hooks, which may rely on earlier loads."""
    return any(
        has_python_hooks(cls) or copyreg_entry(cls) or recipe_for(cls)
        for cls in classes
        if str(cls.__module__).partition(".")[0] not in sys.stdlib_module_names
    )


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
