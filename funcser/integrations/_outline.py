"""What a `portable` can tell of its object before loading it, as plain data.

An outline is stored in streams: keys may be added, and never change their meaning.
"""

from __future__ import annotations

import builtins
import inspect
import reprlib
from types import FunctionType, MethodType
from typing import Any

from .._python.frames import Tolerate, raise_if_interruption

LABELS = ("__module__", "__name__", "__qualname__", "__doc__")
COMPARISONS = ("eq", "ne", "lt", "le", "gt", "ge")
ARITHMETIC = (
    *("add", "sub", "mul", "matmul", "truediv", "floordiv", "mod", "divmod", "pow"),
    *("lshift", "rshift", "and", "or", "xor"),
)
OPERATORS = frozenset(
    f"__{name}__"
    for name in (
        *("call", "get", "instancecheck", "subclasscheck", "hash", "str", "format", "bytes"),
        *("len", "iter", "next", "reversed", "contains", "getitem", "setitem", "delitem"),
        *("bool", "int", "float", "complex", "index", "round", "neg", "pos", "abs", "invert"),
        *("enter", "exit", "aenter", "aexit", "aiter", "anext", "await", "fspath"),
        *("array", "getitems"),
        *COMPARISONS,
        *(side + name for name in ARITHMETIC for side in ("", "r", "i")),
    )
)
# Hosts key their caches by callable, which must not load it.
_NOT_FOR_CALLABLES = {f"__{name}__" for name in (*COMPARISONS, "hash", "str", "format")}
_ATOMS = (type(None), bool, int, float, str, bytes)
_SHORT = 200
_EMPTY = inspect.Parameter.empty


def operators_of(obj: object) -> tuple[str, ...]:
    """The special methods that a wrapper must have to stand for `obj`."""
    kind = type(obj)
    if kind is FunctionType:
        return "__call__", "__get__"
    if kind is MethodType:
        return ("__call__",)
    names = {name for base in kind.__mro__[:-1] for name in OPERATORS.intersection(vars(base))}
    names = {name for name in names if getattr(kind, name) is not None}
    return tuple(sorted(names - _NOT_FOR_CALLABLES if "__call__" in names else names))


def labels_of(obj: object) -> dict[str, str | None]:
    labels: dict[str, str | None] = {"__doc__": None}
    for name in LABELS:
        with Tolerate():  # A __getattr__ that reads a dict raises KeyError.
            if type(text := getattr(obj, name)) is str:
                labels[name] = text
    return labels


def outline_of(obj: object, labels: dict[str, Any]) -> dict[str, Any]:
    outline: dict[str, Any] = {"operators": operators_of(obj), "labels": labels}
    is_function = type(obj) in (FunctionType, MethodType)
    names = getattr(obj, "__dict__", ()) if is_function else dir(obj)
    outline["attributes"] = tuple(n for n in names if type(n) is str and n[:2] != "__")
    outline["dynamic"] = hasattr(type(obj), "__getattr__")
    if callable(obj):
        outline["coroutine"] = inspect.iscoroutinefunction(obj)
        outline["signature"] = _plain_signature(obj)
    return outline


def _plain_signature(obj: Any) -> tuple[Any, ...] | None:
    try:
        signature = inspect.signature(obj)
        parameters = tuple(
            (each.name, int(each.kind), _plain(each.default), _plain(each.annotation, True))
            for each in signature.parameters.values()
        )
        return parameters, _plain(signature.return_annotation, True)
    except (
        Exception
    ) as error:  # Some built-ins have none, and from 3.14 this evaluates annotations.
        raise_if_interruption(error)
        return None


def _plain(value: Any, is_annotation: bool = False) -> tuple[str, Any] | None:
    if value is _EMPTY:
        return None
    if _is_atom(value) or (type(value) is tuple and len(value) < 9 and all(map(_is_atom, value))):
        return "value", value
    if type(value) is type and vars(builtins).get(name := value.__name__) is value:
        return "builtin", name
    return "text", inspect.formatannotation(value) if is_annotation else reprlib.repr(value)


def _is_atom(value: Any) -> bool:
    return type(value) in _ATOMS and (type(value) not in (str, bytes) or len(value) < _SHORT)


class _Text(str):
    """Shows a default or an annotation that is still in the payload."""

    __repr__ = str.__str__


def signature_from(plain: tuple[Any, ...]) -> inspect.Signature:
    parameters = [
        inspect.Parameter(name, kind, default=_shown(default), annotation=_shown(annotation))
        for name, kind, default, annotation in plain[0]
    ]
    return inspect.Signature(parameters, return_annotation=_shown(plain[1]))


def _shown(plain: tuple[str, Any] | None) -> Any:
    if plain is None:
        return _EMPTY
    form, value = plain
    if form == "value":
        return value
    return vars(builtins).get(value, _Text(value)) if form == "builtin" else _Text(value)
