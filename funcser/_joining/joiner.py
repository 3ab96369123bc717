"""After a load, put the reader's own objects where the payload holds copies of them.

The payload's copy is used only where it differs. If the task holds such a copy, the variable is
rebound to it, so that the task and the class still have one object.
"""

from __future__ import annotations

from collections.abc import Iterable, Iterator
from functools import _lru_cache_wrapper
from types import CellType, FunctionType, ModuleType

from .._code.records import describe_code
from .._kinds.storage import ATOMS, CONTAINERS, all_atoms, same_atom
from .._python import referents
from .._python.classes import functions_in
from .._rebuild import identity as identities
from .._rebuild.arrival import ABSENT, Arrival, Slot, Ticket, value_in
from .._rebuild.options import current_options
from .._types import Any
from . import constants
from .graph import Graph
from .pairing import Pairing, cell_pairs, has_same_code

_USERS = (FunctionType, CellType, ModuleType)


def join(arrival: Arrival, root: Any, private: tuple[Any, ...], markers: tuple[Any, ...]) -> Any:
    """`markers` are the numbers and strings that the payload's code compares with `is`."""
    if current_options().get("relay"):
        _pass_on(Graph(arrival), root, private)
        return root
    if not (private or markers) and _is_unconcerned(arrival, root):
        return root
    joiner = _Joiner(arrival)
    for identifier, run, space in () if current_options().get("isolate") else private:
        joiner.add_private(identifier, run, space)
    if markers:
        root = joiner.join_markers(root, markers)
    return joiner.join(root)


def _is_unconcerned(arrival: Arrival, root: object) -> bool:
    """A quick yes for the usual load: nothing is new or changed, and `root` holds only classes."""
    values = []
    for ticket in arrival.tickets.values():
        if (
            ticket.is_changed
            or not ticket.is_known
            or not (ticket.is_home or arrival.renew is None)
        ):
            return False
        # The bookkeeping of a dataclass or a generic holds nothing that the rest does not.
        parts = ticket.attributes.items()
        values += [
            v for k, v in parts if type(v) is FunctionType or k[:1] not in ".<" and k[:2] != "__"
        ]
        values += ticket.attributes.get(".member_state", {}).values()
    for visit in arrival.visits.values():
        for slot in visit.slots.values():
            if slot.is_changed or (slot.is_taken and visit.is_known):
                return False
            values.append(slot.value)
    if issubclass(type(root), type):
        return True
    graph = Graph(arrival)
    wanted = graph.inside(root, {})
    for each in wanted.values() if arrival.visits else ():
        if issubclass(type(each), _USERS) and graph.variables(each):
            return False
    return not wanted or wanted.keys().isdisjoint(graph.inside(values, {}))


def _pass_on(graph: Graph, root: object, private: tuple[Any, ...]) -> None:
    """A scheduler joins nothing. Its next save must say of these globals what this payload did."""
    graph.reach([root], _if_taken)
    for identifier, run, space in private:
        users = [each for each in graph.functions if each.__globals__ is space]
        if users and id(space) not in identities.scopes:
            scope = identities.Scope(space, identifier, 0)
            scope.run, scope.histories = run, {name: identities.History() for name in space}
            with identities.lock:
                for user in users:
                    scope.add_user(user)


def join_early(arrival: Arrival, value: Any) -> Any:
    """Only constants, in `value` or directly in it: the rest of the payload is not loaded yet."""
    is_container = type(value) in (dict, list, tuple)
    parts = referents(value) if is_container else []
    if is_container and type(value) is not tuple and all_atoms(parts):
        return value
    if arrival.joiner is None or arrival.joiner.count != len(arrival.tickets):
        arrival.joiner = _EarlyJoin(arrival)
    own = arrival.joiner.constants_among([value, *parts])
    if id(value) in own or not is_container:
        return own.get(id(value), value)
    return Graph(arrival).replace({id(value): value}, dict(own)).get(id(value), value)


class _EarlyJoin:
    """For the classes that have arrived so far. Pairing is slow, so it waits until it is needed."""

    def __init__(self, arrival: Arrival) -> None:
        self.count, self._joiner = len(arrival.tickets), _Joiner(arrival)
        self._slots = [s for s in self._joiner.slots if type(s.value) not in (list, dict, set)]
        self._held = Graph(arrival).inside([slot.value for slot in self._slots], {})
        self._own: dict[int, Any] | None = None

    def constants_among(self, objects: list[Any]) -> dict[int, Any]:
        """What `_Joiner.constants` gives, or nothing if the classes hold none of `objects`."""
        if self._held.keys().isdisjoint(map(id, objects)):
            return {}
        if self._own is None:
            self._joiner.pair(self._slots)
            self._own = self._joiner.constants()
        return self._own


