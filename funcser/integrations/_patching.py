"""Replace a host's functions for as long as some `setup` call wants it."""

from __future__ import annotations

import re
import sys
import threading
from collections.abc import Callable, Iterable
from typing import Any

from .._policy.policy import DEFAULT, Policy

# A namespace, a name in it, the host's own value and ours.
Swap = tuple[dict[str, Any], str, Any, Any]


def require(host: str, oldest: tuple[int, ...]) -> None:
    """Refuse a release of the imported `host` that is laid out in another way than we know."""
    version = str(getattr(sys.modules[host], "__version__", ""))
    numbers = tuple(map(int, re.findall(r"\d+", version)[: len(oldest)]))
    if numbers and numbers[0] and numbers < oldest:
        wanted = ".".join(map(str, oldest))
        raise ImportError(
            f"funcser needs {host} {wanted} or later, and this is {version}: upgrade it"
        )


class Patch:
    def __init__(self, swaps: Callable[[], Iterable[Swap]]) -> None:
        self._swaps = swaps
        self._holders: dict[str, Policy | None] = {}
        self._lock = threading.RLock()
        # That of the latest holder that has one.
        self.policy = DEFAULT

    def hold(self, holder: str, policy: Policy | None = None) -> None:
        with self._lock:
            before = dict(self._holders)
            self._holders[holder] = policy
            try:
                self._settle()
            except BaseException:
                self._holders = before
                raise

    def release(self, holder: str) -> None:
        with self._lock:
            self._holders.pop(holder, None)
            self._settle()

    def is_held(self) -> bool:
        return bool(self._holders)

    def is_held_only_by(self, holder: str) -> bool:
        return len(self._holders) == 1 and holder in self._holders

    def _settle(self) -> None:
        # All are found before any is made, so that a failure leaves the host as it was.
        swaps = list(self._swaps())
        self.policy = [DEFAULT, *filter(None, self._holders.values())][-1]
        for space, name, theirs, ours in swaps:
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
