"""The graph that is rewritten, step by step, from operations into statements."""

from __future__ import annotations

import ast
from collections.abc import Iterator
from types import CodeType
from typing import Any

from .flow import Step


class Region:
    """The code that one handler protects: "try", "finally", "with", or the "handler" itself."""

    def __init__(self, kind: str, parent: Region | None, catch: Any = None) -> None:
        self.kind = kind
        self.parent: Any = parent
        self.catch = catch  # the first node of the handler
        self.chain: tuple[Region, ...] = (self, *(parent.chain if parent else ()))


class Node:
    """Starts as a copy of the step `origin`, and grows to stand for all that it absorbs."""

    __slots__ = ("op", "arg", "next", "jump", "handler", "origin", "region", "uses", "depth")

    def __init__(self, op: str, arg: Any, origin: Step, region: Any = None) -> None:
        self.op = op
        self.arg = arg
        self.next: Any = None
        self.jump: Any = None
        self.handler: Any = None
        self.origin = origin
        self.region = region
        self.uses = 0  # the edges that lead here
        self.depth = 0  # the `for` loops around it

    def __repr__(self) -> str:
        return f"<{self.op} at offset {self.origin.offset}>"

    def successors(self) -> list[Node]:
        return [node for node in (self.next, self.jump) if node is not None]

    def become(self, op: str, arg: Any, following: Any, jump: Any = None) -> bool:
        """Change in place, and let go of the nodes that only this one led to."""
        dropped = self.successors()
        self.op, self.arg, self.next, self.jump = op, arg, following, jump
        for node in self.successors():
            node.uses += 1
        while dropped:
            node = dropped.pop()
            node.uses -= 1
            if not node.uses:
                dropped += node.successors()
        return True


def ahead(node: Any, *ops: str) -> list[Node]:
    """Give the nodes from `node` on if they have just these operations, or else nothing."""
    found = []
    for op in ops:
        if node is None or node.op != op:
            return []
        found.append(node)
        node = node.next
    return found


def past(node: Node, *ops: str) -> Node:
    """Give the first node from `node` on that has none of these operations."""
    while node.op in ops:
        node = node.next
    return node


def postorder(entry: Node, handlers: bool = False) -> list[Node]:
    """List nodes after all that they lead to, but for the edges that close loops."""

    def edges(node: Node) -> Iterator[Any]:
        return iter((node.handler if handlers else None, node.jump, node.next))

    order, seen, path = [], {entry, None}, [(entry, edges(entry))]
    while path:
        for node in path[-1][1]:
            if node not in seen:
                seen.add(node)
                path.append((node, edges(node)))
                break
        else:
            order.append(path.pop()[0])
    return order


def copy_graph(first: Step) -> Node:
    """Give a START node that leads to a copy of all that `first` reaches."""
    entry = Node("START", None, first)
    entry.next = Node(first.op, first.arg, first)
    copies, pending = {first: entry.next}, [first]
    while pending:
        step = pending.pop()
        for edge in ("next", "jump", "handler"):
            if target := getattr(step, edge):
                if target not in copies:
                    copies[target] = Node(target.op, target.arg, target)
                    pending.append(target)
                setattr(copies[step], edge, copies[target])
    return entry


class Marker(ast.expr):
    """A value that has no syntax of its own: only some larger construct can absorb it."""

    def __init__(self, what: str, value: Any = None) -> None:
        self.what = what
        self.value = value


class Function(ast.expr):
    """A function being made. Its code is decompiled once its place in the parent is known."""

    def __init__(self, code: CodeType) -> None:
        self.code = code
        self.parts: dict[int, Any] = {}  # by the flags of MAKE_FUNCTION
        self.type_parameters: Any = None


def is_marker(value: Any, what: str) -> bool:
    return isinstance(value, Marker) and value.what == what
