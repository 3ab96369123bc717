"""numpy's arrays, scalars and dtypes, through calls that numpy 1 and 2 both have.

A restricted load may call these with any arguments. So none makes references out of raw bytes
or reaches outside its memory, and only a subclass of ndarray has any of its code run.
"""

from __future__ import annotations

from contextlib import suppress
from functools import lru_cache
from math import prod
from typing import Any

import numpy as np

from .._wire import wire
from .bounds import are_integers, check_shape, check_window, malformed, plain_memory, require
from .steps import set_attributes

Shape = tuple[int, ...]
ALIGNMENT = 64


@wire
def dtype(spec: Any) -> Any:
    """`spec` is a type string, a `(spec, shape)` pair, or a dict of fields or of metadata."""
    if type(spec) is str:
        return np.dtype(spec)
    if isinstance(spec, np.dtype):
        return spec
    if type(spec) is tuple:
        check_shape(spec[1])
        return np.dtype((dtype(spec[0]), spec[1]))
    require(type(spec) is dict, "its dtype is not described")
    if "metadata" in spec:
        require(type(spec["metadata"]) is dict, "its dtype's metadata is not a dict")
        return np.dtype(dtype(spec["dtype"]), metadata=spec["metadata"])
    return _structure(**spec)


def _structure(fields: Any, itemsize: int, aligned: bool, record: bool) -> Any:
    require(type(fields) is tuple and all(type(f) is tuple for f in fields), "bad fields")
    names, specs, offsets, titles = zip(*fields, strict=True) if fields else ((),) * 4
    require(are_integers((itemsize, *offsets)), "its fields' offsets are not integers")
    layout: Any = {"names": names, "formats": [dtype(spec) for spec in specs], "titles": titles}
    layout.update(offsets=offsets, itemsize=itemsize)
    made = np.dtype(layout, align=aligned is True)
    return np.dtype((np.record, made)) if record is True else made


@lru_cache(maxsize=256)
def _named_dtype(name: str) -> Any:
    return raw_dtype(np.dtype(name))


def raw_dtype(spec: Any) -> Any:
    """A dtype for which any bytes are valid."""
    made = dtype(spec)
    require(not _holds_references(made), "raw bytes cannot hold Python objects")
    require(made.subdtype is None, "its dtype has a shape")
    return made


def _holds_references(kind: Any) -> bool:
    # A dtype's own pickled state can set `hasobject` to anything.
    parts = [field[0] for field in (kind.fields or {}).values()]
    parts += [kind.subdtype[0]] if kind.subdtype else []
    return kind.hasobject or kind.kind in "OT" or any(map(_holds_references, parts))


def _array_class(cls: Any) -> Any:
    if cls is None:
        return np.ndarray
    require(isinstance(cls, type) and issubclass(cls, np.ndarray), "its class is not an array's")
    return cls


@wire
def array(memory: Any, spec: Any, shape: Shape, is_fortran: bool = False) -> Any:
    """All of `memory`, writeable if that is."""
    kind = _named_dtype(spec) if type(spec) is str else raw_dtype(spec)
    flat = np.frombuffer(memory if type(memory) is bytearray else plain_memory(memory), kind)
    if not are_integers(shape) or prod(shape) != len(flat):
        raise malformed("its shape does not fit its memory")
    if len(shape) == 1:
        return flat
    return flat.reshape(shape, order="F") if is_fortran is True else flat.reshape(shape)


@wire
def array_view(
    memory: Any, spec: Any, shape: Shape, strides: Shape, offset: int, writeable: bool, cls: Any
) -> Any:
    """A window on `memory`, which others may share. Strides and offset are in bytes."""
    kind = _named_dtype(spec) if type(spec) is str else raw_dtype(spec)
    view = plain_memory(memory)
    check_window(shape, strides, offset, kind.itemsize, view.nbytes)
    # ndarray(buffer=view) would let go of the view, and frombuffer does not.
    holder = np.frombuffer(view, np.uint8) if view.nbytes else np.zeros(0, np.uint8)
    made = np.ndarray.__new__(_array_class(cls), shape, kind, holder, offset, strides)
    if writeable is not True:
        np.ndarray.setflags(made, write=False)
    return made


