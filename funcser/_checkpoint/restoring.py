"""Restore roots in place: decide and check everything first, and only then change anything."""

from __future__ import annotations

import functools
from collections.abc import Callable, Mapping
from typing import Any, Literal

from .._errors import StrictLoadError
from .._kinds import equipment
from .._kinds.arrays import array_kind, window_of
from .._kinds.kind import Memory
from .._kinds.storage import Role
from .._kinds.variables import closure_of
from .._kinds.windows import MOST_COMPARED, Window, overlapping
from .._rebuild.checkpoints import Roots, StateOnly
from . import extras, graph
from .baseline import Baseline
from .committing import Commit
from .grafting import Graft
from .matching import Changes, Matching
from .merging import Merge
from .pairing import Pairing
from .paths import Named, Patterns, mismatch, spelled_out
from .renaming import Renaming, moves_of
from .selecting import Selection
from .sketch import globals_used, mark_of

Side = Literal["live", "saved"]


class Options:
    """Those of `Checkpoint.restore` that say how to merge. Bad ones raise here."""

    def __init__(
        self,
        code: Side = "live",
        keep: Named = (),
        edits: Side = "saved",
        rename: Mapping[str, str] | None = None,
        dry_run: bool = False,
        strict: bool = False,
    ) -> None:
        for name, side in (("code", code), ("edits", edits)):
            if side not in ("live", "saved"):
                raise ValueError(f'{name} must be "live" or "saved", not {side!r}')
        self.code, self.edits, self.dry_run, self.strict = code, edits, dry_run, strict
        self.keep, self.moves = Patterns("keep", keep).given, moves_of(rename)


class Restoration:
    """One loaded checkpoint. Its roots may meet the live ones all at once, or in turn."""

    def __init__(
        self, saved: Roots, live: dict[str, Any], baseline: Baseline, options: Options
    ) -> None:
        self.options, self.merge = options, Merge(saved, saved.notes, baseline)
        self._matching = Matching(
            saved, self.merge, options.code == "live", options.edits == "live"
        )
        self._matching.renamed = Renaming(saved, live, options.moves).within
        self.waiting, self._paused, self._baseline = dict(saved), list(saved.paused), baseline
        self.excluded: list[str] = saved.notes.get("excluded", [])
        # All that may refer to a saved object that was grafted, should a live one come for it.
        self._holders: list[Any] = []
        self._grafted: set[int] = set()
        self._memory = Memory()
        self._kept = Patterns("keep", [*options.keep, *self.excluded])
        self._kept.unmatched.difference_update(self.excluded)

    def plan(self, roots: dict[str, Any], others: dict[str, Any]) -> tuple[Pairing, dict[str, Any]]:
        """What giving these live roots their saved state takes. Nothing live is changed.

        others: the live roots that are not being restored now.
        """
        self.merge.meet(roots, self.options.moves)
        pairing = Pairing(self._matching.fork(), Selection({**others, **roots}, self._kept))
        values = pairing.pair_roots({k: (self.waiting[k], live) for k, live in roots.items()})
        extras.pair_training(pairing.matching, pairing.changes)
        _settle_arrays(pairing.matching, pairing.changes)
        later = self.waiting.keys() - roots.keys()
        unknown = [
            p for p in self._kept.unmatched if p.partition(".")[0].partition("[")[0] not in later
        ]
        if unknown:
            raise ValueError(f"keep names {min(unknown)}, and the program has no such path")
        if self.options.edits == "live" and not self.merge.is_known:
            cause = "it does not record how its run started, so edits cannot be told from state."
            remedy = "Name what is to stay with keep=, and make the Checkpoint at the run's start."
            pairing.changes.doubts.append(("the checkpoint", cause, remedy))
        return pairing, values

    def restore(
        self,
        roots: dict[str, Any],
        target: dict[str, Any],
        held: set[int],
        record: Callable[[Changes], object],
    ) -> Changes:
        """Give these live roots their saved state, and put in `target` what each is to hold.

        held: the ids of live objects that the script holds too.
        record: the caller's own last step, which cannot fail.
        """
        pairing, values = self.plan(roots, target)
        matching, changes = pairing.matching, pairing.changes
        if changes.problems:
            raise mismatch(changes.problems)
        commit = Commit(matching, changes)
        values = {name: commit.graft(value) for name, value in values.items()}
        if any(matching.live.get(key, self) is not self for key in self._grafted):
            for holder in self._holders:
                commit.graft.patch(holder, holder)
        pairing.note_replaced(roots, values, held)
        if self.options.strict and changes.doubts:
            path, cause, remedy = changes.doubts[0]
            raise StrictLoadError(cause, path=path, remedy=remedy)
        for name in [name for name, value in values.items() if type(value) is StateOnly]:
            changes.matched = [path for path in spelled_out(changes.matched) if str(path) != name]
            del values[name]
        last = _cache_checks(matching, changes)
        if self._paused:
            self._baseline.retired.update(_cleaning_up(roots, matching))
        is_last = self.waiting.keys() <= roots.keys()
        last.append(functools.partial(self._resume, commit.graft, is_last))
        last.append(functools.partial(target.update, values))
        last += [
            functools.partial(self._finish, roots, commit.graft, pairing),
            lambda: record(changes),
        ]
        commit.run(last)
        return changes

    def _resume(self, graft: Graft, is_last: bool) -> None:
        """Run generators to their pauses. At the end, so do any that no walk could reach."""
        if not (graft.resumed or self._paused):
            return
        from .._code.resume.resuming import prime_all

        replaced = {key for key, (saved, made) in graft.done.items() if made is not saved}
        self._paused = [each for each in self._paused if id(each.generator) not in replaced]
        prime_all(graft.resumed + (self._paused if is_last else []))

    def _finish(self, roots: dict[str, Any], graft: Graft, pairing: Pairing) -> None:
        matching, changes = pairing.matching, pairing.changes
        discard_spares(changes)
        for load in sorted(changes.loads, key=lambda load: -load.saver.stage):
            load.saver.finish(load, self._memory)
        self._matching = matching
        for name in roots:
            self.waiting.pop(name, None)
        if not self.waiting:
            return
        self._grafted = {key for key in (*self._grafted, *graft.done) if key not in matching.live}
        self._holders += [live for live, _ in changes.fills]
        for saved, made in graft.done.values():
            role = matching.roles(made)
            if role in Role.MUTABLE or role is Role.FUNCTION:
                self._holders.append(made)
            if made is not saved:
                matching.made[id(saved)] = made
                matching.kept.append(saved)


