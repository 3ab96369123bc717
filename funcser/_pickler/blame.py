"""After a save has failed or has doubts, find where the culprit sits and say what to do."""

from __future__ import annotations

import re
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from traceback import walk_tb
from typing import Any

from .._errors import FidelityWarning, SerializeError, StrictSaveError
from .._kinds.steps import Step
from .._policy.engine import describe
from .._python.frames import Tolerate, raise_if_interruption, user_stacklevel
from .depth import EndlessError
from .session import Session
from .walk import Visit, root_label, walk

_RUNNING = "Keep the text from traceback.format_exc() instead."
_REOPEN = "Keep the path instead, and open the file where it is used."
_LIST = "Loop over list(...) of it instead."
# By the top-level module and name of a class or one of its bases: what it does, and a remedy.
_KNOWN = {
    "builtins.frame": ("is part of a running call", _RUNNING),
    "builtins.traceback": ("holds running calls", _RUNNING),
    "builtins.PyCapsule": ("holds an address in this process", ""),
    "socket.socket": ("holds an open socket", ""),
    "ssl.SSLContext": ("holds keys and settings inside OpenSSL", ""),
    "sqlite3.Connection": ("holds an open database handle", ""),
    "sqlite3.Cursor": ("holds an open database handle", ""),
    "io._IOBase": ("holds an open file", _REOPEN),
    "mmap.mmap": ("holds a mapped file", _REOPEN),
    "thread._ThreadHandle": ("belongs to a thread of this process", ""),
    "queue.SimpleQueue": ("connects threads of this process", ""),
    "asyncio.Future": ("belongs to an event loop", "Save its result instead."),
    "select.epoll": ("holds an open file descriptor", ""),
    "ctypes._Pointer": ("holds an address in this process", ""),
    "posix.ScandirIterator": ("holds an open folder", _LIST),
    "posix.DirEntry": ("belongs to a folder's listing", "Keep its path instead."),
    "sre.SRE_Scanner": ("is a search in progress, as re.finditer makes", _LIST),
    "decimal.ContextManager": (
        "has changed this thread's decimal context",
        "Yield outside the `with`, or compute with the methods of a decimal.Context.",
    ),
    "hashlib.HASH": ("holds a digest in progress", "Save its hexdigest() instead."),
}
_HOOKS = (
    *("__reduce_ex__", "__reduce__", "__getstate__", "__getnewargs__", "__getnewargs_ex__"),
    *("__getattr__", "__getattribute__", "__iter__", "items"),
)


def as_refusal(visit: Visit) -> SerializeError:
    """The error of a visit, as our own, with its path."""
    error, obj = visit.error, visit.obj
    assert error is not None
    if isinstance(error, SerializeError):
        error.path = visit.path
        error.reasons = error.reasons or visit.refusals
        error.remedy = error.remedy or _by_name(visit)
        return error
    what, remedy = diagnosis(obj, error)
    refusal = SerializeError(
        f"{describe(obj)} {what} ({summary(error)}).",
        path=visit.path,
        reasons=visit.refusals,
        remedy=remedy or _by_name(visit),
    )
    refusal.__cause__ = error
    return refusal


def diagnosis(obj: object, error: Exception) -> tuple[str, str]:
    for base in type(obj).__mro__:
        top = str(base.__module__).partition(".")[0].lstrip("_")
        if known := _KNOWN.get(f"{top}.{base.__name__}"):
            return known
    if type(obj).__module__ == "itertools":
        return "hides its position from Python 3.14 on", _LIST
    for frame, _ in walk_tb(error.__traceback__):
        if frame.f_code.co_name in _HOOKS:
            return f"failed in its {frame.f_code.co_name}", ""
    return "cannot be pickled", ""


def summary(error: BaseException) -> str:
    try:
        return f"{type(error).__name__}: {error}"
    except Exception as error:
        raise_if_interruption(error)
        return type(error).__name__


def _by_name(visit: Visit) -> str:
    named = visit
    while not named.label and named.parent is not None:
        named = named.parent
    found = re.fullmatch(r"(?:\.|(?:closure|global|default|local) '|\[')(\w+)'?\]?", named.label)
    name = found[1] if found and named is visit and found[1].isidentifier() else "obj"
    if named.label.startswith(("closure", "global", "default")):
        other = "make it inside the function"
    elif named.label.startswith("local"):
        other = "let go of it before the generator pauses"
    elif named.label.startswith("."):
        other = "leave it out in its owner's __getstate__"
    else:
        other = "make it again after loading"
    return f'Save it by name with funcser.register("{name}", {name}), or {other}.'


