"""Fill numpy arrays and torch tensors in place, and keep their views of one another."""

from __future__ import annotations

import sys
from typing import Any

from .shapes import is_subclass


def is_tensor(obj: object) -> bool:
    return is_subclass(type(obj), "torch", "Tensor")


def is_array(obj: object) -> bool:
    return is_subclass(type(obj), "numpy", "ndarray") or is_tensor(obj)


def is_lazy(array: Any) -> bool:
    return is_subclass(type(array), "torch.nn.parameter", "UninitializedTensorMixin")


def is_placeholder(array: Any) -> bool:
    """Whether it has no elements yet, and so says nothing of the shape to come."""
    return is_lazy(array) or 0 in array.shape


def size_of(array: Any) -> int:
    if not is_tensor(array):
        return int(array.nbytes)
    return int(array.numel() * array.element_size()) if _is_dense(array) else 0


def _is_dense(tensor: Any) -> bool:
    is_strided = tensor.layout is sys.modules["torch"].strided
    return is_strided and not (is_lazy(tensor) or tensor.is_nested or tensor.is_meta)


def misfit(saved: Any, live: Any) -> str | None:
    """Why `live` cannot take the values of `saved`."""
    if is_tensor(saved) != is_tensor(live):
        return f"a {type(saved).__name__} was saved, and the live one is a {type(live).__name__}"
    if is_lazy(saved) or is_lazy(live):
        return None
    for name in ("shape", "dtype", "layout") if is_tensor(live) else ("shape", "dtype"):
        old, new = getattr(saved, name), getattr(live, name)
        if old != new:
            old, new = (tuple(old), tuple(new)) if name == "shape" else (old, new)
            return f"the saved {name} is {old}, and the live {name} is {new}"
    return None


def is_writable(array: Any) -> bool:
    if is_tensor(array):
        if is_lazy(array) or array.is_meta:
            return False
    elif not array.flags.writeable:
        return False
    span = Span.of(array)
    return span is None or all(
        step or size < 2 for step, size in zip(span.strides, array.shape, strict=True)
    )


def equal(left: Any, right: Any) -> bool:
    """Bit for bit, for arrays that fit one another."""
    if not is_tensor(left):
        return bool(left.tobytes() == right.tobytes())
    if not (_is_dense(left) and _is_dense(right)):
        return False
    left, right = left.detach().cpu(), right.detach().cpu()
    return bool(((left == right) | ((left != left) & (right != right))).all())


def fill(live: Any, saved: Any) -> None:
    if is_tensor(live):
        torch = sys.modules["torch"]
        with torch.inference_mode() if live.is_inference() else torch.no_grad():
            live.copy_(saved)
        return
    sys.modules["numpy"].copyto(live, saved)
    if is_subclass(type(live), "numpy.ma", "MaskedArray"):
        live._mask, live._sharedmask = sys.modules["numpy.ma"].getmask(saved).copy(), False


def clone(array: Any) -> Any:
    if is_tensor(array):
        return array if is_lazy(array) else array.detach().clone()
    return array.copy()


class Span:
    """The addresses that an array occupies, in bytes."""

    __slots__ = ("device", "end", "first", "start", "strides")

    def __init__(self, array: Any, device: str, first: int, strides: Any, itemsize: int) -> None:
        reach = [step * (size - 1) for step, size in zip(strides, array.shape, strict=True)]
        self.device, self.first, self.strides = device, first, tuple(strides)
        self.start = first + sum(each for each in reach if each < 0)
        self.end = first + sum(each for each in reach if each > 0) + itemsize

    @classmethod
    def of(cls, array: Any) -> Span | None:
        if not size_of(array):
            return None
        if not is_tensor(array):
            first = array.__array_interface__["data"][0]
            return cls(array, "cpu", first, array.strides, array.itemsize)
        size = array.element_size()
        strides = [step * size for step in array.stride()]
        return cls(array, str(array.device), array.data_ptr(), strides, size)

    def holds(self, other: Span) -> bool:
        return self.device == other.device and self.start <= other.start <= other.end <= self.end


def view_of(live: Any, base: Any, view: Any) -> Any:
    """What is to `live` as `view` is to `base`; None if `view` is no part of `base`."""
    outer, inner, target = Span.of(base), Span.of(view), Span.of(live)
    if not (outer and inner and target and outer.holds(inner)) or outer.strides != target.strides:
        return None
    if outer.end - outer.start != size_of(base) or is_tensor(view) != is_tensor(base):
        return None
    offset = inner.first - outer.first
    if is_tensor(view):
        if view.dtype != base.dtype or view.requires_grad:
            return None
        start = live.storage_offset() + offset // view.element_size()
        return live.detach().as_strided(view.shape, view.stride(), start)
    if view.dtype.hasobject or min(outer.strides, default=0) < 0:
        return None
    numpy = sys.modules["numpy"]
    memory = numpy.asarray(live).ravel("K")
    made = numpy.ndarray(view.shape, view.dtype, memory, offset, view.strides).view(type(view))
    made.flags.writeable = view.flags.writeable and live.flags.writeable
    return made


def overlapping(arrays: list[Any]) -> list[list[int]]:
    """The positions of arrays whose spans meet, in groups of two or more."""
    spans = [(span, i) for i, each in enumerate(arrays) if (span := Span.of(each))]
    groups: list[list[int]] = []
    reach = ("", 0)
    for span, position in sorted(spans, key=lambda each: (each[0].device, each[0].start)):
        if (span.device, span.start) >= reach:
            groups.append([])
        groups[-1].append(position)
        reach = max(reach, (span.device, span.end))
    return [sorted(group) for group in groups if len(group) > 1]


def displacement(saved: Any, live: Any) -> object:
    """Equal for two pairs of arrays that lie the same way in saved and in live memory."""
    old, new = Span.of(saved), Span.of(live)
    if old is None or new is None:
        return None
    steps = zip(old.strides, new.strides, live.shape, strict=True)
    return new.first - old.first if all(a == b or size < 2 for a, b, size in steps) else object()


def share_memory(left: Any, right: Any) -> bool:
    if is_tensor(left) or is_tensor(right):
        one, other = Span.of(left), Span.of(right)
        if not (one and other) or one.device != other.device:
            return False
        dense = one.end - one.start == size_of(left) or other.end - other.start == size_of(right)
        return one.first == other.first or (
            dense and one.start < other.end and other.start < one.end
        )
    return bool(sys.modules["numpy"].shares_memory(left, right))
