"""A weak reference follows a target that is copied, and otherwise stays with the original."""

from __future__ import annotations

import weakref
from functools import partial
from typing import Any

from .._rebuild.stdlib import new_as_base
from .._rebuild.steps import set_attributes
from .._reducers.instances import stored_attributes
from .._reducers.weak import _INSIDES
from .engine import Copier, Task
from .instances import copy_attributes
from .reach import is_held

COLLECTIONS = (weakref.WeakValueDictionary, weakref.WeakKeyDictionary, weakref.WeakSet)
_PLAIN_HASHES: tuple[Any, ...] = (object.__hash__, str.__hash__, int.__hash__)


def _follow(copier: Copier, target: Any) -> Any:
    if target is None or issubclass(type(target), type) or not is_held(copier, target):
        return target
    if copier.is_unmade(target):
        return target
    yield target
    return copier.memo.get(id(target), target)


def _copy_of(copier: Copier, part: Any) -> Any:
    yield part
    return copier.memo.get(id(part), part)


def _mend_if_early(copier: Copier, reference: Any, target: Any) -> None:
    """The target's own hook is asking, so there is no copy to refer to yet."""
    if copier.is_unmade(target):
        early = copier.table("early references")
        if not early:
            copier.at_end(partial(_mend, copier, early))
        early[id(reference)] = reference


def _mend(copier: Copier, early: dict[int, Any]) -> None:
    late = {key: copier.run(reference) for key, reference in early.items()}
    for original in copier.kept:
        made = copier.memo.get(id(original), original)
        if made is original or id(original) in late:
            continue
        if issubclass(type(made), list | dict):
            for key, part in list(made.items() if isinstance(made, dict) else enumerate(made)):
                if id(part) in late:
                    made[key] = late[id(part)]
        held = stored_attributes(made).items()
        set_attributes(made, {name: late[id(part)] for name, part in held if id(part) in late})


def copy_reference(copier: Copier, obj: Any) -> Task:
    target = weakref.ref.__call__(obj)
    _mend_if_early(copier, obj, target)
    followed = yield from _follow(copier, target)
    if followed is target or id(obj) in copier.memo:
        return
    if isinstance(obj, weakref.WeakMethod):
        method = obj()
        if method is not None:
            function = yield from _follow(copier, method.__func__)
            copier.memo[id(obj)] = type(obj)(type(method)(function, followed))
        return
    callback = yield from _copy_of(copier, obj.__callback__)
    if id(obj) not in copier.memo:
        made = copier.memo[id(obj)] = weakref.ref.__new__(type(obj), followed, callback)
        yield from copy_attributes(copier, stored_attributes(obj), made)


def copy_proxy(copier: Copier, obj: Any) -> Task:
    try:
        # A proxy hides its target, but a method got through it is bound to that target.
        target = obj.__reduce_ex__.__self__
    except (ReferenceError, AttributeError):
        return  # It is dead, or stands for a class.
    _mend_if_early(copier, obj, target)
    followed = yield from _follow(copier, target)
    if followed is not target:
        copier.memo[id(obj)] = weakref.proxy(followed)


def copy_collection(copier: Copier, obj: Any) -> Task:
    base: Any = next(each for each in COLLECTIONS if isinstance(obj, each))
    made = copier.memo[id(obj)] = new_as_base(type(obj), base)
    attributes = {key: value for key, value in vars(obj).items() if key not in _INSIDES}
    yield from copy_attributes(copier, attributes, made)
    entries: list[tuple[Any, ...]] = []
    if base is weakref.WeakSet:
        for item in list(base.__iter__(obj)):
            entries.append(((yield from _follow(copier, item)),))
    else:
        is_by_key = base is weakref.WeakKeyDictionary
        for key, value in list(base.items(obj)):
            key = yield from (_follow if is_by_key else _copy_of)(copier, key)
            value = yield from (_copy_of if is_by_key else _follow)(copier, value)
            entries.append((key, value))
    insert = partial(base.add if base is weakref.WeakSet else base.__setitem__, made)
    for entry in entries:
        # In a cycle, a key cannot be hashed by its attributes yet.
        is_hashable = type(entry[0]).__hash__ in _PLAIN_HASHES
        if is_hashable and not any(map(copier.is_unmade, entry)):
            insert(*entry)
        else:
            late = [copier.is_unmade(part) for part in entry]
            copier.at_end(partial(_insert, copier.memo, insert, entry, late))


def _insert(memo: dict[Any, Any], insert: Any, entry: tuple[Any, ...], late: list[bool]) -> None:
    pairs = zip(entry, late, strict=True)
    insert(*(memo.get(id(part), part) if is_late else part for part, is_late in pairs))
