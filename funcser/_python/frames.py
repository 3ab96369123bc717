"""Questions about the calls in progress, where a protocol passes no argument that would tell.

Each has a harmless answer for when the frame that it looks for is not there.
"""

from __future__ import annotations

import sys
from collections.abc import Callable, Container, Iterator
from types import FrameType

from .._types import Any


def _callers(depth: int = 1) -> Iterator[FrameType]:
    """Frames outwards, from the one `depth` calls above the function that asked this module."""
    try:
        return _outwards(sys._getframe(depth + 2))
    except (AttributeError, ValueError):
        return iter(())


def _outwards(frame: FrameType | None) -> Iterator[FrameType]:
    while frame is not None:
        yield frame
        frame = frame.f_back


def caller_globals() -> dict[str, Any]:
    for frame in _callers():
        return frame.f_globals
    return {}


def importing_file() -> str | None:
    """The file whose import statement is running the module that called the asker."""
    names = (frame.f_code.co_filename for frame in _callers(2))
    return next((name for name in names if not name.startswith("<frozen importlib")), None)


def running_scripts() -> list[dict[str, Any]]:
    """The globals of each module or script whose top level is running."""
    return [frame.f_globals for frame in _callers() if frame.f_code.co_name == "<module>"]


def script_calls() -> list[FrameType]:
    """The calls in progress of the running script's own code."""
    return [frame for frame in _callers() if frame.f_globals.get("__name__") == "__main__"]


def calls_in(is_wanted: Callable[[str], bool]) -> list[FrameType]:
    """The calls in progress in the wanted modules, innermost first, but for our own."""
    named = [(frame, str(frame.f_globals.get("__name__"))) for frame in _callers()]
    return [frame for frame, name in named if not name.startswith("funcser.") and is_wanted(name)]


def variables_holding(obj: object, frames: list[FrameType]) -> list[str]:
    """The names of the variables of these calls that hold `obj`."""
    found = []
    for frame in frames:
        variables = frame.f_locals
        found += [name for name, value in variables.items() if value is obj]
        # Before 3.13 the frame keeps this copy, and with it what the call goes on to drop.
        is_copy = frame.f_code.co_flags & 1 and type(variables) is dict
        is_written_back = frame.f_trace or sys.getprofile()
        if is_copy and not is_written_back and sys.getrefcount(variables) == 3:
            variables.clear()
    return found


def user_stacklevel() -> int:
    """The `stacklevel` at which the asker's warning points at the nearest code that is not ours."""
    level = 2
    for frame in _callers():
        if not str(frame.f_globals.get("__name__")).startswith("funcser."):
            break
        level += 1
    return level


def user_code() -> object:
    """The code of the nearest call that is not ours."""
    for frame in _callers():
        if not str(frame.f_globals.get("__name__")).startswith("funcser."):
            return frame.f_code
    return None


def library_calls(modules: Container[str], depth: int = 1) -> list[FrameType]:
    """The unbroken run of calls inside `modules` that led to the asker, innermost first."""
    found = []
    for frame in _callers(depth):
        if frame.f_globals.get("__name__") not in modules:
            break
        found.append(frame)
    return found


def is_asked_for_signature(depth: int) -> bool:
    return any("signature" in each.f_code.co_name for each in library_calls(["inspect"], depth + 1))


def hint_evaluation() -> tuple[str, dict[str, Any]] | None:
    """The name and arguments of the library call that is about to evaluate annotations, if any."""
    for frame in library_calls(
        ("typing", "typing_extensions", "inspect", "annotationlib", "msgspec._utils"), 2
    ):
        name, given = frame.f_code.co_name, frame.f_locals
        if name == "get_class_annotations":
            return "get_type_hints", {}
        if name == "get_type_hints" or (name == "get_annotations" and given.get("eval_str")):
            return name, given
    return None


def is_stack_deeper_than(depth: int) -> bool:
    try:
        sys._getframe(depth)
    except (AttributeError, ValueError):
        return False
    return True


def raise_if_interruption(error: BaseException) -> None:
    """For code that takes an error as an answer about an object. Some errors are no such answer.

    A signal handler's, such as a job's time limit, can surface anywhere. It is known by a call
    that was given a signal's number and then the frame that it interrupted.
    """
    if isinstance(error, MemoryError):
        raise error
    link = error.__traceback__
    outer: set[int] = set()
    while link is not None:
        frame = link.tb_frame
        given = [*frame.f_locals.values()] if outer and frame.f_code.co_name != "<module>" else []
        given += [item for each in given if type(each) is tuple and len(each) < 8 for item in each]
        for number, interrupted in zip(given, given[1:], strict=False):
            if type(number) is int and id(interrupted) in outer:
                raise error
        outer.add(id(frame))
        link = link.tb_next


def is_race(error: BaseException) -> bool:
    """Whether another thread added to a dict as our own code went through it.

    Python itself does that to a class, once, at the first copy or pickle of an instance.
    """
    link = error.__traceback__
    while link is not None and link.tb_next is not None:
        link = link.tb_next
    is_ours = link is not None and link.tb_frame.f_globals.get("__name__", "")[:9] == "funcser._"
    return is_ours and type(error) is RuntimeError and "changed size during" in str(error)


class Tolerate:
    """Like `suppress(Exception)`, but an interruption goes on to the caller."""

    def __enter__(self) -> None:
        return None

    def __exit__(self, cls: object, error: BaseException | None, traceback: object) -> bool:
        if not isinstance(error, Exception):
            return False
        raise_if_interruption(error)
        return True
