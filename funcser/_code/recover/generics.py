"""Type parameters and `type` statements, which compile to functions of their own."""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from .limits import Unrecoverable
from .nodes import Function, is_marker

# Gives the expression that a lazily evaluated function returns.
Evaluate = Callable[[Function], ast.expr]

_NEWER_SYNTAX = vars(ast)


def is_wrapper(value: Any) -> bool:
    return isinstance(value, Function) and value.code.co_name.startswith("<generic parameters")


def unwrap(statements: list[Any], defaults: list[Any]) -> tuple[Any, Any]:
    """Give what a wrapper makes, as it would be without parameters, and the parameters."""
    made = statements[-1].value
    if isinstance(made, Function):
        given = iter(defaults)
        for part in sorted(part for part, value in made.parts.items() if type(value) is ast.Name):
            made.parts[part] = next(given)
        return made, made.type_parameters
    if is_marker(made, "a type statement"):
        return made, made.value[1]
    if not isinstance(made, ast.Call):
        raise Unrecoverable("an unusual use of type parameters")
    made.args = [base for base in made.args if getattr(base, "id", "") != ".generic_base"]
    return made, statements[0].value


def type_parameters(display: Any, evaluate: Evaluate) -> list[Any]:
    found = []
    for item in display.elts:
        kind, title, lazy_parts = item.value.value
        parts = {field: evaluate(function) for field, function in lazy_parts.items()}
        found.append(_NEWER_SYNTAX[kind](title, **parts))
    return found


def type_statement(alias: Any, evaluate: Evaluate) -> Any:
    title, _, function = alias.value
    return _NEWER_SYNTAX["TypeAlias"](ast.Name(title.value, ast.Store()), [], evaluate(function))
