"""One loop over a dataset."""

from __future__ import annotations

import os
import threading
from collections.abc import Iterator
from typing import TYPE_CHECKING, Any

from . import _torch
from ._batches import Batches, epoch_batches
from ._cursor import Cursor
from ._position import Position

if TYPE_CHECKING:
    from ._dataset import ChunkDataset


class EpochIterator(Iterator[Any]):
    """Delivers batches until the dataset leaves the epoch that the first one was in.

    The position belongs to the dataset. All that is held here is work done ahead, which can be
    dropped at any time: after an error, a fork, or a move of the position. That is why this is
    no generator, which would be over after its first exception.
    """

    def __init__(self, dataset: ChunkDataset) -> None:
        self._dataset = dataset
        self._batches: Batches | None = None
        self._position: Position | None = None
        self._over = False
        self._lock = threading.RLock()
        self._pid = os.getpid()
        # A StatefulDataLoader takes a worker's state before it asks for a batch.
        self._begun = _torch.worker_share() is not None
        if self._begun:
            dataset._cursor_here().begin()

    def __next__(self) -> Any:
        if self._pid != os.getpid():
            self._pid, self._lock, self._batches = os.getpid(), threading.RLock(), None
        cursor = self._dataset._cursor_here()
        with self._lock:
            try:
                step = self._step(cursor)
            except BaseException:
                cursor.interrupted()
                self._drop_work()
                raise
            if step is None:
                self.close()
                raise StopIteration
            return step[0]

    def _step(self, cursor: Cursor) -> tuple[Any, Position] | None:
        if not self._begun and not self._over:
            cursor.begin()
            self._begun = True
        while not self._over:
            position = cursor.next_for(self._position)
            if self._position is not None and position.epoch != self._position.epoch:
                break
            if self._batches is None or position is not self._position:
                self._drop_work()
                self._batches = epoch_batches(self._dataset._options, position)
            step = next(self._batches, None)
            if step is None and cursor.finish(position):
                break
            if step is not None and cursor.advance(position, step[1]):
                self._position = step[1]
                return step
            self._drop_work()
        return None

    def close(self) -> None:
        """End this loop and its threads now. The dataset keeps its position."""
        with self._lock:
            self._over = True
            self._drop_work()

    def _drop_work(self) -> None:
        batches, self._batches = self._batches, None
        if batches is not None:
            batches.close()

    def __reduce__(self) -> tuple[Any, ...]:
        own = self._position
        over = self._over or (own is not None and own.epoch != self._dataset.epoch)
        return iter, (() if over else self._dataset,)
