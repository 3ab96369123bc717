"""One load's dealings with the reader's classes: which it reuses, and which values it takes.

A load never writes into an object that it did not make. It rebinds variables and class attributes.
"""

from __future__ import annotations

import marshal
from collections.abc import Callable
from types import CellType, FunctionType, ModuleType

from .. import _wire
from .._python.runtime import has_threads
from .._types import Any
from .._wire import wire
from . import identity as identities
from .classes import assign, give_attributes
from .functions import cell_of, fill
from .identity import History, Identity, Scope
from .modules import fill_module
from .options import current_options, warn_at_load

ABSENT: Any = object()
# Each early join goes through the whole payload so far.
_FEW_CLASSES = 16
# A payload from before a run's first change has the same bytes as one from any other run.
_GOING_BACK = (
    "this payload is older than one that was loaded before, or is from another run of the script. "
    "Objects that were loaded before now behave as it says.",
    "To keep them apart, load with restore or with Policy(isolate=True).",
)


def value_in(holder: Any, name: str) -> Any:
    """What a globals dict, a cell or a class holds, or `ABSENT`."""
    if type(holder) is not CellType:
        return (vars(holder) if issubclass(type(holder), type) else holder).get(name, ABSENT)
    try:
        return holder.cell_contents
    except ValueError:
        return ABSENT


class Slot:
    """A variable or a class attribute: the payload's `value`, and the reader's `previous` one."""

    __slots__ = (
        *("holder", "name", "previous", "value"),
        *("is_changed", "is_other_version", "is_taken", "may_take"),
    )

    def __init__(self, holder: Any, name: str, value: object, may_take: bool) -> None:
        self.holder, self.name, self.value, self.may_take = holder, name, value, may_take
        self.previous = ABSENT
        # Whether it is to hold the payload's value, and whether that is as its sender changed it.
        self.is_taken = self.is_changed = False
        # Whether the process that made the variable changed it between the two values.
        self.is_other_version = False

    def put(self, value: object) -> None:
        if type(self.holder) is CellType:
            self.holder.cell_contents = value
        elif issubclass(type(self.holder), type):
            assign(self.holder, self.name, value)
        else:
            self.holder[self.name] = value


class Visit:
    """A globals dict or a cell that the payload's classes reach."""

    __slots__ = (
        "__weakref__",
        "distance",
        "holder",
        "is_known",
        "marks",
        "module",
        "scope",
        "slots",
    )

    def __init__(self, holder: Any, scope: Scope | None, distance: int, marks: Any) -> None:
        # Without a scope, the holder is a copy: the reader made these variables, and keeps them.
        self.holder, self.scope, self.distance, self.marks = holder, scope, distance, marks
        self.slots: dict[str, Slot] = {}
        self.module: ModuleType | None = None
        self.is_known = False


class Ticket:
    """A class of the payload, and the one that stands for it here."""

    def __init__(self, owner: Arrival, fields: tuple[Any, ...]) -> None:
        self.id, self.run, self.distance, self.version, self.stamp, *self.spaces = fields
        self._owner = owner
        self.cls: Any = None
        # Whether the reader had it whole, and if so, whether the sender's state replaced its own.
        self.is_known = self.is_changed = False
        self.may_take = self.is_home = self.is_own = False
        self.attributes: dict[str, Any] = {}
        self.previous: dict[str, Any] = {}

    def find_or_make(self, make: Callable[[], type]) -> Any:
        if self.cls is None:
            self._owner.admit(self, make)
        return self.cls


