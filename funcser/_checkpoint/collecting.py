"""At a save, find the extras and the variables that are state. `extras` says what those are."""

from __future__ import annotations

import functools
import itertools
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable
from types import CodeType, FunctionType
from typing import TYPE_CHECKING, Any

from .._code.names import nested_codes
from .._kinds import equipment
from .._kinds.savers import FIXED, FLAG, PLAIN, SETTING, STATE, STRUCTURE, WATCHED, Place
from .._kinds.storage import ATTRIBUTE, Role, all_atoms
from .._kinds.variables import closure_of
from .._policy.locating import is_local, namespace_of
from . import definitions, extras, following, graph
from .extras import CHANGED, COUNTED, GONE, SAME, SET_ELSEWHERE, UNSURE, Entry, Marks
from .paths import Path
from .sketch import Mark, Sketch, globals_used

if TYPE_CHECKING:
    from .survey import Omissions

Values = list[tuple[Path, Any]]
_COUNTERS, _CACHE = (int, float, itertools.count), type(functools.cache(len))
_TALLIES = (*_COUNTERS, dict, list, set, Counter, defaultdict)


class _Uses:
    """What the user's code does with one module's globals, or one class's attributes."""

    def __init__(self, holder: Any) -> None:
        self.holder = holder
        self.names: dict[str, None] = {}
        self.written: set[str] = set()
        self.done: set[str] = set()
        self.users: set[str] = set()  # The outermost names of the functions that use them.
        self.is_by_value = False
        self.entries: list[Entry] = []


