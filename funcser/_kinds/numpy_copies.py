"""Deep copies of numpy arrays: views of one array stay views of one copy."""

from __future__ import annotations

from collections import defaultdict
from ctypes import c_size_t
from types import SimpleNamespace
from typing import Any

import numpy as np
from numpy import ndarray

from .._rebuild.arrays import ALIGNMENT
from .._rebuild.bounds import reach
from .kind import Copier, Task
from .storage import ATOM_TYPES

# Of an array's flags: that it may be written to; that, and whether doing so gives a warning.
_WRITEABLE, _ACCESS = 0x400, 0x80000400
_HEAD, _word_at = object.__basicsize__, c_size_t.from_address


def _address(array: Any) -> int:
    """`ctypes.data`, several times as fast. numpy's ABI has it right after the object's head."""
    return _word_at(id(array) + _HEAD).value


class _Place:
    """The memory that stands for an owner's, from the address `start` on."""

    def __init__(self, start: int, memory: Any, views: dict[int, Any] | None) -> None:
        self.start, self.holds_objects = start, memory.dtype.hasobject
        self.memory = memory if self.holds_objects else memory.view("u1")
        # By id, the views that each bring their own items; None if it is a copy of the whole owner.
        self.views = views


class _Views:
    """By the id of an owner: its views that the root reaches, and the place of their copies."""

    def __init__(self) -> None:
        self.siblings: dict[int, dict[int, Any]] | None = None
        self.places: dict[int, _Place] = {}


def copy_array(copier: Copier, obj: Any) -> Task | None:
    if type(obj) is not ndarray:
        if type(obj).__deepcopy__ is not ndarray.__deepcopy__:
            return copier.call_hook(obj, obj.__deepcopy__)
    elif not obj.dtype.hasobject:
        if (base := obj.base) is None:
            copier.memo[id(obj)] = obj.copy("K")
            return None
        # An earlier view of the same owner has settled where this one goes.
        place = copier.memory[_Views].places.get(id(base))
        if place is not None and (
            obj.size
            if place.views is None
            else id(obj) in place.views and id(base) not in copier.memo
        ):
            copier.memo[id(obj)] = _view(obj, place)
            return None
    return _copy_array(copier, obj)


def _copy_array(copier: Copier, obj: Any) -> Task:
    made = None
    # Variable-width strings point into storage that belongs to their array.
    if obj.base is not None and obj.size and obj.dtype.kind != "T":
        made = yield from _copy_view(copier, obj)
    if id(obj) in copier.memo:
        return
    if made is None:
        made = copier.memo[id(obj)] = ndarray.copy(obj, "K")
        yield from _copy_objects(copier, np.asarray(made))
    copier.memo[id(obj)] = made
    # `__array_finalize__` has passed on some attributes, and made others anew.
    given = getattr(made, "__dict__", {})
    kept = {k: v for k, v in getattr(obj, "__dict__", {}).items() if given.get(k, v) is v}
    yield from copier.copy_attributes(kept, made)


def _copy_objects(copier: Copier, array: Any) -> Task:
    if array.dtype.names:
        for name in array.dtype.names:
            yield from _copy_objects(copier, array[name])
    elif array.dtype.kind == "O":
        for index, item in np.ndenumerate(array):
            if type(item) not in ATOM_TYPES:
                yield item
                array[index] = copier.memo.get(id(item), item)


def _copy_view(copier: Copier, view: Any) -> Any:
    """The view's copy; None if nothing else that is copied uses its memory."""
    owner, places = _owner(view), copier.memory[_Views].places
    is_array = isinstance(owner, ndarray)
    if is_array or type(owner) is bytearray:
        # A later call with the same memo may bring the owner, or another view.
        is_wanted = copier.has_outer_memo or copier.is_held(owner)
        if is_wanted or (is_array and owner.dtype.hasobject and len(_siblings(copier, owner)) > 1):
            yield owner
            made = copier.memo.get(id(owner), owner)
            if made is owner:
                return view
            if (place := _place_of_copy(owner, made)) is None:
                return None
            places[id(owner)] = place
            return _view(view, place)
    siblings = _siblings(copier, owner)
    if len(siblings) < 2 or view.dtype.hasobject or id(view) not in siblings:
        return None
    if id(owner) not in places:
        places[id(owner)] = _place_for(siblings)
    return _view(view, places[id(owner)])


def _owner(array: Any) -> Any:
    """The object at the end of the chain of bases."""
    while True:
        if type(array) is ndarray:
            base: Any = array.base
        elif type(array) is memoryview:
            base = array.obj
        else:
            # `as_strided` puts a plain object with these two attributes into the chain.
            base = getattr(array, "base", None) if hasattr(array, "__array_interface__") else None
        if base is None:
            return array
        array = base


def _siblings(copier: Copier, owner: Any) -> dict[int, Any]:
    views: _Views = copier.memory[_Views]
    if views.siblings is None:
        views.siblings = defaultdict(dict)
        for key, each in copier.reached().items():
            if issubclass(type(each), ndarray) and each.base is not None and each.size:
                views.siblings[id(_owner(each))][key] = each
    return views.siblings.get(id(owner), {})


def _place_for(siblings: dict[int, Any]) -> _Place:
    """Empty memory that just spans these views."""
    starts = defaultdict(list)
    for each in siblings.values():
        starts[each.shape, each.strides, each.itemsize].append(_address(each))
    reaches = [(found, *reach(*layout)) for layout, found in starts.items()]
    start = min(min(found) + low for found, low, _ in reaches) // ALIGNMENT * ALIGNMENT
    end = max(max(found) + high for found, _, high in reaches)
    return _Place(start, np.zeros(end - start, "u1"), siblings)


def _place_of_copy(owner: Any, made: Any) -> _Place | None:
    if type(owner) is bytearray:
        owner, made = np.frombuffer(owner, "u1"), np.frombuffer(made, "u1")
    if not issubclass(type(made), ndarray) or _layout(made) != _layout(owner):
        return None  # The caller's memo or a subclass's hook gave something else.
    return _Place(_address(owner), np.asarray(made).ravel("K"), None)


def _layout(array: Any) -> list[tuple[int, int]]:
    return [pair for pair in zip(array.shape, array.strides, strict=True) if pair[0] != 1]


def _view(view: Any, place: _Place) -> Any:
    memory, offset = place.memory, _address(view) - place.start
    if place.holds_objects:
        # numpy lends no buffer over objects.
        interface = {**view.__array_interface__, "data": (_address(memory) + offset, False)}
        made = np.asarray(SimpleNamespace(__array_interface__=interface, base=memory))
    else:
        made = ndarray(view.shape, view.dtype, memory, offset, view.strides)
    if place.views is not None:
        made[...] = view if type(view) is ndarray else np.asarray(view)
    if type(view) is not ndarray:
        made = made.view(type(view))
        if made.__array_finalize__ is not None:
            made.__array_finalize__(view)
    if view.flags.num & _ACCESS != _WRITEABLE:
        made.flags.writeable = False
    return made