class Arrival:
    """Calling it gives a function, module, cell or class its parts."""

    def __init__(self, manifest: tuple[Any, ...], size: int) -> None:
        options = current_options()
        self._manifest, self._size = manifest, size
        self._is_isolated = bool(options.get("isolate"))
        self._is_relay = bool(options.get("relay"))
        # By id: the copies that a host has made of the payload's classes, which stand for them.
        self._twins: dict[bytes, type] = options.get("twins", {})
        # In a snapshot, the ids of the classes that must not be reused. Else None.
        self.renew: set[bytes] | None = options.get("renew")
        self._is_apart = self._is_isolated or self.renew is not None
        self.tickets: dict[int, Ticket] = {}
        self.visits: dict[int, Visit] = {}
        self._by_index: dict[int, Visit] = {}
        self._undecided: list[tuple[Visit, Slot]] = []
        self.has_met_known = False
        self.joiner: Any = None

    def __call__(self, target: Any, parts: Any) -> None:
        kind = type(target)
        with identities.lock:
            if kind is FunctionType:
                others = self._offer_all(target, target.__globals__, parts)
            elif kind is CellType:
                return self._offer(self.visits[id(target)], "", parts[0])
            elif issubclass(kind, type):
                return self._commit(self.tickets[id(target)], parts)
            else:
                space = object.__getattribute__(target, "__dict__")
                others = self._offer_all(target, space, parts)
                if self.visits[id(space)].is_known:
                    others.pop(".order", None)
        if others:
            (fill if kind is FunctionType else fill_module)(target, others)
        return None

    # Variables

    def holder(self, index: int, blank: Any) -> Any:
        identifier, run, distance, marks, is_whole, is_module = self._manifest[index]
        module, holder = (blank, vars(blank)) if type(blank) is ModuleType else (None, blank)
        with identities.lock:
            scope, known = self._find_scope(identifier, run, marks, is_module)
            if scope is not None and scope.distance:
                visit = Visit(known, scope, distance, marks)
                visit.module, visit.is_known = scope.module and scope.module(), True
            else:
                if holder is None:
                    holder = CellType()
                elif not (is_whole or self._is_apart):
                    holder = {k: holder[k] for k in ("__name__", "__package__") if k in holder}
                made = None if scope else self._enter(Scope(holder, identifier, distance + 1), run)
                visit = Visit(holder, made, distance, marks)
                visit.module = module
            if visit.scope is not None:
                visit.scope.add_user(visit)
                _note_class_names(visit.scope, marks)
                visit.scope.heard_from(run, distance - self._is_relay)
        self._by_index[index] = self.visits[id(visit.holder)] = visit
        return visit.holder

    def module(self, index: int) -> Any:
        visit = self._by_index[index]
        if visit.scope is not None:
            with identities.lock:
                visit.scope.add_user(visit.module)
                if not self._is_apart:
                    identities.keep(visit.module)
        return visit.module

    def _enter(self, entry: Any, run: bytes | None) -> Any:
        entry.run, entry.is_signed = run, run is not None
        return entry if self._is_isolated else identities.enlist(entry)

    def _find_scope(self, identifier: bytes, run: Any, marks: Any, is_module: bool) -> Any:
        found = [] if self._is_isolated else identities.candidates(identifier, run)
        # Two restores of one run give two sets of variables, which may be sent on together.
        if len(found) > 1:
            found.sort(key=lambda each: each[0].distance and not _has_versions(each[0], marks))
        for scope, holder in found:
            if scope.distance == 0:
                return scope, holder
            has_module = not is_module or (scope.module and scope.module())
            is_free = has_module and self.renew is None and id(holder) not in self.visits
            if is_free and ((run and scope.run == run) or _began_alike(scope, marks)):
                return scope, holder
        return None, None

    def _offer_all(self, user: Any, space: dict[str, Any], parts: dict[str, Any]) -> dict[str, Any]:
        """Returns the parts that are not variables of the classes."""
        others = {}
        for key, value in parts.items():
            holder, name = (cell_of(user, key[1:]), "") if key[:1] == "^" else (space, key)
            visit = None if key[:1] == "." else self.visits.get(id(holder))
            if visit is None:
                others[key] = value
            else:
                self._offer(visit, name, value)
        for holder in (space, *(getattr(user, "__closure__", None) or ())):
            if (visit := self.visits.get(id(holder))) and visit.scope is not None:
                visit.scope.add_user(user)
        return others

    def _offer(self, visit: Visit, name: str, value: object) -> None:
        if name in visit.slots:
            return
        scope = visit.scope
        may_take = scope is not None and visit.distance < scope.distance + self._is_relay
        slot = visit.slots[name] = Slot(visit.holder, name, value, may_take)
        # A variable that is here already waits for the commit, in case the load fails.
        if scope is None or name not in scope.histories:
            slot.put(value)
            slot.is_taken = True
        if scope is not None:
            self._undecided.append((visit, slot))

    def decide(self) -> None:
        """Take the variables that are new here, or that the sender has changed."""
        undecided, self._undecided = self._undecided, []
        for visit, slot in undecided:
            assert visit.scope is not None
            history = visit.scope.histories.get(slot.name)
            first, version, digest = visit.marks.get(slot.name) or (None, 0, b"")
            if history is not None:
                self.has_met_known = True
                slot.previous = value_in(slot.holder, slot.name)
                news = history.is_news(version, digest, visit.distance, visit.scope.distance)
                slot.is_taken = slot.is_changed = bool(digest) and news
                slot.is_other_version = bool(digest) and version != history.version
            if slot.is_taken:
                slot.put(slot.value)
            if slot.is_taken and digest:
                history = visit.scope.histories.setdefault(slot.name, History())
                history.first = history.first or first
                history.note_taken(version, digest, visit.distance)

    # Classes

    def admit(self, ticket: Ticket, make: Callable[[], type]) -> None:
        if ticket.id in self._twins:
            ticket.cls, ticket.is_home = self._twins[ticket.id], True
            self.tickets[id(ticket.cls)] = ticket
            return
        with identities.lock:
            identity, cls = self._find_class(ticket)
            if identity is None:
                cls = make()
                identity = self._enter(Identity(cls, ticket.id, ticket.distance + 1), ticket.run)
            else:
                identity.is_contested = not identity.is_whole
            ticket.cls, ticket.is_home = cls, identity.distance == 0
            ticket.may_take = ticket.distance < identity.distance and self.renew is None
            ticket.is_own = ticket.distance == identity.distance
        self.tickets[id(cls)] = ticket
        if ticket.may_take and ticket.run is None and identity.history.version:
            warn_at_load(cls.__qualname__, *_GOING_BACK)

    def _find_class(self, ticket: Ticket) -> Any:
        # Until it is changed, it is the same class as that of an equal run.
        run = ticket.run if ticket.version else None
        found = identities.candidates(ticket.id, run)
        if found and found[0][0].distance == 0 and (ticket.distance or not self._is_isolated):
            return found[0]
        if self._is_isolated:
            return None, None
        if ticket.run is not None:
            found = identities.candidates(ticket.id, ticket.run if self.renew is None else None)
        found = [each for each in found if id(each[1]) not in self.tickets and each[0].distance]
        if self.renew is not None:
            manifests = [self._manifest[index] for index in ticket.spaces]
            if ticket.id in self.renew or any(each is None or each[4] for each in manifests):
                return None, None
            states = [(each[0].history.digest, each[0].history.saved) for each in found]
            found = [
                each for each, state in zip(found, states, strict=True) if ticket.stamp in state
            ]
        if len(found) > 1:
            found.sort(key=lambda each: each[0].history.version != ticket.version)
        return found[0] if found else (None, None)

    def _commit(self, ticket: Ticket, attributes: dict[str, Any]) -> None:
        if self._undecided:
            self.decide()
        cls, identity = ticket.cls, identities.identity_of(ticket.cls)
        if ticket.attributes:
            return
        ticket.attributes, ticket.is_known = attributes, identity is None or identity.is_whole
        if ticket.is_known:
            self.has_met_known, ticket.previous = True, dict(vars(cls))
        if identity is None or ticket.is_home or (ticket.is_known and self.renew is not None):
            return
        state = ticket.version, ticket.stamp, ticket.distance
        spaces = dict(map(self._space, ticket.spaces))
        # Its methods must use the globals that the rest of the payload does.
        has_moved = ticket.may_take and not _are_same_spaces(spaces, identity.spaces)
        if not ticket.is_known or has_moved or identity.history.is_news(*state, identity.distance):
            give_attributes(cls, identity, attributes)
            identity.history.note_taken(*state)
            identity.spaces, ticket.is_changed = spaces, ticket.is_known
            if has_threads() and not self._is_apart and len(self.tickets) <= _FEW_CLASSES:
                _wire.settle(self, None, ())  # Another thread may use it before this load ends.
        identity.heard_from(ticket.run, ticket.distance - self._is_relay)
        if not self._is_apart:
            identities.keep(cls, 0 if ticket.is_known else self._size)
            self._size *= ticket.is_known

    def _space(self, index: int) -> tuple[bytes, Scope | None]:
        """The id is empty if the globals are not joined. Their scope may be yet to come."""
        entry, visit = self._manifest[index], self._by_index.get(index)
        return entry[0] if entry else b"", visit.scope if visit else None


