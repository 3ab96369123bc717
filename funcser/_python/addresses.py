"""Whether a list or a dict still holds the same objects, read from its own memory.

Going through its items would touch each one's reference count, which takes ten times as long.
Without the GIL another thread could free that memory meanwhile, so there it is never read.
"""

from __future__ import annotations

import os
import sys
from functools import cache
from operator import is_
from typing import Any

_WORD = tuple.__itemsize__


def holds_the_same(live: list[Any], held: list[Any]) -> bool:
    """No other thread may change `held`."""
    if len(live) != len(held) or not can_read_lists():
        return len(live) == len(held) and all(map(is_, live, held))
    return not _compare(live, held)


def _compare(live: list[Any], held: list[Any]) -> int:
    import ctypes

    # A list ends with the address of its items, and the room that it has for them.
    offset = list.__basicsize__ - 2 * _WORD
    starts = [[ctypes.c_void_p.from_address(id(each) + offset)] for each in (live, held)]
    # No bytecode runs from `len` to the end of `memcmp`, so no thread can resize the list.
    sizes = map(_WORD.__mul__, map(min, map(len, [live]), [len(held)]))
    return sum(map(_memcmp(), *starts, sizes))


@cache
def _memcmp() -> Any:
    import ctypes

    signature = ctypes.PYFUNCTYPE(ctypes.c_int, ctypes.c_void_p, ctypes.c_void_p, ctypes.c_size_t)
    return signature(("memcmp", ctypes.PyDLL("msvcrt" if os.name == "nt" else None)))


@cache
def can_read_lists() -> bool:
    sample = [None] * 7
    try:
        # The room is checked first: reading through a wrong address could crash.
        if not _has_gil() or _word_at(id(sample) + list.__basicsize__ - _WORD) != len(sample):
            return False
        return not _compare(sample, sample.copy()) and bool(_compare(sample, [*sample[1:], 0]))
    except (ImportError, OSError, AttributeError):
        return False


def version_of(table: dict[Any, Any]) -> int:
    """A number that each write to the dict changes, if `dicts_have_versions`."""
    return _word_at(id(table) + object.__basicsize__ + _WORD)


@cache
def dicts_have_versions() -> bool:
    """They do until Python 3.13."""
    if _WORD != 8 or not can_read_lists():
        return False
    sample, seen = {0: 0}, set()
    for sample[0] in range(1, 4):
        seen.add(version_of(sample))
    return len(seen) == 3


def _word_at(address: int) -> int:
    import ctypes

    return ctypes.c_size_t.from_address(address).value


def _has_gil() -> bool:
    return bool(getattr(sys, "_is_gil_enabled", lambda: True)())
