"""Private parts of the standard library that have no public equal."""

from __future__ import annotations

import os
import pickle
import sys
from _thread import _count, get_ident

from .._types import Any

# The picklers written in Python, whose steps a subclass can replace.
PurePickler: Any = vars(pickle)["_Pickler"]
PureUnpickler: Any = vars(pickle)["_Unpickler"]


def free_after_fork(lock: Any) -> None:
    """A child must not inherit the lock as held by a thread that it does not have."""
    if hasattr(os, "register_at_fork") and hasattr(lock, "_at_fork_reinit"):
        os.register_at_fork(after_in_child=lock._at_fork_reinit)


def fill_wakeups(executor: Any) -> None:
    """A process pool wakes its thread with an empty message. Under Wine, `poll` swallows those."""
    pipe: Any = getattr(getattr(executor, "_executor_manager_thread_wakeup", None), "_writer", None)
    if os.name == "nt" and pipe is not None:
        send = pipe.send_bytes
        pipe.send_bytes = lambda message: send(message or b".")


def recursion_depth() -> int:
    """How much of the recursion limit this thread has used. Before 3.12 that includes C code."""
    try:
        sys.setrecursionlimit(1)  # Always refused, since this call is already that deep.
    except RecursionError as error:
        return int(str(error).partition("depth ")[2].partition(":")[0] or sys.maxsize)
    raise AssertionError


def has_threads() -> bool:
    return _count() > 0


def imported(name: str) -> Any:
    """The module, or None if it is not imported, or if another thread is still importing it."""
    module = sys.modules.get(name)
    return None if getattr(getattr(module, "__spec__", None), "_initializing", False) else module


def _abandon_imports() -> None:
    """In a forked child, give up what threads that it does not have were importing for a save.

    Python would have the child's own import of such a module wait for them for ever.
    """
    locks = getattr(sys.modules.get("_frozen_importlib"), "_module_locks", {})
    for name, watch in list(locks.items()):
        top = name.partition(".")[0]
        is_ours = top in ("funcser", "msgpack", "xxhash") or top in sys.stdlib_module_names
        if is_ours and getattr(watch(), "owner", None) not in (None, get_ident()):
            del locks[name]
            if imported(name) is None:
                sys.modules.pop(name, None)


if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_abandon_imports)
