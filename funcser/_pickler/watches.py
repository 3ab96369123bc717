"""Tell whether plain data has changed, in much less time than it takes to pickle it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from .._kinds.storage import ATOMS, CONTAINERS
from .._python import referents
from .._python.addresses import dicts_have_versions, holds_the_same, version_of

_LONG = 256


class Watch:
    """For built-in containers of numbers and strings. It keeps all that they held alive.

    Nothing has changed if each mutable container still holds the very same objects.
    """

    def __init__(self, mutable: dict[int, Any]) -> None:
        self.mutable = mutable
        self._long = [each for each in mutable.values() if type(each) is list and len(each) > _LONG]
        tables = [each for each in mutable.values() if type(each) is dict and len(each) > _LONG]
        self._tables = tables if tables and dicts_have_versions() else []
        self._versions = list(map(version_of, self._tables))
        long = set(map(id, (*self._long, *self._tables)))
        self._others = [each for key, each in mutable.items() if key not in long]
        self._dicts = [each for each in self._others if type(each) is dict]
        self._held = list(map(list.copy, self._contents()))
        self._sizes = list(map(len, self._others))

    @classmethod
    def of(cls, data: object) -> Watch | None:
        """None if `data` holds anything else."""
        found, level = {}, [data]
        while level:
            kinds = set(map(id, map(type, level))) - ATOMS
            if not kinds <= CONTAINERS:
                return None
            new = {id(each): each for each in level if id(type(each)) in kinds} if kinds else {}
            fresh = [each for key, each in new.items() if key not in found]
            found.update(new)
            level = referents(*fresh)
        return cls({k: v for k, v in found.items() if type(v) not in (tuple, frozenset)})

    def _contents(self) -> Iterator[list[Any]]:
        yield from self._long
        yield referents(*self._others)
        # The collector is not shown keys that are all strings.
        yield list(chain.from_iterable(self._dicts))

    def is_unchanged(self) -> bool:
        return (
            self._sizes == list(map(len, self._others))
            and self._versions == list(map(version_of, self._tables))
            and all(map(holds_the_same, self._contents(), self._held))
        )
