"""For each operation that makes one value: how many it takes, and the expression that results."""

from __future__ import annotations

import ast
from collections.abc import Callable
from keyword import iskeyword
from typing import Any

from .constants import is_literal, literal
from .limits import Unrecoverable
from .nodes import Function, Marker, is_marker

LOAD = ast.Load()
BINARY: dict[str, ast.operator] = {
    "+": ast.Add(),
    "-": ast.Sub(),
    "*": ast.Mult(),
    "@": ast.MatMult(),
    "/": ast.Div(),
    "//": ast.FloorDiv(),
    "%": ast.Mod(),
    "**": ast.Pow(),
    "<<": ast.LShift(),
    ">>": ast.RShift(),
    "&": ast.BitAnd(),
    "|": ast.BitOr(),
    "^": ast.BitXor(),
}
_UNARY = {"+": ast.UAdd(), "-": ast.USub(), "~": ast.Invert()}
_COMPARISONS = {
    "<": ast.Lt(),
    "<=": ast.LtE(),
    "==": ast.Eq(),
    "!=": ast.NotEq(),
    ">": ast.Gt(),
    ">=": ast.GtE(),
    "is": ast.Is(),
    "in": ast.In(),
}
_OPPOSITES: dict[type, ast.cmpop] = {
    ast.Is: ast.IsNot(),
    ast.IsNot: ast.Is(),
    ast.In: ast.NotIn(),
    ast.NotIn: ast.In(),
}
_CONVERSIONS = (-1, ord("s"), ord("r"), ord("a"))
# The compiler builds a display in pieces once it would take more stack than this.
_STACK_GUIDELINE = 30


def name(identifier: str) -> ast.Name:
    return ast.Name(identifier, LOAD)


def negation(value: ast.expr) -> ast.expr:
    """Give `not value`."""
    if isinstance(value, ast.Compare) and len(value.ops) == 1 and type(value.ops[0]) in _OPPOSITES:
        return ast.Compare(value.left, [_OPPOSITES[type(value.ops[0])]], value.comparators)
    return ast.UnaryOp(ast.Not(), value)


def opposite(test: ast.expr) -> ast.expr:
    """Give the opposite of a condition, where only truth matters and not the value."""
    if _is_not(test):
        operand: ast.expr = test.operand  # type: ignore[attr-defined]
        return operand
    if isinstance(test, ast.BoolOp) and not hasattr(test, "is_value"):
        values = [opposite(value) for value in test.values]
        if sum(map(_is_not, values)) <= sum(map(_is_not, test.values)) + 1:
            return ast.BoolOp(ast.Or() if isinstance(test.op, ast.And) else ast.And(), values)
    return negation(test)


def _is_not(test: ast.expr) -> bool:
    return isinstance(test, ast.UnaryOp) and isinstance(test.op, ast.Not)


def boolean(is_or: bool, left: ast.expr, right: ast.expr, is_value: bool = False) -> ast.expr:
    """Join with `or` or `and`. Used as a value, `(a or b) or c` may test `a` twice, so it stays."""
    op = ast.Or() if is_or else ast.And()

    def parts(side: ast.expr, may_be_value: bool) -> list[ast.expr]:
        is_same = isinstance(side, ast.BoolOp) and type(side.op) is type(op)
        stays_whole = hasattr(side, "is_value") and not may_be_value
        return vars(side)["values"][:] if is_same and not stays_whole else [side]

    joined = ast.BoolOp(op, parts(left, False) + parts(right, is_value))
    return _as_value(joined) if is_value else joined


def _as_value(test: ast.expr) -> ast.expr:
    """Note that a result is computed in full, where a condition would only branch on the way."""
    test.__dict__["is_value"] = True
    return test


def is_computed(test: ast.expr) -> bool:
    if isinstance(test, ast.UnaryOp):
        return is_computed(test.operand)
    if isinstance(test, ast.BoolOp) and any(map(is_computed, test.values)):
        return True
    if isinstance(test, ast.IfExp):
        return is_computed(test.body) or is_computed(test.orelse)
    return hasattr(test, "is_value")


def _compare(symbol: str, left: Any, right: Any, negated: bool = False) -> ast.expr:
    op = _COMPARISONS[symbol]
    if negated:
        op = _OPPOSITES.get(type(op), op)
    if is_marker(left, "a chained comparison"):
        chain, failure = left.value
        longer = ast.Compare(chain.left, [*chain.ops, op], [*chain.comparators, right])
        return longer if failure else _as_value(longer)
    return ast.Compare(left, [op], [right])


def _link(arg: tuple[str, bool, Any], left: Any, right: Any) -> ast.expr:
    symbol, negated, failure = arg
    return Marker("a chained comparison", (_compare(symbol, left, right, negated), failure))


def _slice(count: int, *bounds: Any) -> ast.expr:
    parts = [None if isinstance(b, ast.Constant) and b.value is None else b for b in bounds]
    return ast.Slice(parts[0], parts[1], bounds[2] if count == 3 else None)


