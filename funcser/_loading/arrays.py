"""What a load without code may do with array libraries, which trust their arguments."""

from __future__ import annotations

import math
import sys
from types import GetSetDescriptorType
from typing import TYPE_CHECKING, Any

from .._errors import NotAllowedError
from .._wire import MODULE as WIRE

if TYPE_CHECKING:
    from .gates import Rule
    from .guard import Guard

_NUMPY_TYPES = (
    "dtype ndarray recarray matrix memmap record bool bool_ bytes_ str_ object_ void datetime64 "
    "timedelta64 int8 int16 int32 int64 uint8 uint16 uint32 uint64 longlong ulonglong float16 "
    "float32 float64 longdouble complex64 complex128 clongdouble"
)
_TORCH_VALUES = (
    "Size device bool uint8 uint16 uint32 uint64 int8 int16 int32 int64 bfloat16 float16 float32 "
    "float64 complex32 complex64 complex128 float8_e4m3fn float8_e5m2"
)
_VALUE_TYPES = {
    *(("torch", name) for name in _TORCH_VALUES.split()),
    ("numpy.ma", "MaskedArray"),
    ("numpy.ma.core", "MaskedArray"),
    *(("numpy", name) for name in _NUMPY_TYPES.split()),
    ("numpy.rec", "recarray"),
    ("numpy._core._internal", "_convert_to_stringdtype_kwargs"),
}


def is_value_type(home: str, qualname: str) -> bool:
    return (home, qualname) in _VALUE_TYPES


def _classes(*places: tuple[str, str]) -> tuple[type, ...]:
    found = (getattr(sys.modules.get(home), name, None) for home, name in places)
    return tuple(each for each in found if isinstance(each, type))


def is_unsafe_to_call(value: Any) -> bool:
    """numpy's constructors take bytes for pointers, show uninitialised memory, and open files."""
    kinds = _classes(("numpy", "ndarray"), ("numpy", "generic"))
    if not (isinstance(value, type) and issubclass(value, kinds)):
        return False
    maker = next(base for base in value.__mro__ if "__new__" in vars(base))
    return maker.__module__.partition(".")[0] in ("numpy", "builtins")


def is_array_class(value: object) -> bool:
    return isinstance(value, type) and issubclass(value, _classes(("numpy", "ndarray")))


def is_array(value: object) -> bool:
    return type(value) not in (list, dict, set) and isinstance(value, _array_classes())


def makes_arrays(cls: type) -> bool:
    return issubclass(cls, _array_classes())


def _array_classes() -> tuple[type, ...]:
    numpy = ("numpy", "ndarray"), ("numpy", "dtype"), ("numpy", "generic")
    others = ("torch", "Tensor"), ("jax", "Array"), ("cupy", "ndarray")
    return _classes(*numpy, *others)


def check_attributes(target: Any, names: Any) -> None:
    for name in names:
        if type(getattr(type(target), name, None)) is GetSetDescriptorType:
            raise NotAllowedError(f"setting {name!r} of a {type(target).__name__}")


def build(guard: Guard, target: Any, state: Any) -> None:
    """Give an array or dtype its state, as numpy's own pickles do."""
    numpy = sys.modules.get("numpy")
    if numpy is not None and isinstance(target, numpy.dtype):
        # Arrays may already use this dtype, so it must stay as it is.
        guard.replace(target, _dtype(numpy, target, state))
        return
    # New state frees an array's memory, from under any view of it.
    if numpy is None or guard.empty_arrays.pop(id(target), None) is None:
        raise NotAllowedError(f"changing a finished {type(target).__name__}")
    # A subclass may put more after the five items, and the oldest pickles lack the first.
    if type(state) is tuple and len(state) >= 4:
        shape, dtype, _, items = state[:5][-4:]
        holds_objects = isinstance(dtype, numpy.dtype) and dtype.hasobject
        if holds_objects and (type(items) is not list or len(items) != math.prod(shape)):
            raise NotAllowedError("an array of objects whose items do not fill its shape")
    target.__setstate__(state)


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


def _empty_array(guard: Guard, function: Any, *arguments: Any) -> Any:
    *classes, shape, _ = arguments
    if not all(guard.is_outside(cls) and is_array_class(cls) for cls in classes) or shape != (0,):
        raise NotAllowedError("an array without contents")
    made = function(*classes, (0,), "b")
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


def _checked_by_itself(guard: Guard, function: Any, *arguments: Any) -> Any:
    """Ours keep inside the memory that they are given, so only whose it is needs checking."""
    for each in arguments:
        if guard.is_outside(each) and not isinstance(each, type):
            raise NotAllowedError("an array over memory that is not the payload's")
        if isinstance(each, type) and not guard.is_outside(each):
            raise NotAllowedError(f"making an instance of {each.__qualname__}")
    return function(*arguments)


def _fill_array(guard: Guard, function: Any, target: Any, state: Any) -> Any:
    items, writeable, attributes = state
    guard.check_attributes(target, {} if attributes is None else attributes)
    return function(target, (items, writeable, attributes))


_OURS = (
    "array array_scalar array_view cupy_array cupy_device cupy_memory dtype jax_array object_array "
    "object_view scattered storage tensor"
)
RULES: dict[tuple[str, str], Rule] = {
    **{(WIRE, name): _checked_by_itself for name in _OURS.split()},
    (WIRE, "fill_array"): _fill_array,
    ("numpy.ma.core", "_mareconstruct"): _empty_array,
    ("numpy.core.multiarray", "_reconstruct"): _empty_array,
    ("numpy._core.multiarray", "_reconstruct"): _empty_array,
    ("numpy.core.multiarray", "scalar"): _scalar,
    ("numpy._core.multiarray", "scalar"): _scalar,
    ("numpy.core.numeric", "_frombuffer"): _from_bytes,
    ("numpy._core.numeric", "_frombuffer"): _from_bytes,
}
