"""numpy's dtypes, scalars, vectorized functions and random generators."""

from __future__ import annotations

import copy
from functools import partial
from typing import Any

import numpy as np
from xxhash import xxh3_128

from .._python import referents
from .._rebuild.arrays import array_scalar, dtype
from .._rebuild.steps import set_attributes
from .instances import INSTANCE, InstanceKind
from .kind import Describer, Kind, Reduce, Reduction, Session
from .savers import Saver
from .shapes import INDEXED, Shape, pairs
from .steps import NEW_OBJECT, Step
from .storage import Role, stored_attributes

_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__")
# Their hooks do nothing that saving the attributes does not.
_UNDERSTOOD = ("ndarray", "MaskedArray")
_CHUNK_ITEMS = 1 << 18
# Of the 12 or 16 bytes of an x87 long double, the rest is whatever was in memory.
_X87_BYTES, _X87_MANTISSA = 10, 63


_BUILT_IN = frozenset(np.dtype(code).type for code in np.typecodes["All"])


def spec_of(kind: Any) -> Any:
    """What `_rebuild.arrays.dtype` takes: at worst the dtype itself, for numpy to pickle."""
    if kind.subdtype is not None:
        spec: Any = spec_of(kind.subdtype[0]), kind.subdtype[1]
    elif kind.names is not None and kind.type in (np.void, np.record):
        spec = _structure(kind)
    elif kind.names is None and kind.type in _BUILT_IN:
        # The usual string would turn a longlong into a long of the same size.
        spec = kind.str[0] + kind.char if kind.char in "qQ" else kind.str
    else:
        return kind
    return spec if kind.metadata is None else {"dtype": spec, "metadata": dict(kind.metadata)}


def simple_name(kind: Any) -> str | None:
    """The type string, if it says all there is to say and the items are plain bytes."""
    # numpy exports no buffer of long doubles in the other byte order.
    if kind.kind in "OV" or not kind.itemsize or (kind.char in "gG" and not kind.isnative):
        return None
    spec = spec_of(kind)
    return spec if type(spec) is str else None


def _structure(kind: Any) -> dict[str, Any]:
    fields = []
    for name in kind.names:
        part, offset, title = (*kind.fields[name], None)[:3]
        fields.append((name, spec_of(part), offset, title))
    return {
        "fields": tuple(fields),
        "itemsize": kind.itemsize,
        "aligned": kind.isalignedstruct,
        "record": kind.type is np.record,
    }


# The commonest dtypes are singletons, which live as long as numpy does.
NUMERIC = {id(np.dtype(code)): spec_of(np.dtype(code)) for code in "?bBhHiIlLqQefdFD"}


def has_own_hooks(cls: type) -> bool:
    return any(
        not (base.__name__ in _UNDERSTOOD and base.__module__.startswith("numpy"))
        and not vars(base).keys().isdisjoint(_HOOKS)
        for base in cls.__mro__[:-1]
    )


def _is_numpys(cls: type) -> bool:
    return cls.__module__.partition(".")[0] == "numpy"


def unless_guest(reduce: Reduce, session: Session, cls: type, is_by_value: bool) -> Reduce:
    """Another's pickler may have its own way with numpy, such as shared memory or protocol 5."""
    if not session.remembers and _is_numpys(cls):
        return INSTANCE.reducer(session, cls, is_by_value)
    session.imports.add("numpy")
    return reduce


def _dtype_reduce(session: Session, kind: Any) -> Reduction:
    spec = spec_of(kind)
    return NotImplemented if spec is kind else (dtype, (spec,))


def _dtype_shape(describer: Describer, kind: Any) -> Shape:
    fields = [(name, *kind.fields[name]) for name in kind.names or ()]
    spelled = kind.str if kind.kind in "biufcmMSUVO" else repr(kind)
    custom = None if kind.type.__module__ == "numpy" else kind.type
    return Shape("dtype", (spelled, custom, kind.subdtype, pairs(kind.metadata or {}), *fields))


def _scalar_reduce(session: Session, obj: Any) -> Reduction:
    kind = obj.dtype
    if id(kind) in NUMERIC and kind.char in "?bBhHiIlLqQd":
        return array_scalar, (NUMERIC[id(kind)], obj.item())
    if isinstance(obj, np.character):
        base: Any = str if isinstance(obj, str) else bytes
        return array_scalar, (None, base.__getnewargs__(obj)[0])
    if kind.hasobject or not kind.itemsize:
        return NotImplemented
    return array_scalar, (NUMERIC.get(id(kind)) or kind, obj.tobytes())


def _scalar_shape(describer: Describer, obj: Any) -> Shape:
    return Shape("scalar", (obj.dtype, values_of(np.asarray(obj))))


