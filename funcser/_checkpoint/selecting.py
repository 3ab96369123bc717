"""Find the places that `exclude` or `keep` name."""

from __future__ import annotations

from typing import Any

from .._kinds.storage import ATOMS, ATTRIBUTE, UNNAMED, Edge, Role
from . import graph
from .definitions import data_in, methods_of
from .graph import Roles
from .paths import Path, Patterns
from .savers import Savers


class Selection:
    def __init__(self, roots: dict[str, Any], patterns: Patterns) -> None:
        self.patterns = patterns
        self.objects: dict[int, Any] = {}  # All but numbers, strings and the like.
        # By the id of a holder: that holder, and the form and key of each place in it.
        self.places: dict[int, tuple[Any, set[tuple[str, Any]]]] = {}
        self.roots: set[str] = set()
        # By the id of an object that has a saver: the paths to it, as its state has yet to be seen.
        self.paths: dict[int, list[Path]] = {}
        self._roles, self._savers = Roles(), Savers()
        if patterns:
            self._search(roots)

    def _search(self, roots: dict[str, Any]) -> None:
        pending, seen = [], {}
        for name, value in roots.items():
            if self._takes(Path(name), value):
                self.roots.add(name)
            else:
                pending.append((value, Path(name)))
        for obj, path in pending:
            is_on_the_way = self.patterns.leads_through(path)
            if not is_on_the_way and (id(obj) in seen or self.patterns.are_exact):
                continue
            seen[id(obj)] = obj
            if self._savers(obj):
                self.paths.setdefault(id(obj), []).append(path)
            for edge in self._edges(obj):
                step, value = graph.step(path, edge), edge[2]
                is_named = edge[0] != UNNAMED
                is_global = "global" in edge[0] and self.patterns.covers(Path(edge[1]), None)
                if self._takes(step if is_named else None, value, is_global):
                    if is_named:
                        self.places.setdefault(id(obj), (obj, set()))[1].add(edge[:2])
                    if is_named and id(obj) in self.paths:
                        self.patterns.add(step)
                elif id(type(value)) not in ATOMS:
                    pending.append((value, step))

    def _takes(self, path: Path | None, value: Any, is_named: bool = False) -> bool:
        is_named = is_named or (path is not None and self.patterns.covers(path, None))
        if not (is_named or self.patterns.covers_type(value)):
            return False
        role = self._roles(value)
        # A constant may be the very object that some other place holds by chance.
        is_constant = role in (Role.ATOM, Role.MEMBER, Role.CLASS, Role.MODULE)
        if not (is_constant or graph.kind(value).is_value or graph.is_plain([value])):
            self.objects[id(value)] = value
        return True

    def _edges(self, obj: Any) -> list[Edge]:
        role = self._roles(obj)
        if role is Role.CLASS:
            named = {**methods_of(obj), **data_in(obj)} if self._roles.is_users(obj) else {}
            return [(ATTRIBUTE, *each) for each in named.items()]
        if role is Role.FUNCTION and not self._roles.is_users(obj):
            return []
        extras = graph.extras_of(obj, self._savers)
        found = [(ATTRIBUTE, k, v.value) for k, v in extras.read(obj).items()] if extras else []
        if role not in Role.READABLE:
            found += graph.edges(obj, role, True)
        elif not (extras and extras.shows_all):
            held = graph.read(obj)
            is_long = len(held.items) > 1000 and not self.patterns.are_exact
            found += held.edges() if is_long else graph.places(obj)
        return [*found, (UNNAMED, None, type(obj))] if self._roles.is_users(type(obj)) else found

    def has_place(self, holder: Any, form: str, key: Any) -> bool:
        found = self.places.get(id(holder))
        return found is not None and (form, key) in found[1]
