"""torch's distributed tensors. A restore lays each out as the live program has such tensors.

torch.distributed.checkpoint says which part of the whole a shard is, and plans which parts of the
saved shards make up a new one.
"""

from __future__ import annotations

from math import prod
from typing import Any, NamedTuple

import torch
import torch.distributed as dist
from torch.distributed.tensor import DeviceMesh, DTensor, Replicate

from .._errors import DeserializeError
from .._wire import wire
from .options import current_options, warn_at_load

Shape = tuple[int, ...]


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
    number = source.next_shard()
    layout = _layout(source.live_arrays, own.shape, mesh, placements, writer)
    if layout is not None and layout == (mesh, placements) and writer == rank_and_size():
        return _wrap(own.local, own.shape, strides, *layout)
    if layout is None:
        corner, sizes = (0,) * len(own.shape), own.shape
    else:
        from torch.distributed.tensor._utils import compute_local_shape_and_global_offset

        sizes, corner = map(tuple, compute_local_shape_and_global_offset(own.shape, *layout))
    local = own.local
    if (corner, sizes) != (own.corner, local.shape):
        local = torch.empty(sizes, dtype=local.dtype, device=local.device)
        _assemble(Shard(local, corner, own.shape), *source.shards_like(number))
    return local if layout is None else _wrap(local, own.shape, strides, *layout)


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


def _assemble(wanted: Shard, place: str, saved: list[Shard]) -> None:
    from torch.distributed.checkpoint import metadata
    from torch.distributed.checkpoint.planner_helpers import create_read_items_for_chunk_list

    def chunk(shard: Shard) -> Any:
        return metadata.ChunkStorageMetadata(torch.Size(shard.corner), shard.local.shape)

    if not wanted.local.numel():
        return
    usable = [
        s for s in saved if s.corner is not None and s.shape == wanted.shape and s.local.numel()
    ]
    parts = {each.corner: each for each in usable}
    whole = metadata.TensorStorageMetadata(
        metadata.TensorProperties(wanted.local.dtype), wanted.shape, [*map(chunk, parts.values())]
    )
    reads = create_read_items_for_chunk_list(place, whole, [chunk(wanted)])
    if sum(prod(read.lengths) for read in reads) != wanted.local.numel():
        is_partial = any(each.corner is None and each.local.numel() for each in saved)
        raise DeserializeError(
            f"a DTensor of shape {wanted.shape} holds partial sums, and cannot be laid out anew."
            if is_partial
            else f"the checkpoint lacks the shards that this rank needs of a DTensor of shape "
            f"{wanted.shape}. Every rank must save, and all to the same folder."
        )
    with torch.no_grad():
        for read in reads:
            part = parts[tuple(read.storage_index.offset)].local
            target = wanted.local[_box(read.dest_offsets, read.lengths)]
            target.copy_(part[_box(read.storage_offsets, read.lengths)])


def _box(corner: Shape, lengths: Shape) -> tuple[slice, ...]:
    return tuple(slice(at, at + length) for at, length in zip(corner, lengths, strict=True))


def shard_of(whole: Any, like: Any) -> Any:
    """This rank's part of a plain tensor, laid out as the DTensor `like` is."""
    corner, local = corner_of(like), like._local_tensor
    if corner is None:
        spread = DTensor.from_local(whole, like.device_mesh, [Replicate()] * like.device_mesh.ndim)
        return spread.redistribute(placements=like.placements)
    part = whole[_box(corner, local.shape)].to(local.device, copy=True)
    return _wrap(part, like.shape, like.stride(), like.device_mesh, like.placements)
