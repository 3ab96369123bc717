"""Give the nodes of recovered text the lines that the original code had."""

from __future__ import annotations

import _ast
from collections.abc import Iterable
from itertools import accumulate

from .._types import Any
from .syntax import children, parse_definition

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .source import Source

_NUMBERED = (_ast.stmt, _ast.expr, _ast.excepthandler, _ast.pattern)


def numbered_nodes(root: Any) -> list[Any]:
    """List, depth first, the nodes that `Source.lines` speaks of. Every Python lists the same.

    Constants are left out: they cannot raise, and parsers cut f-strings into different ones.
    """
    found, pending = [], [root]
    while pending:
        node = pending.pop()
        if isinstance(node, _NUMBERED) and not isinstance(node, _ast.Constant):
            found.append(node)
        pending += reversed(list(children(node)))
    return found


def place(root: Any, lines: dict[Any, int], first_line: int) -> None:
    """Put each node on its line, or else on its parent's, and at no column."""
    pending = [(root, first_line)]
    while pending:
        node, line = pending.pop()
        line = lines.get(node, line)
        if node._attributes:
            node.lineno = node.end_lineno = line
            node.col_offset = node.end_col_offset = -1
        pending += [(child, line) for child in children(node)]


def lines_of(root: Any, source: Source) -> dict[Any, int]:
    """Give the original line of each numbered node in the tree of `source`."""
    nodes = numbered_nodes(root)
    if len(nodes) != len(source.lines):
        raise ValueError("the source record's line numbers do not fit its text")
    lines = list(accumulate(source.lines, initial=source.first_line))
    return dict(zip(nodes, lines[1:], strict=True))


def as_steps(lines: Iterable[int], first_line: int) -> tuple[int, ...]:
    """Give the value of `Source.lines`."""
    every = [first_line, *lines]
    return tuple(after - before for before, after in zip(every, every[1:], strict=False))


def inherit(inner: Source, row: int, outer: Source) -> Source:
    """Number a definition that starts at `row` of the text of `outer` as it is numbered there."""
    known = {_site(node): line for node, line in lines_of(parse_definition(outer), outer).items()}
    nodes = numbered_nodes(parse_definition(inner.replace(first_line=outer.first_line + row)))
    lines = [inner.first_line, *(known.get(_site(node), inner.first_line) for node in nodes[1:])]
    return inner.replace(lines=as_steps(lines, inner.first_line), last_line=outer.last_line)


def _site(node: Any) -> tuple[Any, ...]:
    return type(node), node.lineno, node.col_offset, node.end_lineno, node.end_col_offset
