"""The object graph, as saving and restoring both follow it."""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from types import FunctionType
from typing import Any

from .._kinds.lookup import RECIPE, REGISTERED, family_of, kind_of
from .._kinds.storage import ATOMS, ATTRIBUTE, UNNAMED, Contents, Edge, Role
from .._python.classes import is_python_class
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


def edges(obj: Any, role: str, with_atoms: bool = False) -> Iterator[Edge]:
    """What it holds. A class has none: `definitions.methods_of` reads it."""
    if role in Role.READABLE:
        found: Iterable[Edge] = read(obj).edges()
    else:
        found = () if role in (Role.RESOURCE, Role.BUFFER) else kind(obj).parts(obj)
    return (edge for edge in found if with_atoms or id(type(edge[2])) not in ATOMS)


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


def has_pickle_hooks(cls: type) -> bool:
    bases = [base for base in cls.__mro__ if is_python_class(base) and base.__module__ != "funcser"]
    names = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")
    has_hook = any(type(vars(base).get(name)) is FunctionType for base in bases for name in names)
    return has_hook or kind_of(cls) in (RECIPE, REGISTERED)
