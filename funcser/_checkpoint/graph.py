"""The edges of an object graph, as saving and restoring both follow them."""

from __future__ import annotations

import weakref
from collections.abc import Iterator
from types import FrameType, ModuleType
from typing import Any

from .._python.hidden import referents
from .._reducers.steps import ATOMS
from . import plans, shapes
from .paths import Path
from .shapes import Kind
from .variables import variables_of

# The form of a step in a path, its key, and what it leads to.
Edge = tuple[str, Any, Any]
ATTRIBUTE, ITEM, UNNAMED = ".{}", "[{}]", ""


def edges(obj: Any, kind: Kind) -> Iterator[Edge]:
    """All but those to atoms. A class has none: `definitions.methods_of` reads it."""
    return (edge for edge in _edges(obj, kind) if id(type(edge[2])) not in ATOMS)


def _edges(obj: Any, kind: Kind) -> Iterator[Edge]:
    if kind in shapes.READABLE:
        contents = shapes.read(obj, kind)
        yield from ((ATTRIBUTE, *each) for each in contents.attributes.items())
        if not shapes.all_atoms(contents.items):
            keys = contents.keys or range(len(contents.items))
            yield from ((ITEM, *each) for each in zip(keys, contents.items, strict=True))
        if not shapes.all_atoms(contents.keys):
            yield from ((UNNAMED, None, key) for key in contents.keys)
    elif kind is Kind.FUNCTION:
        yield from ((f" -> {scope} {{!r}}", *rest) for scope, *rest in variables_of(obj))  # type: ignore[misc]
    elif kind is Kind.PLAN:
        yield from zip(
            (ATTRIBUTE,) * 2, ("input_array", "output_array"), plans.ends(obj), strict=True
        )
    elif kind is Kind.ARRAY:
        if getattr(obj.dtype, "kind", "") == "O":
            yield from ((UNNAMED, None, each) for each in obj.flat)
    elif kind in (Kind.OPAQUE, Kind.ROUTINE):
        yield from ((UNNAMED, None, each) for each in _hidden_parts(obj))


def _hidden_parts(obj: Any) -> list[Any]:
    if isinstance(obj, FrameType) or type(obj) in weakref.ProxyTypes:
        return []
    if isinstance(obj, weakref.ref):
        return [obj()]
    return [each for each in referents(obj) if not issubclass(type(each), type | ModuleType)]


def step(path: Path, edge: Edge) -> Path:
    return path if edge[0] == UNNAMED else Path(edge[1], path, edge[0])


def follow(obj: Any, route: list[tuple[str, Any]], kinds: shapes.Kinds) -> Any:
    """What lies at the end of a route of attributes and items, or None."""
    for form, key in route:
        kind = kinds(obj)
        if kind not in shapes.READABLE:
            return None
        contents = shapes.read(obj, kind)
        if form == ATTRIBUTE:
            obj = contents.attributes.get(key)
        else:
            keys = contents.keys or range(len(contents.items))
            obj = dict(zip(keys, contents.items, strict=False)).get(key)
    return obj
