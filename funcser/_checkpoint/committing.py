"""The second half of a restore: take the steps that the plan holds, all of them or none.

What may fail comes first, and can be undone. Large arrays come last: they cannot fail, so they need
no copies, and once they are begun the restore is carried through.
"""

from __future__ import annotations

import functools
import signal
import threading
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

from .._errors import DeserializeError
from .._kinds.arrays import array_kind
from .._kinds.savers import GENERATORS, MODULES
from .._kinds.storage import assign_class
from . import graph, states
from .grafting import Graft
from .matching import Changes, Matching
from .paths import MismatchError, mismatch

Steps = list[Callable[[], object]]

# Arrays that a user's `load_state_dict` may read are written before it, if copies are cheap.
_MOST_COPIED_BYTES = 16 << 20


@contextmanager
def signals_held() -> Iterator[None]:
    """Ctrl-C and any other handler wait until the end, so that none sees half a restore."""
    came: list[tuple[int, Any]] = []

    def hold(number: int, frame: Any) -> None:
        came.append((number, frame))

    is_main = threading.current_thread() is threading.main_thread()
    handlers: dict[int, Any] = {n: signal.getsignal(n) for n in signal.valid_signals() if is_main}
    handlers = {number: each for number, each in handlers.items() if callable(each)}
    try:
        for number in handlers:
            signal.signal(number, hold)
        yield
    finally:
        for number, handler in handlers.items():
            if signal.getsignal(number) is hold:
                signal.signal(number, handler)
        for number, frame in dict(came).items():
            handlers[number](int(number), frame)


class Commit:
    def __init__(self, matching: Matching, changes: Changes) -> None:
        self._matching, self._changes = matching, changes
        self.graft = graft = Graft(matching)
        kept = [(saved, live) for saved, live in changes.plans if self._keeps_plan(saved, live)]
        for saved, live in kept:
            graft.bind(saved, live)
        self._fills = [(live, graft.contents(held)) for live, held in changes.fills]
        self._settings = [(put, old, graft(new)) for put, old, new in changes.settings]
        copies: dict[int, Any] = {}
        self._loads = [
            (load, states.copied(load.state, graft, copies))
            for load in states.in_order(changes.loads)
        ]
        self._shared = {id(v): matching.live[k] for k, v in copies.items() if k in matching.live}
        self._classes = [(live, graft(cls)) for live, cls in changes.classes]
        for saved, _, _ in changes.arrays:
            graft.patch(saved, saved)

    def _keeps_plan(self, saved: Any, live: Any) -> bool:
        if graph.kind(live).computes_alike(saved, live):
            return True
        self._matching.live.pop(id(saved), None)
        return False

    def run(self, last: Steps) -> None:
        """`last` are the caller's own steps, which cannot fail."""
        self.graft.finish()
        loads = [each for each in self._loads if each[0].saver.stage != GENERATORS]
        loads.sort(key=lambda each: (each[0].saver.stage, _is_sure(each[0])))
        unsure = [each for each in loads if not _is_sure(each[0])]
        generators = [each for each in self._loads if each[0].saver.stage == GENERATORS]
        early, late = self._split_arrays(bool(unsure))
        with signals_held():
            for load, _ in generators:
                _rehearse(load)
            self._take_back_if_failing(early, unsure)
            steps: Steps = [functools.partial(_fill_array, *pair) for pair in late]
            steps += [functools.partial(self._load, *each) for each in loads[len(unsure) :]]
            steps += [functools.partial(self._load, *each) for each in generators]
            _carry_through([*steps, *self._changes.afterwards, *last])

    def _split_arrays(self, may_be_read: bool) -> tuple[list[Any], list[Any]]:
        early, late, room = [], [], _MOST_COPIED_BYTES
        for saved, live, _ in self._changes.arrays:
            size = array_kind(live).size(live) if may_be_read else 0
            is_held = id(saved) in self._changes.held_by_savers
            if may_be_read and (size <= room or is_held):
                early.append((saved, live))
                room = max(room - size, 0)
            else:
                late.append((saved, live))
        return early, late

    def _take_back_if_failing(self, arrays: list[Any], loads: list[Any]) -> None:
        undo: Steps = []
        undoers = [load.undoer() for load, _ in loads]
        try:
            self._write_objects(undo)
            for saved, live in arrays:
                undo.append(functools.partial(_fill_array, array_kind(live).clone(live), live))
                _fill_array(saved, live)
            for (load, state), undoer in zip(loads, undoers, strict=True):
                undo.insert(0, undoer)
                self._load(load, state)
        except BaseException:
            for step in reversed(undo):
                step()
            raise

    def _write_objects(self, undo: Steps) -> None:
        for live, cls in self._classes:
            old = type(live)
            try:
                assign_class(live, cls)
            except TypeError as error:
                raise MismatchError(f"cannot give an object its saved class: {error}") from None
            undo.append(functools.partial(assign_class, live, old))
        for put, old, new in self._settings:
            if new is not old:
                undo.append(functools.partial(put, old))
                put(new)
        # A key is hashed by its attributes, so those come first.
        writes = sorted(self._fills + self.graft.patches, key=lambda each: bool(each[1].keys))
        before = [(target, graph.read(target)) for target, _ in writes]
        undo.append(functools.partial(_write_all, before))
        _write_all(writes)
        for saved, live in self._changes.buffers:
            undo.append(functools.partial(live.__setitem__, slice(None), live[:]))
            live[:] = saved
        for plan, ends in self.graft.bindings:
            kind = graph.kind(plan)
            undo.append(functools.partial(kind.bind, plan, kind.ends(plan)))
            kind.bind(plan, ends)

    def _load(self, load: states.Load, state: Any) -> None:
        try:
            load.saver.apply(load, state)
        except Exception as error:
            raise _refused(load, error) from error
        # If it kept a container that the rest of the program shares, let it be the live one.
        for name, value in list(getattr(load.live, "__dict__", {}).items()):
            if id(value) in self._shared:
                vars(load.live)[name] = self._shared[id(value)]


def _write_all(writes: list[Any]) -> None:
    for target, contents in writes:
        graph.write(target, contents)


def _fill_array(saved: Any, live: Any) -> None:
    """The one place where an array's contents go into a live one."""
    if (kind := array_kind(live)).is_writable(live):
        kind.fill(live, saved)


def _is_sure(load: states.Load) -> bool:
    return load.saver.stage == MODULES and not load.saver.may_fail(load)


def _carry_through(steps: Steps) -> None:
    """Each step may be taken twice. What interrupts one is raised once all have been taken."""
    errors: list[BaseException] = []
    for step in steps:
        for _ in range(2):
            try:
                step()
                break
            except BaseException as error:
                errors.append(error)
    if errors:
        raise errors[0]


def _rehearse(load: states.Load) -> None:
    """A generator's state is small, so the surest check is to load it and go back."""
    go_back = load.undoer()
    try:
        load.saver.apply(load, load.state)
    except Exception as error:
        raise _refused(load, error) from error
    finally:
        go_back()


def _refused(load: states.Load, error: Exception) -> DeserializeError:
    return mismatch([(load.path, f"loading its state raised {type(error).__name__}: {error}")])
