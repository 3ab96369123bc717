"""State that saving an object leaves behind: a module's globals, a class's attributes, and what a
torch module holds beside its `state_dict`. A checkpoint keeps those that the run has changed."""

from __future__ import annotations

import functools
import sys
import weakref
from collections.abc import Iterable
from typing import TYPE_CHECKING, Any, NamedTuple

from .._kinds.arrays import array_kind
from .._kinds.savers import ABSENT, STATE, STRUCTURE, WATCHED, Place
from .._kinds.storage import Role
from .._policy.locating import is_local, namespace_of
from .._rebuild.classes import assign
from . import definitions, graph
from .paths import Path
from .sketch import Mark, Sketch, mark_of

if TYPE_CHECKING:
    from .matching import Changes, Matching
    from .pairing import Pairing

# What a save found.
CHANGED, GONE, SAME = "changed", "gone", "same"
SET_ELSEWHERE = "set elsewhere"  # Changed, though by none of the saved code.
COUNTED = "counted"  # A counter that no root reaches, and so may not be this checkpoint's.
UNSURE = "unsure"  # An array that is too large to tell.
_MODE = "training"
NO_MARK = Mark("", "")
NEVER_STATE = (Role.MODULE, Role.RESOURCE)


class Entry(NamedTuple):
    """Stored as a plain tuple. `value` is a list of the value, or empty if that is not stored."""

    name: str
    found: str
    start: tuple[str, str] | None  # The outline and digest of the value that the run started with.
    value: list[Any]


def places_of(holder: Any, sketch: Sketch) -> dict[str, Place]:
    """A holder is a module's globals, a class, or an object whose saver or kind has extras."""
    if type(holder) is dict:
        named = holder.copy().items()
    elif sketch.roles(holder) is Role.CLASS:
        named = (definitions.data_in(holder) | definitions.field_counters(holder)).items()
    else:
        extras = graph.extras_of(holder, sketch.savers)
        return {} if extras is None else extras.read(holder)
    return {k: Place(v) for k, v in named if type(k) is str and k[:2] != "__"}


def marks_of(places: dict[str, Place], names: Iterable[str], sketch: Sketch) -> dict[str, Mark]:
    inner = {id(each.value) for each in places.values() if each.sort == STRUCTURE} - {id(None)}
    marks = {}
    for name in filter(places.__contains__, names):
        value, sort, *_ = places[name]
        role = sketch.roles(value)
        if sort == STATE or (role is Role.ARRAY and array_kind(value).is_lazy(value)):
            marks[name] = NO_MARK
        elif sort == STRUCTURE or role in NEVER_STATE:
            marks[name] = Mark(outline := sketch.label_of(value, role), outline)
        elif role in Role.CODE and not getattr(value, "__closure__", None):
            marks[name] = Mark(outline := definitions.label(value), outline, identity=id(value))
        else:
            marks[name] = mark_of(value, sketch.roles, inner)
    return marks


_is_local = functools.lru_cache(maxsize=None)(lambda name, module_id: is_local(name))


class Marks:
    """The start of each holder. A module may be reached only later, so all the user's are here."""

    def __init__(self) -> None:
        self._by_id: dict[int, tuple[Any, dict[str, Mark]]] = {}
        self._has_modules = False

    def add(self, sketch: Sketch) -> None:
        modules = [] if self._has_modules else list(sys.modules.items())
        self._has_modules = True
        holders = [namespace_of(each) for name, each in modules if _is_local(name, id(each))]
        holders += [v for each in holders for v in each.copy().values() if type in type(v).__mro__]
        for obj in sketch.objects:
            role = sketch.roles(obj)
            if role is Role.FUNCTION and sketch.roles.is_users(obj):
                holders += [obj.__globals__] * is_local(str(obj.__globals__.get("__name__")))
            elif role in (Role.CLASS, Role.INSTANCE, Role.ARRAY):
                holders.append(obj)
        for holder in holders:
            is_class = sketch.roles(holder) is Role.CLASS
            if self.of(holder) is None and (not is_class or sketch.roles.is_users(holder)):
                places = places_of(holder, sketch)
                if places or is_class:
                    watch = (
                        _namespace_watch(holder) if type(holder) is dict else weakref.ref(holder)
                    )
                    self._by_id[id(holder)] = watch, marks_of(places, places, sketch)

    def of(self, holder: Any) -> dict[str, Mark] | None:
        watch, marks = self._by_id.get(id(holder), (None, None))
        return marks if watch is not None and watch() is holder else None

    def of_code(self) -> list[tuple[Any, dict[str, Mark]]]:
        """Each module's globals and each class, with its start."""
        found = [(watch(), marks) for watch, marks in self._by_id.values()]
        return [each for each in found if issubclass(type(each[0]), dict | type)]

    def have_changed(self, sketch: Sketch) -> bool:
        """Whether anything has, of the objects and classes in the sketch."""
        for obj in sketch.objects:
            if before := self.of(obj):
                places = places_of(obj, sketch)
                if before != marks_of(places, places, sketch):
                    return True
        return False


