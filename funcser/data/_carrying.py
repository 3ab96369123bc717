"""How picklers other than funcser's carry a dataset, lambdas and all."""

from __future__ import annotations

import copyreg
import sys
from typing import Any

import funcser

from .._python.frames import caller_globals


def _reduce_whole(dataset: Any) -> Any:
    # The copy module consults the same table. It has no trouble with functions, and would lose
    # sharing with the rest of what it copies. A __deepcopy__ could not tell the two apart.
    if caller_globals().get("__name__") == "copy":
        return dataset.__reduce_ex__(4)
    return funcser.loads, (funcser.dumps(dataset),)


# funcser's own picklers pass over an entry with this mark, and save the dataset in line.
_reduce_whole.for_other_picklers = True  # type: ignore[attr-defined]


def register(cls: type) -> None:
    if cls not in copyreg.dispatch_table:
        copyreg.pickle(cls, _reduce_whole)


def process_being_spawned() -> Any:
    """The launcher that this thread is pickling for, if any."""
    context = sys.modules.get("multiprocessing.context")
    return None if context is None else context.get_spawning_popen()
