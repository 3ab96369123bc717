"""Fold the fixed sequences that compilers emit into single operations.

Nothing here has to be exact: a wrong guess gives text that the comparison rejects.
"""

from __future__ import annotations

from collections.abc import Callable
from typing import Any

from .compare import Comparison
from .limits import Unrecoverable
from .nodes import Node, ahead, past, postorder


def fold(entry: Node) -> None:
    for node in postorder(entry, handlers=True):
        if node.op in _FOLDS:
            _FOLDS[node.op](node)
        if node.next and node.next.op in ("KEEP", "BRANCH") and not node.next.handler:
            # 3.14 loses the handler of a truth test whose jump it threads.
            node.next.handler = node.handler
    for node in postorder(entry, handlers=True):
        if node.op == "COMPREHENSION":
            node.next.jump = _after_restoring(node.next.jump, node.arg)


def _set(node: Node, op: str, arg: Any, following: Node, jump: Node | None = None) -> None:
    node.op, node.arg, node.next, node.jump = op, arg, following, jump


def _skip_one(node: Node) -> None:
    _set(node, "NOP", None, node.next)


def _after_delegation(node: Node) -> Node:
    """Step over the loop that drives an awaited object or an inner generator."""
    driver = node.next.next
    if driver.op == "SEND":
        return past(driver.jump, "END_SEND")
    following: Node = driver.next
    return following


def _fold_async_for(node: Node) -> None:
    _set(node, "FOR", True, _after_delegation(node), node.handler.next.next)


def _fold_async_with(node: Node) -> None:
    _set(node, "WITH", True, node.next.next)


def _fold_copy(node: Node) -> None:
    if found := ahead(node.next, "LOAD_SPECIAL", "SWAP", "SWAP", "LOAD_SPECIAL", "CALL"):
        following = found[-1].next
        is_async = following.op == "AWAIT"
        _set(node, "WITH", is_async, following.next if is_async else following)
    elif found := ahead(node.next, "BUILTIN", "COMPARE", "BRANCH"):
        # `any(generator)` is inlined behind a check that the name is still the builtin.
        _set(node, "NOP", None, found[-1].jump)
    elif found := ahead(node.next, "SWAP", "SWAP", "COMPARE"):
        _fold_chain(node, found[-1])
    elif node.arg == 2 and (found := ahead(node.next, "CONST", "STORE_SUBSCR")):
        _set(node, "ANNOTATION", found[0].arg, found[1].next)
    elif node.arg == 1 and node.next.op == "ATTR":
        _skip_one(node)
    elif node.arg > 1 and (found := ahead(node, *["COPY"] * node.arg)):
        # The operands of an augmented assignment, kept for the store.
        _set(node, "NOP", None, found[-1].next)


def _fold_swap(node: Node) -> None:
    if found := ahead(node.next, "COPY", "COMPARE"):
        _fold_chain(node, found[-1])
    elif node.next.op == "SET_FUNCTION_TYPE_PARAMS":
        _skip_one(node)


def _fold_load(node: Node) -> None:
    if found := ahead(past(node.next, "LOAD_FROM_DICT_OR_DEREF"), "SUBSCRIPT_GENERIC", "STORE"):
        _set(node, "NOP", None, found[-1].next)


def _fold_chain(node: Node, comparison: Node) -> None:
    """Keep only the path on which one link of `a < b < c` holds."""
    test, negated = comparison.next, False
    while test.op == "NOT":
        test, negated = test.next, not negated
    if test.op == "KEEP":
        _set(node, "CHAIN", (comparison.arg, negated, None), test.next)
    elif test.op == "BRANCH":
        # Either way round, the link that fails drops the operand that it kept.
        negated = test.next.op in ("POP", "SWAP")
        success, failure = (test.jump, test.next) if negated else (test.next, test.jump)
        target = failure.origin.next if failure.op == "POP" else None
        _set(node, "CHAIN", (comparison.arg, negated, target), success)


def _fold_pop_except(node: Node) -> None:
    following = node.next
    if following.op == "UNBIND":
        following = following.next
    _set(node, "NOP", "POP_EXCEPT", following)


