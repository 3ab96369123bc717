import os
import threading
from types import SimpleNamespace

import numpy as np

_current = threading.local()
# The size of each allocation on a device.
allocations = []


def _count():
    if os.environ.get("CUDA_VISIBLE_DEVICES") == "":
        raise RuntimeError("cudaErrorNoDevice: no CUDA-capable device is detected")
    return 2


runtime = SimpleNamespace(
    getDeviceCount=_count, getDevice=lambda: _count() and getattr(_current, "id", 0)
)


class Device:
    def __init__(self, number):
        self.id = number

    def __enter__(self):
        assert 0 <= self.id < _count(), "invalid device ordinal"
        self._before, _current.id = runtime.getDevice(), self.id

    def __exit__(self, *error):
        _current.id = self._before


class Memory:
    def __init__(self, size):
        room = np.full(size + 256, 0xAB, np.uint8)
        self.raw = room[-room.ctypes.data % 256 :][: size or 1]
        self.ptr, self.device_id = self.raw.ctypes.data, runtime.getDevice()


class UnownedMemory:
    def __init__(self, ptr, size, owner, device_id):
        interface = {"data": (ptr, False), "shape": (size,), "typestr": "|u1", "version": 3}
        self.raw = np.asarray(SimpleNamespace(__array_interface__=interface, owner=owner))
        self.ptr, self.device_id = ptr, device_id


class MemoryPointer:
    def __init__(self, mem, offset):
        self.mem, self.ptr, self.device_id = mem, mem.ptr + offset, mem.device_id

    def __add__(self, offset):
        return MemoryPointer(self.mem, self.ptr - self.mem.ptr + offset)

    def __reduce__(self):
        raise TypeError("a pointer cannot be pickled")


def alloc(size):
    allocations.append(size)
    return MemoryPointer(Memory(size), 0)


alloc_pinned_memory = Memory


def get_current_stream():
    return SimpleNamespace(synchronize=lambda: None)
