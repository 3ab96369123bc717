"""cupy's arrays, with their layout and sharing. `cupy_objects` has cupy's other objects."""

from __future__ import annotations

from contextlib import suppress
from typing import Any

import cupy
import numpy as np
from xxhash import xxh3_128

from .._rebuild.cupy import cupy_array, cupy_memory, upload
from .._rebuild.steps import set_attributes
from . import cupy_objects
from .arrays import ArrayKind, array_kind, window_of
from .devices import DeviceMemory, carried_from_device
from .instances import INSTANCE
from .kind import Copier, Describer, Reduce, Reduction, Session, Task, by_base
from .lookup import families
from .numpy_values import NUMERIC
from .pieces import pieces
from .shapes import Shape, pairs
from .sharing import Member, Region, sharing_of
from .steps import Step
from .storage import HOOKS, stored_attributes
from .windows import Span, Window, borrow, sharing_groups


def _window(obj: Any) -> Window:
    # Devices have torch's names, so that a tensor is seen to share an array's memory.
    return Window(f"cuda:{obj.device.id}", obj.data.ptr, obj.shape, obj.strides, obj.itemsize)


def _member(obj: Any) -> Member:
    return Member(_window(obj), obj, device_memory=_ArrayMemory)


def _span(obj: Any) -> Span:
    return _window(obj).span()


def _view(memory: Any, offset: int, like: Any, strides: Any = None, cls: Any = None) -> Any:
    """An array of the shape and dtype of `like`, `offset` bytes past the start of `memory`."""
    arguments = like.shape, like.dtype, memory.data + offset, strides or like.strides
    return cupy.ndarray.__new__(cls or cupy.ndarray, *arguments)


def _bytes_at(owner: Any, address: int, size: int) -> Any:
    return cupy.ndarray((size,), np.uint8, owner.data + (address - owner.data.ptr))


def _packed(obj: Any) -> Any:
    """`obj`, or a copy without its gaps that keeps the order and the direction of its axes."""
    window = _window(obj)
    if not window.has_gaps() or window.may_overlap_itself():
        return obj
    (strides, offset), shape = window.packed(), window.distinct_shape()
    with obj.device:
        flat = cupy.empty(window.size(), np.uint8)
        source = cupy.ndarray(shape, obj.dtype, obj.data, obj.strides)
        cupy.copyto(_view(flat, offset, source, strides), source)
    return _view(flat, offset, obj, strides)


class _ArrayMemory(DeviceMemory):
    """It goes by address, and so also covers the parts of a region that only a tensor shows."""

    def __init__(self, region: Region) -> None:
        super().__init__(region.high - region.low)
        self._low, self._members = region.low, region.members
        self._owner = next(each.owner for each in region.members if not each.is_tensor)

    def copy_out(self, start: int, host: memoryview) -> None:
        with self._owner.device:
            piece = _bytes_at(self._owner, self._low + start, len(host))
            piece.get(out=np.frombuffer(host, np.uint8))

    def host_memory(self, size: int) -> memoryview:
        with suppress(RuntimeError):  # There is a limit to what can be pinned.
            pinned = cupy.cuda.alloc_pinned_memory(size)
            return memoryview(borrow(pinned.ptr, pinned.ptr + size, pinned)).cast("B")
        return super().host_memory(size)


def _array_reduce(session: Session, obj: Any) -> Reduction:
    cls, attributes = None if type(obj) is cupy.ndarray else type(obj), stored_attributes(obj)
    flat, strides, offset = _placed(session, obj)
    arguments = flat, NUMERIC.get(id(obj.dtype)) or obj.dtype, obj.shape, strides, offset, cls
    return cupy_array, arguments, *((attributes, None, None, set_attributes) if attributes else ())


def _placed(session: Session, obj: Any) -> tuple[Step, tuple[int, ...], int]:
    """Its memory in the stream, and its strides and offset there."""
    device = _window(obj).device
    if not obj.size:
        return Step(cupy_memory, (b"", device)), obj.strides, 0
    sharing = sharing_of(session)
    sharing.seen[id(obj)] = obj, _span, _member
    sharing.has_views = True  # One with no base may yet be on another's memory.
    region = sharing.regions.get(_window(obj))
    if region is None:
        obj = _packed(obj)
        region = Region([_member(obj)])
    if any(member.is_tensor for member in region.members):
        flat = families.torch.storage_of(session, region)
    else:
        if "cupy" not in region.forms:
            memory = carried_from_device(session, _ArrayMemory(region))
            region.forms["cupy"] = Step(cupy_memory, (memory, device))
        flat = region.forms["cupy"]
    return flat, obj.strides, obj.data.ptr - region.low


