"""Rebuild enums with this Python's own bookkeeping, and without running `__new__` again."""

from __future__ import annotations

import enum
import functools
import types
from collections.abc import Mapping
from importlib import import_module

from .._python.versions import HAS
from .._types import Any
from .._wire import wire
from . import identity as identities
from .classes import assign
from .options import current_options
from .steps import set_attributes

_HAS_BOUNDARIES = HAS["enum boundaries"]
_NOT_GENERATED = ("__module__", "__doc__", "__dict__", "__weakref__", "__reduce_ex__")


def native_base(cls: type) -> type:
    """The compiled type, such as int, that gives the instances of `cls` their value."""
    return next(
        base for base in cls.__mro__ if type(vars(base).get("__new__")) is types.BuiltinFunctionType
    )


def generated_for(cls: type) -> Mapping[str, Any]:
    """What this Python's enum module puts in an empty enum of the same kind as `cls`."""
    return _empty_enum(native_base(cls), next(b for b in cls.__mro__ if b.__module__ == "enum"))


@functools.lru_cache(maxsize=32)
def _empty_enum(native: type, standard: type) -> Mapping[str, Any]:
    bases = (standard,) if issubclass(standard, native) else (native, standard)
    empty = types.new_class("Empty", bases)
    return {name: value for name, value in vars(empty).items() if name not in _NOT_GENERATED}


def prepare(cls: Any, trait: tuple[type, str | None]) -> None:
    member_type, boundary = trait
    if "_member_map_" in vars(cls):
        return
    for name, value in generated_for(cls).items():
        if name not in vars(cls) and not _is_overridden(cls, name):
            assign(cls, name, value.copy() if type(value) in (list, dict) else value)
    assign(cls, "_member_type_", member_type)
    if _HAS_BOUNDARIES:
        assign(cls, "_value_repr_", type(cls)._find_data_repr_(cls.__name__, cls.__bases__))
        if boundary is not None:
            assign(cls, "_boundary_", vars(enum)["FlagBoundary"][boundary])


def _is_overridden(cls: type, name: str) -> bool:
    """Whether a base of the user's supplies a method that would otherwise be generated."""
    if name == "__new__" or not (name.startswith("__") or name == "_generate_next_value_"):
        return False
    owner = next((base for base in cls.__mro__[1:] if name in vars(base)), object)
    return owner.__module__ not in ("enum", "builtins") and owner is not native_base(cls)


@wire
def member(cls: Any, name: str, value: object, arguments: tuple[Any, ...]) -> Any:
    """`arguments` are for the `__new__` of the enum's native base."""
    with identities.lock:  # Another thread may be loading the same enum.
        if name not in cls._member_map_:
            made: Any = native_base(cls).__new__(cls, *arguments)
            if native_base(cls) in (list, dict, set):
                native_base(cls).__init__(made, *arguments)  # type: ignore[misc]
            vars(made).update(_value_=value, _name_=name, __objclass__=cls)
            cls._member_map_[name] = made
        return cls._member_map_[name]


def set_members(cls: Any, trait: tuple[dict[str, Any], list[tuple[Any, Any]]]) -> None:
    """Takes the members by name, aliases included, and extra values that mean a member."""
    members, value_aliases = trait
    is_flag = issubclass(cls, enum.Flag)
    cls._member_map_.clear()
    cls._member_names_.clear()
    for name, each in members.items():
        if each._name_ == name:
            vars(each)["_sort_order_"] = len(cls._member_names_)
            if not (_HAS_BOUNDARIES and is_flag) or _is_single_bit(each._value_):
                cls._member_names_.append(name)
        _expose(cls, name, each)
        cls._member_map_[name] = each
        _index(cls, each._value_, each)
    for value, each in value_aliases:
        _index(cls, value, each)
    if is_flag and _HAS_BOUNDARIES:
        _set_masks(cls, [each._value_ for each in members.values()])
    # A payload of the first release has its writer's version only in the manifest.
    if minor := current_options().get("minor"):
        import_module(f"{__package__}.support").as_made_on(minor, cls)


def _expose(cls: Any, name: str, each: Any) -> None:
    """A member named `name` or `value` must not hide that attribute of the other members."""
    hidden = next((vars(base)[name] for base in cls.__mro__[1:] if name in vars(base)), None)
    if name in vars(cls) or not isinstance(hidden, types.DynamicClassAttribute):
        if name not in vars(cls):
            assign(cls, name, each)
    elif _HAS_BOUNDARIES:
        redirect = vars(enum)["property"](hidden.fget, hidden.fset, hidden.fdel)
        redirect.member = each
        redirect.__set_name__(cls, name)
        assign(cls, name, redirect)


def _index(cls: Any, value: object, each: Any) -> None:
    own = vars(cls)
    try:
        if value not in cls._value2member_map_:
            cls._value2member_map_[value] = each
            own.get("_hashable_values_", []).append(value)
    except TypeError:
        own.get("_unhashable_values_", []).append(value)
        own.get("_unhashable_values_map_", {}).setdefault(each._name_, []).append(value)


def _is_single_bit(value: object) -> bool:
    return isinstance(value, int) and value > 0 and value.bit_count() == 1


def _set_masks(cls: Any, values: list[Any]) -> None:
    numbers = [value for value in values if isinstance(value, int)]
    mask = functools.reduce(int.__or__, numbers, 0)
    assign(cls, "_flag_mask_", mask)
    assign(cls, "_singles_mask_", sum(set(filter(_is_single_bit, numbers))))
    assign(cls, "_all_bits_", 2 ** mask.bit_length() - 1)
    singles = [cls._member_map_[name]._value_ for name in cls._member_names_]
    if singles != sorted(singles):
        assign(cls, "_iter_member_", cls._iter_member_by_def_)


def set_member_state(cls: Any, states: dict[str, dict[str, Any]]) -> None:
    for name, state in states.items():
        set_attributes(cls._member_map_[name], {k: v for k, v in state.items() if k != "_value_"})
