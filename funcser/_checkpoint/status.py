"""What a restore matched, and what it did not."""

from __future__ import annotations

import warnings
import weakref
from collections import Counter
from collections.abc import Iterable, Sequence

from .matching import Changes
from .paths import Path, Steps, spelled_out

_MOST_SHOWN = 10


def listed(names: Iterable[object]) -> str:
    shown = list(map(str, names))
    more = f" and {len(shown) - _MOST_SHOWN} more" if shown[_MOST_SHOWN:] else ""
    return ", ".join(shown[:_MOST_SHOWN]) + more


class Report:
    """What a status shows. The checkpoint adds to it as roots are attached."""

    def __init__(self, path: str | None, waiting: Iterable[str] = ()) -> None:
        self.path = path
        self.waiting = list(waiting)  # Saved roots that no live one has taken yet.
        self._matched: list[Path | Steps] = []
        self.unused: list[Path] = []
        self.missing: list[Path] = []
        self.code_changed: dict[str, None] = {}
        self.edited: dict[str, bool] = {}  # Whether the live value stays.
        self.kept: list[Path] = []
        # Only a dry run lists these, as a restore would raise or warn.
        self.problems: list[tuple[Path, str]] = []
        self.doubts: list[tuple[str, str, str]] = []
        self.is_dry_run = False
        self.is_acknowledged = path is None

    @property
    def matched(self) -> list[Path]:
        return list(spelled_out(self._matched))

    def add(self, names: Iterable[str], changes: Changes) -> None:
        """Leaves in `changes` only the changes of code that are news."""
        taken = set(names)
        self.waiting = [name for name in self.waiting if name not in taken]
        self._matched += changes.matched
        self.unused += changes.unused
        self.missing += changes.missing
        self.edited |= changes.edited
        self.kept += changes.kept
        self.problems += changes.problems
        self.doubts += changes.doubts
        changes.code_changed = {k: None for k in changes.code_changed if k not in self.code_changed}
        self.code_changed |= changes.code_changed

    def table(self) -> str:
        counts = Counter(str(path.head or path) for path in self.matched)
        rows = [(str(path), "mismatch", why) for path, why in self.problems]
        rows += [(root, "restored", f"{n} places" * (n > 1)) for root, n in counts.items()]
        for path, wins in self.edited.items():
            rows.append((path, "edited", f"the {'live' if wins else 'saved'} value is in force"))
        rows += [(name, "code changed", "") for name in self.code_changed]
        rows += [(path, "warning", cause) for path, cause, _ in self.doubts]
        rows += [(path, "kept", "") for path in dict.fromkeys(map(str, self.kept))]
        rows += [(str(path), "unused", "saved, not live") for path in (*self.waiting, *self.unused)]
        rows += [(str(path), "missing", "live, not saved") for path in self.missing]
        rows.insert(0, ("path", "outcome", ""))
        widths = [max(len(row[column]) for row in rows) for column in (0, 1)]
        return "\n".join(f"{a:<{widths[0]}}  {b:<{widths[1]}}  {c}".rstrip() for a, b, c in rows)

    def gaps(self) -> str:
        parts: list[tuple[str, Sequence[object]]] = [
            ("saved but not restored", [*self.waiting, *self.unused]),
            ("live but not in the checkpoint", self.missing),
        ]
        return "; ".join(f"{heading}: {listed(paths)}" for heading, paths in parts if paths)

    def warn_if_partial(self, more_may_come: bool = False) -> None:
        may_heal = more_may_come and self.waiting and not self.missing
        if self.gaps() and not may_heal and not self.is_acknowledged:
            self.is_acknowledged = True
            warnings.warn(
                f"partial restore from {self.path} ({self.gaps()}). "
                "If that is meant, call expect_partial() on the status.",
                stacklevel=3,
            )


class Alarm:
    """Held by the status and the checkpoint. When both are gone, a partial restore stays so."""

    def __init__(self, report: Report) -> None:
        weakref.finalize(self, report.warn_if_partial)


class LoadStatus:
    """The outcome of `Checkpoint.restore`. It stays current as roots are attached.

    Each assertion raises AssertionError or returns the status.
    """

    __module__ = "funcser"

    def __init__(self, report: Report, alarm: Alarm | None = None) -> None:
        self._report, self._alarm = report, alarm
        weakref.finalize(self, report.warn_if_partial, True)

    @property
    def path(self) -> str | None:
        """The file that was restored; None for a first run."""
        return self._report.path

    @property
    def matched(self) -> list[str]:
        """The paths that were restored."""
        return list(dict.fromkeys(map(str, self._report.matched)))

    @property
    def unused(self) -> list[str]:
        """The saved paths that nothing live has taken."""
        return [*self._report.waiting, *map(str, self._report.unused)]

    @property
    def missing(self) -> list[str]:
        """The live paths for which the checkpoint has nothing."""
        return list(map(str, self._report.missing))

    @property
    def code_changed(self) -> list[str]:
        """The functions, methods and constants that differ from the saved ones."""
        return list(self._report.code_changed)

    @property
    def edited(self) -> list[str]:
        """The paths at which this run started with another value than the saved run did."""
        return list(self._report.edited)

    def assert_consumed(self) -> LoadStatus:
        """Everything saved was restored, and everything live was in the checkpoint."""
        return self._require(not (self.unused or self.missing), self._report.gaps())

    def assert_existing_objects_matched(self) -> LoadStatus:
        """Everything live was in the checkpoint, which may hold more."""
        return self._require(
            not self.missing, f"live but not in the checkpoint: {listed(self.missing)}"
        )

    def assert_nontrivial_match(self) -> LoadStatus:
        """Something was restored, besides the count of saves."""
        return self._require(bool(self._report.matched), f"nothing matched ({self._report.gaps()})")

    def expect_partial(self) -> LoadStatus:
        """Accept unused and missing paths without a warning."""
        self._report.is_acknowledged = True
        return self

    def _require(self, holds: bool, failure: str) -> LoadStatus:
        self._report.is_acknowledged = True
        if self.path is None:
            raise AssertionError("no checkpoint was given, so nothing was restored")
        for path, why in self._report.problems:
            raise AssertionError(f"restoring {self.path} would fail at {path}: {why}")
        if not holds:
            raise AssertionError(f"restoring {self.path}: {failure}")
        return self

    def __bool__(self) -> bool:
        return self.path is not None

    def __str__(self) -> str:
        return self._report.table() if self._report.is_dry_run else repr(self)

    def __repr__(self) -> str:
        if self.path is None:
            return "<LoadStatus: first run, no checkpoint, nothing restored>"
        report = self._report
        parts = [f"{len(report.matched)} matched", report.gaps()]
        if report.edited:
            parts.append(f"edited: {listed(report.edited)}")
        if report.code_changed:
            parts.append(f"code changed: {listed(report.code_changed)}")
        return f"<LoadStatus of {self.path}: {'; '.join(filter(None, parts))}>"
