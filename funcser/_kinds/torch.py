"""torch. Dense tensors are saved with their sharing and without a copy; others go torch's way."""

from __future__ import annotations

from collections import OrderedDict
from contextlib import suppress
from operator import methodcaller
from typing import Any

import torch
from xxhash import xxh3_128

from .._rebuild.names import lookup
from .._rebuild.steps import set_attributes
from .._rebuild.tensors import (
    CONJUGATE,
    NEGATIVE,
    PARAMETER,
    REQUIRES_GRAD,
    fill_data_parallel,
    is_host,
    storage,
    tensor,
)
from .arrays import ArrayKind
from .devices import DeviceMemory, carried_from_device
from .instances import INSTANCE, InstanceKind
from .kind import Copier, Describer, Kind, Reduce, Reduction, Session, Task, by_base, share
from .pieces import pieces
from .savers import Saver
from .shapes import Shape, pairs
from .sharing import Member, Region, sharing_of
from .steps import Step
from .storage import Role, stored_attributes
from .torch_optimizers import OPTIMIZER_STATE, SCHEDULER_STATE
from .torch_states import GLOBAL_GENERATORS, LOADER_STATE, MODULE_STATE, TENSOR_EXTRAS
from .windows import CPU, Span, Window, borrow

_HOOKS = ("__reduce__", "__reduce_ex__", "__getstate__", "__setstate__", "__torch_dispatch__")
_HOOK_TABLES = ("_backward_hooks", "_post_accumulate_grad_hooks")
_OWN_CLASSES: dict[type, Any] = {torch.Tensor: None, torch.nn.Parameter: PARAMETER}
# The rest have no memory that can be addressed.
_DEVICES = (CPU, "cuda", "mps", "xpu", "meta")


def _tensor_reduce(session: Session, obj: Any) -> Reduction:
    with torch._C.DisableTorchFunctionSubclass():
        if not _is_dense(obj):
            return NotImplemented
        torch.utils.hooks.warn_if_has_hooks(obj)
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
    offset = (member.window.address - region.low) // member.window.itemsize
    return storage_of(session, region), member.owner.stride(), offset


def storage_of(session: Session, region: Region) -> Step:
    if "storage" not in region.forms:
        arguments = _memory(session, region), region.members[0].window.device, region.has_arrays()
        region.forms["storage"] = Step(storage, arguments)
    return region.forms["storage"]  # type: ignore[no-any-return]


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


def _memory(session: Session, region: Region) -> Any:
    if is_host(region.members[0].window.device):
        return region.memory(session.protocol)
    readers = [each.device_memory for each in region.members if each.device_memory]
    return carried_from_device(session, (readers[0] if readers else _TensorMemory)(region))


class _TensorMemory(DeviceMemory):
    def __init__(self, region: Region) -> None:
        super().__init__(region.high - region.low)
        owners = {m.owner.untyped_storage().data_ptr(): m.owner for m in region.members}
        # Storages can overlap without being one, so each brings the part that it has.
        self._parts = [(at - region.low, _bytes_of(each)) for at, each in sorted(owners.items())]

    def copy_out(self, start: int, host: memoryview) -> None:
        target, done = torch.frombuffer(host, dtype=torch.uint8), 0
        for offset, whole in self._parts:
            shift = offset - start
            low, high = max(shift, done), min(shift + len(whole), len(target))
            if low < high:
                target[done:low] = 0
                target[low:high].copy_(whole[low - shift : high - shift])
                done = high
        target[done:] = 0

    def host_memory(self, size: int) -> memoryview:
        if self._parts[0][1].is_cuda:
            with suppress(RuntimeError):  # There is a limit to what can be pinned.
                host = torch.empty(size, dtype=torch.uint8, device=CPU, pin_memory=True)
                return memoryview(borrow(host.data_ptr(), host.data_ptr() + size, host)).cast("B")
        return super().host_memory(size)


