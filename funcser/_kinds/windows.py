"""Where an array's or a tensor's items lie in memory, in terms that need neither library."""

from __future__ import annotations

from collections.abc import Iterator
from math import prod
from pickle import PickleBuffer
from types import SimpleNamespace
from typing import Any, NamedTuple

from .._rebuild.bounds import reach

CPU = "cpu"
# Bounds on the search for shared memory, which would be quadratic in a matrix's columns.
MOST_COMPARED, _MOST_WORK = 32, 10_000
# A device, the lowest address, and the one past the highest.
Span = tuple[str, int, int]


class Window(NamedTuple):
    """Strides are in bytes, and `address` is that of the first item."""

    device: str
    address: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    itemsize: int

    def bounds(self) -> tuple[int, int]:
        low, high = reach(self.shape, self.strides, self.itemsize)
        return self.address + low, self.address + high

    def span(self) -> Span:
        return self.device, *self.bounds()

    def holds(self, other: Window) -> bool:
        """Whether `other` lies within its bounds."""
        (low, high), (start, end) = self.bounds(), other.bounds()
        return self.device == other.device and low <= start and end <= high

    def meets(self, other: Window) -> bool:
        """Whether a write through one can show in the other. In doubt, it can."""
        (low, high), (start, end) = self.bounds(), other.bounds()
        if self.device != other.device or high <= start or end <= low:
            return False
        try:
            import numpy as np

            return bool(np.shares_memory(self.as_items(), other.as_items(), _MOST_WORK))  # type: ignore[arg-type,unused-ignore]
        except (ImportError, RuntimeError):  # numpy's TooHardError is a RuntimeError.
            return True

    def distinct_shape(self) -> tuple[int, ...]:
        """The shape without the repeats that broadcasting makes."""
        return tuple(n if stride else 1 for n, stride in zip(self.shape, self.strides, strict=True))

    def size(self) -> int:
        return prod(self.distinct_shape()) * self.itemsize

    def has_gaps(self) -> bool:
        low, high = self.bounds()
        return high - low > self.size()

    def may_overlap_itself(self) -> bool:
        """As a sliding window does. Broadcasting does not count."""
        covered = self.itemsize
        for stride, length in sorted(zip(map(abs, self.strides), self.shape, strict=True)):
            if length > 1 and 0 < stride < covered:
                return True
            covered += (length - 1) * stride
        return False

    def packed(self) -> tuple[tuple[int, ...], int]:
        """Strides and an offset that leave no gaps, and keep each axis's rank and direction."""
        strides, step = list(self.strides), self.itemsize
        for axis in sorted(range(len(strides)), key=lambda axis: (abs(strides[axis]), -axis)):
            if strides[axis]:
                strides[axis] = step if strides[axis] > 0 else -step
                step *= self.shape[axis]
        return tuple(strides), -reach(self.shape, tuple(strides), self.itemsize)[0]

    def as_items(self) -> Any:
        """A numpy array of its distinct items as opaque bytes. It does not keep them alive."""
        import numpy as np

        interface = {"shape": self.distinct_shape(), "strides": self.strides, "version": 3}
        interface |= {"data": (self.address, True), "typestr": f"|V{self.itemsize}"}
        return np.asarray(SimpleNamespace(__array_interface__=interface))


def overlapping(unsorted: list[Span]) -> Iterator[list[int]]:
    """The positions of spans that overlap, in groups of two or more."""
    spans = sorted((*span, number) for number, span in enumerate(unsorted))
    group: list[int] = []
    place, end = CPU, 0
    for device, low, high, number in [*spans, ("", 0, 0, 0)]:
        if device != place or low >= end:
            if len(group) > 1:
                yield sorted(group)
            group, place, end = [], device, high
        group.append(number)
        end = max(end, high)


def sharing_groups(windows: list[Window]) -> list[list[int]]:
    """Like `overlapping`, but two columns of a matrix have no item in common, and stay apart."""
    groups: dict[int, list[int]] = {}
    for near in overlapping([window.span() for window in windows]):
        reaching: list[tuple[int, int]] = []
        for low, high, number in sorted((*windows[each].bounds(), each) for each in near):
            reaching = sorted(each for each in reaching if each[0] > low)[-2 * MOST_COMPARED :]
            group = groups[number] = [number]
            for _, earlier in reaching:
                other = groups[earlier]
                if other is not group and windows[earlier].meets(windows[number]):
                    other += group
                    groups.update(dict.fromkeys(group, other))
                    group = other
            reaching.append((high, number))
    return sorted(map(sorted, {id(each): each for each in groups.values() if each[1:]}.values()))


def borrow(low: int, high: int, owner: object) -> Any:
    """The bytes at those addresses, uncopied. They keep `owner` alive."""
    from ctypes import c_ubyte

    raw: Any = (c_ubyte * (high - low)).from_address(low)
    raw.owner = owner
    return raw


def carried(memory: Any, protocol: int, writeable: bool = True) -> Any:
    """What stands in a stream for these contiguous bytes, and comes back as writeable.

    `memory` must not be a memoryview: before 3.13, the collector crashes on garbage that
    holds a PickleBuffer of one.
    """
    if protocol < 5:
        return (bytearray if writeable else bytes)(memoryview(memory))
    if not writeable and not memoryview(memory).readonly:
        import numpy as np  # Only arrays can be read-only.

        memory = np.frombuffer(memory, np.uint8)
        memory.flags.writeable = False
    return PickleBuffer(memory)
