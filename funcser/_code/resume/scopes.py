"""The tree of a generator's code as statements, and the points at which it can pause.

Each node has a key, in its `tag`, the same on every Python. Payloads name points and values by
these keys, so they are part of the format. A node that stands for another has the same key.
"""

from __future__ import annotations

import ast
from collections.abc import Iterator
from typing import Any, NamedTuple

from ..._python.versions import MINOR
from ..dialects import translate
from ..numbering import lines_of, numbered_nodes, place
from ..source import Source
from ..syntax import children, parse_definition, walk
from ..templates import COMPREHENSIONS, expression, template

# What a statement may be waiting for, besides an expression of its own.
NEXT, ENTER, EXIT = "next", "enter", "exit"
# The variables of a comprehension that no program names: its result so far, and its first iterator.
ITEMS, GIVEN = "_funcser_items", "_funcser_iterator"

FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_OWN_FRAMES = (*FUNCTIONS, ast.ClassDef, ast.GeneratorExp)
_PAUSES = (ast.Yield, ast.YieldFrom, ast.Await)


class Unsupported(Exception):
    """The message says why a generator cannot be saved where it is paused."""


def tree_of(source: Source) -> Any:
    """Give the definition as this Python compiles it, with keys, and one manager to a `with`."""
    root = parse_definition(source)
    nodes = numbered_nodes(root)
    if source.lines:
        place(root, lines_of(root, source), source.first_line)
    for number, node in enumerate(nodes):
        node.tag = str(number)
    for node in nodes:
        if type(node) in (ast.Dict, ast.Call):  # A run of pairs is named after its last value.
            values = node.values if type(node) is ast.Dict else [k.value for k in node.keywords]
            for index, value in enumerate(values):
                vars(value)["tag"] = key_of(value) or f"{node.tag}.{index}"
        elif isinstance(node, (ast.With, ast.AsyncWith)):
            _split(node)
    if source.minor != MINOR:
        translate(root, source)
    return root


def _split(node: Any) -> None:
    while len(node.items) > 1:
        key = f"{node.tag}.{len(node.items) - 1}"
        node.body = [changed(node, items=[node.items.pop()], tag=key)]


def key_of(node: Any, role: str = "") -> str | None:
    """The key of a node's value, or of another value that belongs to the node."""
    key: str | None = getattr(node, "tag", None)
    return f"{key.partition(' ')[0]} {role}" if key and role else key


def changed(node: Any, cls: Any = None, /, **fields: Any) -> Any:
    made = ast.AST.__new__(cls or type(node))
    vars(made).update(vars(node), **fields)
    return made


def clone(node: Any) -> Any:
    if type(node) is list:
        return [clone(item) for item in node]
    if not isinstance(node, ast.AST):
        return node
    return changed(node, **{name: clone(getattr(node, name, None)) for name in node._fields})


def own_children(node: Any) -> list[Any]:
    """The parts of a node that are evaluated in the frame that holds it."""
    if isinstance(node, (*COMPREHENSIONS, ast.GeneratorExp)):
        return [node.generators[0]]
    if type(node) is ast.comprehension:
        return [node.iter]
    if type(node) in _OWN_FRAMES:
        body = node.body if type(node.body) is list else [node.body]
        return [child for child in children(node) if child not in body]
    return list(children(node))


class Point(NamedTuple):
    node: Any
    role: str = ""

    @property
    def name(self) -> str:
        return key_of(self.node, self.role)  # type: ignore[return-value]

    @property
    def is_comprehension(self) -> bool:
        """Whether the pause is further in, in a comprehension that counts as a frame of its own."""
        return isinstance(self.node, COMPREHENSIONS) or hasattr(self.node, "awaits_comprehension")


