"""Locks, context variables and other stdlib objects that belong to a process."""

from __future__ import annotations

import _thread
import itertools
import struct
from contextvars import Context, ContextVar, copy_context
from types import FunctionType
from typing import Any

from .._errors import SerializeError
from .._python.frames import Tolerate
from .._python.hidden import chain_parts, cycle_parts, repeated_item, thread_values
from .._rebuild.stdlib import context_variable, lock
from .custom import accepts
from .kind import Kind, Reduction, Session, share
from .lookup import families
from .singletons import owner_reduce
from .steps import Step
from .storage import has_python_hooks


def _lock_reduce(session: Session, obj: Any) -> Reduction:
    # Testing it by acquiring it could make another thread's attempt fail.
    if repr(obj).startswith("<locked"):
        raise SerializeError(
            "the lock is held, and its holder cannot be saved with it.",
            remedy="Save while the lock is free.",
        )
    return lock, (type(obj) is not _thread.LockType,)


def _thread_local_reduce(session: Session, local: Any) -> Reduction:
    cls = type(local)
    is_made_bare = type(cls.__init__) is not FunctionType or accepts(cls.__init__, 0)
    if is_made_bare and (not any(thread_values(local)) or _is_as_made(local)):
        return cls, ()
    raise SerializeError(
        "the thread-local holds values, which belong to threads of this process.",
        remedy="Save the values themselves, or make the thread-local after loading.",
    )


def _is_as_made(local: Any) -> bool:
    """Whether it holds only what its `__init__` gives to every thread."""
    with Tolerate():
        fresh = vars(type(local)())
        return all(values == fresh for values in thread_values(local))
    return False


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
    item = repeated_item(repeat)
    try:
        return itertools.repeat, (item, repeat.__length_hint__())
    except TypeError:
        return itertools.repeat, (item,)


def _chain_reduce(session: Session, chain: Any) -> Reduction:
    held = chain_parts(chain)
    if not held:
        return itertools.chain, ()
    source = Step(itertools.chain, (held[1:], held[0])) if held[1:] else held[0]
    return itertools.chain.from_iterable, (source,)


def _cycle_reduce(session: Session, cycle: Any) -> Reduction:
    *source, seen = cycle_parts(cycle)
    if source:
        return itertools.cycle, (Step(itertools.chain, (source[0], list(seen))),)
    # Its position is hidden, but one whole turn shows it and leaves it where it was.
    return itertools.cycle, (list(itertools.islice(cycle, len(seen))),)


def _iterator_reduce(session: Session, iterator: Any) -> Reduction:
    """The others keep their position where only a Python before 3.14 can put it back."""
    if portable := families.iterators.tool_reduce(session, iterator):
        return portable
    value = session.own_reduction(iterator)
    if len(value) > 2:
        name = f"itertools.{type(iterator).__name__} object"
        if session.policy.portable:
            raise SerializeError(
                f"portable=True, and Python 3.14 and later cannot load an {name}.",
                remedy="Save a list of its items, or make it after loading.",
            )
        session.note_unportable(name)
    return value


_LOCAL = Kind(_thread_local_reduce, covers=lambda cls: not has_python_hooks(cls))
_LOCK, _ITERATOR = Kind(_lock_reduce), Kind(_iterator_reduce)
_KINDS: dict[int, Kind] = {
    id(_thread.LockType): _LOCK,
    id(_thread.RLock): _LOCK,
    id(ContextVar): Kind(_context_variable_reduce, copy=share, copies_first=True),
    id(struct.Struct): Kind(lambda session, obj: (struct.Struct, (obj.format,))),
    id(itertools.chain): Kind(_chain_reduce),
    id(itertools.cycle): Kind(_cycle_reduce),
    id(itertools.count): Kind(_count_reduce),
    id(itertools.repeat): Kind(_repeat_reduce),
}


def kind_for(cls: type) -> Kind | None:
    if issubclass(cls, _thread._local):
        return _LOCAL
    return _KINDS.get(id(cls), _ITERATOR if cls.__module__ == "itertools" else None)