class _CopiedRegions(dict[int, Region]):
    """By the id of each array that shares memory with another in one deep copy."""

    is_surveyed = False

    def survey(self, copier: Copier) -> None:
        arrays = [x for x in copier.reached().values() if array_kind(x) is ARRAY and x.size]
        for numbers in sharing_groups(list(map(_window, arrays))):
            region = Region([_member(arrays[number]) for number in numbers])
            self.update({id(member.owner): region for member in region.members})
        self.is_surveyed = True


def _copied(obj: Any, region: Region | None) -> Any:
    """A copy on its own device: a window on the copy of `region`, if it lies in one."""
    source = obj if region or not obj.size else _packed(obj)
    if source is not obj or not obj.size:
        return _view(source, 0, source, cls=type(obj))
    region = region or Region([_member(obj)])
    if "copy" not in region.forms:
        with obj.device:
            region.forms["copy"] = _bytes_at(obj, region.low, region.high - region.low).copy()
    return _view(region.forms["copy"], obj.data.ptr - region.low, obj, cls=type(obj))


class _CupyArrayKind(ArrayKind):
    misleads_collector = is_moved_to = True

    def covers(self, cls: Any) -> bool:
        added = [base for base in cls.__mro__ if base not in cupy.ndarray.__mro__]
        return all(HOOKS.isdisjoint(vars(base)) for base in added)

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        if not session.remembers:  # Another's pickler may have its own way, as Dask's has.
            return INSTANCE.reducer(session, cls, is_by_value)
        session.imports.add("cupy")
        return _array_reduce

    def copy(self, copier: Copier, obj: Any) -> Task:
        if type(obj).__deepcopy__ is not cupy.ndarray.__deepcopy__:
            yield from copier.call_hook(obj, obj.__deepcopy__) or ()
            return
        made, base = None, obj.base
        if base is not None and (copier.has_outer_memo or id(base) in copier.memo):
            yield base  # A later call with the same memo may bring it, or another view.
            twin = copier.memo.get(id(base), base)
            made = self.view_of(twin, base, obj) if array_kind(twin) is self else None
        if made is None:
            if not (regions := copier.memory[_CopiedRegions]).is_surveyed:
                regions.survey(copier)
            made = _copied(obj, regions.get(id(obj)))
        copier.memo[id(obj)] = made
        yield from copier.copy_attributes(getattr(obj, "__dict__", {}), made)

    def shape(self, describer: Describer, obj: Any) -> Shape:
        """By its values, whichever device has them."""
        hasher = xxh3_128()
        if obj.size:
            describer.arrays.append(obj)
            with obj.device:
                whole = obj if obj.flags.c_contiguous else obj.copy("C")
            for piece in _ArrayMemory(Region([_member(whole)])).pieces():
                hasher.update(piece)
        parts = type(obj), obj.dtype, obj.shape, hasher.digest(), pairs(stored_attributes(obj))
        return Shape("cupy array", parts, mutable=True)

    def memory_owner(self, obj: Any) -> object:
        return obj.data.mem

    def window(self, obj: Any) -> Window | None:
        return _window(obj) if obj.size else None

    def takes(self, saved: Any) -> bool:
        # What `map_location="cpu"` gives, or a run without a device saved.
        return super().takes(saved) or type(saved) is np.ndarray

    def values(self, obj: Any) -> Any:
        if isinstance(obj, np.ndarray):
            return obj
        with obj.device:
            return obj.get()

    def equal(self, left: Any, right: Any) -> bool:
        return bool(self.values(left).tobytes() == self.values(right).tobytes())

    def fill(self, live: Any, saved: Any) -> None:
        with live.device:
            if not isinstance(saved, np.ndarray):
                cupy.copyto(live, saved)
                return
            plain = live.view(type=cupy.ndarray)
            for piece in pieces(window_of(saved)):
                part = plain[piece]
                if part.flags.c_contiguous or part.flags.f_contiguous:
                    upload(part, saved[piece])
                else:
                    upload(packed := cupy.empty(part.shape, part.dtype), saved[piece])
                    cupy.copyto(part, packed)

    def clone(self, obj: Any) -> Any:
        return _copied(obj, None)

    def view(self, live: Any, base: Any, view: Any, offset: int) -> Any:
        return _view(live, offset, view, cls=None if isinstance(view, np.ndarray) else type(view))


ARRAY = _CupyArrayKind()
kind_for = by_base({cupy.ndarray: ARRAY, **cupy_objects.KINDS})
MODULE_SAVERS = cupy_objects.MODULE_SAVERS
