"""One rank's share of an epoch that another number of ranks began.

Saved states hold it as text, and positions point into it, so it is a stored format.
"""

from __future__ import annotations

import json
from collections.abc import Sequence
from typing import NamedTuple

# The size of a chunk, when none has been seen. It has many divisors, so that cuts come out even.
_NOMINAL_SIZE = 720720


class Cut(NamedTuple):
    """Drop `skip` examples, and of the others keep from `start` to `stop`, in `parts` of them."""

    skip: int
    start: int = 0
    stop: int = 1
    parts: int = 1


class Fragment(NamedTuple):
    """Some of the examples of a slot. Fractions say which, as no rank has read it yet."""

    places: Sequence[int]
    # What its chunks were mixed by, and how many examples they had, if that is known.
    slot: int
    size: int = 0
    cuts: Sequence[Cut] = ()

    def kept(self, count: int) -> range:
        kept = range(count)
        for skip, start, stop, parts in self.cuts:
            kept = kept[skip:]
            kept = kept[len(kept) * start // parts : len(kept) * stop // parts]
        return kept

    def cut(self, cut: Cut) -> Fragment:
        return self._replace(cuts=[*self.cuts, cut])

    def weight(self, chunk_size: int) -> int:
        """How many examples it has, if unread chunks have `chunk_size`."""
        return len(self.kept(self.size or len(self.places) * (chunk_size or _NOMINAL_SIZE)))


class Rest(NamedTuple):
    """Its fragments come first, a slot each. Then come whole chunks, `mixed` to a slot.

    Those are at the places in `listed`, and then at every `ranks`th from `first` up to `stop`.
    """

    origin: str  # The same on all ranks that shared out the same states.
    ranks: int
    mixed: int
    chunk_size: int  # A typical one, or 0.
    first: int
    stop: int
    listed: Sequence[int]
    fragments: Sequence[Fragment]

    @property
    def length(self) -> int:
        """Slots are numbered as in any order, though only this rank's exist."""
        chunks = len(self.listed) + len(range(self.first, self.stop, self.ranks))
        return (len(self.fragments) + -(-chunks // self.mixed)) * self.ranks

    def fragment(self, slot: int) -> Fragment | None:
        turn = slot // self.ranks
        return self.fragments[turn] if turn < len(self.fragments) else None

    def places(self, slot: int) -> Sequence[int]:
        if fragment := self.fragment(slot):
            return fragment.places
        start = (slot // self.ranks - len(self.fragments)) * self.mixed
        low, high = (max(0, at - len(self.listed)) for at in (start, start + self.mixed))
        regular = range(self.first, self.stop, self.ranks)[low:high]
        return [*self.listed[start : start + self.mixed], *regular]

    def weight(self, slots: range) -> int:
        """About how many examples these slots have."""
        fragments = list(filter(None, map(self.fragment, slots[: len(self.fragments)])))
        whole = slots[len(fragments) :]
        chunks = (len(whole) - 1) * self.mixed + len(self.places(whole[-1])) if whole else 0
        weights = sum(each.weight(self.chunk_size) for each in fragments)
        return weights + chunks * (self.chunk_size or _NOMINAL_SIZE)

    def text(self) -> str:
        return json.dumps(self, separators=(",", ":"))


def parse(text: str) -> Rest:
    try:
        *head, fragments = json.loads(text)
        made = [Fragment(*start, [Cut(*cut) for cut in cuts]) for *start, cuts in fragments]  # type: ignore[call-arg]
        rest = Rest(*head, made)  # type: ignore[call-arg]
        cuts = [cut for each in made for cut in each.cuts]
        places = [*rest.listed, *(place for each in made for place in each.places)]
        numbers = [*rest[1:6], *places, *(n for each in made for n in each[1:3])]
        if (
            all(type(n) is int and n >= 0 for n in [*numbers, *(n for cut in cuts for n in cut)])
            and all([rest.ranks, rest.mixed, *(cut.parts for cut in cuts), *(f[0] for f in made)])
            and all(place < rest.stop for place in places)
        ):
            return rest
    except (TypeError, ValueError):
        pass
    raise ValueError("the state is damaged: its rest does not describe a share of an epoch")
