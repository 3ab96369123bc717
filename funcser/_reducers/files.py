"""Open files and logging handlers. A log is opened again; a text being read is copied."""

from __future__ import annotations

import io
import os
import sys
from typing import TYPE_CHECKING, Any

from .._errors import SerializeError
from .._rebuild.logs import log_file, log_handler
from .._rebuild.names import lookup
from .._rebuild.steps import set_attributes
from . import library

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_STREAMS = ("stdout", "stderr", "__stdout__", "__stderr__")
_OPEN_INSIDE = "Keep the path instead, and open the file where it is used."


def handler_for(session: Session, cls: Any) -> Handler | None:
    if issubclass(cls, io.TextIOBase) and not session.is_by_value(cls):
        return _text_reduce
    if cls is io.BufferedWriter or cls is io.FileIO:
        return _binary_reduce
    logging = sys.modules.get("logging")
    if logging and issubclass(cls, logging.Handler) and cls.__reduce__ is object.__reduce__:
        has_own_state = getattr(cls, "__getstate__", None) is not getattr(
            object, "__getstate__", None
        )
        return None if has_own_state else _handler_reduce
    return library.handler_for(session, cls)


def _text_reduce(session: Session, file: Any) -> Reduction:
    for name in _STREAMS:
        if file is getattr(sys, name) and not isinstance(file, io.StringIO):
            return lookup, ("sys", name.strip("_"))
    if not isinstance(file, io.TextIOWrapper):
        return NotImplemented
    if file.closed:
        raise SerializeError(
            "Cannot pickle closed files: there is nothing to read.", remedy=_OPEN_INSIDE
        )
    if file is sys.stdin or file.isatty() or not file.seekable():
        raise SerializeError("the file is a terminal or a pipe.", remedy=_OPEN_INSIDE)
    mode = str(getattr(file, "mode", ""))
    if file.readable() and "a" not in mode:
        return _snapshot(file)
    options = {"encoding": file.encoding, "errors": file.errors}
    options["buffering"] = 1 if file.line_buffering else -1  # type: ignore[assignment]
    return log_file, (_log_path(file), "a+" if file.readable() else "a", options)


def _binary_reduce(session: Session, file: Any) -> Reduction:
    if file.closed or "a" not in file.mode:
        return NotImplemented
    mode = "a+b" if file.readable() else "ab"
    return log_file, (_log_path(file), mode, {"buffering": 0 if type(file) is io.FileIO else -1})


def _log_path(file: Any) -> str:
    """The path of a file that is being added to, which holds all that was written so far."""
    file.flush()
    try:
        path = os.path.abspath(os.fsdecode(file.name))
        is_there = os.path.samestat(os.stat(path), os.fstat(file.fileno()))
    except (AttributeError, OSError, TypeError):
        is_there = False
    if not is_there:
        raise SerializeError("the file is open, but no path leads to it.", remedy=_OPEN_INSIDE)
    if "a" not in file.mode and file.tell() != os.path.getsize(path) and os.path.isfile(path):
        raise SerializeError("the file is being written in its middle.", remedy=_OPEN_INSIDE)
    return path


def _snapshot(file: io.TextIOWrapper) -> Reduction:
    """A StringIO with the file's text, at its position."""
    try:
        position = file.tell()
    except OSError as error:
        message = f"the file's position is unknown: {error}."
        raise SerializeError(message, remedy=_OPEN_INSIDE) from None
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


def _handler_reduce(session: Session, handler: Any) -> Reduction:
    state = {key: value for key, value in vars(handler).items() if key != "lock"}
    if isinstance(handler, sys.modules["logging"].FileHandler):
        handler.flush()
        # It opens its file by itself when it next has something to write.
        state.update(stream=None, mode="a")
        state.pop("_builtin_open", None)
    return log_handler, (type(handler),), state, None, None, set_attributes
