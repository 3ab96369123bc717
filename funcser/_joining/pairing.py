"""Pair the objects of a payload with the reader's own, and find which are still the same."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import CellType, FunctionType, ModuleType

from .._code.digests import code_digest
from .._code.records import describe_code
from .._errors import SerializeError
from .._kinds.lookup import family_of
from .._kinds.storage import ATOMS, Contents, Role, all_atoms, same_atom
from .._python.classes import functions_in
from .._rebuild.arrival import ABSENT, value_in
from .._types import Any

Pair = tuple[Any, Any]


class Pairing:
    """Objects pair by their place: the same variable, then the same keys and attributes."""

    def __init__(self, compares_globals: bool, compares_names: bool = False) -> None:
        # The values of two functions' globals, or only which of them are bound.
        self._compares_globals, self._compares_names = compares_globals, compares_names
        # By the id of the payload's copy: that copy and the reader's object.
        self.pairs: dict[int, Pair] = {}
        self.differing: set[int] = set()
        # By id, the copies that directly hold each copy, and those that are keys or members.
        self.holders: dict[int, list[Any]] = {}
        self.keys: set[int] = set()
        self._used: set[int] = set()

    def own(self, copy: object) -> Any:
        """The reader's object that is the same as `copy`, or `ABSENT`."""
        is_same = id(copy) in self.pairs and id(copy) not in self.differing
        return self.pairs[id(copy)][1] if is_same else ABSENT

    def add(self, copy: object, own: object) -> bool:
        """Pair two objects and all that they hold. Returns whether they are the same."""
        root: list[Any] = []
        pending: list[tuple[Any, Iterable[Pair]]] = [(root, [(copy, own)])]
        sets: list[Any] = []
        unlike = []
        while pending:
            holder, parts = pending.pop()
            for left, right in parts:
                if left is right or same_atom(left, right):
                    continue
                self.holders.setdefault(id(left), []).append(holder)
                if id(left) in self.pairs:
                    is_like = self.pairs[id(left)][1] is right and id(left) not in self.differing
                    is_like = is_like or (type(left) is tuple and _is_equal_flat(left, right))
                elif is_like := self._may_pair(left, right):
                    self.pairs[id(left)] = left, right
                    self._used.add(id(right))
                    is_same, inner = self._compare(left, right, sets)
                    pending.append((left, inner))
                    if not is_same:
                        unlike.append(left)
                if not is_like:
                    unlike.append(holder)
        unlike += [left for left, *members in sets if not self._has_same_members(*members)]
        self.mark(unlike)
        is_same = id(root) not in self.differing
        self.differing.discard(id(root))
        if id(copy) in self.holders:
            self.holders[id(copy)] = [h for h in self.holders[id(copy)] if h is not root]
        return is_same

    def mark(self, copies: list[Any]) -> None:
        """These differ from the reader's, and so does all that holds them."""
        for copy in copies:
            if id(copy) not in self.differing:
                self.differing.add(id(copy))
                copies += self.holders.get(id(copy), ())

    def _may_pair(self, left: Any, right: Any) -> bool:
        kind = type(left)
        if kind is not type(right) or id(kind) in ATOMS or issubclass(kind, type):
            return False
        if kind is FunctionType and not has_same_code(left, right):
            return False
        return kind is tuple or id(right) not in self._used

    def _compare(self, left: Any, right: Any, sets: list[Any]) -> tuple[bool, Iterable[Pair]]:
        """Whether they agree but for their parts, and those parts."""
        kind = type(left)
        if kind is FunctionType:
            return True, list(self._function_parts(left, right))
        if kind is object:
            return True, ()
        if issubclass(kind, ModuleType):
            return False, ()
        if inner := functions_in(left):
            others = functions_in(right)
            return inner.keys() == others.keys(), zip(inner.values(), others.values(), strict=False)
        family = family_of(kind)
        role = family.role_of(kind)
        if role not in Role.READABLE:
            return _is_same_whole(left, right, role), ()
        ours, theirs = family.read(left), family.read(right)
        is_same = ours.attributes.keys() == theirs.attributes.keys()
        is_same = is_same and len(ours.items) == len(theirs.items)
        parts = [(v, theirs.attributes.get(k, ABSENT)) for k, v in ours.attributes.items()]
        if not all_atoms(ours.keys):
            self.keys.update(map(id, ours.keys))
        if (ours.keys and not ours.items) or (theirs.keys and not theirs.items):
            sets.append((left, ours.keys, theirs.keys))
            if len(ours.keys) == len(theirs.keys) == 1:
                parts.append((ours.keys[0], theirs.keys[0]))
            elif not all_atoms(ours.keys):
                parts += _equal_members(ours.keys, theirs.keys)
        elif not (
            _is_equal_flat(ours.keys, theirs.keys) and _is_equal_flat(ours.items, theirs.items)
        ):
            parts += _item_pairs(ours, theirs)
        return is_same, parts

    def _function_parts(self, left: FunctionType, right: FunctionType) -> Iterator[Pair]:
        yield left.__defaults__, right.__defaults__
        yield left.__kwdefaults__, right.__kwdefaults__
        if left.__dict__ or right.__dict__:
            yield left.__dict__, right.__dict__
        for ours, theirs in cell_pairs(left, right):
            if ours is not theirs:
                yield value_in(ours, ""), value_in(theirs, "")
        if self._compares_globals:
            for name in describe_code(left.__code__, left).globals:
                yield value_in(left.__globals__, name), value_in(right.__globals__, name)
        elif self._compares_names and left.__globals__ is not right.__globals__:
            for name in describe_code(left.__code__, left).globals:
                yield name in left.__globals__, name in right.__globals__

    def _has_same_members(self, ours: list[Any], theirs: list[Any]) -> bool:
        try:
            return {self.pairs.get(id(each), (0, each))[1] for each in ours} == set(theirs)
        except TypeError:
            return False


