"""Digests of all that a class reaches, which give it an id and tell when it has changed.

A digest must not depend on where the save began, and many classes may reach each other.
So each strongly connected group is digested once, after the groups that it refers to.
"""

from __future__ import annotations

import marshal
from types import FunctionType

from xxhash import xxh3_128, xxh3_128_digest

from .._kinds.functions import prepare_if_bare
from .._kinds.lookup import families
from .._kinds.steps import FLAT, weigh
from .._kinds.storage import ATOMS
from .._policy.by_value import ValuePlan
from .._policy.engine import is_definition
from .._policy.imports import ImportPlan
from .._rebuild.identity import identify
from .._types import Any
from .session import is_tracked_variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session

_MARSHAL_VERSION = 2


class _Node:
    __slots__ = ("edges", "index", "is_tracked", "local", "low", "obj", "pending")

    index: int
    low: int

    def __init__(self, obj: object, local: bytes, edges: list[Any], is_tracked: bool) -> None:
        self.obj, self.local, self.edges, self.is_tracked = obj, local, edges, is_tracked
        self.pending = iter(edges)


class Stamps:
    def __init__(self) -> None:
        self._digests: dict[int, bytes] = {}
        self._stamps: dict[int, tuple[bytes, bytes]] = {}
        self._alive: list[object] = []
        # The ids of classes that hold only constants and bare methods.
        self.self_contained: set[int] = set()

    def of(self, session: Session, obj: object) -> tuple[bytes, bytes]:
        """The id of a class or type variable, and the digest of its present state."""
        if id(obj) not in self._stamps:
            self._visit(session, obj)
        return self._stamps[id(obj)]

    def _visit(self, session: Session, root: object) -> None:
        digests = self._digests
        first = _expand(session, root)
        if not first.edges:
            self._settle_alone(first)
            return
        first.index = first.low = 0
        path, stack, unsettled = [first], [first], {id(root): first}
        while path:
            node = path[-1]
            for child in node.pending:
                if id(child) in digests:
                    continue
                if id(child) in unsettled:
                    node.low = min(node.low, unsettled[id(child)].index)
                    continue
                self._alive.append(child)
                new = _expand(session, child)
                if not new.edges:
                    self._settle_alone(new)
                    continue
                new.index = new.low = len(stack)
                unsettled[id(child)] = new
                path.append(new)
                stack.append(new)
                break
            else:
                path.pop()
                if node.low < node.index:
                    path[-1].low = min(path[-1].low, node.low)
                else:
                    self._settle(stack[node.index :], unsettled)
                    del stack[node.index :]

    def _settle_alone(self, node: _Node) -> None:
        self._record(node, node.local)
        if node.is_tracked:
            self.self_contained.add(id(node.obj))

    def _record(self, node: _Node, digest: bytes) -> None:
        if node.is_tracked:
            identifier = identify(node.obj, digest)
            self._stamps[id(node.obj)] = identifier, digest
            digest += identifier
        self._digests[id(node.obj)] = digest

    def _settle(self, group: list[_Node], unsettled: dict[int, _Node]) -> None:
        digests = self._digests
        own = [
            xxh3_128_digest(
                node.local
                + b"".join([digests.get(id(e)) or unsettled[id(e)].local for e in node.edges])
            )
            for node in group
        ]
        together = xxh3_128_digest(b"".join(sorted(own)))
        for node, each in zip(group, own, strict=True):
            self._record(node, xxh3_128_digest(each + together))
            del unsettled[id(node.obj)]


def _expand(session: Session, obj: Any) -> _Node:
    kind = type(obj)
    if kind is FunctionType and (record := session.usual_record(obj)):
        return _of_parts(session, obj, record.checksum, session.contents(obj), False)
    if session.is_script_class(obj):
        return _of_class(session, obj)
    if is_definition(obj):
        plan = session.choose(obj).plan
        if type(plan) is ImportPlan:
            return _Node(obj, _digest(plan.args), [], False)
        if type(plan) is not ValuePlan:
            return _of_data(session, obj, (plan.rebuild, plan.args))
        if issubclass(kind, type):
            return _of_class(session, obj)
        checksum = plan.record and plan.record.checksum
        return _of_parts(session, obj, checksum, session.contents(obj), False)
    if is_tracked_variable(session, obj):
        names = kind.__name__, obj.__name__, obj.__module__
        return _of_parts(session, obj, names, families.hints.variable_options(obj), True)
    if (kind is tuple or kind is dict or kind is list) and weigh(obj) == FLAT:
        try:
            return _Node(obj, _digest(obj), [], False)
        except ValueError:
            pass  # It holds a built-in function.
    return _of_data(session, obj, obj)


def _of_class(session: Session, cls: type) -> _Node:
    node = _of_parts(session, cls, (cls.__name__, cls.__qualname__), session.contents(cls), True)
    if type(cls) is not type or cls.__base__ is not object or len(cls.__bases__) > 1:
        node.edges += type(cls), *cls.__bases__
    return node


def _of_parts(
    session: Session, obj: object, heading: object, parts: dict[str, Any], is_tracked: bool
) -> _Node:
    atoms: list[Any] = [heading, *parts]
    edges = []
    for value in parts.values():
        kind = type(value)
        if kind is FunctionType:
            checksum = prepare_if_bare(session, value)
            if checksum is not None:
                atoms.append([checksum])
                continue
        elif id(kind) in ATOMS or (kind is tuple and ATOMS.issuperset(map(id, map(type, value)))):
            atoms.append(value)
            continue
        atoms.append(...)
        edges.append(value)
    return _Node(obj, _digest(atoms), edges, is_tracked)


def _of_data(session: Session, obj: object, data: object) -> _Node:
    hasher = xxh3_128()
    edges = session.digest_data(data, hasher)
    return _Node(obj, hasher.digest(), edges, False)


def _digest(plain: Any) -> bytes:
    return xxh3_128_digest(marshal.dumps(plain, _MARSHAL_VERSION))
