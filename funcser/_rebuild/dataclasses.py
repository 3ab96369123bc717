"""Have this Python's `dataclasses` write a class's methods again, and check stored instances."""

from __future__ import annotations

import copy
import dataclasses
import typing  # noqa: F401 (dataclasses would use it while another thread is still importing it)
from collections.abc import Callable
from types import CellType, FunctionType, MemberDescriptorType
from typing import Any

from .._errors import DeserializeError
from .._python.versions import HAS
from .._wire import wire
from .classes import assign

_PRIVATE: dict[str, Any] = vars(dataclasses)
_OPTIONS = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")
_KEPT = "<equality of another Python>"
_LATER_OPTIONS = {"match_args": True, "kw_only": False, "slots": False, "weakref_slot": False}


@wire
def field(kind: str, attributes: dict[str, Any]) -> Any:
    """`attributes` lacks what was MISSING, and may have some that this Python does not know."""
    made: Any = dataclasses.field()
    made._field_type = _PRIVATE.get(kind)
    for name, value in attributes.items():
        if name in type(made).__slots__:
            setattr(made, name, value)
    return made


def make_methods(cls: type, trait: tuple[Any, ...]) -> None:
    """All but `__init__`. They need only the fields' names, so they come before any data."""
    stored_options, names, specs = trait
    options = {**_LATER_OPTIONS, **dict(stored_options)}
    params = object.__new__(_PRIVATE["_DataclassParams"])
    for name in type(params).__slots__:
        setattr(params, name, options.get(name))
    assign(cls, "__dataclass_params__", params)
    fields = {
        name: dataclasses.field(repr=shown, hash=hashed, compare=compared)
        for name, shown, hashed, compared in specs
    }
    wanted = {name: options[name] for name in _OPTIONS} | {"init": False}
    model = _model(cls, fields, dict.fromkeys(fields, object), {}, wanted)
    for name in names:
        assign(cls, name, _adopted(vars(model)[name], model, cls))
    if "__replace__" in vars(model) and "__replace__" not in vars(cls):
        assign(cls, "__replace__", vars(model)["__replace__"])
    if "__eq__" in names and "by_field" in options:
        keep_equality(cls, options["by_field"], [spec[0] for spec in specs if spec[3]])


def keep_equality(cls: type, by_field: bool, names: list[str]) -> None:
    """Before 3.13 a dataclass compares tuples, to which an object is always equal to itself."""
    if by_field == HAS["dataclasses compare by field"]:
        return
    if by_field:
        test = " and ".join(f"self.{name} == other.{name}" for name in names)
        test = f"self is other or ({test or True})"
    else:
        left, right = ("".join(f"{side}.{name}, " for name in names) for side in ("self", "other"))
        test = f"({left}) == ({right})"
    space: dict[str, Any] = {"__name__": cls.__module__, _KEPT: True}
    answer = f"({test}) if other.__class__ is self.__class__ else NotImplemented"
    exec(f"def __eq__(self, other): return {answer}", space)
    space["__eq__"].__qualname__ = f"{cls.__qualname__}.__eq__"
    assign(cls, "__eq__", space.pop("__eq__"))


def is_kept_equality(method: Any) -> bool:
    return type(method) is FunctionType and _KEPT in method.__globals__


def make_init(cls: Any, trait: tuple[dict[str, Any], bool]) -> None:
    fields, has_post_init = trait
    kinds = {"_FIELD": object, "_FIELD_INITVAR": dataclasses.InitVar}
    real = {name: each for name, each in fields.items() if each._field_type.name in kinds}
    annotations = {name: kinds[each._field_type.name] for name, each in real.items()}
    extra = {"__post_init__": None} if has_post_init else {}
    options = {"frozen": cls.__dataclass_params__.frozen, "repr": False, "eq": False}
    # A slot has no class attribute to fall back on, so `__init__` must set even a default.
    options["slots"] = any(type(getattr(cls, k, None)) is MemberDescriptorType for k in real)
    model = _model(cls, {k: _boxed(v) for k, v in real.items()}, annotations, extra, options)
    init = _adopted(vars(model)["__init__"], model, cls)
    init.__defaults__ = init.__defaults__ and tuple(map(_unboxed, init.__defaults__))
    for name, value in (init.__kwdefaults__ or {}).items():
        init.__kwdefaults__[name] = _unboxed(value)
    for cell in init.__closure__ or ():
        cell.cell_contents = _unboxed(cell.cell_contents)
    init.__annotations__ = {k: v.type for k, v in real.items() if v.init} | {"return": None}
    assign(cls, "__init__", init)


class _Box:
    """Holds a default while `__init__` is written: from 3.11, it would have to be hashable."""

    def __init__(self, value: object) -> None:
        self.value = value


def _boxed(original: Any) -> Any:
    made = copy.copy(original)
    if made.default is not dataclasses.MISSING:
        made.default = _Box(made.default)
    return made


def _unboxed(value: object) -> object:
    return value.value if type(value) is _Box else value


def _model(
    cls: type,
    fields: dict[str, Any],
    annotations: dict[str, Any],
    extra: dict[str, Any],
    options: dict[str, Any],
) -> type:
    """A throwaway dataclass, so that no hook of the real one's bases runs."""
    # With a docstring, the decorator spends no time on inventing one.
    space = {"__annotations__": annotations, "__module__": "builtins", "__doc__": "."}
    model = type(cls.__name__, (), {**space, **fields, **extra, "__qualname__": cls.__qualname__})
    return dataclasses.dataclass(**options)(model)


def _adopted(method: Any, model: type, cls: type) -> Any:
    if type(method) is FunctionType:
        method.__module__ = cls.__module__
        for cell in method.__closure__ or ():
            if cell != CellType() and cell.cell_contents is model:
                cell.cell_contents = cls
    return method


@wire
def layout(cls: Any, stored: tuple[str, ...]) -> Callable[..., Any]:
    """What makes an empty instance, of a dataclass that had the `stored` fields when saved."""
    gained = _gained_fields(cls, stored)

    def new(*arguments: Any) -> Any:
        made = cls.__new__(cls, *arguments)
        for each in gained:
            is_made = each.default is dataclasses.MISSING
            object.__setattr__(made, each.name, each.default_factory() if is_made else each.default)
        return made

    return new


def _gained_fields(cls: Any, stored: tuple[str, ...]) -> list[Any]:
    migrates = getattr(getattr(cls, "__setstate__", None), "__module__", None)
    if not dataclasses.is_dataclass(cls) or migrates not in (None, "dataclasses"):
        return []
    fields = {each.name: each for each in dataclasses.fields(cls)}
    gained = [each for name, each in fields.items() if name not in stored]
    problems = [f"has lost the field {name!r}" for name in stored if name not in fields]
    problems += [
        f"has gained the required field {each.name!r}"
        for each in gained
        if each.default is dataclasses.MISSING and each.default_factory is dataclasses.MISSING
    ]
    if problems:
        name = f"{cls.__module__}.{getattr(cls, '__qualname__', cls)}"
        raise DeserializeError(
            f"since this instance was saved, dataclass {name} {' and '.join(problems)}.\n"
            "  Give the class a __setstate__ that converts the old state."
        )
    return gained
