"""Find where a definition rests on a change between Pythons that no rewrite can undo."""

from __future__ import annotations

import _ast
import re
from collections.abc import Iterator

from .._python.changes import MEANINGS, Doubt
from .._python.versions import MINOR
from .._types import Any
from .source import Source
from .syntax import children, parse_definition, walk
from .templates import COMPREHENSIONS, FUNCTIONS, last_name

# A change, and the node that rests on it.
Found = Iterator[tuple[str, Any]]

_WAITS = ("wait_for", "as_completed", "result", "exception")
_UNIONS = ("Union", "UnionType")
# Each call that reads or writes text, and how many arguments take in its encoding.
_OPENERS = {"open": 4, "read_text": 1, "write_text": 2}


def doubts_in(source: Source) -> list[Doubt]:
    """The first for each change."""
    finders = [finder for finder, words in _FINDERS if any(word in source.text for word in words)]
    found: dict[str, Doubt] = {}
    for node in walk(parse_definition(source)) if finders else ():
        for change, at in (each for finder in finders for each in finder(node, source.minor)):
            where = "it" if source.recovered else f"line {at.lineno}"
            found.setdefault(change, MEANINGS[change].doubt(source.minor, source.qualname, where))
    return list(found.values())


def _locals(node: Any, writer: int) -> Found:
    if not isinstance(node, (*FUNCTIONS, _ast.Lambda)):
        return
    parents: dict[Any, Any] = {}
    looks, inlined, own = [], [], set()
    pending: list[tuple[Any, bool]] = [(node, False)]
    for each, is_inlined in pending:
        if _looks_at_locals(each):
            looks.append(each)
            inlined += [each] * is_inlined
        elif type(each) is _ast.arg or type(getattr(each, "ctx", None)) is _ast.Store:
            own.add(is_inlined or getattr(each, "arg", None) or last_name(each))
        for child in children(each):
            parents[child] = each
            # The first iterable of a comprehension is evaluated outside it.
            if isinstance(child, (*COMPREHENSIONS, _ast.GeneratorExp)):
                first = child.generators[0]
                parents[first.iter] = child
                pending.append((first.iter, is_inlined))
                rest = [n for n in (*children(child), *first.ifs) if n is not first]
                parents |= dict.fromkeys(rest, child)
                pending += [(n, True) for n in rest if type(child) is not _ast.GeneratorExp]
            elif not isinstance(child, (*FUNCTIONS, _ast.Lambda, _ast.ClassDef)):
                pending.append((child, is_inlined))
    for call in inlined:
        text = getattr(call.args[0], "value", None) if call.args else None
        # Text that is known beforehand may name none of the function's variables.
        if type(text) is not str or not own.isdisjoint(re.findall(r"\w+", text)):
            yield "locals in comprehensions", call
    for call in looks:
        if _may_change_locals(call, parents) and (looks[1:] or _repeats(call, parents)):
            yield "locals snapshots", call


def _looks_at_locals(node: Any) -> bool:
    if type(node) is not _ast.Call or type(node.func) is not _ast.Name or node.keywords:
        return False
    return (node.func.id, len(node.args)) in (("locals", 0), ("vars", 0), ("exec", 1), ("eval", 1))


def _may_change_locals(call: Any, parents: dict[Any, Any]) -> bool:
    """Whether it writes to the dict of locals, or keeps that dict for later."""
    user = parents[call]
    if call.args:
        return bool(call.func.id == "exec")
    if type(user) is _ast.Subscript:
        return type(user.ctx) is not _ast.Load
    if type(user) is _ast.Attribute:
        return user.attr in ("update", "setdefault", "pop", "clear")
    is_kept = isinstance(user, (_ast.Assign, _ast.AnnAssign, _ast.NamedExpr))
    return is_kept or (type(user) is _ast.Call and last_name(user.func) in ("exec", "append"))


def _repeats(node: Any, parents: dict[Any, Any]) -> bool:
    while node := parents.get(node):
        if isinstance(node, (_ast.For, _ast.AsyncFor, _ast.While)):
            return True
    return False


def _frames(node: Any, writer: int) -> Found:
    is_stored = type(node) is _ast.Subscript and type(node.ctx) is _ast.Store
    is_written = is_stored or (type(node) is _ast.Attribute and node.attr == "update")
    if is_written and getattr(node.value, "attr", "") == "f_locals":
        yield "frame locals", node


