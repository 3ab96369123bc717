"""The batches of an epoch from a position on, each with the position after it."""

from __future__ import annotations

from collections.abc import Generator, Iterator, Sequence
from contextlib import closing
from itertools import islice
from typing import Any, NamedTuple

from ._callbacks import blame
from ._options import Options
from ._order import Order, Visit, in_order, with_repeats
from ._position import BORROWING_FROM_ALL, Position, remaining
from ._preloader import Preloader

Batches = Generator[tuple[Any, Position], None, None]


class _Chunk(NamedTuple):
    """The examples of one slot, from one stored chunk or from several that are mixed."""

    slot: int
    visits: list[Visit]
    size: int
    # The examples in the order of delivery; for each, its index and how often it came before.
    examples: list[Any]
    indices: Sequence[int]
    repeats: Sequence[int] | None
    sources: list[int] | None = None  # For each, which of `visits` it is from.

    def visit(self, at: int) -> Visit:
        return self.visits[self.sources[at] if self.sources else 0]

    def name(self) -> str:
        return " + ".join(str(visit.chunk) for visit in self.visits)


class _Piece(NamedTuple):
    """The part of a batch that one chunk gives."""

    chunk: _Chunk
    start: int
    stop: int


def epoch_batches(options: Options, position: Position) -> Batches:
    limit = options.batches_per_epoch
    while limit is None or position.batches < limit:
        start = position
        with closing(_Lap(options, start).batches()) as batches:
            for batch, position in batches:
                yield batch, position
                if position.batches == limit:
                    return
        if limit is None:
            return
        position = _next_lap(options, position, start)


def _next_lap(options: Options, position: Position, start: Position) -> Position:
    barren = position is start and not (start.slot or start.offset or start.rest)
    if barren and position.borrowing == BORROWING_FROM_ALL:
        raise ValueError(
            f"batches_per_epoch={options.batches_per_epoch} cannot be met: the whole dataset "
            f"gives no batch (batch_size={options.batch_size}, drop_last={options.drop_last})"
        )
    borrowing = position.borrowing + barren
    return position._replace(
        lap=position.lap + 1, borrowing=borrowing, slot=0, offset=0, chunk_size=0, rest=""
    )


