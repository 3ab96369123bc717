"""torch's dense tensors. Like the arrays, they are safe to call with any arguments."""

from __future__ import annotations

import weakref
from typing import Any

import torch

from .._errors import DeserializeError
from .._wire import wire
from . import current
from .bounds import check_window, plain_memory, require
from .devices import mapped
from .options import WHEREVER_POSSIBLE, current_options, warn_at_load

Shape = tuple[int, ...]

PARAMETER = "parameter"
REQUIRES_GRAD, CONJUGATE, NEGATIVE = 1, 2, 4
_ALIGNMENT = 64
# A tensor on the host can be moved to these, and stay the same object.
_MOVABLE_TO = ("cpu", "cuda", "mps", "xpu")


@wire
def storage(memory: Any, device: str, is_shared_with_array: bool) -> Any:
    """The bytes as a flat tensor, on `device` or wherever `map_location` sends that."""
    require(type(device) is str, "its device is not named")
    view, target = plain_memory(memory), _destination(device)
    if not view.nbytes:
        flat = torch.empty(0, dtype=torch.uint8, device="cpu")
    elif view.readonly:
        flat = torch.frombuffer(bytearray(view), dtype=torch.uint8).clone()
    else:
        flat = torch.frombuffer(view, dtype=torch.uint8)
        # Only torch's own memory can be resized, and its kernels' last bits depend on alignment.
        is_ours = type(memory) is not bytearray and not flat.data_ptr() % _ALIGNMENT
        if not is_ours and is_shared_with_array is not True:
            flat = flat.clone()
    try:
        return flat.to(target) if is_shared_with_array else on_device(flat, target)
    except (AssertionError, ImportError, RuntimeError) as error:
        raise unplaceable(device, target, error) from error


def on_device(host: Any, target: Any) -> Any:
    """During a restore in place, it only goes there once it is needed."""
    if (waiting := _waiting()) is None or not host.numel() or not _can_wait(target):
        return host.to(target)
    waiting.hold(host, torch.empty(0, device=target).device)
    return host


def unplaceable(device: object, target: object, error: Exception) -> DeserializeError:
    return DeserializeError(
        f"a tensor that was saved on {device} cannot be put on {target} here ({error}).\n"
        '  Pass map_location="cpu" to funcser.restore or funcser.deserialize.'
    )


def _waiting() -> Any:
    """During a restore in place, what keeps tensors off their devices until they are needed."""
    return getattr(getattr(current, "stage", None), "waiting", None)


def _can_wait(target: Any) -> bool:
    return not is_host(target) and str(target).partition(":")[0] in _MOVABLE_TO


def is_host(device: object) -> bool:
    return str(device).partition(":")[0] == "cpu"


def _destination(device: str) -> Any:
    if current_options().get("map_location") is WHEREVER_POSSIBLE:
        try:
            return torch.empty(0, device=device).device
        except (AssertionError, ImportError, RuntimeError):
            return "cpu"
    wanted = mapped(device)
    return device if wanted is None else wanted


@wire
def tensor(
    flat: Any, name: str, shape: Shape, strides: Shape, offset: int, flags: int, cls: Any
) -> Any:
    """A window on what `storage` gave, or a meta tensor for None. Strides count items."""
    if (waiting := _waiting()) is None:
        return _tensor(flat, name, shape, strides, offset, flags, cls)
    with torch._C.DisableTorchFunction():
        made = _tensor(flat, name, shape, strides, offset, flags, cls)
    if flat is not None:
        waiting.add_view(flat, made)
    return made


def _tensor(
    flat: Any, name: str, shape: Shape, strides: Shape, offset: int, flags: int, cls: Any
) -> Any:
    kind = vars(torch).get(name) if type(name) is str else None
    if not isinstance(kind, torch.dtype) or str(kind).startswith("torch.q"):
        raise DeserializeError(f"torch {torch.__version__} has no plain dtype {name!r}")
    require(type(flags) is int and (flat is None or type(flat) is torch.Tensor), "bad storage")
    made = torch.empty(0, dtype=kind, device="meta" if flat is None else flat.device)
    size = 1 << 62 if flat is None else flat.untyped_storage().nbytes() // made.element_size()
    check_window(shape, strides, offset, 1, size)
    if flat is None:
        made = torch.empty_strided(shape, strides, dtype=kind, device="meta")
    else:
        made.set_(flat.untyped_storage(), offset, shape, strides)
    if flags & CONJUGATE:
        made = made.conj().detach()
    if flags & NEGATIVE:
        made = torch._neg_view(made).detach()
    if cls is None:
        return made.requires_grad_(bool(flags & REQUIRES_GRAD))
    cls = torch.nn.Parameter if type(cls) is str and cls == PARAMETER else cls
    require(isinstance(cls, type) and issubclass(cls, torch.Tensor), "its class is not a tensor's")
    return torch.Tensor._make_subclass(cls, made, bool(flags & REQUIRES_GRAD))


@wire
def fill_data_parallel(module: Any, state: dict[str, Any]) -> None:
    """`DistributedDataParallel.__setstate__` needs a process group, and makes room for gradients.

    So a restore calls it only for a wrapper that the program keeps.
    """
    torch.nn.Module.__setstate__(module, state)
    if (stage := getattr(current, "stage", None)) is None:
        _join_group(module)
    else:
        stage.unfinished.append((weakref.ref(module), _join_group))


def _join_group(module: Any) -> None:
    if torch.distributed.is_initialized():
        module.__setstate__(dict(vars(module)))
    else:
        warn_at_load(
            "a DistributedDataParallel",
            "this process has no process group, so only its `.module` can be used.",
            "Call torch.distributed.init_process_group before loading it.",
        )
