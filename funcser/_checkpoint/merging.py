"""The three-way merge: how the saved run started, how this one did, and what was saved.

Where the two starts differ, the user has edited the program. Where they agree, they say which live
object each saved one is.
"""

from __future__ import annotations

import sys
from typing import Any, NamedTuple

from .._kinds.storage import Role
from .._policy.locating import is_local, namespace_of
from .._python.frames import calls_in, variables_holding
from . import graph
from .baseline import Baseline
from .graph import Roles
from .paths import dotted
from .savers import Savers
from .sketch import COMPUTED, MORE, VALUES, Node, step_name, text_of
from .survey import follow_routes

# The roots and the nodes of a baseline.
Start = tuple[dict[str, int | str], list[Node]]
# The holder of the roots, among the holders of edits.
ROOTS = 0
_SIZED = ("dict", "list", "OrderedDict", "defaultdict", "deque", "tuple")


class Edit(NamedTuple):
    """One step that the two starts differ in. Each side is a text, or None if it is absent."""

    before: str | None
    now: str | None
    steps: dict[str, int | str]  # Those of the live start's node.
    name: str

    def is_chance(self, saved: str | None) -> bool:
        """Whether it looks like a random start, which the saved run has left behind."""
        are_computed = all(str(each)[:1] == COMPUTED for each in (self.before, self.now))
        return are_computed and saved != self.before

    def overrule(self) -> None:
        """The saved value stays in force, so the next resume must find this edit too."""
        if self.before is None:
            self.steps.pop(self.name, None)
        elif self.now is not None and type(self.steps.get(self.name)) is str:
            self.steps[self.name] = self.before


