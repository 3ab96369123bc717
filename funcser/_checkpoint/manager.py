"""`CheckpointManager`: when to save, what to keep, and which file to resume from."""

from __future__ import annotations

import operator
import os
import threading
import time
import warnings
import weakref
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any, Literal

from .._envelope import files
from .._envelope.compression import level_of
from .._envelope.contents import Contents, Kept
from .._envelope.layout import SignatureError, checked_key
from .._envelope.places import locate
from .._errors import CorruptError
from .._policy.policy import Policy, checked
from . import preemption
from .checkpoint import Checkpoint, Code, contents_of, restore_from
from .folder import Folder
from .paths import Patterns
from .polls import Polls
from .restoring import Options
from .rounds import Round, Turn
from .sources import Source
from .status import LoadStatus


class CheckpointManager:
    """Saves a checkpoint as `ckpt-1`, `ckpt-2`, ... in a folder, and deletes the old ones.

    directory: a folder, or an fsspec URL. The ranks of a torch.distributed job may share it.
    max_to_keep: how many of the newest to keep; None keeps all.
    keep_every: also keep each whose number is a multiple of this.
    keep_best: also keep the one with the "min" or the "max" `metric`.
    save_every, save_every_seconds: after how many calls, or how long, `maybe_save` saves.
    background: write in another thread, once a snapshot has been taken.
    handle_sigterm: let SIGTERM set `preempted`, and the next `maybe_save` save.
    exclude: paths or types to leave out, as for `Checkpoint.save`.
    """

    __module__ = "funcser"
    _funcser_is_resource = True

    def __init__(
        self,
        checkpoint: Checkpoint,
        directory: str | os.PathLike[str],
        *,
        max_to_keep: int | None = 5,
        keep_every: int | None = None,
        keep_best: Literal["min", "max"] = "min",
        save_every: int | None = None,
        save_every_seconds: float | None = None,
        background: bool = False,
        handle_sigterm: bool = True,
        policy: Policy | None = None,
        key: bytes | str | None = None,
        compress: bool | int | str | None = False,
        exclude: Iterable[str | type] = (),
    ) -> None:
        if not isinstance(checkpoint, Checkpoint):
            raise TypeError(f"a manager needs a funcser.Checkpoint, not {checkpoint!r}")
        if keep_best not in ("min", "max"):
            raise ValueError(f'keep_best must be "min" or "max", not {keep_best!r}')
        if save_every_seconds is not None and not save_every_seconds >= 0:
            raise ValueError(f"save_every_seconds cannot be {save_every_seconds!r}")
        level_of(compress)
        path = os.fsdecode(directory)
        self.checkpoint, self.directory = checkpoint, _absolute(path)
        self._folder = Folder(self.directory)
        self._folder.check()
        self._max_to_keep = _positive("max_to_keep", max_to_keep)
        self._keep_every = _positive("keep_every", keep_every)
        self._sign = 1 if keep_best == "min" else -1
        self._save_every, self._seconds = _positive("save_every", save_every), save_every_seconds
        self._policy, self._key, self._compress = checked(policy), checked_key(key), compress
        self._exclude = Patterns("exclude", exclude).given
        self._background, self._kept = background, Kept()
        self._polls = Polls(self.directory)
        self._damaged: set[int] = set()
        self._thread: threading.Thread | None = None
        self._failures: list[BaseException] = []
        self._calls, self._saved_at, self._signals_served = 0, time.monotonic(), 0
        self._is_polled = self._is_saving = False
        self._flag = preemption.Flag() if handle_sigterm else None
        weakref.finalize(self, _warn_of_failures, self._failures)

    @property
    def checkpoints(self) -> list[str]:
        """The paths of the files in the folder, oldest first."""
        return list(map(self._folder.file, self._folder.numbers()))

    @property
    def latest(self) -> str | None:
        """The path of the newest file that is not known to be damaged, or None."""
        numbers = self._sound_numbers()
        return self._folder.file(numbers[-1]) if numbers else None

    @property
    def best(self) -> str | None:
        """The path of the file with the best metric, or None."""
        number = self._best_of(self._sound_numbers())
        return None if number is None else self._folder.file(number)

    @property
    def preempted(self) -> bool:
        """Whether SIGTERM has come. The loop should then `maybe_save` and stop."""
        self._is_polled = True
        return self._polls.agree(self._signals() > 0)

    def save(self, *, metric: float | None = None, background: bool | None = None) -> str:
        """Save now, and return the path. First raises the error of an earlier background save."""
        metric = None if metric is None else float(metric)
        if self._is_saving:
            raise RuntimeError("this manager is already saving: call save() from the loop alone")
        self._is_saving = True
        try:
            return self._save(metric, background)
        finally:
            self._is_saving = False

    def _save(self, metric: float | None, background: bool | None) -> str:
        signals = self._signals()
        is_urgent = signals > self._signals_served
        in_background = (self._background if background is None else background) and not is_urgent
        self.wait()
        turn = self._begin()
        number = turn.number
        try:
            contents = contents_of(self.checkpoint, number, self._policy, self._exclude)
            if in_background:
                arguments = (turn, contents.snapshot(self._kept), metric)
                thread = threading.Thread(target=self._write_behind, args=arguments)
                thread.start()
                self._thread = thread
            else:
                self._write(turn, contents, metric)
        finally:
            if self._thread is None:
                turn.end()
        self.checkpoint.save_counter = number
        self._calls, self._saved_at, self._signals_served = 0, time.monotonic(), signals
        if is_urgent and not self._is_polled and preemption.would_have_terminated():
            preemption.terminate()  # This loop never asks, so it would never stop.
        return self._folder.file(number)

    def _begin(self) -> Turn | Round:
        least, group = self.checkpoint.save_counter + 1, self._polls.group()
        if group is None:
            return Turn(self._folder, least)
        return Round(group, self._folder, self._folder.next_number(least))

    def maybe_save(self, *, metric: float | None = None) -> str | None:
        """Call it between steps. Saves if SIGTERM has come or a save is due, else returns None."""
        self._is_polled = True
        self._calls += 1
        is_due = (
            self._signals() > self._signals_served
            or (self._save_every is not None and self._calls >= self._save_every)
            or (self._seconds is not None and time.monotonic() - self._saved_at >= self._seconds)
        )
        return self.save(metric=metric) if self._polls.agree(is_due, ends_step=True) else None

    def wait(self) -> None:
        """Wait for the background save, if there is one, and raise its error, if it has one."""
        if self._thread is not None:
            self._thread.join()
            self._thread = None
        if self._failures:
            raise self._failures.pop()

    def close(self) -> None:
        """Wait, and stop catching SIGTERM."""
        try:
            self.wait()
        finally:
            self._kept = Kept()
            if self._flag is not None:
                self._flag.close()

    def __getstate__(self) -> dict[str, Any]:
        # A saved function may use its script's manager, and the key must not land in the file.
        state: dict[str, Any] = {
            **vars(self),
            "_key": None,
            "_thread": None,
            "_flag": None,
            "_failures": [],
        }
        return {k: v for k, v in state.items() if k not in ("_folder", "_kept", "_polls")}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state)
        self._folder, self._kept = Folder(self.directory), Kept()
        self._polls = Polls(self.directory, is_copy=True)

    def __enter__(self) -> CheckpointManager:
        return self

    def __exit__(self, *error: object) -> None:
        self.close()

    def restore_latest(
        self,
        *,
        code: Code = "live",
        keep: Iterable[str | type] = (),
        edits: Literal["live", "saved"] = "saved",
        rename: Mapping[str, str] | None = None,
        dry_run: bool = False,
        mmap: bool = False,
        map_location: Any = None,
    ) -> LoadStatus | None:
        """Restore the newest file that is whole. None means that the folder has no checkpoint.

        The options are those of `Checkpoint.restore`.
        """
        options = Options(code, keep, edits, rename, dry_run, self._policy.strict)
        self.wait()
        errors: dict[int, CorruptError] = {}
        gone: set[int] = set()
        while numbers := [n for n in self._folder.numbers() if n not in errors and n not in gone]:
            path = self._folder.file(numbers[-1])
            try:
                source = Source(
                    path, self._policy, key=self._key, mmap=mmap, map_location=map_location
                )
            except FileNotFoundError:
                gone.add(numbers[-1])  # Another writer has replaced it with a newer one.
            except CorruptError as error:
                errors[numbers[-1]] = error
            else:
                self._damaged.update(errors)
                for number, why in errors.items():
                    skipped = self._folder.file(number)
                    warnings.warn(f"skipped the damaged checkpoint {skipped}: {why}", stacklevel=2)
                return restore_from(self.checkpoint, source, options)
        if errors:
            raise self._all_damaged(errors)
        self.checkpoint.restore(None)  # This marks the start of the run.
        return None

    def _all_damaged(self, errors: dict[int, CorruptError]) -> CorruptError:
        is_key = all(isinstance(error, SignatureError) for error in errors.values())
        lines = [f"{self._folder.file(number)}: {error}" for number, error in errors.items()]
        heading = "fails its signature" if is_key else "is damaged"
        kind = SignatureError if is_key else CorruptError
        return kind("\n  ".join([f"every checkpoint in {self.directory} {heading}", *lines]))

    def _signals(self) -> int:
        return 0 if self._flag is None else self._polls.signals(self._flag.count)

    def _sound_numbers(self) -> list[int]:
        return [number for number in self._folder.numbers() if number not in self._damaged]

    def _best_of(self, numbers: list[int]) -> int | None:
        metrics = self._folder.metrics()
        rated = [number for number in numbers if number in metrics]
        return min(rated, key=lambda number: self._sign * metrics[number], default=None)

    def _write_behind(self, turn: Turn | Round, *what: Any) -> None:
        try:
            self._write(turn, *what)
        except BaseException as error:
            self._failures.append(error)
        finally:
            turn.end()

    def _write(self, turn: Turn | Round, contents: Contents, metric: float | None) -> None:
        turn.gather(contents)
        if turn.gives_metric:
            self._folder.record(turn.number, metric)
        turn.write(contents, partial(files.write, key=self._key, compress=self._compress))
        self._damaged.discard(turn.number)
        if self._max_to_keep is not None:
            self._remove_old(turn, self._max_to_keep)

    def _remove_old(self, turn: Turn | Round, count: int) -> None:
        listing = self._folder.listing()
        sound = [n for n, each in listing.items() if each.is_whole and n not in self._damaged]
        kept = {*sound[-count:], self._best_of(sound)}
        if self._keep_every is not None:
            kept.update(each for each in sound if each % self._keep_every == 0)
        # One that is not whole may yet become so, until a later one is.
        end = min(turn.number, max(sound, default=0))
        for number in [n for n in listing if n < end and n not in kept]:
            self._folder.remove(number, ["", *(listing[number].endings if turn.is_lead else ())])


def _absolute(path: str) -> str:
    """So that the folder stays the same if the program changes its working directory."""
    if "://" not in path:
        return os.path.abspath(path)
    scheme, _, rest = path.partition("://")
    is_relative = type(place := locate(path)) is str and not os.path.isabs(rest)
    return f"{scheme}://{place}" if is_relative else path


def _positive(name: str, value: int | None) -> int | None:
    if value is not None and operator.index(value) < 1:
        raise ValueError(f"{name} must be at least 1, or None, not {value!r}")
    return value


def _warn_of_failures(failures: list[BaseException]) -> None:
    for error in failures:
        warnings.warn(f"a background save failed, and nobody waited for it: {error}", stacklevel=2)
