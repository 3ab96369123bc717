"""Fold the code of each pattern into one PATTERN node, by running it on stand-ins for values.

A PATTERN goes to `next` on a match and to `jump` if there is none.
"""

from __future__ import annotations

import ast
from typing import Any, NamedTuple

from .limits import Budget, Unrecoverable
from .nodes import Node, ahead, past, postorder
from .operators import RULES, arity

_NAME_OPS = ("ATTR", "LOAD_FROM_DICT_OR_DEREF", "LOAD_FROM_DICT_OR_GLOBALS")
_VALUE_OPS = ("CONST", "LOAD", "LOAD_LOCALS", "BUILD_TUPLE", *_NAME_OPS)


class Pattern(NamedTuple):
    tree: ast.pattern
    keeps_subject: bool  # on failure, for the next case
    awaits_guard: bool  # on success too, since the guard may still fail


class _Slot:
    """A value being matched, and what has been asked of it."""

    def __init__(self, parent: Any = None) -> None:
        self.parent = parent
        self.kind = ""
        self.detail: Any = None
        self.name: str | None = None
        self.copies: list[_Slot] = []  # the alternatives of `|`, or the left side of `as`
        self.items: dict[int, _Slot] = {}  # negative indexes count from the end
        self.star: _Slot | None = None  # `*rest` or `**rest`
        self.twin: _Slot | None = None  # what the first alternative binds in this one's place


class _Length(NamedTuple):
    of: _Slot


def fold_patterns(entry: Node, budget: Budget) -> None:
    folded: set[Node] = set()
    for node in reversed(postorder(entry)):
        if node not in folded and _starts_pattern(node):
            run = _Run(budget)
            run.fold(node)
            folded.update(run.stacks)


def _starts_pattern(node: Node) -> bool:
    first = node
    while (first.op, first.arg) == ("COPY", 1):
        first = first.next
    if first.op in ("MATCH_SEQUENCE", "MATCH_MAPPING"):
        return True
    if first.op not in ("CONST", "LOAD", "LOAD_LOCALS"):
        return False
    user = past(first.next, *_NAME_OPS)
    is_value = first is not node and ahead(user, "COMPARE", "BRANCH")
    return bool(is_value or ahead(user, "CONST", "MATCH_CLASS"))


