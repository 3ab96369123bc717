"""Digests of all that a class reaches, which give it an id and tell when it has changed.

A digest must not depend on where the save began, and many classes may reach each other.
So each strongly connected group is digested once, after the groups that it refers to.
"""

from __future__ import annotations

import marshal
from collections import Counter
from types import FunctionType

from xxhash import xxh3_128_digest

from .._code.records import describe_code
from .._kinds.functions import bare_record
from .._kinds.lookup import families, kind_of
from .._kinds.storage import ATOMS, HOOKS
from .._policy.by_value import ValuePlan
from .._policy.engine import is_definition
from .._policy.imports import ImportPlan
from .._rebuild import identity as identities
from .._types import Any
from .session import is_tracked_variable

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session

_MARSHAL_VERSION = 2
# Data this small and shallow is read here, so that a large thing inside it is digested apart.
_SMALL, _SHALLOW, _LONG_TEXT = 32, 3, 1 << 14
_NO_SPACES: frozenset[int] = frozenset()


class Node:
    """A definition or a datum. Once it is settled, the fields below cover all that it reaches."""

    __slots__ = (
        *("addresses", "digest", "edges", "has_data", "index", "is_tracked", "local", "low"),
        *("obj", "pending", "spaces", "uses_variables", "variables"),
    )

    index: int
    low: int
    digest: bytes

    def __init__(self, obj: Any, local: bytes, edges: list[Any], addresses: int = 0) -> None:
        self.obj, self.local, self.edges, self.pending = obj, local, edges, iter(edges)
        # Tells equal objects apart, such as two sentinels. It means nothing in another process.
        self.addresses = addresses
        # The ids of globals dicts, and whether any variable holds more than a definition.
        self.spaces, self.has_data = _NO_SPACES, False
        # Its own globals, and cells as "^name", if it is a function or a module.
        self.variables: dict[str, Any] = {}
        # It may use variables that have no value yet, or that it only assigns.
        self.uses_variables = self.is_tracked = False


class _Whole:
    """Data that is digested as one pickle, whatever its size."""

    __slots__ = ("data",)

    def __init__(self, data: object) -> None:
        self.data = data


