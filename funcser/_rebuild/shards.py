"""torch's distributed tensors. A restore lays each out as the live program has such tensors.

torch.distributed.checkpoint says which part of the whole a shard is, and plans which parts of the
saved shards make up a new one.
"""

from __future__ import annotations

import weakref
from collections.abc import Callable
from math import prod
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch.distributed.tensor import DeviceMesh, DTensor
from torch.distributed.tensor._utils import compute_local_shape_and_global_offset
from torch.utils.weak import WeakIdKeyDictionary

from .._errors import DeserializeError
from .._wire import wire
from .options import current_options, warn_at_load
from .tensors import on_device

Shape = tuple[int, ...]
# Where in a new shard some saved items go, and those items.
Read = tuple[tuple[slice, ...], Any]

# For each tensor that a restore has loaded: the checkpoint, and its number among the shards there.
_origins = WeakIdKeyDictionary()


class Shard(NamedTuple):
    local: Any
    # Where it starts in the whole. None for a partial sum, or on a rank outside the mesh.
    corner: Shape | None
    shape: Shape


def corner_of(tensor: Any) -> Shape | None:
    is_partial = any(each.is_partial() for each in tensor.placements)
    if is_partial or tensor.device_mesh.get_coordinate() is None:
        return None
    return tuple(tensor.__create_chunk_list__()[0].offsets)


def rank_and_size() -> tuple[int, int] | None:
    return (dist.get_rank(), dist.get_world_size()) if dist.is_initialized() else None


@wire
def sharded_tensor(
    shard: tuple[Any, Shape | None, Shape],
    strides: Shape,
    mesh: Any,
    placements: tuple[Any, ...],
    writer: tuple[int, int] | None,
    requires_grad: bool,
    is_parameter: bool,
) -> Any:
    """`shard` has the fields of a `Shard`, and `writer` the rank and world size that saved it."""
    options, own = current_options(), Shard(*shard)
    if (shards := options.get("shards")) is not None:
        shards.append(own)
        return own.local
    if (source := options.get("ranks")) is not None:
        made = _laid_out(source, own, strides, mesh, placements, writer)
    else:
        if writer and rank_and_size() not in (None, writer):
            warn_at_load(
                "a DTensor",
                f"it holds the shard of rank {writer[0]} of {writer[1]}, which is not this rank.",
                "Save and restore it with a Checkpoint, which gives each rank its own.",
            )
        made = _wrap(own.local, own.shape, strides, mesh, placements)
    if is_parameter and not isinstance(made, DTensor):
        return torch.nn.Parameter(made, requires_grad)
    if is_parameter:
        made._is_param = True  # `Parameter` would do this to a copy.
    return made.requires_grad_(requires_grad)


def _wrap(local: Any, shape: Shape, strides: Shape, mesh: Any, placements: Any) -> Any:
    # `from_local` would move a tensor that is still waiting to go to its device.
    blank = torch.empty((), dtype=local.dtype, device=local.device).expand(local.shape)
    made = DTensor.from_local(blank, mesh, placements, shape=torch.Size(shape), stride=strides)
    made._local_tensor = local
    return made


def _laid_out(
    source: Any, own: Shard, strides: Shape, mesh: Any, placements: Any, writer: Any
) -> Any:
    number, local = source.next_shard(), own.local
    layout = _layout(source.live_arrays, own.shape, mesh, placements, writer)
    if layout != (mesh, placements) or writer != rank_and_size():
        corner, sizes = (0,) * len(own.shape), own.shape
        if layout is not None:
            sizes, corner = map(tuple, compute_local_shape_and_global_offset(own.shape, *layout))
        if (corner, sizes) != (own.corner, local.shape):
            wanted = Shard(torch.empty(sizes, dtype=local.dtype, device="meta"), corner, own.shape)
            local = _assembled(wanted, _reads(wanted, source.shards_like(number)), local.device)
    if layout is None:
        return local
    made = _wrap(local, own.shape, strides, *layout)
    _origins[made] = weakref.ref(source), number
    return made


