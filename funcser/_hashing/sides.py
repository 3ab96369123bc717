"""One of the two objects that `diff` compares, and which of its keys answer to the other's."""

from __future__ import annotations

from collections.abc import Sequence
from itertools import zip_longest
from typing import Any

from .._code.digests import digest_of
from .._kinds.shapes import Shape
from .._kinds.storage import ATOMS
from .describer import Describer
from .graph import Graph
from .ordering import digest_graph

# The depth that one mutable object uses up.
_LEVEL = 8
SHALLOW, DEEP = 2 * _LEVEL - 1, 6 * _LEVEL

# A position on each side, or None for a key that only the other side has.
Match = tuple[int | None, int | None]


class Side(Describer):
    """Keeps each shape, so that no object is asked twice."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._shapes: dict[int, tuple[Shape, object]] = {}
        self._likenesses: dict[tuple[int, int], tuple[object, object]] = {}

    def shape(self, obj: Any) -> Shape:
        if type(obj) is Shape:
            return obj
        if id(obj) not in self._shapes:
            self._shapes[id(obj)] = super().shape(obj), obj
        return self._shapes[id(obj)][0]

    def likeness(self, part: Any, depth: int) -> object:
        """Equal for two parts that are alike to this depth."""
        if id(type(part)) in ATOMS:
            return digest_of(part)
        key = id(part), depth
        if key not in self._likenesses:
            shape = self.shape(part)
            # A value is as good as an atom, so it uses up less of the depth.
            rest = depth - (_LEVEL if shape.mutable else 1)
            inner: list[Any] = [self.likeness(x, rest) for x in shape.parts] if rest >= 0 else []
            found = digest_of((shape.tag, inner if shape.ordered else sorted(inner)))
            self._likenesses[key] = found, part
        return self._likenesses[key][0]

    def token(self, part: object) -> object:
        """Equal for two parts that are alike all the way down. It costs all that they reach."""
        graph = Graph(self.shape)
        return digest_graph(graph.build(part), graph.nodes)


def matches(
    sides: tuple[Side, Side], ours: Sequence[Any], theirs: Sequence[Any], known: dict[int, int]
) -> list[Match]:
    """Pair keys that are alike in themselves. Only those that tie are looked into further."""
    keys = ours, theirs

    def pair(groups: Sequence[Sequence[int]], depths: tuple[int | None, ...]) -> list[Match]:
        if not (depths and all(groups)) or max(map(len, groups)) == 1:
            return list(zip_longest(groups[0], groups[1]))
        parted: dict[object, tuple[list[int], list[int]]] = {}
        for n, (side, depth) in enumerate(zip(sides, depths[:1] * 2, strict=True)):
            for place in groups[n]:
                key = keys[n][place]
                look = side.token(key) if depth is None else side.likeness(key, depth)
                parted.setdefault(look, ([], []))[n].append(place)
        found = [match for each in parted.values() for match in pair(each, depths[1:])]
        spare = [[match[n] for match in found if match[1 - n] is None] for n in (0, 1)]
        return [*(match for match in found if None not in match), *zip_longest(spare[0], spare[1])]

    alike: dict[object, tuple[list[int], list[int]]] = {}
    for n, taken in enumerate((set(known), set(known.values()))):
        for place, key in enumerate(keys[n]):
            if place not in taken:
                alike.setdefault(sides[n].likeness(key, SHALLOW), ([], []))[n].append(place)
    return [*known.items(), *(x for groups in alike.values() for x in pair(groups, (DEEP, None)))]