class Stamps:
    """What one save has digested. All its passes share this."""

    def __init__(self) -> None:
        self.nodes: dict[int, Node] = {}
        # The bytes of data, and the methods that are nothing but their code.
        self.size = 0
        self.bare: dict[int, Any] = {}
        self._wholes: dict[int, _Whole] = {}
        self._new: list[Node] = []

    def of(self, session: Session, obj: object) -> Node:
        if id(obj) not in self.nodes:
            self._visit(session, obj)
        return self.nodes[id(obj)]

    def take_new(self) -> list[Node]:
        """The nodes with variables or ids that were settled since the last call."""
        new, self._new = self._new, []
        return new

    def of_variable(self, value: object) -> tuple[bytes, int]:
        """The digest and addresses of what a variable of a settled node holds."""
        node = self.nodes.get(id(value))
        if node is not None:
            return node.digest[:8], hash((node.addresses, _address(value)))
        record = self.bare.get(id(value))
        return (record.checksum if record else _digest(value)[:8]), 0

    def _visit(self, session: Session, root: object) -> None:
        nodes = self.nodes
        first = self._expand(session, root)
        first.index = first.low = 0
        path, stack, unsettled = [first], [first], {id(root): first}
        while path:
            node = path[-1]
            for child in node.pending:
                if id(child) in nodes:
                    continue
                if id(child) in unsettled:
                    node.low = min(node.low, unsettled[id(child)].index)
                    continue
                new = unsettled[id(child)] = self._expand(session, child)
                new.index = new.low = len(stack)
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

    def _settle(self, group: list[Node], unsettled: dict[int, Node]) -> None:
        nodes, addresses, has_data, spaces = self.nodes, 0, False, _NO_SPACES
        for node in group:
            below = [nodes[id(each)] for each in node.edges if id(each) in nodes]
            if below:
                node.local = xxh3_128_digest(b"".join([node.local, *map(_reference, below)]))
            addresses += hash((node.addresses, *[each.addresses for each in below]))
            for each in (node, *below):
                has_data = has_data or each.has_data
                if not each.spaces <= spaces:
                    spaces = spaces | each.spaces if spaces else each.spaces
        is_alone = len(group) == 1 and len(below) == len(group[0].edges)
        for node in group if is_alone else _digest_cycle(group, unsettled):
            node.digest = node.local
            node.addresses, node.has_data, node.spaces = addresses, has_data, spaces
            nodes[id(node.obj)] = unsettled.pop(id(node.obj))
            if node.is_tracked:
                with identities.lock:
                    identity = identities.identify(node.obj, node.digest)
                    identity.history.note_saved(node.digest, addresses, identity.distance)
            if node.is_tracked or node.uses_variables:
                self._new.append(node)

    def _expand(self, session: Session, obj: Any) -> Node:
        kind = type(obj)
        if kind is FunctionType and (record := session.usual_record(obj)):
            return self._of_user(session, obj, record.checksum, obj.__globals__)
        if kind is _Whole:
            return self._of_pickle(session, obj, obj.data)
        if session.is_script_class(obj):
            return self._of_class(session, obj)
        if is_definition(obj):
            plan = session.choose(obj).plan
            if type(plan) is ImportPlan:
                return Node(obj, _digest(plan.args), [])
            if type(plan) is not ValuePlan:
                return self._of_pickle(session, obj, (plan.rebuild, plan.args))
            if issubclass(kind, type):
                return self._of_class(session, obj)
            space = obj.__globals__ if kind is FunctionType else getattr(obj, "__dict__", {})
            return self._of_user(session, obj, plan.record and plan.record.checksum, space)
        if is_tracked_variable(session, obj):
            names = kind.__name__, obj.__name__, obj.__module__
            node = self._of_parts(session, obj, names, families.hints.variable_options(obj))
            node.is_tracked = True
            return node
        edges: list[Any] = []
        met: dict[int, int] = {}
        plain = self._flatten(session, obj, edges, met, _SHALLOW)
        # The containers among them may have been made for this save alone.
        instances = tuple(key for key, place in met.items() if place < 0)
        return Node(obj, _digest(plain), edges, hash(instances))

    def _of_class(self, session: Session, cls: type) -> Node:
        node = self._of_parts(session, cls, (cls.__name__, cls.__qualname__), session.contents(cls))
        if type(cls) is not type or cls.__base__ is not object or len(cls.__bases__) > 1:
            node.edges += type(cls), *cls.__bases__
        node.is_tracked = True
        return node

    def _of_user(self, session: Session, obj: Any, heading: object, space: object) -> Node:
        """A function or a module."""
        parts = session.contents(obj)
        node = self._of_parts(session, obj, heading, parts)
        node.variables = {k: v for k, v in parts.items() if k[:1] != "." and k != "^__class__"}
        has_others = type(obj) is FunctionType and _has_other_variables(obj)
        if node.variables or has_others:
            node.uses_variables, node.spaces = True, frozenset((id(space),))
            node.has_data = has_others or not all(map(is_definition, node.variables.values()))
            node.addresses = hash((node.addresses, *map(id, getattr(obj, "__closure__", ()) or ())))
        return node

    def _of_parts(self, session: Session, obj: Any, heading: object, parts: dict[str, Any]) -> Node:
        atoms: list[Any] = [heading, *parts]
        edges: list[Any] = []
        addresses = []
        places: dict[int, int] = {}
        for key, value in parts.items():
            kind = type(value)
            if kind is FunctionType:
                record = self.bare.get(id(value)) or bare_record(session, value)
                if record is not None:
                    self.bare[id(value)] = record
                    atoms.append([record.checksum])
                    continue
            elif _is_atom(value) or (
                kind is tuple and len(value) <= _SMALL and all(map(_is_atom, value))
            ):
                atoms.append(value)
                continue
            # Which parts are one object counts too, as in `MODE is FAST`.
            atoms.append({places.setdefault(id(value), len(edges)): None})
            edges.append(value)
            if key[:1] not in ".<":
                addresses.append(_address(value))
        return Node(obj, _digest(atoms), edges, hash(tuple(addresses)))

    def _flatten(
        self, session: Session, obj: Any, edges: list[Any], met: dict[int, int], depth: int
    ) -> Any:
        """Data as atoms and lists; the rest goes in `edges`. In `met`, an instance is negative."""
        if _is_atom(obj):
            return obj
        if id(obj) in met and type(obj) is not tuple:
            return {met[id(obj)]: None}
        if is_definition(obj):
            edges.append(obj)
            return ...
        kind, parts = type(obj), _small_parts(session, obj) if depth else None
        is_container = kind is tuple or kind is list or kind is dict
        if parts is None:
            if depth < _SHALLOW and is_tracked_variable(session, obj):
                edges.append(obj)
            else:
                edges.append(self._wholes.setdefault(id(obj), _Whole(obj)))
            return ...
        met[id(obj)] = len(met) if is_container else ~len(met)
        return [kind.__name__, *[self._flatten(session, p, edges, met, depth - 1) for p in parts]]

    def _of_pickle(self, session: Session, obj: object, data: object) -> Node:
        digest, size, edges, markers = session.digest_data(data)
        self.size += size
        return Node(obj, digest, edges, hash(tuple(markers)))


