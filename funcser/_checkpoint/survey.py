"""Look over the roots before a save, for objects that have savers and for the user's code."""

from __future__ import annotations

import sys
from collections.abc import Callable
from typing import Any

from .._code.digests import code_digest
from .._errors import SerializeError
from .._kinds.arrays import array_kind, window_of
from .._kinds.savers import GENERATORS, Saver
from .._kinds.storage import ATTRIBUTE, ITEM, Edge, Role, all_atoms, is_users
from .._policy.locating import namespace_of
from .._python.frames import raise_if_interruption
from .._registry import registrations
from . import graph, states
from .definitions import Namespaces, digests_of, methods_of, origin
from .graph import Roles
from .paths import Path
from .savers import Savers

Route = list[tuple[str, Any]]

# How much an object may hold beyond its state, and still be stored whole.
_SPARE_BYTES, _SPARE_BYTES_PER_ARRAY, _SPARE_SHARE = 64 << 10, 1 << 10, 0.1
_BYTES_PER_OBJECT = 8
# A dataset behind a loader is not worth searching to its end.
_MOST_SEARCHED = 50_000


class Stateful:
    """An object that has a saver."""

    def __init__(self, obj: Any, saver: Saver, path: Path) -> None:
        self.obj, self.saver, self.path = obj, saver, path
        try:
            self.state = saver.save(obj)
        except Exception as error:
            raise_if_interruption(error)
            cause = f"asking for its state raised {type(error).__name__}: {error}"
            raise SerializeError(cause, path=str(path)) from error
        self.is_whole = True
        # What it holds that the rest of the checkpoint holds too, and the user's code in it.
        self.shared: list[tuple[Route, Any]] = []
        self.code: list[tuple[Route, Any]] = []

    def note(self) -> tuple[Any, ...]:
        routes = self.shared + self.code if self.is_whole else self.shared
        return self.obj, self.saver.name, self.state, routes


