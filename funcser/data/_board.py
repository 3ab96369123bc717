"""A small dict that a process shares with the children it starts."""

from __future__ import annotations

import json
import os
import sys
import threading
import weakref
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any


class Board:
    """The dict of one process only: what a worker uses when it has no link to a parent."""

    def __init__(self) -> None:
        self._notes: dict[str, Any] = {}
        self._lock = threading.RLock()

    @contextmanager
    def open(self) -> Iterator[dict[str, Any]]:
        """The dict, to read and change while nobody else does."""
        with self._lock:
            yield self._notes

    def after_fork(self) -> None:
        # The thread that held the lock is not in the child.
        self._lock = threading.RLock()

    def for_spawned_child(self) -> Any:
        """What to pickle, so that the process now being spawned loads it as this board."""
        return _Call(Board)


class _Call:
    def __init__(self, function: Any, *arguments: Any) -> None:
        self._value = function, arguments

    def __reduce__(self) -> tuple[Any, ...]:
        return self._value


if sys.platform == "win32":
    SharedBoard = Board
else:
    import fcntl

    class SharedBoard(Board):
        """JSON in a file with no name, so a kill leaves neither a file nor a held lock."""

        def __init__(self, inherited: Any = None) -> None:
            super().__init__()
            self._descriptor = _nameless_file() if inherited is None else os.dup(inherited.detach())
            weakref.finalize(self, os.close, self._descriptor).atexit = False

        @contextmanager
        def open(self) -> Iterator[dict[str, Any]]:
            with self._lock:
                fcntl.lockf(self._descriptor, fcntl.LOCK_EX)
                try:
                    size = os.fstat(self._descriptor).st_size
                    before = os.pread(self._descriptor, size, 0)
                    notes = json.loads(before or b"{}")
                    yield notes
                    # Padded, not truncated: one call replaces it all.
                    after = json.dumps(notes).encode().ljust(size)
                    if after != before:
                        os.pwrite(self._descriptor, after, 0)
                finally:
                    fcntl.lockf(self._descriptor, fcntl.LOCK_UN)

        def for_spawned_child(self) -> Any:
            from multiprocessing.reduction import DupFd

            return _Call(SharedBoard, DupFd(self._descriptor))


def _nameless_file() -> int:
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
