"""Restore roots in place: decide and check everything first, and only then change anything."""

from __future__ import annotations

import functools
from collections.abc import Callable
from typing import Any

from .._errors import DeserializeError
from .._kinds.arrays import array_kind, window_of
from .._kinds.kind import Memory
from .._kinds.savers import GENERATORS
from .._kinds.storage import Role, assign_class
from .._kinds.windows import Window, overlapping
from .._rebuild.checkpoints import Roots
from . import graph, states
from .grafting import Graft
from .matching import Changes, Matching
from .pairing import Pairing
from .paths import MismatchError, Path, mismatch

Undo = list[Callable[[], object]]


class Restoration:
    """One loaded checkpoint. Its roots may meet the live ones all at once, or in turn."""

    def __init__(self, saved: Roots, keeps_live_code: bool) -> None:
        self.waiting = dict(saved)
        self._matching = Matching(saved, keeps_live_code)
        # All that may refer to a saved object that was grafted, should a live one come for it.
        self._holders: list[Any] = []
        self._grafted: set[int] = set()
        self._memory = Memory()

    def restore(self, roots: dict[str, Any]) -> tuple[dict[str, Any], Changes]:
        """Give these live roots their saved state. Returns what each name is to hold."""
        matching = self._matching.fork()
        pairing = Pairing(matching)
        values = {k: pairing.root(self.waiting[k], live, Path(k)) for k, live in roots.items()}
        pairing.finish()
        pairing.code.finish()
        changes = pairing.changes
        _settle_arrays(matching, changes)
        if changes.problems:
            raise mismatch(changes.problems)
        commit = _Commit(matching, changes)
        values = {name: commit.graft(value) for name, value in values.items()}
        if any(matching.live.get(key, self) is not self for key in self._grafted):
            for holder in self._holders:
                commit.graft.patch(holder, holder)
        commit.run()
        for spare in changes.spares:
            graph.kind(spare).discard(spare)
        for load in sorted(changes.loads, key=lambda load: -load.saver.stage):
            load.saver.finish(load, self._memory)
        self._matching = matching
        for name in roots:
            del self.waiting[name]
        self._remember(commit.graft, changes)
        return values, changes

    def _remember(self, graft: Graft, changes: Changes) -> None:
        matching = self._matching
        self._grafted = {key for key in (*self._grafted, *graft.done) if key not in matching.live}
        self._holders += [live for live, _ in changes.fills]
        for saved, made in graft.done.values():
            role = matching.roles(made)
            if role in Role.MUTABLE or role is Role.FUNCTION:
                self._holders.append(made)
            if made is not saved:
                matching.made[id(saved)] = made
                matching.kept.append(saved)


def _settle_arrays(matching: Matching, changes: Changes) -> None:
    """Give up filling a live array that shares memory otherwise than the saved one did."""
    pairs = sorted(changes.arrays, key=lambda each: -array_kind(each[1]).size(each[1]))
    found = [(i, window_of(saved), window_of(live)) for i, (saved, live, _) in enumerate(pairs)]
    windows = [(i, (old, new)) for i, old, new in found if old and new]
    dropped: set[int] = set()
    for side in (0, 1):
        for numbers in overlapping([both[side].span() for _, both in windows]):
            group = dict(windows[number] for number in numbers)
            shifts = {i: _displacement(*both) for i, both in group.items()}
            order = list(group) if len(set(shifts.values())) > 1 else []
            for rank, i in enumerate(order):
                others = [j for j in order[:rank] if j not in dropped and shifts[j] != shifts[i]]
                # Roots that shared memory, and no longer do, can each be filled.
                matters = side == 1 or pairs[i][2].parent is not None
                if matters and any(group[j][side].meets(group[i][side]) for j in others):
                    dropped.add(i)
    for saved, _, path in (pairs[i] for i in dropped):
        if path.parent is None:
            changes.problems.append((path, "it shares memory with an array that was saved apart"))
        matching.live.pop(id(saved), None)
    changes.arrays = [pair for i, pair in enumerate(pairs) if i not in dropped]
    matching.filled_arrays += [pair[:2] for pair in changes.arrays]


def _displacement(old: Window, new: Window) -> object:
    """Equal for two pairs of arrays that lie the same way in saved and in live memory."""
    steps = zip(old.strides, new.strides, new.shape, strict=True)
    return new.address - old.address if all(a == b or n < 2 for a, b, n in steps) else object()


class _Commit:
    """Turns the changes into steps, and takes them."""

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
        for _, cls in changes.classes:
            graft(cls)
        for saved, _, _ in changes.arrays:
            graft.patch(saved, saved)

    def _keeps_plan(self, saved: Any, live: Any) -> bool:
        if graph.kind(live).computes_alike(saved, live):
            return True
        self._matching.live.pop(id(saved), None)
        return False

    def run(self) -> None:
        self.graft.finish()
        # Copies of arrays cost memory, so they are kept only if something may yet fail.
        is_risky = any(
            load.saver.may_fail(load) and load.saver.stage != GENERATORS for load, _ in self._loads
        )
        undo: Undo = []
        undoers: dict[int, Callable[[], object]] = {}
        try:
            for load, _ in self._loads:
                if load.saver.stage == GENERATORS:
                    _rehearse(load)
                elif is_risky:
                    undoers[id(load)] = load.undoer()
            self._write_objects(undo)
            self._write_arrays(undo if is_risky else None)
            for load, state in self._loads:
                if id(load) in undoers:
                    undo.insert(0, undoers[id(load)])
                self._load(load, state)
        except BaseException:
            for step in reversed(undo):
                step()
            raise

    def _write_objects(self, undo: Undo) -> None:
        for live, cls in self._changes.classes:
            old = type(live)
            try:
                assign_class(live, cls)
            except TypeError as error:
                raise MismatchError(f"cannot give an object its saved class: {error}") from None
            undo.append(functools.partial(assign_class, live, old))
        for put, old, new in self._settings:
            undo.append(functools.partial(put, old))
            put(new)
        # A key is hashed by its attributes, so those come first.
        writes = sorted(self._fills + self.graft.patches, key=lambda each: bool(each[1].keys))
        undo += [
            functools.partial(graph.write, target, graph.read(target))
            for target, _ in reversed(writes)
        ]
        for target, contents in writes:
            graph.write(target, contents)
        for saved, live in self._changes.buffers:
            undo.append(functools.partial(live.__setitem__, slice(None), live[:]))
            live[:] = saved
        for plan, ends in self.graft.bindings:
            kind = graph.kind(plan)
            undo.append(functools.partial(kind.bind, plan, kind.ends(plan)))
            kind.bind(plan, ends)

    def _write_arrays(self, undo: Undo | None) -> None:
        for saved, live, _ in self._changes.arrays:
            if (kind := array_kind(live)).is_writable(live):
                if undo is not None:
                    undo.append(functools.partial(kind.fill, live, kind.clone(live)))
                kind.fill(live, saved)

    def _load(self, load: states.Load, state: Any) -> None:
        try:
            load.saver.apply(load, state)
        except Exception as error:
            raise _refused(load, error) from error
        # If it kept a container that the rest of the program shares, let it be the live one.
        for name, value in list(getattr(load.live, "__dict__", {}).items()):
            if id(value) in self._shared:
                vars(load.live)[name] = self._shared[id(value)]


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
