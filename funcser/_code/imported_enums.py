"""Find where a function rests on what an enum does, when that enum is the reader's to import."""

from __future__ import annotations

import _ast
import enum
import re
from collections.abc import Iterator
from itertools import islice
from types import FunctionType

from .._python.changes import MEANINGS, Doubt
from .._types import Any
from .enums_in_sight import enums_by_word
from .source import Source
from .syntax import parse_definition, walk
from .templates import last_name
from .values import Values

_COLLECTORS = ("list", "tuple", "set", "sorted", "reversed")


def enum_doubts(source: Source, function: FunctionType, names: tuple[str, ...]) -> list[Doubt]:
    root = parse_definition(source)
    values = Values(root, function, names)
    members = _Members(root, values, enums_by_word(function.__globals__))
    found: dict[str, Doubt] = {}
    for node in walk(root):
        shown = [(cls, how) for each, how in _shown(node) for cls in members.classes(each)]
        changes = ["imported enum text" for each in shown if _differs(*each)]
        if source.minor >= MEANINGS["enum membership"].since and _seeks_value(node, values):
            changes.append("enum membership")
        for change in changes:
            where = "it" if source.recovered else f"line {node.lineno}"
            found.setdefault(change, MEANINGS[change].doubt(source.minor, source.qualname, where))
    return list(found.values())


class _Members:
    """Which classes the value of an expression may have. The last resort is its name."""

    def __init__(self, root: Any, values: Values, by_word: dict[str, type]) -> None:
        self._values, self._by_word = values, by_word
        loops = [n for n in walk(root) if type(n) in (_ast.For, _ast.comprehension)]
        self._loops = {n.target.id: n.iter for n in loops if type(n.target) is _ast.Name}

    def classes(self, node: Any) -> list[Any]:
        kind, value = type(node), self._values.of(node)
        if value.classes:
            return [] if value.live is value.classes[0] else [value.classes[0]]
        if kind is _ast.IfExp:
            return self.classes(node.body) + self.classes(node.orelse)
        if kind in (_ast.Subscript, _ast.Starred) and (items := self._items(node.value)):
            return items
        if kind is _ast.Name and node.id in self._loops:
            return self._items(self._loops[node.id]) or self._named(node.id)
        return self._named(last_name(node)) if kind in (_ast.Name, _ast.Attribute) else []

    def _items(self, node: Any) -> list[Any]:
        if type(node) in (_ast.List, _ast.Tuple, _ast.Set):
            return [cls for each in node.elts for cls in self._values.of(each).classes[:1]]
        if type(node) is _ast.Call and last_name(node.func) in _COLLECTORS and node.args:
            return self._items(node.args[0])
        live = self._values.of(node).live
        if type(live) in (list, tuple, set, frozenset):
            return list(map(type, islice(live, 1)))
        return [live] if type(live) is enum.EnumMeta else []

    def _named(self, name: str) -> list[Any]:
        words = name, name.rpartition("_")[2], name.replace("_", "")
        return [self._by_word[word] for word in words if word in self._by_word]


def _shown(node: Any) -> Iterator[tuple[Any, str]]:
    """The expressions that `node` turns into text, each with the method that it calls."""
    kind = type(node)
    if kind is _ast.FormattedValue and node.conversion in (-1, ord("s")):
        yield node.value, "__format__" if node.conversion < 0 else "__str__"
    elif kind is _ast.BinOp and type(node.op) is _ast.Mod:
        text = getattr(node.left, "value", None)
        fields = re.findall(r"%[^a-z%]*([a-z%])", text) if type(text) is str else []
        given = getattr(node.right, "elts", [node.right])
        pairs = zip(given, (field for field in fields if field != "%"), strict=False)
        yield from ((each, "__str__") for each, field in pairs if field == "s")
    elif kind is _ast.Call and last_name(node.func) in ("str", "format"):
        given = [*node.args, *(keyword.value for keyword in node.keywords)]
        yield from ((each, f"__{last_name(node.func)}__") for each in given)
    elif kind is _ast.Call and list(map(last_name, [node.func, *node.args[:1]])) == ["map", "str"]:
        yield from ((_ast.Starred(each, _ast.Load()), "__str__") for each in node.args[1:])


def _differs(cls: Any, method: str) -> bool:
    if not issubclass(cls, enum.Enum) or vars(cls).get("_member_type_", object) is object:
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
