"""The order of chunks and examples.

Saved positions point into this order, so it is a stored format: it may never change. It rests
only on BLAKE2 and on `Random(int).random()`, the one method whose values Python promises to keep.
"""

from __future__ import annotations

import operator
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from collections.abc import Set as AbstractSet
from hashlib import blake2b
from random import Random
from typing import Any, NamedTuple

from ._callbacks import blame
from ._options import Options
from ._rest import Fragment, Rest, parse

# Up to here a table of chunks is cheap; a Feistel network needs some width to mix well.
_TABLE_LIMIT = 256
_ROUNDS = 6


class Visit(NamedTuple):
    """A chunk, and how often a sampler has named it before."""

    chunk: int
    repeat: int


def derive(*key: int | str) -> int:
    text = " ".join(map(str, key)).encode()
    return int.from_bytes(blake2b(text, digest_size=16).digest(), "little")


def shuffled(count: int, seed: int) -> list[int]:
    draw = Random(seed).random
    keys = [draw() for _ in range(count)]
    return sorted(range(count), key=keys.__getitem__)


def permuted(index: int, count: int, seed: int) -> int:
    """Entry `index` of a random permutation of `range(count)`, without building the rest."""
    half = ((count - 1).bit_length() + 1) // 2
    mask = (1 << half) - 1
    while True:
        left, right = index >> half, index & mask
        for round_ in range(_ROUNDS):
            left, right = right, left ^ (derive(seed, round_, right) & mask)
        index = left << half | right
        # The network permutes a power of four: walk the cycle until it is back in range.
        if index < count:
            return index


def with_repeats(indices: Iterable[int]) -> Iterator[tuple[int, int]]:
    seen: Counter[int] = Counter()
    for index in indices:
        yield index, seen[index]
        seen[index] += 1


def in_order(source: str, values: Any) -> list[Any]:
    """What `source` returned, as a list."""
    kind = type(values).__name__
    if isinstance(values, (set, frozenset)):
        raise TypeError(f"{source} must return a sequence: a {kind} has no reproducible order")
    if isinstance(values, (Mapping, AbstractSet)) or not (
        hasattr(values, "__iter__") or hasattr(values, "__getitem__")
    ):
        raise TypeError(f"{source} must return a sequence, not {kind}")
    if hasattr(values, "iloc") and hasattr(values, "columns"):
        raise TypeError(f"{source} must return a sequence of rows: a {kind} iterates its columns")
    if hasattr(values, "__iter__") or not hasattr(values, "__len__"):
        return list(values)
    # A map-style dataset need not raise IndexError past its end.
    return [values[index] for index in range(len(values))]


def _indices(sampler: str, values: Any, count: int) -> list[int]:
    indices = []
    for value in in_order(sampler, values):
        if isinstance(value, bool) or not hasattr(value, "__index__"):
            raise TypeError(f"{sampler} must give integers, not {value!r}")
        if not 0 <= (index := operator.index(value)) < count:
            raise ValueError(f"{sampler} gave {index}, which is outside range({count})")
        indices.append(index)
    return indices


class Order:
    """The order of one lap of one epoch. Every rank computes the same one.

    It has `length` slots, which ranks take in turn. A slot is a rank's next `shuffle_chunks`
    chunks, so a rank gets the same chunks however many are mixed. After a change of world size,
    `rest` says what one rank's slots are instead.
    """

    def __init__(self, options: Options, epoch: int, lap: int, rest: str = "") -> None:
        self._options = options
        self.epoch = epoch
        self._key = derive(options.seed, epoch, lap)
        # Not by lap: a rank that goes round again must keep to its own chunks.
        self._chunk_seed = derive(options.seed, epoch, "chunks")
        self._example_sampler = options.callback("example_sampler")
        self._table = self._chunk_table()
        self.count = options.chunk_count if self._table is None else len(self._table)
        rounds, over = divmod(self.count, options.world_size * options.shuffle_chunks)
        self.length = rounds * options.world_size + min(over, options.world_size)
        self._rest = parse(rest) if rest else None
        if self._rest:
            self.check(self._rest)
            self.length = self._rest.length

    def check(self, rest: Rest) -> None:
        if rest.stop != self.count:
            raise ValueError(
                f"cannot resume epoch {self.epoch}: it had {rest.stop} chunks and now has "
                f"{self.count}"
            )

    def _chunk_table(self) -> list[Visit] | None:
        count, seed = self._options.chunk_count, self._chunk_seed
        if sampler := self._options.callback("chunk_sampler"):
            try:
                sample = sampler(count, rng=Random(seed), epoch=self.epoch)
                chunks = _indices("chunk_sampler", sample, count)
            except Exception as error:
                blame(error, f"while sampling the chunks of epoch {self.epoch}")
                raise
            return [Visit(*entry) for entry in with_repeats(chunks)]
        if self._options.shuffle and count <= _TABLE_LIMIT:
            return [Visit(chunk, 0) for chunk in shuffled(count, seed)]
        return None

    def places(self, slot: int) -> Sequence[int]:
        """Where the chunks of a slot come in the epoch's order of chunks."""
        if self._rest:
            return self._rest.places(slot)
        ranks, mixed = self._options.world_size, self._options.shuffle_chunks
        first = slot // ranks * ranks * mixed + slot % ranks
        return range(first, self.count, ranks)[:mixed]

    def fragment(self, slot: int) -> Fragment | None:
        """None for a slot that gives all the examples of its chunks."""
        return self._rest.fragment(slot) if self._rest else None

    def weight(self, slots: range) -> int:
        """In proportion to their examples, as far as that is known."""
        return self._rest.weight(slots) if self._rest else len(slots)

    def visit(self, place: int) -> Visit:
        if self._table is not None:
            return self._table[place]
        if self._options.shuffle:
            return Visit(permuted(place, self.count, self._chunk_seed), 0)
        return Visit(place, 0)

    def mixture(self, slot: int, sizes: list[int]) -> list[int]:
        """For each example of a slot, which of its chunks gives it. Each keeps its own order."""
        sources = [number for number, size in enumerate(sizes) for _ in range(size)]
        return [sources[at] for at in shuffled(len(sources), derive(self._key, "mixture", slot))]

    def examples(self, visit: Visit, count: int) -> Sequence[int]:
        if self._example_sampler:
            rng = Random(derive(self._key, "examples", *visit))
            sample = self._example_sampler(count, rng=rng, epoch=self.epoch, chunk=visit.chunk)
            return _indices("example_sampler", sample, count)
        if self._options.shuffle:
            return shuffled(count, derive(self._key, "examples", *visit))
        return range(count)

    def generator(self, visit: Visit, index: int, repeat: int) -> Random:
        """The generator of one example, which is the same on any shard and in any batch."""
        return Random(derive(self._key, "transform", *visit, index, repeat))