class _Joiner:
    def __init__(self, arrival: Arrival) -> None:
        self._arrival, self._graph = arrival, Graph(arrival)
        self._tickets = [each for each in arrival.tickets.values() if each.attributes]
        self._is_snapshot = arrival.renew is not None
        # A class that gains its first variable, or loses its last, moves to other globals.
        self._pairing = Pairing(self._is_snapshot, any(each.is_changed for each in self._tickets))
        self._paired: list[Slot] = []
        self._unlike: list[Slot] = []
        self.slots = [slot for visit in arrival.visits.values() for slot in visit.slots.values()]
        self._attributes = {id(each): list(_attribute_slots(each)) for each in self._tickets}
        for slots in self._attributes.values():
            self.slots += slots
        if not all(visit.is_known for visit in arrival.visits.values()):
            self._find_own_variables()
        # A result, and a task for this process, hold the class's objects. Other loads make copies.
        known = [each for each in self._tickets if each.is_known]
        self._copies = self._is_snapshot or any(each.is_own for each in known)
        self._copies = self._copies or not (known or any(slot.may_take for slot in self.slots))

    def _find_own_variables(self) -> None:
        """Where the payload's variables are only copies, its methods lead to the reader's."""
        pending = [slot for slots in self._attributes.values() for slot in slots]
        visits, linked = self._arrival.visits, set()
        for slot in pending:
            theirs = functions_in(slot.previous)
            for suffix, copy in functions_in(slot.value).items():
                if suffix not in theirs or not has_same_code(copy, theirs[suffix]):
                    continue
                spaces = copy.__globals__, theirs[suffix].__globals__
                for holder, own in (spaces, *cell_pairs(copy, theirs[suffix])):
                    if holder is not own and id(holder) in visits and id(holder) not in linked:
                        linked.add(id(holder))
                        for each in visits[id(holder)].slots.values():
                            if each.previous is ABSENT:
                                each.previous = value_in(own, each.name)
                                pending.append(each)

    def add_private(self, identifier: bytes, run: bytes | None, space: dict[str, Any]) -> None:
        offered = {id(slot.value) for slot in self.slots}
        for scope, own in identities.candidates(identifier, run)[:1]:
            for name in scope.histories.keys() & space.keys() if own is not space else ():
                if id(space[name]) not in offered:
                    self.slots.append(Slot(space, name, space[name], False))
                    self.slots[-1].previous = value_in(own, name)

    def join_markers(self, root: Any, markers: tuple[Any, ...]) -> Any:
        """Where a variable here has the value of one, the variable's object takes its place."""
        ids = set(map(id, markers))
        slots = [s for s in self.slots if id(s.value) in ids and s.value is not s.previous]
        own = {id(s.value): s.previous for s in slots if same_atom(s.value, s.previous)}
        if not own:
            return root
        graph = Graph(self._arrival, shows_atoms=True)
        values = [slot.value for slot in self.slots]
        own = graph.replace(graph.reach([root, *values], _if_taken), own)
        with identities.lock:
            for slot in [slot for slot in self.slots if id(slot.value) in own]:
                slot.value = own[id(slot.value)]
                if slot.is_taken:
                    slot.put(slot.value)
        return own.get(id(root), root)

    def join(self, root: Any) -> Any:
        graph = self._graph
        # What the sender has changed starts again from its state, with all that it reaches.
        changed = [slot.value for slot in self.slots if slot.is_changed]
        renewed = graph.reach(changed, self._renew) if changed else {}
        self._unbind(graph.functions)
        wanted = graph.reach([root], self._claim, dict(renewed))
        fresh = [each for each in self._tickets if each.is_changed or not each.is_known]
        graph.reach([v for each in fresh for v in vars(each.cls).values()], _if_taken, wanted)
        waiting = [s for s in self.slots if s.previous is not ABSENT and s.previous is not s.value]
        waiting = [s for s in waiting if self._is_snapshot or id(type(s.value)) not in ATOMS]
        own: dict[int, Any] = {}
        while touched := self._touched(waiting, wanted):
            waiting = [slot for slot in waiting if id(slot) not in touched]
            self.pair(slot for slot, _ in touched.values())
            own = self._joined(root, wanted)
            # A cell that the reader had is no copy, though a method and its copy both hold it.
            known = {k: v.holder for k, v in self._arrival.visits.items() if v.is_known} | own
            held = [s for s, inside in touched.values() if _has_copy(inside, wanted, known)]
            graph.reach([slot.value for slot in held if self._claim(slot)], self._claim, wanted)
        if self._is_snapshot:
            self._find_unfit(wanted, own)
        # A cached method may have read its class through `cls`.
        methods = [s.value for s in self.slots if s.is_changed and issubclass(type(s.holder), type)]
        methods += [each.__func__ for each in methods if type(each) is classmethod]
        for each in (*methods, *(own[key] for key in renewed.keys() & own.keys())):
            if type(each) is _lru_cache_wrapper:
                each.cache_clear()
        own = graph.replace(wanted, own) if own else own
        with identities.lock:
            for slot in self.slots:
                value = own.get(id(slot.value), slot.value)
                if slot.is_taken and (slot.previous is not ABSENT or value is not slot.value):
                    slot.put(value)
        return own.get(id(root), root)

    def _unbind(self, functions: list[FunctionType]) -> None:
        """Unbind those of their variables that the sender has deleted, or never had."""
        for function in functions:
            for cell in function.__closure__ or ():
                visit = self._arrival.visits.get(id(cell))
                if visit is not None and visit.scope is not None and not visit.slots:
                    del cell.cell_contents
                    visit.scope.histories.pop("", None)
            visit = self._arrival.visits.get(id(function.__globals__))
            if visit is not None and visit.scope is not None:
                info, known = describe_code(function.__code__, function), visit.scope.histories
                for name in {*info.written, *(known.keys() & info.globals)} - visit.slots.keys():
                    visit.holder.pop(name, None)
                    known.pop(name, None)

    def _claim(self, slot: Slot) -> bool:
        slot.is_taken = slot.is_taken or slot.may_take
        return slot.is_taken

    def _renew(self, slot: Slot) -> bool:
        slot.is_taken = True
        return True

    def _touched(self, slots: list[Slot], wanted: dict[int, Any]) -> dict[int, tuple[Slot, Any]]:
        """By id, the slots whose values hold something wanted, each with all that it holds."""
        touched, small = {}, {}
        seen: dict[int, Any] = {}
        for slot in slots:
            inside = {id(slot.value): slot.value}
            inside.update(self._graph.inside(slot.value, seen))
            if self._is_snapshot or not wanted.keys().isdisjoint(inside):
                touched[id(slot)] = slot, inside
            elif len(inside) == 1:
                small[id(slot)] = slot, inside
        # Sentinels are all alike, so each must meet the one of its own name first.
        return touched | small if touched else {}

    def pair(self, slots: Iterable[Slot]) -> None:
        slots = [slot for slot in slots if slot.previous is not ABSENT]
        names: dict[int, int] = {}
        for slot in self.slots:
            for key in (id(slot.value), id(slot.previous)):
                names[key] = names.get(key, 0) + 1

        def doubt(slot: Slot) -> tuple[bool, bool, int]:
            """Whether the variable may since have been bound to another object that is alike."""
            is_attribute = issubclass(type(slot.holder), type)
            count = names[id(slot.value)] + names[id(slot.previous)]
            return slot.is_other_version, is_attribute, count

        for slot in sorted(slots, key=doubt):
            if type(slot.value) is object and slot.is_other_version:
                continue
            self._paired.append(slot)
            if not self._pairing.add(slot.value, slot.previous):
                self._unlike.append(slot)

    def constants(self) -> dict[int, Any]:
        """By the id of each copy, the reader's objects that no load should give a second of."""
        pairing = self._pairing
        same = {key: pair for key, pair in pairing.pairs.items() if key not in pairing.differing}
        named = {id(slot.value) for slot in self._paired}
        relied_on = self._relied_on(same)
        return {
            key: own
            for key, (copy, own) in same.items()
            if key in relied_on or constants.is_constant(copy, key in named)
        }

    def _relied_on(self, same: dict[int, Any]) -> set[int]:
        """The copies whose identity the code compares, or uses as a key."""
        functions = [f for slot in self.slots for f in functions_in(slot.value).values()]
        by_identity, by_value = constants.compared_names([*functions, *self._graph.functions])
        cells = {
            id(cell): name
            for each in functions
            for name, cell in zip(each.__code__.co_freevars, each.__closure__ or (), strict=True)
        }
        found, tables = set(), set()
        for slot in self._paired:
            name = slot.name or cells.get(id(slot.holder))
            if name in by_identity or name in by_value:
                tables.add(id(slot.value))
                if name in by_identity or constants.is_hashed_by_identity(slot.value):
                    found.add(id(slot.value))
        for key, (copy, _) in same.items():
            holders = map(id, self._pairing.holders.get(key, ()))
            is_listed = key in self._pairing.keys or not tables.isdisjoint(holders)
            if is_listed and constants.is_hashed_by_identity(copy):
                found.add(key)
        return found

    def _joined(self, root: object, wanted: dict[int, Any]) -> dict[int, Any]:
        """By the id of each copy that is to be replaced, the reader's own object."""
        pairing = self._pairing
        same = {key: pair for key, pair in pairing.pairs.items() if key not in pairing.differing}
        if wanted.keys().isdisjoint(same):
            return {}
        own = self.constants()
        if not any(slot.may_take for slot in self.slots):
            # This process keeps its variables, so a function that the task calls keeps the task's.
            called = [
                f for f in self._graph.called(root) if id(f) in own and constants.reads_data(f)
            ]
            for key in set(map(id, called)) - self._relied_on(same):
                del own[key]
        if self._copies:
            return own
        # What was asked for is a copy, as it is in any load, and so is all that only it holds.
        apart = {} if id(root) in own else self._graph.inside(root, {})
        apart = apart if id(root) in same and any(s.may_take for s in self.slots) else {}
        holders = pairing.holders
        for key, (copy, theirs) in same.items():
            # A list inside a datum that has changed may be a new list that happens to be equal.
            is_new = not pairing.differing.isdisjoint(map(id, holders.get(key, ())))
            if key not in apart and not (is_new and id(type(copy)) in CONTAINERS):
                own[key] = theirs
        if apart:
            above = [root]
            for each in above:
                above += [h for h in holders.get(id(each), ()) if own.pop(id(h), None) is not None]
        return own

    def _find_unfit(self, wanted: dict[int, Any], own: dict[int, Any]) -> None:
        """A snapshot may reuse a class only if it is as saved, and shares nothing mutable."""
        reused = [each for each in self._tickets if each.is_known and not each.is_home]
        new_spaces = {i for each in self._tickets if not each.is_known for i in each.spaces}
        unlike = set(map(id, self._unlike))
        copies = self._pairing.pairs.keys() & wanted.keys() - own.keys()
        held = {key for key in copies if type(wanted[key]) not in (FunctionType, tuple)}
        unfit: set[bytes] = current_options()["unfit"]
        if not (unfit or unlike or held or new_spaces):
            return
        reaches = {}
        for ticket in reused:
            slots = self._attributes[id(ticket)]
            if not (unlike.isdisjoint(map(id, slots)) and new_spaces.isdisjoint(ticket.spaces)):
                unfit.add(ticket.id)
            values = [*(slot.value for slot in slots), *ticket.cls.__bases__, type(ticket.cls)]
            inside = reaches[ticket.id] = self._graph.reach(values, lambda slot: True)
            if not held.isdisjoint(inside):
                unfit.add(ticket.id)
        while more := {
            key
            for key, inside in reaches.items()
            if key not in unfit and not unfit.isdisjoint(_class_ids(inside.values()))
        }:
            unfit |= more


