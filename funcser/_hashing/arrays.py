"""Arrays and tensors count by their values, not by how those lie in memory."""

from __future__ import annotations

import sys
from typing import Any

from xxhash import xxh3_128

from .definitions import pairs
from .graph import Shape
from .shapes import Describer, own_dict

_CHUNK_ITEMS = 1 << 18
# Bounds on the search for shared memory, which would be quadratic in a matrix's columns.
_MOST_COMPARED, _MOST_OVERLAP_WORK = 64, 10_000
# Of the 12 or 16 bytes of an x87 long double, the rest is whatever was in memory.
_X87_BYTES, _X87_MANTISSA = 10, 63


def shape(describer: Describer, obj: Any) -> Shape | None:
    numpy, torch, cls = sys.modules.get("numpy"), sys.modules.get("torch"), type(obj)
    if torch is not None and issubclass(cls, torch.Tensor):
        return _tensor(describer, torch, obj)
    if torch is not None and issubclass(cls, torch.UntypedStorage | torch.TypedStorage):
        raw = torch.empty(0, dtype=torch.uint8, device=obj.device).set_(obj.untyped())
        return Shape("storage", (str(getattr(obj, "dtype", "")), raw), mutable=True)
    if numpy is None:
        return None
    if issubclass(cls, numpy.dtype):
        return _dtype(obj)
    if issubclass(cls, numpy.generic) and cls.__module__ == "numpy":
        return Shape("scalar", (obj.dtype, _contents(numpy, numpy.asarray(obj))))
    if issubclass(cls, numpy.ndarray) and _pickles_as_array(numpy, cls):
        contents = _contents(numpy, numpy.asarray(obj))
        describer.arrays.append(obj)
        state = own_dict(obj) or {}
        if issubclass(cls, numpy.memmap):
            cls, state = numpy.ndarray, {}
        return Shape("array", (cls, obj.dtype, obj.shape, contents, pairs(state)), mutable=True)
    return None


def _pickles_as_array(numpy: Any, cls: Any) -> bool:
    names = ("__reduce__", "__reduce_ex__")
    return all(getattr(cls, name) is getattr(numpy.ndarray, name) for name in names)


def _dtype(dtype: Any) -> Shape:
    fields = [(name, *dtype.fields[name]) for name in dtype.names or ()]
    spelled = dtype.str if dtype.kind in "biufcmMSUVO" else repr(dtype)
    custom = None if dtype.type.__module__ == "numpy" else dtype.type
    return Shape("dtype", (spelled, custom, dtype.subdtype, pairs(dtype.metadata or {}), *fields))


def _contents(numpy: Any, array: Any) -> Any:
    dtype = array.dtype
    if dtype.names:  # Field by field, since padding holds anything.
        return tuple(_contents(numpy, array[name]) for name in dtype.names)
    if dtype.hasobject:
        return Shape("objects", array.ravel().tolist())
    hasher = xxh3_128()
    if not array.nbytes:
        return hasher.digest()
    is_padded = dtype.char in "gG" and numpy.finfo(dtype).nmant == _X87_MANTISSA
    flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
    for start in range(0, array.size, _CHUNK_ITEMS):
        raw = flat[start : start + _CHUNK_ITEMS].view(numpy.uint8)
        if is_padded:
            raw = raw.reshape(-1, numpy.dtype("g").itemsize)[:, :_X87_BYTES].tobytes()
        hasher.update(raw)
    return hasher.digest()


def _tensor(describer: Describer, torch: Any, tensor: Any) -> Shape | None:
    """Pickle's way writes the storage's address."""
    is_plain = tensor.layout is torch.strided and not (tensor.is_quantized or tensor.is_nested)
    if not is_plain or type(tensor).__torch_dispatch__ is not torch.Tensor.__torch_dispatch__:
        return None
    hasher = xxh3_128()
    if tensor.numel() and not tensor.is_meta:
        describer.arrays.append(tensor)
        values = tensor.detach().as_subclass(torch.Tensor).resolve_conj().resolve_neg()
        flat = values.cpu().contiguous().as_strided((tensor.numel(),), (1,))
        hasher.update(_memory(flat))
    head = type(tensor), str(tensor.dtype), tuple(tensor.shape), tensor.device.type
    state = pairs(own_dict(tensor) or {})
    return Shape("tensor", (*head, tensor.requires_grad, hasher.digest(), state), mutable=True)


def _memory(flat: Any) -> Any:
    # Torch can be installed without numpy, and has no buffer protocol.
    import ctypes

    return (ctypes.c_char * (flat.numel() * flat.element_size())).from_address(flat.data_ptr())


def overlapping(arrays: list[Any]) -> list[list[object]]:
    """Groups of arrays in which a write through one can show in another."""
    spans = sorted((*_bounds(each), position) for position, each in enumerate(arrays))
    groups: dict[int, list[int]] = {}
    reaching: list[tuple[int, int]] = []
    for start, end, position in spans:
        reaching = sorted(each for each in reaching if each[0] > start)[-_MOST_COMPARED:]
        group = groups[position] = [position]
        for _, earlier in reaching if end > start else ():
            other = groups[earlier]
            if other is not group and _overlap(arrays[earlier], arrays[position]):
                other += group
                groups.update(dict.fromkeys(group, other))
                group = other
        reaching.append((end, position))
    distinct = {id(group): group for group in groups.values() if len(group) > 1}
    return [[arrays[position] for position in group] for group in distinct.values()]


def _bounds(array: Any) -> tuple[int, int]:
    if hasattr(array, "data_ptr"):
        start, size = array.data_ptr(), array.element_size()
        strides = [stride * size for stride in array.stride()]
    else:
        start, size, strides = array.__array_interface__["data"][0], array.itemsize, array.strides
    if 0 in array.shape:
        return start, start
    reaches = [(length - 1) * stride for length, stride in zip(array.shape, strides, strict=True)]
    return start + sum(r for r in reaches if r < 0), start + sum(r for r in reaches if r > 0) + size


def _overlap(one: Any, other: Any) -> bool:
    """For two whose bounds overlap. The columns of one matrix still share nothing."""
    is_tensor = hasattr(one, "data_ptr"), hasattr(other, "data_ptr")
    if any(is_tensor):
        return all(is_tensor)  # A load parts a tensor from an array over the same memory.
    return bool(sys.modules["numpy"].may_share_memory(one, other, _MOST_OVERLAP_WORK))
