"""A checkpoint's arrays between its file and the live program.

They start out on a map of the file. Those that fill a live array are copied piece by piece, and
never take memory of their own. Those that the program keeps are given some when the restore ends.
"""

from __future__ import annotations

import gc
import sys
import weakref
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from typing import Any

from .._envelope.mapping import Mapping
from .._kinds.lookup import families
from .._rebuild import current


class Stage:
    def __init__(self) -> None:
        self.maps: list[Mapping] = []
        # The tensors that have yet to go to a device.
        self.waiting: Any = None
        # Objects that are costly to finish, and how to do so for one that the program keeps.
        self.unfinished: list[tuple[weakref.ref[Any], Callable[[Any], object]]] = []

    def has_read(self, low: int, high: int) -> None:
        for each in self.maps:
            each.has_read(low, high)

    @contextmanager
    def in_use(self, needed: Callable[[], list[Any] | None]) -> Iterator[None]:
        """Let go of the loaded roots before the block ends, or their arrays are kept too.

        needed: the objects that must then be ready for use, or None for all that are left.
        """
        outer, current.stage = getattr(current, "stage", None), self
        try:
            with ExitStack() as stack:
                if self.maps and self.waiting is None and "torch" in sys.modules:
                    self.waiting = families.torch_staging.Waiting()
                if self.waiting is not None:
                    stack.enter_context(self.waiting)
                yield
            self._settle(needed)
        finally:
            current.stage = outer
            self.let_go()

    def let_go(self) -> None:
        """After a failure, which leaves no array that anything needs."""
        while self.maps:
            self.maps.pop().let_go()

    def _settle(self, needed: Callable[[], list[Any] | None]) -> None:
        if self.waiting or self.unfinished or any(each.is_in_use for each in self.maps):
            gc.collect()  # What was loaded may refer to itself.
        objects = needed() if self.waiting or self.unfinished else None
        if self.waiting:
            self.waiting.place(objects)
        self.waiting = self.waiting or None
        while self.maps:
            self.maps[-1].leave_file()
            self.maps.pop()
        kept, unfinished, self.unfinished = set(map(id, objects or ())), self.unfinished, []
        for reference, finish in unfinished:
            if (obj := reference()) is not None and (objects is None or id(obj) in kept):
                finish(obj)
            elif obj is not None:
                self.unfinished.append((reference, finish))
