"""Find where a function rests on what an enum does, when that enum is the reader's to import."""

from __future__ import annotations

import _ast
import enum
from collections.abc import Iterator
from types import FunctionType

from .._python.changes import MEANINGS, Doubt
from .._types import Any
from .source import Source
from .syntax import parse_definition, walk
from .templates import last_name
from .values import Value, Values


def enum_doubts(source: Source, function: FunctionType, names: tuple[str, ...]) -> list[Doubt]:
    root = parse_definition(source)
    values = Values(root, function, names)
    found: dict[str, Doubt] = {}
    for node in walk(root):
        changes = ["imported enum text" for e, how in _shown(node) if _differs(values.of(e), how)]
        if source.minor >= MEANINGS["enum membership"].since and _seeks_value(node, values):
            changes.append("enum membership")
        for change in changes:
            where = "it" if source.recovered else f"line {node.lineno}"
            found.setdefault(change, MEANINGS[change].doubt(source.minor, source.qualname, where))
    return list(found.values())


def _shown(node: Any) -> Iterator[tuple[Any, str]]:
    """The expressions that `node` turns into text, each with the method that it calls."""
    if type(node) is _ast.FormattedValue and node.conversion in (-1, ord("s")):
        yield node.value, "__format__" if node.conversion < 0 else "__str__"
    elif type(node) is _ast.Call and last_name(node.func) in ("str", "format"):
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        yield from ((each, f"__{last_name(node.func)}__") for each in given)


def _differs(value: Value, method: str) -> bool:
    cls: Any = value.classes[0] if value.classes else object
    if value.live is cls or not issubclass(cls, enum.Enum) or cls._member_type_ is object:
        return False
    if cls.__module__ == "__main__" or "<" in cls.__qualname__:
        return False  # It goes by value, and keeps its meaning.
    methods = [getattr(cls, name) for name in ("__str__", method)]
    if any(type(each) is FunctionType and each.__module__ != "enum" for each in methods):
        return False
    if issubclass(cls, enum.IntEnum | enum.IntFlag):
        return method == "__str__"
    return method == "__format__" and type(cls.__str__) is FunctionType


def _seeks_value(node: Any, values: Values) -> bool:
    if type(node) is not _ast.Compare or type(node.ops[0]) not in (_ast.In, _ast.NotIn):
        return False
    cls = values.of(node.comparators[0]).live
    return type(cls) is enum.EnumMeta and enum.Enum not in values.of(node.left).classes
