"""Locks, files, context variables and other stdlib objects that belong to a process."""

from __future__ import annotations

import _thread
import gc
import io
import itertools
import struct
import sys
from contextvars import Context, ContextVar, copy_context
from typing import TYPE_CHECKING, Any

from .._errors import SerializeError
from .._rebuild.names import lookup
from .._rebuild.stdlib import context_variable, lock
from .singletons import owner_reduce

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_STREAMS = ("stdout", "stderr", "__stdout__", "__stderr__")
_OPEN_INSIDE = "Keep the path instead, and open the file where it is used."


def handler_for(session: Session, cls: type) -> Handler | None:
    if issubclass(cls, io.TextIOBase) and not session.is_by_value(cls):
        return _text_file_reduce
    return _HANDLERS.get(id(cls))


def _lock_reduce(session: Session, obj: Any) -> Reduction:
    # Testing it by acquiring it could make another thread's attempt fail.
    if repr(obj).startswith("<locked"):
        raise SerializeError(
            "the lock is held, and its holder cannot be saved with it.",
            remedy="Save while the lock is free.",
        )
    return lock, (type(obj) is not _thread.LockType,)


def _context_variable_reduce(session: Session, variable: Any) -> Reduction:
    if owned := owner_reduce(session, variable):
        return owned
    try:
        default: tuple[Any, ...] = (Context().run(variable.get),)
    except LookupError:
        default = ()
    value = (variable.get(),) if variable in copy_context() else ()
    return context_variable, (variable.name, default, value)


def _text_file_reduce(session: Session, file: Any) -> Reduction:
    for name in _STREAMS:
        if file is getattr(sys, name) and not isinstance(file, io.StringIO):
            return lookup, ("sys", name.strip("_"))
    if not isinstance(file, io.TextIOWrapper):
        return NotImplemented
    if file.closed:
        raise SerializeError("Cannot pickle closed files.", remedy=_OPEN_INSIDE)
    if file is sys.stdin or file.isatty() or not file.seekable():
        raise SerializeError("the file is a terminal or a pipe.", remedy=_OPEN_INSIDE)
    if not file.readable():
        raise SerializeError("the file is open for writing.", remedy=_OPEN_INSIDE)
    return _snapshot(file)


def _snapshot(file: io.TextIOWrapper) -> Reduction:
    """A readable text file becomes a StringIO with its text, at its position."""
    try:
        position = file.tell()
    except OSError as error:
        raise SerializeError(
            f"the file's position is unknown: {error}.", remedy=_OPEN_INSIDE
        ) from None
    try:
        unread = len(file.read())
        file.seek(0)
        text = file.read()
    finally:
        file.seek(position)
    copy = io.StringIO(text, newline="")
    copy.seek(len(text) - unread)
    copy.name = getattr(file, "name", "")
    return io.StringIO, (), copy.__getstate__()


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
    id(ContextVar): _context_variable_reduce,
    id(struct.Struct): lambda session, obj: (struct.Struct, (obj.format,)),
    id(itertools.count): _count_reduce,
    id(itertools.repeat): _repeat_reduce,
}
