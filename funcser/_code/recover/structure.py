"""Nest a graph of statements into blocks.

Each method writes the statement that starts at a node, and gives the node after it. A block ends
at its `follow`, or with a jump; code that fits nowhere else is written once for each path to it.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from typing import Any

from .limits import Budget, Unrecoverable
from .nodes import Node, Region
from .operators import opposite
from .paths import Paths, Place, returns_constant

Block = list[ast.stmt]


class Structurer:
    def __init__(self, entry: Node, ends: dict[Region, Node], budget: Budget) -> None:
        self.budget = budget
        self.paths = Paths(entry, budget)
        self.ends = ends
        self.open_loops: set[Node] = set()
        self.writers: dict[str, Callable[[Node, Any, Place, Block], Node | None]] = {
            "STATEMENT": self._simple,
            "TEST": self._if,
            "ITERATE": self._for,
            "WITH": self._with,
            "ENTER": self._try,
            "MATCH": self._match,
        }

    def block(self, node: Node | None, follow: Node | None, place: Place) -> Block:
        out: Block = []
        while node is not None and node is not follow:
            self.budget.spend(4)
            if place.can_jump_to(node):
                out.append(_jump(node, place))
                break
            if not place.holds(node) or node.op not in self.writers or node in self.open_loops:
                raise Unrecoverable(f"an unusual jump to line {node.origin.line}")
            write = self._while if node in self.paths.latches else self.writers[node.op]
            node = write(node, follow, place, out)
        return out

    def _simple(self, node: Node, follow: Any, place: Place, out: Block) -> Node | None:
        out.append(node.arg)
        following: Node | None = node.next
        return following

    def _if(self, node: Node, follow: Any, place: Place, out: Block) -> Node | None:
        join = self.paths.meeting(node.successors(), follow, place)

        def order(arm: Node) -> tuple[bool, bool, int]:
            return arm is join, arm not in (place.head, place.exit), arm.origin.offset

        first, second = sorted(node.successors(), key=order)
        test = node.arg if first is node.next else opposite(node.arg)
        body = self.block(first, join, place)
        if join is follow and not falls_through(body):
            out.append(ast.If(test, body, []))
            return second
        out.append(ast.If(test, body, self.block(second, join, place)))
        return join if falls_through(out) else None

    def _match(self, node: Node, follow: Any, place: Place, out: Block) -> Node | None:
        subject, count = node.arg
        links = [node.next]
        while len(links) < count:
            links.append(links[-1].jump)
        otherwise = links[-1].jump
        arms = [link.next for link in links] + ([otherwise] if otherwise else [])
        join = self.paths.meeting(arms, follow, place)
        cases = [
            ast.match_case(link.arg[0], link.arg[1], self.block(link.next, join, place))
            for link in links
        ]
        out.append(ast.Match(subject, cases))
        default = self.block(otherwise, join, place)
        # A wildcard that comes last is compiled differently, guard or no guard.
        if default or (isinstance(cases[-1].pattern, ast.MatchAs) and not cases[-1].pattern.name):
            cases.append(ast.match_case(ast.MatchAs(None, None), None, default))
        return join

    def _for(self, node: Node, follow: Any, place: Place, out: Block) -> Node | None:
        head = node.next
        exits = self.paths.exits(head.next, lambda to: to is not head and to.depth >= head.depth)
        breaks = [to for to in exits if to is not head and not returns_constant(to)]
        after: Node = breaks[0] if breaks else head.jump
        body = self.block(head.next, head, Place(place.region, head.depth, head, after))
        target, is_async = head.arg
        kind = ast.AsyncFor if is_async else ast.For
        out.append(kind(target, node.arg, body, self.block(head.jump, after, place), lineno=0))
        return after

    def _while(self, head: Node, follow: Any, place: Place, out: Block) -> Node | None:
        orelse = None
        if head.op == "TEST":
            body = self.paths.loop_body(head)
            orelse = next((arm for arm in head.successors() if arm not in body), None)
        self.open_loops.add(head)
        try:
            *likelier, last = self.paths.break_targets(head, orelse, follow, place)
            for after in likelier:
                try:
                    out.append(self._loop(head, orelse, after, place))
                except Unrecoverable:
                    continue
                return after
            out.append(self._loop(head, orelse, last, place))
            return last
        finally:
            self.open_loops.remove(head)

    def _loop(self, head: Node, orelse: Node | None, after: Node | None, place: Place) -> ast.stmt:
        inside = place._replace(head=head, exit=after)
        if orelse is None:
            body: Block = []
            following = self.writers[head.op](head, head, inside, body)
            return ast.While(ast.Constant(True), body + self.block(following, head, inside), [])
        holds = orelse is head.jump
        body = self.block(head.next if holds else head.jump, head, inside)
        test = head.arg if holds else opposite(head.arg)
        return ast.While(test, body, self.block(orelse, after, place))

    def _with(self, node: Node, follow: Any, place: Place, out: Block) -> Node | None:
        item, is_async, region = node.arg
        after: Node = node.jump
        body = self.block(node.next, after, place._replace(region=region))
        out.append((ast.AsyncWith if is_async else ast.With)([item], body, lineno=0))
        return after

    def _try(self, node: Node, follow: Any, place: Place, out: Block) -> Node | None:
        region, own = node.arg, node.arg.catch.region
        inside, handling = place._replace(region=region), place._replace(region=own)
        exits = self._exits(node.next, region)
        if region.kind == "finally":
            after = _needed(exits, place) or _convenient(exits, follow)
            final = self.block(node.jump, self.ends.get(own), handling)
            out.append(ast.Try(self.block(node.next, after, inside), [], [], final))
            return after
        handled, orelse = self._exits(node.jump, own), _needed(exits, place)
        after = _needed(handled, place) or orelse or _convenient(exits + handled, follow)
        is_group = node.jump.arg[2]
        if is_group and handled:
            after = handled[0]  # No jump statement may leave an `except*` clause.
        body = self.block(node.next, orelse or after, inside)
        handlers, clause = [], node.jump
        while clause is not None:
            kind, bound, _ = clause.arg
            handlers.append(
                ast.ExceptHandler(kind, bound, self.block(clause.next, after, handling))
            )
            clause = clause.jump
        statement = vars(ast)["TryStar" if is_group else "Try"]
        out.append(statement(body, handlers, self.block(orelse, after, place), []))
        return after

    def _exits(self, start: Node, region: Region) -> list[Node]:
        return self.paths.exits(start, lambda node: region in node.region.chain)


def _needed(exits: list[Node], place: Place) -> Node | None:
    """Give the exit of a region that no jump statement can stand for."""
    return next((node for node in exits if not place.can_jump_to(node)), None)


def _convenient(exits: list[Node], follow: Node | None) -> Node | None:
    return follow if follow in exits else max(exits, key=_source_order, default=None)


def _source_order(node: Node) -> tuple[int, int]:
    return node.origin.line, node.origin.offset


def _jump(node: Node, place: Place) -> ast.stmt:
    if node is place.head:
        return ast.Continue()
    return ast.Break() if node is place.exit else ast.Return(node.arg.value)


def falls_through(block: Block) -> bool:
    """Tell whether the end of a block may be reached. In doubt, it may."""
    last = block[-1] if block else None
    if isinstance(last, ast.If):
        return falls_through(last.body) or falls_through(last.orelse)
    if isinstance(last, ast.Assert):
        return not (isinstance(last.test, ast.Constant) and last.test.value is False)
    return not isinstance(last, (ast.Return, ast.Raise, ast.Break, ast.Continue))
