"""Keep what an `lru_cache` holds from one task to the next, though each brings its own function."""

from __future__ import annotations

import threading
from functools import _lru_cache_wrapper
from types import CellType, CodeType, FrameType, FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakKeyDictionary

from .._code.records import describe_code
from .._python import referents
from . import identity as identities
from .options import current_options
from .stdlib import cached

_MOST_KEPT = 256
# By id: the types of what holds nothing, and of what only leads to other objects.
_ATOMS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes)))
_LINKS = frozenset(
    map(id, (tuple, frozenset, CellType, FunctionType, MethodType, _lru_cache_wrapper))
)

# Each cache's name. With it, if the cache is only being passed on, its sender's state.
names: WeakKeyDictionary[Any, tuple[bytes, Any]] = WeakKeyDictionary()
_kept: dict[bytes, Kept] = {}


class Kept:
    """A miss calls the function that this thread loaded last, which has its task's globals."""

    def __init__(self, state: object, maxsize: int | None, typed: bool) -> None:
        self.state, self._thread = state, threading.local()
        # By id, the objects that a result holds and that the function's variables held too.
        self.shared: dict[int, Any] = {}
        self.latest: Any = None
        self.wrapper = cached(self._miss, maxsize, typed)

    def use(self, function: Any) -> None:
        self.latest = self._thread.function = function
        self._thread.reached = None

    def _miss(self, /, *args: Any, **keywords: Any) -> Any:
        thread = self._thread
        function = getattr(thread, "function", self.latest)
        result = function(*args, **keywords)
        if id(type(result)) not in _ATOMS and (held := objects_in(result)):
            if getattr(thread, "reached", None) is None:
                thread.reached = objects_in(function)
            self.shared.update({key: held[key] for key in held.keys() & thread.reached.keys()})
        return result


def objects_in(root: object) -> dict[int, Any]:
    """By id, the data with an identity that `root` leads to, other than through a class."""
    seen: dict[int, Any] = {}
    pending: list[Any] = [root]
    while pending:
        obj = pending.pop()
        kind = type(obj)
        if id(kind) in _ATOMS or id(obj) in seen or issubclass(kind, (type, CodeType, FrameType)):
            continue
        if issubclass(kind, ModuleType):
            continue
        seen[id(obj)] = obj
        if kind is _lru_cache_wrapper:
            pending.append(vars(obj).get("__wrapped__"))
        elif kind is not FunctionType:
            parts = referents(obj)
            pending += () if _ATOMS.issuperset(map(id, map(type, parts))) else parts
        elif obj.__globals__.get("__spec__") is None or obj.__module__ == "__main__":
            pending += map(obj.__globals__.get, describe_code(obj.__code__, obj).globals)
            pending += obj.__closure__, obj.__defaults__, *(obj.__kwdefaults__ or {}).values()
    return {key: obj for key, obj in seen.items() if id(type(obj)) not in _LINKS}


def kept_cache(name: bytes, state: object, function: Any, maxsize: int | None, typed: bool) -> Any:
    """`state` stands for all that the function reached when it was saved."""
    options = current_options()
    if options.get("isolate"):
        wrapper = cached(function, maxsize, typed)
        if options.get("relay"):
            names[wrapper] = name, state
        return wrapper
    with identities.lock:
        kept = _kept.pop(name, None)
        if kept is None or kept.state != state:
            kept = Kept(state, maxsize, typed)
        _kept[name] = kept
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
        if kept.shared:
            options.setdefault("caches", []).append((kept, function, kept.latest))
        kept.use(function)
    return kept.wrapper
