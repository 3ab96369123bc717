"""Find the line of the original code that each node of its recovered text stands for."""

from __future__ import annotations

import ast
import contextlib
from types import CodeType
from typing import Any

from ..._python.opcodes import DIALECT
from ..._python.versions import SUPPORTED
from ..names import nested_codes
from ..numbering import as_steps, numbered_nodes, place
from ..scaffold import compile_node
from ..source import Source
from ..syntax import children, parse_definition
from .compare import Comparison
from .flow import Step
from .limits import STEPS, Budget, Exhausted, Unrecoverable

# The compiler adds these by itself, on the line of whatever came before.
_BORROWS_LINE = frozenset({"RETURN", "RERAISE", "CATCH", "PUSH_EXC_INFO", "POP_EXCEPT"})


class Pairing(Comparison):
    """A comparison that notes which steps it found to be the same."""

    def __init__(self, earlier: Comparison | None) -> None:
        super().__init__(Budget(STEPS))
        self.pairs: list[tuple[Step, Step]] = []
        if earlier:
            self._graphs = earlier._graphs

    def _same_operation(self, left: Step, right: Step) -> bool:
        if left.op == right.op:
            self.pairs.append((left, right))
        return super()._same_operation(left, right)


def with_original_lines(code: CodeType, source: Source, gate: Comparison | None = None) -> Source:
    """Compile verified text with a label for each node's line, and see where each label lands."""
    root = parse_definition(source)
    nodes = numbered_nodes(root)
    labels = line_labels(nodes)
    place(root, labels, 1)
    pairing = Pairing(gate)
    # Lines never decide whether a function is saved: a node without a partner gets a nearby one.
    if SUPPORTED:
        with contextlib.suppress(Exhausted, Unrecoverable):
            pairing.same_code(code, compile_node(root, source, source.filename))
    landed: dict[int, int] = {}
    for live, made in sorted(pairing.pairs, key=lambda p: (p[1].op in _BORROWS_LINE, p[1].offset)):
        landed.setdefault(made.line, live.line)
    found = {node: landed[labels[node]] for node in nodes if labels[node] in landed}
    found[root] = source.first_line
    lines = _fill_gaps(nodes, found, source.first_line)
    used = [line or 0 for member in nested_codes(code) for _, _, line in member.co_lines()]
    last_line = max(1, source.first_line, *used, *lines)
    return source.replace(lines=as_steps(lines, source.first_line), last_line=last_line)


def line_labels(nodes: list[Any]) -> dict[Any, int]:
    labels: dict[Any, int] = {}
    shared: dict[int, int] = {}
    for label, node in enumerate(nodes, 2):
        # Where sharing a line changes how these compile, they must go on sharing one.
        shares = DIALECT.threads_within_lines and isinstance(node, (ast.BoolOp, ast.IfExp))
        labels[node] = shared.setdefault(node.lineno, label) if shares else label
    return labels


def _fill_gaps(nodes: list[Any], found: dict[Any, int], line: int) -> list[int]:
    """A node with no operation of its own is where its parts start, or else where the last was."""
    for node in reversed(nodes):
        if node not in found and (inner := [found[c] for c in children(node) if c in found]):
            found[node] = min(inner)
    return [line := max(found.get(node, line), 0) for node in nodes]
