"""The shapes of type hints, whose insides change with nearly every Python."""

from __future__ import annotations

import types
import typing
from typing import Any

from .._reducers.hints import imported_plan, is_variable, variable_options
from .definitions import table
from .graph import Shape
from .shapes import Describer, named, planned

_HOMES = ("typing", "typing_extensions", "types", "annotationlib", "collections.abc")


def shape(describer: Describer, hint: Any) -> Shape | None:
    kind = type(hint)
    if kind.__module__ not in _HOMES:
        return None
    if kind.__name__ == "ForwardRef":
        return Shape("forward", (hint.__forward_arg__,))
    if is_variable(hint) or kind.__name__ in ("NewType", "TypeAliasType"):
        plan = imported_plan(describer.session, hint)
        return planned(plan) if plan else _declared(hint)
    origin = typing.get_origin(hint)
    if origin is None or kind.__name__.startswith("ParamSpec"):
        return None
    if not hasattr(hint, "__args__"):
        return named("typing", hint._name)
    arguments = [_argument(each) for each in hint.__args__]
    # Typing's cache takes these for equal in any order, and hands out the first that it made.
    if origin is typing.Union or origin is types.UnionType:
        return Shape("union", arguments, ordered=False)
    if origin is typing.Literal:
        return Shape("literal", list(hint.__args__), ordered=False)
    if origin is typing.Annotated:
        return Shape("annotated", (hint.__origin__, *hint.__metadata__))
    if origin is tuple and hint.__args__ == ((),):  # How 3.10 spells tuple[()].
        arguments = []
    is_builtin = isinstance(hint, types.GenericAlias)
    is_starred = is_builtin and getattr(hint, "__unpacked__", False)
    return Shape("alias", (origin, is_builtin, is_starred, *arguments))


def _argument(argument: Any) -> Any:
    if type(argument) is str:
        return Shape("forward", (argument,))
    return type(None) if argument is None else argument


def _declared(hint: Any) -> Shape:
    kind = type(hint).__name__
    if kind == "NewType":
        inside: Any = hint.__supertype__
    elif kind == "TypeAliasType":
        inside = hint.__type_params__, hint.__value__
    else:
        options = variable_options(hint)
        if options.get("bound") is type(None):  # What some Pythons make of no bound.
            del options["bound"]
        inside = table(options)
    return Shape(kind, (hint.__name__, inside), mutable=True)
