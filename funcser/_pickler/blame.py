"""After a save has failed, find where the culprit sits and say what to do about it."""

from __future__ import annotations

import re
from contextlib import suppress
from typing import Any

from .._errors import SerializeError
from .._policy import Policy
from .._strategies.engine import describe
from .depth import EndlessError
from .walk import Visit, walk

_BY_NAME = "Save it by name with funcser.register(name, obj), or make it inside the function."
_STARTED = "Save the function that makes it, or a list of its items."
_KNOWN = {
    "generator": ("is part-way through running", _STARTED),
    "coroutine": ("is part-way through running", "Save the async function instead."),
    "async_generator": ("is part-way through running", _STARTED),
    "frame": ("is part of a running call", "Keep the text from traceback.format_exc() instead."),
    "traceback": ("holds running calls", "Keep the text from traceback.format_exc() instead."),
    "socket": ("holds an open socket", _BY_NAME),
    "SSLSocket": ("holds an open socket", _BY_NAME),
    "Connection": ("holds an open connection", _BY_NAME),
    "Cursor": ("holds an open database handle", _BY_NAME),
    "BufferedReader": ("holds an open file", "Keep the path, and open the file where it is used."),
    "BufferedWriter": ("holds an open file", "Keep the path, and open the file where it is used."),
    "_local": ("holds other values in each thread", _BY_NAME),
}


def as_refusal(visit: Visit) -> SerializeError:
    """The error of a visit, as our own, with its path."""
    error, obj = visit.error, visit.obj
    if isinstance(error, SerializeError):
        error.path = visit.path
        error.remedy = error.remedy or _BY_NAME
        return error
    detail = f"{type(error).__name__}: {error}"
    what, remedy = _KNOWN.get(type(obj).__name__, ("cannot be pickled", _BY_NAME))
    refusal = SerializeError(
        f"{describe(obj)} {what} ({detail}).",
        path=visit.path,
        reasons=visit.refusals,
        remedy=remedy,
    )
    refusal.__cause__ = error
    return refusal


def refusal_for(error: Exception, root: object, policy: Policy) -> SerializeError:
    """For the sealed API, which raises only our errors."""
    for visit in () if isinstance(error, EndlessError) else walk(root, policy):
        if visit.error is not None:
            return as_refusal(visit)
    if not isinstance(error, SerializeError):
        cause, error = error, SerializeError(f"{type(error).__name__}: {error}")
        error.__cause__ = cause
    error.path = error.path or type(root).__name__
    return error


def attach_path(error: Any, root: object, policy: Policy, protocol: int, **hooks: Any) -> None:
    """For the pickle-compatible layer, where an error keeps its type."""
    if isinstance(error, EndlessError):
        error.path = type(root).__name__
        return
    for visit in walk(root, policy, protocol, **hooks):
        if type(visit.error) is type(error) and _words(visit.error) == _words(error):
            refusal = as_refusal(visit)
            # An error may refuse new attributes, and ImportError has a `path` of its own.
            with suppress(AttributeError):
                if isinstance(error, SerializeError):
                    error.remedy = refusal.remedy
                else:
                    error.__notes__ = [*getattr(error, "__notes__", ()), str(refusal)]
                if not isinstance(error, ImportError):
                    error.path = refusal.path
            return


def _words(error: Any) -> str:
    # Pickle's messages show objects' addresses, and a reducer may make its objects anew.
    return re.sub(r"0x[0-9a-fA-F]+", "", str(getattr(error, "cause", error)))
