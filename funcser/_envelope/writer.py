"""Lay contents out in the sealed format, in one pass and without seeking."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Iterator

from .._types import Any
from .contents import Contents, pieces_of
from .digests import Digests
from .layout import (
    ALIGNMENT,
    BLOCK_PREFIX,
    BLOCK_SIZE,
    ENTRY,
    SHARED,
    SHARES,
    SIGNED,
    ZSTD,
    pack_header,
)


class Writer:
    """`write` must be done with its argument when it returns."""

    def __init__(
        self,
        write: Callable[[Any], object],
        key: bytes | None = None,
        compress: Callable[[Any], bytes] | None = None,
        advance: Callable[[int], object] | None = None,
    ) -> None:
        self._write, self._compress, self._advance = write, compress, advance
        self._flags = (SIGNED if key else 0) | (ZSTD if compress else 0)
        self._digests, self._position = Digests(key), 0

    def seal(self, contents: Contents) -> None:
        table = b"".join([ENTRY.pack(each.nbytes, kind) for kind, each in contents.buffers])
        stream_size = sum(map(len, contents.chunks))
        shares = SHARES * any(kind == SHARED for kind, _ in contents.buffers)
        header = pack_header(self._flags | shares, contents.manifest, table, stream_size)
        self._put(header + contents.manifest + table)
        self._section(contents.chunks)
        if contents.buffers:
            self._put(self._digests.checksum())
        for _, memory in contents.buffers:
            if self._compress is None:
                self._put(bytes(-self._position % ALIGNMENT))
            self._section(pieces_of(memory))
        self._put(self._digests.signature())
        self._put(self._digests.checksum())

    def _section(self, chunks: Iterable[Any]) -> None:
        for block in _blocks(chunks):
            if self._compress is None:
                self._put(block)
            else:
                frame = self._compress(block)
                self._put(BLOCK_PREFIX.pack(len(frame)) + frame)
            if self._advance is not None:
                self._advance(len(block))

    def _put(self, data: bytes) -> None:
        if data:
            self._digests.update(data)
            self._write(data)
            self._position += len(data)


def _blocks(chunks: Iterable[Any]) -> Iterator[bytes]:
    # Each block is a copy, so the checksum is of what was written even if another thread
    # is changing the array. It stays in the processor's cache, and costs little.
    pieces: list[memoryview] = []
    room = BLOCK_SIZE
    for chunk in chunks:
        rest = memoryview(chunk)
        while len(rest) >= room:
            yield b"".join([*pieces, rest[:room]])
            pieces, room, rest = [], BLOCK_SIZE, rest[room:]
        pieces.append(rest)
        room -= len(rest)
    if room < BLOCK_SIZE:
        yield b"".join(pieces)
