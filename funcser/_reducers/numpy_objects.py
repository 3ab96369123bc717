"""Arrays of references, which go item by item and so cannot share raw memory."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._rebuild.arrays import fill_array, object_array, object_view
from .numpy_dtypes import spec_of
from .sharing import Region
from .windows import Window


def items_reduce(plain: Any, cls: type | None, attributes: dict[str, Any] | None) -> Any:
    kind = plain.dtype
    items = [plain[name].copy() for name in kind.names] if kind.names else plain.ravel().tolist()
    is_fortran = plain.flags.f_contiguous and not plain.flags.c_contiguous
    arguments = spec_of(kind), plain.shape, is_fortran, cls
    state = items, plain.flags.writeable, attributes
    return object_array, arguments, state, None, None, fill_array


def shared_items(region: Region, window: Window, kind: Any) -> tuple[Any, ...] | None:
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
