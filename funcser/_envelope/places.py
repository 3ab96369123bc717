"""Open a path, a file object or an fsspec URL, to write a payload or to read one."""

from __future__ import annotations

import errno
import io
import os
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from functools import partial
from typing import IO, TYPE_CHECKING, Any

from .atomic import atomic_file, open_to_read, write_error
from .layout import BLOCK_SIZE, HEADER_SIZE, unpack_header
from .reader import MemoryFile

if TYPE_CHECKING:
    from .stores import Url

Place = str | os.PathLike[str] | IO[bytes]

_LARGEST_IN_MEMORY = 16 << 20
_MOST_LINKS = 8


@contextmanager
def writing(place: Any) -> Iterator[Callable[[bytes], object]]:
    """A function that writes all of its argument."""
    if hasattr(place, "write") and not isinstance(place, os.PathLike):
        _require_binary(place)
        yield partial(_write_all, place) if isinstance(place, io.RawIOBase) else place.write
        if hasattr(place, "flush"):
            place.flush()
        return
    path = locate(place)
    if not isinstance(path, str):
        opened = path.replacing()
    elif (descriptor := _descriptor_named(path)) is not None:
        opened = _special_file(path, descriptor)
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
            path = locate(place)
            if isinstance(path, str):
                file = stack.enter_context(open_to_read(path))
            else:
                file = stack.enter_context(path.open())
        yield file if _can_seek(file) else stack.enter_context(_spooled(file))


def locate(place: Any) -> str | Url:
    """A path on this machine, or else a URL."""
    if not isinstance(place, str | bytes | os.PathLike):
        raise TypeError(f"expected a path, a URL or a binary file, not {type(place).__name__}")
    path = os.fsdecode(place)
    if not path:
        raise FileNotFoundError(errno.ENOENT, "the path is empty", path)
    if "://" not in path:
        return path
    from .stores import Url

    url = Url(path)
    return url.path if url.is_local else url


def stamp_of(path: str) -> str:
    """It changes when the file does."""
    place = locate(path)
    if not isinstance(place, str):
        return place.stamp()
    status = os.stat(place)
    return f"{status.st_size} {status.st_mtime_ns}"


def _descriptor_named(path: str) -> int | None:
    """The open descriptor that a path such as /dev/stdout leads to. It may be of a plain file."""
    for _ in range(_MOST_LINKS):
        folder, name = os.path.split(path)
        if name.isdecimal() and os.path.realpath(folder) == os.path.realpath("/dev/fd"):
            return int(name)
        if not os.path.islink(path):
            break
        path = os.path.join(folder, os.readlink(path))
    return None


@contextmanager
def _special_file(path: str, descriptor: int | None = None) -> Iterator[Any]:
    """A device or a pipe must not be replaced by a file."""
    try:
        with open(path if descriptor is None else os.dup(descriptor), "wb") as file:
            yield file
    except (IsADirectoryError, PermissionError):
        raise
    except OSError as error:
        raise write_error(error, path) from error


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
