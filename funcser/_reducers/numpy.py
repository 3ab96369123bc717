"""numpy's arrays with their layout and sharing, its scalars and dtypes, and vectorized code."""

from __future__ import annotations

import copyreg
from functools import lru_cache, partial
from math import prod
from pickle import PickleBuffer
from typing import TYPE_CHECKING, Any

import numpy as np

from .._python.hidden import referents
from .._rebuild.arrays import array, array_scalar, array_view, dtype, object_view
from .._rebuild.names import lookup
from .._rebuild.steps import set_attributes
from .instances import stored_attributes
from .numpy_dtypes import NUMERIC, simple_name, spec_of
from .numpy_objects import items_reduce, shared_items
from .sharing import Member, Region, sharing_of
from .steps import Step
from .windows import CPU, Span, Window, borrow, carried

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
# Their hooks do nothing that saving the attributes does not.
_UNDERSTOOD = ("ndarray", "MaskedArray")
_MAP_ATTRIBUTES = ("_mmap", "filename", "offset", "mode")
_WRITEABLE = 0x400
# numpy 2 says that it lives in numpy.rec, which numpy 1 cannot import.
_RECARRAY = Step(lookup, ("numpy", "recarray"))


def handler_for(session: Session, cls: type) -> Handler | None:
    if cls is np.ufunc:
        return _ufunc_reduce
    if type(cls).__hash__ is not None and cls in session.dispatch_table:
        return None
    if issubclass(cls, np.vectorize):
        return None if _has_own_hooks(cls) else _vectorize_reduce
    is_numpys = cls.__module__.partition(".")[0] == "numpy"
    if not session.remembers and is_numpys:
        return None  # The host may have its own way, such as shared memory or protocol 5.
    handler: Handler | None = None
    if issubclass(cls, np.ndarray) and not _has_own_hooks(cls):
        handler = _array_reduce if cls is np.ndarray else _subclass_reduce
    elif issubclass(cls, np.dtype):
        handler = _dtype_reduce
    elif issubclass(cls, np.generic) and is_numpys:
        handler = _text_reduce if issubclass(cls, np.character) else _scalar_reduce
    if handler is not None:
        session.imports.add("numpy")
    return handler


def _has_own_hooks(cls: type) -> bool:
    return any(
        not (base.__name__ in _UNDERSTOOD and base.__module__.startswith("numpy"))
        and not vars(base).keys().isdisjoint(_HOOKS)
        for base in cls.__mro__[:-1]
    )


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
        if (place := shared_items(region, member.window, kind)) is not None:
            return object_view, (*place, member.writeable, cls), *state
        region = None
    if member.holds_objects:
        return items_reduce(plain, cls, attributes)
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


def _member(plain: Any) -> Member:
    window = Window(CPU, plain.ctypes.data, plain.shape, plain.strides, plain.itemsize)
    # `flags.writeable` would warn about the result of `broadcast_arrays`.
    return Member(window, plain, False, bool(plain.flags.num & _WRITEABLE), plain.dtype.hasobject)


def _span(plain: Any) -> Span:
    if not plain.flags.forc:
        return _member(plain).window.span()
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


def _dtype_reduce(session: Session, kind: Any) -> Reduction:
    spec = spec_of(kind)
    return NotImplemented if spec is kind else (dtype, (spec,))


def _scalar_reduce(session: Session, obj: Any) -> Reduction:
    kind = obj.dtype
    if id(kind) in NUMERIC and kind.char in "?bBhHiIlLqQd":
        return array_scalar, (NUMERIC[id(kind)], obj.item())
    if kind.hasobject or not kind.itemsize:
        return NotImplemented
    return array_scalar, (NUMERIC.get(id(kind)) or kind, obj.tobytes())


def _text_reduce(session: Session, obj: Any) -> Reduction:
    base: Any = str if isinstance(obj, str) else bytes
    return array_scalar, (None, base.__getnewargs__(obj)[0])


def _vectorize_reduce(session: Session, obj: Any) -> Reduction:
    # Calling it fills a cache with ufuncs, which the next call makes again.
    attributes = {**stored_attributes(obj), "_ufunc": {}}
    return vars(copyreg)["__newobj__"], (type(obj),), attributes, None, None, set_attributes


def _ufunc_reduce(session: Session, obj: Any) -> Reduction:
    """What `frompyfunc` made has no name, and shows its function only to the collector."""
    held = referents(obj) if obj.__name__.endswith(" (vectorized)") else []
    if not held or not callable(held[0]):
        return NotImplemented
    # Only a ufunc that was given an identity holds one, and None is a meaningful one.
    has_identity = any(each is obj.identity for each in held[1:])
    make = Step(partial(partial, identity=obj.identity), (np.frompyfunc,))
    return make if has_identity else np.frompyfunc, (held[0], obj.nin, obj.nout)
