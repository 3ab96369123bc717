"""A stream that can be read a second time, where its file allows, without disturbing the load."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from io import BytesIO
from typing import Any

_WINDOW = 1 << 20


class Source:
    """`origin` is bytes-like, or a file and where the stream starts in it, or None."""

    def __init__(self, origin: Any) -> None:
        self._origin = origin

    @contextmanager
    def again(self) -> Iterator[Any]:
        """The stream from its start; None if it cannot be had."""
        if type(self._origin) is not tuple:
            yield None if self._origin is None else BytesIO(self._origin)
            return
        file, start = self._origin
        try:
            position = file.tell()
            file.seek(start)
        except (AttributeError, OSError, ValueError):
            yield None
            return
        try:
            yield file
        finally:
            file.seek(position)

    def protocol(self) -> int:
        if type(self._origin) is bytes:
            head = self._origin[:2]
        else:
            with self.again() as file:
                head = file.read(2) if file else b""
        return head[1] if len(head) == 2 and head[0] == 0x80 else 0

    def sample(self) -> Any:
        """All of the stream that is in memory, or the part of a file around what is being read."""
        if type(self._origin) is not tuple:
            return b"" if self._origin is None else self._origin
        position = self._origin[0].tell()
        with self.again() as file:
            if file is None:
                return b""
            file.seek(max(self._origin[1], position - _WINDOW // 2))
            return file.read(_WINDOW)