class _Run:
    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self.subject = _Slot()
        self.stacks: dict[Node, list[Any]] = {}
        self.failures: list[tuple[Node, list[Any]]] = []

    def fold(self, start: Node) -> None:
        stack: list[Any] = [self.subject]
        success, failure = self._follow(start, stack), None
        keeps = self._is_kept()
        for node, left in self.failures:
            while len(left) > keeps and node.op == "POP":
                node, left = node.next, left[:-1]
            if len(left) == keeps:
                failure = node
            elif node not in self.stacks:
                self._follow(node, left)
        pattern = Pattern(_tree(self.subject), keeps, bool(stack))
        start.op, start.arg, start.next, start.jump = "PATTERN", pattern, success, failure

    def _is_kept(self) -> bool:
        return bool(self.subject.copies) and not self.subject.kind and self.subject.name is None

    def _follow(self, node: Node, stack: list[Any]) -> Node:
        while stack:
            self.budget.spend()
            if node in self.stacks:
                for slot, first in zip(stack, self.stacks[node], strict=True):
                    if slot is not first:
                        slot.twin = first
                break
            if stack == [self.subject] and self._is_kept() and node.op not in ("POP", "STORE"):
                break
            self.stacks[node] = list(stack)
            node = (
                self._move(node, stack) or self._take_apart(node, stack) or self._test(node, stack)
            )
        return node

    def _move(self, node: Node, stack: list[Any]) -> Any:
        if node.op in _VALUE_OPS:
            operands = [stack.pop() for _ in range(arity(node.op, node.arg))]
            stack.append(RULES[node.op][1](node.arg, *reversed(operands)))
        elif node.op == "COPY":
            stack.append(_Slot(stack[-1]))
            stack[-2].copies.append(stack[-1])
        elif node.op == "SWAP":
            stack[-1], stack[-node.arg] = stack[-node.arg], stack[-1]
        elif node.op == "STORE":
            stack.pop().name = node.arg[1]
        elif node.op == "POP":
            stack.pop()
        elif node.op == "GET_LEN":
            stack.append(_Length(stack[-1]))
        elif node.op == "BINARY":
            stack[-2:] = [ast.Constant(-stack[-1].value)]
        else:
            return None
        return node.next

    def _take_apart(self, node: Node, stack: list[Any]) -> Any:
        if node.op == "SUBSCR":
            index, item = stack.pop().value, stack[-1]
            item.parent.copies.remove(item)
            item.parent.items[index] = item
        elif node.op in ("UNPACK_SEQUENCE", "UNPACK_EX"):
            stack += reversed(_unpack(stack.pop(), node))
        elif node.op == "COPY_DICT_WITHOUT_KEYS":
            stack[-1] = stack[-2].star = _Slot()
        elif found := ahead(node, "BUILD_MAP", "SWAP", "DICT_UPDATE", "UNPACK_SEQUENCE"):
            stack[-2].star = _Slot()
            stack[-2:] = [stack[-2].star]
            node = found[-1]
            for _ in range(3 * node.arg):
                node = node.next
        else:
            return None
        return node.next

    def _test(self, node: Node, stack: list[Any]) -> Node:
        if node.op == "COMPARE":
            value, slot = stack.pop(), stack.pop()
            if not isinstance(slot, _Length):
                slot.kind, slot.detail = "value", value_pattern(node.arg, value)
            elif slot.of.kind == "sequence":
                slot.of.detail = value.value, node.arg == "=="
        elif node.op == "MATCH_SEQUENCE":
            stack[-1].kind, stack[-1].detail = "sequence", (0, False)
        elif node.op == "MATCH_MAPPING":
            stack[-1].kind, stack[-1].detail = "mapping", []
        elif node.op == "MATCH_KEYS":
            stack[-2].detail = stack[-1].elts
            stack.append(_parts_of(stack[-2]))
        elif node.op == "MATCH_CLASS":
            names, kind, slot = stack.pop(), stack.pop(), stack.pop()
            slot.kind, slot.detail = "class", (kind, node.arg, [each.value for each in names.elts])
            stack.append(_parts_of(slot))
        else:
            raise Unrecoverable(f"an unusual pattern at line {node.origin.line}")
        success, failure = node.next.next, node.next.jump
        if found := ahead(node.next, "COPY", "CONST", "COMPARE", "BRANCH"):
            success, failure = found[-1].jump, found[-1].next
        self.failures.append((failure, list(stack)))
        following: Node = success
        return following


def _parts_of(whole: _Slot) -> _Slot:
    """Stand in for the tuple of attributes or values that the interpreter extracts."""
    parts = _Slot()
    parts.items = whole.items
    return parts


def _unpack(whole: _Slot, node: Node) -> list[_Slot]:
    before, after = (node.arg & 0xFF, node.arg >> 8) if node.op == "UNPACK_EX" else (node.arg, 0)
    whole.items.update({index: _Slot() for index in range(-after, before)})
    middle = []
    if node.op == "UNPACK_EX":
        whole.star = _Slot()
        middle.append(whole.star)
    return [*map(whole.items.__getitem__, range(before)), *middle] + [
        whole.items[index] for index in range(-after, 0)
    ]


def value_pattern(symbol: str, value: Any) -> ast.pattern:
    return ast.MatchSingleton(value.value) if symbol == "is" else ast.MatchValue(value)


def _name(slot: _Slot | None) -> str | None:
    return (slot.name or _name(slot.twin)) if slot else None


def _tree(slot: _Slot | None) -> ast.pattern:
    inner: ast.pattern | None = _unnamed_tree(slot) if slot else None
    return inner if inner and not _name(slot) else ast.MatchAs(inner, _name(slot))


def _unnamed_tree(slot: _Slot) -> Any:
    def items(start: int, stop: int) -> list[ast.pattern]:
        return [_tree(slot.items.get(index)) for index in range(start, stop)]

    if slot.kind == "sequence":
        size, is_exact = slot.detail
        if is_exact:
            return ast.MatchSequence(items(0, size))
        after = -min([0, *slot.items])
        star = ast.MatchStar(_name(slot.star))
        return ast.MatchSequence([*items(0, size - after), star, *items(-after, 0)])
    if slot.kind == "mapping":
        return ast.MatchMapping(slot.detail, items(0, len(slot.detail)), _name(slot.star))
    if slot.kind == "class":
        kind, count, names = slot.detail
        return ast.MatchClass(kind, items(0, count), names, items(count, count + len(names)))
    if len(slot.copies) > 1:
        return ast.MatchOr([_tree(copy) for copy in slot.copies])
    return _tree(slot.copies[0]) if slot.copies else slot.detail
