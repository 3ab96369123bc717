"""Tell a deep graph from hooks that make new objects for ever."""

from __future__ import annotations

import gc

from .._python.hidden import all_objects
from .errors import CopyError

_LONGEST_RUN = 10_000
_CONTAINERS = (tuple, list, dict, set, frozenset)


class EndlessGuard:
    """A real path keeps meeting objects that existed before the guard did."""

    def __init__(self) -> None:
        self._existing = set(map(id, all_objects()))
        self._limit = _LONGEST_RUN + gc.get_freeze_count()
        # For each object on the path: its depth, and how many new ones end with it.
        self._path = [(-1, 0)]

    def check(self, depth: int, obj: object) -> None:
        if type(obj) in _CONTAINERS:
            return  # The collector does not list them all.
        path = self._path
        while path[-1][0] >= depth:
            path.pop()
        run = 0 if id(obj) in self._existing else path[-1][1] + 1
        path.append((depth, run))
        if run > self._limit:
            raise CopyError(
                "copying it keeps leading to new objects.",
                remedy="Check its __deepcopy__, __reduce__, __getstate__ and __getattr__.",
            )
