"""numpy's arrays, with their layout and sharing. `numpy_values` has numpy's other objects."""

from __future__ import annotations

import copy
import sys
from collections.abc import Callable, Iterator
from functools import lru_cache
from math import prod
from pickle import PickleBuffer
from typing import Any

import numpy as np

from .._rebuild.arrays import array, array_view, fill_array, object_array, object_view
from .._rebuild.names import lookup
from .._rebuild.steps import set_attributes
from . import numpy_values
from .arrays import ArrayKind
from .kind import Copy, Describer, Reduce, Reduction, Session, by_base
from .numpy_copies import copy_array
from .numpy_values import NUMERIC, has_own_hooks, simple_name, spec_of, unless_guest, values_of
from .pieces import pieces
from .shapes import Shape, pairs
from .sharing import Member, Region, sharing_of
from .steps import Step
from .storage import UNNAMED, Edge, all_atoms, stored_attributes
from .windows import CPU, Span, Window, borrow, carried

_MAP_ATTRIBUTES = ("_mmap", "filename", "offset", "mode")
_WRITEABLE = 0x400
# numpy 2 says that it lives in numpy.rec, which numpy 1 cannot import.
_RECARRAY = Step(lookup, ("numpy", "recarray"))


def _array_reduce(session: Session, obj: Any) -> Reduction:
    """The usual array, whole and of plain items, as quickly as numpy's own code would."""
    sharing = session.sharing or sharing_of(session)
    kind, shape, flags = obj.dtype, obj.shape, obj.flags
    name, is_fortran = NUMERIC.get(id(kind)) or simple_name(kind), not flags.c_contiguous
    if (
        not name
        or sharing.regions
        or session.protocol < 5
        or (is_fortran and not flags.f_contiguous)
        or 0 in shape
        # An axis of one item may have any stride, and still count as contiguous.
        or (1 in shape and obj.strides != _c_strides(shape, kind.itemsize))
    ):
        return _general_reduce(session, obj, None, None)
    sharing.seen[id(obj)] = obj, _span, _member
    if not flags.owndata:
        sharing.has_views = True
    items = obj.view(np.int64) if kind.kind in "mM" else obj  # Dates export no buffer.
    if is_fortran:
        return array, (PickleBuffer(items.T), name, shape, True)
    return array, (PickleBuffer(items), name, shape)


@lru_cache(maxsize=256)
def _c_strides(shape: tuple[int, ...], itemsize: int) -> tuple[int, ...]:
    return tuple(itemsize * prod(shape[axis + 1 :]) for axis in range(len(shape)))


def _subclass_reduce(session: Session, obj: Any) -> Reduction:
    attributes = stored_attributes(obj)
    if isinstance(obj, np.memmap):
        # What arrives is the data, no longer tied to the file.
        attributes = {k: v for k, v in attributes.items() if k not in _MAP_ATTRIBUTES}
    plain = np.ndarray.view(obj, np.ndarray)
    cls = _RECARRAY if type(obj) is np.recarray else type(obj)
    return _general_reduce(session, plain, cls, attributes or None)


def _general_reduce(
    session: Session, plain: Any, cls: Any, attributes: dict[str, Any] | None
) -> Reduction:
    member, kind = _member(plain), plain.dtype
    if member.holds_objects and kind.kind not in "OTV":
        return NotImplemented  # Only the library that made this dtype knows what it refers to.
    region = _region_of(session, member)
    state = (attributes, None, None, set_attributes) if attributes else ()
    if region is not None and _holds_objects(region):
        if (place := _shared_items(region, member.window, kind)) is not None:
            return object_view, (*place, member.writeable, cls), *state
        region = None
    if member.holds_objects:
        return _items_reduce(plain, cls, attributes)
    if region is None:
        memory, strides, offset = _alone(member, session.protocol)
    else:
        memory, strides = region.memory(session.protocol), plain.strides
        offset = member.window.address - region.low
    spec = NUMERIC.get(id(kind)) or kind
    return array_view, (memory, spec, plain.shape, strides, offset, member.writeable, cls), *state


