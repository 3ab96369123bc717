"""What a host remembers between the calls that it saves, so as not to do the same work again."""

from __future__ import annotations

import os
import pickle
from collections.abc import Callable, Collection
from functools import _lru_cache_wrapper
from typing import TYPE_CHECKING, Any

from .._kinds.kind import Reduction
from .._kinds.steps import Step
from .._kinds.storage import CONTAINERS
from .._python import referents
from .._rebuild import caches
from .._rebuild.stdlib import cached
from .stamps import Stamps
from .watches import Watch

if TYPE_CHECKING:
    from .session import Digested, Session

_MANY_ITEMS, _LOOKED_AT = 4096, 256
_MOST_VARIABLES, _MOST_BYTES = 64, 1 << 30


class _Large:
    """The value of a variable. Without a watch, it holds more than plain data."""

    def __init__(self, value: object) -> None:
        self.value, self.watch = value, Watch.of(value)
        self.digested: Digested | None = None
        self.pickled = b""
        try:
            self.pickled = pickle.dumps(value, 5) if self.watch else b""
        except RecursionError:
            self.watch = None
        self.step = Step(pickle.loads, (self.pickled,))


class Repeats:
    """Large plain data is pickled again only once it has changed, and caches get names.

    One save at a time may use it.
    """

    def __init__(self) -> None:
        # By the variable's module and name, least recently used first.
        self._large: dict[tuple[object, str], _Large] = {}
        self.end_save()

    def end_save(self) -> None:
        # By the id of the value: what this save has checked, and what it must write in line.
        self._checked: dict[int, _Large] = {}
        self._used: dict[int, _Large] = {}
        self._in_line: set[int] = set()

    def with_large_apart(self, owner: object, slots: dict[str, Any]) -> dict[str, Any]:
        """The parts of a definition, with each large value as a pickle of its own."""
        apart = {}
        for name, value in slots.items():
            if name[:1] != "." and id(value) not in self._in_line and _is_large(value):
                large = self._current((getattr(owner, "__module__", None), name), value)
                if large.watch is not None:
                    self._used[id(value)], apart[name] = large, large.step
        return {**slots, **apart} if apart else slots

    def _current(self, variable: tuple[object, str], value: object) -> _Large:
        self._large[variable] = large = self._known(value) or _Large(value)
        self._checked[id(value)] = self._large[variable] = self._large.pop(variable)
        while len(self._large) > _MOST_VARIABLES or (
            len(self._large) > 1 and sum(len(x.pickled) for x in self._large.values()) > _MOST_BYTES
        ):
            del self._large[next(iter(self._large))]
        return large

    def _known(self, value: object) -> _Large | None:
        if id(value) not in self._checked:
            for key, large in list(self._large.items()):
                if large.value is value:
                    if large.watch is None or large.watch.is_unchanged():
                        self._checked[id(value)] = large
                        break
                    del self._large[key]
        return self._checked.get(id(value))

    def digested(self, data: object, digest: Callable[[Any], Digested]) -> Digested:
        large = self._known(data)
        if large is None or large.watch is None:
            return digest(data)
        large.digested = large.digested or digest(data)
        return large.digested

    def is_stale(self, written: Callable[[], Collection[int]]) -> bool:
        """Whether something else holds a part of a large value, which must then go in line."""
        used, self._used = self._used, {}
        groups = [large.watch.mutable.keys() for large in used.values() if large.watch]
        others: Any = written() if groups else ()
        shared = {
            key
            for key, own in zip(used, groups, strict=True)
            if any(each is not own and not own.isdisjoint(each) for each in (others, *groups))
        }
        self._in_line |= shared
        return bool(shared)

    def with_name(self, session: Session, obj: Any, value: Reduction) -> Reduction:
        """Let a reader keep what an `lru_cache` holds, until anything that it reaches changes."""
        if (
            type(obj) is not _lru_cache_wrapper
            or type(value) is not tuple
            or value[0] is not cached
        ):
            return value
        name, state = caches.names.get(obj) or caches.names.setdefault(obj, (os.urandom(8), None))
        if state is None:
            node = Stamps().of(session, obj.__wrapped__)
            state = node.digest, node.addresses
        return caches.kept_cache, (name, state, *value[1]), *value[2:]


def _is_large(value: Any) -> bool:
    """A guess, from the first few containers."""
    pending, count = [value], 0
    for each in pending:
        if id(type(each)) in CONTAINERS:
            count += len(each)
            if count >= _MANY_ITEMS:
                return True
            if len(pending) < _LOOKED_AT:
                inner = [part for part in referents(each) if id(type(part)) in CONTAINERS]
                pending += inner[:_LOOKED_AT]
    return False
