"""The memo of a `Pickler` that makes many dumps.

A dump that takes a second pass must forget the first, and the C pickler's memo can only be copied
or replaced whole. So it moves to a dict, and the iterative writer makes the next dumps, until
these have cost about as much as moving it back does.
"""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from itertools import repeat

from .._types import Any

# A `persistent_id` that gives None for everything.
NO_IDS = partial(next, repeat(None))
# How many entries can be moved there and back while the iterative writer writes one object.
_ENTRIES_PER_OBJECT = 4
_FEWEST_OBJECTS = 25


class Outgrown(BaseException):
    """The C pickler would now be the quicker. No handler of a save's errors may take it."""


class OpenMemo:
    def __init__(self, entries: dict[int, tuple[int, Any]]) -> None:
        self.entries = entries
        # The C pickler gave so many, in no order. Later ones are in the order of their numbers.
        self._unordered = len(entries)
        # How many objects the iterative writer has met since a pass was last forgotten.
        self._met = 0
        self._is_outgrown = False

    def rewind(self, marker: object, keep_marker: bool) -> None:
        """Forget what came after `marker`."""
        size = len(self.entries)
        end = self.entries[id(marker)][0] + keep_marker if id(marker) in self.entries else 0
        if end < self._unordered:
            self.entries = {key: entry for key, entry in self.entries.items() if entry[0] < end}
            self._unordered = len(self.entries)
        while len(self.entries) > end:
            self.entries.popitem()
        if len(self.entries) < size:
            self._met = size - len(self.entries)

    def is_worth_keeping(self) -> bool:
        allowed = len(self.entries) // _ENTRIES_PER_OBJECT
        return not self._is_outgrown and self._met + _FEWEST_OBJECTS < allowed

    def counting(self, ask: Callable[[Any], Any] | None) -> Callable[[Any], Any]:
        """A `persistent_id` that answers as `ask` does, or raises `Outgrown`."""
        allowed = len(self.entries) // _ENTRIES_PER_OBJECT

        def count(obj: object) -> Any:
            self._met += 1
            if self._met > allowed:
                self._is_outgrown = True
                raise Outgrown
            return ask(obj) if ask else None

        return count
