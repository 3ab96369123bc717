"""Rebuild the objects of `typing`, whose constructors and bookkeeping differ by version."""

from __future__ import annotations

import sys
import types
import typing
from contextlib import suppress
from functools import lru_cache
from typing import Any

from .._errors import MissingNameError
from .._python.versions import HAS
from .._wire import wire
from . import identity as identities
from .classes import assign
from .names import lookup

_TYPING: dict[str, Any] = vars(typing)
_TAKES = {"infer_variance": HAS["type parameters"], "default": HAS["type parameter defaults"]}


@wire
def type_variable(
    identifier: bytes, kind: str, name: str, home: str, options: dict[str, Any]
) -> Any:
    return identities.find_or_make(
        identifier, lambda: new_variable(kind, name, home, options), True
    )


def new_variable(kind: str, name: str, home: str, options: dict[str, Any]) -> Any:
    known = {k: v for k, v in options.items() if _TAKES.get(k, True)}
    if kind == "TypeVarTuple" and not HAS["variadic variance"]:
        known = {key: value for key, value in known.items() if key == "default"}
    made = lookup("typing", kind)(name, *known.pop("constraints", ()), **known)
    made.__module__ = home
    for key in options.keys() - known.keys() - {"constraints"}:
        with suppress(AttributeError):
            setattr(made, f"__{key}__", options[key])
    return made


@wire
def type_alias(name: str, home: str, parameters: tuple[Any, ...], value: object) -> Any:
    # An alias takes its module from the globals of its caller.
    make = _alias_type(name)
    scope = {"__name__": home, "make": make, "name": name, "value": value, "params": parameters}
    return eval("make(name, value, type_params=params)", scope)


@wire
def recursive_alias(name: str, home: str, parameters: tuple[Any, ...], box: list[Any]) -> Any:
    """An alias whose value mentions itself. `box` gets the value before anyone asks for it.

    Only the `type` statement is lazy, and it makes its own parameters: these are their models.
    """
    if not HAS["type parameters"]:
        raise MissingNameError(f"the recursive type alias {name} needs Python 3.12 or later")
    stars = {"TypeVar": "", "TypeVarTuple": "*", "ParamSpec": "**"}
    written = []
    for position, (kind, label, options) in enumerate(parameters):
        text, source = stars[kind] + label, f"_options[{position}]"
        if options.get("constraints"):
            limits = range(len(options["constraints"]))
            text += f": ({', '.join(f'{source}[CONSTRAINTS][{i}]' for i in limits)})"
        elif "bound" in options:
            text += f": {source}['bound']"
        if "default" in options and _TAKES["default"]:
            text += f" = {source}['default']"
        written.append(text)
    options_list = [options for *_, options in parameters]
    scope = {"__name__": home, "_box": box, "_options": options_list, "CONSTRAINTS": "constraints"}
    exec(_alias_statement(name, f"[{', '.join(written)}]" if written else ""), scope)
    return scope[name]


@lru_cache(256)
def _alias_statement(name: str, parameters: str) -> types.CodeType:
    return compile(f"type {name}{parameters} = _box[0]", "<string>", "exec", dont_inherit=True)


def _alias_type(name: str) -> Any:
    try:
        return lookup("typing", "TypeAliasType")
    except MissingNameError as error:
        message = f"the type alias {name} needs Python 3.12, or the typing_extensions package"
        raise MissingNameError(message, error.missing) from None


@wire
def forward_reference(text: str, home: str | None, is_class: bool) -> Any:
    return typing.ForwardRef(text, module=home, is_class=is_class)


def finish_protocol(cls: Any, trait: tuple[bool, bool, bool]) -> None:
    """Takes whether typing gave the class its subclass hook, its `__init__`, a runtime check."""
    has_hook, has_init, checkable = trait
    model = types.new_class("Model", (_TYPING["Protocol"],))
    if has_hook:
        hook = vars(model)["__subclasshook__"]
        for cell in getattr(hook, "__closure__", None) or ():
            if cell.cell_contents is model:
                cell.cell_contents = cls
        assign(cls, "__subclasshook__", hook)
    if has_init:
        assign(cls, "__init__", vars(model)["__init__"])
    if cls._is_protocol:
        _TYPING["_ProtocolMeta"].__init__(cls, cls.__name__, cls.__bases__, dict(vars(cls)))
        if checkable:
            typing.runtime_checkable(cls)


def finish_typed_dict(cls: Any, trait: None) -> None:
    """Add the bookkeeping that the writer's Python did not keep."""
    made = types.new_class("Model", (_TYPING["TypedDict"],))
    model = vars(made)
    keys = frozenset(cls.__required_keys__ | cls.__optional_keys__)
    for name in ("__readonly_keys__", "__mutable_keys__", "__closed__", "__extra_items__"):
        if name in model and name not in vars(cls):
            assign(cls, name, keys if name == "__mutable_keys__" else model[name])


def finish_pydantic_generic(cls: Any, trait: None) -> None:
    """Have `Box[int]` give the class that arrived, rather than make a second one."""
    generics: Any = sys.modules.get("pydantic._internal._generics")
    origin, arguments = (cls.__pydantic_generic_metadata__[key] for key in ("origin", "args"))
    # The cache is private to pydantic. Without it, the two classes merely differ.
    with suppress(AttributeError, TypeError):
        key = arguments[0] if len(arguments) == 1 else arguments
        if generics.get_cached_generic_type_early(origin, key) is None:
            generics.set_cached_generic_type(origin, key, cls, origin, arguments)
