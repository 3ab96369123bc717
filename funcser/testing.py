"""Check that your own objects survive a trip to other Pythons, and your runs a resume."""

from __future__ import annotations

import os
import warnings
from collections.abc import Callable, Iterable
from typing import TYPE_CHECKING, Any

from ._compat import environments as _environments
from ._compat.environments import Python
from ._python.frames import caller_globals

if TYPE_CHECKING:
    from ._policy.policy import Policy

__all__ = ["Python", "assert_resumes", "assert_round_trips", "pythons"]


def pythons(needs: Iterable[str] = ()) -> list[Python]:
    """One interpreter for each installed version from 3.10 to 3.15, oldest first.

    Each can import this funcser and has the pip requirements in `needs`; one that lacked them
    is given an environment under the user's cache folder. One that cannot be prepared is left
    out with a warning. `FUNCSER_PYTHONS`, a list like `PATH`, replaces the search.
    """
    found = _environments.remembered(needs=_several(needs))
    for note in found.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    return list(found.pythons)


def assert_round_trips(
    obj: object,
    probe: Callable[[Any], object] | str | None = None,
    *,
    pythons: Iterable[str | os.PathLike[str]] | None = None,
    policy: Policy | None = None,
    needs: Iterable[str] = (),
) -> None:
    """Save `obj`, load it in a new process of each Python, and compare it with the original.

    Signatures, metadata, state and sharing are compared. So are the result of `probe` and all
    that it changes: it is a function of the object, or an expression in `v`, and runs once on
    the original too. `pythons` (paths, or versions such as "3.12") replaces the search, and
    `needs` lists the pip requirements that the object has.
    """
    from ._compat.assertion import failures

    __tracebackhide__ = True
    named = _several(pythons or ())
    found = _environments.remembered(named, _several(needs))
    if not found.pythons or (named and not found.is_complete):
        raise RuntimeError("; ".join(found.notes) or "found no usable Python")
    for note in found.notes:
        warnings.warn(note, RuntimeWarning, stacklevel=2)
    caller = caller_globals().get("__name__", "__main__")
    if problems := failures(obj, probe, found.pythons, policy, caller):
        raise AssertionError("\n".join([f"{type(obj).__name__} does not round-trip", *problems]))


def assert_resumes(
    build: Callable[[], Any],
    step: Callable[..., object],
    *,
    steps: int,
    cuts: Iterable[int] | None = None,
    python: str | os.PathLike[str] | None = None,
    policy: Policy | None = None,
    exclude: Iterable[str | type] = (),
    ignore: Iterable[str | type] = (),
    needs: Iterable[str] = (),
) -> None:
    """Run a program unbroken, then resume it at each cut, and name the first path that differs.

    Every run has a new process. The state is compared after each step, as is what `step` returns.

    build: makes the program at its start. It returns a `Checkpoint`, or else the one root.
    step: takes what `build` returned, and the step's index if it asks for a second argument.
    cuts: after how many steps to save and resume; by default, each of 0 to `steps - 1`.
    python: the interpreter that resumes, as a path or a version such as "3.14".
    policy, exclude: as for `Checkpoint.save`.
    ignore: paths or types that may differ, such as a timer's.
    needs: the pip requirements that `python` must have.
    """
    from ._compat.resuming import Trial

    __tracebackhide__ = True
    trial = Trial(build, step, steps, cuts, policy, exclude, ignore)
    other = None
    if python is not None:
        found = _environments.remembered(_several([python]), _several(needs))
        if not found.pythons:
            raise RuntimeError("; ".join(found.notes) or f"cannot use Python {python}")
        other = found.pythons[0].executable
    if failure := trial.failure(other):
        raise AssertionError(failure)


def _several(given: Iterable[str | os.PathLike[str]]) -> tuple[str, ...]:
    items = [given] if isinstance(given, (str, os.PathLike)) else given
    return tuple(os.fspath(item) for item in items)
