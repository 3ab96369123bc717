"""Write the variables that classes reach so that a reader can join them with those that it has.

Each such globals dict and cell has an id, and the stream lists them before the first one is used.
A function that no class reaches keeps globals of its own, unless code rebinds one that both use.
"""

from __future__ import annotations

import marshal
from collections.abc import Iterator
from types import CellType, FunctionType, ModuleType

from xxhash import xxh3_64_digest

from .. import _wire
from .._code.records import CodeInfo, describe_code, infos
from .._kinds.kind import Reduce, Reduction
from .._kinds.steps import Step
from .._kinds.storage import ATOMS, has_own_hash
from .._policy.engine import is_definition
from .._rebuild import identity as identities
from .._rebuild.arrival import arrival, class_ticket, shared_holder, shared_module
from .._rebuild.identity import History, Identity, Scope
from .._types import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session
    from .stamps import Node, Stamps


# Each pass can only add to what is listed, unless a hook makes new functions each time.
_MOST_PASSES = 8


class _Listed:
    """A globals dict or cell as this save lists it."""

    def __init__(self, holder: Any, scope: Scope, index: int, space: _Listed | None) -> None:
        self.holder, self.scope, self.index = holder, scope, index
        # For a cell, the globals of a function that uses it, whose run it follows.
        self.space = space or self
        # By name: the first digest, the version, and the present digest.
        self.marks: dict[str, tuple[bytes | None, int, bytes]] = {}
        # The names that the classes' code rebinds; None if it may rebind any.
        self.written: set[str] | None = set()
        # Whether every function uses this dict, and whether it is a module's that is saved too.
        self.is_whole = self.is_module = False