def _namespace_watch(space: dict[str, Any]) -> Any:
    return lambda: space


def path_of(holder: Any, name: str) -> Path:
    """For a holder that is a module's name or a class."""
    if isinstance(holder, type):
        return Path(definitions.label(holder)).attribute(name)
    return Path(name) if holder == "__main__" else Path(holder).attribute(name)


def pair(
    pairing: Pairing, entries: list[Any], live: Any, base: Any, is_new: bool = False
) -> dict[str, Any]:
    """Plan the restoring of one holder's entries. Returns what is put in whole, or taken away.

    base: the holder's path, or for `path_of` its class or its module's name.
    is_new: the run made the saved holder, so nothing in it is an edit.
    """
    matching, changes = pairing.matching, pairing.changes
    places = places_of(live, matching.sketch)
    starts = matching.merge.baseline.marks.of(live) or {}
    marks = marks_of(places, [each[0] for each in entries if each[1] != CHANGED], matching.sketch)
    put_in, keeps_mode = {}, not is_new and _keeps_mode(matching, entries, places, starts)
    for entry in map(Entry._make, entries):
        name = entry.name
        path = base.attribute(name) if isinstance(base, Path) else path_of(base, name)
        now = places[name].value if name in places else ABSENT
        if pairing.is_kept(path, now):
            continue
        if entry.found == WATCHED:
            check = functools.partial(_check_watched, changes, live, entry, base, matching.sketch)
            changes.afterwards.append(check)
            continue
        if keeps_mode and name.rpartition(".")[2] == _MODE:
            continue
        if not (is_new and entry.value) and not _is_restored(
            pairing, entry, path, places.get(name), marks.get(name), starts
        ):
            continue
        new, put = matching.keep(ABSENT), _setter(live, name, matching.sketch)
        if entry.value and not is_new and name in places and places[name].is_for_training:
            matching.for_training.append((put, now, pairing.place(entry.value[0], None, path)))
            continue
        if entry.value:
            matching.named.pop(id(now), None)
            new = pairing.place(entry.value[0], None if now is ABSENT else now, path, True)
        if matching.live.get(id(new), new) is not now:
            put_in[name] = new
        changes.settings.append((put, now, new))
    return put_in


def _keeps_mode(
    matching: Matching, entries: list[Any], places: dict[str, Place], starts: dict[str, Mark]
) -> bool:
    """Whether the program has chosen the whole model's mode, as it does to use its best weights."""
    saved = [value for name, _, _, value in entries if name == _MODE]
    if _MODE not in places or not places[_MODE].is_for_training:
        return False
    now = places[_MODE].value
    if saved in ([], [[now]]):
        return False
    is_set = _MODE in starts and starts[_MODE].digest != repr(now)
    return is_set or matching.merge.is_going_back or not (now or matching.ties)


def _check_watched(changes: Changes, live: Any, entry: Entry, path: Path, sketch: Sketch) -> None:
    saved, now = entry.value[0], places_of(live, sketch).get(entry.name, Place(None)).value
    if now not in (saved, None):
        cause = (
            f"the run had changed its {entry.name.strip('<>')}, which are not restored. "
            f"It had {saved or 'none'}, and now has {now or 'none'}."
        )
        changes.doubts.append((str(path), cause, "Make the same change before the restore."))