class Collector:
    def __init__(
        self, marks: Marks | None, omitted: Omissions, is_by_value: Callable[[Any], bool]
    ) -> None:
        self._marks, self._omitted, self._is_by_value = marks, omitted, is_by_value
        self._sketch, self._around = Sketch(), functools.cache(following.Around)
        self.objects: list[tuple[Any, Path, list[Entry]]] = []
        # By id, each parameter, buffer and layer: the object that holds it, and its name there.
        self.parts: dict[int, tuple[Any, str]] = {}
        # Cached functions that draw on a generator, and so would not give their results again.
        self.random_caches: list[Path] = []
        self._uses: dict[int, _Uses] = {}
        self._followed: dict[int, Any] = {}
        self._written: set[tuple[str, str]] = set()
        self._by_methods: dict[int, set[str]] = {}

    def of_object(self, obj: Any, path: Path) -> Values:
        if (role := self._sketch.roles(obj)) is Role.MODULE:
            if is_local(str(getattr(obj, "__name__", "sys"))):  # It is wanted for all its state.
                self._followed.setdefault(id(obj), obj)
                uses = self._uses_of(namespace_of(obj))
                uses.names.update(dict.fromkeys(uses.holder))
                uses.users.add("__name__")
                self._follow(list(uses.holder.values()))
            return []
        if role is Role.CLASS or (own := graph.extras_of(obj, self._sketch.savers)) is None:
            return []
        places = own.to_save(own.read(obj), self._around)
        for name, place in places.items():
            if place.sort == STRUCTURE:
                self.parts.setdefault(id(place.value), (obj, name))
        paths = self._omitted.excluded.paths.get(id(obj), ())
        covers = self._omitted.excluded.patterns.covers
        names = [n for n in places if not any(covers(each.attribute(n), None) for each in paths)]
        names = [n for n in names if not self._omitted.excluded.has_place(obj, ATTRIBUTE, n)]
        entries = self._entries(obj, places, names, self._is_changed_by_methods)
        starts = self._marks and self._marks.of(obj)
        gone = [name for name in starts or () if name not in places]
        replaced = [e.name for e in entries if places[e.name].sort == STRUCTURE] + gone
        below = tuple(f"{name}." for name in replaced)
        entries += [Entry(name, GONE, None, []) for name in gone]
        entries = [each for each in entries if not each.name.startswith(below)]
        if entries:
            self.objects.append((obj, path, entries))
        return [(path.attribute(e.name), value) for e in entries for value in e.value]

    def _is_changed_by_methods(self, name: str, place: Place) -> bool:
        if id(place.owner) not in self._by_methods:
            self._by_methods[id(place.owner)] = definitions.changed_by_methods(place.owner)
        return name.rpartition(".")[2] in self._by_methods[id(place.owner)]

    def of_code(self, found: Iterable[Any]) -> Values:
        """The variables of these functions and classes, and of all the user's that they use."""
        self._follow(list(found))
        values = []
        for uses in list(self._uses.values()):
            names = [name for name in uses.names if name not in uses.done]
            uses.done.update(names)
            places = extras.places_of(uses.holder, self._sketch) if names else {}
            names = [
                name for name in names if name in places and self._is_wanted(uses, name, places)
            ]
            entries = self._entries(uses.holder, places, names, _written_in(uses, self._written))
            uses.entries += entries
            values += [(self.path_of(uses, e.name), value) for e in entries for value in e.value]
        return values

    def add_counters(self) -> None:
        """Those that the user's classes keep. Between two instances, no root leads to a class."""
        for holder, starts in self._marks.of_code() if self._marks else ():
            uses, sorts = self._uses_of(holder), _COUNTERS if type(holder) is dict else _TALLIES
            places = {
                name: place
                for name, place in extras.places_of(holder, self._sketch).items()
                if name not in uses.done and type(place.value) in sorts
                if name in starts or type(holder) is not dict
            }
            for name, mark in extras.marks_of(places, places, self._sketch).items():
                start, value = starts.get(name), places[name].value
                is_changed = start is None or mark.digest != start.digest
                if is_changed and mark.is_whole and self._is_counted(holder, name, value):
                    path = self.path_of(uses, name)
                    if not self._omitted.excluded.patterns.covers(path, value):
                        uses.users.add("__name__")
                        uses.entries.append(Entry(name, COUNTED, start and start[:2], [value]))

    def _is_counted(self, holder: Any, name: str, value: Any) -> bool:
        roles = self._sketch.roles
        codes = [
            method.__code__
            for cls in (list(holder.values()) if type(holder) is dict else holder.__mro__)
            if roles(cls) is Role.CLASS and roles.is_users(cls)
            for method in definitions.methods_of(cls).values()
            if name in method.__code__.co_names
        ]
        if type(value) is itertools.count:
            return bool(codes) or type(holder) is not dict
        if type(value) in _COUNTERS:
            return any(name in definitions.names_counted(code) for code in codes)
        changed = {attribute for c in codes for _, attribute in definitions.attributes_changed(c)}
        held = graph.read(value)
        return name in changed and graph.is_plain(held.keys) and graph.is_plain(held.items)

    def _is_wanted(self, uses: _Uses, name: str, places: dict[str, Place]) -> bool:
        value, excluded = places[name].value, self._omitted.excluded
        if uses.is_by_value and self._marks is None:
            return False  # They go with their functions, whose code tells which are state.
        if (
            excluded.patterns.covers(self.path_of(uses, name), value)
            or id(value) in excluded.objects
        ):
            return False
        return self._sketch.roles(value) not in extras.NEVER_STATE

    def path_of(self, uses: _Uses, name: str) -> Path:
        holder = uses.holder
        return extras.path_of(str(holder.get("__name__")) if type(holder) is dict else holder, name)

    def _uses_of(self, holder: Any) -> _Uses:
        return self._uses.get(id(holder)) or self._uses.setdefault(id(holder), _Uses(holder))

    def _follow(self, pending: list[Any]) -> None:
        roles = self._sketch.roles
        for each in pending:
            role = roles(each)
            if id(each) in self._followed or role in (Role.ATOM, Role.MODULE):
                continue
            self._followed[id(each)] = each
            if role is Role.CLASS and roles.is_users(each):
                self._uses_of(each).names.update(dict.fromkeys(definitions.data_in(each)))
                pending += [*definitions.methods_of(each).values(), *each.__bases__]
            elif role is Role.FUNCTION and equipment.is_users_code(each):
                pending += self._read(each)
            elif role in (Role.FUNCTION, Role.ROUTINE):
                pending.append(inner := getattr(each, "__wrapped__", None))
                if self._remembers_draws(each, inner):
                    self.random_caches.append(Path(definitions.label(inner)))
            elif role is not Role.CLASS:
                pending.append(type(each))

    def _remembers_draws(self, cache: Any, function: Any) -> bool:
        if type(cache) is not _CACHE or type(function) is not FunctionType:
            return False
        used = [*globals_used(function).values(), *closure_of(function).values()]
        return bool(cache.cache_info().currsize) and any(map(self._sketch.is_running, used))

    def _read(self, function: FunctionType) -> list[Any]:
        """Note what it does with variables, and return their values."""
        code, used = function.__code__, globals_used(function)
        assigned, mutated = definitions.names_changed(code)
        uses = self._uses_of(function.__globals__)
        uses.names.update(dict.fromkeys([*used, *sorted(assigned - {*code.co_freevars})]))
        uses.written.update(assigned, mutated)
        uses.users.add(function.__qualname__.partition(".")[0])
        uses.is_by_value = uses.is_by_value or self._is_by_value(function)
        self._written |= definitions.attributes_changed(code)
        found = [*used.values(), *closure_of(function).values()]
        for each in found:
            if self._sketch.roles(each) is Role.MODULE and is_local(
                str(getattr(each, "__name__", "sys"))
            ):
                found += self._read_module(namespace_of(each), code, found)
        return found

    def _read_module(self, space: dict[str, Any], code: CodeType, met: list[Any]) -> list[Any]:
        """As in `config.count += 1`."""
        names = [name for each in nested_codes(code) for name in each.co_names if name in space]
        uses = self._uses_of(space)
        uses.names.update(dict.fromkeys(names))
        uses.written.update(name for _, name in definitions.attributes_changed(code))
        uses.users.add("__name__")
        return [space[name] for name in names if not any(space[name] is each for each in met)]

    def variables(self, saved_classes: list[type]) -> list[tuple[Any, list[str], list[Any]]]:
        """For the notes. A class goes by its name, so as not to be saved for this alone."""
        found = []
        for uses in self._uses.values():
            holder = uses.holder
            if type(holder) is dict:
                holder = str(holder.get("__name__"))
            elif (
                not any(holder is each for each in saved_classes) or "<" not in holder.__qualname__
            ):
                holder = holder.__module__, holder.__qualname__
            if uses.entries:
                found.append((holder, sorted(uses.users), list(map(tuple, uses.entries))))
        return found

    def stored(self) -> list[tuple[Any, Path, Entry]]:
        """Each entry that has a value, with its holder and its path."""
        found = [(obj, path.attribute(e.name), e) for obj, path, es in self.objects for e in es]
        found += [
            (u.holder, self.path_of(u, e.name), e) for u in self._uses.values() for e in u.entries
        ]
        return [each for each in found if not all_atoms(each[2].value)]

    def _entries(
        self,
        holder: Any,
        places: dict[str, Place],
        names: list[str],
        is_written: Callable[[str, Place], bool],
    ) -> list[Entry]:
        starts = self._marks and self._marks.of(holder)
        is_script = type(holder) is dict and self._uses[id(holder)].is_by_value
        entries = []
        for name, mark in extras.marks_of(places, names, self._sketch).items():
            place, start = places[name], starts.get(name) if starts else None
            if place.sort == WATCHED:
                is_changed = start is not None and start != mark
                entries += [Entry(name, WATCHED, None, [place.value])] * is_changed
                continue
            written = is_written(name, place)
            if starts is None or (start is None and type(holder) is dict):
                found = CHANGED if self._looks_like_state(place, mark, written) else SAME
                start = mark if found == SAME or place.sort == SETTING else None
            else:
                found = _compare(place, start, mark, written)
                if is_script and (
                    written or (found != SAME and self._is_variable(name, place.value))
                ):
                    found = CHANGED
            # What is small and may yet change is stored too, for a run that goes back to this save.
            is_number = all_atoms([place.value]) and type(place.value) not in (str, bytes)
            is_spare = (written and mark.is_whole and not mark.is_sampled) or (
                is_number and place.owner
            )
            is_stored = found != SAME or bool(is_spare)
            if (id(holder), name) in self._omitted.extras:
                continue
            if found != SAME or (place.sort != STRUCTURE and (place.owner or is_stored)):
                texts = None if start is None else (start.outline, start.digest)
                entries.append(Entry(name, found, texts, [place.value] * is_stored))
        return entries

    def _is_variable(self, name: str, value: Any) -> bool:
        role = self._sketch.roles(value)
        return role in Role.FILLABLE and not graph.is_constant(name, value, role)

    def _looks_like_state(self, place: Place, now: Mark, is_written: bool) -> bool:
        """With no start to compare it with."""
        if place.sort != PLAIN:
            return place.sort in (STATE, SETTING) or (place.sort == FLAG and place.value is False)
        return (
            is_written or now.is_running or bool(place.owner and self._sketch.savers(place.value))
        )


def _written_in(uses: _Uses, attributes: set[tuple[str, str]]) -> Callable[[str, Place], bool]:
    if type(uses.holder) is dict:
        return lambda name, place: name in uses.written
    owners = uses.holder.__name__, "cls", "__class__", "type"
    return lambda name, place: any((owner, name) in attributes for owner in owners)


def _compare(place: Place, start: Mark | None, now: Mark, is_written: bool) -> str:
    if place.sort == FIXED or (place.sort == STRUCTURE and start == extras.NO_MARK):
        return SAME
    if now.is_running or place.sort in (STATE, SETTING):
        return CHANGED
    if now != start:
        return CHANGED if is_written or place.owner else SET_ELSEWHERE
    if is_written and (now.is_sampled or not now.is_whole):
        return CHANGED
    return UNSURE if now.is_sampled and place.owner else SAME
