"""Open a path, a file object or an fsspec URL, to write a payload or to read one."""

from __future__ import annotations

import errno
import io
import os
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from functools import partial
from typing import IO, Any

from .atomic import SUFFIX, atomic_file, temporary_name, write_error
from .layout import BLOCK_SIZE, HEADER_SIZE, unpack_header
from .reader import MemoryFile

Place = str | os.PathLike[str] | IO[bytes]

_LARGEST_IN_MEMORY = 16 << 20
_ABANDONED_AFTER = 24 * 3600


@contextmanager
def writing(place: Any) -> Iterator[Callable[[bytes], object]]:
    """A function that writes all of its argument."""
    if hasattr(place, "write") and not isinstance(place, os.PathLike):
        _require_binary(place)
        yield partial(_write_all, place) if isinstance(place, io.RawIOBase) else place.write
        if hasattr(place, "flush"):
            place.flush()
        return
    system, path = _locate(place)
    if system is not None:
        opened = _remote_file(system, path)
    elif os.path.exists(path) and not os.path.isfile(path):
        opened = _special_file(path)
    else:
        opened = atomic_file(path)
    with opened as file:
        yield file.write


@contextmanager
def reading(place: Any, *, or_data: bool = False) -> Iterator[Any]:
    """A binary file that can seek. With `or_data`, bytes are a payload itself."""
    with ExitStack() as stack:
        if isinstance(place, bytes | bytearray | memoryview):
            if not or_data:
                raise TypeError("restore takes a path or a file: funcser.deserialize takes bytes")
            yield MemoryFile(place)
            return
        if hasattr(place, "read") and not isinstance(place, os.PathLike):
            _require_binary(place)
            file = place
        else:
            system, path = _locate(place)
            file = stack.enter_context((open if system is None else system.open)(path, "rb"))
        yield file if _can_seek(file) else stack.enter_context(_spooled(file))


def _locate(place: Any) -> tuple[Any, str]:
    """The fsspec file system, or None for the local one, and the path within it."""
    if not isinstance(place, str | bytes | os.PathLike):
        raise TypeError(f"expected a path, a URL or a binary file, not {type(place).__name__}")
    path = os.fsdecode(place)
    if not path:
        raise FileNotFoundError(errno.ENOENT, "the path is empty", path)
    if "://" not in path:
        return None, path
    try:
        from fsspec.core import url_to_fs
    except ImportError:
        raise ImportError("a URL needs fsspec: pip install 'funcser[fsspec]'") from None
    system, inner = url_to_fs(path)
    return None if type(system).__name__ == "LocalFileSystem" else system, inner


@contextmanager
def _special_file(path: str) -> Iterator[Any]:
    """A device or a pipe must not be replaced by a file."""
    try:
        with open(path, "wb") as file:
            yield file
    except (IsADirectoryError, PermissionError):
        raise
    except OSError as error:
        raise write_error(error, path) from error


@contextmanager
def _remote_file(system: Any, path: str) -> Iterator[Any]:
    folder, slash, name = path.rpartition("/")
    temporary = folder + slash + temporary_name(name)
    _clear_remote_leftovers(system, folder)
    try:
        with system.open(temporary, "wb") as file:
            yield file
        system.mv(temporary, path)
    except BaseException as error:
        with suppress(Exception):
            system.rm_file(temporary)
        if isinstance(error, OSError):
            raise write_error(error, path) from error
        raise


def _clear_remote_leftovers(system: Any, folder: str) -> None:
    # There are no locks to tell a live save by, so only age can. Backends fail in their own ways.
    with suppress(Exception):
        for path in system.ls(folder, detail=False):
            is_ours = path.endswith(SUFFIX) and path.rpartition("/")[2].startswith(".")
            if is_ours and time.time() - system.modified(path).timestamp() > _ABANDONED_AFTER:
                system.rm_file(path)


def _write_all(file: Any, data: bytes) -> None:
    rest = memoryview(data)
    while rest:
        count = file.write(rest)
        if not count:
            raise BlockingIOError(errno.EAGAIN, "the file takes no more bytes without blocking")
        rest = rest[count:]


def _require_binary(file: Any) -> None:
    if isinstance(file, io.TextIOBase):
        raise TypeError("the file is open in text mode: open it with 'rb' or 'wb'")


def _can_seek(file: Any) -> bool:
    # A file that decompresses claims to seek, but does so by reading it all again, if at all.
    is_decompressing = type(file).__module__.partition(".")[0] in ("gzip", "bz2", "lzma")
    return hasattr(file, "seekable") and file.seekable() and not is_decompressing


@contextmanager
def _spooled(source: Any) -> Iterator[Any]:
    """Lengths can be checked only against a size, which a pipe does not have until it ends."""
    from tempfile import SpooledTemporaryFile

    header = b""
    while len(header) < HEADER_SIZE and (piece := source.read(HEADER_SIZE - len(header))):
        header += piece
    unpack_header(header)
    with SpooledTemporaryFile(_LARGEST_IN_MEMORY) as file:
        file.write(header)
        while piece := source.read(BLOCK_SIZE):
            file.write(piece)
        file.seek(0)
        yield file