def _if_taken(slot: Slot) -> bool:
    return slot.is_taken


def _class_ids(objects: Iterable[object]) -> Iterator[bytes]:
    return (found.id for each in objects if (found := identities.identity_of(each)))


def _has_copy(inside: dict[int, Any], wanted: dict[int, Any], own: dict[int, Any]) -> bool:
    """Whether the task holds a part of this value that is not replaced by the reader's own."""
    top = next(iter(inside))
    held = wanted.keys() & inside.keys() - own.keys() if top not in own else ()
    return any(type(inside[key]) is not tuple for key in held)


def _attribute_slots(ticket: Ticket) -> Iterator[Slot]:
    is_taken = ticket.is_changed or not ticket.is_known
    for name, value in ticket.attributes.items():
        # What keeps an attribute's meaning from another Python changes only with its class.
        if name[:1] != "." and type(value_in(ticket.cls, name)).__name__ != "StandIn":
            slot = Slot(ticket.cls, name, value, ticket.may_take)
            slot.previous, slot.is_changed = ticket.previous.get(name, ABSENT), ticket.is_changed
            # A trait may have put something else in its place.
            slot.is_taken = is_taken and value_in(ticket.cls, name) is value
            yield slot
    for name, state in ticket.attributes.get(".member_state", {}).items():
        member = ticket.cls._member_map_.get(name)
        for key, value in state.items() if member is not None else ():
            slot = Slot(vars(member), key, value, False)
            slot.previous = value_in(slot.holder, key)
            yield slot
