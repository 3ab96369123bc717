"""Turn objects into a graph in which only mutable things have an identity.

Equal immutable values become one vertex whether or not they were one object, so interning
and constant folding leave no trace.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable, Iterable, Sequence
from typing import Any

from xxhash import xxh3_128_digest

from .._code.digests import MARSHAL_VERSION, digest_of
from .._kinds.shapes import Shape
from .._kinds.storage import ATOMS
from .._pickler.depth import DepthGuard

_LONG = 200
_NUMBERS = frozenset(map(id, (type(None), bool, int, float, complex)))
_WORTH_SCANNING = 16


class Node:
    """A mutable object, or a value that holds one. `label` digests all but its `edges`."""

    __slots__ = ("edges", "label", "ordered")

    def __init__(self) -> None:
        self.label = b""
        self.edges: list[Node] = []
        self.ordered = True


# A value that holds nothing mutable is only its digest, in a tuple to tell it from bytes.
Vertex = Node | tuple[bytes]


class Graph:
    def __init__(self, shape_of: Callable[[Any], Shape]) -> None:
        self.nodes: list[Node] = []
        self._shape_of = shape_of
        self._vertices: dict[int, Vertex] = {}
        self._values: dict[tuple[bytes, object], Node] = {}
        # Objects that reducers made must outlive the walk, or their ids would be used again.
        self._alive: list[object] = []
        self._unfilled: list[tuple[Node, Shape, object, int]] = []
        self._guard = DepthGuard()

    def build(self, obj: object) -> Node:
        root = self._new_node()
        self._unfilled.append((root, Shape("root", (obj,)), obj, 0))
        while self._unfilled:
            node, shape, owner, depth = self._unfilled.pop()
            self._guard.check(depth // 2, owner)
            node.label, node.edges = _assemble(shape, self._resolve(shape, depth + 1))
            node.ordered = shape.ordered
        return root

    def link(self, groups: Iterable[list[tuple[object, object]]]) -> None:
        """Note that the objects of each group share something, and which part each has."""
        for group in groups:
            shared = self._new_node()
            for obj, part in group:
                node = self._vertices[id(obj)]
                assert isinstance(node, Node)
                node.edges.append(shared)
                node.label = digest_of((node.label, part))

    def _new_node(self) -> Node:
        self.nodes.append(node := Node())
        return node

    def _resolve(self, shape: Shape, depth: int) -> Sequence[Any]:
        """Each part as an atom or a vertex. Values are finished here; mutable objects later."""
        if _is_flat(shape.parts):
            return shape.parts
        vertices, open_values = self._vertices, set()
        stack: list[Any] = []
        owner: object = None
        remaining, done = iter(shape.parts), []
        while True:
            for part in remaining:
                kind = type(part)
                if id(kind) in _NUMBERS or ((kind is str or kind is bytes) and len(part) < _LONG):
                    done.append(part)
                elif (known := vertices.get(id(part))) is not None:
                    done.append(known)
                else:
                    inner = part if kind is Shape else self._describe(part)
                    self._alive.append(part)
                    if inner.mutable or id(part) in open_values:
                        done.append(self._postpone(part, inner, depth + len(stack)))
                        continue
                    open_values.add(id(part))
                    stack.append((owner, shape, remaining, done))
                    self._guard.check(len(stack) // 4, part)
                    owner, shape, remaining, done = part, inner, iter(inner.parts), []
                    if _is_flat(inner.parts):
                        remaining, done = iter(()), list(inner.parts)
                    break
            else:
                if not stack:
                    return done
                vertex = vertices.get(id(owner)) or self._value(shape, done)
                vertices[id(owner)] = vertex
                owner, shape, remaining, done = stack.pop()
                done.append(vertex)

    def _describe(self, obj: Any) -> Shape:
        if type(obj) is str:
            return Shape("str", (xxh3_128_digest(obj.encode(errors="surrogatepass")),))
        if type(obj) is bytes:
            return Shape("bytes", (xxh3_128_digest(obj),))
        return self._shape_of(obj)

    def _postpone(self, obj: object, shape: Shape, depth: int) -> Node:
        node = self._vertices[id(obj)] = self._new_node()
        self._unfilled.append((node, shape, obj, depth))
        return node

    def _value(self, shape: Shape, parts: Sequence[Any]) -> Vertex:
        label, edges = _assemble(shape, parts)
        if not edges:
            return (label,)
        key = label, tuple(edges) if shape.ordered else tuple(sorted(map(id, edges)))
        node = self._values.get(key)
        if node is None:
            node = self._values[key] = self._new_node()
            node.label, node.edges, node.ordered = label, edges, shape.ordered
        return node


def _is_flat(parts: Sequence[Any]) -> bool:
    """Whether these are all atoms that stand for themselves. Only a shortcut."""
    if len(parts) < _WORTH_SCANNING or id(type(parts[-1])) not in ATOMS:
        return False
    try:
        kinds = set(map(id, set(map(type, parts))))
    except TypeError:  # A metaclass can make its classes unhashable.
        return False
    return kinds <= _NUMBERS or (kinds == {id(str)} and max(map(len, parts)) < _LONG)


def _assemble(shape: Shape, parts: Sequence[Any]) -> tuple[bytes, list[Node]]:
    edges = []
    if Node in map(type, parts):
        edges = [part for part in parts if type(part) is Node]
        parts = [... if type(part) is Node else part for part in parts]
    if not shape.ordered:
        parts = sorted([marshal.dumps(part, MARSHAL_VERSION) for part in parts])
    return digest_of((shape.tag, parts if type(parts) is list else list(parts))), edges