class Merge:
    """With no baseline in the file it knows nothing, and objects go by their places."""

    def __init__(self, saved: dict[str, Any], notes: dict[str, Any], baseline: Baseline) -> None:
        self._note: dict[str, Any] = notes.get("baseline") or {}
        self.is_known, self.baseline = bool(self._note), baseline
        # A restore that goes back within one run finds objects that the run has changed.
        self.is_going_back = baseline.has_saved
        self.running: list[str] = self._note.get("running", [])
        self.strays: list[Any] = self._note.get("strays", [])
        self._roles, self._savers = Roles(), Savers()
        self._old_roots = dict(self._note.get("roots", {}))
        self._changed = set(self._note.get("changed", ()))
        # By the id of a saved object, its node in the old start.
        found = follow_routes(self._note.get("routes", ()), saved, notes)
        self.origins = {id(obj): number for obj, number in found}
        self._followed = set(self._note.get("followed", ()))
        self._outside = set(self._note.get("outside", ()))
        self._alive = self._outside.union(self.origins.values())
        self._root_origins = {self.origins.get(id(root)) for root in saved.values()}
        self._kept, self._is_renamed = found, False
        # The two starts, as pairs of an old node and a new one.
        self._pairs: set[tuple[int, int]] = set()
        self._first: dict[int, int] = {}
        self._old_of: dict[int, list[int]] = {}
        self._living: dict[int, Any] = {}
        self._numbers: dict[int, int] = {}
        self._reshaped: set[int] = set()
        # By the id of a live holder, and then by step.
        self.edits: dict[int, dict[str, Edit]] = {}
        # By the id of a live object that has a saver, and then by dotted path within it.
        self.edits_within: dict[int, dict[str, Edit]] = {}

    def meet(self, roots: dict[str, Any], moves: list[tuple[list[str], list[str]]]) -> None:
        """Compare the starts of these live roots. `moves` are renamed paths, old and new."""
        if not self.is_known:
            return
        self._living = self.baseline.living(roots)
        self._numbers = {id(obj): number for number, obj in self._living.items()}
        new_roots = self.baseline.roots
        if not self._is_renamed:
            self._is_renamed = True
            _rename((self._old_roots, self._note["nodes"]), (new_roots, self.baseline.nodes), moves)
        names = [name for name in roots if name in self._old_roots and name in new_roots]
        pending = self._compare(self._old_roots, new_roots, names, ROOTS, None)
        for old_number, number, within in pending:
            if (old_number, number) not in self._pairs:
                pending += self._pair(old_number, number, within)

    def _pair(self, old_number: int, number: int, within: Any) -> list[tuple[int, int, Any]]:
        self._pairs.add((old_number, number))
        self._first.setdefault(old_number, number)
        self._old_of.setdefault(number, []).append(old_number)
        (before, old), (now, new) = self._note["nodes"][old_number], self.baseline.nodes[number]
        live = self._living.get(number)
        if live is not None and self._savers(live):
            within = id(live), ""
        if before != now:
            self._reshaped.update((id(live), within[0]) if within else (id(live),))
        names = [name for name in old if name in new]
        if before == now in _SIZED and new and MORE not in old and MORE not in new:
            names = list({**old, **new})
        if VALUES in names and (old_number in self._changed or old_number not in self._alive):
            # Values that the run has changed may have been random at its start.
            names = [name for name in names if name != VALUES or now in _SIZED]
        return self._compare(old, new, names, id(live), within)

    def _compare(
        self, old: dict[str, Any], new: dict[str, Any], names: list[str], holder: int, within: Any
    ) -> list[tuple[int, int, Any]]:
        found = []
        for name in names:
            before, now = old.get(name), new.get(name)
            inner = within and (within[0], within[1] + name)
            if type(before) is type(now) is int:
                found.append((before, now, inner))
            elif now == "None" and (holder == ROOTS or type(before) is int):
                continue  # An empty place asks for the saved object.
            before = self._note["nodes"][before][0] if type(before) is int else before
            now = self.baseline.nodes[now][0] if type(now) is int else now
            if before != now and MORE not in (before, now) and not str(now).startswith("(0,"):
                edit = self.edits.setdefault(holder, {})[name] = Edit(before, now, new, name)
                if inner:
                    self.edits_within.setdefault(inner[0], {})[dotted(inner[1])[1:]] = edit
                    if None in (before, now):
                        self._reshaped.add(inner[0])
        return found

    def is_same(self, saved: Any, live: Any) -> bool:
        """Whether both are what one place held when their runs started."""
        return (self.origins.get(id(saved)), self._numbers.get(id(live))) in self._pairs

    def is_rebound(self, saved: Any, live: Any) -> bool:
        """Whether the saved run started with `live` in this place, and put another object there."""
        return self._numbers.get(id(live)) in self._old_of and not self.is_same(saved, live)

    def has_changed_class(self, saved: Any, live: Any) -> bool:
        """Whether the saved run assigned its `__class__`."""
        is_other = type(saved).__name__ != type(live).__name__
        return is_other and self.is_same(saved, live) and not self.is_reshaped(live)

    def is_taken(self, live: Any) -> bool:
        """Whether the saved run still had this object, or the script holds it for itself."""
        old = self._old_of.get(self._numbers.get(id(live), -1), ())
        is_held = bool(old) and id(live) in self.baseline.held and self._followed.isdisjoint(old)
        return is_held or not self._alive.isdisjoint(old)

    def is_sketched(self, live: Any) -> bool:
        return id(live) in self._numbers

    def own(self, saved: Any) -> Any:
        """The live object that `saved` started as, or None."""
        return self._living.get(self._first.get(self.origins.get(id(saved), -1), -1))

    def partner(self, saved: Any, live: Any) -> Any:
        """The live object to take the state of `saved`, whose place now holds `live`; or None."""
        if not self.is_known or self.is_same(saved, live):
            return live
        own, is_taken = self.own(saved), self.is_taken(live)
        if own is None:
            return None if is_taken else live
        # An id may have been used again, so one that is known by nothing else gives way.
        nameless, number = self.baseline.nameless, self._numbers.get(id(live))
        is_doubtful = self._numbers[id(own)] in nameless and number not in nameless
        return live if is_doubtful and number is not None and not is_taken else own

    def may_fill_root(self, saved: Any, live: Any, name: str) -> bool:
        """For a root that was rebound. A script may keep a variable in step with it."""
        if self.is_followed(live, name):
            return True
        old = self._old_of[self._numbers[id(live)]]
        if self._alive.isdisjoint(old) and self.is_taken(live):
            return False
        started_as = {*old, self.origins.get(id(saved))}
        return self._root_origins.issuperset(started_as & self._alive)

    def is_followed(self, live: Any, name: str) -> bool:
        script = namespace_of(sys.modules.get("__main__"))
        names = self._note["names"].get(name, ())
        if any(script.get(each) is live for each in names):
            return True
        return bool(names and {*names} & {*variables_holding(live, calls_in(is_local))})

    def is_outside(self, live: Any) -> bool:
        return not self._outside.isdisjoint(self._old_of.get(self._numbers.get(id(live), -1), ()))

    def was_deleted(self, live: Any, name: str) -> bool:
        """For an attribute that the saved object lacks: whether it started with one."""
        old = self._old_of.get(self._numbers.get(id(live), -1), ())
        return any(f".{name}" in self._note["nodes"][number][1] for number in old)

    def is_unedited(self, live: Any, form: str, key: Any) -> bool:
        """Whether both runs are known to have started with one value in this place."""
        old = self._old_of.get(self._numbers.get(id(live), -1), ())
        is_known = any(step_name(form, key) in self._note["nodes"][number][1] for number in old)
        return is_known and self.edit_at(id(live), form, key) is None

    def is_reshaped(self, live: Any) -> bool:
        return id(live) in self._reshaped

    def starts_alike(self, live: Any) -> bool:
        """Whether both runs started it in one shape, so that any other shape is the run's doing."""
        if not self.is_known or id(live) in self._reshaped:
            return False
        is_paired = self._numbers.get(id(live)) in self._old_of
        return is_paired or self.is_going_back or not self._note["is_whole"]

    def edit_at(self, holder: int, form: str, key: Any, position: int = 0) -> Edit | None:
        edits = self.edits.get(holder)
        return edits.get(step_name(form, key, position)) if edits else None

    def text(self, value: Any) -> str | None:
        return text_of(value, self._roles(value))

    def differ(self, saved: Any, live: Any) -> bool:
        """False for two small values that are equal, and for code, which reports its own edits."""
        if self._roles(saved) in Role.CODE and self.is_same(saved, live):
            return self._roles(saved) is Role.CLASS
        text = self.text(saved)
        return text is None or text != self.text(live)


