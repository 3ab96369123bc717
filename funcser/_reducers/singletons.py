"""Sentinels that an imported module owns keep their identity by going by name."""

from __future__ import annotations

import sys
from _weakref import ref
from itertools import compress, repeat
from operator import is_

from .._policy.imports import refuse_module
from .._policy.locating import MAIN_MODULES, namespace_of, provenance, resolve
from .._rebuild.names import lookup

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .session import Reduction, Session

    Places = dict[int, list[tuple[str, str]]]

# For each class, by id: a watch on it, the size of sys.modules' contents, where instances are.
_surveys: dict[int, tuple[Any, tuple[int, int], Places]] = {}


def owner_reduce(session: Session, obj: object) -> Reduction | None:
    """A reference to `obj` in an imported module, if one holds it."""
    cls = type(obj)
    known = session.table("singletons")
    if id(cls) not in known:
        known[id(cls)] = _places(cls)
    for home, name in known[id(cls)].get(id(obj), ()):
        if resolve(home, name) is obj and refuse_module(home, session.engine.context) is None:
            session.imports.add(home)
            return lookup, (home, name)
    return None


def _places(cls: type) -> Places:
    modules = [(k, namespace_of(m)) for k, m in list(sys.modules.items()) if k not in MAIN_MODULES]
    size = len(modules), sum([len(space) for _, space in modules])
    survey = _surveys.get(key := id(cls))
    if survey is None or survey[1] != size:
        watch = ref(cls, lambda _, forget=_surveys.pop: forget(key, None))  # type: ignore[misc]
        survey = _surveys[key] = watch, size, _survey(cls, modules)
    return survey[2]


def _survey(cls: type, modules: list[tuple[str, dict[str, Any]]]) -> Places:
    places: Places = {}
    for home, live in modules:
        spaces = [("", live.copy())]
        spaces += [
            (f"{name}.", dict(vars(value)))
            for name, value in spaces[0][1].items()
            if type(value) is type and vars(value).get("__module__") == home
        ]
        for prefix, space in spaces:
            for name in compress(space, map(is_, map(type, space.values()), repeat(cls))):
                if name != "_":  # The prompt's last result.
                    places.setdefault(id(space[name]), []).append((home, f"{prefix}{name}"))
    # A module enters sys.modules for good when it finishes, so the owner precedes its importers.
    for found in places.values():
        found.sort(key=lambda place: (provenance(place[0]), place[0] != cls.__module__))
    return places