def values_of(array: Any) -> Any:
    """What stands for the items in a shape, however they lie in memory."""
    kind = array.dtype
    if kind.names:  # Field by field, since padding holds anything.
        return tuple(values_of(array[name]) for name in kind.names)
    if kind.hasobject:
        return Shape("objects", array.ravel().tolist(), names=INDEXED if array.ndim == 1 else ())
    hasher = xxh3_128()
    is_padded = kind.char in "gG" and np.finfo(np.longdouble).nmant == _X87_MANTISSA
    flat = array.reshape(-1) if array.flags.c_contiguous else array.flat
    for start in range(0, array.size if array.nbytes else 0, _CHUNK_ITEMS):
        raw = flat[start : start + _CHUNK_ITEMS].view(np.uint8)
        if is_padded:
            raw = raw.reshape(-1, np.dtype("g").itemsize)[:, :: 1 if kind.isnative else -1]
            raw = raw[:, :_X87_BYTES].tobytes()
        hasher.update(raw)
    return hasher.digest()


def _vectorize_reduce(session: Session, obj: Any) -> Reduction:
    # Calling it fills a cache with ufuncs, which the next call makes again.
    attributes = {**stored_attributes(obj), "_ufunc": {}}
    return NEW_OBJECT, (type(obj),), attributes, None, None, set_attributes


def _ufunc_reduce(session: Session, obj: Any) -> Reduction:
    """What `frompyfunc` made has no name, and shows its function only to the collector."""
    held = referents(obj) if obj.__name__.endswith(" (vectorized)") else []
    if not held or not callable(held[0]):
        return NotImplemented
    # Only a ufunc that was given an identity holds one, and None is a meaningful one.
    has_identity = any(each is obj.identity for each in held[1:])
    make = Step(partial(partial, identity=obj.identity), (np.frompyfunc,))
    return make if has_identity else np.frompyfunc, (held[0], obj.nin, obj.nout)


# Before numpy 2, a bit generator keeps the seed sequence that it was made with.
_SETS_SEEDS = not np.__version__.startswith("1.")


def _bits_state(bits: Any) -> dict[str, Any]:
    seeds = getattr(bits, "seed_seq", None)
    return {"bits": bits.state, "seeds": seeds if _SETS_SEEDS else copy.copy(seeds)}


def _set_bits_state(bits: Any, state: dict[str, Any]) -> None:
    bits.state = state["bits"]
    # `spawn` draws on the seed sequence, which only unpickling can set.
    if state["seeds"] is not None and _SETS_SEEDS:
        bits.__setstate__((state["bits"], state["seeds"]))
    elif type(state["seeds"]) is type(getattr(bits, "seed_seq", None)) is np.random.SeedSequence:
        bits.seed_seq.__setstate__(state["seeds"].__reduce__()[2])


_LEGACY = Saver(
    "numpy RandomState",
    lambda obj: obj.get_state(legacy=False),
    lambda obj, state: obj.set_state(state),
)
_BITS = Saver("numpy BitGenerator", _bits_state, _set_bits_state)
_GENERATOR = Saver(
    "numpy Generator",
    lambda obj: _bits_state(obj.bit_generator),
    lambda obj, state: _set_bits_state(obj.bit_generator, state),
)
_SEEDS = Saver(
    "numpy SeedSequence",
    lambda obj: obj.__reduce__()[2],
    lambda obj, state: obj.__setstate__(state),
)
MODULE_SAVERS = {"numpy.random": _LEGACY}
_DTYPE = InstanceKind(
    reducer=partial(unless_guest, _dtype_reduce), shape=_dtype_shape, is_value=True
)
_SCALAR = InstanceKind(
    reducer=partial(unless_guest, _scalar_reduce),
    shape=_scalar_shape,
    covers=_is_numpys,
    is_value=True,
)
_VECTORIZE = Kind(_vectorize_reduce, covers=lambda cls: not has_own_hooks(cls))
_UFUNC = InstanceKind(_ufunc_reduce, role=Role.ROUTINE, supersedes="numpy")
KINDS = {
    np.dtype: _DTYPE,
    np.generic: _SCALAR,
    np.vectorize: _VECTORIZE,
    np.ufunc: _UFUNC,
    # By name, as numpy imports its `random` only on demand.
    "numpy.random._generator.Generator": InstanceKind(saver=lambda obj: _GENERATOR),
    "numpy.random.bit_generator.BitGenerator": InstanceKind(saver=lambda obj: _BITS),
    "numpy.random.bit_generator.SeedSequence": InstanceKind(saver=lambda obj: _SEEDS),
    "numpy.random.mtrand.RandomState": InstanceKind(saver=lambda obj: _LEGACY),
}
