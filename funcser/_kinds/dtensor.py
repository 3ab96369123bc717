"""torch's distributed tensors and their meshes. Each rank saves, and fills, its own shard."""

from __future__ import annotations

from typing import Any

import torch
from torch.distributed.tensor import DeviceMesh, DTensor

from .._errors import DeserializeError
from .._rebuild.shards import corner_of, cutting, rank_and_size, sharded_tensor
from .._rebuild.steps import set_attributes
from .instances import InstanceKind
from .kind import Describer, Reduce, Reduction, Session, by_base
from .lookup import family_of
from .shapes import Shape, pairs
from .storage import Role
from .torch import TensorKind
from .windows import Window


def _attributes(obj: Any) -> dict[str, Any]:
    return {name: value for name, value in vars(obj).items() if name != "_is_param"}


def _dtensor_reduce(session: Session, obj: Any) -> Reduction:
    # A tensor of its own, lest another that holds the same one be given a new shard's place.
    shard = obj._local_tensor.detach(), corner_of(obj), tuple(obj.shape)
    layout = obj.stride(), obj.device_mesh, tuple(obj.placements), rank_and_size()
    flags = obj.requires_grad, isinstance(obj, torch.nn.Parameter)
    state = (attributes, None, None, set_attributes) if (attributes := _attributes(obj)) else ()
    return sharded_tensor, (shard, *layout, *flags), *state


def _local(obj: Any) -> Any:
    return obj._local_tensor if isinstance(obj, DTensor) else obj


class _DTensorKind(TensorKind):
    def covers(self, cls: Any) -> bool:
        return cls is DTensor

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        reduce = super().reducer(session, cls, is_by_value)
        return _dtensor_reduce if session.remembers and not session.has_persistent_ids else reduce

    def shape(self, describer: Describer, obj: Any) -> Shape:
        mesh = obj.device_mesh
        layout = repr((mesh.mesh.tolist(), mesh.mesh_dim_names, obj.placements, tuple(obj.shape)))
        parts = layout, obj.requires_grad, _local(obj), pairs(_attributes(obj))
        return Shape("distributed tensor", parts, mutable=True)

    def values(self, obj: Any) -> Any:
        return _local(obj)

    def window(self, obj: Any) -> Window | None:
        return family_of(type(_local(obj))).window(_local(obj))

    def equal(self, left: Any, right: Any) -> bool:
        left, right = _local(left), _local(right)
        return left.shape == right.shape and super().equal(left, right)

    def takes(self, saved: Any) -> bool:
        return isinstance(saved, torch.Tensor)

    def misfit(self, saved: Any, live: Any) -> str | None:
        if (why := super().misfit(saved, live)) is None:
            try:
                cutting(saved, live)
            except DeserializeError as error:
                return str(error)
        return why

    def placed_like(self, saved: Any, live: Any) -> Any:
        """`saved`, which may be a whole plain tensor, laid out as `live` is if it can be."""
        try:
            return cutting(saved, live)()
        except DeserializeError:
            return saved

    def fill(self, live: Any, saved: Any) -> None:
        shard = _local(cutting(saved, live)())
        family_of(type(_local(live))).fill(_local(live), shard)  # type: ignore[attr-defined]

    def view(self, live: Any, base: Any, view: Any, offset: int) -> Any:
        is_same = not offset and view.shape == base.shape and view.stride() == base.stride()
        return live.detach() if is_same and not view.requires_grad else None


# The live mesh stays: it has this job's process groups, and this rank's place.
_KINDS = {DTensor: _DTensorKind(), DeviceMesh: InstanceKind(role=Role.RESOURCE)}
kind_for = by_base(_KINDS)
