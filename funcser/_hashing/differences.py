"""`diff`: walk the shapes of two objects side by side, and say where they part."""

from __future__ import annotations

import reprlib
from collections import deque
from dataclasses import dataclass
from itertools import zip_longest
from types import FunctionType
from typing import Any, NamedTuple

from .._code.digests import digest_of
from .._kinds.lookup import family_of
from .._kinds.shapes import HELD, INDEXED, Shape
from .._kinds.storage import ATOMS, CONTAINERS, named_attributes, same_atom
from .._pickler.labels import spelled
from .._pickler.walk import Visit, root_label
from .._policy.policy import Policy, checked
from . import described
from .describer import Describer
from .graph import Graph
from .ordering import digest_graph

_reprs = reprlib.Repr()
_reprs.maxstring = _reprs.maxother = 100


class _Absent:
    def __repr__(self) -> str:
        return "<absent>"

    def __reduce__(self) -> str:
        return "_ABSENT"


_ABSENT = _Absent()


@dataclass(frozen=True, eq=False, repr=False)
class Difference:
    """One place at which two objects differ. It prints as a line or a few.

    path: the way there, from the roots.
    a, b: what each has there; `Difference.ABSENT` if it has no such place.
    text: a unified diff where code differs, or a word on how two that look alike do not agree.
    """

    __module__ = "funcser"
    ABSENT = _ABSENT

    path: str
    a: Any
    b: Any
    text: str = ""

    def __str__(self) -> str:
        if not self.text:
            return f"{self.path}: {_reprs.repr(self.a)} != {_reprs.repr(self.b)}"
        separator = "\n  " if "\n" in self.text else " "
        return separator.join([f"{self.path}:", *self.text.split("\n")])

    def __repr__(self) -> str:
        return f"<Difference at {self}>"


def diff(a: object, b: object, policy: Policy | None = None) -> list[Difference]:
    """The places at which `a` and `b` differ, nearest first. Empty if their fingerprints agree.

    What `policy` saves by name counts by its name. Raises SerializeError, with a path, for what
    cannot be saved.
    """
    (left, one), (right, other) = (described(x, checked(policy), _Side, "compare") for x in (a, b))
    return [] if one == other else _Comparison(left, right).run(a, b)


class _Side(Describer):
    """Keeps each shape, so that no object is asked twice."""

    def __init__(self, *arguments: Any) -> None:
        super().__init__(*arguments)
        self._shapes: dict[int, tuple[Shape, object]] = {}

    def shape(self, obj: Any) -> Shape:
        if type(obj) is Shape:
            return obj
        if id(obj) not in self._shapes:
            self._shapes[id(obj)] = super().shape(obj), obj
        return self._shapes[id(obj)][0]

    def token(self, part: object) -> object:
        """Equal for two parts that are alike, taken by themselves."""
        if id(type(part)) in ATOMS:
            return digest_of(part)
        graph = Graph(self.shape)
        return digest_graph(graph.build(part), graph.nodes)


class _Place(NamedTuple):
    """The nearest two values that have a path. What has none is reported as part of them."""

    visit: Visit
    a: Any
    b: Any

    def step(self, label: Any, a: Any, b: Any) -> _Place:
        if label is None:
            return self
        if type(a) is Shape or type(b) is Shape:
            a, b = (self.a if type(a) is Shape else a), (self.b if type(b) is Shape else b)
        return _Place(Visit(None, spelled(label), self.visit) if label else self.visit, a, b)


