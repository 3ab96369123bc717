"""Read annotations without changing their owner. From 3.14 they are evaluated on demand."""

from __future__ import annotations

from .._types import Any
from . import referents
from .frames import raise_if_interruption
from .versions import HAS

LAZY = HAS["lazy annotations"]
CLASS_KEYS = ("__annotations__", "__annotations_cache__", "__annotate_func__", "__annotate__")


def already_evaluated(function: Any) -> dict[str, Any] | None:
    """The annotations of a lazy function, if someone has read them, and perhaps edited them."""
    own = (function.__globals__, function.__builtins__, function.__kwdefaults__, vars(function))
    for part in referents(function):
        if type(part) is dict and not any(part is each for each in own):
            return part
    return None


def of_lazy_function(function: Any) -> tuple[dict[str, Any], dict[str, str] | None]:
    """The annotations' values, and the text of them all if some have no value."""
    known = (
        function.__annotations__ if function.__annotate__ is None else already_evaluated(function)
    )
    return _evaluate(function.__annotate__, function) if known is None else (known, None)


def of_class(cls: type) -> tuple[dict[str, Any], dict[str, str] | None]:
    own = vars(cls)
    for key in CLASS_KEYS[:2]:
        if type(own.get(key)) is dict:
            return own[key], None
        if isinstance(own.get(key), dict):
            return dict(own[key]), None
    annotate = own.get("__annotate_func__") or own.get("__annotate__")
    return _evaluate(annotate, cls) if LAZY and callable(annotate) else ({}, None)


def of_annotate(annotate: Any) -> tuple[dict[str, str], dict[str, Any]]:
    """The text of all that an `__annotate__` function gives, and those values that exist."""
    values, text = _evaluate(annotate, None)
    return text or __import__("annotationlib").annotations_to_string(values), values


def _evaluate(annotate: Any, owner: object) -> tuple[dict[str, Any], dict[str, str] | None]:
    try:
        return annotate(1), None
    except RecursionError:
        raise
    except Exception as error:
        raise_if_interruption(error)
        library: Any = __import__("annotationlib")
    text = library.call_annotate_function(annotate, library.Format.STRING, owner=owner)
    try:
        values = library.call_annotate_function(annotate, library.Format.FORWARDREF, owner=owner)
    except Exception as error:
        raise_if_interruption(error)
        values = {}
    return {name: value for name, value in values.items() if "ForwardRef(" not in repr(value)}, text
