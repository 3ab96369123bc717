"""Cut a call's stream into pieces, so that those with its function go to a worker only once.

The function is written first, so its bytes stay the same from call to call until it changes.
"""

from __future__ import annotations

import os
import threading
from collections.abc import Iterable, Iterator
from typing import Any, NamedTuple

from xxhash import xxh3_128_hexdigest

from .._pickler.repeats import Repeats
from .._pickler.writing import write
from .._pickler.written import Written
from .._policy.policy import Policy
from .._python.runtime import free_after_fork

# It follows the function in a stream.
END_OF_FUNCTION = b"end of the function " + os.urandom(8)
# The opcodes that start a chunk hold its length, which counts the arguments too.
_HEADER = 11
# A frame has at most two buffers' worth of small values, so what is larger is one value.
_SMALLEST, LARGE = 1024, 3 << 16
_MOST_PIECES = 1024
MOST_BYTES = 1 << 30


class Piece(NamedTuple):
    """One with a `key` is known by its content. `data` is None if it was left out."""

    key: str | None
    data: Any


class Cutter:
    """Saves calls, one after another, for one pool or cluster."""

    def __init__(self) -> None:
        self._lock = threading.RLock()
        self._repeats: Repeats | None = Repeats()
        # The large bytes objects of the last call, and their keys.
        self._keys: dict[int, tuple[bytes, str]] = {}

    def write(self, root: object, policy: Policy, **options: Any) -> Written:
        if not policy.allow_code or policy.allow is not None:
            return write(root, policy, **options)  # A restricted load refuses what repeats need.
        with self._lock:
            # An object's own hook may submit a call in its turn.
            repeats, self._repeats = self._repeats, None
            try:
                return write(root, policy, repeats=repeats, **options)
            finally:
                self._repeats = repeats
                if repeats is not None:
                    repeats.end_save()

    def cut(self, written: Written) -> list[Piece]:
        """For a tuple of the function, `END_OF_FUNCTION`, and the rest."""
        chunks = written.pieces()
        for position, chunk in enumerate(chunks):
            is_frame = type(chunk) is bytes and len(chunk) < LARGE
            if is_frame and (end := chunk.find(END_OF_FUNCTION)) >= 0:
                start = min(_HEADER, end)
                keys: dict[int, Any] = {}
                head = [*_runs(chunks[:position]), chunk[:start], chunk[start:end]]
                pieces, self._keys = list(self._keyed(head, keys)), keys
                return [*pieces, Piece(None, b"".join([chunk[end:], *chunks[position + 1 :]]))]
        return [Piece(None, written.joined())]

    def _keyed(self, chunks: Iterable[Any], keys: dict[int, Any]) -> Iterator[Piece]:
        for chunk in chunks:
            if len(chunk) < _SMALLEST:
                yield Piece(None, bytes(chunk))
                continue
            known = self._keys.get(id(chunk)) or (chunk, xxh3_128_hexdigest(chunk))
            if type(chunk) is bytes and len(chunk) >= LARGE:
                keys[id(chunk)] = known
            yield Piece(known[1], chunk)


def _runs(chunks: list[Any]) -> Iterator[Any]:
    """Each large chunk as it is, and the frames between them joined."""
    frames: list[Any] = []
    for chunk in chunks:
        if len(chunk) < LARGE:
            frames.append(chunk)
        else:
            yield from (b"".join(frames), chunk)
            frames = []
    yield b"".join(frames)


class Recent:
    """Values by key. The least recently used are dropped, but for the latest few."""

    def __init__(self, most_bytes: int = MOST_BYTES) -> None:
        self._values: dict[str, tuple[Any, int]] = {}
        self._size, self._most_bytes = 0, most_bytes
        self.lock = threading.RLock()

    def __contains__(self, key: object) -> bool:
        return key in self._values

    def get(self, key: str) -> Any:
        with self.lock:
            if key not in self._values:
                return None
            self._values[key] = self._values.pop(key)
            return self._values[key][0]

    def put(self, key: str, value: object, size: int) -> None:
        with self.lock:
            self._size += size - self._values.pop(key, (None, 0))[1]
            self._values[key] = value, size
            while len(self._values) > _MOST_PIECES or self._size - size > self._most_bytes:
                self._size -= self._values.pop(next(iter(self._values)))[1]

    def clear(self) -> None:
        with self.lock:
            self._values.clear()
            self._size = 0


# The pieces that this process was sent.
received = Recent(256 << 20)
free_after_fork(received.lock)


def filled(pieces: Iterable[Piece]) -> list[Piece]:
    """Keep the pieces that came, and fill in those that came earlier."""
    found = []
    for key, data in pieces:
        if key is not None and data is not None:
            received.put(key, data, len(data))
        found.append(Piece(key, received.get(key) if key and data is None else data))
    return found
