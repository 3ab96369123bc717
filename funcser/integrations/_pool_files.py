"""A pool's queue gives a call to any worker, so the pieces that calls share wait in files."""

from __future__ import annotations

import os
import shutil
import tempfile
import weakref
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from .._errors import DeserializeError
from ._pieces import LARGE, Piece, Recent, filled, received


class _Temporary:
    """A path that is removed once nothing holds this, by the process that made it."""

    def __init__(self, path: str, remove: Callable[[str], None], folder: object = None) -> None:
        self.path, self._folder = path, folder
        weakref.finalize(self, _remove, remove, path, os.getpid())


def _remove(remove: Callable[[str], None], path: str, owner: int) -> None:
    if os.getpid() == owner:
        with suppress(OSError):
            remove(path)


class Files:
    def __init__(self) -> None:
        # By key: its file, or False if it has been seen only once.
        self._files = Recent()
        self._folder: _Temporary | None = None
        self._count = 0

    def message(self, pieces: list[Piece]) -> tuple[list[Any], list[object], int]:
        """What to send, what to hold until the call is over, and the bytes that are new."""
        with self._files.lock:
            size = sum(len(data) for key, data in pieces if not (key and self._files.get(key)))
            files = [self._file(*piece) if piece.key else None for piece in pieces]
        sent = [
            (key, None, file.path) if file else (None, bytes(data), "")
            for (key, data), file in zip(pieces, files, strict=True)
        ]
        return sent, list(files), size

    def _file(self, key: Any, data: Any) -> _Temporary | None:
        file: _Temporary | None = self._files.get(key)
        if file and not os.path.exists(file.path):  # Something has cleaned the folder.
            file = self._folder = None
        # Many small functions are sent just once, and are not worth a file.
        if not file and (file is not None or len(data) >= LARGE):
            with suppress(OSError):  # The queue can always carry it.
                file = self._write(data)
        self._files.put(key, file or False, len(data) if file else 0)
        return file or None

    def _write(self, data: Any) -> _Temporary:
        if self._folder is None:
            self._folder = _Temporary(tempfile.mkdtemp(prefix="funcser-"), shutil.rmtree)
        self._count += 1
        file = _Temporary(
            os.path.join(self._folder.path, str(self._count)), os.remove, self._folder
        )
        with open(file.path, "wb") as stream:
            stream.write(data)
        return file

    def clear(self) -> None:
        """Calls that are not over yet keep their own files."""
        self._files.clear()
        self._folder = None


def payload_of(message: list[Any]) -> bytes:
    """In a worker: the stream, with each piece that it has not had before read from its file."""
    parts = []
    for (key, data), (_, _, path) in zip(filled(m[:2] for m in message), message, strict=True):
        if key is not None and data is None:
            try:
                with open(path, "rb") as file:
                    received.put(key, data := file.read(), len(data))
            except OSError as error:
                raise DeserializeError(f"the pool's temporary file is gone: {error}") from error
        parts.append(data)
    return b"".join(parts)