class _Comparison:
    def __init__(self, left: _Side, right: _Side) -> None:
        self._left, self._right = left, right
        self._pending: deque[tuple[_Place, Any, Any]] = deque()
        self._found: dict[Visit, Difference] = {}
        self._seen: set[tuple[int, int]] = set()
        # By id, each mutable object of a side: the one that it first met, and where.
        self._partners: tuple[dict[int, tuple[int, _Place]], ...] = {}, {}

    def run(self, a: object, b: object) -> list[Difference]:
        root = _Place(Visit(None, root_label(a), None), a, b)
        self._pending.append((root, a, b))
        while self._pending:
            self._compare(*self._pending.popleft())
        self._compare_groups()
        if not self._found:
            self._note(root, "their parts are alike, but are not shared in the same way")
        return list(self._found.values())

    def _note(self, place: _Place, text: str = "") -> None:
        visit, a, b = place
        if visit not in self._found:
            if not text and family_of(type(a)) is family_of(type(b)):
                text = family_of(type(a)).contrast(a, b)
            self._found[visit] = Difference(visit.path, a, b, text)

    def _compare(self, place: _Place, a: Any, b: Any) -> None:
        if any(id(type(each)) in ATOMS or each is _ABSENT for each in (a, b)):
            if not same_atom(a, b) or self._left.token(a) != self._right.token(b):
                self._note(place)
            return
        left, right = self._left.shape(a), self._right.shape(b)
        if (id(a), id(b)) in self._seen:
            return
        self._seen.add((id(a), id(b)))
        is_renamed = type(a).__name__ != type(b).__name__
        # A container that no step names, such as an array's shape, has no path into it.
        is_unnamed = id(type(a)) in CONTAINERS and a is not place.a
        if left.tag != right.tag or is_renamed or is_unnamed or not left.ordered:
            if self._left.token(a) != self._right.token(b):
                self._note(place)
        else:
            is_apart = left.mutable and self._is_shared_otherwise(place, a, b)
            if is_apart and self._left.token(a) == self._right.token(b):
                self._note(place, is_apart)
            else:
                self._compare_parts(place, a, b, left, right)

    def _is_shared_otherwise(self, place: _Place, a: object, b: object) -> str:
        for side, partners, (own, other) in zip(
            "ab", self._partners, [(a, b), (b, a)], strict=True
        ):
            first, where = partners.setdefault(id(own), (id(other), place))
            if first != id(other):
                return f"only in {side} is this the same object as {where.visit.path}"
        return ""

    def _compare_parts(self, place: _Place, a: Any, b: Any, left: Shape, right: Shape) -> None:
        names = left.names
        if callable(names):
            found = self._by_key(place, left, right)
        elif names == INDEXED:
            both = zip_longest(left.parts, right.parts, fillvalue=_ABSENT)
            found = [((n,), x, y) for n, (x, y) in enumerate(both) if not _is_one_atom(x, y)]
        elif len(left.parts) != len(right.parts):
            return self._note(place)
        else:
            if names == HELD:
                names = _holders(place, left, right)
            found = list(zip_longest(names[: len(left.parts)], left.parts, right.parts))
        self._pending += [(place.step(*each), *each[1:]) for each in found]
        return None

    def _by_key(self, place: _Place, left: Shape, right: Shape) -> list[tuple[Any, Any, Any]]:
        ours, theirs = _entries(self._left, left), _entries(self._right, right)
        if [key for key in ours if key in theirs] != [key for key in theirs if key in ours]:
            self._note(place, "the order differs")
        found = []
        for token, (key, _) in (ours | theirs | ours).items():
            x, y = (side.get(token, (key, _ABSENT))[1] for side in (ours, theirs))
            if not _is_one_atom(x, y):
                found.append((left.names(key), x, y))
        return found

    def _compare_groups(self) -> None:
        """Arrays that share memory, and functions that share globals."""
        sides = [
            {id(each): group for group in side.sharers() for each in group}
            for side in (self._left, self._right)
        ]
        for side, partners, own, other in zip(
            "ab", self._partners, sides, sides[::-1], strict=True
        ):
            for key, group in own.items():
                first = id(group[0])
                if key in partners and first in partners and key != first:
                    mates = other.get(partners[key][0]), other.get(partners[first][0])
                    if mates[0] is None or mates[0] is not mates[1]:
                        what = "globals" if type(group[0]) is FunctionType else "memory"
                        path = partners[first][1].visit.path
                        self._note(
                            partners[key][1], f"only in {side} does it share {what} with {path}"
                        )


def _is_one_atom(a: object, b: object) -> bool:
    """A quick yes for most items. Floats are left to the digest, which tells -0.0 from 0.0."""
    return type(a) is type(b) and (a is b or type(a) in (int, str)) and same_atom(a, b)


def _entries(side: _Side, shape: Shape) -> dict[object, tuple[Any, Any]]:
    """Each key and value, by what the key is like. Keys that are alike go by their turn."""
    half, entries, counts = len(shape.parts) // 2, {}, dict[object, int]()
    for key, value in zip(shape.parts[:half], shape.parts[half:], strict=True):
        token = side.token(key)
        counts[token] = counts.get(token, 0) + 1
        entries[token, counts[token]] = key, value
    return entries  # type: ignore[return-value]


def _holders(place: _Place, left: Shape, right: Shape) -> list[str | None]:
    """For the arguments of a reduce value, an attribute that holds each on both sides."""
    ours, theirs = (
        {".__class__": type(x), **{f".{k}": v for k, v in named_attributes(x).items()}}
        for x in place[1:]
    )
    return [
        next((name for name, part in ours.items() if part is x and theirs.get(name) is y), None)
        for x, y in zip(left.parts, right.parts, strict=True)
    ]
