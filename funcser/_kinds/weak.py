"""Weak references stay weak: they hold what the rest of the payload or copy keeps alive."""

from __future__ import annotations

import weakref
from functools import partial
from typing import Any

from .._errors import SerializeError
from .._policy.engine import describe
from .._rebuild.stdlib import fill_weak, new_as_base, weak_reference
from .._rebuild.steps import last, set_attributes
from .containers import set_shape
from .kind import Copier, Copy, Describer, Kind, Reduce, Reduction, Session, Task, after_hooks
from .owned import is_found_again
from .shapes import Shape
from .storage import UNNAMED, Role, stored_attributes

_COLLECTIONS = (weakref.WeakValueDictionary, weakref.WeakKeyDictionary, weakref.WeakSet)
_PLAIN_HASHES: tuple[Any, ...] = (object.__hash__, str.__hash__, int.__hash__)
_INSIDES = ("data", "_remove", "_pending_removals", "_iterating", "_dirty_len")


def _is_loose(session: Session, link: Any, target: Any) -> bool:
    """Whether nothing would keep the loaded target alive."""
    if target is None or is_found_again(session, target) or session.holds(target):
        return False
    session.loose_links[id(link)] = link
    return True


def _target(session: Session, reference: Any) -> Any:
    target = weakref.ref.__call__(reference)
    if _is_loose(session, reference, target):
        session.warn(
            reference,
            f"nothing else that is saved holds the {describe(target)} that this weak reference "
            "refers to, so the reference will be dead.",
            "Save that object too, or refer to it strongly.",
        )
    return target


def _reference_reduce(session: Session, reference: Any) -> Reduction:
    arguments = type(reference), _target(session, reference), reference.__callback__
    return (
        weak_reference,
        arguments,
        stored_attributes(reference) or None,
        None,
        None,
        set_attributes,
    )


def _method_reduce(session: Session, reference: Any) -> Reduction:
    method = None if _target(session, reference) is None else reference()
    if method is None:
        return weak_reference, (weakref.ref, None, None)
    return weakref.WeakMethod, (method,)


def _proxied(proxy: Any) -> Any:
    """Its target: None if that is dead, and the proxy itself if that is a class."""
    try:
        # A proxy hides its target, but a method got through it is bound to that target.
        return proxy.__reduce_ex__.__self__
    except ReferenceError:
        return None
    except AttributeError:
        return proxy


def _proxy_reduce(session: Session, proxy: Any) -> Reduction:
    target = _proxied(proxy)
    if target is proxy:
        raise SerializeError("a weak proxy to a class hides which class it is.")
    if _is_loose(session, proxy, target):
        return last, (target,)  # A proxy would die at once. Pickle too gives the object itself.
    return weak_reference, (None, target, None)


def _collection_reduce(session: Session, collection: Any) -> Reduction:
    base: Any = next(each for each in _COLLECTIONS if isinstance(collection, each))
    items = list(base.__iter__(collection) if base is weakref.WeakSet else base.items(collection))
    return (
        new_as_base,
        (type(collection), base),
        (base, items, _own(collection)),
        None,
        None,
        fill_weak,
    )


def _own(collection: object) -> dict[str, Any]:
    return {key: value for key, value in vars(collection).items() if key not in _INSIDES}


def _collection_shape(describer: Describer, obj: Any) -> Shape:
    is_set = isinstance(obj, weakref.WeakSet)
    return set_shape(obj, weakref.WeakSet, _own(obj)) if is_set else describer.reduced(obj)


class _EarlyReferences(dict[int, Any]):
    """By id, those that were copied while their target's own hook was running."""


def _follow(copier: Copier, target: Any) -> Any:
    if target is None or issubclass(type(target), type) or not copier.is_held(target):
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
        early = copier.memory[_EarlyReferences]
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


def _reference_copy(copier: Copier, obj: Any) -> Task:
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
        yield from copier.copy_attributes(stored_attributes(obj), made)


def _proxy_copy(copier: Copier, obj: Any) -> Task:
    target = _proxied(obj)
    if target is None or target is obj:
        return
    _mend_if_early(copier, obj, target)
    followed = yield from _follow(copier, target)
    if followed is not target:
        copier.memo[id(obj)] = weakref.proxy(followed)


def _collection_copy(copier: Copier, obj: Any) -> Task:
    base: Any = next(each for each in _COLLECTIONS if isinstance(obj, each))
    made = copier.memo[id(obj)] = new_as_base(type(obj), base)
    yield from copier.copy_attributes(_own(obj), made)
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


def _collection_copier(cls: type) -> Copy:
    has_stock_hook = getattr(getattr(cls, "__deepcopy__", None), "__module__", None) == "weakref"
    return _collection_copy if has_stock_hook else after_hooks(cls, _collection_copy)


class _LinkKind(Kind):
    role, is_link = Role.OPAQUE, True

    def dead(self, link: Any) -> Reduction:
        """One of the same sort that leads nowhere."""
        return weak_reference, (None if self is _PROXY else weakref.ref, None, None)


def _reference(reduce: Reduce, **answers: Any) -> Kind:
    return _LinkKind(
        reduce,
        copy=_reference_copy,
        parts=lambda reference: iter([(UNNAMED, None, weakref.ref.__call__(reference))]),
        **answers,
    )


_PROXY = _LinkKind(
    _proxy_reduce,
    copy=_proxy_copy,
    copies_first=True,
    parts=lambda proxy: iter([(UNNAMED, None, _proxied(proxy))]),
)
_COLLECTION = Kind(
    _collection_reduce, copier=_collection_copier, shape=_collection_shape, role=Role.OPAQUE
)
_METHOD = _reference(_method_reduce)
_REFERENCE = _reference(_reference_reduce, covers=lambda cls: cls.__reduce__ is object.__reduce__)


def kind_for(cls: type) -> Kind | None:
    if cls is weakref.ProxyType or cls is weakref.CallableProxyType:
        return _PROXY
    if issubclass(cls, weakref.ref):
        return _METHOD if cls is weakref.WeakMethod else _REFERENCE
    return _COLLECTION if issubclass(cls, _COLLECTIONS) else None
