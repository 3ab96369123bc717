"""Threads that are not running. What a `Thread` keeps for itself differs between Pythons."""

from __future__ import annotations

from threading import Thread
from typing import Any

from .._errors import SerializeError
from .._rebuild.stdlib import new_as_base
from .._rebuild.steps import last, set_attributes
from .kind import Reduction, Session
from .steps import Step
from .storage import stored_attributes

_SETTINGS = ("_target", "_args", "_kwargs", "_name", "_daemonic")
_OWN = vars(Thread(name="unused")).keys() - set(_SETTINGS)


def thread_reduce(session: Session, thread: Any) -> Reduction:
    if "_initialized" not in vars(thread):
        return NotImplemented
    state = {name: value for name, value in stored_attributes(thread).items() if name not in _OWN}
    if thread.is_alive():
        raise SerializeError("the thread is running.", remedy="Start another after loading.")
    if thread.ident is None:
        return new_as_base, (type(thread), Thread), state, None, None, set_attributes
    # Only a thread that has run can be one that has ended. A plain one runs none of its code.
    made = Step(Thread, ())
    steps = [Step(Thread.start, (made,)), Step(Thread.join, (made,))]
    steps.append(Step(setattr, (made, "__class__", type(thread))))
    return last, (made, *steps, made), state, None, None, set_attributes
