"""Keep a checkpoint's tensors off their device, and in its file, for as long as nothing needs them.

Most are only ever copied into a live tensor. One that is used in any other way, by a load hook or a
`load_state_dict`, goes to its device at that moment, and so does one that the program keeps.
"""

from __future__ import annotations

import weakref
from collections.abc import Iterable, Iterator
from typing import Any

import torch
from torch.overrides import TorchFunctionMode
from torch.utils.weak import WeakIdKeyDictionary

from .._rebuild.tensors import unplaceable
from .lookup import family_of

# What a tensor answers alike on any device.
_DESCRIPTIONS = frozenset(
    "__hash__ __len__ _is_view dim dtype element_size grad grad_fn is_complex is_conj "  # noqa: SIM905
    "is_contiguous is_floating_point is_inference is_leaf is_meta is_neg is_nested is_quantized "
    "is_sparse itemsize layout names nbytes ndim numel requires_grad requires_grad_ shape "
    "size storage_offset stride".split()
)


class _Storage:
    """The tensors on one stretch of host memory, which must move together."""

    def __init__(self, device: Any) -> None:
        self.device = device
        self.tensors: list[weakref.ref[Any]] = []


class Waiting(TorchFunctionMode):  # type: ignore[misc]
    """While it is entered, torch shows it every call that has a tensor among its arguments."""

    def __init__(self) -> None:
        super().__init__()
        self._storages = WeakIdKeyDictionary()

    def __bool__(self) -> bool:
        return bool(self._storages)

    def hold(self, flat: Any, device: Any) -> None:
        self._storages[flat] = _Storage(device)
        self.add_view(flat, flat)

    def add_view(self, flat: Any, view: Any) -> None:
        if (storage := self._storages.get(flat)) is not None:
            storage.tensors.append(weakref.ref(view))
            self._storages[view] = storage

    def __torch_function__(self, func: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        name = getattr(func, "__name__", "")
        if func is torch.Tensor.copy_ and len(args) == 2 and _is_fill(*args):
            self.place(args[:1])
            family_of(type(args[0])).fill(*args)  # type: ignore[attr-defined]
            return args[0]
        if name in ("__get__", "__set__") and len(args) == 1:
            name = getattr(func.__self__, "__name__", "")
        if self._storages and name not in _DESCRIPTIONS:
            if name == "device" and args and (storage := self._storage_of(args[0])):
                return storage.device
            self.place(_tensors_in([*args, *(kwargs or {}).values()]))
        return func(*args, **kwargs or {})

    def _storage_of(self, value: object) -> _Storage | None:
        if not isinstance(value, torch.Tensor):
            return None
        return self._storages.get(getattr(value, "_local_tensor", value))  # type: ignore[no-any-return]

    def place(self, values: Iterable[object] | None = None) -> None:
        """Move these tensors, or all, to their devices. Each stays the object that it was."""
        with torch._C.DisableTorchFunction(), torch.no_grad():
            for value in list(self._storages if values is None else values):
                if storage := self._storage_of(value):
                    self._move(
                        [t for each in storage.tensors if (t := each()) is not None], storage
                    )

    def _move(self, tensors: list[Any], storage: _Storage) -> None:
        host = torch.empty(0, dtype=torch.uint8, device="cpu").set_(tensors[0].untyped_storage())
        try:
            moved = torch.empty(len(host), dtype=torch.uint8, device=storage.device)
        except RuntimeError as error:
            raise unplaceable(storage.device, storage.device, error) from error
        family_of(torch.Tensor).fill(moved, host)  # type: ignore[attr-defined]
        for each in tensors:
            view = torch.empty(0, dtype=each.dtype, device=storage.device)
            view.set_(moved.untyped_storage(), each.storage_offset(), each.shape, each.stride())
            view = view.conj() if each.is_conj() else view
            each.data = torch._neg_view(view) if each.is_neg() else view
            del self._storages[each]


def _is_fill(live: Any, saved: Any) -> bool:
    """Whether this `copy_` does no more than a restore's own would."""
    if not (isinstance(live, torch.Tensor) and isinstance(saved, torch.Tensor)):
        return False
    is_tracked = torch.is_grad_enabled() and (live.requires_grad or saved.requires_grad)
    return not is_tracked and family_of(type(live)).misfit(saved, live) is None  # type: ignore[attr-defined]


def _tensors_in(values: Iterable[Any]) -> Iterator[Any]:
    for value in values:
        if isinstance(value, list | tuple):
            yield from _tensors_in(value)
        else:
            yield value
