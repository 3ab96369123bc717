"""Read the loops of a comprehension, whether inlined or in a code object of their own."""

from __future__ import annotations

import ast
from typing import Any

from .limits import Unrecoverable
from .nodes import Node, ahead, postorder
from .operators import LOAD, boolean, opposite

_KINDS: dict[str, Any] = {
    "LIST_APPEND": ast.ListComp,
    "SET_ADD": ast.SetComp,
    "MAP_ADD": ast.DictComp,
    "POP": ast.GeneratorExp,
}


def absorb_inlined(iterable: Node, start: Node) -> bool:
    loop = start.next
    found = _read(iterable.arg, loop)
    if found is None:
        return False
    iterable.become("EXPR", found, loop.jump)
    # The loop keeps itself in use, and with that, whatever follows it.
    loop.become("UNREACHED", None, None)
    return True


def read_whole(entry: Node, iterable: ast.expr) -> ast.expr:
    """Read a code object that is one comprehension over its only argument."""
    loop = next((node for node in reversed(postorder(entry)) if node.op == "FOR"), None)
    found = loop and _read(iterable, loop)
    if not found:
        raise Unrecoverable("an unusual comprehension")
    return found


def _read(iterable: ast.expr, loop: Node) -> ast.expr | None:
    if loop.next.op != "TARGET":
        return None
    clauses = [ast.comprehension(loop.next.arg, iterable, [], int(loop.arg))]
    node = loop.next.next
    while True:
        if node.op == "TEST" and (node.next is loop) != (node.jump is loop):
            holds = node.jump is loop
            clauses[-1].ifs.append(node.arg if holds else opposite(node.arg))
            node = node.next if holds else node.jump
        elif node.op == "TEST" and node.next is node.jump:
            clauses[-1].ifs.append(boolean(True, node.arg, ast.Constant(True)))
            node = node.next
        elif (found := ahead(node, "EXPR", "FOR", "TARGET")) and found[1].jump is loop:
            loop = found[1]
            clauses.append(ast.comprehension(found[2].arg, node.arg, [], int(loop.arg)))
            node = found[2].next
        elif found := ahead(node, "EXPR", "TARGET"):
            # `for y in [value]` compiles to a plain assignment.
            clauses.append(ast.comprehension(found[1].arg, ast.List([node.arg], LOAD), [], 0))
            node = found[1].next
        else:
            return _finish(node, loop, clauses)


def _finish(node: Node, loop: Node, clauses: list[ast.comprehension]) -> ast.expr | None:
    values = []
    while node.op == "EXPR":
        values.append(node.arg)
        node = node.next
    if node.op not in _KINDS or node.next is not loop or len(values) != 1 + (node.op == "MAP_ADD"):
        return None
    if node.op == "POP":
        if not isinstance(values[0], ast.Yield):
            return None
        values = [values[0].value or ast.Constant(None)]
    result: ast.expr = _KINDS[node.op](*values, clauses)
    return result