class Survey:
    def __init__(self, roots: dict[str, Any], is_by_value: Callable[[Any], bool]) -> None:
        self.stateful: list[Stateful] = []
        self.classes: list[type] = []  # Those that are saved by value, whatever else is.
        self._roles, self._savers, self._is_by_value = Roles(), Savers(), is_by_value
        self._seen: dict[int, Any] = {}
        self._definitions: dict[int, Any] = {}
        self._search([(value, Path(name)) for name, value in roots.items()])
        for each in self.stateful:
            if each.saver.stage != GENERATORS:
                self._search_within(each)

    def _search(self, pending: list[tuple[Any, Path]]) -> None:
        for obj, path in pending:
            role = self._roles(obj)
            if role is Role.ATOM or id(obj) in self._seen:
                continue
            self._seen[id(obj)] = obj
            if saver := self._savers(obj):
                self.stateful.append(Stateful(obj, saver, path))
            elif role in (Role.CLASS, Role.FUNCTION):
                pending += self._parts_of_definition(obj, role, path)
            elif not getattr(registrations.get(id(obj)), "pin", False):
                pending += [(edge[2], graph.step(path, edge)) for edge in graph.edges(obj, role)]
                if id(type(obj)) not in self._seen:
                    pending.append((type(obj), path))

    def _parts_of_definition(self, obj: Any, role: str, path: Path) -> list[tuple[Any, Path]]:
        self._note_definition(obj)
        if not self._is_by_value(obj):
            return []
        if role is Role.FUNCTION:
            # Importing `random` is not asking for its state to be kept.
            edges = [e for e in graph.edges(obj, role) if self._roles(e[2]) is not Role.MODULE]
            return [(edge[2], graph.step(path, edge)) for edge in edges]
        if is_users(obj) or methods_of(obj):  # A compiled object's hidden parts are never saved.
            self.classes.append(obj)
        parts = [(each, path.attribute(name)) for name, each in methods_of(obj).items()]
        return parts + [(base, path) for base in obj.__bases__]

    def _note_definition(self, obj: Any) -> None:
        if is_users(obj):
            self._definitions[id(obj)] = obj

    def _search_within(self, owner: Stateful) -> None:
        held = list(filter(array_kind, states.leaves(owner.state)))
        addresses = {window.address for window in map(window_of, held) if window}
        spare = _SPARE_BYTES + len(held) * _SPARE_BYTES_PER_ARRAY
        spare += int(sum(array_kind(each).size(each) for each in held) * _SPARE_SHARE)
        pending: list[tuple[Any, Any]] = [(owner.obj, ())]
        seen = {}
        for obj, trail in pending:
            if id(obj) in seen:
                continue
            seen[id(obj)], role = obj, self._roles(obj)
            is_shared = obj is not owner.obj and id(obj) in self._seen
            is_code = self._note_code(obj, role)
            if trail and (is_shared or is_code) and role not in (Role.CLASS, Role.MODULE):
                (owner.code if is_code and not is_shared else owner.shared).append(
                    (_route(trail), obj)
                )
            if is_shared or (role is Role.FUNCTION and not self._is_by_value(obj)):
                continue
            spare -= _weight(obj, role, addresses)
            if len(pending) < _MOST_SEARCHED:
                trail = trail if role in Role.READABLE else None
                pending += [(edge[2], _extended(trail, edge)) for edge in graph.edges(obj, role)]
        owner.is_whole = spare >= 0 and len(pending) < _MOST_SEARCHED

    def _note_code(self, obj: Any, role: str) -> bool:
        definition = obj if role in (Role.FUNCTION, Role.CLASS) else type(obj)
        self._note_definition(definition)
        return id(definition) in self._definitions

    def constants(self) -> dict[tuple[str, str], Any]:
        """The user's globals that name fixed objects, each with its object if that is saved."""
        modules = {"__main__", *(str(each.__module__) for each in self._definitions.values())}
        return {
            (module, name): value if id(value) in self._seen else None
            for module in sorted(modules)
            for name, value in list(namespace_of(sys.modules.get(module)).items())
            if type(value) is object or (name.isupper() and self._roles(value) in Role.FILLABLE)
        }

    def siblings(self) -> dict[tuple[str, str], list[str]]:
        """For each name of a closure, the digests of all by that name: lambdas go by position."""
        functions = [each for each in self._definitions.values() if not isinstance(each, type)]
        by_name = {origin(each): each for each in functions}
        found = {name: Namespaces().siblings(each) for name, each in by_name.items()}
        return {name: digests_of(codes) for name, codes in found.items() if codes}

    def digests(self) -> list[tuple[str, str, bool, dict[str, str]]]:
        """Module, name, whether it is saved by value, and its functions' digests by suffix."""
        found, pending = [], list(self._definitions.values())
        for each in pending:
            is_class = isinstance(each, type)
            functions = (
                {f".{k}": v for k, v in methods_of(each).items()} if is_class else {"": each}
            )
            if "<" not in each.__qualname__:
                digests = {suffix: code_digest(function) for suffix, function in functions.items()}
                found.append((each.__module__, each.__qualname__, self._is_by_value(each), digests))
            used = [e[2] for f in functions.values() for e in graph.edges(f, Role.FUNCTION)]
            for other in (*used, *(each.__bases__ if is_class else ())):
                is_new = id(other) not in self._definitions
                if is_new and self._roles(other) in (Role.CLASS, Role.FUNCTION):
                    self._note_definition(other)
                    pending += [other] if id(other) in self._definitions else []
        return found


def _extended(trail: Any, edge: Edge) -> Any:
    """A trail is a linked list of steps; None once it passes through one that has no name."""
    is_named = edge[0] in (ATTRIBUTE, ITEM) and all_atoms((edge[1],))
    return (trail, edge[:2]) if is_named and trail is not None else None


def _route(trail: Any) -> Route:
    route = []
    while trail:
        trail, last = trail
        route.append(last)
    return route[::-1]


def _weight(obj: Any, role: str, stored: set[int]) -> int:
    """About how many bytes storing it adds, without what it refers to."""
    if role is Role.ARRAY:
        window = window_of(obj)
        return 0 if window is None or window.address in stored else int(array_kind(obj).size(obj))
    if role in (Role.OPAQUE, Role.BUFFER):
        return sys.getsizeof(obj, 0)
    if role not in Role.READABLE:
        return _BYTES_PER_OBJECT
    groups = graph.read(obj).groups()
    size = _BYTES_PER_OBJECT * sum(map(len, groups))
    if size > _SPARE_BYTES:
        return size
    return size + sum(len(v) for group in groups for v in group if type(v) in (str, bytes))
