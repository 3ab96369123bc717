"""Rewrite the graph of expressions into a graph of statements.

What is left are STATEMENT, TEST, ITERATE with its FOR, WITH, ENTER with its CLAUSEs, MATCH with its
CASEs, and the END of a `finally` or of a class body.
"""

from __future__ import annotations

import ast
from typing import Any

from ..._python.opcodes import DIALECT
from .cases import Match, read_match
from .compare import Comparison
from .limits import Unrecoverable
from .nodes import Node, Region, ahead, past
from .operators import name, opposite
from .simple import describe, read_statement

# What stays on the stack between statements: the slots of iterators and of a pending exception.
# The first slot of each iterator is "for".
Slots = tuple[str, ...]

_CLASS_EPILOGUE = ("__static_attributes__", "__classdictcell__")


class StatementReader:
    def __init__(self, comparison: Comparison, is_class: bool) -> None:
        self.comparison = comparison
        self.is_class = is_class
        self.ends: dict[Region, Node] = {}
        self._seen: set[Node] = set()
        self._pending: list[tuple[Node, Slots]] = []

    def read(self, entry: Node) -> Node:
        """Give the first statement."""
        first: Node = self._reach(entry.next, ())
        while self._pending:
            self.comparison.budget.spend()
            self._rewrite(*self._pending.pop())
        return first

    def _reach(self, node: Any, slots: Slots) -> Any:
        while node is not None and node.op in ("POP", "SWAP"):
            node, slots = node.next, slots[:-1] if node.op == "POP" else slots
        if node is None or node in self._seen:
            return node
        if node.op == "RERAISE" or (self.is_class and _ends_class(node)):
            end = Node("END", None, node.origin, node.region)
            end.depth = slots.count("for")
            return self.ends.setdefault(node.region, end)
        node.depth = slots.count("for")
        self._seen.add(node)
        self._pending.append((node, slots))
        return node

    def _set(self, node: Node, op: str, arg: Any, slots: Slots, *edges: Any) -> None:
        following, jump = (*(self._reach(edge, slots) for edge in edges), None)[:2]
        node.op, node.arg, node.next, node.jump = op, arg, following, jump

    def _rewrite(self, node: Node, slots: Slots) -> None:
        if node.op == "TEST":
            self._test(node, slots)
        elif node.op == "ENTER":
            self._enter(node, slots)
        elif node.op == "SPIN":
            self._set(node, "STATEMENT", ast.Pass(), slots, node.next)
        elif node.op == "UNBIND":
            self._unbind(node, slots)
        elif found := ahead(node, "EXPR", "FOR"):
            self._for(node, found[1], slots)
        elif found := ahead(node, "EXPR", "WITH", "ENTER"):
            self._with(node, found[1].arg, found[2], slots)
        elif reading := read_statement(node):
            self._set(node, "STATEMENT", reading[0], slots, reading[1])
        elif node.op == "EXPR" and (match := read_match(node.next, self.comparison)):
            self._match(node, match, slots)
        else:
            raise Unrecoverable(describe(node))

    def _test(self, node: Node, slots: Slots) -> None:
        for arm, onward, holds in ((node.jump, node.next, True), (node.next, node.jump, False)):
            is_assertion = (arm.origin.op, arm.origin.arg) == ("BUILTIN", "AssertionError")
            if is_assertion and arm.region is node.region and node.origin.line >= arm.origin.line:
                failure = (arm.arg,) if arm.op == "STATEMENT" else read_statement(arm)
                if failure and isinstance(failure[0], ast.Assert):
                    test = node.arg if holds else opposite(node.arg)
                    self._set(node, "STATEMENT", ast.Assert(test, failure[0].msg), slots, onward)
                    return
        self._set(node, "TEST", node.arg, slots, node.next, node.jump)

    def _unbind(self, node: Node, slots: Slots) -> None:
        deletion = Node("DELETE", node.arg, node.origin, node.region)
        deletion.next = node.next
        assignment = ast.Assign([name(node.arg[1])], ast.Constant(None), lineno=0)
        self._set(node, "STATEMENT", assignment, slots, deletion)

    def _for(self, node: Node, head: Node, slots: Slots) -> None:
        if head not in self._seen:
            self._seen.add(head)
            if head.next.op != "TARGET":
                raise Unrecoverable(describe(head.next))
            inside = (*slots, "for", *["index"] * (0 if head.arg else DIALECT.iterator_slots - 1))
            head.depth = node.depth + 1
            head.arg = head.next.arg, head.arg
            head.next = self._reach(head.next.next, inside)
            head.jump = self._reach(head.jump, slots)
        node.op = "ITERATE"

    def _with(self, node: Node, is_async: bool, enter: Node, slots: Slots) -> None:
        first = enter.next
        if first.op not in ("POP", "TARGET"):
            raise Unrecoverable(describe(first))
        item = ast.withitem(node.arg, first.arg if first.op == "TARGET" else None)
        self._set(node, "WITH", (item, is_async, enter.arg), slots, first.next, enter.jump)

    def _enter(self, node: Node, slots: Slots) -> None:
        node.next = self._reach(node.next, slots)
        if node.arg.kind == "finally":
            node.jump = self._reach(node.jump, (*slots, *["error"] * DIALECT.exception_slots))
        elif node.arg.kind == "try":
            node.jump = self._clause(node.jump, slots)
        else:
            raise Unrecoverable(f"an unusual with statement at line {node.origin.line}")

    def _clause(self, node: Node, slots: Slots) -> Node | None:
        if node.op == "RERAISE":
            return None
        clause = Node("CLAUSE", None, node.origin, node.region)
        clause.depth = slots.count("for")
        kind, body, bound, is_group = None, node, None, False
        if found := ahead(past(node, "COPY"), "EXPR", "CHECK_EXC_MATCH", "BRANCH"):
            kind, body, is_group = found[0].arg, found[2].next, found[1].arg == "group"
            clause.jump = self._clause(found[2].jump, slots)
        for _ in range(DIALECT.exception_slots):
            if body.op == "TARGET":
                bound = body.arg.id
            elif body.op != "POP":
                raise Unrecoverable(describe(body))
            body = body.next
        clause.arg, clause.next = (kind, bound, is_group), self._reach(body, slots)
        return clause

    def _match(self, node: Node, match: Match, slots: Slots) -> None:
        following = self._reach(match.otherwise, slots)
        for case in reversed(match.cases):
            link = Node("CASE", (case.pattern, case.guard), case.body.origin, node.region)
            link.depth, link.next, link.jump = node.depth, self._reach(case.body, slots), following
            following = link
        node.op, node.arg, node.next = "MATCH", (node.arg, len(match.cases)), following


def _ends_class(node: Node) -> bool:
    if node.op != "EXPR":
        return False
    user = node.next
    return user.op == "RETURN" or (
        user.op == "TARGET" and getattr(user.arg, "id", None) in _CLASS_EPILOGUE
    )
