"""Check a file, and leave its arrays on disk until something wants them."""

from __future__ import annotations

import tempfile
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any

from . import mapping
from .allocation import is_on_disk
from .layout import ALIGNMENT, MEMORY
from .reader import Keep, Reader

# Fewer bytes of arrays than this are simply read.
SMALLEST_STAGED = 16 << 20

Staged = tuple[bytes, list[Any], mapping.Mapping | None]


def staged(file: Any, reader: Reader) -> Staged:
    """The stream, the buffers, and the map that those of arrays are on, if there is one."""
    size = sum(size for size, kind in reader.entries if kind == MEMORY)
    if mapping.IS_AVAILABLE and size >= SMALLEST_STAGED:
        # The next way may work where one does not. An error in reading `file` will come again.
        if is_on_disk(file) and not reader.is_compressed:
            with suppress(OSError):
                return _in_place(file, reader)
        with suppress(OSError):
            return _spooled(reader)
    return *reader.parts(), None


def _in_place(file: Any, reader: Reader) -> Staged:
    def keep(start: int, blocks: Iterator[bytes]) -> int:
        deque(blocks, 0)
        return start

    made = mapping.Mapping(file.fileno())  # First, so that what is checked is what is mapped.
    try:
        return _on_map(reader, keep, lambda: made)
    except BaseException:
        made.let_go()
        raise


def _spooled(reader: Reader) -> Staged:
    with tempfile.TemporaryFile() as spool:

        def keep(_: int, blocks: Iterator[bytes]) -> int:
            spool.write(bytes(-spool.tell() % ALIGNMENT))
            start = spool.tell()
            spool.writelines(blocks)
            return start

        def finish() -> mapping.Mapping:
            spool.flush()
            return mapping.Mapping(spool.fileno(), is_private=True)

        return _on_map(reader, keep, finish)


def _on_map(reader: Reader, keep: Keep, make: Callable[[], mapping.Mapping]) -> Staged:
    stream, places = reader.parts(keep=keep)
    made, entries = make(), zip(places, reader.entries, strict=True)
    buffers = [made.lend(at, size) if kind == MEMORY else at for at, (size, kind) in entries]
    return stream, buffers, made