def _layout(live: list[Any], shape: Shape, mesh: Any, placements: Any, writer: Any) -> Any:
    """The mesh and the placements that it is to have here, or None for a plain tensor."""
    spread = [each for each in live if isinstance(each, DTensor)]
    alike = [(each.device_mesh, each.placements) for each in spread if each.shape == shape]
    meshes = [each.device_mesh for each in spread]
    named = [m for m in meshes if (m.ndim, m.mesh_dim_names) == (mesh.ndim, mesh.mesh_dim_names)]
    nearest = next((each for each in named if each == mesh), named[0] if named else None)
    if nearest is not None:
        # How a dimension that two of the mesh's share is cut depends on the sizes of both.
        kinds = [*map(type, placements)]
        same = [p for m, p in alike if m == nearest and [*map(type, p)] == kinds]
        return nearest, same[0] if same and placements not in same else placements
    if alike:
        return alike[0]
    if rank_and_size() is None or any(
        isinstance(x, torch.Tensor) and x.shape == shape for x in live
    ):
        return None
    if writer == rank_and_size():
        return mesh, placements
    if mesh.ndim > 1:
        return None  # Making one takes all ranks, and not all may be here.
    ranks = list(range(dist.get_world_size()))
    return DeviceMesh(mesh.device_type, ranks, mesh_dim_names=mesh.mesh_dim_names), placements


def _reads(wanted: Shard, saved: list[Shard]) -> list[Read]:
    from torch.distributed.checkpoint import metadata
    from torch.distributed.checkpoint.planner_helpers import create_read_items_for_chunk_list

    def chunk(shard: Shard) -> Any:
        return metadata.ChunkStorageMetadata(torch.Size(shard.corner), shard.local.shape)

    if not wanted.local.numel():
        return []
    saved = [each for each in saved if each.shape == wanted.shape and each.local.numel()]
    parts = {each.corner: each for each in saved if each.corner is not None}
    whole = metadata.TensorStorageMetadata(
        metadata.TensorProperties(wanted.local.dtype), wanted.shape, [*map(chunk, parts.values())]
    )
    items = (
        create_read_items_for_chunk_list("", whole, [chunk(wanted)])
        if wanted.corner is not None
        else []
    )
    if sum(prod(item.lengths) for item in items) == wanted.local.numel():
        return [
            (
                _box(item.dest_offsets, item.lengths),
                parts[tuple(item.storage_index.offset)].local[
                    _box(item.storage_offsets, item.lengths)
                ],
            )
            for item in items
        ]
    what = f"a DTensor of shape {wanted.shape}"
    if any(each.corner is None for each in (wanted, *saved)):
        raise DeserializeError(f"{what} holds partial sums, and cannot be laid out in another way.")
    raise DeserializeError(
        f"the checkpoint lacks the shards that this rank needs of {what}. "
        "Every rank must save, and all to the same folder."
    )


def _assembled(wanted: Shard, reads: list[Read], device: Any) -> Any:
    made = torch.empty(wanted.local.shape, dtype=wanted.local.dtype, device="cpu")
    with torch.no_grad():
        for box, part in reads:
            made[box].copy_(part)
    return on_device(made, device)


def _box(corner: Shape, lengths: Shape) -> tuple[slice, ...]:
    return tuple(slice(at, at + length) for at, length in zip(corner, lengths, strict=True))


def cutting(saved: Any, like: Any) -> Callable[[], Any]:
    """How to lay `saved` out as the DTensor `like` is; or else it raises `DeserializeError`.

    Ranks may restore their tensors in different orders, so this never asks the others.
    """
    layout = like.device_mesh, like.placements
    if not isinstance(saved, DTensor):
        shards = [Shard(saved, (0,) * saved.ndim, tuple(saved.shape))]
    elif (saved.device_mesh, saved.placements) == layout:
        return lambda: saved
    else:
        reference, number = _origins.get(saved, (lambda: None, 0))
        if (source := reference()) is None:
            raise DeserializeError(f"it was saved as {saved.placements}, and is now {layout[1]}.")
        shards = source.shards_like(number)
    local, shape = like._local_tensor, tuple(like.shape)
    wanted = Shard(
        torch.empty(local.shape, dtype=saved.dtype, device="meta"), corner_of(like), shape
    )
    reads = _reads(wanted, shards)
    return lambda: _wrap(_assembled(wanted, reads, local.device), shape, like.stride(), *layout)
