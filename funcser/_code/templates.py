"""Make syntax trees from text, for the rules that change a definition before it is compiled."""

from __future__ import annotations

import _ast
from collections.abc import Callable

from .._types import Any
from .syntax import parse, walk

FUNCTIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef)
SCOPES = (*FUNCTIONS, _ast.ClassDef)
# Those that Python 3.12 runs in the scope around them.
COMPREHENSIONS = (_ast.ListComp, _ast.SetComp, _ast.DictComp)
BLOCKS = ("body", "orelse", "finalbody", "handlers", "cases")
# How changed code reaches its helpers, without a global that the program could see.
SUPPORT = "__import__('funcser._rebuild.support', None, None, ('_',))"

# Takes a statement and the def, class or module that it is in; gives its replacements.
Rule = Callable[[Any, Any], list[Any]]


def apply(rule: Rule, node: Any, scope: Any) -> None:
    """Rewrite every statement under `node`, innermost first."""
    for field in BLOCKS:
        if type(statements := getattr(node, field, None)) is list:
            rewritten = []
            for statement in statements:
                apply(rule, statement, statement if isinstance(statement, SCOPES) else scope)
                rewritten += rule(statement, scope)
            setattr(node, field, rewritten)


def template(text: str, at: Any, **holes: Any) -> list[Any]:
    """Parse statements, place them at the node `at`, and put nodes in place of the named holes.

    A list of statements fills a hole that stands as a statement.
    """

    def filled(value: Any) -> Any:
        return holes.get(value.id, value) if isinstance(value, _ast.Name) else value

    def spliced(item: Any) -> list[Any]:
        block = filled(item.value) if type(item) is _ast.Expr else None
        return block if type(block) is list else [filled(item)]

    tree = parse(text)
    for node in walk(tree):
        if node._attributes:
            node.lineno = node.end_lineno = at.lineno
            node.col_offset = node.end_col_offset = at.col_offset
        for field in node._fields:
            value = getattr(node, field)
            is_list = type(value) is list
            setattr(node, field, sum(map(spliced, value), []) if is_list else filled(value))
    statements: list[Any] = tree.body
    return statements


def expression(text: str, at: Any, **holes: Any) -> Any:
    return template(text, at, **holes)[0].value


def run_at_definition(definition: Any, action: str) -> None:
    """Have `action` done to the new function or class `f` before any decorator sees it."""
    definition.decorator_list.append(expression(f"lambda f: ({action}, f)[1]", definition))


def last_name(node: Any) -> str:
    """`c` for `a.b.c`, `c` and `c[d]`."""
    node = node.value if isinstance(node, _ast.Subscript) else node
    return getattr(node, "attr", None) or getattr(node, "id", "")


def text_of(node: Any) -> str:
    from ast import unparse

    return unparse(node)