class TensorKind(ArrayKind):
    traits = ("shape", "dtype", "layout")
    extras = TENSOR_EXTRAS

    def covers(self, cls: Any) -> bool:
        added = [base for base in cls.__mro__ if base not in torch.nn.Parameter.__mro__]
        return not any(hook in vars(base) for base in added for hook in _HOOKS)

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        # torch.save takes storages out by persistent id, and torch.multiprocessing shares them.
        if not session.remembers or session.has_persistent_ids:
            return INSTANCE.reducer(session, cls, is_by_value)
        session.imports.add("torch")
        return _tensor_reduce

    def copy(self, copier: Copier, obj: Any) -> Task:
        memo = copier.memo
        if type(obj) is torch.nn.Parameter and obj.layout is torch.strided:
            # A parameter's own hook clones its data, and so unties it from other views.
            data = obj.data
            copier.kept.append(data)
            memo[id(obj)] = torch.nn.Parameter(data.__deepcopy__(memo), obj.requires_grad)
            yield from copier.copy_attributes(vars(obj), memo[id(obj)])
        else:
            yield from copier.call_hook(obj, obj.__deepcopy__) or ()
        made = memo.get(id(obj), obj)
        for name in _HOOK_TABLES if made is not obj else ():
            hooks = getattr(obj, name, None)
            if hooks and not getattr(made, name):
                if id(hooks) not in memo:
                    copier.kept.append(hooks)
                    memo[id(hooks)] = OrderedDict()
                    yield from copier.copy_values(hooks, memo[id(hooks)])
                setattr(made, name, memo[id(hooks)])

    def shape(self, describer: Describer, obj: Any) -> Shape:
        """By its values. Its own way of pickling writes its storage's address."""
        if obj.layout is not torch.strided or obj.is_quantized or obj.is_nested:
            return describer.reduced(obj)
        hasher = xxh3_128()
        if obj.numel() and not obj.is_meta:
            describer.arrays.append(obj)
            values = obj.detach().as_subclass(torch.Tensor).resolve_conj().resolve_neg()
            flat = values.cpu().contiguous().as_strided((obj.numel(),), (1,))
            hasher.update(borrow(*_member(flat).window.bounds(), flat))
        head = type(obj), str(obj.dtype), tuple(obj.shape), obj.device.type, obj.requires_grad
        return Shape(
            "tensor", (*head, hasher.digest(), pairs(stored_attributes(obj))), mutable=True
        )

    def window(self, obj: Any) -> Window | None:
        with torch._C.DisableTorchFunction():  # Asking must not move one that waits on the host.
            return _member(obj).window if self._has_items(obj) and obj.numel() else None

    def _has_items(self, obj: Any) -> bool:
        return obj.layout is torch.strided and not (self.is_read_only(obj) or obj.is_nested)

    def memory_owner(self, obj: Any) -> object:
        if not self._is_stored(obj):
            return obj
        memory = obj.untyped_storage()
        return memory if memory.resizable() else None  # Else it may be a numpy array's.

    def is_at_hand(self, obj: Any) -> bool:
        return self._is_stored(obj) and self.memory_owner(obj) is not None

    def _is_stored(self, obj: Any) -> bool:
        return type(obj) in _OWN_CLASSES and self._has_items(obj) and _is_dense(obj)

    def misfit(self, saved: Any, live: Any) -> str | None:
        is_ragged = any(getattr(each, "is_nested", False) for each in (saved, live))
        return None if is_ragged and torch.is_tensor(saved) else super().misfit(saved, live)

    def can_take(self, live: Any, saved: Any) -> bool:
        if not (live.is_nested or saved.is_nested):
            return self.is_writable(live)
        old, new = (
            [(row.shape, row.dtype) for row in each.unbind()] if each.is_nested else None
            for each in (saved, live)
        )
        return old == new and saved.layout is live.layout

    def is_lazy(self, obj: Any) -> bool:
        return isinstance(obj, torch.nn.parameter.UninitializedTensorMixin)

    def is_read_only(self, obj: Any) -> bool:
        return self.is_lazy(obj) or obj.is_meta

    def equal(self, left: Any, right: Any) -> bool:
        if not (self._has_items(left) and self._has_items(right)):
            return False
        left, right = left.detach().cpu(), right.detach().cpu()
        return bool(((left == right) | ((left != left) & (right != right))).all())

    def fill(self, live: Any, saved: Any) -> None:
        with torch.inference_mode() if live.is_inference() else torch.no_grad():
            if live.is_nested:
                for ours, theirs in zip(live.unbind(), saved.unbind(), strict=True):
                    ours.copy_(theirs)
                return
            if live.layout not in (torch.strided, torch.sparse_coo, torch._mkldnn):
                live.resize_as_sparse_(saved.to(live.device))  # It may have other entries.
            is_plain = type(live) in _OWN_CLASSES and type(saved) in _OWN_CLASSES
            if not (is_plain and self._has_items(live) and not saved.is_quantized):
                torch.ops.aten.copy_(live, saved)
                return
            with torch._C.DisableTorchFunction():
                for piece in pieces(self.window(saved)):
                    live[piece].copy_(saved[piece])

    def clone(self, obj: Any) -> Any:
        return obj if self.is_lazy(obj) else obj.detach().clone()

    def view(self, live: Any, base: Any, view: Any, offset: int) -> Any:
        if view.dtype != base.dtype or view.requires_grad:
            return None
        start = live.storage_offset() + offset // view.element_size()
        return live.detach().as_strided(view.shape, view.stride(), start)


