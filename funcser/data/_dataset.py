"""ChunkDataset: the public face of the loader."""

from __future__ import annotations

import warnings
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from typing import Any, cast

from .._kinds.storage import stored_attributes
from . import _carrying, _torch
from ._cursor import Cursor, OwnerCursor, WorkerCursor
from ._iterator import EpochIterator
from ._options import Options, checked, integer
from ._position import Position, from_state, to_state
from ._resharding import from_all_states

_INEXACT = (
    "DataLoader workers have iterated this ChunkDataset, so it does not know which batches were "
    "delivered, and its state is the start of epoch {}. Save a StatefulDataLoader's state "
    "instead, or call set_epoch first if you are between epochs."
)


class ChunkDataset:
    """Batches from chunks that threads read ahead, resumable at exactly the next example.

    `read_chunk(index)` returns the examples of one chunk. Iterating delivers what is left of
    the current epoch, and then moves on to the next. The order depends only on the seed, the
    epoch and the shard. This is a torch `IterableDataset` wherever torch is imported.

    Args:
        shuffle: Shuffle the chunks, and the examples within each.
        shuffle_chunks: How many chunks have their examples mixed at a time.
        preloaders: How many threads call `read_chunk`.
        rank, world_size: Take every `world_size`th chunk of the epoch's order.
        drop_last: Leave out a last batch that is short.
        batches_per_epoch: Give exactly this many batches, by stopping early or going round again.
        transform: `transform(example)` or `transform(example, rng)`, where `rng` is a
            `random.Random` that is reproducible for that example in that epoch.
        collate: Makes the batch from a list of examples.
        chunk_sampler, example_sampler: `sampler(count, rng)` gives indices, in place of the
            shuffle of chunks or of a chunk's examples.
        cache_chunks: How many chunks are read ahead; by default, twice `preloaders` or else
            `shuffle_chunks`, whichever is more.
        split_workers: Divide the shard among DataLoader workers. Turn it off only for a dataset
            that a worker makes for itself.
    """

    __module__ = "funcser.data"
    # On a change of world size, a Checkpoint gives it the states of all the earlier ranks.
    _funcser_takes_all_ranks = True

    def __init__(
        self,
        read_chunk: Callable[[int], Iterable[Any]],
        chunk_count: int,
        *,
        batch_size: int,
        shuffle: bool = False,
        shuffle_chunks: int = 1,
        seed: int = 0,
        preloaders: int = 1,
        rank: int = 0,
        world_size: int = 1,
        drop_last: bool = False,
        batches_per_epoch: int | None = None,
        transform: Callable[..., Any] | None = None,
        collate: Callable[[list[Any]], Any] | None = None,
        chunk_sampler: Callable[..., Iterable[int]] | None = None,
        example_sampler: Callable[..., Iterable[int]] | None = None,
        cache_chunks: int | None = None,
        split_workers: bool = True,
    ) -> None:
        options = Options(
            read_chunk=read_chunk,
            chunk_count=chunk_count,
            batch_size=batch_size,
            shuffle=shuffle,
            shuffle_chunks=shuffle_chunks,
            seed=seed,
            preloaders=preloaders,
            rank=rank,
            world_size=world_size,
            drop_last=drop_last,
            batches_per_epoch=batches_per_epoch,
            transform=transform,
            collate=collate,
            chunk_sampler=chunk_sampler,
            example_sampler=example_sampler,
            cache_chunks=cache_chunks,
            split_workers=split_workers,
        )
        self._options = checked(options)
        self._cursor: Cursor = OwnerCursor(Position(0))
        _introduce(type(self))

    def __iter__(self) -> Iterator[Any]:
        return EpochIterator(self)

    def __len__(self) -> int:
        if self._options.batches_per_epoch is None:
            raise TypeError("a ChunkDataset has a length only if batches_per_epoch is set")
        return self._options.batches_per_epoch

    def __bool__(self) -> bool:
        return True

    def __repr__(self) -> str:
        names = ("chunk_count", "batch_size", "shuffle", "seed", "rank", "world_size")
        options = ", ".join(f"{name}={getattr(self._options, name)}" for name in names)
        return f"<{type(self).__name__} {options}>"

    @property
    def epoch(self) -> int:
        """The current epoch. It goes up by one when a loop runs to its end."""
        return self._cursor_here().look()[0].epoch

    @epoch.setter
    def epoch(self, epoch: int) -> None:
        self.set_epoch(epoch)

    def set_epoch(self, epoch: int) -> None:
        """Make the next loop give `epoch` from its start, unless it is waiting to be resumed."""
        self._cursor_here().set_epoch(integer("epoch", epoch, 0))

    def state_dict(self) -> dict[str, Any]:
        """The position after the last delivered batch, as plain data. Any thread may ask."""
        position, exact = self._cursor_here().look()
        if not exact:
            warnings.warn(_INEXACT.format(position.epoch), RuntimeWarning, stacklevel=2)
        return to_state(self._options, position)

    def load_state_dict(self, state: Mapping[str, Any] | Sequence[Any]) -> None:
        """Go on from `state`. One that does not fit raises ValueError, and changes nothing.

        Given a list of the states of all the earlier ranks, in order, the world size may differ:
        the ranks then share out what was left of the epoch.
        """
        cursor = self._cursor_here()
        if isinstance(state, list | tuple):
            cursor.load(from_all_states(self._options, state))
        else:
            cursor.load(from_state(self._options, cast("Mapping[str, Any]", state), cursor.share))

    def _cursor_here(self) -> Cursor:
        cursor = self._cursor
        owned = isinstance(cursor, OwnerCursor) and self._options.split_workers
        if owned and (share := _torch.worker_share()):
            assert isinstance(cursor, OwnerCursor)
            cursor = self._cursor = WorkerCursor(cursor, self._options, share)
        return cursor

    # isinstance() asks for this before it consults an ABC. That is the one moment at which
    # torch is sure to be imported, and it needs no import hook.
    @property
    def __class__(self) -> type[ChunkDataset]:
        _torch.register_iterable_dataset(ChunkDataset)
        return type(self)

    @__class__.setter
    def __class__(self, cls: type) -> None:
        vars(object)["__class__"].__set__(self, cls)

    def __getstate__(self) -> dict[str, Any]:
        attributes = stored_attributes(self)
        del attributes["_options"], attributes["_cursor"]
        options = dict(vars(self._options))
        if options["shuffle_chunks"] == 1:
            del options["shuffle_chunks"]  # Readers that lack the option can then load it.
        saved = {"options": options, "attributes": attributes}
        cursor, child = self._cursor_here(), _carrying.process_being_spawned()
        if child is None or not isinstance(cursor, OwnerCursor):
            return {**saved, "state": ChunkDataset.state_dict(self)}
        state = to_state(self._options, cursor.look()[0])
        return {**saved, "state": state, "ticket": cursor.spawn(child)}

    def __setstate__(self, saved: dict[str, Any]) -> None:
        for name, value in saved["attributes"].items():
            object.__setattr__(self, name, value)
        # Not checked again: in a cycle, the functions may still be empty shells.
        self._options = Options(**saved["options"])
        cursor = OwnerCursor(from_state(self._options, saved["state"], None), resuming=True)
        cursor.ticket = saved.get("ticket")
        self._cursor = cursor
        _introduce(type(self))


def _introduce(cls: type) -> None:
    """Called for each instance, since a subclass that is loaded by value runs no class hooks."""
    _torch.register_iterable_dataset(ChunkDataset)
    _carrying.register(cls)


_introduce(ChunkDataset)