def keep_alignment(session: Session, obj: Any) -> None:
    if obj.nbytes:
        sharing_of(session).aligned.append(_member(obj))


def _window(obj: Any) -> Window:
    return Window(CPU, obj.ctypes.data, obj.shape, obj.strides, obj.itemsize)


def _member(plain: Any) -> Member:
    # `flags.writeable` would warn about the result of `broadcast_arrays`.
    return Member(
        _window(plain), plain, False, bool(plain.flags.num & _WRITEABLE), plain.dtype.hasobject
    )


def _span(plain: Any) -> Span:
    if not plain.flags.forc:
        return _window(plain).span()
    address = plain.ctypes.data
    return CPU, address, address + plain.nbytes


def _region_of(session: Session, member: Member) -> Region | None:
    if not member.owner.nbytes:
        return None
    sharing = sharing_of(session)
    sharing.seen[id(member.owner)] = member.owner, _span, _member
    sharing.has_views = sharing.has_views or not member.owner.flags.owndata
    return None if id(member.owner) in sharing.apart else sharing.regions.get(member.window)


def _holds_objects(region: Region) -> bool:
    if "holds objects" not in region.forms:
        region.forms["holds objects"] = any(each.holds_objects for each in region.members)
    return region.forms["holds objects"]  # type: ignore[no-any-return]


def _alone(member: Member, protocol: int) -> tuple[Any, tuple[int, ...], int]:
    """The memory, strides and offset of an array that shares with no other in the save."""
    window, plain = member.window, member.owner
    if not plain.nbytes:
        return b"", window.strides, 0
    if plain.flags.c_contiguous or plain.flags.f_contiguous:
        raw = plain.ravel("K").view(np.uint8)
        return carried(raw, protocol, member.writeable), window.strides, 0
    if not window.has_gaps():
        low, high = window.bounds()
        memory = carried(borrow(low, high, plain), protocol, member.writeable)
        return memory, window.strides, window.address - low
    if window.may_overlap_itself():
        region = Region([member])
        return region.memory(protocol), window.strides, window.address - region.low
    strides, offset = window.packed()
    raw, items = np.empty(window.size(), np.uint8), window.as_items()
    np.ndarray(items.shape, items.dtype, raw, offset, strides)[...] = items
    return carried(raw, protocol, member.writeable), strides, offset


def _items_reduce(plain: Any, cls: type | None, attributes: dict[str, Any] | None) -> Any:
    """An array of references goes item by item, and so cannot share raw memory."""
    kind = plain.dtype
    items = [plain[name].copy() for name in kind.names] if kind.names else plain.ravel().tolist()
    is_fortran = plain.flags.f_contiguous and not plain.flags.c_contiguous
    arguments = spec_of(kind), plain.shape, is_fortran, cls
    state = items, plain.flags.writeable, attributes
    return object_array, arguments, state, None, None, fill_array


def _shared_items(region: Region, window: Window, kind: Any) -> tuple[Any, ...] | None:
    """The first arguments of `object_view`, or None if the window is not whole items or fields."""
    if "items" not in region.forms:
        region.forms["items"] = _gather(region)
    base, low = region.forms["items"]
    place = None if base is None else _place(base, low, window, kind)
    return place and (base, *place)


