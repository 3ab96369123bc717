"""The other ranks of a torch.distributed job, reached through its key-value store.

A script may save on some ranks only, so no collective operation is ever used: it would hang. Here
the first rank to reach a question answers it for all, and every wait has an end.
"""

from __future__ import annotations

import os
import sys
import time
import weakref
from collections.abc import Callable
from typing import Any

# How long to wait for a rank that is known to be coming, and for one that only might be.
PATIENCE, GRACE = 10.0, 2.0


class Group:
    """Once the store has gone, with the rank that served it, each rank answers for itself."""

    def __init__(self, world: Any) -> None:
        self._world = weakref.ref(world)
        self.rank: int = world.rank()
        self.size: int = world.size()
        dist = sys.modules["torch.distributed"]
        self._store = dist.distributed_c10d._get_default_store()
        # torchrun may keep one store for all its attempts.
        self._prefix = f"funcser/{os.environ.get('TORCHELASTIC_RESTART_COUNT', 0)}/"
        self._process = os.getpid()

    def _ask(self, default: Any, method: str, key: str, *arguments: Any) -> Any:
        if self._store is None or self._process != os.getpid():
            return default
        key = self._prefix + key.encode(errors="backslashreplace").decode()
        try:
            if method == "get" and not self._store.check([key]):
                return default
            answer = getattr(self._store, method)(key, *arguments)
        except RuntimeError:
            self._store = None
            return default
        return answer.decode() if isinstance(answer, bytes) else answer

    def is_same(self, other: Group) -> bool:
        return self._world() is other._world()

    @property
    def is_reachable(self) -> bool:
        return self._store is not None

    def agree(self, key: str, proposal: str) -> str:
        """What the first rank to ask proposed."""
        return self._ask(proposal, "compare_set", key, "", proposal)  # type: ignore[no-any-return]

    def post(self, key: str, value: str) -> None:
        self._ask(None, "set", key, value)

    def read(self, key: str) -> str | None:
        return self._ask(None, "get", key)  # type: ignore[no-any-return]

    def forget(self, key: str) -> None:
        self._ask(None, "delete_key", key)

    def count(self, key: str) -> int:
        """How often this rank has been here, this time included; 0 if that is not known."""
        return self._ask(0, "add", f"{key} by {self.rank}", 1)  # type: ignore[no-any-return]

    def enter(self, key: str) -> None:
        self._ask(None, "append", key, f"{self.rank} ")

    def entered(self, key: str) -> set[int]:
        return set(map(int, (self.read(key) or "").split()))

    def collectives(self) -> int:
        """How many this rank has taken part in. Ranks at one point of a script agree on it."""
        try:
            return int(self._world()._get_sequence_number_for_group())  # type: ignore[union-attr]
        except (AttributeError, RuntimeError):  # Not every backend counts them.
            return 0

    def wait(self, is_over: Callable[[], object], seconds: float) -> None:
        end, pause = time.monotonic() + seconds, 0.001
        while not is_over() and self.is_reachable and time.monotonic() < end:
            time.sleep(pause)
            pause = min(2 * pause, 0.05)


def current_group() -> Group | None:
    """None unless this process is one of several ranks."""
    dist = sys.modules.get("torch.distributed")
    if dist is None or not dist.is_available() or not dist.is_initialized():
        return None
    return Group(dist.group.WORLD) if dist.get_world_size() > 1 else None


def patience(started: float) -> float:
    """How long to wait for another rank to do what this one has done since `started`."""
    return PATIENCE + 5 * (time.monotonic() - started)
