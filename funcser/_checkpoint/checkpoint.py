"""`Checkpoint`: named roots that are saved together, and restored in place."""

from __future__ import annotations

import gc
import os
import warnings
from collections.abc import Iterable, Mapping
from functools import partial
from typing import TYPE_CHECKING, Any, Literal

from .._envelope import files
from .._envelope.contents import Contents
from .._errors import FidelityWarning
from .._kinds.storage import PRIVATE_SLOT
from .._policy.policy import Policy, checked
from .._python import holders_of
from .._python.frames import user_stacklevel
from .._rebuild.checkpoints import StateOnly
from .baseline import Baseline
from .folder import Folder
from .graph import collector_paused
from .group import current_group
from .matching import Changes
from .paths import Named, Path, Patterns
from .restoring import Options, Restoration, discard_spares
from .rounds import Round
from .sources import Source, objects_in
from .stage import Stage
from .status import Alarm, LoadStatus, Report, listed
from .storing import take_apart

if TYPE_CHECKING:
    from .._envelope.progress import Progress

COUNTER = "save_counter"
Code = Literal["live", "saved"]


class _Ongoing:
    """The last restore: its report, and the saved roots that may yet be attached."""

    def __init__(self, restoration: Restoration, report: Report, stage: Stage) -> None:
        self._stage = stage
        self.restoration: Restoration | None = restoration
        self.report, self.alarm, self._code = report, Alarm(report), restoration.options.code

    def awaits(self, name: str) -> bool:
        return self.restoration is not None and name in self.restoration.waiting

    def restore(
        self, live: dict[str, Any], roots: dict[str, Any], held: set[int], then: Any = None
    ) -> None:
        """Restore `live` into `roots`, and warn. `then` is a last step that belongs with it."""
        restoration = self.restoration
        assert restoration is not None

        def record(changes: Changes) -> None:
            self.report.add(live, changes)
            if not restoration.waiting:
                self.restoration = None  # It holds a copy of everything.
            if then is not None:
                then()

        self._warn(restoration.restore(live, roots, held, record))

    def attach(self, name: str, value: Any, roots: dict[str, Any], held: set[int]) -> None:
        with self._stage.in_use(lambda: self.in_program(roots)):
            self.restore({name: value}, roots, held)

    def in_program(self, roots: dict[str, Any]) -> list[Any] | None:
        """While roots wait, an object that was loaded may be alive and yet not the program's."""
        return None if self.restoration is None else [obj for _, obj in objects_in(roots)]

    def _warn(self, changes: Changes) -> None:
        since, found = f"since {self.report.path} was saved", []
        if changes.code_changed:
            names = listed(changes.code_changed)
            found.append(f"code has changed {since}: {names}. The {self._code} code is in force.")
        if lost := [path for path, wins in changes.edited.items() if not wins]:
            found.append(
                f"starting values have been edited {since}: {listed(lost)}. The saved values are "
                'in force. To use the new ones, restore with edits="live", or name them in keep=.'
            )
        if won := [path for path, wins in changes.edited.items() if wins]:
            found.append(
                f"values have been edited {since}: {listed(won)}. The live ones are in force."
            )
        for message in found:
            warnings.warn(message, stacklevel=user_stacklevel())
        for path, cause, remedy in changes.doubts[:_MOST_WARNINGS]:
            warning = FidelityWarning(cause, path=path, remedy=remedy)
            warnings.warn(warning, stacklevel=user_stacklevel())


class _Private:
    """All that a Checkpoint keeps beside its roots."""

    def __init__(self, checkpoint: Checkpoint) -> None:
        self.baseline = Baseline(checkpoint)
        self.ongoing: _Ongoing | None = None


class _Probe:
    """Shows how many references an assignment itself makes."""

    def __setattr__(self, name: str, value: Any) -> None:
        vars(self)[name] = holders_of([value])[0]


_MOST_WARNINGS, _PROBE = 10, _Probe()
_PROBE.passing = []


