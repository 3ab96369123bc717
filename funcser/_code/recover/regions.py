"""Turn handlers into nested regions, and remove the cleanup copied onto each way out of one."""

from __future__ import annotations

from typing import Any

from ..._python.opcodes import DIALECT
from ..evidence import constant_key
from .limits import Budget, Unrecoverable
from .nodes import Node, Region, ahead, past, postorder


def mark_regions(entry: Node, budget: Budget) -> None:
    """Give each node its region, and put an ENTER node, which lies outside, on each way in.

    The `jump` of an ENTER leads to the handler, or for a `with`, to the next statement.
    """
    nodes = postorder(entry, handlers=True)
    regions = _Regions(nodes, budget)
    for node in nodes:
        node.region = regions.of(node.handler)
    edges: dict[Node, tuple[Any, Any]] = {}
    pending = [entry]
    while pending:
        node = pending.pop()
        if node is not None and node not in edges:
            edges[node] = regions.edges_of(node)
            pending += edges[node]
    # Until here, finding the end of a copied `finally` needed the edges as they were.
    for node, (following, jump) in edges.items():
        node.next, node.jump = following, jump
    for node in edges:
        if node.op != "NOP":
            node.next, node.jump = (each and past(each, "NOP") for each in (node.next, node.jump))


class _Regions:
    def __init__(self, nodes: list[Node], budget: Budget) -> None:
        self.budget = budget
        self.known: dict[Node | None, Region] = {None: Region("function", None)}
        self.entries: dict[tuple[Region, Node], Node] = {}
        self.matching = {node.handler for node in nodes if node.op == "CHECK_EXC_MATCH"}
        self.cleanups = {
            node.handler: node.next for node in nodes if node.op == "PUSH_EXC_INFO" and node.handler
        }

    def of(self, catch: Any) -> Region:
        if catch not in self.known:
            self.known[catch] = self._classify(catch)
        return self.known[catch]

    def _classify(self, catch: Node) -> Region:
        first = catch.next
        if catch in self.cleanups:
            outer = self.of(first.handler)
            # On 3.10, unbinding the name of an exception is a handler with a cleanup of its own.
            return outer if _unbinds(self.cleanups[catch]) else Region("handler", outer)
        if first.op != "PUSH_EXC_INFO":
            # What the compiler adds for its own ends: the statement around it is all that shows.
            return self.of(first.handler)
        outer, body = self.of(first.handler.next.handler), first.next
        if _unbinds(body):
            return outer
        if body.op == "WITH_EXCEPT_START":
            return Region("with", outer, first)
        is_except = first.handler in self.matching or body.op == "POP"
        return Region("try" if is_except else "finally", outer, first)

    def edges_of(self, node: Node) -> tuple[Any, Any]:
        self.budget.spend()
        if node.op != "ENTER":
            return self._cross(node.region, node.next), self._cross(node.region, node.jump)
        region, catch = node.arg, node.arg.catch
        if region.kind == "with":
            handler = self._cross(region.parent, _after_swallowing(catch))
        else:
            handler = self._cross(catch.region, catch.next)
        return self._cross(region, node.next), handler

    def _cross(self, region: Region, target: Any) -> Any:
        if target is None:
            return None
        while region not in target.region.chain:
            if region.kind == "with":
                target = _after_exit_call(target)
            elif region.kind == "finally":
                target = self._after_finally(region, target)
            region = region.parent
        if target.region is region:
            return target
        chain = target.region.chain
        inner = chain[chain.index(region) - 1]
        if inner.catch is None:
            raise Unrecoverable("a jump into an exception handler")
        if (inner, target) not in self.entries:
            enter = self.entries[inner, target] = Node("ENTER", inner, target.origin, region)
            enter.next = target
        return self.entries[inner, target]

    def _after_finally(self, region: Region, copy: Node) -> Node:
        """Walk a copy of a `finally` body beside the handler, to where the handler raises again."""
        own = region.catch.region
        pending, seen = [(region.catch.next, copy)], set()
        while pending:
            self.budget.spend()
            model, node = pending.pop()
            if model is None or node is None or (model, node) in seen:
                continue
            seen.add((model, node))
            if model.op == "RERAISE" and model.region is own:
                return node
            if model.op != node.op or not _same_argument(model, node):
                continue
            if model.region is not own and ahead(model.handler, "CATCH", "PUSH_EXC_INFO"):
                pending.append((model.handler, node.handler))
            pending += [(model.jump, node.jump), (model.next, node.next)]
        return Node("UNREACHED", None, copy.origin, region.parent)


def _unbinds(node: Node) -> bool:
    return bool(ahead(node, "UNBIND", "RERAISE")) and node.next.arg == 1


def _same_argument(model: Node, node: Node) -> bool:
    if model.op in ("LOAD", "STORE", "ATTR"):
        return bool(constant_key(model.arg) == constant_key(node.arg))
    return True


def _after_exit_call(node: Node) -> Node:
    call = past(node, "SWAP", "CONST", "COPY")
    drop = past(call.next, "AWAIT") if call.op == "CALL" else call
    if drop is call or drop.op != "POP":
        raise Unrecoverable("an unusual way out of a with statement")
    following: Node = drop.next
    return following


def _after_swallowing(catch: Node) -> Node:
    test = past(catch.next.next, "AWAIT")
    node: Node = past(test.next, "POP").next
    for _ in range(DIALECT.with_slots):
        node = node.next
    return node
