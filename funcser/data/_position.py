"""A place in the data, and the plain state that stores it."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any, NamedTuple

from ._options import Options, integer
from ._order import Order
from ._rest import parse

# The second adds `shuffle_chunks` and the third `rest`. Each is written only where it is needed.
_FORMAT, _MIXED_FORMAT, _RESHARDED_FORMAT = 1, 2, 3
BORROWING_FROM_ALL = 2


class Position(NamedTuple):
    """Where the next example is."""

    epoch: int
    # Batches delivered in this epoch. A worker starts at what is not its share to deliver.
    batches: int = 0
    # To fill batches_per_epoch, a share is gone through again. One that gives no batch borrows:
    # from the whole rank (1), and failing that from all the data (2).
    lap: int = 0
    borrowing: int = 0
    # Slots of the order below this one are done. A slot has `shuffle_chunks` chunks.
    slot: int = 0
    # Examples delivered from the next slot, and how many its chunks had when they were read.
    offset: int = 0
    chunk_size: int = 0
    # Which DataLoader worker's share this is. With no workers it is the whole rank's.
    worker: int = 0
    num_workers: int = 0
    # After a change of world size, the text of the `Rest` that this rank's first lap goes through.
    rest: str = ""


_NUMBERS = Position._fields[:-1]


def shard(options: Options, position: Position, length: int) -> range:
    """The slots of a chunk order that belong to this rank and worker."""
    rank = range(options.rank, length, options.world_size)
    own = rank[position.worker :: position.num_workers or 1]
    return (own, rank, range(length))[position.borrowing]


def remaining(options: Options, position: Position, length: int) -> range:
    slots = shard(options, position, length)
    return slots[max(0, -((slots.start - position.slot) // slots.step)) :]


def split(options: Options, position: Position, worker: int, num_workers: int) -> Position:
    """One worker's share of what the rank has left in this epoch."""
    if position.num_workers:
        return position
    share = position._replace(worker=worker, num_workers=num_workers)
    limit = options.batches_per_epoch
    if limit is None and not position.offset:
        return share
    order = Order(options, position.epoch, position.lap, position.rest)
    length = order.length
    slots = remaining(options, position, length)
    if remaining(options, share, length)[:1] != slots[:1]:
        share = share._replace(offset=0, chunk_size=0)
    if limit is None:
        return share
    # Batches are dealt as the chunks are, so that a worker with fewer chunks repeats none.
    weights = [
        order.weight(remaining(options, share._replace(worker=other), length))
        for other in range(num_workers)
    ]
    if position.borrowing or not any(weights):
        weights = [1] + [0] * (num_workers - 1)
    left, total = limit - position.batches, sum(weights)
    before, through = (-(-left * sum(weights[:end]) // total) for end in (worker, worker + 1))
    return share._replace(batches=limit - (through - before))


def _identity(options: Options) -> dict[str, Any]:
    """What must be equal for a position to mean the same."""
    return {
        "chunk_count": options.chunk_count,
        "seed": options.seed,
        "shuffle": options.shuffle,
        "rank": options.rank,
        "world_size": options.world_size,
        "batches_per_epoch": options.batches_per_epoch,
        "has_chunk_sampler": options.chunk_sampler is not None,
        "has_example_sampler": options.example_sampler is not None,
    }


def to_state(options: Options, position: Position) -> dict[str, Any]:
    state = {"format": _FORMAT, **_identity(options), **position._asdict()}
    if options.shuffle_chunks > 1:
        state.update(format=_MIXED_FORMAT, shuffle_chunks=options.shuffle_chunks)
    if position.rest:
        state["format"] = _RESHARDED_FORMAT
    else:
        del state["rest"]
    return state


def from_state(
    options: Options, state: Mapping[str, Any], share: tuple[int, int] | None
) -> Position:
    """The position in `state`, which must be of these options and this (worker, num_workers)."""
    if not isinstance(state, Mapping):
        raise TypeError(f"a ChunkDataset state is a dict, not {type(state).__name__}")
    if state.get("format", _FORMAT) not in (_FORMAT, _MIXED_FORMAT, _RESHARDED_FORMAT):
        raise ValueError(
            f"the state has format {state['format']!r}, and this funcser reads 1 to 3: upgrade it"
        )
    expected = _identity(options)
    if missing := [key for key in ("format", *expected, *_NUMBERS) if key not in state]:
        raise ValueError(f"not a ChunkDataset state: it lacks {', '.join(missing)}")
    state, expected["shuffle_chunks"] = {"shuffle_chunks": 1, **state}, options.shuffle_chunks
    if share is not None:
        expected["worker"], expected["num_workers"] = share
    if differences := [
        f"{key} is {state[key]!r} in the state and {value!r} here"
        for key, value in expected.items()
        if state[key] != value
    ]:
        if state["world_size"] != options.world_size:
            differences.append("to change the world size, load a list of the states of all ranks")
        raise ValueError(f"the state is from another dataset: {'; '.join(differences)}")
    numbers: list[Any] = [integer(f"the state's {key}", state[key], 0) for key in _NUMBERS]
    position = Position(*numbers)
    if state["format"] == _RESHARDED_FORMAT:
        position = position._replace(rest=parse(state.get("rest", "")).text())
    _check_range(options, position)
    return position


def _check_range(options: Options, position: Position) -> None:
    limit = options.batches_per_epoch
    is_counted = options.chunk_sampler is None and not position.rest
    bounds = {
        "slot": options.chunk_count if is_counted else position.slot,
        "batches": position.batches if limit is None else limit,
        "lap": 0 if limit is None or position.rest else position.lap,
        "borrowing": min(position.lap, BORROWING_FROM_ALL),
        "worker": max(position.num_workers - 1, 0),
    }
    for key, most in bounds.items():
        if (value := getattr(position, key)) > most:
            raise ValueError(f"the state is damaged: its {key} is {value}, and at most {most} fits")
