"""Rewrite the graph until each expression is one node.

EXPR pushes the value of its syntax tree, TARGET pops one into its tree, and TEST branches on its
tree. Nodes are visited last first, so that all operands but the first are already whole.
"""

from __future__ import annotations

import ast
from typing import Any

from . import comprehensions
from .compare import Comparison
from .flow import Step
from .generics import is_wrapper
from .nodes import Node, ahead, is_marker, postorder
from .operators import LOAD, RULES, arity, boolean, is_computed, name, opposite

# No operation takes more operands: longer displays and calls are built in pieces.
_LONGEST_RUN = 300


class Reducer:
    def __init__(self, comparison: Comparison, across_lines: bool) -> None:
        self.comparison = comparison
        self.across_lines = across_lines  # whether code that is alike may be one on different lines

    def reduce(self, entry: Node) -> None:
        nodes = postorder(entry)
        for node in nodes:
            for successor in node.successors():
                successor.uses += 1
        changed = True
        while changed:
            changed = False
            for node in nodes:
                while node.uses and self._rewrite(node):
                    changed = True
            nodes = postorder(entry)

    def _rewrite(self, node: Node) -> bool:
        self.comparison.budget.spend()
        if node.op == "EXPR":
            return self._apply(node)
        if node.op == "TEST":
            rules = self._discard, self._join_tests, self._choose, self._lead_short_circuit
            return any(rule(node) for rule in rules)
        if node.op == "STORE":
            return node.become("TARGET", name(node.arg[1]), node.next)
        if node.op in ("UNPACK_SEQUENCE", "UNPACK_EX"):
            return _unpack(node)
        if arity(node.op, node.arg) == 0:
            return node.become("EXPR", RULES[node.op][1](node.arg), node.next)
        return False

    def _apply(self, node: Node) -> bool:
        """Give `node` to the operation that takes it as its first operand."""
        values, user = [node.arg], node.next
        while user.op == "EXPR" and user.uses == 1 and len(values) < _LONGEST_RUN:
            values.append(user.arg)
            user = user.next
        self.comparison.budget.spend(len(values) // 8)
        if user.uses != 1:
            return False
        if user.op == "COMPARE" and is_marker(node.arg, "a chained comparison"):
            self._settle_last_link(user, node.arg.value[1])
        if arity(user.op, user.arg) == len(values):
            return node.become("EXPR", RULES[user.op][1](user.arg, *values), user.next)
        if user.op == "STORE_SUBSCR" and len(values) == 2:
            return node.become("TARGET", ast.Subscript(values[0], values[1], LOAD), user.next)
        if user.op == "SWAP" and _call_wrapper(node, values, user):
            return True
        return len(values) == 1 and self._apply_alone(node, user)

    def _settle_last_link(self, link: Node, failure: Step | None) -> None:
        """Tell `a < b not in c` from `not a < b in c`. `failure` is where an earlier link leads."""
        user, step = link.next, link.origin.next
        if link.arg not in ("is", "in"):
            return
        if failure and step.op == "BRANCH":
            is_negated = not self.comparison.same_from(failure, step.jump)
        else:
            is_negated = step.offset == link.origin.offset
        if is_negated and user.op == "NOT":
            link.become("LAST_LINK", link.arg, user.next)
        elif is_negated and user.op == "BRANCH":
            link.op, user.next, user.jump = "LAST_LINK", user.jump, user.next

    def _apply_alone(self, node: Node, user: Node) -> bool:
        value = node.arg
        if user.op == "BRANCH":
            return node.become("TEST", value, user.next, user.jump)
        if user.op == "KEEP":
            return self._short_circuit(node, user)
        if user.op == "STORE_ATTR":
            return node.become("TARGET", ast.Attribute(value, user.arg, LOAD), user.next)
        if user.op == "COMPREHENSION":
            return comprehensions.absorb_inlined(node, user)
        if (user.op, user.arg) == ("COPY", 1) and _is_only(user.next, "TARGET"):
            target = user.next
            if isinstance(target.arg, ast.Name):
                return node.become("EXPR", ast.NamedExpr(target.arg, value), target.next)
        return False

    def _short_circuit(self, node: Node, keep: Node) -> bool:
        right = keep.next
        if not _is_only(right, "EXPR"):
            return False
        after = right.next
        if self._same(after, keep.jump):
            return node.become("EXPR", boolean(keep.arg, node.arg, right.arg, True), keep.jump)
        if _is_only(after, "KEEP") and after.arg == keep.arg and self._same(after.jump, keep.jump):
            return node.become("EXPR", boolean(keep.arg, node.arg, right.arg), after)
        return False

    def _lead_short_circuit(self, node: Node) -> bool:
        """Read the `a` of `a and b or c`, which jumps straight to `c`."""
        for arm, other, holds in _arms(node):
            keep = arm.next
            if _is_only(arm, "EXPR") and keep.op == "KEEP" and self._same(keep.next, other):
                test = node.arg if holds == keep.arg else opposite(node.arg)
                return node.become("EXPR", boolean(not keep.arg, test, arm.arg), keep)
        return False

    def _discard(self, node: Node) -> bool:
        """Read `(a or b) and c` as a statement, where an `if` would test `a` only once."""
        for arm, other, holds in _arms(node):
            drop = arm.next
            is_statement = _is_only(arm, "EXPR") and drop.op == "POP" and arm.region is node.region
            if is_statement and self._same(drop.next, other) and is_computed(node.arg):
                return node.become("EXPR", boolean(not holds, node.arg, arm.arg), drop)
        return False

    def _choose(self, node: Node) -> bool:
        """Read a conditional expression, whether it gives a value or is itself a condition."""
        test, first, second = node.arg, node.next, node.jump
        if first.op != second.op or first.op not in ("EXPR", "TEST"):
            return False
        if not all(
            _is_only(arm, first.op) and arm.region is node.region for arm in (first, second)
        ):
            return False
        if first.origin.offset > second.origin.offset:
            test, first, second = opposite(test), second, first
        if first.op == "EXPR":
            use, other_use = first.next, second.next
            apart = use.origin.line != other_use.origin.line and not self.across_lines
            if apart or not self._same(use, other_use):
                return False
            return node.become("EXPR", ast.IfExp(test, first.arg, second.arg), second.next)
        for arm, other, holds in _arms(second):
            if self._same_arm(first.next, arm) and self._same_arm(first.jump, other):
                choice = ast.IfExp(test, first.arg, second.arg if holds else opposite(second.arg))
                return node.become("TEST", choice, arm, other)
        return False

    def _join_tests(self, node: Node) -> bool:
        for inner, shared, holds in _arms(node):
            if not _is_only(inner, "TEST") or inner.region is not node.region or inner is node:
                continue
            if any(_is_later_assertion(arm, node) for arm in inner.successors()):
                continue
            for onward, other, inner_holds in _arms(inner):
                if self._same_arm(other, shared):
                    right = inner.arg if inner_holds == holds else opposite(inner.arg)
                    arms = (onward, other) if holds else (other, onward)
                    return node.become("TEST", boolean(not holds, node.arg, right), *arms)
        return False

    def _same(self, first: Node, second: Node) -> bool:
        if first is second:
            return True
        return first.op == second.op and self.comparison.same_from(first.origin, second.origin)

    def _same_arm(self, first: Node, second: Node) -> bool:
        is_copy = first.origin.line == second.origin.line or _is_bare_exit(first)
        return (self.across_lines or is_copy) and self._same(first, second)


def _is_only(node: Node | None, op: str) -> bool:
    """Tell whether `node` has this operation, and just one way in."""
    return node is not None and node.op == op and node.uses == 1


def _arms(test: Node) -> list[tuple[Node, Node, bool]]:
    """Give each arm, with the other one and the outcome that leads to the first."""
    return [(test.next, test.jump, True), (test.jump, test.next, False)]


def _is_bare_exit(node: Node) -> bool:
    """The compiler copies an exit that has no line of its own, and lends each copy a line."""
    step = node.origin
    while step.op in ("POP", "POP_EXCEPT"):
        step = step.next
    return step.op == "RERAISE" or (step.op, step.arg, step.next and step.next.op) == _RETURN_NONE


_RETURN_NONE = ("CONST", None, "RETURN")


def _is_later_assertion(arm: Node, test: Node) -> bool:
    """Under -O a reader drops an `assert`, and must not drop an earlier condition with it."""
    step = arm.origin
    return (step.op, step.arg) == ("BUILTIN", "AssertionError") and test.origin.line < step.line


def _call_wrapper(node: Node, values: list[Any], swap: Node) -> bool:
    """The defaults of a generic function come first, and are swapped under its wrapper."""
    if len(values) != 2:
        return False
    if is_wrapper(values[1]) and swap.next.op == "CALL":
        return node.become("EXPR", ast.Call(values[1], values[:1], []), swap.next.next)
    found = ahead(swap.next, "EXPR", "SWAP", "CALL")
    if found and is_wrapper(found[0].arg):
        return node.become("EXPR", ast.Call(found[0].arg, values, []), found[2].next)
    return False


def _unpack(node: Node) -> bool:
    star = node.arg & 0xFF if node.op == "UNPACK_EX" else None
    count = node.arg if star is None else star + 1 + (node.arg >> 8)
    targets: list[Any] = []
    following = node.next
    while len(targets) < count:
        target = _target_of(following)
        if target is None or following.uses != 1:
            return False
        targets.append(ast.Starred(target, LOAD) if len(targets) == star else target)
        following = following.next
    return node.become("TARGET", ast.Tuple(targets, LOAD), following)


def _target_of(node: Node) -> Any:
    """Give the target of a store, even one dropped because the next store repeats it."""
    while node.op == "POP" and node.next.op in ("POP", "TARGET"):
        node = node.next
    return node.arg if ahead(node, "TARGET") else None
