"""What this process knows of the classes that it has sent or received, and of their variables.

An id comes from content, so equal runs of a script give equal ids. A run adds its own token to
what it has changed since the first save. `distance` counts the loads between here and the process
that made the thing: only a payload from nearer to that process may change it.
"""

from __future__ import annotations

import os
from _thread import RLock
from _weakref import ref
from collections.abc import Callable
from types import FunctionType, ModuleType

from .._python.runtime import free_after_fork
from .._types import Any
from .options import current_options

_REMEMBERED_DIGESTS = 4096
_SPARE_USERS = 32
# Received classes are kept alive, so that their state does not depend on the garbage collector.
MOST_KEPT, MOST_KEPT_BYTES = 256, 256 << 20


class History:
    """The states of one class or variable that this process has saved and taken."""

    __slots__ = ("addresses", "digest", "first", "saved", "taken", "version")

    def __init__(self) -> None:
        # How often the process that made it has changed it, and its digest before any change.
        self.version = 0
        self.first: bytes | None = None
        # The digests that were last saved and last taken, and which objects it then held.
        self.saved: bytes | None = None
        self.digest: bytes | None = None
        self.addresses = 0
        self.taken: tuple[int, bytes, int] | None = None

    def note_saved(self, digest: bytes, addresses: int, distance: int) -> None:
        if distance == 0:
            if self.saved is None:
                self.first = digest
            elif (digest, addresses) != (self.saved, self.addresses):
                self.version += 1
            # A forked child compares what it receives with these.
            self.addresses, self.digest, self.taken = addresses, digest, (self.version, b"", 0)
        self.saved = digest

    def is_news(self, version: int, digest: bytes, distance: int, own_distance: int) -> bool:
        """Whether a payload from that `distance` holds a change that is to be taken."""
        if distance < own_distance:
            return self.taken != (version, digest if distance else b"", distance)
        return version > self.version  # A peer passes on what the maker changed.

    def note_taken(self, version: int, digest: bytes, distance: int) -> None:
        self.version, self.digest = version, digest
        self.taken = version, digest if distance else b"", distance


class Entry:
    """Something that is recognised when it comes again."""

    __slots__ = ("distance", "id", "is_signed", "key", "run")

    def __init__(self, identifier: bytes, key: int, distance: int) -> None:
        self.id, self.key, self.distance = identifier, key, distance
        self.run = None if distance else _run[0]
        # Whether payloads say which run it belongs to.
        self.is_signed = False

    def target(self) -> Any:
        """None once it is dead."""
        raise NotImplementedError

    def heard_from(self, run: bytes | None, distance: int) -> None:
        if run is not None or distance < self.distance:
            self.run, self.is_signed = run, run is not None
        self.distance = min(self.distance, distance + 1)


class Identity(Entry):
    """A class or a type variable."""

    __slots__ = ("history", "home", "is_contested", "is_whole", "names", "spaces", "watch")

    def __init__(self, obj: object, identifier: bytes, distance: int) -> None:
        super().__init__(identifier, id(obj), distance)
        self.history = History()
        self.home = None if distance else os.getpid()
        # False until a load has given it all its parts.
        self.is_whole = not distance
        # Whether several loads have filled it, at once or after one failed. None waits for another.
        self.is_contested = False
        # The attributes that the sender last gave it, and the globals that its methods use.
        self.names: tuple[str, ...] = ()
        self.spaces: dict[bytes, Scope | None] = {}
        self.watch = ref(obj, lambda _, drop=_drop, table=by_address: drop(self, table))  # type: ignore[misc]
        by_address[self.key] = self

    def target(self) -> Any:
        return self.watch()


class Scope(Entry):
    """A globals dict or a cell, that classes reach. A cell's one variable is named "".

    Neither can be referred to weakly, so it is found through what uses it: a function, a
    module, or a load that has it as its `holder`.
    """

    __slots__ = ("_order", "_room", "_users", "histories", "module")

    def __init__(self, holder: object, identifier: bytes, distance: int) -> None:
        super().__init__(identifier, id(holder), distance)
        self.histories: dict[str, History] = {}
        self.module: ref[ModuleType] | None = None
        # By id; and in a list, with how many at its start are known to be dead.
        self._users: dict[int, ref[Any]] = {}
        self._order: list[Any] = [[], 0]
        self._room = _SPARE_USERS
        scopes[self.key] = self

    def add_user(self, user: object) -> None:
        """Call it with the lock held."""
        known = self._users.get(id(user))
        if known is not None and known() is user:
            return
        if len(self._order[0]) > self._room:
            self._users = {key: each for key, each in self._users.items() if each() is not None}
            self._order = [list(self._users.values()), 0]
            self._room = 2 * len(self._users) + _SPARE_USERS
        watch = self._users[id(user)] = ref(user, self._check)
        self._order[0].append(watch)
        if issubclass(type(user), ModuleType):
            self.module = watch

    def _check(self, dead: object) -> None:
        # The collector calls this at any moment, so it must not change the tables of users.
        if _drop is not None and self.target() is None:  # It is None as the interpreter ends.
            _drop(self, scopes)

    def target(self) -> Any:
        order = self._order
        for position in range(order[1], len(order[0])):
            user = order[0][position]()
            if type(user) is FunctionType:
                held = user.__globals__, *(user.__closure__ or ())
                return next(each for each in held if id(each) == self.key)
            if issubclass(type(user), ModuleType):
                return object.__getattribute__(user, "__dict__")
            if user is not None:
                return user.holder
            order[1] = position + 1
        return None


