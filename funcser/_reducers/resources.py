"""Locks, context variables and other stdlib objects that belong to a process."""

from __future__ import annotations

import _thread
import gc
import itertools
import random
import struct
from contextvars import Context, ContextVar, copy_context
from typing import TYPE_CHECKING, Any

from .._errors import SerializeError
from .._rebuild.stdlib import context_variable, lock
from .singletons import owner_reduce

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session


def handler_for(session: Session, cls: type) -> Handler | None:
    return _HANDLERS.get(id(cls))


def _lock_reduce(session: Session, obj: Any) -> Reduction:
    # Testing it by acquiring it could make another thread's attempt fail.
    if repr(obj).startswith("<locked"):
        raise SerializeError(
            "the lock is held, and its holder cannot be saved with it.",
            remedy="Save while the lock is free.",
        )
    return lock, (type(obj) is not _thread.LockType,)


def _thread_local_reduce(session: Session, local: Any) -> Reduction:
    # Among what it holds is a dict with each thread's own dict.
    tables = [part for part in gc.get_referents(local) if type(part) is dict]
    if any(values for table in tables for values in table.values()):
        raise SerializeError(
            "the thread-local holds values, which belong to threads of this process.",
            remedy="Save the values themselves, or make the thread-local after loading.",
        )
    return _thread._local, ()


def _context_variable_reduce(session: Session, variable: Any) -> Reduction:
    if owned := owner_reduce(session, variable):
        return owned
    try:
        default: tuple[Any, ...] = (Context().run(variable.get),)
    except LookupError:
        default = ()
    value = (variable.get(),) if variable in copy_context() else ()
    return context_variable, (variable.name, default, value)


def _count_reduce(session: Session, counter: Any) -> Reduction:
    # From 3.14 the itertools cannot be pickled; a count shows all its state in its repr.
    import ast

    try:
        return itertools.count, ast.literal_eval(f"({repr(counter)[len('count(') : -1]},)")
    except (ValueError, SyntaxError):
        return NotImplemented


def _repeat_reduce(session: Session, repeat: Any) -> Reduction:
    item = gc.get_referents(repeat)[-1]
    try:
        return itertools.repeat, (item, repeat.__length_hint__())
    except TypeError:
        return itertools.repeat, (item,)


_HANDLERS: dict[int, Handler] = {
    id(_thread.LockType): _lock_reduce,
    id(_thread.RLock): _lock_reduce,
    id(_thread._local): _thread_local_reduce,
    id(random.SystemRandom): lambda session, obj: (random.SystemRandom, ()),
    id(ContextVar): _context_variable_reduce,
    id(struct.Struct): lambda session, obj: (struct.Struct, (obj.format,)),
    id(itertools.count): _count_reduce,
    id(itertools.repeat): _repeat_reduce,
}
