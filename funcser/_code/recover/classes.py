"""Take out of a class body what the compiler adds, and put back what it takes."""

from __future__ import annotations

import ast
from collections.abc import Callable
from types import CodeType
from typing import Any

from .operators import name

ANNOTATE = ("__annotate_func__", "__annotate__")
_PROLOGUE = ("__module__", "__qualname__", "__firstlineno__", "__type_params__", "__classdict__")


class Annotations(ast.stmt):
    """The annotations that, from 3.14, a class keeps in a function of their own."""

    def __init__(self, by_name: dict[str, Any]) -> None:
        self.by_name = by_name


def without_prologue(body: list[Any]) -> list[Any]:
    for implied in _PROLOGUE:
        if body and _assigned_name(body[0]) == implied:
            body = body[1:]
    return body


def class_body(
    code: CodeType, body: list[Any], declarations: list[ast.stmt], as_written: Callable[[Any], Any]
) -> list[ast.stmt]:
    head = []
    first = body[0].value if body and _assigned_name(body[0]) == "__doc__" else None
    if isinstance(first, ast.Constant) and type(first.value) is str:
        head, body = [ast.Expr(first)], body[1:]
    body = _with_annotations(body, as_written)
    _unmangle(body, "_" + code.co_name.lstrip("_"))
    return [*head, *declarations, *body]


def _assigned_name(statement: Any) -> str | None:
    is_single = isinstance(statement, ast.Assign) and len(statement.targets) == 1
    return getattr(statement.targets[0], "id", None) if is_single else None


def _with_annotations(body: list[Any], as_written: Callable[[Any], Any]) -> list[Any]:
    out: list[Any] = []
    for statement in body:
        if isinstance(statement, Annotations):
            # They are evaluated when the class is complete, so they stand last.
            for key, annotation in statement.by_name.items():
                out.append(ast.AnnAssign(name(key), as_written(annotation), None, 1))
        elif key := _annotated_name(statement):
            value = out.pop().value if out and _assigned_name(out[-1]) == key else None
            out.append(ast.AnnAssign(name(key), as_written(statement.value), value, 1))
        else:
            if isinstance(statement, ast.If):
                statement.body = _with_annotations(statement.body, as_written)
                statement.orelse = _with_annotations(statement.orelse, as_written)
            out.append(statement)
    return out


def _annotated_name(statement: Any) -> Any:
    match statement:
        case ast.Assign([ast.Subscript(ast.Name("__annotations__"), ast.Constant(str(key)))]):
            return key
    return None


def _unmangle(body: list[Any], prefix: str) -> None:
    """`__static_attributes__` lists attributes as they were spelled."""
    pending = list(body)
    while pending:
        node = pending.pop()
        if isinstance(node, ast.Attribute) and node.attr.startswith(prefix + "__"):
            node.attr = node.attr if node.attr.endswith("__") else node.attr[len(prefix) :]
        if not isinstance(node, ast.ClassDef):
            pending += ast.iter_child_nodes(node)
