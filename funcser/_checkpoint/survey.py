"""Look over the roots before a save, for objects that have savers and for the user's code."""

from __future__ import annotations

import sys
from collections import Counter, defaultdict
from collections.abc import Callable
from typing import Any

from .._code.digests import code_digest
from .._errors import SerializeError
from .._kinds import equipment
from .._kinds.arrays import array_kind, window_of
from .._kinds.savers import GENERATORS, Saver
from .._kinds.storage import ATTRIBUTE, ITEM, UNNAMED, Edge, Role, all_atoms, is_users
from .._policy.locating import namespace_of
from .._python.frames import raise_if_interruption
from .._registry import registrations
from . import graph, states
from .baseline import Baseline
from .collecting import Collector
from .definitions import Namespaces, digests_of, methods_of, origin
from .graph import Roles
from .paths import Path
from .savers import Savers
from .selecting import Selection

Route = list[tuple[str, Any]]
# The leg that comes before, a step from its end, and the baseline's node for where that leads.
Leg = tuple[int, str, Any, int | None]
# In place of a leg before: the step starts from the roots, or is the object itself.
_ROOTS, _ITSELF = -1, -2

STRAY = "an object that the run dropped"
# How much an object may hold beyond its state, and still be stored whole.
_SPARE_BYTES, _SPARE_BYTES_PER_ARRAY, _SPARE_SHARE = 64 << 10, 1 << 10, 0.1
_BYTES_PER_OBJECT = 8
_TABLES = (dict, set, defaultdict, Counter)
# A dataset behind a loader is not worth searching to its end.
_MOST_SEARCHED = 50_000


class Stateful:
    """An object that has a saver."""

    def __init__(self, obj: Any, saver: Saver, path: Path) -> None:
        self.obj, self.saver, self.path = obj, saver, path
        self.state: Any = None
        self.links: Any = None
        self.is_whole = True
        # What it holds that the rest of the checkpoint holds too, and the user's code in it.
        self.shared: list[tuple[Route, Any]] = []
        self.code: list[tuple[Route, Any]] = []

    def ask(self) -> Any:
        try:
            return self.saver.save(self.obj)
        except Exception as error:
            raise_if_interruption(error)
            cause = f"asking for its state raised {type(error).__name__}: {error}"
            raise SerializeError(cause, path=str(self.path)) from error

    def note(self) -> tuple[Any, ...]:
        routes = self.shared + self.code if self.is_whole else self.shared
        return self.obj, self.saver.name, self.state, routes


class Omissions:
    """What a save leaves out. It outlasts a survey, as a failed write may add to it."""

    def __init__(self, excluded: Selection) -> None:
        self.excluded = excluded
        # By id: what the live program keeps, and whether an empty place is then as good.
        self.objects = {key: (obj, True) for key, obj in excluded.objects.items()}
        self.extras: set[tuple[int, str]] = set()  # The id of a holder, and a name.
        self.insides: set[int] = set()  # Those of which only the state can be saved.
        self.links: set[int] = set()
        self.has_strays = True
        self.states: dict[int, Any] = {}  # So that each saver is asked once.


