"""numpy arrays: views of one array stay views of one copy."""

from __future__ import annotations

from types import SimpleNamespace
from typing import Any

from .engine import ATOMS, Copier, Handler, Task
from .hooks import call_hook
from .instances import copy_attributes
from .reach import is_held, reached

numpy: Any = __import__("numpy")
_ALIGNMENT = 64


def handler_for(cls: type) -> Handler | None:
    return copy_array if issubclass(cls, numpy.ndarray) else None


def copy_array(copier: Copier, obj: Any) -> Task | None:
    cls = type(obj)
    if cls.__deepcopy__ is not numpy.ndarray.__deepcopy__:
        return call_hook(copier, obj, obj.__deepcopy__)
    if cls is numpy.ndarray and obj.base is None and not obj.dtype.hasobject:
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
        made = copier.memo[id(obj)] = numpy.ndarray.copy(obj, "K")
        yield from _copy_objects(copier, numpy.asarray(made))
    copier.memo[id(obj)] = made
    # `__array_finalize__` has passed on some attributes, and made others anew.
    given = getattr(made, "__dict__", {})
    kept = {k: v for k, v in getattr(obj, "__dict__", {}).items() if given.get(k, v) is v}
    yield from copy_attributes(copier, kept, made)


def _copy_objects(copier: Copier, array: Any) -> Task:
    if array.dtype.names:
        for name in array.dtype.names:
            yield from _copy_objects(copier, array[name])
    elif array.dtype.kind == "O":
        for index, item in numpy.ndenumerate(array):
            if type(item) not in ATOMS:
                yield item
                array[index] = copier.memo.get(id(item), item)


def _copy_view(copier: Copier, view: Any) -> Any:
    """The view's copy; None if nothing else that is copied uses its memory."""
    owner = _owner(view)
    is_array = isinstance(owner, numpy.ndarray)
    if is_array or type(owner) is bytearray:
        # A later call with the same memo may bring the owner, or another view.
        is_wanted = copier.has_outer_memo or is_held(copier, owner)
        if is_wanted or (is_array and owner.dtype.hasobject and _siblings(copier, owner)[1:]):
            yield owner
            made = copier.memo.get(id(owner), owner)
            return view if made is owner else _view_of_copy(view, owner, made)
    siblings = _siblings(copier, owner)
    if len(siblings) < 2 or view.dtype.hasobject or id(view) not in reached(copier):
        return None
    spans = copier.table("spans")
    if id(owner) not in spans:
        bounds = [_bounds(each) for each in siblings]
        start = min(low for low, _ in bounds) // _ALIGNMENT * _ALIGNMENT
        spans[id(owner)] = start, numpy.zeros(max(high for _, high in bounds) - start, "u1")
    start, memory = spans[id(owner)]
    return _view(view, memory, _address(view) - start, fill=True)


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
    groups = copier.table("views")
    if not groups:
        groups[None] = []
        for each in reached(copier).values():
            if issubclass(type(each), numpy.ndarray) and each.base is not None and each.size:
                groups.setdefault(id(_owner(each)), []).append(each)
    return groups.get(id(owner), [])  # type: ignore[no-any-return]


def _address(array: Any) -> int:
    return int(numpy.asarray(array).__array_interface__["data"][0])


def _bounds(array: Any) -> tuple[int, int]:
    reaches = [(size - 1) * step for size, step in zip(array.shape, array.strides, strict=True)]
    low = _address(array) + sum(reach for reach in reaches if reach < 0)
    return low, low + sum(map(abs, reaches)) + array.itemsize


def _view_of_copy(view: Any, owner: Any, made: Any) -> Any:
    if type(owner) is bytearray:
        owner, made = numpy.frombuffer(owner, "u1"), numpy.frombuffer(made, "u1")
    if not isinstance(made, numpy.ndarray) or _layout(made) != _layout(owner):
        return None  # The caller's memo or a subclass's hook gave something else.
    return _view(view, numpy.asarray(made).ravel("K"), _address(view) - _address(owner))


def _layout(array: Any) -> list[tuple[int, int]]:
    return [pair for pair in zip(array.shape, array.strides, strict=True) if pair[0] != 1]


def _view(view: Any, memory: Any, offset: int, fill: bool = False) -> Any:
    if memory.dtype.hasobject:
        # numpy lends no buffer over objects.
        interface = {**view.__array_interface__, "data": (_address(memory) + offset, False)}
        made = numpy.asarray(SimpleNamespace(__array_interface__=interface, base=memory))
    else:
        made = numpy.ndarray(view.shape, view.dtype, memory.view("u1"), offset, view.strides)
    if fill:
        made[...] = numpy.asarray(view)
    if type(view) is not numpy.ndarray:
        made = made.view(type(view))
        if made.__array_finalize__ is not None:
            made.__array_finalize__(view)
    if view.__array_interface__["data"][1]:
        made.flags.writeable = False
    return made