def _call_with_keywords(count: int, callee: Any, *values: Any) -> ast.expr:
    names = [item.value for item in values[-1].elts]
    split = count - len(names)
    keywords = [ast.keyword(*pair) for pair in zip(names, values[split:-1], strict=True)]
    return ast.Call(callee, list(values[:split]), keywords)


def _call_with_stars(has_keywords: int, callee: Any, packed: Any, mapping: Any = None) -> ast.expr:
    spelled_out = isinstance(packed, ast.Tuple) and (
        mapping is not None or len(packed.elts) > _STACK_GUIDELINE or hasattr(packed, "was_list")
    )
    arguments = packed.elts if spelled_out else [ast.Starred(packed, LOAD)]
    keywords = []
    if mapping is not None:
        for key, value in zip(mapping.keys, mapping.values, strict=True):
            keywords.append(ast.keyword(key and key.value, value))
    return ast.Call(callee, arguments, keywords)


def _list_to_tuple(_: None, items: Any) -> ast.expr:
    result = ast.Tuple(items.elts, LOAD)
    result.__dict__["was_list"] = True
    return result


def _append(_: int, display: Any, item: Any) -> Any:
    display.elts.append(item)
    return display


def _extend(_: int, display: Any, items: Any) -> Any:
    folded = ast.Set if isinstance(display, ast.Set) else ast.Tuple
    is_folded = isinstance(items, folded) and len(items.elts) > 2 and not display.elts
    if is_folded and (folded is ast.Set or is_literal(items)):
        display.elts += items.elts
    else:
        display.elts.append(ast.Starred(items, LOAD))
    return display


def _add_item(_: int, display: Any, key: Any, value: Any) -> Any:
    display.keys.append(key)
    display.values.append(value)
    return display


def _update(_: int, display: Any, other: Any) -> Any:
    follows_piece = display.keys and (
        display.keys[-1] is None or len(display.keys) * 2 > _STACK_GUIDELINE
    )
    if follows_piece and isinstance(other, ast.Dict) and other.keys and None not in other.keys:
        display.keys += other.keys
        display.values += other.values
        return display
    return _add_item(1, display, None, other)


def _merge(_: int, display: Any, other: Any) -> Any:
    if isinstance(other, ast.Dict) and all(map(_is_keyword_name, other.keys)):
        return _update(1, display, other)
    return _add_item(1, display, None, other)


def _is_keyword_name(key: Any) -> bool:
    text = key.value if isinstance(key, ast.Constant) else None
    return type(text) is str and text.isidentifier() and not iskeyword(text)


def _format(flags: int, value: Any, spec: Any = None) -> ast.expr:
    if is_marker(value, "a conversion"):
        flags, value = value.value
    if spec is not None and not isinstance(spec, ast.JoinedStr):
        spec = ast.JoinedStr([spec])
    return ast.JoinedStr([ast.FormattedValue(value, _CONVERSIONS[flags & 3], spec)])


def _join(_: int, *pieces: Any) -> ast.expr:
    return ast.JoinedStr([part for each in pieces for part in getattr(each, "values", [each])])


def _set_part(flag: int, part: Any, function: Any) -> Any:
    function.parts[flag] = part
    return function


def _super_attribute(arg: tuple[str, bool], callee: Any, *arguments: Any) -> ast.expr:
    return ast.Attribute(ast.Call(callee, list(arguments) if arg[1] else [], []), arg[0], LOAD)


def _import(arg: tuple[str, bool], level: Any, names: Any) -> ast.expr:
    if arg[1]:
        raise Unrecoverable("a lazy import")
    return Marker("an import", (arg[0], level.value, isinstance(names, ast.Tuple)))


def _type_parameter(kind: str) -> Callable[..., ast.expr]:
    def make(_: None, title: Any, *bound: Any) -> ast.expr:
        return Marker("a type parameter", (kind, title.value, {"bound": bound[0]} if bound else {}))

    return make


def _set_type_default(_: None, parameter: Any, default: Any) -> Any:
    parameter.value[2]["default_value"] = default
    return parameter


def _set_type_parameters(_: None, parameters: Any, function: Any) -> Any:
    function.type_parameters = parameters
    return function


def _interpolation(flags: int, value: Any, text: Any, spec: Any = None) -> ast.expr:
    """A template keeps the text of each expression, so that text is the only right spelling."""
    return _format(flags >> 2, name(text.value), spec)


def _template(_: None, strings: Any, fields: Any) -> ast.expr:
    pieces = [piece for pair in zip(strings.elts, fields.elts, strict=False) for piece in pair]
    template = _join(0, *pieces, strings.elts[-1])
    template.__dict__["prefix"] = "t"
    return template


def _yield(_: None, value: Any) -> ast.expr:
    return ast.Yield(None if isinstance(value, ast.Constant) and value.value is None else value)


