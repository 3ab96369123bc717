"""Writable, aligned memory for the buffers that a load hands to arrays."""

from __future__ import annotations

import io
import mmap
import os
import sys
from contextlib import suppress
from typing import Any

from .layout import ALIGNMENT

_SMALLEST_MAP = 4 << 20
# Without it Linux refuses a private map that is larger than memory. Named only from 3.13.
NO_RESERVE = getattr(mmap, "MAP_NORESERVE", 0x4000 if sys.platform == "linux" else 0)


def allocate(size: int) -> memoryview:
    if size < _SMALLEST_MAP:
        from ctypes import addressof, c_char

        spare = bytearray(size + ALIGNMENT)
        start = -addressof(c_char.from_buffer(spare)) % ALIGNMENT
        return memoryview(spare)[start : start + size]
    # Unlike a bytearray, fresh pages need no pass to clear them.
    try:
        pages = mmap.mmap(-1, size, access=mmap.ACCESS_COPY)
    except (OSError, OverflowError):
        raise MemoryError from None
    with suppress(AttributeError, OSError):
        pages.madvise(mmap.MADV_HUGEPAGE)
    return memoryview(pages)


def is_on_disk(file: Any) -> bool:
    # A file that decompresses has a descriptor too, but of other bytes.
    return isinstance(getattr(file, "raw", file), io.FileIO)


def map_file(file: Any) -> memoryview | None:
    """The whole file, copied page by page as it is written to; None if it cannot be mapped."""
    if not is_on_disk(file):
        return None
    position = os.lseek(file.fileno(), 0, os.SEEK_CUR)
    try:
        if NO_RESERVE:
            return memoryview(mmap.mmap(file.fileno(), 0, mmap.MAP_PRIVATE | NO_RESERVE))
        return memoryview(mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_COPY))
    except (OSError, ValueError):
        return None
    finally:
        os.lseek(file.fileno(), position, os.SEEK_SET)  # Mapping moves it, on Windows.
