"""Take a checkpoint's roots apart, ready to be written."""

from __future__ import annotations

import copy
import warnings
from collections.abc import Container, Iterable, Iterator
from contextlib import contextmanager
from itertools import islice
from typing import Any

from .._envelope.contents import Contents, is_large
from .._envelope.manifest import with_roots
from .._errors import FidelityWarning, SerializeError, StrictSaveError
from .._kinds.arrays import array_kind
from .._kinds.savers import GENERATORS
from .._kinds.steps import NEW_OBJECT, Step
from .._kinds.storage import ATTRIBUTE, CONTAINERS, Role, all_atoms, native_base
from .._pickler.answers import Answers
from .._pickler.reducer import strategy_plans
from .._pickler.writing import try_write, write
from .._pickler.written import Written
from .._policy.by_value import ValuePlan
from .._policy.policy import Policy
from .._python.frames import Tolerate, user_stacklevel
from .._rebuild.checkpoints import checkpoint, state_only
from .._rebuild.steps import set_attributes
from .._registry import registered_containers
from . import extras, graph, states
from .baseline import Baseline
from .definitions import label, methods_of
from .paths import Named, Patterns
from .selecting import Selection
from .survey import Omissions, Survey

_MOST_LISTED_ARRAYS = 200
_LOST = "the run changes it, and it cannot be saved, so a restore keeps the live one."
_BY_ADDRESS = "its keys are the id() of objects, and those will differ in another run."
_CACHED = "its cache is not saved, and it draws on a generator, so it will give other results."
_EXCLUDE = "If the program makes it again at its start, leave it out with exclude=[{!r}]."


def take_apart(
    roots: dict[str, Any], policy: Policy, baseline: Baseline | None = None, exclude: Named = ()
) -> Contents:
    """Raises `SerializeError`, with the path from a root, if they cannot be saved."""
    if baseline is not None:
        baseline.note_followed(roots)
    excluded = Selection(roots, Patterns("exclude", exclude))
    storing = _Storing(roots, policy, baseline, excluded)
    with _shown_to_hooks([*excluded.objects.values(), *(h for h, _ in excluded.places.values())]):
        written = storing.write()
    if unmatched := sorted(excluded.patterns.unmatched):
        message = f"exclude names {', '.join(unmatched)}, and the checkpoint has no such path"
        warnings.warn(message, stacklevel=user_stacklevel())
    contents = Contents(written)
    contents.manifest = with_roots(contents.manifest, storing.outline())
    vars(storing).clear()  # It refers to itself, and would keep what the run is about to drop.
    return contents


@contextmanager
def _shown_to_hooks(objects: list[Any]) -> Iterator[None]:
    """A pickler writes lists and dicts by itself, unless it has been told of them."""
    keys = {id(each) for each in objects if id(type(each)) in CONTAINERS or type(each) is bytearray}
    keys -= registered_containers
    registered_containers.update(keys)
    try:
        yield
    finally:
        registered_containers.difference_update(keys)