def _visits(session: Session, roots: Iterable[tuple[str, object]]) -> Iterator[Visit]:
    for name, root in list(roots) or [("", session.root)]:
        for visit in walk(root, session):
            if name and visit.parent is None:
                visit.label = name
            yield visit


def refusal_for(
    error: Exception, session: Session, roots: Iterable[tuple[str, object]] = ()
) -> SerializeError:
    """For the calls that raise only our errors. A path starts with the name of one of `roots`."""
    for visit in _visits(session, roots):
        # The walk gives up on a long chain sooner than the writer, which may have got past it.
        is_doubtful = isinstance(visit.error, EndlessError) and not isinstance(error, EndlessError)
        if visit.error is not None and not is_doubtful:
            return as_refusal(visit)
    refusal = unplaced(error, session.root)
    if type(session.root) is Step:
        refusal.path = "the checkpoint"
    return refusal


def _paths(wanted: set[int], visits: Iterable[Visit]) -> dict[int, str]:
    paths = {}
    for visit in visits if wanted else ():
        if id(visit.obj) in wanted:
            paths[id(visit.obj)] = visit.path
            wanted.remove(id(visit.obj))
            if not wanted:
                break
    return paths


def target_refusals(session: Session, visits: Iterable[Visit]) -> list[tuple[Any, SerializeError]]:
    """Each object that the policy's target could not run, and an error with its path."""
    if session.policy.target is None:
        return []
    from .readers import judge

    found = judge(session, int(session.policy.target.partition(".")[2]))
    paths = _paths({id(obj) for obj, _ in found}, visits)
    for obj, error in found:
        error.path = paths.get(id(obj)) or root_label(session.root if obj is None else obj)
    return found


def warnings_of(session: Session, visits: Iterable[Visit]) -> list[FidelityWarning]:
    """One for each cause and place. The same cause in the items of one container counts once."""
    paths = _paths({key for key, _ in session.doubts}, visits)
    found: dict[tuple[str, str], FidelityWarning] = {}
    for (key, cause), (obj, remedy) in session.doubts.items():
        path = paths.get(key, type(obj).__name__)
        warning = FidelityWarning(cause, path=path, remedy=remedy)
        found.setdefault((re.sub(r"\[\d+]", "[]", path), cause), warning)
    return list(found.values())


def as_strict(warning: FidelityWarning) -> SerializeError:
    return StrictSaveError(warning.cause, path=warning.path, remedy=warning.remedy)


def give_warnings(session: Session, roots: Iterable[tuple[str, object]] = ()) -> None:
    roots = list(roots)
    for _, refusal in target_refusals(session, _visits(session, roots)):
        raise refusal
    for warning in warnings_of(session, _visits(session, roots)):
        if session.policy.strict:
            raise as_strict(warning)
        warnings.warn(warning, stacklevel=user_stacklevel())


def unplaced(error: Exception, root: object) -> SerializeError:
    """An error that the walk did not meet again, such as one from another thread's changes."""
    if not isinstance(error, SerializeError):
        cause, error = error, SerializeError(summary(error))
        error.__cause__ = cause
    error.path = error.path or type(root).__name__
    return error


def attach_path(error: Any, session: Session, skip: Callable[[Any], bool] | None) -> None:
    """For the pickle-compatible layer, where an error keeps its type."""
    visit = None
    with Tolerate():  # A hook that fails now must not hide the first error.
        failed = (each for each in walk(session.root, session, skip) if each.error is not None)
        visit = next((each for each in failed if _is_same(each.error, error)), None)
    if visit is None:
        if isinstance(error, SerializeError):
            unplaced(error, session.root)
        return
    refusal = as_refusal(visit)
    # An error may refuse new attributes, and ImportError has a `path` of its own.
    with suppress(AttributeError):
        if isinstance(error, SerializeError):
            error.remedy, error.reasons = refusal.remedy, refusal.reasons
        else:
            error.__notes__ = [*getattr(error, "__notes__", ()), str(refusal)]
        if not isinstance(error, ImportError):
            error.path = refusal.path


def _is_same(found: Any, error: Any) -> bool:
    if type(found) is not type(error):
        return False
    return isinstance(error, EndlessError) or _words(found) == _words(error)


def _words(error: Any) -> str:
    # Pickle's messages show objects' addresses, and a reducer may make its objects anew.
    return re.sub(r"0x[0-9a-fA-F]+", "", str(getattr(error, "cause", None) or summary(error)))
