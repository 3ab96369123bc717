"""How a run started: what a `Checkpoint`'s roots held when it was given them.

It keeps alive no object that the program has dropped, but for a list or dict that others held too.
"""

from __future__ import annotations

import gc
import sys
import weakref
from collections import Counter
from typing import TYPE_CHECKING, Any

from .._kinds.arrays import array_kind
from .._kinds.savers import GENERATORS
from .._kinds.storage import ATOMS, Role
from .._policy.locating import is_local, namespace_of
from .._python import holders_of
from .._python.frames import calls_in, user_code, variables_holding
from . import extras, graph
from .sketch import VALUES, Node, Sketch

if TYPE_CHECKING:
    from .survey import Survey


class _Trace:
    """Knows an object again: by a weak reference, by holding it, or else by its id alone."""

    __slots__ = ("held", "key", "memory", "sample", "weak")

    def __init__(self, obj: Any, is_shared: bool) -> None:
        self.key, self.weak = id(obj), _weak(obj)
        # With one holder it has no one to surprise, and may grow large before it is dropped.
        self.held = [obj] if is_shared and self.weak is None else []
        # Writing to a view shows in its base, even once the view itself is gone.
        kind = array_kind(obj)
        self.memory = kind and (_weak(kind.memory_owner(obj)) or (lambda: True))
        self.sample = _sample(obj)

    def get(self) -> Any:
        return self.held[0] if self.held else self.weak and self.weak()

    def is_alive(self) -> bool:
        return self.get() is not None or bool(self.memory and self.memory() is not None)


def _sample(obj: Any) -> str:
    return kind.sample(obj) if (kind := array_kind(obj)) else ""


def _is_data(step: str) -> bool:
    """False for the steps to an object's class, and to a function's globals."""
    return not step.startswith(("class", " -> global"))


def _weak(obj: object) -> Any:
    try:
        return weakref.ref(obj)
    except TypeError:
        return None


