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
from .devices import mapped, parsed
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
    placement = _mapped(placement)
    sharding = _sharding(*placement) if placement else None
    # It passes through the default device, and one that is bound for the host must not.
    is_for_host = sharding is not None and placement[0] == "cpu"
    staging = jax.default_device(jax.local_devices(backend="cpu")[0]) if is_for_host else None
    # Not in a trace, even if the load is part of a jitted function.
    with jax.ensure_compile_time_eval(), _keeping(host.dtype), staging or nullcontext():
        made = jax.device_put(host)
        if is_weak is True:
            made.aval = made.aval.update(weak_type=True)
        if generator is not None:
            require(type(generator) is str, "its generator is not named")
            made = jax.random.wrap_key_data(made, impl=generator)
        return made if sharding is None else jax.device_put(made, sharding)


def _mapped(placement: tuple[Any, ...]) -> tuple[Any, ...]:
    """As `map_location` has it. An array that had no place counts as on the default device."""
    default = jax.local_devices()[0]
    platform, ids, memory_kind, layout = placement or (default.platform, (default.id,), None, None)
    require(type(platform) is str and are_integers(ids), "its devices are not named")
    saved = parsed(platform)[0]
    # torch has one name for all of the host, and that is the name that users know.
    wanted = [mapped(saved if saved == "cpu" else f"{saved}:{each}") for each in ids]
    places = []
    for number, device in zip(ids, wanted, strict=True):
        kind, named = (saved, number) if device is None else parsed(device)
        places.append((kind, named if named is not None else number if kind == saved else 0))
    if places == [(saved, number) for number in ids]:
        return placement
    kind = places[0][0]
    numbers = tuple(number for each, number in places if each == kind)
    if len(set(numbers)) < len(ids):  # The shards no longer have a device each.
        numbers, layout = numbers[:1], None
    return (
        "gpu" if kind == "cuda" else kind,
        numbers,
        memory_kind if kind == saved else None,
        layout,
    )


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
            f"it belongs on the {platform} devices {list(ids)}, and this process has "
            f"{list(present)}, so it is on the default device.",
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
