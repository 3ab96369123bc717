"""Questions about a graph of statements: its loops, and where paths leave or meet."""

from __future__ import annotations

import ast
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from ..._python.opcodes import DIALECT
from .constants import is_literal
from .limits import Budget
from .nodes import Node, Region, postorder


class Place(NamedTuple):
    """Where a statement is being written."""

    region: Region
    depth: int
    head: Node | None = None  # where `continue` leads
    exit: Node | None = None  # where `break` leads

    def holds(self, node: Node) -> bool:
        return node.region is self.region and node.depth == self.depth

    def encloses(self, node: Node) -> bool:
        inside = node.depth >= self.depth and self.region in node.region.chain
        return inside and node is not self.head and node is not self.exit

    def can_jump_to(self, node: Node) -> bool:
        return node is self.head or node is self.exit or returns_constant(node)


def returns_constant(node: Node) -> bool:
    """Such a `return` loads its value after all cleanup, so it may be written at any depth."""
    if node.op != "STATEMENT" or not isinstance(node.arg, ast.Return):
        return False
    value = node.arg.value
    if DIALECT.folds_first and is_literal(value):
        return True
    return value is None or isinstance(value, ast.Constant)


class Paths:
    def __init__(self, entry: Node, budget: Budget) -> None:
        self.budget = budget
        nodes = postorder(entry)[::-1]
        self.rank = {node: index for index, node in enumerate(nodes)}
        self.sources: dict[Node, list[Node]] = {node: [] for node in nodes}
        self.latches: dict[Node, list[Node]] = {}  # by the head of each `while`
        for node in nodes:
            for target in node.successors():
                self.sources[target].append(node)
                if self.rank[target] <= self.rank[node] and target.op != "FOR":
                    self.latches.setdefault(target, []).append(node)

    def reach(self, starts: Iterable[Any], passes: Callable[[Node], bool]) -> set[Node]:
        """Give the nodes found from `starts`, going on only from those that `passes`."""
        found: set[Node] = set()
        pending = [start for start in starts if start is not None]
        while pending:
            node = pending.pop()
            if node not in found:
                found.add(node)
                if passes(node):
                    pending += node.successors()
        self.budget.spend(len(found) // 4 + 1)
        return found

    def exits(self, start: Node | None, inside: Callable[[Node], bool]) -> list[Node]:
        return self.ordered(node for node in self.reach([start], inside) if not inside(node))

    def ordered(self, nodes: Iterable[Node]) -> list[Node]:
        return sorted(nodes, key=self.rank.__getitem__)

    def meeting(self, arms: list[Node], follow: Node | None, place: Place) -> Node | None:
        """Give the first node after which the arms of a choice have nothing left of their own."""

        def passes(node: Node) -> bool:
            return node is not follow and place.encloses(node)

        seen: set[Node] = set()
        shared: set[Node] = set()
        for arm in arms:
            reached = self.reach([arm], passes)
            shared |= seen & reached
            seen |= reached
        for candidate in self.ordered(
            node for node in shared if passes(node) and place.holds(node)
        ):
            before = self.reach(arms, _avoiding(candidate, passes)) - {candidate}
            after = self.reach([candidate], passes) | {follow}
            if all(place.can_jump_to(node) for node in before & after):
                return candidate
        return follow

    def loop_body(self, head: Node) -> set[Node]:
        body, pending = {head}, list(self.latches[head])
        while pending:
            node = pending.pop()
            if node not in body:
                body.add(node)
                pending += self.sources[node]
        self.budget.spend(len(body))
        return body

    def break_targets(
        self, head: Node, orelse: Node | None, follow: Node | None, place: Place
    ) -> list[Node | None]:
        """List where `break` may lead in a `while` loop, likeliest first."""

        def passes(node: Node) -> bool:
            return node is not follow and place.encloses(node)

        body = self.loop_body(head)
        leaving = body - {head} if orelse else body
        arms = self.ordered({to for node in leaving for to in node.successors() if to not in body})
        reached = [self.reach([arm], passes) for arm in (orelse, *arms)]
        found: dict[tuple[bool, ...], Node] = {}
        for node in self.ordered(set().union(*reached)):
            sharers = tuple(node in each for each in reached)
            if sharers not in found and (place.holds(node) or not passes(node)):
                before = self.reach(arms, _avoiding(node, passes)) - {node}
                if all(passes(other) or returns_constant(other) for other in before):
                    found[sharers] = node
        order = sorted(found, key=lambda key: (-sum(key), not key[0], -found[key].origin.line))
        return [*(found[key] for key in order), None]


def _avoiding(avoided: Node, passes: Callable[[Node], bool]) -> Callable[[Node], bool]:
    return lambda node: node is not avoided and passes(node)
