"""A state as lines of text, so that states from two processes can be compared place by place."""

from __future__ import annotations

import reprlib
from collections.abc import Iterator
from typing import Any

from xxhash import xxh3_64_hexdigest

from .._code.digests import code_digest
from .._hashing import fingerprint
from .._kinds.savers import GENERATORS, STRUCTURE
from .._kinds.storage import ATTRIBUTE, ITEM, UNNAMED, Contents, Edge, Role, all_atoms, is_users
from .._python.frames import Tolerate
from . import graph, states
from .definitions import label
from .graph import Roles
from .paths import Path, Patterns
from .savers import Savers

# A path, and what is there.
Line = tuple[str, str]

_MOST_LISTED_ITEMS, _LONGEST_TEXT = 200, 80
# Each digest costs all that its object reaches, so any more share one.
_MOST_DIGESTED = 50


class Listing:
    """`lines` go from the roots outwards, and are equal for two states that are alike."""

    def __init__(self, roots: dict[str, Any], ignored: Patterns) -> None:
        self.lines: list[Line] = []
        self.generators: list[str] = []  # A digest of each random generator's state.
        self._roles, self._savers, self._ignored = Roles(), Savers(), ignored
        self._first: dict[int, tuple[Path, Any]] = {}
        self._opaque: list[tuple[Path, Any]] = []
        pending = [(Path(name), value) for name, value in sorted(roots.items())]
        for path, obj in pending:
            if not ignored.covers(path, obj):
                pending += [(graph.step(path, edge), edge[2]) for edge in self._visit(path, obj)]
        for path, obj in self._opaque[:_MOST_DIGESTED]:
            self._add(path, f"{_shown(obj)} {_digest(obj)}")
        if rest := self._opaque[_MOST_DIGESTED:]:
            self._add(
                rest[0][0], f"this and {len(rest) - 1} others {_digest([x for _, x in rest])}"
            )

    def _add(self, path: Path, text: str) -> None:
        self.lines.append((str(path), text))

    def _visit(self, path: Path, obj: Any) -> Iterator[Edge]:
        role = self._roles(obj)
        if role is Role.ATOM:
            return self._add(path, _text(obj))
        if id(obj) in self._first and role not in (Role.TUPLE, Role.METHOD):
            is_mutable = role in Role.FILLABLE or self._savers(obj)
            first = self._first[id(obj)][0]
            return self._add(path, f"the same object as {first}") if is_mutable else None
        self._first[id(obj)] = path, obj
        if saver := self._savers(obj):
            state = states.copied(saver.save(obj), lambda leaf: leaf, {})
            if saver.stage == GENERATORS:
                self.generators.append(_digest(state))
                return self._add(path, f"in state {self.generators[-1]}")
            yield UNNAMED, None, state
            yield from self._extras(obj)
        elif role in Role.CODE or role is Role.MODULE:
            yield from self._code(path, obj, role)
        elif role in (Role.ARRAY, Role.FIXED_ARRAY, Role.BUFFER) or graph.kind(obj).is_value:
            self._add(path, f"{_shown(obj)} {_digest(obj)}")
            yield from self._extras(obj)
        elif role in Role.READABLE and not graph.kind(obj).is_filled_whole:
            yield from self._contents(path, obj, role)
        elif role is not Role.RESOURCE:
            self._opaque.append((path, obj))

    def _extras(self, obj: Any) -> Iterator[Edge]:
        extras = graph.extras_of(obj, self._savers)
        for name, place in sorted(extras.read(obj).items()) if extras else ():
            # A library's own objects, such as a config, may differ from one process to the next.
            if place.sort != STRUCTURE and self._roles(place.value) is not Role.OPAQUE:
                yield ATTRIBUTE, name, place.value

    def _code(self, path: Path, obj: Any, role: str) -> Iterator[Edge]:
        is_open = role is Role.FUNCTION and is_users(obj)
        self._add(path, f"{label(obj)} {code_digest(obj)[:8] if is_open else ''}".strip())
        for edge in sorted(graph.edges(obj, role, True), key=_name) if is_open else ():
            if "global" not in edge[0]:
                yield edge

    def _contents(self, path: Path, obj: Any, role: str) -> Iterator[Edge]:
        held = _as_saved(obj)
        keys = held.keys if held.items else sorted(held.keys, key=self._signature)
        size = f" of {len(held.items or keys)}" if role in (Role.LIST, Role.DICT, Role.SET) else ""
        self._add(path, f"{type(obj).__name__}{size}")
        yield from sorted(((ATTRIBUTE, *each) for each in held.attributes.items()), key=_name)
        if len(held.items or keys) > _MOST_LISTED_ITEMS and all_atoms([*keys, *held.items]):
            return self._add(path, f"items {_digest([keys, held.items])}")
        is_named = bool(held.items) and all_atoms(keys)
        names = keys if keys and is_named else range(len(held.items))
        yield from ((ITEM, *each) for each in zip(names, held.items, strict=True))
        yield from () if is_named else ((UNNAMED, None, key) for key in keys)

    def _signature(self, member: Any) -> str:
        """An order for a set, whose own depends on addresses and on the hash seed."""
        if self._roles(member) not in Role.READABLE:
            return _text(member) if all_atoms([member]) else f"{_shown(member)} {_digest(member)}"
        held = graph.read(member)
        parts = [*held.items, *(value for _, value in sorted(held.attributes.items()))]
        return repr([_text(part) for part in parts if all_atoms([part])])


def _as_saved(obj: Any) -> Contents:
    """Without the caches and handles that its own `__getstate__` leaves out."""
    held = graph.read(obj)
    if graph.has_pickle_hooks(type(obj)) and hasattr(obj, "__getstate__"):
        with Tolerate():
            if type(state := obj.__getstate__()) is dict and all(type(k) is str for k in state):
                held.attributes = state
    return held


def _name(edge: Edge) -> tuple[str, str]:
    return edge[0], str(edge[1])


def _text(atom: object) -> str:
    text = hex(atom) if type(atom) is int and atom.bit_length() > 256 else repr(atom)
    if len(text) <= _LONGEST_TEXT:
        return text
    return f"{text[:_LONGEST_TEXT]}... #{xxh3_64_hexdigest(text.encode())}"


def _shown(obj: Any) -> str:
    """The same in any process, which a repr need not be."""
    with Tolerate():
        if hasattr(type(obj), "tolist") and hasattr(type(obj), "shape"):
            first = obj.reshape(-1)[:4].tolist() if obj.shape else obj.tolist()
            if all_atoms(first if obj.shape else [first]):
                return f"{reprlib.repr(first)} of shape {tuple(obj.shape)}"
    return type(obj).__name__


def _digest(obj: object) -> str:
    with Tolerate():  # What cannot be saved stays the live one, and is not compared.
        return f"#{fingerprint(obj)[:12]}"
    return ""
