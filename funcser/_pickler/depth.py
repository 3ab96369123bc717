"""Deep graphs: stop the C pickler in time, and tell one from an endless `__reduce__`."""

from __future__ import annotations

import pickle
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from itertools import chain, repeat

from .._errors import SerializeError
from .._policy.engine import describe
from .._python import all_objects
from .._python.runtime import recursion_depth
from .._types import Any
from .memos import NO_IDS

_FIRST_CHECK = 20_000
_ALLOWANCE = 200_000
# An object takes the C pickler at most three levels deeper, so it stays under 15,000.
_DEEPEST, _BETWEEN_CHECKS = 12_000, 1000


@contextmanager
def watching_depth(writer: pickle.Pickler) -> Iterator[None]:
    """Raise RecursionError before the C stack overflows, where the recursion limit would not.

    Lowering that limit would affect other threads. `persistent_id` is asked about every object,
    and this one runs Python code only for one in a thousand.
    """
    slot, own = vars(pickle.Pickler)["persistent_id"], getattr(writer, "persistent_id", NO_IDS)
    count = partial(next, chain.from_iterable(iter(_next_stretch, None)))
    slot.__set__(writer, count if own is NO_IDS else partial(_count_and_ask, count, own))
    try:
        yield
    finally:
        slot.__set__(writer, own)  # It cannot be deleted.


def _next_stretch() -> Iterator[None]:
    if recursion_depth() > _DEEPEST:
        raise RecursionError("too deep for the C pickler")
    return repeat(None, _BETWEEN_CHECKS)


def _count_and_ask(count: Callable[[], None], ask: Callable[[Any], Any], obj: object) -> Any:
    count()
    return ask(obj)


class EndlessError(SerializeError):
    def __init__(self, obj: object) -> None:
        super().__init__(
            f"saving {describe(obj)} needs endlessly deep recursion: reducing it keeps leading "
            "to new objects, or back to itself.",
            remedy="Check its __reduce__, __getstate__ and __getattr__.",
        )

    def __reduce__(self) -> tuple[object, ...]:
        return SerializeError, (self.cause,), vars(self)


class DepthGuard:
    """No path through a real graph is longer than the number of objects that exist."""

    def __init__(self) -> None:
        self._limit = _FIRST_CHECK
        self._is_final = False

    def check(self, depth: int, obj: object) -> None:
        if depth > self._limit:
            if self._is_final:
                raise EndlessError(obj)
            self._limit, self._is_final = len(all_objects()) + _ALLOWANCE, True