@wire
def aligned_memory(memory: Any, phase: int) -> Any:
    """`memory`, or a writeable copy, at an address that is `phase` past a multiple of 64."""
    require(type(phase) is int and 0 <= phase < ALIGNMENT, "its alignment is out of range")
    given = np.frombuffer(plain_memory(memory), np.uint8)
    if given.flags.writeable and given.ctypes.data % ALIGNMENT == phase:
        return memory
    room = np.empty(given.size + ALIGNMENT, np.uint8)
    start = (phase - room.ctypes.data) % ALIGNMENT
    room[start : start + given.size] = given
    return memoryview(room[start : start + given.size].data)


@wire
def scattered(size: int, pieces: list[tuple[Any, int, Shape, Shape, int]]) -> Any:
    """Memory that is zero but for some windows: their bytes, item size, shape, strides, offset."""
    require(type(size) is int and type(pieces) is list, "its scattered memory is not described")
    memory = np.zeros(size, np.uint8)
    for data, itemsize, shape, strides, offset in pieces:
        require(type(itemsize) is int and itemsize > 0, "its item size is not a size")
        items = array(data, f"V{itemsize}", shape)
        array_view(memory, items.dtype, shape, strides, offset, True, None)[...] = items
    return memoryview(memory.data)


@wire
def array_scalar(spec: Any, value: bytes | str | float) -> Any:
    """From a number or from its bytes. `spec` is None for a `str_` or a `bytes_`."""
    if spec is None:
        require(type(value) is bytes or type(value) is str, "a scalar is not text")
        return np.str_(value) if type(value) is str else np.bytes_(value)
    kind = _named_dtype(spec) if type(spec) is str else raw_dtype(spec)
    if type(value) in (float, int, bool) and kind.kind in "fiub":
        return kind.type(value)
    require(type(value) is bytes and len(value) == kind.itemsize, "a scalar has the wrong size")
    return np.frombuffer(bytearray(value), kind)[0]  # type: ignore[arg-type]


@wire
def object_array(spec: Any, shape: Shape, is_fortran: bool, cls: Any) -> Any:
    """An array of references, all None until `fill_array`: it may hold itself."""
    kind = dtype(spec)
    check_shape(shape)
    require(kind.hasobject and kind.subdtype is None, "its dtype holds no objects")
    holder = np.zeros if kind.names else np.empty
    made = holder(shape, kind, "F" if is_fortran is True else "C")
    return made if cls is None else made.view(_array_class(cls))


@wire
def fill_array(target: Any, state: tuple[list[Any], bool, dict[str, Any] | None]) -> None:
    """The items in C order, or one array for each field; the writeable flag; attributes."""
    items, writeable, attributes = state
    require(issubclass(type(target), np.ndarray) and type(items) is list, "it has no items")
    plain = np.ndarray.view(target, np.ndarray)
    require(plain.dtype.hasobject, "its dtype holds no objects")
    if plain.dtype.names:
        for name, column in zip(plain.dtype.names, items, strict=True):
            fits = type(column) is np.ndarray and column.dtype == plain[name].dtype
            require(fits and column.shape == plain[name].shape, "a field does not fit")
            plain[name] = column
    else:
        require(len(items) == prod(plain.shape), "it has the wrong number of items")
        plain[...] = _flat(items, plain.dtype).reshape(plain.shape)
    if writeable is not True:
        np.ndarray.setflags(target, write=False)
    if attributes is not None:
        require(type(target) is not np.ndarray, "a plain array has no attributes")
        set_attributes(target, attributes)


def _flat(items: list[Any], kind: Any) -> Any:
    # np.array would look inside the items that are sequences.
    if kind.kind == "O":
        with suppress(ValueError):  # Before numpy 1.23.
            return np.fromiter(items, kind, len(items))
    flat = np.empty(len(items), kind)
    for position, item in enumerate(items):
        flat[position] = item
    return flat


@wire
def object_view(
    base: Any,
    path: tuple[str, ...],
    shape: Shape,
    steps: Shape,
    start: int,
    writeable: bool,
    cls: Any,
) -> Any:
    """A window on the flat array `base`, or on a field of it. Steps and start count items."""
    require(type(base) is np.ndarray and type(path) is tuple, "its base is not an array")
    for name in path:
        require(type(name) is str, "a field's name is not a string")
        base = base[name]
    require(base.ndim == 1, "its base is not flat")
    check_window(shape, steps, start, 1, len(base))
    strides = [step * base.strides[0] for step in steps]
    made = np.lib.stride_tricks.as_strided(base[start:], shape, strides, False, writeable is True)
    return made if cls is None else made.view(_array_class(cls))
