"""What a definition needs of the Python that runs it: syntax, and the standard library's names."""

from __future__ import annotations

import _ast
import re
from collections.abc import Container, Iterator
from functools import cache

from .._python import library
from .._python.changes import SYNTAX
from .._python.library import ALL, Minors
from .._python.versions import SINCE
from .._types import Any
from .conditions import UNKNOWN, as_on, on_each
from .source import Source
from .syntax import FUTURE_ANNOTATIONS, children, parse_definition, walk
from .templates import last_name
from .values import Value, Values, imported_by

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .records import CodeInfo

# By a few words for each thing that is needed, the Pythons that lack it.
Needs = dict[str, Minors]

# Code that catches one of these is ready for a name to be missing.
_GUARDS = {"ImportError", "ModuleNotFoundError", "AttributeError", "NameError"}
# A text with none of these, and no word of the library's table, has nothing to look for.
_SIGNS = re.compile(r"z\.|\.\d*[_,]\w?\}|class |__static_att|match|search|split|find|sub|compile")
_FORMATS = {"the z format": r"[<>=^+\- ]*.?z\.", "separators in fractions": r"[^%]*\.\d*[_,]\w?$"}
_LEAVES = (_ast.Name, _ast.Constant)
_EXITS = (_ast.Return, _ast.Raise, _ast.Continue, _ast.Break)


def needs_of(source: Source, info: CodeInfo, function: Any) -> Needs:
    needs: Needs = {}
    if source.tree:
        from .parsed import unspellable

        for minor, what in unspellable(source).items():
            needs[what] = needs.get(what, library.NONE) | {minor}
    is_named = info.imports or not library.WORDS.isdisjoint(info.words)
    if is_named or _SIGNS.search(source.text):
        root = parse_definition(source)
        for what, node, minors in _Uses(root, source, Values(root, function, info.globals)):
            # What the writer lacks as well, the code must have a way to do without.
            if minors and source.minor not in minors:
                line = "" if source.recovered else f" (line {node.lineno})"
                if not any(known.partition(" (line ")[0] == what for known in needs):
                    needs[what + line] = minors
    return needs


def _pattern_features(pattern: Any) -> list[str]:
    """What a regular expression needs, from its text."""
    text = pattern.decode("latin-1") if type(pattern) is bytes else pattern
    # Escapes and sets stand for one character, whatever they hold.
    parts = re.findall(r"\\.|\[\^?\]?(?:\\.|[^]])*\]|.", text, re.S) if type(text) is str else []
    parts = [] if re.match(r"\(\?\w*x", "".join(parts[:9])) else parts
    bare = "".join(part if len(part) == 1 else "x" for part in parts)
    found = {
        "possessive patterns": re.search(r"\(\?>|([*+?]|\{\d+,?\d*\})\+", bare),
        "\\z in patterns": "\\z" in parts,
    }
    return [feature for feature, is_used in found.items() if is_used]


def class_features(bases: set[str], names: Container[str]) -> list[str]:
    """What a class needs, from the names of its direct bases and of its attributes."""
    found = {
        "buffers written in Python": "__buffer__" in names,
        "generic named tuples and typed dicts": "Generic" in bases
        and not bases.isdisjoint(("NamedTuple", "TypedDict")),
        "subclasses of Path": bases in ({"Path"}, {"PurePath"}) and "_flavour" not in names,
    }
    return [feature for feature, is_used in found.items() if is_used]


def older_than(feature: str) -> Minors:
    return frozenset(minor for minor in ALL if minor < SYNTAX[feature].since)


