"""Find which point of the tree an offset in the bytecode is, and how control got there.

The tree is compiled again with a line of its own for each node. That probe is walked in step with
the live code, so the line of the matching instruction names the node.
"""

from __future__ import annotations

import ast
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import suppress
from types import CodeType
from typing import Any, NamedTuple

from ..._python.versions import HAS
from ..numbering import numbered_nodes, place
from ..recover.alignment import Pairing, line_labels
from ..recover.flow import Reader, Step, simplified
from ..recover.limits import Exhausted, Unrecoverable
from ..scaffold import compile_node
from ..source import Source
from ..syntax import walk
from ..templates import template
from .layout import Layout, Slot
from .scopes import ENTER, EXIT, NEXT, Point, Scope, Unsupported, clone

_PAUSING = ("YIELD_VALUE", "YIELD_FROM")
_OPENING = ("GET_AWAITABLE", "GET_ANEXT", "GET_YIELD_FROM_ITER", "GET_ITER")
_LEAVING = (ast.Return, ast.Break, ast.Continue)
_RAISING = ast.Raise()
_NO_MATCH = "its bytecode does not match its source where it is paused"


class Site(NamedTuple):
    """One place in the bytecode. It has several levels inside an inlined comprehension."""

    levels: list[tuple[Scope, Point, list[Slot]]]
    depth: int
    # For each level, the variables that its own start puts in new cells.
    cells: list[tuple[str, ...]]


class _Pairing(Pairing):
    def _same_effect(self, ours: Any, theirs: Any) -> bool:
        # The order of `a, b = 0, 0` depends on whether they share a line.
        return bool(ours.effect()[:-1] == theirs.effect()[:-1])

    def _same_operation(self, left: Step, right: Step) -> bool:
        # Inner code has frames of its own.
        return type(left.arg) is type(right.arg) is CodeType or super()._same_operation(left, right)


def sites_of(
    code: CodeType, tree: Any, source: Source, rewrite: Callable[[Any], None] | None = None
) -> Sites:
    """`tree` compiles to `code` in the scope that `source` describes, once `rewrite` has run."""
    root = clone(tree)
    for node in walk(root):
        _add_marks(node)
    labels = line_labels(numbered_nodes(root))
    place(root, labels, 1)
    scope = Scope(root, source.class_name)
    probe = compile_node(root, source, source.filename, rewrite)
    return Sites(code, probe, scope, {label: node for node, label in labels.items()})


def _add_marks(node: Any) -> None:
    """A `pass` on a line of its own leaves a NOP, which shows that control went by."""

    def marked(block: list[Any], **mark: Any) -> list[Any]:
        (statement,) = template("pass", node)
        vars(statement).update(mark)
        return [*block, statement]

    if getattr(node, "finalbody", None):
        last = "orelse" if node.orelse else "body"
        for owner, field in [(node, last), *((each, "body") for each in node.handlers)]:
            setattr(owner, field, marked(getattr(owner, field), completes=True))
        node.finalbody = marked([], starts=node) + marked(node.finalbody, ends=node)
    elif type(node) is ast.AsyncWith:
        node.body = marked(node.body, completes=True)


