"""Keep what an `lru_cache` holds from one task to the next, though each brings its own function."""

from __future__ import annotations

import threading
from typing import Any
from weakref import WeakKeyDictionary

from . import identity as identities
from .options import current_options
from .stdlib import cached

_MOST_KEPT = 256

# Each cache's name. With it, if the cache is only being passed on, its sender's state.
names: WeakKeyDictionary[Any, tuple[bytes, Any]] = WeakKeyDictionary()
_kept: dict[bytes, _Kept] = {}


class _Kept:
    """A miss calls the function that this thread loaded last, which has its task's globals."""

    def __init__(self, state: object, maxsize: int | None, typed: bool) -> None:
        self.state, self._thread = state, threading.local()
        self.wrapper = cached(lambda *args, **kw: self._function()(*args, **kw), maxsize, typed)

    def use(self, function: Any) -> None:
        self._latest = self._thread.function = function

    def _function(self) -> Any:
        return getattr(self._thread, "function", self._latest)


def kept_cache(name: bytes, state: object, function: Any, maxsize: int | None, typed: bool) -> Any:
    """`state` stands for all that the function reached when it was saved."""
    if current_options().get("isolate"):
        wrapper = cached(function, maxsize, typed)
        if current_options().get("relay"):
            names[wrapper] = name, state
        return wrapper
    with identities.lock:
        kept = _kept.pop(name, None)
        if kept is None or kept.state != state:
            kept = _Kept(state, maxsize, typed)
        _kept[name] = kept
        if len(_kept) > _MOST_KEPT:
            del _kept[next(iter(_kept))]
        kept.use(function)
    return kept.wrapper
