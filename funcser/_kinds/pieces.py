"""Copy a saved array a piece at a time, so that one in a mapped file never is all in memory."""

from __future__ import annotations

from collections.abc import Iterator

from .._rebuild import current
from .._types import Any
from .windows import Window

_LARGEST = 16 << 20


def pieces(window: Window | None) -> Iterator[Any]:
    """Indices that cover the array. Be done with each before asking for the next."""
    stage = getattr(current, "stage", None)
    if stage is None or window is None:
        yield ...
        return
    pending = [(window, (0,) * len(window.shape))]
    while pending:
        part, corner = pending.pop()
        low, high = part.bounds()
        if high - low > max(_LARGEST, part.itemsize):
            pending += reversed(_halves(part, corner))
            continue
        ranges = zip(corner, part.shape, strict=True)
        yield ... if part is window else tuple(slice(at, at + n) for at, n in ranges)
        stage.has_read(low, high)


def _halves(window: Window, corner: tuple[int, ...]) -> list[tuple[Window, tuple[int, ...]]]:
    shape, strides = window.shape, window.strides
    axis = max(range(len(shape)), key=lambda axis: abs(strides[axis]) * (shape[axis] > 1))
    half = shape[axis] // 2

    def part(start: int, length: int) -> tuple[Window, tuple[int, ...]]:
        sizes, moved = list(shape), list(corner)
        sizes[axis], moved[axis] = length, corner[axis] + start
        address = window.address + start * strides[axis]
        return window._replace(address=address, shape=tuple(sizes)), tuple(moved)

    return [part(0, half), part(half, shape[axis] - half)]