class SharedState:
    """What all passes of one save know of the variables that its classes reach."""

    def __init__(self, signs: bool) -> None:
        self._signs = signs
        self._listed: dict[int, _Listed] = {}
        self._reached: set[int] = set()
        # Globals that are saved as data or restored into a given dict, and so cannot be joined.
        self._apart: set[int] = set()
        self._size = self.passes = 0
        self.start_pass()

    def start_pass(self) -> None:
        self._arrival: Step | None = None
        self._manifest: tuple[Any, ...] = ()
        self._steps: dict[int, Step] = {}
        self._tickets: dict[int, Step] = {}
        # The ids of the functions that this pass wrote with the globals of the classes.
        self._written: set[int] = set()

    # What the classes reach

    def _add(self, stamps: Stamps, root: Identity) -> None:
        """Take note of what the stamps have found since the last call."""
        nodes, self._size = stamps.take_new(), stamps.size
        with identities.lock:
            for node in nodes:
                if node.uses_variables:
                    self._add_user(stamps, node, root)
            for node in nodes:
                if node.is_tracked:
                    self._add_class(node)

    def _add_user(self, stamps: Stamps, node: Node, root: Identity) -> None:
        user, cells = node.obj, {}
        is_function = type(user) is FunctionType
        space = self._list(user.__globals__ if is_function else vars(user), user, root, None)
        if is_function:
            info = describe_code(user.__code__, user)
            self._reached.add(id(user))
            if space.written is not None:
                space.written.update(info.written)
            if info.reaches_globals:
                space.written = None
            for name, cell in zip(user.__code__.co_freevars, user.__closure__ or (), strict=True):
                if name != "__class__":
                    cells["^" + name] = self._list(cell, user, root, space)
        else:
            space.is_whole = space.is_module = True
        for key, value in node.variables.items():
            listed, name = (cells[key], "") if key in cells else (space, key)
            if name not in listed.marks:
                self._mark(listed, name, *stamps.of_variable(value))

    def _list(self, holder: Any, user: object, root: Identity, space: _Listed | None) -> _Listed:
        listed = self._listed.get(id(holder))
        if listed is None:
            scope = identities.scopes.get(id(holder))
            if scope is None:
                identifier = identities.unused_id(xxh3_64_digest(root.id))
                scope = identities.enlist(Scope(holder, identifier, 0))
            listed = self._listed[id(holder)] = _Listed(holder, scope, len(self._listed), space)
        listed.scope.add_user(user)
        return listed

    def _mark(self, listed: _Listed, name: str, digest: bytes, addresses: int) -> None:
        scope = listed.scope
        history = scope.histories.setdefault(name, History())
        history.note_saved(digest, addresses, scope.distance)
        listed.marks[name] = history.first, history.version, digest
        if history.version and not scope.distance:
            listed.space.scope.is_signed = True

    def _add_class(self, node: Node) -> None:
        identity = identities.identify(node.obj, node.digest)
        if identity.distance:
            return
        spaces = [self._listed[key] for key in node.spaces if key in self._listed]
        identity.spaces = {each.scope.id: each.scope for each in spaces if node.has_data}
        for listed in spaces:
            # Another run's class of this name has other code, so its variables are not these.
            name = f"class {getattr(node.obj, '__qualname__', '')}"
            if name not in listed.marks and listed.holder.get("__name__") == node.obj.__module__:
                known = listed.scope.histories.get(name)
                self._mark(listed, name, (known and known.saved) or identity.id[:8], 0)
            if identity.history.version:
                listed.scope.is_signed = True

    # What stands in the stream

    @property
    def arrival(self) -> Step:
        """Loads as the object that decides which of the values are taken."""
        if self._arrival is None:
            self._manifest = self._present_manifest()
            packed = marshal.dumps(self._manifest, 2) if self._manifest else None
            self._arrival = Step(arrival, (packed, self._size))
        return self._arrival

    def _present_manifest(self) -> tuple[Any, ...]:
        return tuple(
            None
            if id(each.space.holder) in self._apart
            else (each.scope.id, self._run_of(each.scope, each.space.scope.is_signed))
            + (each.scope.distance, dict(each.marks), each.is_whole, each.is_module)
            for each in self._listed.values()
        )

    def _run_of(self, entry: Identity | Scope, is_signed: bool) -> bytes | None:
        return entry.run if is_signed or entry.is_signed or self._signs else None

    def ticket(self, stamps: Stamps, node: Node) -> Step:
        """What `new_class` takes in place of an id."""
        if id(node.obj) not in self._tickets:
            identity = identities.identify(node.obj, node.digest)
            self._add(stamps, identity)
            spaces = [self._listed[key] for key in node.spaces if node.has_data]
            is_signed = identity.history.version > 0 or any(s.scope.is_signed for s in spaces)
            self._tickets[id(node.obj)] = Step(
                class_ticket,
                (self.arrival, identity.id, self._run_of(identity, is_signed), identity.distance)
                + (identity.history.version, node.digest, *sorted(s.index for s in spaces)),
            )
        return self._tickets[id(node.obj)]

    def _find(self, holder: object) -> _Listed | None:
        listed = self._listed.get(id(holder))
        return None if listed is None or id(listed.space.holder) in self._apart else listed

    def _step(self, listed: _Listed, blank: object) -> Step:
        if id(listed.holder) not in self._steps:
            self._steps[id(listed.holder)] = Step(
                shared_holder, (self.arrival, listed.index, blank)
            )
        return self._steps[id(listed.holder)]

    def namespace(self, session: Session, function: FunctionType) -> Step | None:
        """What stands for the function's globals, if they are those of the classes."""
        space, key = function.__globals__, id(function)
        listed = self._find(space)
        is_bare = session.stamps is not None and key in session.stamps.bare
        if listed is None or not (listed.is_whole or is_bare or key in self._reached):
            return None
        self._written.add(key)
        blank = session.own_shell(space) if listed.is_module else session.namespace(space)
        return self._step(listed, blank)

    def module(self, space: dict[str, Any], shell: object) -> Step | None:
        """What stands for a module, if classes use its globals."""
        listed = self._find(space)
        if listed is None or not listed.is_module:
            return None
        self._written.add(id(space))
        return Step(shared_module, (self.arrival, listed.index, self._step(listed, shell)))

    def cell(self, cell: CellType) -> Step | None:
        listed = self._find(cell)
        return self._step(listed, None) if listed else None

    def fills(self, obj: Any) -> bool:
        """Whether a function or a module has variables that are those of the classes."""
        if type(obj) is not FunctionType:
            return issubclass(type(obj), ModuleType) and id(vars(obj)) in self._written
        return id(obj) in self._written or any(map(self._find, obj.__closure__ or ()))

    def is_stale(self, session: Session) -> bool:
        """Whether the pass has learnt something too late, so that it must be written again."""
        if not self._listed:
            return False
        self._apart |= session.spaces_as_data
        is_stale = any(key in self._listed for key in session.owners if self._is_joined(key))
        for key in filter(self._is_joined, session.module_spaces - self._written):
            is_stale = self._listed[key].is_whole = self._listed[key].is_module = True
        for function in session.functions:
            listed = self._find(function.__globals__)
            info = infos.get(id(function.__code__))
            if listed and info in session.sent and id(function) not in self._written:
                if session.sent[info][1] is None or not info.uses_outer_names:
                    is_stale = is_stale or id(function) in self._reached
                    continue
                listed.is_whole = listed.is_whole or _rebinds_either(info, listed)
                is_stale = is_stale or listed.is_whole or id(function) in self._reached
        self.passes += 1
        is_outdated = self._arrival is not None and self._manifest != self._present_manifest()
        return (is_stale or is_outdated) and self.passes < _MOST_PASSES

    def _is_joined(self, key: int) -> bool:
        return key in self._listed and self._find(self._listed[key].holder) is not None

    def hand_on(self, session: Session) -> None:
        """Have a later dump of the same pickler use the dicts and cells that this one did."""
        for key, step in self._steps.items():
            holder = self._listed[key].holder
            if type(holder) is CellType:
                session.owners[key] = step
            else:
                session.namespaces[key] = holder, step, session.namespaces[key][2]

    def is_used(self) -> bool:
        return self._arrival is not None


