"""Visit all that a save would write, knowing the path to each object. Nothing is written."""

from __future__ import annotations

import builtins
import pickle
from collections.abc import Callable, Iterator
from types import FunctionType, ModuleType
from typing import Any

from .._kinds.lookup import kind_of
from .._kinds.storage import ATOMS, CONTAINERS
from .._policy.by_value import ValuePlan, is_native
from .._policy.engine import Choice, is_definition
from .._policy.imports import ImportPlan
from .._policy.locating import home_of, namespace_of
from .._python import reachable
from .._python.frames import Tolerate, raise_if_interruption
from .._rebuild.names import lookup
from .._wire import MODULE as WIRE
from . import labels
from .depth import EndlessError
from .iterative import reduce_value
from .labels import Children
from .session import Session
from .writing import WritingSession, named_containers

# A longer path keeps this many steps at each end.
_PATH_END = 30
_LONG_TEXT = 64
# Levels of objects that only reducers made, after which the walk takes them for endless.
_MOST_MADE = 5000


class Visit:
    """An object, at the first place where the walk met it.

    `label` is the step from its parent, and empty for a part that only a reducer knows.
    `size` is about the bytes that it takes, apart from the objects visited under it.
    """

    __slots__ = (
        *("choice", "depth", "error", "label", "obj", "parent", "refusals", "size"),
        *("_head", "_steps", "_above"),
    )

    def __init__(self, obj: Any, label: str, parent: Visit | None) -> None:
        self.obj, self.label, self.parent = obj, label, parent
        self.choice: Choice | None = None
        self.error: Exception | None = None
        self.refusals: dict[str, str] = {}
        self.size = 0
        self.depth: int = parent.depth + 1 if parent else 0
        self._above: Visit | None = parent if parent is None or parent.label else parent._above
        self._steps: int = parent._steps + bool(label) if parent else 0
        # None stands for itself: a cycle would keep the object alive until the collector runs.
        self._head: Visit | None = None
        if parent and self._steps > _PATH_END:
            self._head = parent._head or parent

    @property
    def path(self) -> str:
        """Such as `Model.forcing -> closure 'log' -> .connection`."""
        hidden = self._steps - 2 * _PATH_END
        if hidden <= 0:
            root, *steps = self._labels(None, self._steps + 1)
        else:
            root, *steps = (self._head or self)._labels(None, _PATH_END + 1)
            steps += [f"({hidden} more steps)", *self._labels(None, _PATH_END)]
        return labels.joined(steps, root)

    def path_from(self, ancestor: Visit) -> str:
        steps = self._labels(ancestor, _PATH_END)
        hidden = self._steps - ancestor._steps - len(steps)
        return labels.joined([f"({hidden} more steps)", *steps] if hidden else steps)

    def _labels(self, ancestor: Visit | None, most: int) -> list[str]:
        found: list[str] = []
        visit: Visit | None = self
        floor = ancestor._steps if ancestor else -1
        while visit is not None and visit._steps > floor and len(found) < most:
            if visit.label:
                found.append(visit.label)
            visit = visit._above
        return found[::-1]


class TrialSession(WritingSession):
    is_sent = False

    def stamp(self, obj: object) -> tuple[bytes, bytes]:
        return b"", b""  # Looking at a definition must not fix its id.


class LookingSession(TrialSession):
    """For reducing objects one by one, with no stream to put in order."""

    def introduce(self, obj: object) -> Any:
        return self.reduce(obj)

    def holds(self, obj: object) -> bool:
        return True  # The object counts the same, whether or not it would be kept alive.


def walk(
    root: object, like: Session, skip: Callable[[Any], object] | None = None
) -> Iterator[Visit]:
    """Depth first, each object once, as the save `like` would meet them.

    Numbers and short strings count as part of their holder.
    """
    session = like.beside(LookingSession, root)
    session.named_containers = named_containers(session)
    skip = skip or like.intercept
    chains, seen, unlabelled = _Chains(root), {}, set()
    stack = [Visit(root, root_label(root), None)]
    while stack:
        visit = stack.pop()
        key = id(visit.obj)
        # A name that a reducer called for is visited again where the user's object holds it.
        if key in seen and not (visit.label and key in unlabelled):
            continue
        seen[key] = visit.obj
        unlabelled.discard(key)
        if skip is not None and skip(visit.obj):
            continue
        if visit.depth >= _MOST_MADE and (origin := chains.endless_from(visit)):
            yield _cut_off(origin, stack)
            continue
        children = _examine(session, visit)
        if not visit.label and visit.choice and type(visit.choice.plan) is ImportPlan:
            unlabelled.add(key)
        stack += reversed(_visits(visit, children))
        yield visit


