"""Tell a deep graph from a `__reduce__` that makes new objects for ever."""

from __future__ import annotations

from .._errors import SerializeError
from .._policy.engine import describe
from .._python import all_objects

_FIRST_CHECK = 20_000
_ALLOWANCE = 200_000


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
