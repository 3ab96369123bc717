"""Have this Python's `namedtuple` write a class's methods again."""

from __future__ import annotations

from collections import namedtuple

from .._types import Any
from .classes import assign


def make_methods(cls: type, trait: tuple[str, tuple[str, ...], tuple[str, ...], Any]) -> None:
    typename, fields, names, docs = trait
    # The class must be held: the collector empties the dict of one that nothing refers to.
    made = namedtuple(typename, fields, rename=True)  # type: ignore[misc]
    model = vars(made)
    if "_replace" in names and "__replace__" not in vars(cls):
        names += ("__replace__",)
    for name in names:
        if name in model:
            assign(cls, name, model[name])
    for name, doc in docs:
        model[name].__doc__ = doc


def set_defaults(cls: type, trait: tuple[Any, dict[str, Any]]) -> None:
    cls.__new__.__defaults__, cls.__new__.__annotations__ = trait
