"""JAX. An array is a value: a restore checks its shape and replaces it, placed as the live one."""

from __future__ import annotations

import operator
from typing import Any

import jax
import numpy as np
from xxhash import xxh3_128_digest

from .._errors import SerializeError
from .._rebuild.jax import jax_array
from .arrays import ArrayKind
from .instances import InstanceKind
from .kind import Describer, Kind, Reduction, Session, share
from .shapes import Shape
from .singletons import owner_reduce
from .steps import Step
from .storage import Role
from .windows import carried


def _plain(obj: Any) -> tuple[Any, str | None]:
    """An array of numbers, and the name of the generator if it holds random keys."""
    if obj.is_deleted():
        raise SerializeError(
            "the JAX array has been deleted, or donated to a jitted function.",
            remedy="Save the array that the function returned.",
        )
    if not (obj.is_fully_addressable or obj.is_fully_replicated):
        raise SerializeError(
            "parts of the JAX array are on other processes' devices.",
            remedy="Gather it first, with jax.experimental.multihost_utils.process_allgather.",
        )
    if not jax.dtypes.issubdtype(obj.dtype, jax.dtypes.prng_key):
        return obj, None
    return jax.random.key_data(obj), str(jax.random.key_impl(obj))


def _placement(obj: Any) -> tuple[Any, ...] | None:
    """Its sharding as plain data, or None if it has no such form. () lets JAX put it anywhere."""
    sharding = obj.sharding
    if isinstance(sharding, jax.sharding.NamedSharding) and not getattr(
        sharding.spec, "unreduced", ()
    ):
        mesh = sharding.mesh
        types = tuple(each.name for each in getattr(mesh, "axis_types", None) or ())
        layout = mesh.devices.shape, mesh.axis_names, types, tuple(sharding.spec)
        devices = list(mesh.devices.flat)
    elif len(devices := list(sharding.device_set)) == 1:
        if not obj.committed:
            return ()
        layout = None
    else:
        return None
    return devices[0].platform, tuple(each.id for each in devices), sharding.memory_kind, layout


def _bytes_of(plain: Any) -> Any:
    return np.ascontiguousarray(plain).reshape(-1).view(np.uint8)


class _JaxArrayKind(ArrayKind):
    role = Role.FIXED_ARRAY
    copies_first = False  # Its own hook makes a copy that outlives a donation of the original.
    traits = ("shape",)

    def reduce(self, session: Session, obj: Any) -> Reduction:
        with jax.ensure_compile_time_eval():
            plain, generator = _plain(obj)
        placement = _placement(obj)
        if placement is None:
            session.warn(
                obj,
                f"its {type(obj.sharding).__name__} is not saved, so it loads on one device.",
                "Give it a NamedSharding, with jax.device_put.",
            )
        session.imports.add("jax")
        memory = carried(_bytes_of(plain), session.protocol, False) if plain.size else b""
        details = plain.dtype.name, plain.shape, bool(plain.weak_type), generator, placement or ()
        return jax_array, (memory, *details)

    def shape(self, describer: Describer, obj: Any) -> Shape:
        plain, generator = _plain(obj)
        head = plain.dtype.name, plain.shape, bool(plain.weak_type), generator, _placement(obj)
        return Shape("jax array", (repr(head), xxh3_128_digest(_bytes_of(plain))))

    def contrast(self, a: Any, b: Any) -> str:
        places = [repr(each.sharding) if each.committed else "any device" for each in (a, b)]
        moved = f"on {places[0]} != on {places[1]}" if places[0] != places[1] else ""
        return super().contrast(a, b) or moved

    def values(self, obj: Any) -> Any:
        return np.asarray(_plain(obj)[0])

    def equal(self, left: Any, right: Any) -> bool:
        return bool(
            left.dtype == right.dtype
            and self.values(left).tobytes() == self.values(right).tobytes()
        )

    def clone(self, obj: Any) -> Any:
        return obj

    def size(self, obj: Any) -> int:
        return int(obj.nbytes)

    def placed_like(self, saved: Any, live: Any) -> Any:
        is_placed = not live.is_deleted() and live.committed and live.shape == saved.shape
        return jax.device_put(saved, live.sharding) if is_placed else saved


def _device_reduce(session: Session, device: Any) -> Reduction:
    session.imports.add("jax")
    place = jax.devices(device.platform).index(device)
    return operator.getitem, (Step(jax.devices, (device.platform,)), place)


def _primitive_reduce(session: Session, primitive: Any) -> Reduction:
    return owner_reduce(session, primitive) or NotImplemented  # JAX finds its rules by identity.


_ARRAY = _JaxArrayKind()
_DEVICE = Kind(_device_reduce, copy=share, copies_first=True)
_PRIMITIVE = Kind(_primitive_reduce, copy=share, copies_first=True, role=Role.OPAQUE)
_CONSTANT = InstanceKind(copy=share, copies_first=True, role=Role.OPAQUE)
# By the name of a base, since JAX moves its classes between private modules.
_KINDS = {
    "Device": _DEVICE,
    "Primitive": _PRIMITIVE,
    # What a jaxpr refers to, and nothing changes.
    **dict.fromkeys(("AbstractValue", "Client", "Effect", "JaxprEqnContext", "Mesh"), _CONSTANT),
    **dict.fromkeys(("Sharding", "SourceInfo", "Traceback", "WrappedFun"), _CONSTANT),
}


def kind_for(cls: type) -> Kind | None:
    if issubclass(cls, jax.Array) and not issubclass(cls, jax.core.Tracer):
        return _ARRAY
    names = [base.__name__ for base in cls.__mro__ if str(base.__module__).startswith("jax")]
    return next((kind for name, kind in _KINDS.items() if name in names), None)
