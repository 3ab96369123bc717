"""Read one simple statement from the expressions that make it up."""

from __future__ import annotations

import ast
from typing import Any

from .nodes import Marker, Node, ahead, is_marker, past
from .operators import BINARY, LOAD, name

# A statement, and the node after it unless it never goes on.
Reading = tuple[ast.stmt, Node | None]


def read_statement(node: Node) -> Reading | None:
    values = []
    while node.op == "EXPR":
        values.append(node.arg)
        node = node.next
    if node.op == "RAISE" and node.arg == len(values):
        return _raise(*values), None
    if node.op == "INPLACE" and len(values) == 2:
        return _augment(node, *values)
    if node.op == "DELETE_SUBSCR" and len(values) == 2:
        return ast.Delete([ast.Subscript(values[0], values[1], LOAD)]), node.next
    if node.op == "DELETE" and not values:
        return ast.Delete([name(node.arg[1])]), node.next
    if node.op == "UNREACHED" and not values:
        return ast.Return(None), None
    if len(values) == 1:
        return _use_value(values[0], node)
    return _assign_in_parallel(values, node) if values else None


def _use_value(value: Any, node: Node) -> Reading | None:
    if is_marker(value, "an import"):
        return _import(node, *value.value)
    if node.op == "POP":
        return ast.Expr(value), node.next
    if node.op == "DELETE_ATTR":
        return ast.Delete([ast.Attribute(value, node.arg, LOAD)]), node.next
    if past(node, "SWAP", "POP").op in ("RETURN", "UNREACHED"):
        is_none = isinstance(value, ast.Constant) and value.value is None
        return ast.Return(None if is_none else value), None
    targets, passed = [], set()
    while (found := ahead(node, "COPY", "TARGET")) and node.arg == 1 and node not in passed:
        passed.add(node)
        targets.append(found[1].arg)
        node = found[1].next
    if node.op != "TARGET":
        return None
    while isinstance(value, ast.NamedExpr):
        targets.insert(0, value.target)
        value = value.value
    return ast.Assign([*targets, node.arg], value, lineno=0), node.next


def _assign_in_parallel(values: list[ast.expr], node: Node) -> Reading | None:
    stack = list(range(len(values)))
    targets: list[Any] = [None] * len(values)
    while stack:
        if node.op == "SWAP" and node.arg <= len(stack):
            stack[-1], stack[-node.arg] = stack[-node.arg], stack[-1]
        elif node.op in ("TARGET", "POP"):
            targets[stack.pop()] = node.arg
        else:
            return None
        node = node.next
    if targets[-1] is None:
        return None
    # A store is dropped where the next one is to the same name.
    for index in reversed(range(len(targets) - 1)):
        targets[index] = targets[index] or targets[index + 1]
    return ast.Assign([ast.Tuple(targets, LOAD)], ast.Tuple(values, LOAD), lineno=0), node


def _augment(node: Node, target: Any, value: ast.expr) -> Reading:
    store = past(node.next, "SWAP", "BUILD_SLICE")
    return ast.AugAssign(target, BINARY[node.arg], value), store.next


def _raise(error: Any = None, cause: Any = None) -> ast.stmt:
    if is_marker(error, "AssertionError"):
        return ast.Assert(ast.Constant(False), None)
    if isinstance(error, ast.Call) and is_marker(error.func, "AssertionError"):
        return ast.Assert(ast.Constant(False), error.args[0])
    return ast.Raise(error, cause)


def _import(node: Node, module: str, level: int, has_names: bool) -> Reading | None:
    if has_names:
        names = []
        while found := ahead(node, "IMPORT_FROM", "TARGET"):
            names.append(_alias(node.arg, found[1].arg.id))
            node = found[1].next
        return (ast.ImportFrom(module or None, names, level), node.next) if names else None
    if node.op == "TARGET":
        is_plain = node.arg.id == module.partition(".")[0]
        return ast.Import([ast.alias(module, None if is_plain else node.arg.id)]), node.next
    target = past(node, "IMPORT_FROM", "SWAP", "POP")
    return ast.Import([ast.alias(module, target.arg.id)]), target.next.next


def _alias(imported: str, bound: str) -> ast.alias:
    return ast.alias(imported, None if bound == imported else bound)


_CONSTRUCTS = {
    "COMPREHENSION": "an unusual comprehension",
    "KEEP": "an unusual chain of `and` and `or`",
    "PATTERN": "an unusual match statement",
    "TEST": "an unusual conditional expression",
    "TARGET": "an unusual assignment",
}


def describe(node: Node) -> str:
    """Name the construct at which reading a statement stopped."""
    if node.op == "EXPR" and isinstance(node.arg, Marker) and node.next.op != "EXPR":
        return f"an unusual use of {node.arg.what} at line {node.origin.line}"
    node = past(node, "EXPR", "COPY", "SWAP")
    what = _CONSTRUCTS.get(node.op, f"an unusual use of the instruction {node.origin.op}")
    return f"{what} at line {node.origin.line}"