def _untyped_storage_reduce(session: Session, obj: Any) -> Reduction:
    """Its own way writes what torch cannot load. As a tensor's, it stays shared with its views."""
    raw = torch.empty(0, dtype=torch.uint8, device=obj.device).set_(obj)
    return methodcaller("untyped_storage"), (raw,)


def _storage_shape(describer: Describer, obj: Any) -> Shape:
    raw = torch.empty(0, dtype=torch.uint8, device=obj.device).set_(obj.untyped())
    return Shape("storage", (str(getattr(obj, "dtype", "")), raw), mutable=True)


def _operator_reduce(session: Session, operator: Any) -> Reduction:
    """Operators are made on demand under `torch.ops`, and refuse to be pickled."""
    is_higher = isinstance(operator, torch._ops.HigherOrderOperator)
    name = f"{operator.namespace}.{operator.name()}" if is_higher else str(operator)
    session.imports.add("torch")
    return lookup, ("torch", f"ops.{name}")


def _data_parallel_reduce(session: Session, obj: Any) -> Reduction:
    reduction = session.own_reduction(obj)
    is_stock = type(obj).__setstate__ is torch.nn.parallel.DistributedDataParallel.__setstate__
    if is_stock and len(reduction) == 5 and type(reduction[2]) is dict:
        return *reduction, fill_data_parallel
    return reduction


DATA_PARALLEL = InstanceKind(_data_parallel_reduce, saver=lambda obj: MODULE_STATE)
_OPERATOR = Kind(_operator_reduce, copy=share, copies_first=True, role=Role.ROUTINE)
_GENERATOR = Saver.of_methods("torch Generator", "get_state", "set_state")
MODULE_SAVERS = {
    "torch": GLOBAL_GENERATORS,
    "torch.random": GLOBAL_GENERATORS,
    "torch.cuda": Saver.of_methods("torch.cuda", "get_rng_state_all", "set_rng_state_all"),
}
_KINDS: dict[Any, Kind] = {
    torch.Tensor: TensorKind(),
    torch.UntypedStorage: InstanceKind(_untyped_storage_reduce, shape=_storage_shape),
    torch.TypedStorage: InstanceKind(shape=_storage_shape),
    torch.nn.Module: InstanceKind(saver=lambda obj: MODULE_STATE),
    torch.nn.parallel.DistributedDataParallel: DATA_PARALLEL,
    torch.optim.Optimizer: InstanceKind(saver=lambda obj: OPTIMIZER_STATE),
    torch.optim.lr_scheduler.LRScheduler: InstanceKind(saver=lambda obj: SCHEDULER_STATE),
    **dict.fromkeys((torch._ops.OperatorBase, torch._ops.OpOverloadPacket), _OPERATOR),
    **dict.fromkeys((torch.dtype, torch.device), InstanceKind(is_value=True)),
    "torchdata.stateful_dataloader.stateful_dataloader.StatefulDataLoader": InstanceKind(
        saver=lambda obj: LOADER_STATE
    ),
    torch.Generator: InstanceKind(saver=lambda obj: _GENERATOR),
}

kind_for = by_base(_KINDS)
