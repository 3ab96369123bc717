"""Replace a host's functions for as long as some `setup` call wants it."""

from __future__ import annotations

import threading
from collections.abc import Callable, Iterable
from typing import Any

from .._policy.policy import DEFAULT, Policy

# A namespace, a name in it, the host's own value and ours.
Swap = tuple[dict[str, Any], str, Any, Any]


class Patch:
    def __init__(self, swaps: Callable[[], Iterable[Swap]]) -> None:
        self._swaps = swaps
        self._holders: dict[str, Policy | None] = {}
        self._lock = threading.RLock()
        # That of the latest holder that has one.
        self.policy = DEFAULT

    def hold(self, holder: str, policy: Policy | None = None) -> None:
        with self._lock:
            self._holders[holder] = policy
            self._settle()

    def release(self, holder: str) -> None:
        with self._lock:
            self._holders.pop(holder, None)
            self._settle()

    def is_held_only_by(self, holder: str) -> bool:
        return len(self._holders) == 1 and holder in self._holders

    def _settle(self) -> None:
        self.policy = [DEFAULT, *filter(None, self._holders.values())][-1]
        for space, name, theirs, ours in self._swaps():
            if space.get(name) is theirs or space.get(name) is ours:
                space[name] = ours if self._holders else theirs


class Setup:
    """What `setup` returns. `undo` it, or use it in a `with` statement."""

    def __init__(self, undo: Callable[[], Any]) -> None:
        self._undo = undo

    def undo(self) -> Any:
        """Give the host its own pickler back. Await this if `setup` had to be awaited."""
        return self._undo()

    def __enter__(self) -> Setup:
        return self

    def __exit__(self, *exception: object) -> None:
        self.undo()

    async def __aenter__(self) -> Setup:
        return self

    async def __aexit__(self, *exception: object) -> None:
        await self.undo()