class Survey:
    def __init__(
        self,
        roots: dict[str, Any],
        is_by_value: Callable[[Any], bool],
        baseline: Baseline | None,
        omitted: Omissions,
    ) -> None:
        self.stateful: list[Stateful] = []
        self.classes: list[type] = []  # Those that are saved by value, whatever else is.
        # What may be left out should it prove unsavable, and whether an empty place is as good.
        self.equipment: list[tuple[Any, bool]] = []
        marks = None if baseline is None else baseline.marks
        self.omitted, self.extras = omitted, Collector(marks, omitted, is_by_value)
        self._roles, self._savers, self._is_by_value = Roles(), Savers(), is_by_value
        self.arrays: list[tuple[Path, Any]] = []
        # By id: each object, its holder, and the edge that leads from that to it.
        self._seen: dict[int, tuple[Any, Any, Edge]] = {}
        self._definitions: dict[int, Any] = {}
        self._other_code: list[Any] = []  # Wrappers, and what the roots started with.
        self._tables: list[tuple[Path, Any]] = []  # The dicts and sets that have numbers as keys.
        self._is_loader = graph.by_class(equipment.is_loader)
        self._has_hooks = graph.by_class(graph.has_pickle_hooks)
        self._search([(Path(name), None, (ITEM, name, value)) for name, value in roots.items()])
        self.strays = baseline.strays(self) if baseline and omitted.has_strays else []
        self._search([(Path(STRAY), None, (UNNAMED, None, each)) for each in self.strays])
        searched = 0
        self._other_code += baseline.code() if baseline else []
        while True:
            for each in self.stateful[searched:]:
                if each.saver.stage != GENERATORS:
                    self._take_state(each)
                    self._search_within(each)
            searched = len(self.stateful)
            code = [*self._definitions.values(), *self._other_code]
            if not (values := self.extras.of_code(code)):
                break
            self._search([(path, None, (UNNAMED, None, value)) for path, value in values])
        self.extras.add_counters()
        self._finish()

    def keyed_by_address(self) -> list[Path]:
        """The user's dicts and sets whose keys are the `id` of other objects in the checkpoint."""
        found = []
        for path, table in self._tables:
            if next(iter(table)) in self._seen:
                _, holder, _ = self._seen[id(table)]
                while holder is not None and self._is_plain_holder(holder):
                    _, holder, _ = self._seen[id(holder)]
                found += [path] * (holder is None)
        return found

    def _is_plain_holder(self, obj: Any) -> bool:
        """Any other may see to its own keys, or has its own warning."""
        is_own = self._roles.is_users(type(obj)) or type(obj).__module__ in ("builtins", "types")
        return is_own and self._saves_its_parts(obj)

    def _finish(self) -> None:
        for each in self.stateful:
            if each.saver.stage == GENERATORS:  # Last, as asking the others may draw numbers.
                self._take_state(each)
            elif id(each.obj) not in self.omitted.links:
                each.links = each.saver.links(each.obj, self._locate)

    def _locate(self, obj: Any) -> Any:
        return self.extras.parts.get(id(obj), (obj,) if id(obj) in self._seen else None)

    def _take_state(self, each: Stateful) -> None:
        asked, excluded = self.omitted.states, self.omitted.excluded
        if id(each.obj) not in asked:
            asked[id(each.obj)] = each.ask()
        each.state = asked[id(each.obj)]
        for path in excluded.paths.get(id(each.obj), ()):
            if (rest := states.without(each.state, path, excluded.patterns)) is not each.state:
                each.state = rest
                self.omitted.insides.add(id(each.obj))

    def _search(self, pending: list[tuple[Path, Any, Edge]]) -> None:
        for path, holder, edge in pending:
            obj = edge[2]
            if (role := self._roles(obj)) is Role.ATOM or id(obj) in self._seen:
                continue
            self._seen[id(obj)] = obj, holder, edge
            if role is Role.FUNCTION and equipment.is_compiled(obj):
                self.omitted.objects.setdefault(id(obj), (obj, False))
            elif role in (Role.ARRAY, Role.FIXED_ARRAY) and id(obj) not in self.omitted.objects:
                self.arrays.append((path, obj))
            elif type(obj) in _TABLES and type(next(iter(obj), None)) is int:
                self._tables.append((path, obj))
            if id(obj) in self.omitted.objects:
                # The function within is still saved, for its variables and to notice an edit.
                parts = [(ATTRIBUTE, "__wrapped__", self.function_within(obj))]
            elif saver := self._savers(obj):
                self.stateful.append(Stateful(obj, saver, path))
                parts = []
            else:
                parts = self._parts(obj, role)
            pending += [(graph.step(path, part), obj, part) for part in parts]
            if not parts and id(obj) not in self.omitted.objects:
                values = self.extras.of_object(obj, path)
                pending += [(step, None, (UNNAMED, None, value)) for step, value in values]

    def function_within(self, omitted: Any) -> Any:
        is_excluded = id(omitted) in self.omitted.excluded.objects
        return None if is_excluded else equipment.function_within(omitted)

    def _parts(self, obj: Any, role: str) -> list[Edge]:
        is_worker = role is Role.RESOURCE and equipment.is_worker(type(obj))
        if is_worker or (role not in Role.READABLE and equipment.is_machine_code(obj, role)):
            self.equipment.append((obj, False))
        if role in (Role.CLASS, Role.FUNCTION):
            return self._parts_of_definition(obj, role)
        if role is Role.ROUTINE and equipment.cache_clearer(obj):
            self._other_code.append(obj)
        if getattr(registrations.get(id(obj)), "pin", False):
            return []
        if role is Role.INSTANCE and self._is_loader(type(obj)):
            self.equipment += [(part, True) for part in equipment.loader_parts(obj)]
        if role is Role.OPAQUE and (function := graph.kind(obj).running_code(obj)):
            self._note_definition(function)
        parts = list(graph.edges(obj, role))
        if id(type(obj)) not in self._seen and role is not Role.ARRAY:
            parts.append((UNNAMED, None, type(obj)))
        return parts

    def _parts_of_definition(self, obj: Any, role: str) -> list[Edge]:
        self._note_definition(obj)
        if not self._is_by_value(obj):
            return []
        if role is Role.FUNCTION:
            # Importing `random` is not asking for its state to be kept.
            return [e for e in graph.edges(obj, role) if self._roles(e[2]) is not Role.MODULE]
        if is_users(obj) or methods_of(obj):  # A compiled object's hidden parts are never saved.
            self.classes.append(obj)
        parts: list[Edge] = [(ATTRIBUTE, *each) for each in methods_of(obj).items()]
        return parts + [(UNNAMED, None, base) for base in obj.__bases__]

    def _note_definition(self, obj: Any) -> None:
        if self._roles.is_users(obj):
            self._definitions[id(obj)] = obj

    def has_reached(self, key: int) -> bool:
        return key in self._seen

    def reached(self, key: int) -> Any:
        """The object with this id, if the save meets it."""
        return self._seen[key][0] if key in self._seen else None

    def is_held(self, obj: Any) -> bool:
        """Whether the roots lead to it, by more than extras and variables."""
        _, holder, edge = self._seen.get(id(obj), (None, None, (UNNAMED, None, None)))
        return holder is not None or edge[0] != UNNAMED

    def routes_to(self, numbers: dict[int, int]) -> list[Leg]:
        """The way to each object, by id, for `follow_routes`.

        A reference would be simpler, but would save what some `__getstate__` leaves out.
        """
        legs: list[Leg] = []
        done: dict[int, tuple[int | None, bool]] = {}  # Its leg, and whether it is surely saved.
        for key in numbers:
            chain = []
            while key not in done:
                chain.append(key)
                if (holder := self._seen[key][1]) is None:
                    break
                key = id(holder)
            for key in reversed(chain):
                obj, holder, (form, name, _) = self._seen[key]
                before, is_sure = (_ROOTS, True) if holder is None else done[id(holder)]
                is_sure = is_sure and (holder is None or self._saves_its_parts(holder))
                is_named = form != UNNAMED and all_atoms((name,))
                if is_named and before is not None:
                    legs.append((before, form, name, numbers.get(key)))
                elif is_sure or any(obj is cls for cls in self.classes):
                    legs.append((_ITSELF, "", obj, numbers.get(key)))
                    is_sure = True
                else:
                    done[key] = None, False
                    continue
                done[key] = len(legs) - 1, is_sure
        return legs

    def _saves_its_parts(self, obj: Any) -> bool:
        role = self._roles(obj)
        if role in (Role.FUNCTION, Role.CLASS):
            return True
        return role in Role.READABLE and not self._has_hooks(type(obj))

    def _search_within(self, owner: Stateful) -> None:
        held = list(filter(array_kind, states.leaves(owner.state)))
        addresses = {window.address for window in map(window_of, held) if window}
        spare = _SPARE_BYTES + len(held) * _SPARE_BYTES_PER_ARRAY
        spare += int(sum(array_kind(each).size(each) for each in held) * _SPARE_SHARE)
        pending: list[tuple[Any, Any]] = [(owner.saver.unwrapped(owner.obj), ())]
        seen = {}
        for obj, trail in pending:
            if id(obj) in seen:
                continue
            seen[id(obj)], role = obj, self._roles(obj)
            is_shared = obj is not owner.obj and id(obj) in self._seen
            if equipment.is_compiled(obj):
                self.omitted.objects.setdefault(id(obj), (obj, False))
                continue
            if id(obj) in self.omitted.objects and not is_shared:
                continue
            is_code = self._note_code(obj, role)
            if trail and (is_shared or is_code) and role not in (Role.CLASS, Role.MODULE):
                (owner.code if is_code and not is_shared else owner.shared).append(
                    (_route(trail), obj)
                )
            if is_shared or (role is Role.FUNCTION and not self._is_by_value(obj)):
                continue
            spare -= _weight(obj, role, addresses)
            if len(pending) < _MOST_SEARCHED:
                trail = trail if role in Role.READABLE else None
                pending += [(edge[2], _extended(trail, edge)) for edge in graph.edges(obj, role)]
        owner.is_whole = spare >= 0 and len(pending) < _MOST_SEARCHED
        owner.is_whole = owner.is_whole and id(owner.obj) not in self.omitted.insides

    def _note_code(self, obj: Any, role: str) -> bool:
        definition = obj if role in (Role.FUNCTION, Role.CLASS) else type(obj)
        self._note_definition(definition)
        return id(definition) in self._definitions

    def constants(self) -> dict[tuple[str, str], Any]:
        """The user's globals that name fixed objects, each with its object if that is saved."""
        modules = {"__main__", *(str(each.__module__) for each in self._definitions.values())}
        return {
            (module, name): value if id(value) in self._seen else None
            for module in sorted(modules)
            for name, value in list(namespace_of(sys.modules.get(module)).items())
            if type(value) is object or (name.isupper() and self._roles(value) in Role.FILLABLE)
        }

    def arrays_outside(self) -> list[str]:
        """The script's names for arrays that are not in the checkpoint."""
        script = namespace_of(sys.modules.get("__main__")).copy().items()
        return [k for k, v in script if self._roles(v) is Role.ARRAY and id(v) not in self._seen]

    def siblings(self) -> dict[tuple[str, str], list[str]]:
        """For each name of a closure, the digests of all by that name: lambdas go by position."""
        functions = [each for each in self._definitions.values() if not isinstance(each, type)]
        by_name = {origin(each): each for each in functions}
        found = {name: Namespaces().siblings(each) for name, each in by_name.items()}
        return {name: digests_of(codes) for name, codes in found.items() if codes}

    def digests(self) -> list[tuple[str, str, bool, dict[str, str]]]:
        """Module, name, whether it is saved by value, and its functions' digests by suffix."""
        found, pending = [], list(self._definitions.values())
        for each in pending:
            is_class = isinstance(each, type)
            functions = (
                {f".{k}": v for k, v in methods_of(each).items()} if is_class else {"": each}
            )
            if "<" not in each.__qualname__:
                digests = {suffix: code_digest(function) for suffix, function in functions.items()}
                found.append((each.__module__, each.__qualname__, self._is_by_value(each), digests))
            used = [e[2] for f in functions.values() for e in graph.edges(f, Role.FUNCTION)]
            for other in (*used, *(each.__bases__ if is_class else ())):
                is_new = id(other) not in self._definitions
                if is_new and self._roles(other) in (Role.CLASS, Role.FUNCTION):
                    self._note_definition(other)
                    pending += [other] if id(other) in self._definitions else []
        return found