lock = RLock()
_run = [os.urandom(8)]
_by_id: dict[bytes, tuple[Any, ...]] = {}
by_address: dict[int, Identity] = {}
# By the id of the dict or cell.
scopes: dict[int, Scope] = {}
_ordinals: dict[bytes, int] = {}
_first_unused = [0]
# By id, least recently loaded first: each class or module, and the bytes of data that it brought.
_kept: dict[int, tuple[object, int]] = {}


def _after_fork() -> None:
    """The child has copies of its parent's classes, as if it had received them."""
    _run[0] = os.urandom(8)
    for entry in (*by_address.values(), *scopes.values()):
        entry.distance += 1


free_after_fork(lock)
if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_after_fork)


def _drop(entry: Entry, table: dict[int, Any], by_id: Any = _by_id, lock: Any = lock) -> None:
    if table.get(entry.key) is entry:
        table.pop(entry.key, None)
    # The collector calls this, in any thread. What it cannot remove now is skipped as dead.
    if lock.acquire(False):
        try:
            others = tuple(each for each in by_id.pop(entry.id, ()) if each is not entry)
            if others:
                by_id[entry.id] = others
        finally:
            lock.release()


def enlist(entry: Any) -> Any:
    """Let later loads find it by its id."""
    _by_id[entry.id] = (*_by_id.get(entry.id, ()), entry)
    return entry


def identity_of(obj: object) -> Identity | None:
    return by_address.get(id(obj))


def identify(obj: object, digest: bytes) -> Identity:
    """For a definition that is being saved. Its first digest fixes its id."""
    return by_address.get(id(obj)) or enlist(Identity(obj, unused_id(digest), 0))


def unused_id(digest: bytes) -> bytes:
    # A reader may outlive a class, so an id must not come twice though its digest was forgotten.
    ordinal = _ordinals.pop(digest, _first_unused[0])
    while digest + b"%d" % ordinal in _by_id:
        ordinal += 1
    _ordinals[digest] = ordinal + 1
    if len(_ordinals) > _REMEMBERED_DIGESTS:
        _first_unused[0] = max(_first_unused[0], _ordinals.pop(next(iter(_ordinals))))
    return digest + b"%d" % ordinal


def candidates(identifier: bytes, run: bytes | None) -> list[tuple[Any, Any]]:
    """The live entries that a payload of that run may mean, with their targets, best first."""
    found = [
        (entry, target)
        for entry in _by_id.get(identifier, ())
        if (run is None or entry.run in (run, None)) and (target := entry.target()) is not None
    ]
    if len(found) > 1:
        found.sort(key=lambda each: (each[0].distance > 0, each[0].run != run))
    return found


def find_or_make(identifier: bytes, make: Callable[[], Any], whole: bool) -> Any:
    """The definition with this id, for a payload that says nothing more of where it is from."""
    options = {} if whole else current_options()
    is_apart = options.get("isolate")
    if identifier in options.get("twins", ()):
        return options["twins"][identifier]
    with lock:
        for entry, found in () if is_apart else candidates(identifier, None):
            if entry.distance == 0 or (
                identifier not in options.get("renew", ()) and options.get("may_reuse", id)(found)
            ):
                entry.is_contested = not entry.is_whole
                return found
        made = make()
        identity = Identity(made, identifier, 1)
        identity.is_whole = whole
        if not is_apart:
            enlist(identity)
        return made


def keep(obj: object, size: int = 0) -> None:
    """Keep a received class alive until many others, or much data, have come after it."""
    _kept[id(obj)] = _kept.pop(id(obj), (obj, size))
    if len(_kept) > MOST_KEPT:
        del _kept[next(iter(_kept))]
    if size > MOST_KEPT_BYTES // MOST_KEPT:
        total = size
        for key, (_, each) in list(_kept.items())[-2::-1]:
            total += each
            if total > MOST_KEPT_BYTES and each > MOST_KEPT_BYTES // MOST_KEPT:
                del _kept[key]


def forget(obj: object) -> None:
    """The next load that names its id makes a definition of its own."""
    with lock:
        if (identity := identity_of(obj)) is not None:
            _drop(identity, by_address)
            _kept.pop(id(obj), None)
            for scope in filter(None, identity.spaces.values()) if identity.home is None else ():
                _drop(scope, scopes)


def forget_received() -> None:
    """Later loads make classes of their own, and change none that earlier ones made."""
    with lock:
        for identity in list(by_address.values()):
            if identity.home is None:
                forget(identity.target())
        for scope in list(scopes.values()):
            if scope.distance:
                _drop(scope, scopes)
