"""Sentinels that an imported module owns keep their identity by going by name."""

from __future__ import annotations

import sys
from _weakref import ref
from itertools import compress, repeat
from operator import is_
from typing import Any

from .._code.names import sets_attributes
from .._policy.locating import MAIN_MODULES, is_local, namespace_of, provenance, resolve
from .._python.annotations import of_class
from .._python.classes import functions_in, home_name
from .kind import Copier, Reduction, Session
from .storage import Role, role_of, stored_attributes

TYPE_CHECKING = False
if TYPE_CHECKING:
    Places = dict[int, list[tuple[str, str]]]

# For each class, by id: a watch on it, the size of sys.modules' contents, where instances are.
_surveys: dict[int, tuple[Any, tuple[int, int], Places]] = {}


class _Places(dict[int, Any]):
    """For each class that a save has met, by id: where its instances are."""


class _Markers(dict[int, tuple[type, set[int]]]):
    """For each class that a copy has met, by id: the instances that its module holds."""


def owner_reduce(session: Session, obj: object) -> Reduction | None:
    """A reference to `obj` in an imported module, if one holds it."""
    cls, known = type(obj), session.memory[_Places]
    if id(cls) not in known:
        known[id(cls)] = _places(cls)
    for home, name in known[id(cls)].get(id(obj), ()):
        if resolve(home, name) is obj and (plan := session.engine.reference(obj, home, name)):
            return session.follow(plan)
    return None


def is_marker(copier: Copier, obj: object) -> bool:
    """Whether the module of its class holds this stateless object as a constant."""
    cls, known = type(obj), copier.memory[_Markers]
    home = str(cls.__module__)
    if obj is copier.root and is_local(home):
        return False
    if id(cls) not in known:
        held = namespace_of(sys.modules.get(home)).copy().items()
        named = [(name, value) for name, value in held if type(value) is cls]
        known[id(cls)] = (
            cls,
            {
                id(v)
                for name, v in named
                if not is_local(home) or (name.isupper() and not _is_settable(cls))
            },
        )
    return id(obj) in known[id(cls)][1] and not stored_attributes(obj)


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
            if issubclass(type(value), type) and home_name(value) == home
        ]
        for prefix, space in spaces:
            for name in compress(space, map(is_, map(type, space.values()), repeat(cls))):
                if name != "_":  # The prompt's last result.
                    places.setdefault(id(space[name]), []).append((home, f"{prefix}{name}"))
    # A module enters sys.modules for good when it finishes, so the owner precedes its importers.
    for found in places.values():
        found.sort(key=lambda place: (provenance(place[0]), place[0] != cls.__module__))
    return places


def _is_settable(cls: type) -> bool:
    """Whether its instances are meant to be given attributes, as settings with defaults are."""
    if not cls.__dictoffset__ or cls.__name__.startswith("_") or role_of(cls) == Role.FROZEN:
        return False
    for base in cls.__mro__[:-1]:
        if of_class(base)[0]:
            return True
        for name, value in vars(base).items():
            methods = functions_in(value).values()
            if any(map(sets_attributes, (method.__code__ for method in methods))):
                return True
            if not (methods or name.startswith("_")):
                return True
    return False
