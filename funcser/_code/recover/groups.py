"""Give `except*` clauses the shape of plain ones, so that the later stages read both alike."""

from __future__ import annotations

from .limits import Budget
from .nodes import Node, ahead, past, postorder


def fold_groups(entry: Node, budget: Budget) -> None:
    nodes = postorder(entry, handlers=True)
    # What the clauses of one statement share is the handler that cleans up after them.
    ends = {node.handler: node for node in nodes if node.op == "PREP_RERAISE_STAR"}
    for node in nodes:
        if node.op == "CHECK_EG_MATCH":
            budget.spend(len(nodes))
            _fold_clause(node, ends[node.handler], nodes)
        elif node.op == "PUSH_EXC_INFO" and node.handler in ends:
            node.next = past(node.next, "COPY", "BUILD_LIST", "SWAP")


def _test_for_none(node: Node) -> Node:
    return ahead(node.next, "COPY", "CONST", "COMPARE", "BRANCH")[-1]


def _fold_clause(check: Node, end: Node, nodes: list[Node]) -> None:
    branch, after = _test_for_none(check), _test_for_none(end).next.next
    body, following = branch.jump, branch.next.next

    def is_end(node: Node) -> bool:
        return node.op == "LIST_APPEND" and node.next is end

    def leaves_body(node: Node | None) -> bool:
        if node is None:
            return False
        node = node.next if node.op == "UNBIND" and node.handler is check.handler else node
        return is_end(node) if is_end(following) else node is following

    edges = [(node, edge) for node in nodes for edge in ("next", "jump")]
    for node, edge in [(node, edge) for node, edge in edges if leaves_body(getattr(node, edge))]:
        setattr(node, edge, after)
    if is_end(following):
        following = Node("RERAISE", 0, end.origin)
        following.handler = check.handler
    check.op, check.arg, check.next = "CHECK_EXC_MATCH", "group", branch
    branch.next, branch.jump = body, following