class Baseline:
    def __init__(self, owner: object) -> None:
        self.nodes: list[Node] = []
        self.roots: dict[str, int | str] = {}
        self.is_whole = True
        self.marks = extras.Marks()
        # Roots that came once the run was under way, and whether the run sets each as it goes.
        self.later: dict[str, bool] = {}
        self.has_restored = self.has_saved = self._has_rebound = False
        # The nodes that have nothing but an id to be known by.
        self.nameless: set[int] = set()
        # By id, generators that a restore may have replaced. It must not set off their cleanup.
        self.retired: dict[int, Any] = {}
        self._closed: set[int] = set()  # Classes, and objects whose savers say what is state.
        self.held: set[int] = set()
        self._followed: list[int] = []
        self._collected: set[int] = set()
        self._traces: list[_Trace] = []
        self._owner, self._maker = id(owner), user_code()
        self._degrees: Counter[int | str] = Counter()

    @graph.collector_paused()
    def add(self, roots: dict[str, Any], is_start: bool = False) -> None:
        if not is_start and (self._has_rebound or self.has_saved):
            roles = graph.Roles()
            self.later.update({k: roles(v) not in Role.FILLABLE for k, v in roots.items()})
            return
        known = {t.key: n for n, t in enumerate(self._traces) if t.get() is not None}
        sketch = Sketch({**known, self._owner: -1}, len(self.nodes))
        self.roots.update({name: sketch.add(value) for name, value in roots.items()})
        self.marks.add(sketch)
        for obj, holders in zip(sketch.objects, holders_of(sketch.objects), strict=True):
            self._traces.append(trace := _Trace(obj, holders > 1))
            if trace.get() is None:
                self.nameless.add(len(self._traces) - 1)
            saver = sketch.savers(obj)
            if sketch.roles(obj) is Role.CLASS or (saver and saver.stage != GENERATORS):
                self._closed.add(len(self._traces) - 1)
        self.nodes += sketch.nodes
        self.is_whole = self.is_whole and sketch.is_whole
        self._degrees.update(
            n for _, steps in sketch.nodes for n in steps.values() if type(n) is int
        )

    def note_rebinding(self, name: str) -> None:
        # Filling an empty place may be part of setting up.
        self._has_rebound = self._has_rebound or self.roots.get(name) != "None"
        if name in self.later:
            self.later[name] = True
        pending = [self.roots.get(name)]
        for number in pending:
            if type(number) is int and (self._release(number) or number in self.nameless):
                pending += [
                    n for n in self.nodes[number][1].values() if type(n) is int and n > number
                ]

    def _release(self, number: int) -> bool:
        held = self._traces[number].held
        if held and not holders_of(held)[0]:
            held.clear()
            return True
        return False

    def living(self, roots: dict[str, Any]) -> dict[int, Any]:
        """By number, the objects that are still there."""
        found = {n: obj for n, t in enumerate(self._traces) if (obj := t.get()) is not None}
        if self.nameless:
            now = Sketch({self._owner: -1})
            now.array_bytes, now.has_texts = 0, False
            for value in roots.values():
                now.add(value)
            for number in self.nameless:
                at = now.numbers.get(self._traces[number].key, -1)
                if at >= 0 and now.nodes[at][0] == self.nodes[number][0]:
                    found[number] = now.objects[at]
        return found

    def held_outside(self, roots: dict[str, Any]) -> set[int]:
        """The ids of the roots and first objects that something beyond the checkpoint holds."""
        numbers = {trace.key: n for n, trace in enumerate(self._traces) if trace.get() is not None}
        objects = {key: self._traces[number].get() for key, number in numbers.items()}
        objects.update({id(root): root for root in roots.values()})
        as_roots = Counter(map(id, roots.values()))
        keys, listed = list(objects), list(objects.values())
        objects.clear()
        inside = [
            0
            if key not in numbers
            else self._degrees[n := numbers[key]] + len(self._traces[n].held)
            for key in keys
        ]
        counts = zip(keys, holders_of(listed), inside, strict=True)
        self.held = {key for key, count, known in counts if count > known + as_roots[key]}
        return self.held

    def note_followed(self, roots: dict[str, Any]) -> None:
        """Find the places whose first object is gone, and whose present one the script holds too.

        So it does in `u = u + 1; sim.u = u`. Call this before a save has taken hold of anything.
        roots: a copy of the checkpoint's own table.
        """
        self._collect_garbage(roots)
        above: dict[int, tuple[int | None, str]] = {
            number: (None, name) for name, number in self.roots.items() if type(number) is int
        }
        for holder, (_, steps) in enumerate(self.nodes):
            self._release(holder)
            for name, number in steps.items():
                if type(number) is int:
                    above.setdefault(number, (holder, name))
        gone = [n for n in above if n not in self.nameless and not self._traces[n].is_alive()]
        objects = _now_in(gone, above, roots)
        self._followed = [
            number
            for number, count in zip(objects, holders_of(list(objects.values())), strict=True)
            # Beside `objects` and its place; a root's place is there twice.
            if count > (3 if above[number][0] is None else 2)
        ]

    def is_from_the_start(self, roots: dict[str, Any]) -> bool:
        """False for `Checkpoint(...).save()`, made where it is saved, which saw only the end."""
        if self.has_restored or self._has_rebound or user_code() is not self._maker:
            return True
        now = Sketch({self._owner: -1}, len(self.nodes))
        pairs = [(entry, now.add(roots.get(name))) for name, entry in self.roots.items()]
        return self._has_changed(pairs, now, False) or self.marks.have_changed(now)

    def _has_changed(self, pending: list[tuple[Any, Any]], now: Sketch, is_stray: bool) -> bool:
        """Compare entries of the baseline with those of a sketch whose numbers follow on."""
        seen, start = set(), len(self.nodes)
        for old, new in pending:
            if type(old) is str or type(new) is str or new < start:
                if old != new:
                    return True
            elif old not in seen:
                seen.add(old)
                obj, trace = now.objects[new - start], self._traces[old]
                (before, steps), (after, others) = self.nodes[old], now.nodes[new - start]
                if id(obj) != trace.key or before != after or trace.sample != _sample(obj):
                    return True
                names = list(filter(_is_data, steps) if is_stray else steps)
                if names != list(filter(_is_data, others) if is_stray else others):
                    return True
                if is_stray and now.is_running(obj):
                    return True
                pending += [(steps[name], others[name]) for name in names]
        return False

    def code(self) -> list[Any]:
        """The functions and classes that the roots started with, whose globals are state still."""
        roles, living = graph.Roles(), [trace.get() for trace in self._traces]
        return [each for each in living if roles(each) in Role.CODE]

    def strays(self, survey: Survey) -> list[Any]:
        """What the run changed and then dropped from the checkpoint, and the script still holds."""
        owned = dict.fromkeys(n for n in self.roots.values() if type(n) is int)
        for number in (pending := list(owned)):
            self._release(number)
            if (
                number not in self._closed
                and self._traces[number].key not in survey.omitted.objects
            ):
                steps = self.nodes[number][1].items()
                new = [
                    n for name, n in steps if type(n) is int and n not in owned and _is_data(name)
                ]
                owned.update(dict.fromkeys(new))
                pending += new
        traces = [(number, self._traces[number]) for number in owned if number not in self._closed]
        left = [
            (n, obj)
            for n, t in traces
            if not survey.has_reached(t.key) and (obj := t.get()) is not None
        ]
        if not left:
            return []
        inside = {t.key: n for n, t in enumerate(self._traces) if survey.has_reached(t.key)}
        now = Sketch({**inside, self._owner: -1}, len(self.nodes))
        now.follows_code = False
        return [obj for n, obj in left if self._has_changed([(n, now.add(obj))], now, True)]

    def _collect_garbage(self, roots: dict[str, Any]) -> None:
        """Whether a rebound root is filled must not depend on when the collector last ran."""
        for name, number in self.roots.items():
            if type(number) is int and number not in self._collected:
                self._release(number)
                trace = self._traces[number]
                if trace.key != id(roots.get(name)) and trace.is_alive():
                    self._collected.add(number)
                    gc.collect()

    def note(self, roots: dict[str, Any], survey: Survey) -> dict[str, Any]:
        """All that a restore needs of it, with what has become of each object."""
        inside, outside, changed = {}, set(), []
        sketch = Sketch()
        for number, trace in enumerate(self._traces):
            self._release(number)
            name, steps = self.nodes[number]
            obj = survey.reached(trace.key)
            if obj is not None and number in self.nameless:
                obj = obj if sketch.label_of(obj, sketch.roles(obj)) == name else None
            elif obj is not trace.get():
                obj = None
            if obj is not None:
                inside[id(obj)] = number
                kind = array_kind(obj) if VALUES in steps else None
                if kind and kind.digest(obj, sketch.array_bytes) != steps[VALUES]:
                    changed.append(number)
            elif trace.is_alive() or number in outside:
                outside.add(number)
                outside.update(n for n in steps.values() if n in self.nameless)
        return {
            "nodes": self.nodes,
            "roots": self.roots,
            "is_whole": self.is_whole,
            "routes": survey.routes_to(inside),
            "outside": sorted(outside.difference(inside.values())),
            "changed": changed,
            "followed": self._followed,
            "strays": survey.strays,
            "running": [name for name, is_set_again in self.later.items() if is_set_again],
            "names": self._names_of(roots, sketch),
        }

    def _names_of(self, roots: dict[str, Any], sketch: Sketch) -> dict[str, list[str]]:
        """For each root, the script's variables that hold it too."""
        wanted = {id(v) for v in roots.values() if sketch.roles(v) in Role.FILLABLE}
        script = namespace_of(sys.modules.get("__main__")).copy()
        held = [(k, v) for k, v in script.items() if id(type(v)) not in ATOMS and id(v) in wanted]
        names = {name: [k for k, v in held if v is root] for name, root in roots.items()}
        for name, root in roots.items():
            number = self.roots.get(name)
            if id(root) in wanted and type(number) is int and self._traces[number].key != id(root):
                names[name] += variables_holding(root, calls_in(is_local))
        return names


def _now_in(
    numbers: list[int], above: dict[int, tuple[int | None, str]], roots: dict[str, Any]
) -> dict[int, Any]:
    """By number, what is now at the path where each node was."""
    sketch = Sketch()
    parts: dict[int | None, dict[str, Any]] = {None: roots}
    for number in numbers:
        chain: list[int] = []
        holder = above[number][0]
        while holder not in parts:
            chain.append(holder)  # type: ignore[arg-type]
            holder = above[chain[-1]][0]
        for each in reversed(chain):
            obj = parts[above[each][0]].get(above[each][1])
            parts[each] = dict(sketch.steps_of(obj))
    return {number: parts[above[number][0]].get(above[number][1]) for number in numbers}