Rule = tuple[int | Callable[[Any], int], Callable[..., ast.expr]]

# Appending at a depth of more than one is the work of a comprehension, so it has no arity here.
RULES: dict[str, Rule] = {
    "CONST": (0, literal),
    "LOAD": (0, lambda variable: name(variable[1])),
    "BUILTIN": (0, Marker),
    "LOAD_LOCALS": (0, lambda _: Marker("a class namespace")),
    "LOAD_FROM_DICT_OR_DEREF": (1, lambda identifier, _: name(identifier)),
    "LOAD_FROM_DICT_OR_GLOBALS": (1, lambda identifier, _: name(identifier)),
    "ATTR": (1, lambda attribute, owner: ast.Attribute(owner, attribute, LOAD)),
    "SUPER_ATTR": (3, _super_attribute),
    "SUBSCR": (2, lambda _, owner, index: ast.Subscript(owner, index, LOAD)),
    "BINARY": (2, lambda symbol, left, right: ast.BinOp(left, BINARY[symbol], right)),
    "UNARY": (1, lambda symbol, operand: ast.UnaryOp(_UNARY[symbol], operand)),
    "NOT": (1, lambda _, operand: negation(operand)),
    "COMPARE": (2, _compare),
    "LAST_LINK": (2, lambda symbol, left, right: _compare(symbol, left, right, True)),
    "CHAIN": (2, _link),
    "CALL": (lambda count: count + 1, lambda _, callee, *values: ast.Call(callee, [*values], [])),
    "CALL_KW": (lambda count: count + 2, _call_with_keywords),
    "CALL_EX": (lambda flags: 2 + (flags & 1), _call_with_stars),
    "BUILD_TUPLE": (int, lambda _, *items: ast.Tuple(list(items), LOAD)),
    "BUILD_LIST": (int, lambda _, *items: ast.List(list(items), LOAD)),
    "BUILD_SET": (int, lambda _, *items: ast.Set(list(items))),
    "BUILD_MAP": (lambda count: 2 * count, lambda _, *v: ast.Dict([*v[::2]], [*v[1::2]])),
    "BUILD_CONST_KEY_MAP": (lambda count: count + 1, lambda _, *v: ast.Dict(v[-1].elts, [*v[:-1]])),
    "BUILD_SLICE": (int, _slice),
    "BUILD_STRING": (int, _join),
    "LIST_TO_TUPLE": (1, _list_to_tuple),
    "LIST_APPEND": (lambda depth: 2 if depth == 1 else -1, _append),
    "SET_ADD": (lambda depth: 2 if depth == 1 else -1, _append),
    "MAP_ADD": (lambda depth: 3 if depth == 1 else -1, _add_item),
    "LIST_EXTEND": (lambda depth: 2 if depth == 1 else -1, _extend),
    "SET_UPDATE": (lambda depth: 2 if depth == 1 else -1, _extend),
    "DICT_UPDATE": (lambda depth: 2 if depth == 1 else -1, _update),
    "DICT_MERGE": (2, _merge),
    "ANNOTATION": (2, lambda key, display, value: _add_item(1, display, literal(key), value)),
    "CONVERT": (1, lambda kind, value: Marker("a conversion", (kind, value))),
    "FORMAT": (lambda flags: 2 if flags & 4 else 1, _format),
    "FUNCTION": (int, lambda _, code, *qualname: Function(code.value)),
    "SET_FUNCTION_ATTRIBUTE": (2, _set_part),
    "IMPORT": (2, _import),
    "BUILD_INTERPOLATION": (lambda flags: 2 + (flags & 1), _interpolation),
    "BUILD_TEMPLATE": (2, _template),
    "TYPEVAR": (1, _type_parameter("TypeVar")),
    "TYPEVAR_WITH_BOUND": (2, _type_parameter("TypeVar")),
    "TYPEVAR_WITH_CONSTRAINTS": (2, _type_parameter("TypeVar")),
    "TYPEVARTUPLE": (1, _type_parameter("TypeVarTuple")),
    "PARAMSPEC": (1, _type_parameter("ParamSpec")),
    "SET_TYPEPARAM_DEFAULT": (2, _set_type_default),
    "SET_FUNCTION_TYPE_PARAMS": (2, _set_type_parameters),
    "TYPEALIAS": (1, lambda _, parts: Marker("a type statement", parts.elts)),
    # Where these occur, the syntax implies them.
    "GET_ITER": (1, lambda _, iterable: iterable),
    "GET_AITER": (1, lambda _, iterable: iterable),
    "AWAIT": (1, lambda _, value: ast.Await(value)),
    "YIELD": (1, _yield),
    "YIELD_FROM": (1, lambda _, value: ast.YieldFrom(value)),
}


def arity(op: str, arg: Any) -> int:
    """Give the number of operands, or -1 for an operation that does not just make a value."""
    count = RULES[op][0] if op in RULES else -1
    return count if isinstance(count, int) else count(arg)
