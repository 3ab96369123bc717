"""Memory on a device, which a sealed save copies out as it writes, and never all at once."""

from __future__ import annotations

from collections.abc import Iterator
from pickle import PickleBuffer

from .._types import Any
from .kind import Session

# A multiple of the sealed format's block, so that its writer holds no part of one for later.
_PIECE = 32 << 20
_SMALLEST_STREAMED = 1024


class DeviceMemory(bytearray):
    """Stands for `nbytes` on a device. It is an empty bytearray, as pickle takes only buffers."""

    def __init__(self, nbytes: int) -> None:
        self.nbytes = nbytes

    def copy_out(self, start: int, host: memoryview) -> None:
        """Fill `host` with the bytes from `start` on, and wait until they are there."""
        raise NotImplementedError

    def host_memory(self, size: int) -> memoryview:
        """Flat bytes that the device copies into quickly: pinned, if it can be."""
        return memoryview(bytearray(size))

    def pieces(self) -> Iterator[memoryview]:
        """All the bytes in order. Each piece is overwritten by the next."""
        host = self.host_memory(min(self.nbytes, _PIECE))
        for start in range(0, self.nbytes, _PIECE):
            piece = host[: self.nbytes - start]
            self.copy_out(start, piece)
            yield piece


def carried_from_device(session: Session, memory: DeviceMemory) -> Any:
    """What stands in a stream for these bytes, and comes back as writeable host memory."""
    if session.streams_devices and memory.nbytes >= _SMALLEST_STREAMED:
        return PickleBuffer(memory)
    host = bytearray(memory.nbytes)
    if host:
        memory.copy_out(0, memoryview(host))
    return host if session.protocol < 5 else PickleBuffer(host)
