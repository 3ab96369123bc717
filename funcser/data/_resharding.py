"""Share out what the ranks of an earlier run had left of an epoch. No chunk is read for it."""

from __future__ import annotations

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import chain, takewhile
from typing import Any

from ._options import Options, integer
from ._order import Order, derive
from ._position import Position, from_state, remaining
from ._rest import Cut, Fragment, Rest, parse

# The options of an earlier rank, and its position or that of one of its DataLoader workers.
Share = tuple[Options, Position]


def from_all_states(options: Options, states: Sequence[Any]) -> Position:
    """This rank's position, given the state of each earlier rank."""
    if not states:
        raise ValueError("the list has no states: it needs one for each rank of the earlier run")
    shares = [
        share
        for rank, state in enumerate(states)
        for share in _shares_of(replace(options, rank=rank, world_size=len(states)), state)
    ]
    limits = {old.batches_per_epoch for old, _ in shares}
    if len(limits) > 1:
        raise ValueError(f"the states are of different runs: batches_per_epoch is one of {limits}")
    is_alike = len(states) == options.world_size and limits == {options.batches_per_epoch}
    if is_alike and not any(position.num_workers for _, position in shares):
        return shares[options.rank][1]
    epoch = _epoch_of(shares)
    if all(position == Position(epoch) for _, position in shares):
        return Position(epoch)
    rest = _share_out(options, shares, epoch)
    return Position(epoch, _batches_done(options, shares, epoch), rest=rest.text())


def _shares_of(old: Options, state: Any) -> list[Share]:
    try:
        parts, is_over = _dataset_states(state)
        if old.batches_per_epoch is not None and isinstance(parts[0], Mapping):
            # It may well change with the number of ranks.
            limit = parts[0].get("batches_per_epoch") or old.batches_per_epoch
            old = replace(old, batches_per_epoch=integer("batches_per_epoch", limit, 1))
        positions = [from_state(old, part, None) for part in parts]
        found = [(each.worker, each.num_workers) for each in positions]
        if found not in ([(0, 0)], [(worker, len(found)) for worker in range(len(found))]):
            raise ValueError(
                "it comes from DataLoader workers, and so must have the state of each, in order"
            )
    except (TypeError, ValueError) as error:
        raise type(error)(f"state {old.rank} of the list's {old.world_size}: {error}") from None
    if is_over:
        return [(old, Position(positions[0].epoch + 1))]
    return [(old, each) for each in positions]


def _dataset_states(state: Any) -> tuple[Sequence[Any], bool]:
    """Those in one rank's entry, and whether its workers have all come to the end of their loop."""
    if isinstance(state, list | tuple) and state:
        return state, False
    if not (isinstance(state, Mapping) and "_iterator_finished" in state):
        return [state], False
    # A StatefulDataLoader's.
    if "_snapshot" not in state:
        return [state.get("dataset_state")], False
    if state["_steps_since_snapshot"] and not state["_iterator_finished"]:
        raise ValueError(
            "the loader has delivered batches since it last asked its workers for their states. "
            "Save it at a multiple of snapshot_every_n_steps"
        )
    workers = state["_snapshot"]["_worker_snapshots"]
    parts = [workers[f"worker_{number}"]["dataset_state"] for number in range(len(workers))]
    return parts, state["_iterator_finished"]


def _epoch_of(shares: list[Share]) -> int:
    """The one that is unfinished. Some ranks may be waiting at the start of the next."""
    first, earliest = min(shares, key=lambda share: share[1].epoch)
    for old, position in shares:
        if position.epoch != earliest.epoch and position != Position(earliest.epoch + 1):
            raise ValueError(
                f"rank {first.rank} is in epoch {earliest.epoch}, and rank {old.rank} has gone on "
                f"into epoch {position.epoch}, so no one epoch is left to share. Resume with "
                f"{old.world_size} ranks; batches_per_epoch keeps ranks in step"
            )
    return earliest.epoch


