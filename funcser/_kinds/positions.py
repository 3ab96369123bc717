"""Move a live iterator to where a saved one stands, so that all who hold it see the change."""

from __future__ import annotations

import itertools
import re
from collections import deque
from collections.abc import Callable
from functools import partial
from operator import length_hint
from typing import Any

from .storage import all_atoms

Move = Callable[[], object]

_OVER_LISTS: tuple[type, ...] = (type(iter([])), type(reversed([])))
_OVER_VALUES = tuple({type(iter(each)) for each in ((), range(0), "", "é", b"")})
_COUNT = re.compile(r"count\((-?\d+)(?:, (-?\d+))?\)")
# About a second's worth.
_MOST_SKIPPED = 10**8


def move_to(saved: Any, live: Any, is_restored_in: Callable[[Any, Any], bool]) -> Move | None:
    """What moves `live`, or None if nothing can. A move may be made twice.

    is_restored_in: pairs a saved list with a live one, and says whether that takes its place.
    """
    cls = type(live)
    if cls is not type(saved) or cls not in (itertools.count, *_OVER_LISTS, *_OVER_VALUES):
        return None
    if cls is itertools.count:
        return partial(_count_up, saved, live) if _steps_between(saved, live) >= 0 else None
    (_, (old,), *position), (_, (new,), *is_going) = saved.__reduce__(), live.__reduce__()
    if not position:
        return partial(deque, live, 0)
    if cls in _OVER_LISTS:
        is_same = is_going and is_restored_in(old, new)
        return partial(live.__setstate__, *position) if is_same else None
    left = length_hint(saved)
    if not 0 <= length_hint(live) - left <= _MOST_SKIPPED:
        return None
    ends = old[len(old) - left :], new[len(new) - left :]
    is_same = (type(old) is not tuple or all_atoms(old + new)) and ends[0] == ends[1]
    return (lambda: _skip(live, length_hint(live) - left)) if is_same else None


def _steps_between(saved: Any, live: Any) -> int:
    """Negative if counting does not lead from one to the other."""
    old, new = (_COUNT.fullmatch(repr(each)) for each in (saved, live))
    if not (old and new) or old[2] != new[2] or new[2] == "0":
        return -1
    steps, rest = divmod(int(old[1]) - int(new[1]), int(new[2] or 1))
    return -1 if rest or steps > _MOST_SKIPPED else steps


def _count_up(saved: Any, live: Any) -> None:
    _skip(live, _steps_between(saved, live))


def _skip(iterator: Any, count: int) -> None:
    next(itertools.islice(iterator, count, count), None)