class Scope:
    """A def, a lambda or a comprehension, as the statements that it runs."""

    def __init__(self, node: Any, class_name: str) -> None:
        self.node, self.class_name = node, class_name
        self.body = _statements(node)
        self.parents: dict[Any, Any] = dict.fromkeys(self.body)
        self.nodes: list[Any] = []  # Those of its own frame, each before its parts.
        pending = self.body[::-1]
        while pending:
            self.nodes.append(parent := pending.pop())
            parts = own_children(parent)
            self.parents.update(dict.fromkeys(parts, parent))
            pending += reversed(parts)
        # The comprehensions that can pause.
        self.inner = {
            each: Scope(each, class_name)
            for each in self.nodes
            if isinstance(each, COMPREHENSIONS) and any(map(_is_asynchronous, walk(each)))
        }
        self.points = [point for each in self.nodes for point in self._points_at(each)]
        self.globals, self.nonlocals = (
            {self.mangled(name) for each in self.nodes if type(each) is sort for name in each.names}
            for sort in (ast.Global, ast.Nonlocal)
        )
        self.parameters = [self.mangled(name) for name in _parameters(node)]
        # In order of first appearance, so that a variant's text is the same in every run.
        self.variables = [
            name
            for name in dict.fromkeys([*self.parameters, *map(self.mangled, self._bound())])
            if name not in self.globals and name not in self.nonlocals
        ]
        # Those that an inner function may share. Compilers differ on what else is kept in a cell.
        inner = [each for part in self.body for each in walk(part) if isinstance(each, _OWN_FRAMES)]
        self.captured = self.names_in(*inner).intersection(self.variables)

    def _points_at(self, node: Any) -> list[Point]:
        if isinstance(node, _PAUSES) or (node in self.inner and self.inner[node].points):
            return [Point(node)]
        if type(node) is ast.AsyncWith:
            return [Point(node, ENTER), Point(node, EXIT)]
        return [Point(node, NEXT)] if type(node) is ast.AsyncFor else []

    def _bound(self) -> Iterator[str]:
        assigned = [each.target for each in self.assignments()]
        if isinstance(self.node, FUNCTIONS):
            yield from (each.id for each in assigned)
        elif isinstance(self.node, COMPREHENSIONS):
            yield ITEMS
        for node in self.nodes:
            if type(node) is ast.Name and type(node.ctx) is not ast.Load and node not in assigned:
                yield node.id
            elif type(node) is ast.alias:
                yield node.asname or node.name.partition(".")[0]
            elif isinstance(node, (ast.stmt, ast.excepthandler, ast.pattern)):
                name = getattr(node, "name", getattr(node, "rest", None))
                yield from [name] if type(name) is str else []

    def assignments(self) -> list[Any]:
        """The `:=` that bind in the nearest function, even from inside a comprehension."""
        found = list(self.body)
        for node in found:
            found += own_children(node) if isinstance(node, _OWN_FRAMES[:-1]) else children(node)
        return [node for node in found if type(node) is ast.NamedExpr]

    def names_in(self, *roots: Any) -> set[str]:
        found: set[str] = set()
        for node in (each for root in roots for each in walk(root)):
            if type(node) is ast.Name or type(node) is ast.Nonlocal:
                found.update(map(self.mangled, getattr(node, "names", None) or [node.id]))  # type: ignore[union-attr]
        return found

    def mangled(self, name: str) -> str:
        is_private = self.class_name.strip("_") and name[:2] == "__" and name[-2:] != "__"
        return f"_{self.class_name.lstrip('_')}{name}" if is_private else name

    def comprehension(self, key: str) -> Scope:
        return next(inner for node, inner in self.inner.items() if key_of(node) == key)

    def path_to(self, node: Any) -> list[Any]:
        """From a statement of the body down to `node`."""
        path = [node]
        while (parent := self.parents[path[-1]]) is not None:
            path.append(parent)
        return path[::-1]


def _is_asynchronous(node: Any) -> bool:
    return type(node) is ast.Await or bool(getattr(node, "is_async", False))


def _parameters(node: Any) -> list[str]:
    if not isinstance(node, FUNCTIONS):
        return [GIVEN]
    given = node.args
    every = [*given.posonlyargs, *given.args, *given.kwonlyargs, given.vararg, given.kwarg]
    return [each.arg for each in every if each]


def _statements(node: Any) -> list[Any]:
    if type(node) is ast.Lambda:
        return template("return VALUE", node.body, VALUE=node.body)
    if isinstance(node, FUNCTIONS):
        return node.body  # type: ignore[return-value]
    body = _innermost(node)
    for index, clause in reversed(list(enumerate(node.generators))):
        for test in reversed(clause.ifs):
            body = template("if TEST: BODY", test, TEST=test, BODY=body)
        items = clause.iter if index else expression(GIVEN, clause.iter)
        (loop,) = template("for X in ITEMS: BODY", node, X=clause.target, ITEMS=items, BODY=body)
        sort = ast.AsyncFor if clause.is_async else ast.For
        body = [changed(loop, sort, tag=f"{key_of(node)}.{index}", written_as=node)]
    return body if type(node) is ast.GeneratorExp else [*body, *template(f"return {ITEMS}", node)]


def _innermost(node: Any) -> list[Any]:
    """What a comprehension does with each item. Its value is evaluated on an empty stack."""
    parts = [node.key, node.value] if type(node) is ast.DictComp else [node.elt]
    if parts[-1] is None or type(parts[0]) is ast.Starred:
        raise Unsupported("it can pause in a comprehension that unpacks its items")
    if type(node) is ast.GeneratorExp:
        pause = changed(expression("(yield X)", parts[0], X=parts[0]), tag=key_of(node))
        return template("(PAUSE)", parts[0], PAUSE=changed(pause, written_as=node))
    pair = changed(expression("()", node), elts=parts)
    action = {ast.ListComp: ".append(X[0])", ast.SetComp: ".add(X[0])"}.get(
        type(node), "[X[0]] = X[1]"
    )
    return template(
        f"X = PAIR\n{ITEMS}{action}\ndel X".replace("X", "_funcser_item"), node, PAIR=pair
    )


def is_literal(node: Any) -> bool:
    """Whether evaluating it again is harmless. Compilers differ on which of these they keep."""
    if type(node) is ast.Tuple:
        return type(node.ctx) is ast.Load and all(map(is_literal, node.elts))
    if type(node) is ast.BinOp:
        return is_literal(node.left) and is_literal(node.right)
    return is_literal(node.operand) if type(node) is ast.UnaryOp else type(node) is ast.Constant


def pending_targets(targets: list[Any], path: list[Any]) -> list[Any]:
    """The targets that are yet to be stored or deleted, starting with the one on `path`."""
    first, *later = targets[next(i for i, each in enumerate(targets) if each in path) :]
    first, *later = map(_unstarred, (first, *later))
    is_nested = type(first) in (ast.Tuple, ast.List)
    return [*(pending_targets(first.elts, path) if is_nested else [first]), *later]


def _unstarred(target: Any) -> Any:
    return target.value if type(target) is ast.Starred else target