class Checkpoint:
    """The state of a program, as roots that are this object's attributes.

    Make it when the run starts: it notes the starting values, to tell an edit from state later.
    A root may be anything that funcser can save, or that has `state_dict` and `load_state_dict`.
    """

    __module__ = "funcser"
    __slots__ = ("__dict__", "__weakref__", "_funcser_restoration")

    save_counter: int
    _funcser_restoration: _Private

    def __init__(self, /, **roots: Any) -> None:
        for name in roots:
            _check_name(name)
        vars(self).update({COUNTER: 0, **roots})
        roots.pop(COUNTER, None)
        _private(self).baseline.add(roots, is_start=True)

    def __setattr__(self, name: str, value: Any) -> None:
        _check_name(name)
        roots, private = vars(self), _private(self)
        if name in roots or name == COUNTER:
            roots[name] = value
            if name != COUNTER:
                private.baseline.note_rebinding(name)
            return
        is_held = holders_of([value])[0] > _PROBE.passing  # type: ignore[attr-defined]
        private.baseline.add({name: value})
        if private.ongoing is not None and private.ongoing.awaits(name):
            private.ongoing.attach(name, value, roots, {id(value)} if is_held else set())
            return
        if private.ongoing is not None and name not in private.baseline.later:
            private.ongoing.report.missing.append(Path(name))
        roots[name] = value

    def __getattr__(self, name: str) -> Any:
        ongoing = None if name == PRIVATE_SLOT else _private(self).ongoing
        if ongoing is None or not ongoing.awaits(name):
            raise AttributeError(f"this Checkpoint has no root {name!r}", name=name, obj=self)
        saved = ongoing.restoration.waiting[name]  # type: ignore[union-attr]
        if type(saved) is StateOnly:
            raise AttributeError(f"{name!r} holds only {saved!r}: make one, and attach it")
        _private(self).baseline.later[name] = False
        ongoing.attach(name, None, vars(self), set())
        return vars(self)[name]

    def __getstate__(self) -> dict[str, Any]:
        return vars(self)

    def __repr__(self) -> str:
        return f"<Checkpoint of {', '.join(k for k in vars(self) if k != COUNTER) or 'nothing'}>"

    def save(
        self,
        prefix: str | os.PathLike[str],
        policy: Policy | None = None,
        *,
        key: bytes | str | None = None,
        compress: bool | int | str | None = False,
        progress: Progress = False,
        exclude: Iterable[str | type] = (),
    ) -> str:
        """Write `prefix-1`, then `prefix-2` and so on, atomically, and return the path.

        exclude: paths or types to leave out. A restore keeps the live objects in their places.
        """
        prefix, number, group = os.fsdecode(prefix), self.save_counter + 1, current_group()
        write = partial(files.write, key=key, compress=compress, progress=progress)
        if group is None:
            contents = contents_of(self, number, policy, exclude)
            if "://" not in prefix:
                os.makedirs(os.path.dirname(prefix) or ".", exist_ok=True)
            write(contents, f"{prefix}-{number}")
        else:
            turn = Round(group, Folder.of(prefix), number)
            try:
                contents = contents_of(self, number := turn.number, policy, exclude)
                turn.gather(contents)
                turn.write(contents, write)
            finally:
                turn.end()
        self.save_counter = number
        return f"{prefix}-{number}"

    def restore(
        self,
        path: str | os.PathLike[str] | None,
        policy: Policy | None = None,
        *,
        key: bytes | str | None = None,
        code: Code = "live",
        keep: Iterable[str | type] = (),
        edits: Literal["live", "saved"] = "saved",
        rename: Mapping[str, str] | None = None,
        dry_run: bool = False,
        mmap: bool = False,
        map_location: Any = None,
        progress: Progress = False,
    ) -> LoadStatus:
        """Fill the live roots from a file; or, if they do not fit it, raise and change nothing.

        path: None is a first run, which restores nothing.
        code: "live" keeps the program's functions and classes; "saved" brings the old ones back.
        keep: paths or types that stay as they are.
        edits: which value wins where the program now starts otherwise than the saved run did.
        rename: saved paths, each with the path that it has now.
        dry_run: change nothing, and return a status that prints what a restore would do.
        """
        merging = Options(code, keep, edits, rename, dry_run, checked(policy).strict)
        if path is None:
            _private(self).baseline.has_restored = True
            return LoadStatus(Report(None))
        options: dict[str, Any] = {"mmap": mmap, "map_location": map_location, "progress": progress}
        return restore_from(self, Source(path, policy, key=key, **options), merging)


def _check_name(name: str) -> None:
    if name in vars(Checkpoint):
        raise ValueError(f"a root cannot be named {name!r}: Checkpoint has that attribute")


def _private(checkpoint: Checkpoint) -> _Private:
    """A copy or a loaded one has had no `__init__`."""
    if (found := getattr(checkpoint, PRIVATE_SLOT, None)) is None:
        object.__setattr__(checkpoint, PRIVATE_SLOT, found := _Private(checkpoint))
    return found


def contents_of(
    checkpoint: Checkpoint, number: int, policy: Policy | None, exclude: Named = ()
) -> Contents:
    """Take the roots apart, as save number `number`."""
    private = _private(checkpoint)
    if private.ongoing is not None:
        private.ongoing.report.warn_if_partial()
    roots, baseline = {**vars(checkpoint), COUNTER: number}, private.baseline
    start = baseline if baseline.is_from_the_start(roots) else None
    contents = take_apart(roots, checked(policy), start, exclude)
    baseline.has_saved = True
    files.warn_if_not_portable(contents, stacklevel=4)
    return contents


def restore_from(checkpoint: Checkpoint, source: Source, options: Options) -> LoadStatus:
    roots, private = vars(checkpoint), _private(checkpoint)
    with source.stage.in_use(
        lambda: private.ongoing.in_program(roots) if private.ongoing else None
    ):
        with collector_paused():
            status = _restore_from(checkpoint, source, options)
            gc.collect(0)  # Its records hold cycles, and would keep what the run goes on to drop.
        source.forget()
    return status


def _restore_from(checkpoint: Checkpoint, source: Source, options: Options) -> LoadStatus:
    saved = source.load(vars(checkpoint))
    roots, private, number = vars(checkpoint), _private(checkpoint), saved.pop(COUNTER)
    held = private.baseline.held_outside(roots)
    restoration = Restoration(saved, roots, private.baseline, options)
    report = Report(str(source.path), saved)
    unwanted = Patterns("keep", [*options.keep, *restoration.excluded])
    absent = [name for name in roots if name not in saved and name != COUNTER]
    report.missing += [Path(k) for k in absent if not unwanted.covers(Path(k), roots[k])]
    # The saved run added these on its way, and went on setting them: so will this one.
    running = [name for name in restoration.merge.running if name in saved and name not in roots]
    live = {**{k: v for k, v in roots.items() if k in saved}, **dict.fromkeys(running)}
    if options.dry_run:
        report.is_acknowledged = report.is_dry_run = True
        report.add(live, changes := restoration.plan(live, roots)[0].changes)
        discard_spares(changes)
        return LoadStatus(report)
    ongoing = _Ongoing(restoration, report, source.stage)

    def settle() -> None:
        roots[COUNTER], private.ongoing, private.baseline.has_restored = number, ongoing, True
        private.baseline.later.update(dict.fromkeys(running, True))

    try:
        ongoing.restore(live, roots, held, settle)
    except BaseException:
        report.is_acknowledged = True
        raise
    return LoadStatus(report, ongoing.alarm)
