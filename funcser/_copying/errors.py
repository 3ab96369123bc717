"""Say what could not be copied, and where it sits. Nothing here runs unless a copy fails."""

from __future__ import annotations

import copy
import gc
import pickle
from collections import deque
from collections.abc import Iterable, Iterator
from contextlib import suppress
from traceback import walk_tb
from types import CellType, FrameType, FunctionType, ModuleType
from typing import Any

from .._errors import SerializeError
from .._pickler.depth import EndlessError

_REMEDY = "Leave it alone with share=[obj] or share=[its type], or give its owner a __deepcopy__."
_LONGEST_SEARCH = 30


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
    def extend(trail: Trail | None, error: Exception, tasks: list[Any]) -> Trail:
        """Handlers and tasks call their object `obj`, so their frames hold the path."""
        frames = [getattr(task, "gi_frame", None) for task in tasks]
        for frame, _ in walk_tb(error.__traceback__ and error.__traceback__.tb_next):
            if frame.f_globals.get("__package__") != __package__:
                break
            frames.append(frame)
        if trail is None or trail.error is not error:
            trail = Trail(error)
        trail.objects += reversed(list(_objects(frames)))
        return trail


def _objects(frames: Iterable[FrameType | None]) -> Iterator[Any]:
    for frame in frames:
        if frame is not None and "obj" in (names := frame.f_locals):
            yield names["obj"]


def refusal_for(error: Exception, root: object, trail: Trail | None) -> SerializeError:
    from .._pickler.blame import _KNOWN
    from .._strategies.engine import describe

    chain = [root]
    for each in reversed(trail.objects if trail and trail.error is error else ()):
        if each is not chain[-1] and type(each) is not CellType:
            chain.append(each)
    path, culprit = _path(chain), describe(chain[-1])
    if isinstance(error, EndlessError):
        cause = f"reducing {culprit} keeps leading to new objects."
        return also(CopyError(cause, path=path, remedy=error.remedy), RecursionError(cause))
    if isinstance(error, SerializeError):
        remedy = error.remedy if type(error) is CopyError else _REMEDY
        return CopyError(error.cause.replace("saved", "copied"), path=path, remedy=remedy)
    what = _KNOWN.get(type(chain[-1]).__name__, ("cannot be copied",))[0]
    refusal = CopyError(f"{culprit} {what} ({type(error).__name__}: {error}).", path=path)
    is_covered = type(error) in (TypeError, copy.Error, pickle.PicklingError)
    return refusal if is_covered else also(refusal, error)


def _path(chain: list[Any]) -> str:
    from .._pickler.walk import Visit, _root_label

    visit = Visit(chain[0], _root_label(chain[0]), None)
    for position, child in enumerate(chain[1:]):
        # The middle of a long path is not shown.
        is_shown = min(position, len(chain) - position) <= 2 * _LONGEST_SEARCH
        for label in _labels(visit.obj, child) if is_shown else ["..."]:
            visit = Visit(child, label, visit)
    return visit.path


def _labels(parent: Any, child: Any) -> list[str]:
    """The steps from `parent` to `child`; a hook may have reached through a container."""
    pending: deque[tuple[list[str], Any]] = deque([([], parent)])
    for _ in range(_LONGEST_SEARCH):
        if not pending:
            break
        steps, holder = pending.popleft()
        with suppress(Exception):
            for label, part in _parts(holder):
                if part is child:
                    return [*steps, label]
                if gc.is_tracked(part) and not isinstance(part, type | ModuleType | FunctionType):
                    pending.append(([*steps, label], part))
    return [""]


def _parts(holder: Any) -> Iterator[tuple[str, Any]]:
    from .._pickler.walk import _NATIVE_ATTRIBUTES, _pair_children
    from .._reducers.instances import stored_attributes

    kind = type(holder)
    if kind is FunctionType:
        yield from _function_parts(holder)
    yield from ((f".{name}", part) for name, part in stored_attributes(holder).items())
    if issubclass(kind, dict):
        yield from _pair_children(list(dict.items(holder)))
    elif issubclass(kind, list | tuple | deque):
        yield from ((f"[{position}]", part) for position, part in enumerate(holder))
    elif issubclass(kind, set | frozenset):
        yield from (("item", part) for part in holder)
    elif kind.__name__ == "ndarray" and holder.dtype == object:
        yield from ((f".flat[{position}]", part) for position, part in enumerate(holder.flat))
    yield from (
        (f".{name}", getattr(holder, name)) for name in _NATIVE_ATTRIBUTES if hasattr(kind, name)
    )


def _function_parts(function: FunctionType) -> Iterator[tuple[str, Any]]:
    from .._code.names import globals_read, nested_codes
    from .._pickler.walk import _function_part

    code, space = function.__code__, function.__globals__
    for name, cell in zip(code.co_freevars, function.__closure__ or (), strict=True):
        with suppress(ValueError):
            yield f"closure {name!r}", cell.cell_contents
    yield from _function_part(function, ".__defaults__", function.__defaults__ or ())
    yield from _function_part(function, ".__kwdefaults__", function.__kwdefaults__ or {})
    yield from ((f".{name}", part) for name, part in vars(function).items())
    for name in globals_read(nested_codes(code)):
        if name in space:
            yield f"global {name!r}", space[name]
    yield from _function_part(function, ".__annotations__", function.__annotations__)
