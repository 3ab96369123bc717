"""A file's buffers as memory that costs nothing until it is read, and that can outlive the file.

It is a private map, so an array on it is an ordinary one to any code that meets it. Linux only.
"""

from __future__ import annotations

import ctypes
import mmap
import os
import signal
import sys
import weakref
from contextlib import suppress
from functools import cache
from typing import Any

from .._kinds.windows import borrow
from .allocation import NO_RESERVE
from .layout import damaged

if sys.platform == "linux":
    import fcntl

IS_AVAILABLE = sys.platform == "linux" and sys.maxsize > 1 << 32

_PAGE, _BLOCK = mmap.PAGESIZE, 2 << 20
_MOST_BLOCKS_HELD = 8
# Each move leaves an entry in the process's table of maps, which holds about 65,000.
_LEAST_MOVE, _MOST_MOVES = 16 << 20, 4096
_MAP_FIXED, _MREMAP_FIXED = 0x10, 3
# The top byte of a page's entry in /proc/self/pagemap: it is absent, or it is still the file's.
_UNWRITTEN = bytes(byte for byte in range(256) if not byte & 0xC0 or byte & 0x20)


@cache
def _libc() -> Any:
    libc, address, size = ctypes.CDLL(None, use_errno=True), ctypes.c_void_p, ctypes.c_size_t
    number = ctypes.c_int
    libc.mmap.argtypes = address, size, number, number, number, ctypes.c_int64
    libc.mremap.argtypes = address, size, size, number, address
    libc.mmap.restype = libc.mremap.restype = ctypes.c_ssize_t
    return libc


def _checked(result: int) -> int:
    if result == -1:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def _map(address: int | None, size: int, flags: int, descriptor: int = -1) -> int:
    access, flags = mmap.PROT_READ | mmap.PROT_WRITE, flags | mmap.MAP_PRIVATE | NO_RESERVE
    return _checked(_libc().mmap(address, size, access, flags, descriptor, 0))


class Mapping:
    """Raises `OSError` for a file that cannot be mapped, or that others could change meanwhile.

    Reading a page of a file that has been cut short kills the process. So unless the file is
    private, this takes a lease, under which whoever opens it to write must wait.
    """

    def __init__(self, descriptor: int, is_private: bool = False) -> None:
        self._descriptor = os.dup(descriptor)
        self.let_go = weakref.finalize(self, _close, self._descriptor, os.getpid())
        if not is_private:
            fcntl.fcntl(descriptor, fcntl.F_SETSIG, signal.SIGURG)  # The usual one would kill us.
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_RDLCK)
        self._stamp = self._present_stamp()
        self._size = self._stamp[0] + -self._stamp[0] % _PAGE
        # Python's own map of a file would keep it open, and its disk space taken, for good.
        self._pages = mmap.mmap(-1, self._size, mmap.MAP_PRIVATE | NO_RESERVE)
        self._address = ctypes.addressof(ctypes.c_char.from_buffer(self._pages))
        _map(self._address, self._size, _MAP_FIXED, descriptor)
        self._lent: list[tuple[int, int, weakref.ref[Any]]] = []
        self._read: set[int] = set()

    def lend(self, start: int, size: int) -> memoryview:
        raw = borrow(self._address + start, self._address + start + size, self._pages)
        self._lent.append((start, start + size, weakref.ref(raw)))
        return memoryview(raw).cast("B")

    @property
    def is_in_use(self) -> bool:
        return any(reference() is not None for _, _, reference in self._lent)

    def _present_stamp(self) -> tuple[int, int]:
        status = os.fstat(self._descriptor)
        return status.st_size, status.st_mtime_ns

    def check(self) -> None:
        """A writer waits only so long for a lease: 45 seconds, unless the system says otherwise."""
        if self.let_go.alive and self._present_stamp() != self._stamp:
            raise damaged("it was written to while it was being restored")

    def has_read(self, low: int, high: int) -> None:
        """The bytes at these addresses will not be wanted again soon, and may leave memory."""
        low, high = low - self._address, high - self._address
        if 0 <= low < high <= self._size and self.let_go.alive:
            self._read.update(range(low - low % _BLOCK, high, _BLOCK))
            if len(self._read) >= _MOST_BLOCKS_HELD:
                self.check()
                self._drop_read()

    def _drop_read(self) -> None:
        blocks, self._read = self._read, set()
        # Without this table they stay, as pages that the system can take back when it needs to.
        with suppress(OSError), open("/proc/self/pagemap", "rb", 0) as table:
            for start in blocks:
                size, place = min(_BLOCK, self._size - start), (self._address + start) // _PAGE
                entries = os.pread(table.fileno(), size // _PAGE * 8, place * 8)
                tops = entries[7::8] if sys.byteorder == "little" else entries[::8]
                # A load hook may have changed its array, and dropping the page would undo that.
                if len(tops) == size // _PAGE and not tops.translate(None, _UNWRITTEN):
                    self._pages.madvise(mmap.MADV_DONTNEED, start, size)

    def leave_file(self) -> None:
        """Put ordinary memory under the buffers that are still in use, at the same addresses."""
        if not self.let_go.alive:
            return
        kept = [(start, end, raw) for start, end, ref in self._lent if (raw := ref()) is not None]
        step = max(_LEAST_MOVE, self._size // _MOST_MOVES // _BLOCK * _BLOCK)
        parts: dict[int, list[tuple[int, int]]] = {}
        for start, end, raw in kept:
            for first in range(start - start % step, end, step):
                parts.setdefault(first, []).append((max(start, first), min(end, first + step)))
            weakref.finalize(raw, _free, self._pages, start, end).atexit = False
        for first in range(0, self._size, step) if kept else ():
            self.check()
            self._move(first, min(step, self._size - first), parts.get(first, []))
        self._lent.clear()
        self.let_go()
        del self._pages

    def _move(self, first: int, size: int, parts: list[tuple[int, int]]) -> None:
        """The last call swaps the pages in one step, so no thread ever sees them empty."""
        fresh = _map(None, size, mmap.MAP_ANONYMOUS)
        for start, end in parts:
            ctypes.memmove(fresh + start - first, self._address + start, end - start)
        _checked(_libc().mremap(fresh, size, size, _MREMAP_FIXED, self._address + first))


def _close(descriptor: int, process: int) -> None:
    if process == os.getpid():  # A forked child shares the lease.
        with suppress(OSError):
            fcntl.fcntl(descriptor, fcntl.F_SETLEASE, fcntl.F_UNLCK)
    os.close(descriptor)


def _free(pages: mmap.mmap, start: int, end: int) -> None:
    start, end = start + -start % _PAGE, end - end % _PAGE
    if start < end:
        pages.madvise(mmap.MADV_DONTNEED, start, end - start)
