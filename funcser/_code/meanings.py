"""Keep the meaning of code that calls on a part of the object model that has changed."""

from __future__ import annotations

import _ast
import builtins

from .._python.changes import MEANINGS
from .._python.versions import MINOR
from .._types import Any
from .source import Source
from .syntax import walk
from .templates import SUPPORT, expression, last_name

_COMPARISONS = ("__eq__", "__ne__", "__lt__", "__le__", "__gt__", "__ge__")
_ENUMS = ("Enum", "IntEnum", "Flag", "IntFlag")


def keep_meanings(root: Any, source: Source) -> None:
    writer = source.minor
    rules = [
        rule
        for rule, words, changes in _RULES
        if any(word in source.text for word in words)
        and any(MEANINGS[change].parts(writer, MINOR) for change in changes)
    ]
    for node in walk(root) if rules else ():
        for rule in dict.fromkeys(rules):
            rule(node, writer)


def _helper(name: str, *first: int) -> str:
    """The text of a function of one value. Code that may not import gets the value as it is."""
    importer = "(lambda: 0).__builtins__.get('__import__').__class__.__name__"
    call = f"{SUPPORT}.{name}({''.join(f'{each}, ' for each in first)}value)"
    return f"(lambda value: value if {importer} in ('NoneType', 'function') else {call})"


def _catch_timeouts(node: Any, writer: int) -> None:
    """On 3.10, what catches the built-in TimeoutError must catch those of futures as well."""

    def widened(kinds: Any) -> Any:
        if not any(map(_may_catch_timeouts, getattr(kinds, "elts", [kinds]))):
            return kinds
        return expression(f"{_helper('with_timeouts')}(KINDS)", kinds, KINDS=kinds)

    if writer < MINOR:
        return
    if type(node) is _ast.ExceptHandler and node.type:
        node.type = widened(node.type)
    elif type(node) is _ast.Call and last_name(node.func) == "suppress":
        node.args = [each if type(each) is _ast.Starred else widened(each) for each in node.args]
    elif type(node) is _ast.Call and last_name(node.func) == "isinstance":
        node.args[1:] = [widened(n) if "Timeout" in last_name(n) else n for n in node.args[1:]]


def _may_catch_timeouts(kind: Any) -> bool:
    known = getattr(builtins, last_name(kind), OSError)
    return known is OSError or known is TimeoutError


def _keep_classes(node: Any, writer: int) -> None:
    """A class that the code makes is adapted as one that was sent is."""
    if type(node) is _ast.ClassDef:
        node.decorator_list.append(expression(_helper("as_made_on", writer), node))
    elif type(node) is _ast.Call and last_name(node.func) in _ENUMS and len(node.args) == 2:
        text = f"lambda *a, **k: {_helper('as_made_on', writer)}(MAKE(*a, **k))"
        node.func = expression(text, node, MAKE=node.func)


def _allow_defaults(node: Any, writer: int) -> None:
    if writer > MINOR or type(node) is not _ast.ClassDef:
        return
    if any(last_name(getattr(each, "func", each)) == "dataclass" for each in node.decorator_list):
        each: Any
        for each in node.body:
            is_field = type(each) is _ast.AnnAssign and last_name(each.annotation) != "ClassVar"
            if is_field and each.value and type(each.value) is not _ast.Constant:
                each.value = expression(f"{_helper('as_default')}(VALUE)", each, VALUE=each.value)


def _keep_equality(node: Any, writer: int) -> None:
    if type(node) is _ast.ClassDef:
        called = [last_name(getattr(each, "func", each)) for each in node.decorator_list]
        names = {getattr(each, "name", None) or last_name(each) for each in walk(node)}
        if "dataclass" in called and "__eq__" not in names:
            helper = expression(_helper("with_equality", writer), node)
            node.decorator_list.insert(called.index("dataclass"), helper)


def _keep_truth(node: Any, writer: int) -> None:
    """Before 3.14, NotImplemented is true."""
    is_not = type(node) is _ast.UnaryOp and type(node.op) is _ast.Not
    field = "operand" if is_not else "test"
    test = getattr(node, field, None)
    if writer < MINOR and type(test) is _ast.Call and last_name(test.func) in _COMPARISONS:
        text = "(lambda answer: answer is NotImplemented or answer)(TEST)"
        setattr(node, field, expression(text, test, TEST=test))


# Each rule, words without which a text has no use for it, and the changes that it undoes.
_RULES = (
    (_catch_timeouts, ("except", "suppress", "Timeout"), ("timeout aliases",)),
    (_keep_classes, ("Enum", "Flag"), ("enum text", "flags")),
    (_keep_classes, ("classmethod",), ("chained classmethod",)),
    (_keep_classes, ("partial", "__trunc__"), ("partial as a method", "truncation")),
    (_allow_defaults, ("dataclass",), ("dataclass defaults",)),
    (_keep_equality, ("dataclass",), ("dataclass equality",)),
    (_keep_truth, _COMPARISONS, ("truth of NotImplemented",)),
)
