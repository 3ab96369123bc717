"""The object graph, as saving and restoring both follow it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from typing import Any

from .._kinds.lookup import family_of
from .._kinds.storage import ATOMS, ATTRIBUTE, UNNAMED, Contents, Edge, Role
from .paths import Path


class Roles:
    """Tells each object's role, remembering each class while one save or restore lasts."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[str, type]] = {}

    def __call__(self, obj: object) -> str:
        cls = type(obj)
        known = self._known.get(id(cls))
        if known is None:
            known = self._known[id(cls)] = family_of(cls).role_of(cls), cls
        return known[0]


def kind(obj: object) -> Any:
    """Its kind, which has the further methods that its role calls for."""
    return family_of(type(obj))


def read(obj: object) -> Contents:
    return family_of(type(obj)).read(obj)


def write(obj: object, contents: Contents) -> None:
    family_of(type(obj)).write(obj, contents)


def edges(obj: Any, role: str) -> Iterator[Edge]:
    """All but those to atoms. A class has none: `definitions.methods_of` reads it."""
    if role in Role.READABLE:
        found: Iterable[Edge] = read(obj).edges()
    else:
        found = () if role in (Role.RESOURCE, Role.BUFFER) else kind(obj).parts(obj)
    return (edge for edge in found if id(type(edge[2])) not in ATOMS)


def named_edges(obj: Any, role: str) -> dict[tuple[str, Any], Edge]:
    found = edges(obj, role)
    return {edge[:2]: edge for edge in found if edge[0] != UNNAMED and id(type(edge[1])) in ATOMS}


def step(path: Path, edge: Edge) -> Path:
    return path if edge[0] == UNNAMED else Path(edge[1], path, edge[0])


def follow(obj: Any, route: list[tuple[str, Any]], roles: Roles) -> Any:
    """What lies at the end of a route of attributes and items, or None."""
    for form, key in route:
        if roles(obj) not in Role.READABLE:
            return None
        contents = read(obj)
        if form == ATTRIBUTE:
            obj = contents.attributes.get(key)
        else:
            keys = contents.keys or range(len(contents.items))
            obj = dict(zip(keys, contents.items, strict=False)).get(key)
    return obj
