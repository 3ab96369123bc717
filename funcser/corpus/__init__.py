"""Programs to try a serializer on, and an oracle that says how one behaves.

`cases()` gives the curated programs, `program(seed)` a generated one, and `programs()` a
Hypothesis strategy for them. `observe` turns behaviour into lines that can be compared.
"""

from __future__ import annotations

import os as _os
from typing import TYPE_CHECKING

from ._cases import Case
from ._cases import read_cases as _read_cases
from ._oracle import observe

if TYPE_CHECKING:
    from hypothesis.strategies import SearchStrategy

__all__ = ["Case", "cases", "histories", "observe", "program", "programs"]

# A wheel has the cases in this folder; a checkout keeps them at its top level.
_home = _os.path.dirname(_os.path.realpath(__file__))
if not _os.path.isdir(_os.path.join(_home, "cases")):
    _home = _os.path.join(_os.path.dirname(_os.path.dirname(_home)), "corpus")


def cases(*paths: str | _os.PathLike[str]) -> list[Case]:
    """The curated cases, or else those in the given files and folders."""
    return _read_cases(paths or [_os.path.join(_home, "cases")])


def histories() -> list[Case]:
    """The curated cases whose reader loads more than once, or sends the value home."""
    found = _read_cases([_os.path.join(_home, "histories")])
    return [Case(f"histories/{each.name}", each.source) for each in found]


def program(
    seed: int | str,
    python: tuple[int, int] = (3, 10),
    *,
    copyable: bool = False,
    changing: bool = False,
) -> Case:
    """The program that `seed` stands for, in syntax no newer than `python`.

    A `copyable` one changes no object that a deep copy would reach both as a copy and, through
    a class or the script's globals, as the original. A `changing` one uses what differs between
    versions of Python, and may run on `python` alone.
    """
    from ._generator.programs import from_seed

    return from_seed(seed, python, copyable, changing)


def programs(python: tuple[int, int] = (3, 10), *, copyable: bool = False) -> SearchStrategy[Case]:
    """A Hypothesis strategy for what `program` writes. Its examples shrink."""
    from ._generator.programs import strategy

    return strategy(python, copyable)