def _gather(region: Region) -> tuple[Any, int]:
    """A flat copy of what the members hold, with none of the objects that lie between them."""
    arrays = [member for member in region.members if not member.is_tensor]
    widest = max(arrays, key=lambda member: (member.holds_objects, member.window.itemsize))
    kind = widest.owner.dtype
    low = region.low - (region.low - widest.window.address) % kind.itemsize
    count = -((low - region.high) // kind.itemsize)
    base = (np.zeros if kind.names else np.empty)(count, kind)
    try:
        for member in arrays:
            place = _place(base, low, member.window, member.owner.dtype)
            if place is not None:
                object_view(base, *place, True, None)[...] = member.owner
    except (TypeError, ValueError):  # numpy makes no strided view of its variable-width strings.
        return None, low
    return base, low


def _place(base: Any, low: int, window: Window, kind: Any) -> tuple[Any, Any, Any, int] | None:
    start, within = divmod(window.address - low, base.itemsize)
    path = _field_path(base.dtype, within, kind)
    if path is None or any(stride % base.itemsize for stride in window.strides):
        return None
    return path, window.shape, tuple(stride // base.itemsize for stride in window.strides), start


def _field_path(whole: Any, offset: int, wanted: Any) -> tuple[str, ...] | None:
    if offset == 0 and whole == wanted:
        return ()
    for name in whole.names or ():
        part, start = whole.fields[name][:2]
        if (path := _field_path(part, offset - start, wanted)) is not None:
            return (name, *path)
    return None


class _ArrayKind(ArrayKind):
    def covers(self, cls: Any) -> bool:
        return not has_own_hooks(cls)

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        reduce = _array_reduce if cls is np.ndarray else _subclass_reduce
        return unless_guest(reduce, session, cls, is_by_value)

    def copier(self, cls: Any) -> Copy:
        return copy_array

    def shape(self, describer: Describer, obj: Any) -> Shape:
        describer.arrays.append(obj)
        is_mapped = isinstance(obj, np.memmap)
        cls, state = (np.ndarray, {}) if is_mapped else (type(obj), stored_attributes(obj))
        parts = cls, obj.dtype, obj.shape, values_of(np.asarray(obj)), pairs(state)
        # joblib hands its workers read-only maps in place of arrays.
        is_locked = self.is_read_only(obj) and not is_mapped
        return Shape("read-only array" if is_locked else "array", parts, mutable=True)

    def parts(self, obj: Any) -> Iterator[Edge]:
        if obj.dtype.names and obj.dtype.hasobject:
            yield from (edge for name in obj.dtype.names for edge in self.parts(obj[name]))
        elif obj.dtype.kind == "O" and not all_atoms(np.asarray(obj).flat):
            yield from ((UNNAMED, f".flat[{n}]", each) for n, each in enumerate(obj.flat))

    def convert_items(self, obj: Any, convert: Callable[[Any], Any]) -> None:
        plain = np.asarray(obj)
        if not plain.dtype.hasobject:
            return
        if not plain.flags.writeable and not plain.flags.owndata:
            self.convert_items(plain.base, convert)
        elif not plain.flags.writeable:
            plain.flags.writeable = True
            self.convert_items(plain, convert)
            plain.flags.writeable = False
        elif plain.dtype.kind == "O":
            for index, each in np.ndenumerate(plain):
                plain[index] = convert(each)
        else:
            for name in plain.dtype.names or ():
                self.convert_items(plain[name], convert)

    def window(self, obj: Any) -> Window | None:
        return _window(obj) if obj.nbytes else None

    def is_read_only(self, obj: Any) -> bool:
        return not obj.flags.num & _WRITEABLE

    def equal(self, left: Any, right: Any) -> bool:
        return bool(left.tobytes() == right.tobytes())

    def fill(self, live: Any, saved: Any) -> None:
        if isinstance(live, np.memmap) or type(live) is np.ndarray:
            target, source = np.asarray(live), np.asarray(saved)
            for piece in pieces(self.window(saved) if live.shape == saved.shape else None):
                np.copyto(target[piece], source[piece])
        else:
            np.copyto(live, saved)
        if isinstance(live, getattr(sys.modules.get("numpy.ma"), "MaskedArray", ())):
            vars(live).update(_mask=np.ma.getmask(saved).copy(), _sharedmask=False)
            for name in ("_fill_value", "_hardmask"):
                vars(live)[name] = copy.copy(getattr(saved, name, getattr(live, name)))

    def clone(self, obj: Any) -> Any:
        return obj.copy()

    def view(self, live: Any, base: Any, view: Any, offset: int) -> Any:
        if view.dtype.hasobject or min(base.strides, default=0) < 0:
            return None
        made = np.ndarray(view.shape, view.dtype, np.asarray(live).ravel("K"), offset, view.strides)
        made = made.view(type(view))
        made.flags.writeable = view.flags.writeable and live.flags.writeable
        return made


kind_for = by_base({np.ndarray: _ArrayKind(), **numpy_values.KINDS})
MODULE_SAVERS = numpy_values.MODULE_SAVERS