def _are_same_spaces(new: dict[bytes, Any], old: dict[bytes, Any]) -> bool:
    if b"" in new or new.keys() != old.keys():
        return False
    return not new or all(scope is old[key] for key, scope in new.items() if scope and old[key])


def _has_versions(scope: Scope, marks: dict[str, Any]) -> bool:
    histories = scope.histories
    return all(histories[name].version == marks[name][1] for name in marks if name in histories)


def _note_class_names(scope: Scope, marks: dict[str, Any]) -> None:
    for name, mark in marks.items():
        if name.startswith("class ") and name not in scope.histories:
            scope.histories[name] = History()
            scope.histories[name].first = mark[0]


def _began_alike(scope: Scope, marks: dict[str, Any]) -> bool:
    """False if a variable shows that the payload is of another run, which has no token yet."""
    for name, (first, _, _) in marks.items():
        history = scope.histories.get(name)
        if history is not None and first and history.first and first != history.first:
            return False
    return True


@wire
def arrival(manifest: bytes | None, size: int) -> Arrival:
    """`manifest` is a marshalled entry for each globals dict and cell; `size`, their data's bytes.

    An entry is an id, a run or None, a distance, marks by name, whether functions that no class
    reaches use it too, and whether its module is saved. It is None for one that is not joined.
    """
    return Arrival(marshal.loads(manifest) if manifest else (), size)


@wire
def class_ticket(owner: Arrival, *fields: Any) -> Ticket:
    """Takes an id, a run, a distance, a version, a stamp, and the manifest's entries it uses."""
    return Ticket(owner, fields)


@wire
def shared_holder(owner: Arrival, index: int, blank: Any) -> Any:
    """A globals dict, or a cell if `blank` is None. `blank` is an empty dict or module."""
    return owner.holder(index, blank)


@wire
def shared_module(owner: Arrival, index: int, space: object) -> Any:
    return owner.module(index)
