"""`diff`: walk the shapes of two objects side by side, and say where they part."""

from __future__ import annotations

import reprlib
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import zip_longest
from os.path import commonprefix
from types import FunctionType
from typing import Any, NamedTuple

from .._code.digests import digest_of
from .._kinds.lookup import family_of
from .._kinds.shapes import HELD, INDEXED, Shape
from .._kinds.storage import ATOMS, CONTAINERS, all_atoms, named_attributes, same_atom
from .._pickler.labels import spelled
from .._pickler.walk import Visit, root_label
from .._policy.policy import Policy, checked
from . import described
from .sides import DEEP, Match, Side, matches

_reprs = reprlib.Repr()
_reprs.maxstring = _reprs.maxother = 100
# More changed numbers than this in one list or tuple are one difference.
_MOST_ITEMS = 20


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
            return f"{self.path}: {_unequal(self.a, self.b)}"
        separator = "\n  " if "\n" in self.text else " "
        return separator.join([f"{self.path}:", *self.text.split("\n")])

    def __repr__(self) -> str:
        return f"<Difference at {self}>"


def diff(a: object, b: object, policy: Policy | None = None) -> list[Difference]:
    """The places at which `a` and `b` differ, nearest first. Empty if their fingerprints agree.

    What `policy` saves by name counts by its name. Raises SerializeError, with a path, for what
    cannot be saved.
    """
    (left, one), (right, other) = (described(x, checked(policy), Side, "compare") for x in (a, b))
    return [] if one == other else _Comparison(left, right).run(a, b)


class _Place(NamedTuple):
    """The nearest two values that have a path. What has none is reported as part of them."""

    visit: Visit
    a: Any
    b: Any
    is_closed: bool = False  # Whether no path leads further in.

    def closed(self) -> _Place:
        return self._replace(is_closed=True)

    def step(self, label: Any, a: Any, b: Any) -> _Place:
        if label is None or self.is_closed:
            return self
        if type(a) is Shape or type(b) is Shape:
            a, b = (self.a if type(a) is Shape else a), (self.b if type(b) is Shape else b)
        return _Place(Visit(None, spelled(label), self.visit) if label else self.visit, a, b)