def _rename(old: Start, new: Start, moves: list[tuple[list[str], list[str]]]) -> None:
    """Move the steps of the old start as the saved objects have been moved."""
    taken = []
    for before, after in sorted(moves, key=lambda move: -len(move[0])):
        steps, name = _step_at(old, before)
        taken += [(after, steps.pop(name))] if name in steps else []
    for after, entry in sorted(taken, key=lambda each: len(each[0])):
        for length in range(1, len(after) + 1):
            (steps, name), (others, wanted) = (_step_at(x, after[:length]) for x in (old, new))
            if length == len(after):
                steps[wanted] = entry
            elif name not in steps and type(number := others.get(wanted)) is int:
                steps[wanted] = len(old[1])  # A holder that only the new start has.
                old[1].append((new[1][number][0], {MORE: ""}))


def _step_at(start: Start, keys: list[str]) -> tuple[dict[str, int | str], str]:
    """The steps of the node that holds this path, and the name of the path among them."""
    steps, name = start[0], keys[0]
    for key in keys[1:]:
        steps = start[1][entry][1] if type(entry := steps.get(name)) is int else {}
        name = next((each for each in steps if dotted(each) == f".{key}"), f".{key}")
    return steps, name


def aligned(old: list[Any], new: list[Any], roles: Roles) -> list[Any] | None:
    """With no baseline: for each saved item, the live one of the same name or id, or None.

    The result is None if the items have no such attribute, and so must go by position.
    """
    if not (old and new) or {*map(roles, (*old, *new))} - {Role.INSTANCE, Role.DICT}:
        return None
    for name in _fields(new[0]):
        kinds = (str, int) if str(name).rpartition("_")[2] in ("id", "uid", "key") else (str,)
        if type(_fields(new[0])[name]) not in kinds:
            continue
        ours, theirs = ([_fields(each).get(name) for each in side] for side in (old, new))
        if any(type(each) not in kinds for each in ours + theirs):
            continue
        by_name = dict(zip(theirs, new, strict=True))
        is_distinct = len(by_name) == len(new) and len(set(ours)) == len(old)
        is_identifying = len(old) != len(new) or int in kinds or name == "name"
        if is_distinct and is_identifying and not by_name.keys().isdisjoint(ours):
            return [by_name.get(each) for each in ours]
    return None


def _fields(obj: Any) -> dict[Any, Any]:
    return {key: value for _, key, value in graph.places(obj) if type(key) is str}