def root_label(root: Any) -> str:
    kind = type(root)
    if kind is FunctionType or issubclass(kind, type):
        return str(root.__name__) or kind.__name__
    if issubclass(kind, ModuleType):
        return str(namespace_of(root).get("__name__")) or kind.__name__
    return kind.__name__ or "object"


class _Chains:
    """Tells a deep graph from reducers that go on making objects, sooner than a writer can."""

    def __init__(self, root: object) -> None:
        self._root = root
        self._stored: dict[int, object] = {}
        self._origins: dict[Visit, Visit] = {}

    def endless_from(self, visit: Visit) -> Visit | None:
        """The last object on the way to `visit` that is really stored, if it is far above."""
        self._stored = self._stored or reachable([self._root])
        origin = visit
        while id(origin.obj) not in self._stored and origin.parent is not None:
            origin = self._origins.get(origin, origin.parent)
        if origin is not visit:
            self._origins[visit] = origin
        return origin if visit.depth - origin.depth >= _MOST_MADE else None


def _cut_off(origin: Visit, stack: list[Visit]) -> Visit:
    while stack and stack[-1].depth > origin.depth:
        stack.pop()
    blamed = Visit(origin.obj, origin.label, origin.parent)
    blamed.error = EndlessError(origin.obj)
    return blamed


def _visits(parent: Visit, children: Children) -> list[Visit]:
    visits = []
    for label, child in children:
        kind = type(child)
        if id(kind) not in ATOMS:
            visits.append(Visit(child, labels.spelled(label), parent))
        elif kind is not str and kind is not bytes:
            parent.size += 2 + child.bit_length() // 8 if kind is int else 9 if kind is float else 1
        elif len(child) < _LONG_TEXT:
            parent.size += len(child) + 3
        else:
            visits.append(Visit(child, labels.spelled(label), parent))
    return visits


def _examine(session: LookingSession, visit: Visit) -> Children:
    obj = visit.obj
    try:
        return _children(session, visit)
    except RecursionError:
        visit.error = EndlessError(obj)
    except Exception as error:
        raise_if_interruption(error)
        visit.error = error
        if not is_definition(obj):
            visit.refusals = session.engine.refusals_for(obj)
    # What a refused definition holds may have problems of its own.
    with Tolerate():
        if is_definition(obj) and not is_native(obj) and "source" in session.engine.context.order:
            return labels.of_definition(obj, session.contents(obj))
    return ()


def _children(session: LookingSession, visit: Visit) -> Children:
    obj = visit.obj
    kind = type(obj)
    if id(kind) in ATOMS or kind is pickle.PickleBuffer:
        visit.size = _bulk(obj)
        return ()
    is_container = id(kind) in CONTAINERS or kind is bytearray
    is_named = id(obj) in session.named_containers if is_container else session.is_named(obj)
    if is_definition(obj) or is_named:
        if kind is FunctionType and obj.__module__ == WIRE:
            return ()
        visit.choice = session.choose_or_none(obj)
        if visit.choice is not None:
            plan = visit.choice.plan
            if type(plan) is not ValuePlan:
                return [("", part) for part in plan.args]
            if is_definition(obj):
                return labels.of_definition(obj, session.contents(obj))
    if obj is vars(builtins) or kind is bytearray:
        visit.size = len(obj)
        return ()
    return labels.of_container(obj) if is_container else _reduced_children(session, visit)


def _bulk(obj: Any) -> int:
    if type(obj) is pickle.PickleBuffer:
        return obj.raw().nbytes
    return len(obj) if type(obj) is str or type(obj) is bytes else 0


def _reduced_children(session: LookingSession, visit: Visit) -> Children:
    obj = visit.obj
    value = reduce_value(obj, session.reduce, session)
    if isinstance(value, str):
        pickle.dumps(obj, session.protocol)  # Raises if the name does not lead back to it.
        visit.choice = Choice("import", ImportPlan(home_of(obj, value) or "builtins", value), {})
        return ()
    if value[0] is lookup:
        visit.choice = Choice("import", ImportPlan(*value[1]), {})
        return ()
    edges = kind_of(type(obj), session.dispatch_table).children(session, obj)
    if edges is not None:
        return [(labels.of_edge(edge), edge[2]) for edge in edges]
    return labels.of_instance(obj, value)
