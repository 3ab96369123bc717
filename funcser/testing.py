"""Check that your own objects survive a trip to other Pythons."""

from __future__ import annotations

import warnings as _warnings
from collections.abc import Iterable

from ._compat.environments import Python
from ._compat.environments import survey as _survey

__all__ = ["Python", "pythons"]


def pythons(needs: Iterable[str] = ()) -> list[Python]:
    """One interpreter for each installed version from 3.10 to 3.15, oldest first.

    Each can import this funcser and has the pip requirements in `needs`; one that lacked them
    is given an environment under the user's cache folder. One that cannot be prepared is left
    out with a warning. `FUNCSER_PYTHONS`, a list like `PATH`, replaces the search.
    """
    found = _survey(needs=needs)
    for note in found.notes:
        _warnings.warn(note, RuntimeWarning, stacklevel=2)
    return found.pythons
