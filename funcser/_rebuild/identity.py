"""The ids that let a class or type variable be recognised when it comes again."""

from __future__ import annotations

import os
import time
from _thread import RLock, get_ident
from _weakref import ref
from collections.abc import Callable

from .._python.runtime import free_after_fork
from .._types import Any

_REMEMBERED_DIGESTS = 4096
# Two threads can each be building a class that the other needs, so the wait must end.
_PATIENCE_SECONDS = 5.0


class Identity(ref):  # type: ignore[type-arg]
    """A weak reference to a definition, with what is known of its travels."""

    __slots__ = ("builder", "home", "id", "key", "names", "stamp")

    id: bytes
    key: int
    home: int | None  # The process that defined it; None if it was received.
    stamp: bytes | None  # The digest of the state that was last sent or applied.
    builder: int | None  # The thread that is loading it; 0 if that load failed; None once whole.
    names: tuple[str, ...]  # The attributes that the sender last gave it.


lock = RLock()
_by_id: dict[bytes, Identity] = {}
_by_object: dict[int, Identity] = {}
_ordinals: dict[bytes, int] = {}
_unfinished: dict[int, Identity] = {}

free_after_fork(lock)


def _forget(identity: Identity, tables: Any = (_by_id, _by_object, _unfinished)) -> None:
    for table, key in zip(tables, (identity.id, identity.key, identity.key), strict=True):
        if table.get(key) is identity:
            table.pop(key, None)


def _track(obj: object, identifier: bytes, home: int | None) -> Identity:
    identity = Identity(obj, _forget)
    identity.id, identity.key, identity.home = identifier, id(obj), home
    identity.stamp, identity.builder, identity.names = None, None, ()
    _by_id[identifier] = _by_object[id(obj)] = identity
    return identity


def identity_of(obj: object) -> Identity | None:
    return _by_object.get(id(obj))


def forget(obj: object) -> None:
    """The next load that names its id makes a definition of its own."""
    with lock:
        if (identity := identity_of(obj)) is not None:
            _forget(identity)


def identify(obj: object, digest: bytes) -> bytes:
    """The id of a definition that is being saved. Its first digest fixes it."""
    identity = _by_object.get(id(obj))
    if identity is None:
        with lock:
            identity = _by_object.get(id(obj)) or _track(obj, _unused_id(digest), os.getpid())
    if identity.home == os.getpid():
        # A forked child compares what it receives with this.
        identity.stamp = digest
    return identity.id


def _unused_id(digest: bytes) -> bytes:
    ordinal = _ordinals.pop(digest, 0)
    while digest + b"%d" % ordinal in _by_id:
        ordinal += 1
    _ordinals[digest] = ordinal + 1
    if len(_ordinals) > _REMEMBERED_DIGESTS:
        del _ordinals[next(iter(_ordinals))]
    return digest + b"%d" % ordinal


def find_or_make(identifier: bytes, make: Callable[[], Any], whole: bool) -> Any:
    """The definition with this id. A new one that is not yet `whole` is this thread's to fill."""
    deadline = None
    while True:
        with lock:
            identity = _by_id.get(identifier)
            found = None if identity is None else identity()
            if identity is None or found is None:
                found = make()
                identity = _track(found, identifier, None)
                identity.builder = None if whole else 0
            if identity.builder is None:
                return found
            deadline = deadline or time.monotonic() + _PATIENCE_SECONDS
            if identity.builder in (0, get_ident()) or time.monotonic() > deadline:
                identity.builder = get_ident()
                _unfinished[identity.key] = identity
                return found
        time.sleep(0.0005)


def finish(identity: Identity) -> None:
    identity.builder = None
    _unfinished.pop(identity.key, None)


def abandon_unfinished() -> None:
    """After a failed load: let the next one take over what this thread was building."""
    for identity in list(_unfinished.values()):
        if identity.builder == get_ident():
            identity.builder = 0


def forget_received() -> None:
    """Later loads make classes of their own, and change none that earlier ones made."""
    with lock:
        for identity in list(_by_id.values()):
            if identity.home is None:
                _forget(identity)
