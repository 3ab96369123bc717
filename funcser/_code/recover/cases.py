"""Gather the cases of a match statement, once its patterns and guards are single nodes."""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from .compare import Comparison
from .nodes import Node, ahead
from .operators import opposite
from .patterns import Pattern, value_pattern


class Case(NamedTuple):
    pattern: ast.pattern
    guard: ast.expr | None
    body: Node


class Match(NamedTuple):
    cases: list[Case]
    otherwise: Node | None


def read_match(node: Any, comparison: Comparison) -> Match | None:
    """Read from the node that finds the subject on the stack."""
    cases: list[Case] = []
    while node is not None:
        comparison.budget.spend()
        if node.op == "POP":
            return _after_dropping(cases, node.next, comparison)
        found = _pattern(node)
        if found is None:
            return None
        pattern, body, node = found
        if not pattern.keeps_subject:
            return Match([*cases, _last_case(pattern.tree, body, node)], node)
        guard = None
        if pattern.awaits_guard and body.op == "TEST":
            holds = body.jump is node or (body.next is not node and _comes_first(body))
            guard = body.arg if holds else opposite(body.arg)
            body, node = (body.next, body.jump) if holds else (body.jump, body.next)
        if pattern.awaits_guard and body.op != "POP":
            return None
        cases.append(Case(pattern.tree, guard, body.next if pattern.awaits_guard else body))
    return Match(cases, None)


def _comes_first(test: Node) -> bool:
    """Tell whether the true arm of a guard is the body of its case."""
    if (test.next.op == "POP") != (test.jump.op == "POP"):
        return bool(test.next.op == "POP")
    return bool(test.next.origin.offset < test.jump.origin.offset)


def _pattern(node: Node) -> tuple[Pattern, Any, Any] | None:
    """Give a pattern, and where its success and its failure lead."""
    if node.op == "PATTERN":
        return node.arg, node.next, node.jump
    if found := ahead(node, "EXPR", "COMPARE", "BRANCH"):
        tree = value_pattern(found[1].arg, node.arg)
        return Pattern(tree, False, False), found[2].next, found[2].jump
    if node.op == "TEST":
        return Pattern(ast.MatchAs(None, None), True, True), node, None
    taker = node.next if node.op == "COPY" else node
    if taker.op == "POP" or (taker.op == "TARGET" and isinstance(taker.arg, ast.Name)):
        tree = ast.MatchAs(None, taker.arg and taker.arg.id)
        return Pattern(tree, taker is not node, taker is not node), taker.next, None
    return None


def _last_case(pattern: ast.pattern, body: Node, otherwise: Node | None) -> Case:
    if body.op == "TEST" and body.uses == 1 and otherwise in (body.next, body.jump):
        holds = body.jump is otherwise
        guard = body.arg if holds else opposite(body.arg)
        return Case(pattern, guard, body.next if holds else body.jump)
    return Case(pattern, None, body)


def _after_dropping(cases: list[Case], otherwise: Node, comparison: Comparison) -> Match:
    """The subject outlived the cases: the last were alternatives of one, or a wildcard follows."""
    body = cases[-1].body
    count = 0
    for case in reversed(cases):
        if case.guard or not comparison.same_from(case.body.origin, body.origin):
            break
        count += 1
    if count > 1:
        either = ast.MatchOr([case.pattern for case in cases[-count:]])
        return Match([*cases[:-count], _last_case(either, body, otherwise)], otherwise)
    anything = ast.MatchAs(None, None)
    if otherwise.op == "TEST":
        return Match([*cases, Case(anything, otherwise.arg, otherwise.next)], otherwise.jump)
    return Match([*cases, Case(anything, ast.Constant(True), otherwise)], None)