def has_same_code(left: FunctionType, right: FunctionType) -> bool:
    if left.__qualname__ != right.__qualname__:
        return False
    return left.__code__ == right.__code__ or code_digest(left) == code_digest(right)


def cell_pairs(left: FunctionType, right: FunctionType) -> Iterator[tuple[CellType, CellType]]:
    theirs = dict(zip(right.__code__.co_freevars, right.__closure__ or (), strict=True))
    for name, cell in zip(left.__code__.co_freevars, left.__closure__ or (), strict=True):
        if name in theirs:
            yield cell, theirs[name]


def _equal_members(ours: list[Any], theirs: list[Any]) -> list[Pair]:
    try:
        found = dict(zip(theirs, theirs, strict=True))
        return [(each, found[each]) for each in ours if each in found]
    except TypeError:
        return []


def _item_pairs(ours: Contents, theirs: Contents) -> list[Pair]:
    pairs = [
        *zip(ours.keys, theirs.keys, strict=False),
        *zip(ours.items, theirs.items, strict=False),
    ]
    if ours.keys and all_atoms(ours.keys) and all_atoms(theirs.keys) and ours.keys != theirs.keys:
        by_key = dict(zip(theirs.keys, theirs.items, strict=True))
        pairs = [(v, by_key.get(k, ABSENT)) for k, v in zip(ours.keys, ours.items, strict=True)]
        pairs.append((True, False))
    return pairs


def _is_equal_flat(left: Any, right: Any) -> bool:
    """Quick for many numbers or strings. False may only mean that they need a closer look."""
    if type(left) is not type(right) or not all_atoms(left):
        return False
    return list(map(type, left)) == list(map(type, right)) and (
        left == right and (0 not in left or repr(left) == repr(right))
    )


def _is_same_whole(left: object, right: object, role: str) -> bool:
    from .._hashing import fingerprint  # Most payloads hold nothing that needs it.

    try:
        return fingerprint([left]) == fingerprint([right])
    except SerializeError:
        return role == Role.RESOURCE  # A lock that is held is still the lock.