def _fold_constant(node: Node) -> None:
    """Mark `name = None; del name`, which ends `except ... as name`."""
    found = ahead(node.next, "STORE", "DELETE")
    if node.arg is None and found and found[0].arg == found[1].arg:
        _set(node, "UNBIND", found[0].arg, found[1].next)


def _fold_inlined_comprehension(node: Node) -> None:
    """Drop the saving and restoring of the variables that a comprehension binds."""
    saved, swap = 0, node
    while swap.op in ("LOAD_FAST_AND_CLEAR", "MAKE_CELL"):
        saved += swap.op == "LOAD_FAST_AND_CLEAR"
        swap = swap.next
    build = past(swap, "SWAP", "NOP")
    _set(node, "NOP", None, build)
    if build.op == "COMPREHENSION":
        build.arg += saved


def _fold_build(node: Node) -> None:
    loop = node.next
    if node.arg == 0 and loop.op == "SWAP":
        loop = past(loop.next, "GET_ITER", "GET_AITER")
        if loop.op == "FOR":
            _set(node, "COMPREHENSION", 0, loop)


def _after_restoring(node: Node, saved: int) -> Node:
    """Give what follows an inlined comprehension, less the stores that restore its variables.

    The compiler merges those stores with whichever takes the result.
    """
    stack, taker = [False] * saved + [True], None
    while False in stack:
        if node.op == "SWAP" and node.arg <= len(stack):
            stack[-1], stack[-node.arg] = stack[-node.arg], stack[-1]
        elif node.op not in ("STORE", "POP"):
            raise Unrecoverable("an unusual end of a comprehension")
        elif stack.pop():
            taker = Node(node.op, node.arg, node.origin)
            taker.handler = node.handler
        node = node.next
    if taker is None:
        return node
    taker.next = node
    return taker


_FOLDS: dict[str, Callable[[Node], None]] = {
    "RETURN_GENERATOR": lambda node: _set(node, "NOP", None, node.next.next),
    "GET_AWAITABLE": lambda node: _set(node, "AWAIT", None, _after_delegation(node)),
    "GET_YIELD_FROM_ITER": lambda node: _set(node, "YIELD_FROM", None, _after_delegation(node)),
    "GET_ANEXT": _fold_async_for,
    "ASYNC_GEN_WRAP": _skip_one,
    "SETUP_ANNOTATIONS": _skip_one,
    "BEFORE_WITH": lambda node: _set(node, "WITH", False, node.next),
    "BEFORE_ASYNC_WITH": _fold_async_with,
    "COPY": _fold_copy,
    "SWAP": _fold_swap,
    "LOAD": _fold_load,
    "CONST": _fold_constant,
    "POP_EXCEPT": _fold_pop_except,
    "LOAD_FAST_AND_CLEAR": _fold_inlined_comprehension,
    "BUILD_LIST": _fold_build,
    "BUILD_SET": _fold_build,
    "BUILD_MAP": _fold_build,
}


def merge_copies(entry: Node, comparison: Comparison, by_line: bool) -> None:
    """Undo the compiler's copying of loop tests and short exits.

    Copies share their place in the source. Where only lines are known, look-alikes within one line
    are left alone unless `by_line` is set.
    """
    nodes = sorted(postorder(entry, handlers=True), key=lambda node: node.origin.offset)
    sites: dict[Any, list[tuple[Node, int]]] = {}
    merged: dict[Node, Node] = {}
    stretch = line = 0
    for node in nodes:
        step = node.origin
        stretch, line = stretch + (step.line != line), step.line
        if node.op in ("START", "CATCH", "PUSH_EXC_INFO"):
            continue
        earlier = sites.setdefault((step.op, step.line, step.columns, step.handler), [])
        for other, other_stretch in earlier[:_MOST_COPIES]:
            apart = by_line or step.columns or stretch != other_stretch
            if apart and other.origin.offset != step.offset and _alike(other, node, comparison):
                merged[node] = other
                break
        else:
            earlier.append((node, stretch))
    for node in nodes:
        node.next, node.jump = merged.get(node.next, node.next), merged.get(node.jump, node.jump)


_MOST_COPIES = 8


def _alike(first: Node, second: Node, comparison: Comparison) -> bool:
    return first.op == second.op and comparison.same_from(first.origin, second.origin)
