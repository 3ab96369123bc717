"""Say what could not be copied, and where it sits. Nothing here runs unless a copy fails."""

from __future__ import annotations

import copy
import gc
import pickle
from collections import deque
from collections.abc import Iterator
from types import CellType, FunctionType, ModuleType
from typing import Any

from .._errors import SerializeError
from .._kinds.lookup import family_of
from .._kinds.storage import named_attributes
from .._pickler.labels import of_edge
from .._policy.engine import describe
from .._python.frames import Tolerate

_REMEDY = "Leave it alone with share=[obj] or share=[its type], or give its owner a __deepcopy__."
_LONGEST_SEARCH = 30
_NOT_ENTERED = (type, ModuleType, FunctionType)


class CopyError(SerializeError, TypeError, copy.Error):
    """Callers of copy.deepcopy catch the last two."""

    def __init__(self, cause: str, *, path: str = "", remedy: str = _REMEDY) -> None:
        super().__init__(cause, path=path, remedy=remedy, verb="copy")


def also(refusal: CopyError, error: Exception, *more: type) -> SerializeError:
    """`refusal`, as an error that an `except` clause for the type of `error` catches too."""
    try:
        body = {"__module__": __name__, "__reduce__": lambda self: refusal.__reduce__()}
        cls: Any = type("CopyError", (SerializeError, type(error), *more), body)
        native: Any = next(base for base in type(error).__mro__ if base.__module__ == "builtins")
        blend: SerializeError = native.__new__(cls)
        vars(blend).update({**vars(error), **vars(refusal)})
        blend.args = error.args
        for name in ("errno", "strerror", "filename") if isinstance(error, OSError) else ():
            setattr(blend, name, getattr(error, name))
    except Exception:
        return refusal  # Not every exception can be subclassed.
    return blend


class Trail:
    """The objects that were being copied when `error` was raised, innermost first."""

    def __init__(self, error: Exception) -> None:
        self.error = error
        self.objects: list[Any] = []

    @staticmethod
    def extend(trail: Trail | None, error: Exception, objects: list[Any]) -> Trail:
        if trail is None or trail.error is not error:
            trail = Trail(error)
        trail.objects += reversed(objects)
        return trail


def refusal_for(error: Exception, root: object, trail: Trail | None) -> SerializeError:
    from .._pickler.blame import diagnosis, summary

    chain = [root]
    for each in reversed(trail.objects if trail and trail.error is error else ()):
        if each is not chain[-1] and type(each) is not CellType:
            chain.append(each)
    path, culprit = _path(chain), describe(chain[-1])
    if isinstance(error, SerializeError):
        remedy = error.remedy if type(error) is CopyError else _REMEDY
        return CopyError(error.cause.replace("saved", "copied"), path=path, remedy=remedy)
    what = diagnosis(chain[-1], error)[0].replace("pickled", "copied")
    refusal = CopyError(f"{culprit} {what} ({summary(error)}).", path=path)
    is_covered = type(error) in (TypeError, copy.Error, pickle.PicklingError)
    return refusal if is_covered else also(refusal, error)


def _path(chain: list[Any]) -> str:
    from .._pickler.walk import Visit, root_label

    visit = named = Visit(chain[0], root_label(chain[0]), None)
    for position, child in enumerate(chain[1:]):
        # The middle of a long path is not shown.
        if min(position, len(chain) - position) > 4 * _LONGEST_SEARCH:
            visit = named = Visit(child, "..." if visit.label else "", visit)
            continue
        steps = _steps(named.obj, child)
        if steps:
            for step in steps:
                visit = named = Visit(child, step, named)
            continue
        # What a hook made for the occasion has a name only within that state.
        for step in (visit is not named and _steps(visit.obj, child)) or [""]:
            visit = Visit(child, step, visit)
        if visit.label and type(child) not in (list, tuple, dict):
            named = visit
    return visit.path


def _steps(parent: Any, child: Any) -> list[str]:
    """The labels from `parent` to `child`; a hook may have reached through a container."""
    pending: deque[tuple[list[Any], Any]] = deque([([], parent)])
    for _ in range(_LONGEST_SEARCH):
        if not pending:
            break
        steps, holder = pending.popleft()
        with Tolerate():  # The parts of a broken object may be unreadable.
            for label, part in _parts(holder):
                if part is child:
                    return [*steps, label]
                if gc.is_tracked(part) and not issubclass(type(part), _NOT_ENTERED):
                    pending.append(([*steps, label], part))
    return []


def _parts(holder: Any) -> Iterator[tuple[str, Any]]:
    yield from ((f".{name}", part) for name, part in named_attributes(holder).items())
    for edge in family_of(type(holder)).parts(holder):
        if label := of_edge(edge):
            yield label, edge[2]
    for name, hint in holder.__annotations__.items() if type(holder) is FunctionType else ():
        yield f"annotation {name!r}", hint