def _batches_done(options: Options, shares: list[Share], epoch: int) -> int:
    """The same part of `batches_per_epoch` is left as before, rounded up."""
    old = shares[0][0]
    if options.batches_per_epoch is None or old.batches_per_epoch is None:
        return 0
    left = sum(old.batches_per_epoch - each.batches for _, each in shares if each.epoch == epoch)
    whole = old.batches_per_epoch * old.world_size
    return options.batches_per_epoch * max(0, whole - left) // whole


def _share_out(options: Options, shares: list[Share], epoch: int) -> Rest:
    """Whole chunks are dealt in turn. Those left over, and the begun ones, are cut evenly."""
    order = Order(shares[0][0], epoch, 0)
    fragments, listed, first, chunk_size = _left(order, shares)
    ranks, rank = options.world_size, options.rank
    spare = (len(listed) + order.count - first) % ranks
    taken = max(0, spare - len(listed))
    fragments += [Fragment([place], 0) for place in (*listed[:spare], *range(first, first + taken))]
    listed, first = listed[spare:], first + taken
    return Rest(
        origin=format(derive(*(repr(position) for _, position in shares)) >> 64, "x"),
        ranks=ranks,
        mixed=options.shuffle_chunks,
        chunk_size=chunk_size,
        first=first + (rank - len(listed)) % ranks,
        stop=order.count,
        listed=listed[rank::ranks],
        fragments=list(_even_part(fragments, chunk_size, rank, ranks)),
    )


def _left(order: Order, shares: list[Share]) -> tuple[list[Fragment], list[int], int, int]:
    """The fragments; whole chunks, as a list and then all from one place on; a chunk's size."""
    # A later lap only repeats examples.
    busy = [(old, at) for old, at in shares if at.epoch == order.epoch and not at.lap]
    rests = {at.rest: parse(at.rest) if at.rest else None for _, at in busy}
    if len({rest and rest.origin for rest in rests.values()}) > 1:
        raise ValueError("the states are of different runs: their ranks did not share one epoch")
    known = [rest for rest in rests.values() if rest]
    for rest in known:
        order.check(rest)
    fragments, runs = [], []
    first = max([rest.first for rest in known], default=0) if busy == shares else order.count
    for old, position in busy:
        begun, places = _left_of(old, position, rests[position.rest] or order)
        fragments += begun
        head = next(places, order.count)
        first = max(first, head)
        runs.append(chain([head], places))
    first = min(first, order.count)
    listed = sorted(place for run in runs for place in takewhile(first.__gt__, run))
    sized = [each for each in fragments if each.size]
    if sized:
        chunk_size = -(-sum(each.size for each in sized) // sum(len(each.places) for each in sized))
    else:
        chunk_size = known[0].chunk_size if known else 0
    return sorted(fragments), listed, first, chunk_size


def _left_of(
    old: Options, position: Position, layout: Order | Rest
) -> tuple[list[Fragment], Iterator[int]]:
    slots, fragments = remaining(old, position, layout.length), []
    for slot in slots:
        fragment = layout.fragment(slot)
        if position.offset and slot == slots[0]:
            fragment = fragment or Fragment(list(layout.places(slot)), slot)
            fragment = fragment._replace(size=position.chunk_size).cut(Cut(position.offset))
        if fragment is None:
            break
        fragments.append(fragment)
    return fragments, (place for slot in slots[len(fragments) :] for place in layout.places(slot))


def _even_part(
    fragments: list[Fragment], chunk_size: int, rank: int, ranks: int
) -> Iterator[Fragment]:
    """Lay the fragments end to end, and take this rank's stretch of that line."""
    # In these units, every stretch begins and ends on a whole number.
    lengths = [each.weight(chunk_size) * ranks for each in fragments]
    stretch = sum(lengths) // ranks
    low, high = rank * stretch, (rank + 1) * stretch
    for fragment, length in zip(fragments, lengths, strict=True):
        start, stop = max(low, 0), min(high, length)
        if not length:  # By our guess it is empty, and yet some rank must look.
            if low <= 0 < high or (high == 0 and rank == ranks - 1):
                yield fragment
        elif start < stop:
            yield fragment if stop - start == length else fragment.cut(Cut(0, start, stop, length))
        low, high = low - length, high - length