def _closes(node: Any, writer: int) -> Found:
    """Files and connections have a `close` too, so only a generator made here counts."""
    if writer < MEANINGS["closed generators"].since or not isinstance(node, FUNCTIONS):
        return
    nodes = walk(node)
    calls: list[Any] = [each for each in nodes if type(each) is _ast.Call]
    advanced = {last_name(n.args[0]) for n in calls if last_name(n.func) == "next" and n.args}
    advanced |= {last_name(n.func.value) for n in calls if getattr(n.func, "attr", "") == "send"}
    dropped = [each.value for each in nodes if type(each) in (_ast.Expr, _ast.Await)]
    for call in calls:
        is_close = getattr(call.func, "attr", "") == "close" and call not in dropped
        if is_close and last_name(call.func.value) in advanced:
            yield "closed generators", call


def _timeouts(node: Any, writer: int) -> Found:
    if type(node) is not _ast.Try or writer >= MEANINGS["timeouts as OSError"].since:
        return
    calls = [n for statement in node.body for n in walk(statement) if type(n) is _ast.Call]
    if any(last_name(n.func) in _WAITS and (n.args or n.keywords) for n in calls):
        for handler in node.handlers:
            names = [last_name(each) for each in walk(handler.type)] if handler.type else []
            if any("Timeout" in name for name in names):
                return
            if "OSError" in names or "IOError" in names:
                yield "timeouts as OSError", handler


def _enum_bodies(node: Any, writer: int) -> Found:
    if type(node) is _ast.ClassDef and any(last_name(n).endswith("Enum") for n in node.bases):
        for each in node.body:
            if type(each) is _ast.ClassDef and not each.decorator_list and each.name[:2] != "__":
                yield "classes in enums", each


def _sums(node: Any, writer: int) -> Found:
    if type(node) is _ast.Compare and type(node.ops[0]) in (_ast.Eq, _ast.NotEq):
        sides = node.left, node.comparators[0]
        called = [getattr(each.func, "id", "") for each in sides if type(each) is _ast.Call]
        if "sum" in called and any(type(getattr(each, "value", 0)) is float for each in sides):
            yield "sums of floats", node


def _unions(node: Any, writer: int) -> Found:
    """A function that tests for one of the two, and never names the other."""
    if not isinstance(node, (*FUNCTIONS, _ast.Lambda)):
        return
    nodes, tested = walk(node), []
    for each in nodes if not set(_UNIONS) <= set(map(last_name, nodes)) else ():
        if type(each) is _ast.Compare:
            tested += each.comparators
        elif type(each) is _ast.Call and last_name(each.func) == "isinstance":
            tested += each.args[1:]
    for each in (part for whole in tested for part in getattr(whole, "elts", [whole])):
        if type(each) is not _ast.Subscript and last_name(each) in _UNIONS:
            yield "unions", each


def _encodings(node: Any, writer: int) -> Found:
    name = last_name(node.func) if type(node) is _ast.Call else ""
    if name not in _OPENERS or (name == "open") != (type(node.func) is _ast.Name):
        return
    if len(node.args) >= _OPENERS[name] or any(k.arg in ("encoding", None) for k in node.keywords):
        return
    modes = [*node.args[1:2], *(k.value for k in node.keywords if k.arg == "mode")]
    if name != "open" or all("b" not in str(getattr(mode, "value", "b")) for mode in modes):
        import codecs
        import locale

        # Only where it matters here: most locales are UTF-8 anyway.
        get = getattr(locale, "getencoding", locale.getpreferredencoding)
        if writer != MINOR and codecs.lookup(get()).name != "utf-8":
            yield "default encoding", node


# Each finder, and words without which a text has nothing for it.
_FINDERS = (
    (_locals, ("locals", "vars", "exec", "eval")),
    (_frames, ("f_locals",)),
    (_closes, (".close(",)),
    (_timeouts, ("OSError", "IOError")),
    (_enum_bodies, ("Enum",)),
    (_sums, ("sum(",)),
    (_unions, ("Union",)),
    (_encodings, tuple(_OPENERS)),
)
