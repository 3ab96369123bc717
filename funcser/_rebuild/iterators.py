"""Rebuild an iterator over the very container that it was over, even if that is still loading."""

from __future__ import annotations

from collections import OrderedDict, deque
from functools import partial
from itertools import islice

from .._types import Any
from .._wire import wire

_BASES: dict[str, Any] = {cls.__name__: cls for cls in (list, deque, dict, OrderedDict)}


@wire
def iterator_at(container: Any, way: tuple[str, str, bool], position: int, size: int) -> Any:
    """`way` names a base class and a view, if any, and says whether it goes backwards."""
    if _BASES[way[0]].__len__(container) == size >= position:
        return opened(container, way, position)
    return LateIterator(container, way, position, size)


@wire
def iterable_of(iterator: Any) -> Any:
    """Gives `iterator` to a constructor or a loop, without a call to its own `__iter__`."""
    return _Iterable(iterator)


class _Iterable:
    def __init__(self, iterator: Any) -> None:
        self._iterator = iterator

    def __iter__(self) -> Any:
        return self._iterator


def opened(container: Any, way: tuple[str, str, bool], position: int) -> Any:
    base, method = _BASES[way[0]], "__reversed__" if way[2] else "__iter__"
    if way[1]:
        iterator = getattr(getattr(base, way[1])(container), method)()
    else:
        iterator = getattr(base, method)(container)
    if base is list:
        iterator.__setstate__(position)
    else:
        deque(islice(iterator, position), 0)
    return iterator


class LateIterator:
    """Makes the real one at its first step, when the container is whole, or has grown again."""

    __slots__ = ("__next__", "arguments", "real")

    def __init__(self, *arguments: Any) -> None:
        self.arguments, self.real, self.__next__ = arguments, None, self._open

    def _open(self) -> Any:
        self.real = opened(*self.arguments[:3])
        self.arguments, self.__next__ = (), partial(next, self.real)
        return next(self.real)

    def __iter__(self) -> LateIterator:
        return self
