"""torch's dense tensors, with their sharing and without a copy. Other kinds go torch's way."""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import torch

from .._rebuild.steps import set_attributes
from .._rebuild.tensors import CONJUGATE, NEGATIVE, PARAMETER, REQUIRES_GRAD, storage, tensor
from .instances import stored_attributes
from .sharing import Member, Region, sharing_of
from .steps import Step
from .windows import CPU, Span, Window, borrow, carried

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__torch_dispatch__")
_OWN_CLASSES: dict[type, Any] = {torch.Tensor: None, torch.nn.Parameter: PARAMETER}
# The rest have no memory that can be addressed.
_DEVICES = (CPU, "cuda", "mps", "xpu", "meta")


def handler_for(session: Session, cls: type) -> Handler | None:
    # torch.save takes storages out by persistent id, and torch.multiprocessing shares them.
    if not issubclass(cls, torch.Tensor) or not session.remembers or session.has_persistent_ids:
        return None
    added = [base for base in cls.__mro__ if base not in torch.nn.Parameter.__mro__]
    if cls in session.dispatch_table or any(hook in vars(b) for b in added for hook in _HOOKS):
        return None
    session.imports.add("torch")
    return _tensor_reduce


def _tensor_reduce(session: Session, obj: Any) -> Reduction:
    with torch._C.DisableTorchFunctionSubclass():
        if not _is_dense(obj):
            return NotImplemented
        torch.utils.hooks.warn_if_has_hooks(obj)  # type: ignore[no-untyped-call,unused-ignore]
        flags = REQUIRES_GRAD * obj.requires_grad + CONJUGATE * obj.is_conj()
        flags += NEGATIVE * obj.is_neg()
        plain = obj.detach()
    flat, strides, offset = _placed(session, plain)
    name, cls = str(plain.dtype).removeprefix("torch."), _OWN_CLASSES.get(type(obj), type(obj))
    arguments = flat, name, tuple(plain.shape), strides, offset, flags, cls
    attributes = stored_attributes(obj)
    return tensor, arguments, *((attributes, None, None, set_attributes) if attributes else ())


def _is_dense(obj: Any) -> bool:
    if obj.layout != torch.strided or obj.is_quantized or obj.is_nested:
        return False
    if obj.device.type not in _DEVICES or any(getattr(obj, "names", ())):
        return False
    if obj.is_meta or not obj.numel():
        return True
    # Sharded training frees a storage under its tensors, and a transform's wrapper has none.
    if not torch._C._has_storage(obj) or not obj.data_ptr():
        return False
    memory = obj.untyped_storage()
    return bool(_member(obj).window.bounds()[1] <= memory.data_ptr() + memory.nbytes())


def _member(plain: Any) -> Member:
    size = plain.element_size()
    strides = tuple(stride * size for stride in plain.stride())
    window = Window(str(plain.device), plain.data_ptr(), tuple(plain.shape), strides, size)
    return Member(window, plain, is_tensor=True)


def _span(plain: Any) -> Span:
    return _member(plain).window.span()


def _placed(session: Session, plain: Any) -> tuple[Step | None, tuple[int, ...], int]:
    """Its storage in the stream, and its strides and offset there."""
    if plain.is_meta:
        return None, plain.stride(), 0
    if not plain.numel():
        return Step(storage, (b"", str(plain.device), False)), plain.stride(), 0
    member, sharing = _member(plain), sharing_of(session)
    sharing.seen[id(plain)] = plain, _span, _member
    sharing.has_views = True
    region = sharing.regions.get(member.window)
    if region is None or (member.window.address - region.low) % member.window.itemsize:
        if member.window.has_gaps() and not member.window.may_overlap_itself():
            member = _member(_without_gaps(member))
        region = Region([member])
    if "storage" not in region.forms:
        arguments = _memory(region, session.protocol), member.window.device, region.has_arrays()
        region.forms["storage"] = Step(storage, arguments)
    offset = (member.window.address - region.low) // member.window.itemsize
    return region.forms["storage"], member.owner.stride(), offset


def _without_gaps(member: Member) -> Any:
    """A copy of the stored bytes, whatever their dtype and its conjugate and negative bits."""
    window, plain = member.window, member.owner
    strides, size = window.packed()[0], window.itemsize
    shape, start = (*window.distinct_shape(), size), plain.storage_offset() * size
    copy = torch.empty(window.size(), dtype=torch.uint8, device=plain.device)
    source = _bytes_of(plain).as_strided(shape, (*window.strides, 1), start)
    copy.as_strided(shape, (*strides, 1)).copy_(source)
    steps = tuple(stride // size for stride in strides)
    return copy.view(plain.dtype).as_strided(window.shape, steps)


def _bytes_of(plain: Any) -> Any:
    return torch.empty(0, dtype=torch.uint8, device=plain.device).set_(plain.untyped_storage())


def _memory(region: Region, protocol: int) -> Any:
    if region.members[0].window.device == CPU:
        return region.memory(protocol)
    host = torch.zeros(region.high - region.low, dtype=torch.uint8, device=CPU)
    # Storages can overlap without being one, so each brings the part that it has.
    for member in {m.owner.untyped_storage().data_ptr(): m for m in region.members}.values():
        whole = _bytes_of(member.owner)
        start = whole.data_ptr()
        low, high = max(start, region.low), min(start + len(whole), region.high)
        host[low - region.low : high - region.low].copy_(whole[low - start : high - start])
    return carried(borrow(host.data_ptr(), host.data_ptr() + len(host), host), protocol)
