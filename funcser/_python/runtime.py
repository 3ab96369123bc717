"""Private parts of the standard library that have no public equal."""

from __future__ import annotations

import os
import pickle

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
