"""Work out what a test of Python's version would give on each Python, without running it."""

from __future__ import annotations

import _ast
import operator
import sys
from collections.abc import Callable, Iterable
from types import FunctionType, ModuleType, SimpleNamespace

from .._python.versions import MINOR, VERSION_INFO
from .._types import Any

UNKNOWN: Any = type("Unknown", (), {})()
_COMPARISONS: dict[type, Callable[[Any, Any], Any]] = {
    _ast.Lt: operator.lt,
    _ast.LtE: operator.le,
    _ast.Gt: operator.gt,
    _ast.GtE: operator.ge,
    _ast.Eq: operator.eq,
    _ast.NotEq: operator.ne,
    _ast.In: lambda item, items: item in items,
    _ast.NotIn: lambda item, items: item not in items,
}
# Other Pythons are taken at their last release.
_LAST_MICRO = 99


class _Version(tuple):  # type: ignore[type-arg]
    major, minor, micro = (property(operator.itemgetter(index)) for index in range(3))


def as_on(minor: int, value: object) -> Any:
    """What stands for a live value on Python 3.<minor>, if it is one that tells the version."""
    if type(value) not in (ModuleType, FunctionType) and value is not VERSION_INFO:
        return UNKNOWN
    version = _Version((3, minor, VERSION_INFO[2] if minor == MINOR else _LAST_MICRO))
    if value is VERSION_INFO:
        return version
    if value is sys:
        number = 3 << 24 | minor << 16 | version[2] << 8 | 0xF0
        return SimpleNamespace(version_info=version, hexversion=number)
    words = tuple(map(str, version))
    calls = {"python_version_tuple": lambda: words, "python_version": lambda: ".".join(words)}
    platform = sys.modules.get("platform", UNKNOWN)
    if value is platform:
        return SimpleNamespace(**calls)
    return next((calls[name] for name in calls if value is getattr(platform, name, calls)), UNKNOWN)


def on_each(minors: Iterable[int], node: Any, named: Callable[[str, int], Any]) -> dict[int, Any]:
    """`evaluate` for each Python. `named` gives None for a variable that none of them knows."""
    found: dict[int, Any] = {}
    may_differ = False

    def value_of(name: str) -> Any:
        nonlocal may_differ
        known = named(name, minor)
        may_differ = may_differ or known is not None
        return UNKNOWN if known is None else known

    for minor in minors:
        if may_differ or not found:
            value = evaluate(node, value_of)
        found[minor] = value
    return found


def evaluate(node: Any, named: Callable[[str], Any]) -> Any:
    """The value of an expression, or UNKNOWN. `named` gives that of a variable."""
    kind = type(node)
    if kind is _ast.Constant:
        return node.value
    if kind is _ast.Name:
        return named(node.id)
    if kind is _ast.BoolOp:
        return _either([evaluate(each, named) for each in node.values], type(node.op) is _ast.Or)
    if kind is _ast.IfExp:
        test = evaluate(node.test, named)
        return test if test is UNKNOWN else evaluate(node.body if test else node.orelse, named)
    operands, apply = _operation(node)
    values = [None if each is None else evaluate(each, named) for each in operands]
    if any(value is UNKNOWN for value in values):
        return UNKNOWN
    try:
        return apply(*values)
    except (TypeError, LookupError, AttributeError, ValueError):
        return UNKNOWN


def _either(values: list[Any], is_or: bool) -> Any:
    """One operand can decide an `and` or an `or`, whatever the others are."""
    if any(value is not UNKNOWN and bool(value) is is_or for value in values):
        return is_or
    return UNKNOWN if any(value is UNKNOWN for value in values) else not is_or


def _operation(node: Any) -> tuple[list[Any], Callable[..., Any]]:
    kind = type(node)
    if kind is _ast.Attribute and not node.attr.startswith("_"):
        return [node.value], operator.attrgetter(node.attr)
    if kind is _ast.Subscript:
        return [node.value, node.slice], operator.getitem
    if kind is _ast.Slice:
        return [node.lower, node.upper, node.step], slice
    if kind in (_ast.Tuple, _ast.List, _ast.Set):
        return node.elts, lambda *items: items
    if kind is _ast.UnaryOp and type(node.op) is _ast.Not:
        return [node.operand], operator.not_
    if kind is _ast.Call and not node.args and not node.keywords:
        return [node.func], lambda function: function()
    if kind is _ast.Compare:
        return [node.left, *node.comparators], lambda *values: all(
            _COMPARISONS[type(sign)](left, right)
            for sign, left, right in zip(node.ops, values, values[1:], strict=False)
        )
    return [], lambda: UNKNOWN