class _Comparison:
    def __init__(self, left: Side, right: Side) -> None:
        self._left, self._right = left, right
        self._pending: deque[tuple[_Place, Any, Any]] = deque()
        # These wait, since a path may yet lead to the same objects.
        self._pathless: deque[tuple[_Place, Any, Any]] = deque()
        self._found: dict[Visit, Difference] = {}
        self._seen: set[tuple[int, int]] = set()
        # By id, each mutable object of a side: the one that it first met, and where.
        self._partners: tuple[dict[int, tuple[int, _Place]], ...] = {}, {}

    def run(self, a: object, b: object) -> list[Difference]:
        root = _Place(Visit(None, root_label(a), None), a, b)
        self._pending.append((root, a, b))
        while queue := self._pending or self._pathless:
            self._compare(*queue.popleft())
        self._compare_groups()
        if not self._found:
            self._note(root, "their parts are alike, but are not shared in the same way")
        return list(self._found.values())

    def _note(self, place: _Place, text: str = "", inner: tuple[Any, Any] | None = None) -> None:
        """`inner` has the parts that were found to differ."""
        visit, a, b, _ = place
        if visit in self._found:
            return
        text = text or _contrast(a, b)
        is_within = inner and Shape not in map(type, inner) and inner[0] is not a
        if inner and is_within and not text and _look_alike(a, b):
            text = f"within it, {_contrast(*inner) or _unequal(*inner)}"
        self._found[visit] = Difference(visit.path, a, b, text)

    def _compare(self, place: _Place, a: Any, b: Any) -> None:
        if any(id(type(each)) in ATOMS or each is _ABSENT for each in (a, b)):
            if not same_atom(a, b) or digest_of(a) != digest_of(b):
                self._note(place, inner=(a, b))
            return None
        left, right = self._left.shape(a), self._right.shape(b)
        if (id(a), id(b)) in self._seen:
            return None
        self._seen.add((id(a), id(b)))
        if left.tag != right.tag:
            return self._note(place, inner=(a, b))
        is_renamed = type(a).__name__ != type(b).__name__
        # A container that no step names, such as an array's shape, has no path into it.
        is_unnamed = id(type(a)) in CONTAINERS and a is not place.a
        if is_renamed or is_unnamed or not left.ordered or family_of(type(a)).is_filled_whole:
            place = place.closed()
        is_apart = left.mutable and not place.is_closed and self._is_shared_otherwise(place, a, b)
        if is_apart and self._left.likeness(a, DEEP) == self._right.likeness(b, DEEP):
            return self._note(place, is_apart)
        found = self._parts(place, left, right)
        if found is None:
            return self._note(place, inner=(a, b))
        queue = self._pathless if place.is_closed else self._pending
        return queue.extend((place.step(label, x, y), x, y) for label, x, y in found)

    def _is_shared_otherwise(self, place: _Place, a: object, b: object) -> str:
        for side, partners, (own, other) in zip(
            "ab", self._partners, [(a, b), (b, a)], strict=True
        ):
            first, where = partners.setdefault(id(own), (id(other), place))
            if first != id(other):
                return f"only in {side} is this the same object as {where.visit.path}"
        return ""

    def _parts(self, place: _Place, left: Shape, right: Shape) -> list[Any] | None:
        """A label and each side's part, for all that may differ. None if they cannot be paired."""
        names, ours, theirs = left.names, left.parts, right.parts
        if not left.ordered:
            return self._members(place, ours, theirs)
        if callable(names):
            return self._by_key(place, left, right)
        if names == INDEXED:
            both = enumerate(zip_longest(ours, theirs, fillvalue=_ABSENT))
            found = [((n,), x, y) for n, (x, y) in both if not _is_one_atom(x, y)]
            if len(found) <= _MOST_ITEMS or not (all_atoms(ours) and all_atoms(theirs)):
                return found
            count = f"{len(found)} of {max(len(ours), len(theirs))} items differ"
            self._note(place, "" if place.is_closed else count)
            return []
        if len(ours) != len(theirs):
            return None
        if names == HELD:
            names = _holders(place, left, right)
        return list(zip_longest(names[: len(ours)], ours, theirs))

    def _matches(self, ours: Sequence[Any], theirs: Sequence[Any]) -> list[Match]:
        """Those that have met elsewhere stay together, whatever has changed in them."""
        partners, places = self._partners[0], {id(key): n for n, key in enumerate(theirs)}
        met = {n: partners[id(key)][0] for n, key in enumerate(ours) if id(key) in partners}
        known = {n: places.pop(other) for n, other in met.items() if other in places}
        return matches((self._left, self._right), ours, theirs, known)

    def _members(self, place: _Place, ours: Sequence[Any], theirs: Sequence[Any]) -> list[Any]:
        paired = self._matches(ours, theirs)
        lone = {
            "a": [ours[i] for i, j in paired if i is not None and j is None],
            "b": [theirs[j] for i, j in paired if j is not None and i is None],
        }
        words = [f"only in {side}: {_reprs.repr(x)[1:-1]}" for side, x in lone.items() if x]
        if words:
            self._note(
                place, "; ".join(words) if max(len(ours), len(theirs)) > _reprs.maxset else ""
            )
        return [(None, ours[i], theirs[j]) for i, j in paired if i is not None and j is not None]

    def _by_key(self, place: _Place, left: Shape, right: Shape) -> list[tuple[Any, Any, Any]]:
        (ours, x), (theirs, y) = _halves(left), _halves(right)
        paired = self._matches(ours, theirs)
        paired.sort(key=lambda match: (match[0] is None, match[0] or 0, match[1] or 0))
        order = [j for i, j in paired if i is not None and j is not None]
        if order != sorted(order):
            self._note(place, "the order differs")
        found = []
        for i, j in paired:
            key = theirs[j or 0] if i is None else ours[i]
            values = _ABSENT if i is None else x[i], _ABSENT if j is None else y[j]
            if not _is_one_atom(*values):
                found.append((left.names(key), *values))
            if i is not None and j is not None and id(type(key)) not in ATOMS:
                self._pathless.append((place.closed(), key, theirs[j]))
        return found

    def _compare_groups(self) -> None:
        """Arrays that share memory, and functions that share globals."""
        sides = [
            {id(each): (group, part) for group in side.sharers() for each, part in group}
            for side in (self._left, self._right)
        ]
        for side, partners, own, other in zip(
            "ab", self._partners, sides, sides[::-1], strict=True
        ):
            for key, (group, part) in own.items():
                if key not in partners:
                    continue
                mates, theirs = other.get(partners[key][0], (None, part))
                first, place = group[0][0], partners[key][1]
                if id(first) in partners and key != id(first):
                    mate, where = partners[id(first)]
                    if mates is None or mates is not other.get(mate, (None,))[0]:
                        what = "globals" if type(first) is FunctionType else "memory"
                        path = where.visit.path
                        self._note(place, f"only in {side} does it share {what} with {path}")
                if len(group) == 1:
                    if mates is None or part != theirs:
                        is_code = type(first) is FunctionType
                        what = "qualified name" if is_code else "overlap with itself"
                        self._note(place, f"its {what} differs")
                elif part != theirs and len(group) == len(mates or ()):
                    self._note(place, "it shows another part of the memory that it shares")


def _is_one_atom(a: Any, b: object) -> bool:
    """A quick yes for most items. A zero is left to the digest, which tells -0.0 from 0.0."""
    cls = type(a)
    if cls is not type(b) or id(cls) not in ATOMS:
        return False
    return a is b or (a == b and cls is not complex and (cls is not float or a != 0))


def _halves(shape: Shape) -> tuple[Sequence[Any], Sequence[Any]]:
    half = len(shape.parts) // 2
    return shape.parts[:half], shape.parts[half:]


def _contrast(a: object, b: object) -> str:
    kind = family_of(type(a))
    return kind.contrast(a, b) if kind is family_of(type(b)) else ""


def _look_alike(a: object, b: object) -> bool:
    return _reprs.repr(a) == _reprs.repr(b) or " at 0x" in _reprs.repr(a)


def _unequal(a: Any, b: Any) -> str:
    if type(a) is type(b) and type(a) in (str, bytes) and len(a) > _reprs.maxstring:
        start = max(len(commonprefix([a, b])) - 20, 0)
        return f"from position {start}, {a[start : start + 60]!r} != {b[start : start + 60]!r}"
    return f"{_reprs.repr(a)} != {_reprs.repr(b)}"


def _holders(place: _Place, left: Shape, right: Shape) -> list[str | None]:
    """For the arguments of a reduce value, an attribute that holds each on both sides."""
    ours, theirs = (
        {".__class__": type(x), **{f".{k}": v for k, v in named_attributes(x).items()}}
        for x in (place.a, place.b)
    )
    return [
        next((name for name, part in ours.items() if part is x and theirs.get(name) is y), None)
        for x, y in zip(left.parts, right.parts, strict=True)
    ]
