"""`Checkpoint`: named roots that are saved together, and restored in place."""

from __future__ import annotations

import os
import warnings
from typing import TYPE_CHECKING, Any, Literal

from .._envelope import files
from .._envelope.contents import Contents
from .._errors import DeserializeError
from .._kinds.storage import PRIVATE_SLOT
from .._policy.policy import Policy, checked
from .._rebuild.checkpoints import Roots, StateOnly
from .._rebuild.options import WHEREVER_POSSIBLE
from .paths import Path
from .restoring import Restoration
from .status import Alarm, LoadStatus, Report, listed
from .storing import take_apart

if TYPE_CHECKING:
    from .._envelope.progress import Progress

COUNTER = "save_counter"
Code = Literal["live", "saved"]


class _Ongoing:
    """The last restore: its report, and the saved roots that may yet be attached."""

    def __init__(self, restoration: Restoration, report: Report, code: Code) -> None:
        self.restoration: Restoration | None = restoration
        self.report, self.alarm, self._code = report, Alarm(report), code

    def awaits(self, name: str) -> bool:
        return self.restoration is not None and name in self.restoration.waiting

    def restore(self, live: dict[str, Any], roots: dict[str, Any]) -> list[str]:
        """Restore `live` into `roots`. Returns the changes of code that are news."""
        assert self.restoration is not None
        values, changes = self.restoration.restore(live)
        for name, value in values.items():
            if type(value) is StateOnly:
                changes.matched = [path for path in changes.matched if str(path) != name]
            else:
                roots[name] = value
        if not self.restoration.waiting:
            self.restoration = None  # It holds a copy of everything.
        return self.report.add(live, changes)

    def warn(self, changed: list[str], stacklevel: int) -> None:
        if changed:
            warnings.warn(
                f"code has changed since {self.report.path} was saved: {listed(changed)}. "
                f"The {self._code} code is in force.",
                stacklevel=stacklevel,
            )


class Checkpoint:
    """The state of a program, as roots that are this object's attributes.

    A root may be anything that funcser can save, or that has `state_dict` and `load_state_dict`.
    """

    __module__ = "funcser"
    __slots__ = ("__dict__", "__weakref__", "_funcser_restoration")

    save_counter: int
    _funcser_restoration: _Ongoing | None

    def __init__(self, /, **roots: Any) -> None:
        self.save_counter = 0
        for name, value in roots.items():
            setattr(self, name, value)

    def __setattr__(self, name: str, value: Any) -> None:
        if name in vars(Checkpoint):
            raise ValueError(f"a root cannot be named {name!r}: Checkpoint has that attribute")
        ongoing = self._ongoing()
        if ongoing is not None and ongoing.awaits(name):
            ongoing.warn(ongoing.restore({name: value}, vars(self)), stacklevel=3)
            return
        if ongoing is not None and name not in vars(self):
            ongoing.report.missing.append(Path(name))
        object.__setattr__(self, name, value)

    def __getattr__(self, name: str) -> Any:
        ongoing = None if name == PRIVATE_SLOT else self._ongoing()
        if ongoing is None or not ongoing.awaits(name):
            raise AttributeError(f"this Checkpoint has no root {name!r}", name=name, obj=self)
        saved = ongoing.restoration.waiting[name]  # type: ignore[union-attr]
        if type(saved) is StateOnly:
            raise AttributeError(f"{name!r} holds only {saved!r}: make one, and attach it")
        ongoing.warn(ongoing.restore({name: None}, vars(self)), stacklevel=3)
        return vars(self)[name]

    def _ongoing(self) -> _Ongoing | None:
        return getattr(self, PRIVATE_SLOT, None)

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
    ) -> str:
        """Write `prefix-1`, then `prefix-2` and so on, atomically, and return the path."""
        number = self.save_counter + 1
        path = f"{os.fsdecode(prefix)}-{number}"
        contents = contents_of(self, number, policy)
        if "://" not in path:
            os.makedirs(os.path.dirname(path) or ".", exist_ok=True)
        files.write(contents, path, key=key, compress=compress, progress=progress)
        self.save_counter = number
        return path

    def restore(
        self,
        path: str | os.PathLike[str] | None,
        policy: Policy | None = None,
        *,
        key: bytes | str | None = None,
        code: Code = "live",
        mmap: bool = False,
        map_location: Any = None,
        progress: Progress = False,
    ) -> LoadStatus:
        """Fill the live roots from a file; or, if they do not fit it, raise and change nothing.

        path: None is a first run, which restores nothing.
        code: "live" keeps the program's functions and classes; "saved" brings the old ones back.
        """
        check_code(code)
        if path is None:
            return LoadStatus(Report(None))
        options = {"mmap": mmap, "map_location": map_location, "progress": progress}
        return restore_from(self, load(path, policy, key=key, **options), path, code)


def check_code(code: object) -> None:
    if code not in ("live", "saved"):
        raise ValueError(f'code must be "live" or "saved", not {code!r}')


def contents_of(checkpoint: Checkpoint, number: int, policy: Policy | None) -> Contents:
    """Take the roots apart, as save number `number`."""
    ongoing = checkpoint._ongoing()
    if ongoing is not None:
        ongoing.report.warn_if_partial()
    contents = take_apart({**vars(checkpoint), COUNTER: number}, checked(policy))
    files.warn_if_not_portable(contents, stacklevel=4)
    return contents


def load(path: str | os.PathLike[str], policy: Policy | None, **options: Any) -> Roots:
    if options["map_location"] is None:
        options["map_location"] = WHEREVER_POSSIBLE
    saved = files.restore(path, policy, **options)
    if type(saved) is not Roots:
        raise DeserializeError(f"{path} is not a Checkpoint's file: open it with funcser.restore")
    return saved


def restore_from(checkpoint: Checkpoint, saved: Roots, path: object, code: Code) -> LoadStatus:
    roots, number = vars(checkpoint), saved.pop(COUNTER)
    report = Report(str(path), saved)
    report.missing += [Path(name) for name in roots if name not in saved and name != COUNTER]
    ongoing = _Ongoing(Restoration(saved, code == "live"), report, code)
    try:
        changed = ongoing.restore({k: v for k, v in roots.items() if k in saved}, roots)
    except BaseException:
        report.is_acknowledged = True
        raise
    roots[COUNTER] = number
    object.__setattr__(checkpoint, PRIVATE_SLOT, ongoing)
    ongoing.warn(changed, stacklevel=4)
    return LoadStatus(report, ongoing.alarm)
