"""JAX's arrays. Like numpy's, they are safe to rebuild from any arguments."""

from __future__ import annotations

from contextlib import nullcontext
from math import prod
from typing import Any

import jax
import numpy as np

from .._errors import DeserializeError
from .._wire import wire
from .bounds import are_integers, check_shape, plain_memory, require
from .options import warn_at_load

_PATH = "a JAX array"


@wire
def jax_array(
    memory: Any,
    name: str,
    shape: tuple[int, ...],
    is_weak: bool,
    generator: str | None,
    placement: tuple[Any, ...],
) -> Any:
    """`generator` names the kind of random keys that the numbers stand for, if they do.

    `placement` is empty, or has a platform, device ids, a memory kind and a layout. That is None
    for one device, or else a mesh's shape, axis names and axis types, and a partition spec.
    """
    host = _host_array(memory, name, shape)
    # Not in a trace, even if the load is part of a jitted function.
    with jax.ensure_compile_time_eval(), _keeping(host.dtype):
        made = jax.device_put(host)
        if is_weak is True:
            made.aval = made.aval.update(weak_type=True)
        if generator is not None:
            require(type(generator) is str, "its generator is not named")
            made = jax.random.wrap_key_data(made, impl=generator)
        sharding = _sharding(*placement) if placement else None
        return made if sharding is None else jax.device_put(made, sharding)


def _host_array(memory: Any, name: str, shape: tuple[int, ...]) -> Any:
    scalar = getattr(jax.numpy, name, None) if type(name) is str else None
    kind = getattr(scalar, "dtype", None) if isinstance(scalar, type) else None
    if not isinstance(kind, np.dtype) or kind.hasobject:
        raise DeserializeError(f"JAX {jax.__version__} has no dtype {name!r}")
    check_shape(shape)
    view = plain_memory(memory)
    require(view.nbytes == prod(shape) * kind.itemsize, "its shape does not fit its memory")
    # On a CPU, JAX would go on using the memory, which its owner may yet change.
    return np.frombuffer(view, np.uint8).view(kind).reshape(shape).copy()


def _keeping(kind: Any) -> Any:
    """A context in which JAX does not narrow this dtype."""
    if jax.dtypes.canonicalize_dtype(kind) == kind:
        return nullcontext()
    warn_at_load(
        _PATH,
        f"it is of {kind}, and this process has 64-bit types off: computing with it narrows it.",
        'Call jax.config.update("jax_enable_x64", True) before loading.',
    )
    return (jax if hasattr(jax, "enable_x64") else jax.experimental).enable_x64(True)


def _sharding(platform: str, ids: tuple[int, ...], memory_kind: str | None, layout: Any) -> Any:
    require(type(platform) is str and are_integers(ids), "its devices are not named")
    try:
        present = {each.id: each for each in jax.devices(platform)}
    except RuntimeError:
        present = {}
    if not present.keys() >= set(ids):
        warn_at_load(
            _PATH,
            f"it was on the {platform} devices {list(ids)}, and this process has {list(present)}, "
            "so it is on the default device.",
            "Load it where those devices are, or place it with jax.device_put.",
        )
        return None
    devices = [present[each] for each in ids]
    if layout is None:
        return jax.sharding.SingleDeviceSharding(devices[0], memory_kind=memory_kind)
    shape, axes, types, spec = layout
    options = {"axis_types": tuple(jax.sharding.AxisType[each] for each in types)} if types else {}
    mesh = jax.sharding.Mesh(np.array(devices).reshape(shape), axes, **options)
    spec = jax.sharding.PartitionSpec(*spec)
    return jax.sharding.NamedSharding(mesh, spec, memory_kind=memory_kind)
