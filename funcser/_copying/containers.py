"""Lists, tuples, dicts and sets, and keys whose hashes need a part that is not there yet."""

from __future__ import annotations

from functools import partial
from itertools import chain
from typing import Any

from .._pickler.hash_cycles import early_attributes, unfinished_reached
from .._rebuild.instances import native_owner
from .._rebuild.steps import set_attributes
from .engine import ATOMS, Copier, Task, are_atoms, copy_each, copy_values
from .errors import CopyError
from .modules import copy_namespace


def copy_list(copier: Copier, obj: list[Any]) -> Task | None:
    for item in obj:
        if type(item) not in ATOMS:
            return _fill_list(copier.memo, obj)
    copier.memo[id(obj)] = obj.copy()
    return None


def _fill_list(memo: dict[Any, Any], obj: list[Any]) -> Task:
    made: list[Any] = []
    memo[id(obj)] = made
    for item in obj:
        if type(item) not in ATOMS:
            yield item
            item = memo.get(id(item), item)
        made.append(item)


def copy_tuple(copier: Copier, obj: tuple[Any, ...]) -> Task | None:
    for item in obj:
        if type(item) not in ATOMS:
            return build_tuple(copier.memo, obj)
    return None


def build_tuple(memo: dict[Any, Any], obj: tuple[Any, ...]) -> Task:
    items, is_same = [], True
    for item in obj:
        if type(item) not in ATOMS:
            yield item
            made = memo.get(id(item), item)
            if made is not item:
                item, is_same = made, False
        items.append(item)
    # A cycle through one of its items may have copied it already.
    if type(obj) is tuple:
        memo.setdefault(id(obj), obj if is_same else tuple(items))
    else:
        memo.setdefault(id(obj), tuple.__new__(type(obj), items))


def copy_dict(copier: Copier, obj: dict[Any, Any]) -> Task | None:
    for key in obj:
        if type(key) not in ATOMS:
            return _fill_keyed_dict(copier, obj)
    if "__builtins__" in obj or "__spec__" in obj:
        return copy_namespace(copier, obj)
    for value in obj.values():
        if type(value) not in ATOMS:
            return _fill_dict(copier.memo, obj)
    copier.memo[id(obj)] = obj.copy()
    return None


def _fill_dict(memo: dict[Any, Any], obj: dict[Any, Any]) -> Task:
    made: dict[Any, Any] = {}
    memo[id(obj)] = made
    for key, value in obj.items():
        if type(value) not in ATOMS:
            yield value
            value = memo.get(id(value), value)
        made[key] = value


def _fill_keyed_dict(copier: Copier, obj: dict[Any, Any]) -> Task:
    made: dict[Any, Any] = {}
    copier.memo[id(obj)] = made
    yield from fill_pairs(copier, made, obj.items(), made.__setitem__)


def copy_state(copier: Copier, state: dict[Any, Any], made: dict[Any, Any]) -> Task:
    if are_atoms(map(type, state)):
        return copy_values(copier, state, made)
    return fill_pairs(copier, made, state.items(), made.__setitem__)


def fill_pairs(copier: Copier, target: Any, pairs: Any, insert: Any) -> Task:
    found, done, is_risky, is_whole = copier.memo.get, [], False, True
    for key, value in pairs:
        if type(value) not in ATOMS:
            yield value
            value = found(id(value), value)
        if type(key) not in ATOMS:
            yield key
            made = found(id(key), key)
            if made is not key:
                key, is_risky = made, True
        done.append((key, value))
        try:
            insert(key, value)
        except Exception:
            if not is_risky:
                raise
            is_whole = False
    if is_risky:
        _recheck_later(copier, target, done, insert, is_whole)


def copy_set(copier: Copier, obj: set[Any]) -> Task | None:
    if are_atoms(map(type, obj)):
        copier.memo[id(obj)] = obj.copy()
        return None
    made: set[Any] = set()
    copier.memo[id(obj)] = made
    return fill_set(copier, obj, made)


def fill_set(copier: Copier, obj: set[Any], target: set[Any]) -> Task:
    items: list[Any] = []
    yield from copy_each(copier, list(set.__iter__(obj)), items)
    is_whole = True
    try:
        set.update(target, items)
    except Exception:
        is_whole = False
    _recheck_later(copier, target, items, None, is_whole)


def _recheck_later(copier: Copier, target: Any, items: Any, insert: Any, is_whole: bool) -> None:
    """In a cycle, a key is hashed before it has all its attributes."""
    if isinstance(target, dict | set):
        is_whole = is_whole and len(target) >= len(items)
    copier.at_end(partial(_recheck, target, items, insert, is_whole))


def _recheck(target: Any, items: list[Any], insert: Any, is_whole: bool) -> None:
    if isinstance(target, set):
        if not is_whole or not all(map(partial(set.__contains__, target), set.__iter__(target))):
            set.clear(target)
            set.update(target, items)
        return
    if isinstance(target, dict):
        if is_whole and all(map(partial(dict.__contains__, target), dict.__iter__(target))):
            return
        native_owner(type(target), "clear").clear(target)
    elif is_whole:
        return
    for key, value in items:
        insert(key, value)


def copy_frozen(copier: Copier, obj: Any) -> Task:
    """A frozenset, or from Python 3.15 a frozendict."""
    is_set = type(obj) is frozenset
    parts: list[Any] = []
    yield from copy_each(copier, obj if is_set else chain(*obj.items()), parts)
    if id(obj) in copier.memo:
        return
    if are_atoms(map(type, parts)):
        copier.memo[id(obj)] = type(obj)(iter(obj) if is_set else obj.items())
        return
    _lend_attributes(copier, list(obj))
    made = type(obj)(parts if is_set else zip(parts[::2], parts[1::2], strict=True))
    copier.memo[id(obj)] = made
    copier.at_end(partial(_check_frozen, made, len(obj)))


def _lend_attributes(copier: Copier, keys: list[Any]) -> None:
    """A frozen container cannot be filled again, so its keys get their plain attributes now."""
    unfinished = copier.table("unfinished")
    for key in unfinished_reached(keys, unfinished) if unfinished else ():
        original, state = unfinished[key]
        set_attributes(copier.memo[key], early_attributes(original, state))


def _check_frozen(made: Any, size: int) -> None:
    if len(made) != size or not all(map(made.__contains__, made)):
        raise CopyError(
            f"a {type(made).__name__} holds objects whose hashes depend on its own copy.",
            remedy="Use a set or dict, or hash them by plain attributes.",
        )


def copy_bytearray(copier: Copier, obj: bytearray) -> None:
    copier.memo[id(obj)] = obj.copy()