class Sites:
    """The places at which one code object can pause. It holds no reference to that code."""

    def __init__(self, code: CodeType, probe: CodeType, scope: Scope, nodes: dict[int, Any]):
        self.scope, self._probe, self._nodes = scope, probe, nodes
        self._known: dict[int, Site] = {}
        self._inner: dict[Any, Sites] = {}
        try:
            live, made = Reader(code), Reader(probe)
        except Unrecoverable:
            raise Unsupported(_NO_MATCH) from None
        self._depths, self._raws = live.depths, {raw.offset: raw for raw in made.raws}
        self._before = _ways_into(made.heads[0])
        pairing = _Pairing(None)
        with suppress(Exhausted):
            # Code that differs further on has the same past, so the verdict is no matter.
            pairing.same_from(simplified(live), simplified(made))
        self._partners = {ours.offset: theirs.offset for ours, theirs in reversed(pairing.pairs)}
        reachable = [raw for raw in live.raws if raw.offset in live.depths]
        self._pauses = {raw.offset for raw in reachable if raw.opname in _PAUSING}
        self._start = next((r.offset for r in reachable if r.opname == "RETURN_GENERATOR"), -1)
        self._owners = {
            offset: nodes.get(line or 0)
            for start, end, line in probe.co_lines()
            for offset in range(start, end, 2)
        }
        self._operations: dict[Any, list[tuple[str, Any]]] = defaultdict(list)
        for raw in made.raws:
            self._operations[self._owners.get(raw.offset)].append((raw.opname, raw.argval))

    @property
    def offsets(self) -> list[int]:
        """The pausing instructions that control can reach."""
        return sorted(self._pauses.intersection(self._partners))

    def depth_before_start(self, last: int) -> int | None:
        """For a frame whose `f_lasti` is `last`: its stack's depth, or None if it has started."""
        return self._depths.get(self._start, 0) if last <= self._start + 2 * (last >= 0) else None

    def at(self, last: int) -> Site:
        """Versions differ on whether `f_lasti` is the pausing instruction, or one beside it."""
        offset = next((each for each in (last, last - 2, last + 2) if each in self._pauses), -1)
        if offset not in self._known:
            if offset not in self._partners:
                raise Unsupported(_NO_MATCH)
            self._known[offset] = self._find(self._partners[offset], self._depths[offset] - 1)
        return self._known[offset]

    def inside(self, comprehension: Any, code: CodeType) -> Sites:
        """For the code of a comprehension that is not inlined."""
        if comprehension not in self._inner:
            (probe,) = {
                each
                for each in self._probe.co_consts
                if type(each) is CodeType and self._nodes[each.co_firstlineno] is comprehension
            }
            scope = self.scope.inner[comprehension]
            self._inner[comprehension] = Sites(code, probe, scope, self._nodes)
        return self._inner[comprehension]

    def _find(self, offset: int, depth: int) -> Site:
        route = self._route_to(offset)
        role, delegates = self._role(route)
        causes, pending = self._causes(route)
        owner = self._owners[offset]
        # Innermost first. A line may not tell two `async for` apart, but their depths do.
        for chain in reversed(list(_chains(self.scope))):
            point = chain[-1][1]
            written = getattr(point.node, "written_as", point.node)
            if point.role != role or not (owner in walk(written) if role else _is_at(point, owner)):
                continue
            for inlines_calls in (True, False):
                layout = Layout(
                    self._operations.__getitem__, {**causes, point.node: pending}, inlines_calls
                )
                levels = layout.of_chain(chain, delegates)
                if sum(slot.width for level in levels for slot in level[2]) == depth:
                    done = [self._operations[scope.node] for scope, _ in chain]
                    cells = [tuple(name for op, name in each if op == "MAKE_CELL") for each in done]
                    return Site(levels, depth, cells)
        raise Unsupported(_NO_MATCH)

    def _route_to(self, offset: int) -> list[Step]:
        """Any way there will do: a `finally` block has a copy for each way into it."""
        route = [next(s for s in self._before if s.offset == offset and s.op != "CATCH")]
        while (step := self._before[route[-1]]) is not None:
            route.append(step)
        return route[::-1]

    def _role(self, route: list[Step]) -> tuple[str, bool]:
        """What the instruction at the end of `route` waits for, and whether it delegates."""
        raws = [self._raws[step.offset] for step in route[-12:]]
        # On 3.11 a SEND that has finished jumps on, and in `yield (yield from x)` to a pause.
        is_sending = raws[-2].opname == "SEND" and route[-2].next is route[-1]
        if raws[-1].opname != "YIELD_FROM" and not is_sending:
            return "", False
        index = max(index for index, raw in enumerate(raws) if raw.opname in _OPENING)
        if raws[index].opname != "GET_AWAITABLE":
            return NEXT if raws[index].opname == "GET_ANEXT" else "", True
        if raws[index].arg is not None:
            return ("", ENTER, EXIT)[raws[index].arg or 0], True
        if type(self._owners[raws[-1].offset]) is not ast.AsyncWith:
            return "", True
        return ENTER if raws[index - 1].opname == "BEFORE_ASYNC_WITH" else EXIT, True

    def _causes(self, route: list[Step]) -> tuple[dict[Any, Any], Any]:
        """The statement, if any, that led into each `finally`; and the one that is under way."""
        causes: dict[Any, Any] = {}
        pending = None
        for step in route:
            node: Any = _RAISING if step.op == "CATCH" else self._owners.get(step.offset)
            if node is _RAISING or isinstance(node, _LEAVING):
                pending = node
            elif hasattr(node, "completes"):
                pending = None
            elif hasattr(node, "starts"):
                causes[node.starts] = pending
            elif hasattr(node, "ends"):
                pending = causes.get(node.ends)
        return causes, pending


def _ways_into(first: Step) -> dict[Step, Step | None]:
    """For each step, the one before it on a shortest way from `first`."""
    before: dict[Step, Step | None] = {first: None}
    reached = [first]
    for step in reached:
        for following in (step.next, step.jump, step.handler):
            if following is not None and following not in before:
                before[following] = step
                reached.append(following)
    return before


def _chains(scope: Scope) -> Iterator[list[tuple[Scope, Point]]]:
    for point in scope.points:
        if point.node in scope.inner and HAS["inlined comprehensions"]:
            yield from ([(scope, point), *rest] for rest in _chains(scope.inner[point.node]))
        else:
            yield [(scope, point)]


def _is_at(point: Point, owner: Any) -> bool:
    # A generator expression's `yield` is on the line of the whole, or of its item.
    return owner is point.node or (
        hasattr(point.node, "written_as") and type(owner) is not ast.Await
    )