class _Uses:
    """Yields what is used, where, and the Pythons that would get there and lack it."""

    def __init__(self, root: Any, source: Source, values: Values) -> None:
        self._root, self._values = root, values
        is_lazy = source.flags & FUTURE_ANNOTATIONS or source.minor >= SINCE["lazy annotations"]
        self._unevaluated = ("annotation", "returns") if is_lazy else ()
        calls = [node for node in walk(root) if type(node) is _ast.Call]
        self._asked_for = {
            getattr(call.args[1], "value", None)
            for call in calls
            if last_name(call.func) in ("hasattr", "getattr") and call.args[1:]
        }

    def __iter__(self) -> Iterator[tuple[str, Any, Minors]]:
        pending = [(self._root, ALL)]
        while pending:
            node, reach = pending.pop()
            for name, minors in self._used(node):
                if name.rpartition(".")[2] not in self._asked_for:
                    yield _in_words(name), node, minors & reach
            if type(node) not in _LEAVES:
                parts = [each for each in self._parts(node, reach) if each[1] and each[0]._fields]
                pending += reversed(parts)

    def _used(self, node: Any) -> Iterator[tuple[str, Minors]]:
        kind = type(node)
        if kind in (_ast.Call, _ast.Name) and (pattern := self._pattern(node)) is not None:
            yield from ((feature, older_than(feature)) for feature in _pattern_features(pattern))
        if kind is _ast.Attribute and node.attr == "__static_attributes__":
            if node.attr not in self._asked_for:
                yield "static attributes", older_than("static attributes")
        elif kind is _ast.Import or kind is _ast.ImportFrom:
            yield from ((name, library.lacking_path(name)) for name in imported_by(node))
        elif kind is _ast.Attribute and type(node.ctx) is _ast.Load and node.attr in library.WORDS:
            name = self._values.of(node).name
            yield name, library.lacking(name)
        elif kind is _ast.Name and library.lacking(name := f"builtins.{node.id}"):
            if self._values.of(node).name == name:
                yield name, library.lacking(name)
        elif kind is _ast.Call:
            yield from self._call(node)
        elif kind is _ast.ClassDef:
            known = [each for each in node.bases if _is_standard(self._values.of(_plain(each)))]
            names = {getattr(each, "name", None) or last_name(each) for each in walk(node)}
            for feature in class_features(set(map(last_name, known)), names):
                yield feature, older_than(feature)
        elif kind is _ast.FormattedValue and node.format_spec:
            start = getattr(next(children(node.format_spec), node.format_spec), "value", None)
            for feature, sign in _FORMATS.items():
                if type(start) is str and re.match(sign, start):
                    yield feature, older_than(feature)

    def _pattern(self, node: Any) -> object:
        """The text of a compiled pattern that it names, or of one that it gives to `re`."""
        if type(node) is _ast.Call and node.args:
            home, _, name = self._values.of(node.func).name.partition(".")
            if home != "re" or name == "escape" or "." in name:
                return None
            # A verbose one may hold comments.
            is_verbose = not {"VERBOSE", "X"}.isdisjoint(map(last_name, walk(node)))
            return None if is_verbose else self._values.of(node.args[0]).live
        live = self._values.of(node).live if type(node) is _ast.Name else None
        return live.pattern if type(live) is re.Pattern and not live.flags & re.VERBOSE else None

    def _call(self, call: Any) -> Iterator[tuple[str, Minors]]:
        ways = [f"({keyword.arg})" for keyword in call.keywords]
        if not ways and not any(type(each) is _ast.Starred for each in call.args):
            ways = [f"({len(call.args)})"]
        name, method = self._values.of(call.func).name, getattr(call.func, "attr", "")
        if method and not name and not self._values.of(call.func.value).classes:
            ways.append("")
            # A plain word, such as `walk`, may well be the method of a class that is not here.
            if "_" in method.strip("_") and any(library.has_ending(method + way) for way in ways):
                name = _only_method(method)
        yield from ((name + way, library.lacking(name + way)) for way in ways)

    def _parts(self, node: Any, reach: Minors) -> Iterator[tuple[Any, Minors]]:
        """Each child, and the Pythons that can get to it."""
        if type(node) is _ast.BoolOp:
            for operand in node.values:
                yield operand, reach
                reach = self._where(operand, type(node.op) is _ast.And, reach)
            return
        for field in node._fields:
            value, within = getattr(node, field, None), reach
            is_hint = field == "annotation" and type(node) is _ast.AnnAssign
            if is_hint or field in self._unevaluated:
                continue
            if isinstance(node, (_ast.If, _ast.IfExp)) and field != "test":
                within = self._where(node.test, field == "body", reach)
            elif field == "body" and _is_guarded(node):
                continue
            for child in value if type(value) is list else [value]:
                if isinstance(child, _ast.AST):
                    yield child, within
                if type(child) is _ast.If and isinstance(child.body[-1], _EXITS):
                    within = self._where(child.test, False, within)

    def _where(self, test: Any, outcome: bool, reach: Minors) -> Minors:
        """The Pythons on which `test` may have that outcome."""

        if last_name(test) == "TYPE_CHECKING":
            return library.NONE if outcome else reach
        values = on_each(reach, test, self._on).items()
        return reach - {
            minor for minor, v in values if isinstance(v, int) and bool(v) is not outcome
        }

    def _on(self, name: str, minor: int) -> Any:
        value = as_on(minor, self._values.variable(name).live)
        return None if value is UNKNOWN else value


def _plain(base: Any) -> Any:
    return base.value if type(base) is _ast.Subscript else base


def _is_standard(value: Value) -> bool:
    return value.name.startswith(("typing.", "pathlib."))


def _is_guarded(node: Any) -> bool:
    kinds = [each.type for each in getattr(node, "handlers", ()) if each.type]
    managers = [each.context_expr for each in getattr(node, "items", ())]
    kinds += [each for each in managers if last_name(getattr(each, "func", each)) == "suppress"]
    return any(last_name(each) in _GUARDS for kind in kinds for each in walk(kind))


@cache
def _only_method(method: str) -> str:
    """The row for a method of an unknown object, if all classes that have one so named agree."""
    classes = [object]
    seen: set[int] = set()
    for cls in classes:
        fresh = [each for each in type.__subclasses__(cls) if id(each) not in seen]
        seen.update(map(id, fresh))
        classes += fresh
    # Our own dependency says nothing of the program, and nor does a base that is private.
    owners = [c for c in classes if method in vars(c) and "msgpack" not in str(c.__module__)]
    owners = [cls for cls in owners if "._" not in str(cls.__module__)] or owners
    return library.attribute_name((owners[0],), method) if len(owners) == 1 else ""


def _in_words(name: str) -> str:
    name, _, way = name.removeprefix("builtins.").partition("(")
    if way[:-1].isdigit():
        return f"{name} with {way[:-1]} argument{'s' * (way != '1)')}"
    return f"{name}({way[:-1]}=...)" if way else name