def _cleaning_up(roots: dict[str, Any], matching: Matching) -> dict[int, Any]:
    """The live generators whose `finally` would act on the restored state, were they dropped."""
    found, seen, pending = {}, set(), list(roots.values())
    for obj in pending:
        if id(obj) not in seen:
            seen.add(id(obj))
            if graph.kind(obj).running_code(obj) and graph.kind(obj).may_clean_up(obj):
                found[id(obj)] = obj
            role = matching.roles(obj)
            if role is not Role.FUNCTION or matching.roles.is_users(obj):
                pending += [edge[2] for edge in graph.edges(obj, role)]
    return found


def discard_spares(changes: Changes) -> None:
    for spare in changes.spares:
        graph.kind(spare).discard(spare)


def _cache_checks(matching: Matching, changes: Changes) -> list[Callable[[], object]]:
    """Steps that empty each live cache whose function's variables the restore has changed."""

    def digest(function: Any) -> list[str]:
        values = [*closure_of(function).values(), *globals_used(function).values()]
        return [mark_of(value, matching.roles).digest for value in values]

    def check(wrapper: Any, function: Any, before: list[str] | None) -> None:
        if before != digest(function):
            equipment.cache_clearer(wrapper)()

    steps: list[Callable[[], object]] = []
    for wrapper, is_method in changes.caches.values():
        function = equipment.function_in(wrapper)
        # One that hands out a restored object must go on doing so.
        results = set(map(id, equipment.cached_results(wrapper))) - {id(function)}
        if function is not None and matching.claimed.isdisjoint(results):
            steps.append(
                functools.partial(check, wrapper, function, None if is_method else digest(function))
            )
    return steps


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
            if len(set(shifts.values())) == 1:
                continue
            for i, earlier in _neighbours({i: both[side] for i, both in group.items()}).items():
                others = [j for j in earlier if j not in dropped and shifts[j] != shifts[i]]
                # Roots that shared memory, and no longer do, can each be filled.
                matters = side == 1 or pairs[i][2].parent is not None
                if matters and any(_meet(group[j][side], group[i][side]) for j in others):
                    dropped.add(i)
    for saved, _, path in (pairs[i] for i in dropped):
        if path.parent is None and not matching.merge.is_known:
            changes.problems.append((path, "it shares memory with an array that was saved apart"))
        matching.live.pop(id(saved), None)
    changes.arrays = [pair for i, pair in enumerate(pairs) if i not in dropped]
    matching.filled_arrays += [pair[:2] for pair in changes.arrays]


def _neighbours(windows: dict[int, Window]) -> dict[int, list[int]]:
    """For each by number, those of lower numbers whose bounds overlap its own."""
    found: dict[int, list[int]] = {number: [] for number in sorted(windows)}
    reaching: list[tuple[int, int]] = []
    for low, high, number in sorted((*each.bounds(), n) for n, each in windows.items()):
        reaching = [each for each in reaching if each[0] > low]
        for _, other in reaching:
            found[max(number, other)].append(min(number, other))
        reaching.append((high, number))
        # The largest are the ones that others give way to.
        if len(reaching) > 8 * MOST_COMPARED:
            reaching.remove(max(reaching, key=lambda each: each[1]))
    return {number: sorted(others) for number, others in found.items()}


def _meet(one: Window, other: Window) -> bool:
    """For two whose bounds overlap."""
    return not (one.has_gaps() or other.has_gaps()) or one.meets(other)


def _displacement(old: Window, new: Window) -> object:
    """Equal for two pairs of arrays that lie the same way in saved and in live memory."""
    steps = zip(old.strides, new.strides, new.shape, strict=True)
    return new.address - old.address if all(a == b or n < 2 for a, b, n in steps) else object()
