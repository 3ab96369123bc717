"""Which objects a list holds, read all at once from the list's own memory."""

from __future__ import annotations

from array import array
from functools import cache
from typing import Any

from xxhash import xxh3_128_digest

_WORD = tuple.__itemsize__


def digest_of_addresses(items: list[Any]) -> bytes:
    """No other thread may hold `items`. It means something only while the objects are alive."""
    return xxh3_128_digest(_in_place(items) if can_read_lists() else array("Q", map(id, items)))


def _in_place(items: list[Any]) -> Any:
    import ctypes

    # A list ends with the address of its items, and the room that it has for them.
    start = ctypes.c_size_t.from_address(id(items) + list.__basicsize__ - 2 * _WORD).value
    return (ctypes.c_size_t * len(items)).from_address(start) if items else b""


@cache
def can_read_lists() -> bool:
    try:
        import ctypes
    except ImportError:
        return False
    sample = [None] * 7
    # The room is checked first: reading through a wrong address could crash.
    room = ctypes.c_size_t.from_address(id(sample) + list.__basicsize__ - _WORD).value
    return room == len(sample) and list(_in_place(sample)) == [id(None)] * len(sample)
