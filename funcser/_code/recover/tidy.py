"""Make recovered blocks read as people write them, without changing what they compile to."""

from __future__ import annotations

import ast
from typing import Any

from .operators import opposite

_LOOPS = (ast.For, ast.AsyncFor, ast.While)


def tidy(block: list[Any], implied: type | None) -> list[ast.stmt]:
    """`implied` is the jump, `return` or `continue`, that the end of this block stands for."""
    block = list(block)
    if block and type(block[-1]) is implied and getattr(block[-1], "value", None) is None:
        block.pop()
    for index, statement in enumerate(block, 1):
        _tidy_parts(statement, implied if index == len(block) else None)
    return block


def filled(block: list[ast.stmt]) -> list[ast.stmt]:
    return block or [ast.Pass()]


def _tidy_parts(statement: Any, implied: type | None) -> None:
    if isinstance(statement, _LOOPS):
        statement.body = filled(tidy(statement.body, ast.Continue))
        statement.orelse = tidy(statement.orelse, implied)
    elif isinstance(statement, ast.If):
        body, orelse = tidy(statement.body, implied), tidy(statement.orelse, implied)
        if orelse and not body:
            statement.test, body, orelse = opposite(statement.test), orelse, body
        statement.body, statement.orelse = filled(body), orelse
    elif isinstance(statement, (ast.With, ast.AsyncWith)):
        statement.body = filled(tidy(statement.body, implied))
    elif isinstance(statement, ast.Match):
        for case in statement.cases:
            case.body = filled(tidy(case.body, implied))
    elif hasattr(statement, "handlers"):
        _tidy_try(statement, implied)


def _tidy_try(statement: ast.Try, implied: type | None) -> None:
    statement.orelse = tidy(statement.orelse, implied)
    statement.body = filled(tidy(statement.body, None if statement.orelse else implied))
    for handler in statement.handlers:
        handler.body = filled(tidy(handler.body, implied))
    if statement.handlers:
        return
    statement.finalbody = filled(tidy(statement.finalbody, None))
    inner = statement.body[0]
    if len(statement.body) == 1 and isinstance(inner, ast.Try) and not inner.finalbody:
        statement.body, statement.handlers = inner.body, inner.handlers
        statement.orelse = inner.orelse