class _Storing:
    def __init__(
        self, roots: dict[str, Any], policy: Policy, baseline: Baseline | None, excluded: Selection
    ) -> None:
        self._roots = {name: root for name, root in roots.items() if name not in excluded.roots}
        self._policy, self._baseline, self._answers = policy, baseline, Answers()
        self._plan_of, self._omitted = strategy_plans(policy), Omissions(excluded)
        self._links: Container[int] = ()
        self._look()

    @graph.collector_paused()
    def _look(self) -> None:
        survey = self._survey = Survey(
            self._roots, self._is_by_value, self._baseline, self._omitted
        )
        self._state_only = {id(each.obj) for each in survey.stateful if not each.is_whole}

    def _is_by_value(self, definition: Any) -> bool:
        return type(self._plan_of(definition)) is ValuePlan

    def write(self) -> Written:
        for each in self._survey.stateful:
            if loss := each.saver.loss(each.obj):
                self._warn(str(each.path), *loss)
        for path in self._survey.keyed_by_address():
            self._warn(str(path), _BY_ADDRESS, "Key it by the objects themselves.")
        for path in self._survey.extras.random_caches:
            self._warn(str(path), _CACHED, "Keep its results in a dict, which is saved.")
        options: dict[str, Any] = {"out_of_band": is_large, "answers": self._answers}
        options["asked_for"] = self._roots.values()
        written = try_write(self._whole(), self._policy, self._intercept, **options)
        if written is None:
            self._leave_out_unsavable()
            written = try_write(self._whole(), self._policy, self._intercept, **options)
        named = [*self._roots.items()]
        named += [(f"{each.path} -> state", each.state) for each in self._survey.stateful]
        named += [(str(path), entry.value[0]) for _, path, entry in self._survey.extras.stored()]
        if written is not None and not written.loose_links:
            written.give_warnings(named)
            return written
        self._links = links = {} if written is None else written.loose_links
        whole = self._whole(links.values())
        try:
            return write(whole, self._policy, intercept=self._intercept, roots=named, **options)
        except SerializeError as error:
            if error.path and " -> state" not in error.path:
                error.remedy = "\n  ".join(
                    filter(None, (error.remedy, _EXCLUDE.format(error.path)))
                )
            raise

    def outline(self) -> dict[str, str]:
        """For the manifest: each root, and after it its arrays."""
        arrays = self._survey.arrays[:_MOST_LISTED_ARRAYS]
        for each in self._survey.stateful:
            entries = states.entries(each.state) if each.saver.stage != GENERATORS else iter(())
            for name, holder, key, _ in islice(entries, 10 * _MOST_LISTED_ARRAYS):
                if len(arrays) < _MOST_LISTED_ARRAYS and array_kind(holder[key]):
                    arrays.append((states.path_in(each.path, name), holder[key]))
        rows = {name: {name: root} for name, root in self._roots.items()}
        for path, array in arrays:
            rows.setdefault(str(path.head or path), {})[str(path)] = array
        return {path: _outline(obj) for each in rows.values() for path, obj in each.items()}

    def _whole(self, links: Iterable[object] = ()) -> Step:
        survey, omitted = self._survey, self._omitted
        notes = {
            "states": [each.note() for each in survey.stateful],
            # A class that the reader knows is not loaded again, and nor is what its methods use.
            "methods": [(cls, methods_of(cls)) for cls in survey.classes],
            "digests": survey.digests(),
            "constants": survey.constants(),
            "arrays outside": survey.arrays_outside(),
            "siblings": survey.siblings(),
            # Weak references that lead out of the checkpoint. A restore keeps the live ones.
            "links": list(links),
            "ties": [(each.obj, each.links) for each in survey.stateful if each.links is not None],
            "extras": [(obj, list(map(tuple, found))) for obj, _, found in survey.extras.objects],
            "variables": survey.extras.variables(survey.classes),
            "omitted": [
                (obj, survey.function_within(obj) if survey.reached(key) else None, is_optional)
                for key, (obj, is_optional) in omitted.objects.items()
            ],
            "excluded": omitted.excluded.patterns.paths,
            "baseline": self._baseline and self._baseline.note(self._roots, survey),
        }
        return Step(checkpoint, (self._roots, notes))

    def _intercept(self, obj: Any) -> Any:
        key = id(obj)
        if key in self._state_only or key in self._omitted.objects:
            return state_only, (
                label(obj if callable(obj) and hasattr(obj, "__name__") else type(obj)),
            )
        if key in self._links:
            return graph.kind(obj).dead(obj)
        places = self._omitted.excluded.places.get(key)
        return places and _without_values(*places)

    def _can_save(self, obj: object) -> bool:
        return try_write(obj, self._policy, self._intercept, bool, self._answers) is not None

    def _leave_out_unsavable(self) -> None:
        """What the live program has of its own, and what a checkpoint has no promise to hold."""
        survey, omitted = self._survey, self._omitted
        self._state_only = {id(each.obj) for each in survey.stateful}
        for obj, is_optional in reversed(survey.equipment):
            if not self._can_save(obj):
                omitted.objects[id(obj)] = obj, is_optional
        for each in survey.stateful:
            if each.is_whole and each.saver.stage != GENERATORS:
                self._state_only.remove(id(each.obj))
                if not self._can_save((each.obj, each.code)):
                    omitted.insides.add(id(each.obj))
                self._state_only.add(id(each.obj))
            if each.links is not None and not self._can_save(each.links):
                omitted.links.add(id(each.obj))
        for holder, path, entry in survey.extras.stored():
            if not self._can_save(entry.value):
                omitted.extras.add((id(holder), entry.name))
                if entry.found in (extras.CHANGED, extras.SET_ELSEWHERE) and not survey.is_held(
                    entry.value[0]
                ):
                    self._warn(str(path), _LOST, _EXCLUDE.format(path))
        omitted.has_strays = self._can_save(survey.strays)
        self._look()

    def _warn(self, path: str, cause: str, remedy: str) -> None:
        if self._policy.strict:
            raise StrictSaveError(cause, path=path, remedy=remedy)
        warnings.warn(
            FidelityWarning(cause, path=path, remedy=remedy), stacklevel=user_stacklevel()
        )


def _outline(obj: Any) -> str:
    name, kind = type(obj).__name__, array_kind(obj)
    with Tolerate():  # A ragged or lazy array has no shape.
        return f"{name} {tuple(obj.shape)} {obj.dtype}" if kind else name
    return name


def _without_values(holder: Any, places: set[tuple[str, Any]]) -> Any:
    """A reduce value with None for each excluded number or string, which no hook is shown."""
    cls = type(holder)
    if cls is dict:
        items = copy.copy(holder)
        items.update({key: None for _, key in places if key in items and all_atoms([items[key]])})
        return dict, (), None, None, iter(items.items())
    is_plain = graph.kind(holder).role_of(cls) in (Role.INSTANCE, Role.FROZEN)
    if not is_plain or graph.has_pickle_hooks(cls) or cls.__new__ is not native_base(cls).__new__:
        return None
    attributes = graph.read(holder).attributes
    found = [k for form, k in places if form == ATTRIBUTE and all_atoms([attributes.get(k, ())])]
    attributes.update(dict.fromkeys(found))
    return (NEW_OBJECT, (cls,), attributes, None, None, set_attributes) if found else None
