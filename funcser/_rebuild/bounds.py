"""Checks that keep an array or a tensor inside its memory, whatever a stream says."""

from __future__ import annotations

from .._errors import DeserializeError
from .._types import Any

_INT = frozenset([int])


def require(condition: object, problem: str) -> None:
    if not condition:
        raise malformed(problem)


def malformed(problem: str) -> DeserializeError:
    return DeserializeError(f"a saved array is malformed: {problem}")


def are_integers(values: object) -> bool:
    return type(values) is tuple and _INT.issuperset(map(type, values))


def reach(shape: tuple[int, ...], strides: tuple[int, ...], itemsize: int) -> tuple[int, int]:
    """How far the items extend below and above the start of the first."""
    low, high = 0, itemsize
    for length, stride in zip(shape, strides, strict=True):
        if stride < 0:
            low += (length - 1) * stride
        else:
            high += (length - 1) * stride
    return low, high


def check_shape(shape: Any) -> None:
    require(are_integers(shape) and min(shape, default=0) >= 0, "its shape is not of sizes")


def check_window(shape: Any, strides: Any, offset: Any, itemsize: int, size: int) -> None:
    check_shape(shape)
    require(are_integers(strides) and len(strides) == len(shape), "its strides do not fit")
    require(type(offset) is int and 0 <= offset <= size, "it starts outside its memory")
    if 0 not in shape:
        low, high = reach(shape, strides, itemsize)
        require(offset + low >= 0 and offset + high <= size, "it reaches outside its memory")


def plain_memory(memory: Any) -> memoryview:
    """A view that stops `memory` being resized, and that cannot expose an object's address."""
    try:
        view = memoryview(memory)
    except (TypeError, ValueError):
        raise malformed(f"its memory is a {type(memory).__name__}") from None
    require("O" not in view.format, "its memory holds Python objects")
    require(view.c_contiguous, "its memory is not contiguous")
    return view