def _rebinds_either(info: CodeInfo, listed: _Listed) -> bool:
    """Whether a function and the classes would each miss an assignment that the other makes."""
    if listed.written is None or info.reaches_globals:
        return True
    # A name that is not bound yet has no mark.
    return bool(info.written) or not listed.written.isdisjoint(info.globals)


def last_step(session: Session) -> Step | None:
    """What joins the loaded object with what the reader's classes hold, if they may hold any."""
    shared = session.shared
    private = tuple(_private_spaces(session)) if identities.scopes else ()
    arguments = session.root, private, *session.compared.values()
    if shared is not None and shared.is_used():
        return Step(_wire.settle, (shared.arrival, *arguments))
    return Step(_wire.settle, (None, *arguments)) if private else None


def _private_spaces(session: Session) -> Iterator[tuple[bytes, bytes | None, Any]]:
    """Globals that hold a sentinel or the like, which a class of an earlier save reaches too."""
    done, markers = set(), session.compared
    for info, (space, _, _) in session.sent.items():
        scope = identities.scopes.get(id(space))
        if scope is not None and id(space) not in done:
            values = [space.get(name) for name in info.globals if name in scope.histories]
            if any(_is_known_by_identity(each) or id(each) in markers for each in values):
                done.add(id(space))
                run = scope.run if scope.is_signed or session.signs else None
                yield scope.id, run, session.namespace(space)


def _is_known_by_identity(value: object) -> bool:
    kind = type(value)
    is_instance = id(kind) not in ATOMS and not is_definition(value)
    return is_instance and kind.__hash__ is object.__hash__


def joining_before_hooks(usual: Reduce, cls: type) -> Reduce:
    """A `__setstate__` or a constructor may compare what it is given with a sentinel."""
    has_state_hook = hasattr(cls, "__setstate__") and not has_own_hash(cls)

    def reduce(session: Session, obj: Any) -> Reduction:
        value = usual(session, obj)
        if session.is_assembling:
            return value
        if value is NotImplemented:
            value = session.own_reduction(obj)
        if type(value) is not tuple or len(value) < 2 or type(value[1]) is not tuple:
            return value
        makers = value[0], getattr(value[0], "__self__", None), *value[1][:1]
        if any(each is cls for each in makers):
            session.stamp(cls)
        node = session.stamps and session.stamps.nodes.get(id(cls))
        if not (node and node.has_data and session.ticket(cls) and (shared := session.shared)):
            return value

        def join(part: object) -> object:
            is_plain = id(type(part)) in ATOMS or issubclass(type(part), type)
            return part if is_plain else Step(_wire.joined, (shared.arrival, part))

        is_keywords = getattr(value[0], "__name__", "") == "__newobj_ex__"
        arguments = value[1] if is_keywords else tuple(map(join, value[1]))
        state = map(join, value[2:3]) if has_state_hook else value[2:3]
        return value[0], arguments, *state, *value[3:]

    return reduce
