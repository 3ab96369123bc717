"""What a load without code may do with numpy and torch, which trust their arguments."""

from __future__ import annotations

import math
import sys
from typing import TYPE_CHECKING, Any

from .._errors import NotAllowedError

if TYPE_CHECKING:
    from .gates import Rule
    from .guard import Guard

_NUMPY_TYPES = (
    "dtype ndarray recarray matrix record bool bool_ bytes_ str_ object_ void datetime64 "
    "timedelta64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 longlong ulonglong float16 "
    "float32 float64 longdouble complex64 complex128 clongdouble"
)
_VALUE_TYPES = {
    *(("numpy", name) for name in _NUMPY_TYPES.split()),
    ("numpy.rec", "recarray"),
    ("numpy._core._internal", "_convert_to_stringdtype_kwargs"),
}


def is_value_type(home: str, qualname: str) -> bool:
    return (home, qualname) in _VALUE_TYPES


def _classes(*places: tuple[str, str]) -> tuple[type, ...]:
    found = (getattr(sys.modules.get(home), name, None) for home, name in places)
    return tuple(each for each in found if isinstance(each, type))


def is_array_class(value: object) -> bool:
    """Their constructors would take any bytes for pointers, or show uninitialised memory."""
    return isinstance(value, type) and issubclass(value, _classes(("numpy", "ndarray")))


def is_array(value: object) -> bool:
    if type(value) in (list, dict, set):
        return False
    numpy = ("numpy", "ndarray"), ("numpy", "dtype"), ("numpy", "generic")
    return isinstance(value, _classes(*numpy, ("torch", "Tensor")))


def check_attributes(target: Any, names: Any) -> None:
    for name in names:
        if hasattr(getattr(type(target), name, None), "__set__"):
            raise NotAllowedError(f"setting {name!r} of a {type(target).__name__}")


def build(guard: Guard, target: Any, state: Any) -> bool:
    """Give an array or dtype its state. False leaves that to the class, which the policy lists."""
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(target, numpy.dtype):
        # Arrays may already use this dtype, so it must stay as it is.
        guard.replace(target, _dtype(numpy, target, state))
        return True
    # New state frees an array's memory, from under any view of it.
    if numpy is None or guard.empty_arrays.pop(id(target), None) is None:
        raise NotAllowedError(f"changing a finished {type(target).__name__}")
    if type(target).__setstate__ is not numpy.ndarray.__setstate__:
        return False
    shape, dtype, _, items = state[-4:]
    if dtype.hasobject and (type(items) is not list or len(items) != math.prod(shape)):
        raise NotAllowedError("an array of objects whose items do not fill its shape")
    numpy.ndarray.__setstate__(target, state)
    return True


def _dtype(numpy: Any, blank: Any, state: Any) -> Any:
    """`dtype.__setstate__` believes any flags and offsets, so have the constructor agree."""
    claimed = numpy.dtype(*blank.__reduce__()[1])
    if claimed is blank or claimed.isbuiltin == 1:
        raise NotAllowedError(f"changing the dtype {blank}")
    claimed.__setstate__(state)
    if claimed.names is not None:
        fields = [claimed.fields[name] for name in claimed.names]
        layout = {
            "names": claimed.names,
            "formats": [each[0] for each in fields],
            "offsets": [each[1] for each in fields],
            "titles": [each[2] if len(each) > 2 else None for each in fields],
            "itemsize": claimed.itemsize,
        }
        made = numpy.dtype((claimed.type, numpy.dtype(layout, align=claimed.isalignedstruct)))
    else:
        made = numpy.dtype(claimed.subdtype or claimed.str)
    if (made.hasobject, made.itemsize) != (claimed.hasobject, claimed.itemsize):
        raise NotAllowedError("a dtype whose state contradicts itself")
    return numpy.dtype(made, metadata=dict(claimed.metadata)) if claimed.metadata else made


def _empty_array(guard: Guard, function: Any, cls: Any, shape: Any, dtype: Any) -> Any:
    if not (guard.is_outside(cls) and is_array_class(cls)) or shape != (0,):
        raise NotAllowedError("an array without contents")
    made = function(cls, (0,), dtype)
    guard.empty_arrays[id(made)] = made
    return made


def _from_bytes(guard: Guard, function: Any, data: Any, dtype: Any, *rest: Any) -> Any:
    _check_bytes(guard, data, dtype)
    return function(data, dtype, *rest)


def _scalar(guard: Guard, function: Any, dtype: Any, data: Any) -> Any:
    if not (dtype.names and isinstance(data, sys.modules["numpy"].ndarray) and data.size == 1):
        _check_bytes(guard, data, dtype)
    return function(dtype, data)


def _check_bytes(guard: Guard, data: Any, dtype: Any) -> None:
    if guard.is_outside(data) or getattr(getattr(data, "dtype", None), "hasobject", False):
        raise NotAllowedError("an array over memory that is not the payload's")
    if sys.modules["numpy"].dtype(dtype).hasobject:
        raise NotAllowedError("an array of objects made from bytes")


RULES: dict[tuple[str, str], Rule] = {
    (f"{package}.{module}", name): rule
    for package in ("numpy.core", "numpy._core")
    for module, name, rule in (
        ("multiarray", "_reconstruct", _empty_array),
        ("multiarray", "scalar", _scalar),
        ("numeric", "_frombuffer", _from_bytes),
    )
}
