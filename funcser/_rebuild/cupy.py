"""cupy's arrays, which are safe to rebuild from any arguments. On the host they are numpy's."""

from __future__ import annotations

from typing import Any

import numpy as np

from .._errors import DeserializeError, MissingNameError
from .._wire import wire
from .arrays import Shape, array_view, raw_dtype
from .bounds import check_window, plain_memory, require
from .devices import mapped_device
from .names import module
from .options import WHEREVER_POSSIBLE, current_options, warn_at_load

HOST = -1


@wire
def cupy_device(name: str) -> int:
    """The number of the device for what was on `name`, as `map_location` has it; or `HOST`."""
    require(type(name) is str and name.removeprefix("cuda:").isdecimal(), "bad device")
    kind, number = mapped_device(name)
    if kind not in ("cpu", "cuda"):
        warn_at_load(
            "a cupy array",
            f"map_location sends it to {kind!r}, which cupy lacks, so it stays on {name}.",
            'Give a mapping or a function that sends it to "cpu" or to a CUDA device.',
        )
        kind, number = "cuda", int(name.removeprefix("cuda:"))
    if kind == "cpu":
        return HOST
    try:
        cuda = module("cupy").cuda
        number = cuda.runtime.getDevice() if number is None else number
        if number < (count := cuda.runtime.getDeviceCount()):
            return number
        why = f"this process has {count} CUDA devices"
    except (ImportError, MissingNameError, RuntimeError) as error:
        why = str(error).strip().partition("\n")[0]
    if current_options().get("map_location") is WHEREVER_POSSIBLE:
        return HOST
    raise DeserializeError(
        f"what cupy had on {name} cannot be put on cuda:{number or 0} here ({why}).\n"
        '  Pass map_location="cpu" to funcser.restore or funcser.deserialize, for numpy arrays.'
    )


@wire
def cupy_memory(memory: Any, device: str) -> Any:
    """The bytes as a flat array, on `device` or wherever `map_location` sends that."""
    view, number = plain_memory(memory), cupy_device(device)
    host = np.frombuffer(view, np.uint8) if view.nbytes else np.zeros(0, np.uint8)
    if number == HOST:
        return host if host.flags.writeable else host.copy()
    cupy = module("cupy")
    with cupy.cuda.Device(number):
        try:
            flat = cupy.empty(host.size, np.uint8)
        except MemoryError as error:
            raise DeserializeError(
                f"cuda:{number} has no room for a saved cupy array ({error}).\n"
                '  Pass map_location="cpu": a restore in place then fills the live arrays from '
                "the host."
            ) from error
        upload(flat, host)
    return flat


def upload(target: Any, host: Any) -> None:
    """Fill a contiguous array of the current device, and wait: the owner of `host` may free it."""
    target.set(host)
    module("cupy").cuda.get_current_stream().synchronize()


@wire
def cupy_array(flat: Any, spec: Any, shape: Shape, strides: Shape, offset: int, cls: Any) -> Any:
    """A window on what `cupy_memory` gave, or `storage` if a tensor shares it. All is in bytes."""
    if type(flat).__module__ == "torch":
        flat = _memory_of(flat)
    if type(flat) is np.ndarray:
        if cls is not None:
            raise DeserializeError(f"a {cls!r} is a cupy array, and needs a CUDA device")
        return array_view(flat, spec, shape, strides, offset, True, None)
    base, kind = module("cupy").ndarray, raw_dtype(spec)
    require(type(flat) is base and flat.flags.c_contiguous, "its memory is not a flat array")
    require(cls is None or (isinstance(cls, type) and issubclass(cls, base)), "bad class")
    check_window(shape, strides, offset, kind.itemsize, flat.nbytes)
    return base.__new__(cls or base, shape, kind, flat.data + offset, strides)


def _memory_of(tensor: Any) -> Any:
    require(type(tensor) is module("torch").Tensor, "its memory is not a plain tensor")
    if not tensor.is_cuda:
        return tensor.numpy()
    # `cupy.asarray` would copy a tensor that is not on the current device.
    cupy, whole = module("cupy"), tensor.untyped_storage()
    lent = cupy.cuda.UnownedMemory(whole.data_ptr(), whole.nbytes(), tensor, tensor.device.index)
    return cupy.ndarray((whole.nbytes(),), np.uint8, cupy.cuda.MemoryPointer(lent, 0))