def _has_other_variables(function: FunctionType) -> bool:
    """Whether it assigns a global, or has a cell that is empty."""
    if describe_code(function.__code__, function).written:
        return True
    cells = function.__closure__
    return cells is not None and len(families.variables.closure_of(function)) < len(cells)


def _small_parts(session: Session, obj: Any) -> Any:
    """All that is saved of a small container, a wrapped method, or an instance with no hooks."""
    kind = type(obj)
    if session.is_named(obj):
        return None
    if kind is tuple or kind is list:
        return tuple(obj) if len(obj) <= _SMALL else None
    if kind is dict:
        is_data = len(obj) <= _SMALL and "__builtins__" not in obj
        return [part for pair in obj.copy().items() for part in pair] if is_data else None
    if kind is property:
        return obj.fget, obj.fset, obj.fdel, obj.__doc__
    if kind is staticmethod or kind is classmethod:
        return obj.__func__, *(v for k, v in vars(obj).items() if k[:2] != "__")
    is_plain = session.is_script_class(kind) and kind.__mro__[1] is object and kind.__dictoffset__
    if is_plain and HOOKS.isdisjoint(vars(kind)) and "__slots__" not in vars(kind):
        state = object.__getattribute__(obj, "__dict__")
        if len(state) <= _SMALL and kind_of(kind) is families.instances.INSTANCE:
            return kind, *[part for pair in state.copy().items() for part in pair]
    return None


def _digest_cycle(group: list[Node], unsettled: dict[int, Node]) -> list[Node]:
    """Number the members by a walk from one that is like no other, and digest how they link."""
    counts = Counter([node.local for node in group])
    order = [min(group, key=lambda node: (counts[node.local], node.local))]
    numbers = {id(order[0].obj): 0}
    links: list[Any] = []
    for node in order:
        links.append(node.local)
        for key in map(id, node.edges):
            if key in unsettled and key not in numbers:
                numbers[key] = len(order)
                order.append(unsettled[key])
            links.append(numbers.get(key))
    together = _digest(links)
    for number, node in enumerate(order):
        node.local = xxh3_128_digest(together + b"%d" % number)
    return order


def _reference(node: Node) -> bytes:
    identity = identities.identity_of(node.obj) if node.is_tracked else None
    return node.digest + identity.id if identity else node.digest


def _address(value: object) -> int:
    """0 for what may be made anew for each save, or is as good as any equal one."""
    kind = type(value)
    return 0 if kind is tuple or id(kind) in ATOMS or kind.__name__ == "Step" else id(value)


def _is_atom(value: Any) -> bool:
    kind = type(value)
    return len(value) < _LONG_TEXT if kind is str or kind is bytes else id(kind) in ATOMS


def _digest(plain: Any) -> bytes:
    return xxh3_128_digest(marshal.dumps(plain, _MARSHAL_VERSION))