def follow_routes(legs: list[Leg], roots: Any, notes: dict[str, Any]) -> list[tuple[Any, int]]:
    """The loaded objects that `routes_to` shows the way to, each with its number."""
    roles = Roles()
    ends: list[Any] = []
    methods = {id(cls): named for cls, named in notes["methods"]}
    wrapped = {id(each): function for each, function, _ in notes.get("omitted", ())}
    steps = {_ROOTS: {(ITEM, name): value for name, value in roots.items()}}
    for before, form, key, _ in legs:
        if before != _ITSELF and before not in steps:
            holder = ends[before]
            named = methods.get(id(holder), {"__wrapped__": wrapped.get(id(holder))})
            steps[before] = {(ATTRIBUTE, name): each for name, each in named.items()}
            steps[before] |= {k: e[2] for k, e in graph.named_edges(holder, roles(holder)).items()}
        ends.append(key if before == _ITSELF else steps[before].get((form, key)))
    found = zip(ends, legs, strict=True)
    return [(end, leg[3]) for end, leg in found if end is not None and leg[3] is not None]


def _extended(trail: Any, edge: Edge) -> Any:
    """A trail is a linked list of steps; None once it passes through one that has no name."""
    is_named = edge[0] in (ATTRIBUTE, ITEM) and all_atoms((edge[1],))
    return (trail, edge[:2]) if is_named and trail is not None else None


def _route(trail: Any) -> Route:
    route = []
    while trail:
        trail, last = trail
        route.append(last)
    return route[::-1]


def _weight(obj: Any, role: str, stored: set[int]) -> int:
    """About how many bytes storing it adds, without what it refers to."""
    if role is Role.ARRAY:
        window = window_of(obj)
        return 0 if window is None or window.address in stored else int(array_kind(obj).size(obj))
    if role in (Role.OPAQUE, Role.BUFFER):
        return sys.getsizeof(obj, 0)
    if role not in Role.READABLE:
        return _BYTES_PER_OBJECT
    groups = graph.read(obj).groups()
    size = _BYTES_PER_OBJECT * sum(map(len, groups))
    if size > _SPARE_BYTES:
        return size
    return size + sum(len(v) for group in groups for v in group if type(v) in (str, bytes))
