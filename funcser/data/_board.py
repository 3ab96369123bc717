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

    def __reduce__(self) -> tuple[Any, ...]:
        return Board, ()


if sys.platform == "win32":
    SharedBoard = Board
else:
    import fcntl

    class SharedBoard(Board):
        """JSON in a file with no name, so a kill leaves neither a file nor a held lock."""

        def __init__(self, duplicate: Any = None) -> None:
            super().__init__()
            self._descriptor = _nameless_file() if duplicate is None else duplicate.detach()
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

        def __reduce__(self) -> tuple[Any, ...]:
            from multiprocessing.reduction import DupFd

            return SharedBoard, (DupFd(self._descriptor),)


def forked(board: Board) -> None:
    """The thread that held the lock is not in the child."""
    board._lock = threading.RLock()


def _nameless_file() -> int:
    import tempfile

    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
