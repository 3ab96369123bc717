"""Deep copies of numpy arrays: views of one array stay views of one copy."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

import numpy as np

from .._rebuild.arrays import ALIGNMENT
from .arrays import window_of
from .kind import Copier, Task
from .storage import ATOM_TYPES


class _Views:
    """By the id of an owner: its views that the root reaches, and the copy of what they span."""

    def __init__(self) -> None:
        self.siblings: dict[int, list[Any]] | None = None
        self.spans: dict[int, tuple[int, Any]] = {}


def copy_array(copier: Copier, obj: Any) -> Task | None:
    cls = type(obj)
    if cls.__deepcopy__ is not np.ndarray.__deepcopy__:
        return copier.call_hook(obj, obj.__deepcopy__)
    if cls is np.ndarray and obj.base is None and not obj.dtype.hasobject:
        copier.memo[id(obj)] = obj.copy("K")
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
        made = copier.memo[id(obj)] = np.ndarray.copy(obj, "K")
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
    owner = _owner(view)
    is_array = isinstance(owner, np.ndarray)
    if is_array or type(owner) is bytearray:
        # A later call with the same memo may bring the owner, or another view.
        is_wanted = copier.has_outer_memo or copier.is_held(owner)
        if is_wanted or (is_array and owner.dtype.hasobject and _siblings(copier, owner)[1:]):
            yield owner
            made = copier.memo.get(id(owner), owner)
            return view if made is owner else _view_of_copy(view, owner, made)
    siblings = _siblings(copier, owner)
    if len(siblings) < 2 or view.dtype.hasobject or id(view) not in copier.reached():
        return None
    spans = copier.memory[_Views].spans
    if id(owner) not in spans:
        bounds = [window.bounds() for window in map(window_of, siblings) if window]
        start = min(low for low, _ in bounds) // ALIGNMENT * ALIGNMENT
        spans[id(owner)] = start, np.zeros(max(high for _, high in bounds) - start, "u1")
    start, memory = spans[id(owner)]
    return _view(view, memory, view.ctypes.data - start, fill=True)


def _owner(array: Any) -> Any:
    """The object at the end of the chain of bases."""
    while True:
        if type(array) is memoryview:
            base: Any = array.obj
        else:
            # `as_strided` puts a plain object with these two attributes into the chain.
            base = getattr(array, "base", None) if hasattr(array, "__array_interface__") else None
        if base is None:
            return array
        array = base


def _siblings(copier: Copier, owner: Any) -> list[Any]:
    views: _Views = copier.memory[_Views]
    if views.siblings is None:
        views.siblings = {}
        for each in copier.reached().values():
            if issubclass(type(each), np.ndarray) and each.base is not None and each.size:
                views.siblings.setdefault(id(_owner(each)), []).append(each)
    return views.siblings.get(id(owner), [])


def _view_of_copy(view: Any, owner: Any, made: Any) -> Any:
    if type(owner) is bytearray:
        owner, made = np.frombuffer(owner, "u1"), np.frombuffer(made, "u1")
    if not isinstance(made, np.ndarray) or _layout(made) != _layout(owner):
        return None  # The caller's memo or a subclass's hook gave something else.
    return _view(view, np.asarray(made).ravel("K"), view.ctypes.data - owner.ctypes.data)


def _layout(array: Any) -> list[tuple[int, int]]:
    return [pair for pair in zip(array.shape, array.strides, strict=True) if pair[0] != 1]


def _view(view: Any, memory: Any, offset: int, fill: bool = False) -> Any:
    if memory.dtype.hasobject:
        # numpy lends no buffer over objects.
        interface = {**view.__array_interface__, "data": (memory.ctypes.data + offset, False)}
        made = np.asarray(SimpleNamespace(__array_interface__=interface, base=memory))
    else:
        made = np.ndarray(view.shape, view.dtype, memory.view("u1"), offset, view.strides)
    if fill:
        made[...] = np.asarray(view)
    if type(view) is not np.ndarray:
        made = made.view(type(view))
        if made.__array_finalize__ is not None:
            made.__array_finalize__(view)
    if view.__array_interface__["data"][1]:
        made.flags.writeable = False
    return made