def pair_training(matching: Matching, changes: Changes) -> None:
    """Gradients, modes and frozen flags come back with an optimizer, if the checkpoint has one."""
    is_resumed = not matching.ties.keys().isdisjoint(matching.loads)
    if is_resumed or (matching.merge.is_known and not matching.ties):
        changes.settings += matching.for_training
        matching.for_training = []


def pair_variables(pairing: Pairing, spaces: dict[str, dict[str, Any]]) -> set[str]:
    """Plan those of modules and classes, and return the names of the ones that the run changed.

    spaces: by a saved module's name, the live globals that its functions were paired with.
    """
    matching, waiting = pairing.matching, []
    changed: set[str] = set()
    for saved, users, entries in matching.variables:
        if type(saved) is str:
            base, live = saved, spaces.get(saved) or matching.namespaces.named(saved)
            is_there = saved in spaces or any(name in live for name in users)
        else:
            cls = matching.namespaces.find(*saved) if type(saved) is tuple else saved
            base = live = matching.live.get(id(cls), cls)
            is_there = isinstance(live, type) and not matching.is_loaded(live)
        if is_there:
            pair(pairing, entries, live, base)
            changed.update(str(path_of(base, each[0])) for each in entries if each[1] != SAME)
        else:
            waiting.append((saved, users, entries))  # A root that is attached later may bring it.
    matching.variables = waiting
    return changed


def _is_restored(
    pairing: Pairing,
    entry: Entry,
    path: Path,
    place: Place | None,
    mark: Mark | None,
    starts: dict[str, Mark],
) -> bool:
    """Whether the saved value wins over the live one. An edit is reported here."""
    matching, edited, merge = pairing.matching, pairing.changes.edited, pairing.matching.merge
    start = starts.get(entry.name)
    if entry.found == COUNTED:  # Unless this run has counted otherwise.
        return (mark and mark.digest) == (entry.start and entry.start[1])
    if entry.found in (SAME, UNSURE):
        if mark is None or entry.start is None or mark.digest == entry.start[1]:
            return mark is not None and entry.found == UNSURE
        is_the_runs = merge.is_going_back and start is not None and start.digest == entry.start[1]
        if not (is_the_runs and entry.value) and place is not None and place.owner is not None:
            edited.update({} if entry.name.rpartition(".")[2] == _MODE else {str(path): True})
        return is_the_runs and bool(entry.value)
    if place is None or start is None or not entry.value:
        return True
    differs = merge.differ(entry.value[0], place.value)
    is_edited = entry.start is not None and entry.start[0] != start.outline
    if entry.found == SET_ELSEWHERE and mark is not None:
        # Options, which a program may set again from its arguments once it has started.
        is_small = merge.text(place.value) is not None
        is_set_again = mark.digest != start.digest and (is_small or not merge.is_going_back)
        if is_set_again or (is_edited and not is_small):
            if mark.digest != mark_of(entry.value[0], matching.roles).digest:
                pairing.changes.code_changed[str(path)] = None
            return False
    if is_edited and differs and place.sort != STRUCTURE and not merge.is_sketched(place.value):
        edited[str(path)] = matching.edits_win
        if not matching.edits_win:
            outline = entry.start[0]  # type: ignore[index]
            pairing.changes.afterwards.append(
                functools.partial(_overrule, starts, entry.name, outline)
            )
        return not matching.edits_win
    return True


def _overrule(starts: dict[str, Mark], name: str, outline: str) -> None:
    starts[name] = starts[name]._replace(outline=outline)


def _setter(holder: Any, name: str, sketch: Sketch) -> Any:
    if type(holder) is dict:
        return functools.partial(set_variable, holder, name)
    if sketch.roles(holder) is Role.CLASS:
        return functools.partial(_set_class_attribute, holder, name)
    return functools.partial(graph.extras_of(holder, sketch.savers).write, holder, name)


def set_variable(space: dict[str, Any], name: str, value: object) -> None:
    if value is ABSENT:
        space.pop(name, None)
    else:
        space[name] = value


def _set_class_attribute(cls: type, name: str, value: object) -> None:
    if "." in name:
        return  # A field's counter is moved on where it is.
    if value is not ABSENT:
        assign(cls, name, value)
    elif name in vars(cls):
        type.__delattr__(cls, name)
