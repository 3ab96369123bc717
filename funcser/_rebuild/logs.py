"""Open a log again, to add to it. Nothing here can truncate a file."""

from __future__ import annotations

from .._errors import DeserializeError
from .._types import Any
from .._wire import wire


@wire
def log_file(path: str, mode: str, options: dict[str, Any]) -> Any:
    if not mode.startswith("a"):
        raise DeserializeError(f"a log is opened for appending, not with mode {mode!r}")
    try:
        return open(path, mode, **options)
    except OSError as error:
        raise DeserializeError(f"cannot open the log file {path} again: {error}") from error


@wire
def log_handler(cls: Any) -> Any:
    import logging

    made = cls.__new__(cls)
    logging.Handler.__init__(made)
    if isinstance(made, logging.FileHandler):
        vars(made)["_builtin_open"] = open
    return made