class _Lap:
    """Once through what is left of a shard."""

    def __init__(self, options: Options, start: Position) -> None:
        self._options = options
        self._start = start
        self._order = Order(options, start.epoch, start.lap, start.rest)
        self._transform = options.callback("transform")

    def batches(self) -> Batches:
        options, position = self._options, self._start
        slots = remaining(options, position, self._order.length)
        places = (place for slot in slots for place in self._order.places(slot))
        ahead = options.cache_chunks or max(2 * options.preloaders, options.shuffle_chunks)
        with closing(Preloader(self._read, places, options.preloaders, ahead)) as preloader:
            read = iter(preloader)
            for pieces in self._cut(self._slot(slot, read) for slot in slots):
                position = _after(position, pieces[-1])
                yield self._assemble(pieces), position

    def _slot(self, slot: int, read: Iterator[_Chunk]) -> _Chunk:
        parts = list(islice(read, len(self._order.places(slot))))
        if (fragment := self._order.fragment(slot)) is None:
            return self._mixed(slot, parts)
        chunk = self._mixed(fragment.slot, parts)
        if fragment.size:
            _check_size(chunk, fragment.size)
        kept = fragment.kept(len(chunk.examples))
        lists: list[Any] = [chunk.examples, chunk.indices, chunk.repeats, chunk.sources]
        lists = [each and each[kept.start : kept.stop] for each in lists]
        return _Chunk(slot, chunk.visits, chunk.size, *lists)

    def _mixed(self, slot: int, parts: list[_Chunk]) -> _Chunk:
        if len(parts) == 1:
            return parts[0]._replace(slot=slot)
        sources = self._order.mixture(slot, [len(part.examples) for part in parts])

        def merged(lists: list[Any]) -> list[Any]:
            each = list(map(iter, lists))
            return [next(each[source]) for source in sources]

        return _Chunk(
            slot,
            [part.visits[0] for part in parts],
            sum(part.size for part in parts),
            merged([part.examples for part in parts]),
            merged([part.indices for part in parts]),
            None if parts[0].repeats is None else merged([part.repeats for part in parts]),
            sources,
        )

    def _read(self, place: int) -> _Chunk:
        visit = self._order.visit(place)
        try:
            examples = in_order("read_chunk", self._options.read_chunk(visit.chunk))
            size = len(examples)
            indices = self._order.examples(visit, size)
        except BaseException as error:
            blame(error, f"while reading chunk {visit.chunk}", visit.chunk)
            raise
        if not isinstance(indices, range):
            examples = [examples[index] for index in indices]
        repeats = None
        if self._transform and self._options.example_sampler is not None:
            repeats = [repeat for _, repeat in with_repeats(indices)]
        return _Chunk(place, [visit], size, examples, indices, repeats)

    def _cut(self, chunks: Iterator[_Chunk]) -> Iterator[list[_Piece]]:
        pieces: list[_Piece] = []
        room = self._options.batch_size
        start = self._start.offset
        for chunk in chunks:
            if start:
                self._check_unchanged(chunk)
            while start < len(chunk.examples):
                stop = min(start + room, len(chunk.examples))
                pieces.append(_Piece(chunk, start, stop))
                room, start = room - (stop - start), stop
                if not room:
                    yield pieces
                    pieces, room = [], self._options.batch_size
            start = 0
        if pieces and not self._options.drop_last:
            yield pieces

    def _check_unchanged(self, chunk: _Chunk) -> None:
        start, index = self._start, chunk.name()
        _check_size(chunk, start.chunk_size)
        if start.offset >= len(chunk.examples):
            raise ValueError(
                f"cannot resume inside chunk {index}: {start.offset} of its examples were "
                f"delivered with more to come, and it now gives {len(chunk.examples)}"
            )

    def _assemble(self, pieces: list[_Piece]) -> Any:
        batch: list[Any] = []
        for piece in pieces:
            batch += self._examples(piece)
        if self._options.collate is None:
            return batch
        try:
            return self._options.collate(batch)
        except Exception as error:
            first = pieces[0].chunk.visit(pieces[0].start).chunk
            blame(error, f"while collating a batch that starts in chunk {first}", first)
            raise

    def _examples(self, piece: _Piece) -> list[Any]:
        # Transforms run here, in the consumer, so that one with state of its own (or torch's
        # global generator) has seen exactly the delivered examples whenever a checkpoint is taken.
        chunk, start, stop = piece
        transform, order = self._transform, self._order
        if transform is None:
            return chunk.examples[start:stop]
        results = []
        try:
            for at in range(start, stop):
                if transform.wants_more:
                    repeat = chunk.repeats[at] if chunk.repeats else 0
                    rng = order.generator(chunk.visit(at), chunk.indices[at], repeat)
                    results.append(transform(chunk.examples[at], rng=rng, epoch=order.epoch))
                else:
                    results.append(transform.function(chunk.examples[at]))
        except Exception as error:
            at = start + len(results)
            source = chunk.visit(at).chunk
            blame(
                error, f"while transforming example {chunk.indices[at]} of chunk {source}", source
            )
            raise
        return results


def _check_size(chunk: _Chunk, size: int) -> None:
    if chunk.size != size:
        raise ValueError(
            f"cannot resume inside chunk {chunk.name()}: it had {size} examples "
            f"and now has {chunk.size}"
        )


def _after(position: Position, last: _Piece) -> Position:
    chunk, batches = last.chunk, position.batches + 1
    if last.stop == len(chunk.examples):
        return position._replace(batches=batches, slot=chunk.slot + 1, offset=0, chunk_size=0)
    return position._replace(
        batches=batches, slot=chunk.slot, offset=last.stop, chunk_size=chunk.size
    )
