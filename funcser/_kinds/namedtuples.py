"""Named tuples by value: the reader's `namedtuple` writes the methods again."""

from __future__ import annotations

import collections
import operator
import typing
from types import FunctionType
from typing import Any

from .classes import drop_generated_doc
from .steps import Step


def adapt_class(cls: Any, attributes: dict[str, Any]) -> None:
    if not issubclass(cls, tuple) or "_fields" not in attributes:
        return
    names = tuple(name for name, value in attributes.items() if _is_generated(name, value, cls))
    docs = tuple((name, attributes[name].__doc__) for name in names if name in cls._fields)
    # The name that the class had when it was made; only docstrings mention it.
    typename = cls.__name__ if cls.__name__.isidentifier() else "Tuple"
    attributes[".namedtuple"] = typename, cls._fields, names, docs
    if "__new__" in names:
        annotations = vars(cls).get("__annotations__") or attributes.get(".annotations", {})
        attributes[".namedtuple_defaults"] = cls.__new__.__defaults__, annotations
    for name in names:
        del attributes[name]
    subscript = getattr(attributes.get("__class_getitem__"), "__func__", None)
    if getattr(subscript, "__module__", None) == "typing":
        # A generic one has a private function of typing, which stands for Generic's own.
        generic = Step(vars, (typing.Generic,))
        attributes["__class_getitem__"] = Step(operator.getitem, (generic, "__class_getitem__"))


def _is_generated(name: str, value: Any, cls: Any) -> bool:
    if type(value).__name__ == "_tuplegetter":
        return name in cls._fields
    function = getattr(value, "__func__", value)
    if type(function) is not FunctionType or function.__name__ not in (name, "_replace"):
        return False
    space = function.__globals__
    return space is vars(collections) or str(space.get("__name__")).startswith("namedtuple_")


def adapt_shape(cls: type, entries: dict[str, Any]) -> None:
    if ".namedtuple" not in entries:
        return
    drop_generated_doc(cls, entries)
    _, fields, _, docs = entries[".namedtuple"]
    entries[".namedtuple"] = fields, docs
    if ".namedtuple_defaults" in entries:
        entries[".namedtuple_defaults"] = entries[".namedtuple_defaults"][0] or None
    entries.pop("__orig_bases__", None)
    if type(entries.get("__class_getitem__")) is Step:
        del entries["__class_getitem__"]
