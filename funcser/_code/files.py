"""What the rest of a function's file says of it. Most files are cleared without being parsed."""

from __future__ import annotations

import sys
from functools import lru_cache
from types import FunctionType

from .._types import Any
from .texts import texts_for

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._python.changes import Doubt
    from .choices import Choices
    from .locate import Text

_VERSION_WORDS = ("version_info", "hexversion", "python_version", "compat.", ".PY")
_VERSION = sys.version_info[:2]


def chosen_by_version(function: FunctionType) -> list[Doubt]:
    """Each choice of its module that `function` rests on, and another Python would not make."""
    code, space = function.__code__, function.__globals__
    is_installed = (
        "-packages" in code.co_filename or space.get("__name__") in sys.stdlib_module_names
    )
    if is_installed and "<locals>" in function.__qualname__:
        return []  # A library's closure, whose globals are the reader's own.
    text = next(texts_for(code, space), None)
    choices = None if text is None or text.origin else choices_in(text, space)
    return choices.doubts_about(code) if choices else []


def choices_in(text: Text, space: dict[str, Any]) -> Choices | None:
    known = _known(text)
    if not known:
        whole = "\n".join(text.lines)
        known["tests"] = any(word in whole for word in _VERSION_WORDS) or any(
            may_be_flag(value) and f"{name} =" not in whole and str(name) in whole
            for name, value in list(space.items())
        )
    if not known["tests"]:
        return None
    from .choices import Choices, top_level

    if "tree" not in known:
        known["tree"] = top_level(text)
    return Choices(known, space)


@lru_cache(maxsize=16)
def _known(text: Text) -> dict[Any, Any]:
    """Where facts about one text are kept."""
    return {}


def may_be_flag(value: Any) -> bool:
    if type(value) is tuple and len(value) > 1:
        return type(value[0]) is type(value[1]) is int and value[:2] == _VERSION
    return type(value) is bool
