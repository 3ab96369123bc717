"""Open files and logging handlers. A log is opened again; a text being read is copied."""

from __future__ import annotations

import io
import os
import stat
import sys

from .._errors import SerializeError
from .._python.frames import Tolerate, raise_if_interruption
from .._rebuild.logs import log_file, log_handler
from .._rebuild.names import lookup
from .._rebuild.steps import last, set_attributes
from .._types import Any
from .instances import InstanceKind, copy_instance
from .kind import Copier, Copy, InGenerators, Kind, Reduce, Reduction, Session, share
from .lookup import families
from .savers import Saver
from .steps import Step

_STREAMS = ("stdout", "stderr", "__stdout__", "__stderr__")
_MOST_COPIED = 64 << 20
_OPEN_INSIDE = "Keep the path instead, and open the file where it is used."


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
    if not file.closed and getattr(file, "mode", "") == "rb" and InGenerators in session.memory:
        return _binary_snapshot(file)
    if file.closed or "a" not in str(getattr(file, "mode", "")):
        return NotImplemented
    mode = "a+b" if file.readable() else "ab"
    return log_file, (_log_path(file), mode, {"buffering": 0 if type(file) is io.FileIO else -1})


def _log_path(file: Any) -> str:
    """The path of a file that is being added to, which holds all that was written so far."""
    file.flush()
    try:
        path = os.path.abspath(os.fsdecode(file.name))
        is_there = os.path.samestat(os.stat(path), os.fstat(file.fileno()))
    except (AttributeError, OSError, TypeError) as error:
        raise_if_interruption(error)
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
    except OSError:
        position = _position_in_loop(file)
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


def _binary_snapshot(file: Any) -> Reduction:
    """A BytesIO with the file's bytes, at its position. A device or a pipe is refused."""
    raw = getattr(file, "raw", file)
    if type(raw) is not io.FileIO or not stat.S_ISREG((status := os.fstat(raw.fileno())).st_mode):
        return NotImplemented
    if status.st_size > _MOST_COPIED:
        raise SerializeError(
            f"the file is over {_MOST_COPIED >> 20} MiB, and would be copied whole.",
            remedy="Keep its path and an offset, and open it between pauses.",
        )
    position = file.tell()
    try:
        file.seek(0)
        return io.BytesIO, (), (file.read(), position, {"name": file.name, "mode": "rb"})
    finally:
        file.seek(position)


def _position_in_loop(file: Any) -> Any:
    """A file refuses `tell` while a loop reads its lines, so count what is left, and go back."""
    ahead = file.buffer.tell()
    try:  # First, since an error in the middle would lose the place.
        file.buffer.seek(0)
        file.buffer.read().decode(file.encoding, file.errors or "strict")
    except UnicodeError as error:
        raise SerializeError(f"the file cannot be read: {error}.", remedy=_OPEN_INSIDE) from None
    finally:
        file.buffer.seek(ahead)
    unread = len(file.read())
    file.seek(0)
    done = len(file.read()) - unread
    file.seek(0)
    file.read(done)
    return file.tell()


def _is_left_over(session: Session, file: Any) -> bool:
    """After `with open(path) as file:`, a generator still holds the file, closed."""
    is_standard = str(type(file).__module__).partition(".")[0] in sys.stdlib_module_names
    return InGenerators in session.memory and is_standard and getattr(file, "closed", 0) is True


def _closed_reduce(file: Any) -> Reduction:
    cls = io.StringIO if isinstance(file, io.TextIOBase) else io.BytesIO
    labels = {}
    for name in ("name", "mode"):
        with Tolerate():
            labels[name] = getattr(file, name)
    steps = [Step(set_attributes, (file, labels)), Step(cls.close, (file,))]
    return cls, (), steps, None, None, last


def _handler_reduce(session: Session, handler: Any) -> Reduction:
    state = {key: value for key, value in vars(handler).items() if key != "lock"}
    if isinstance(handler, sys.modules["logging"].FileHandler):
        handler.flush()
        # It opens its file by itself when it next has something to write.
        state.update(stream=None, mode="a")
        state.pop("_builtin_open", None)
    return log_handler, (type(handler),), state, None, None, set_attributes


class _FileKind(InstanceKind):
    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        if issubclass(cls, io.TextIOBase) and not is_by_value:
            usual: Reduce = _text_reduce
        elif cls in (io.BufferedReader, io.BufferedWriter, io.FileIO):
            usual = _binary_reduce
        else:
            usual = super().reducer(session, cls, is_by_value)
        return lambda session, file: (
            _closed_reduce(file) if _is_left_over(session, file) else usual(session, file)
        )

    def is_shared(self, copier: Copier, obj: Any) -> bool:
        if _is_left_over(copier.session, obj):
            return True
        is_standard = any(obj is getattr(sys, name) for name in (*_STREAMS, "stdin", "__stdin__"))
        return is_standard and not isinstance(obj, io.StringIO)

    def copier(self, cls: Any) -> Copy:
        return lambda copier, obj: (
            None if self.is_shared(copier, obj) else copy_instance(copier, obj)
        )

    def fits(self, saved: Any, live: Any) -> bool:
        names = [getattr(each, "name", None) for each in (saved, live)]
        old, new = (os.path.abspath(n) if isinstance(n, str | os.PathLike) else n for n in names)
        return type(saved) is type(live) and old == new

    def discard(self, saved: Any) -> None:
        if str(getattr(saved, "mode", "")).startswith("a"):
            saved.close()

    def saver(self, obj: Any) -> Saver | None:
        return _IN_MEMORY if type(obj) in (io.BytesIO, io.StringIO) else None


class _LoggerKind(InstanceKind):
    """A logger pickles itself as its name, so its class is the one that the reader would choose."""

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        usual = super().reducer(session, cls, is_by_value)
        if not is_by_value or cls.__reduce__ is not sys.modules["logging"].Logger.__reduce__:
            return usual

        def reduce(session: Session, logger: Any) -> Reduction:
            if session.is_sent and not session.wants_all_state:
                session.warn(
                    logger,
                    f"the reader's logger {logger.name!r} will not be a {cls.__qualname__}.",
                    "Call logging.setLoggerClass in a module that the reader imports.",
                )
            return usual(session, logger)

        return reduce


def _set_text(stream: Any, state: tuple[Any, int]) -> None:
    stream.seek(0)
    stream.truncate()
    stream.write(state[0])
    stream.seek(state[1])


def _has_default_state(cls: Any) -> bool:
    usual = getattr(object, "__getstate__", None)
    return cls.__reduce__ is object.__reduce__ and getattr(cls, "__getstate__", None) is usual


_IN_MEMORY = Saver("stream", lambda obj: (obj.getvalue(), obj.tell()), _set_text)
_FILE, _HANDLER = _FileKind(), Kind(_handler_reduce, covers=_has_default_state)
_LOGGER = _LoggerKind(copy=share)


def kind_for(cls: type) -> Kind | None:
    if issubclass(cls, io.IOBase):
        return _FILE
    if issubclass(cls, getattr(sys.modules.get("logging"), "Handler", ())):
        return _HANDLER
    if issubclass(cls, getattr(sys.modules.get("logging"), "Logger", ())):
        return _LOGGER
    return families.stdlib.kind_for(cls)  # type: ignore[no-any-return]
