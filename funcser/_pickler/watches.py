"""Tell whether plain data has changed, in much less time than it takes to pickle it."""

from __future__ import annotations

from collections.abc import Iterator
from itertools import chain
from typing import Any

from .._kinds.storage import ATOMS, CONTAINERS
from .._python import referents
from .._python.addresses import digest_of_addresses

_LONG = 256


class Watch:
    """For built-in containers of numbers and strings. It keeps all that they held alive.

    Nothing has changed if each mutable container still holds the very same objects.
    """

    def __init__(self, mutable: dict[int, Any]) -> None:
        self.mutable = mutable
        self._long = [each for each in mutable.values() if type(each) is list and len(each) > _LONG]
        long = set(map(id, self._long))
        self._others = [each for key, each in mutable.items() if key not in long]
        self._dicts = [each for each in self._others if type(each) is dict]
        self._held = list(self._contents())
        self._digests = list(map(digest_of_addresses, self._held))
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
        yield from map(list.copy, self._long)
        yield referents(*self._others)
        # The collector is not shown keys that are all strings.
        yield list(chain.from_iterable(self._dicts))

    def is_unchanged(self) -> bool:
        is_same_size = self._sizes == list(map(len, self._others))
        return is_same_size and self._digests == list(map(digest_of_addresses, self._contents()))
