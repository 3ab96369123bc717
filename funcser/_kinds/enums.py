"""Enums by value: the members and the user's methods, without the enum module's bookkeeping."""

from __future__ import annotations

import enum
import operator
from collections.abc import Iterator

from .._rebuild.enums import generated_for, member, native_base
from .._types import Any
from .kind import Describer, Kind, Reduce, Reduction, Session, by_base, share
from .lookup import family_of, kind_of
from .shapes import Shape
from .steps import Step
from .storage import ATOMS, Edge, Role, all_atoms, stored_attributes

_BOOKKEEPING = ("_new_member_", "_use_args_", "_member_type_", "_value_repr_", "_boundary_")
_FLAG_BOOKKEEPING = ("_flag_mask_", "_singles_mask_", "_all_bits_", "_inverted_", "_iter_member_")
_OF_THE_SYSTEM = ("signal", "socket", "ssl")
_MEMBER_BOOKKEEPING = ("_value_", "_name_", "__objclass__", "_sort_order_", "_inverted_")


def adapt_class(cls: Any, attributes: dict[str, Any]) -> None:
    if not isinstance(cls, enum.EnumMeta):
        return
    own: Any = vars(cls)
    members = dict(own["_member_map_"])
    for name, made in generated_for(cls).items():
        if type(made) in (list, dict) or _unwrapped(own.get(name)) is _unwrapped(made):
            attributes.pop(name, None)
    for name in (*_BOOKKEEPING, *_FLAG_BOOKKEEPING, *members):
        attributes.pop(name, None)
    if getattr(attributes.get("__reduce_ex__"), "__name__", "") == "_break_on_call_reduce":
        del attributes["__reduce_ex__"]
    boundary = getattr(own.get("_boundary_"), "name", None)
    attributes[".enum"] = own["_member_type_"], boundary
    states = {each._name_: state for each in members.values() if (state := _state(each))}
    aliases = _value_aliases(cls)
    if kind_of(cls) is not family_of(cls):
        # A recipe or a copyreg entry may ask the class for a member, so it cannot make them.
        made = {id(each): Step(*_member_value(each)) for each in members.values()}
        members = {name: made[id(each)] for name, each in members.items()}
        aliases = [(value, made[id(each)]) for value, each in aliases]
    attributes[".members"] = members, aliases
    if states:
        attributes[".member_state"] = states


def _unwrapped(method: object) -> object:
    return getattr(method, "__func__", method)


def _value_aliases(cls: Any) -> list[tuple[Any, Any]]:
    # A flag's map also caches the combinations that have been asked for.
    known = cls._value2member_map_.items()
    return [
        (v, each)
        for v, each in known
        if _is_named(each) and each._value_ != v and not issubclass(cls, enum.Flag)
    ]


def _state(each: enum.Enum) -> dict[str, Any]:
    state = {k: v for k, v in stored_attributes(each).items() if k not in _MEMBER_BOOKKEEPING}
    value = each._value_
    if not all_atoms(value if type(value) is tuple else (value,)):
        state["_value_"] = value  # So that a reader which has the class can join it with its own.
    return state


def _is_named(each: Any) -> bool:
    return type(each)._member_map_.get(each._name_) is each


def _member_value(each: Any) -> Reduction:
    cls = type(each)
    if not _is_named(each):
        return cls, (each._value_,)
    native: Any = native_base(cls)
    if native is object:
        arguments: tuple[Any, ...] = ()
    elif native in (list, dict, set):
        arguments = (native.copy(each),)
    elif hasattr(native, "__getnewargs__"):
        arguments = native.__getnewargs__(each)
    else:
        arguments = native.__reduce__(each)[1]
    return member, (cls, each._name_, each._value_, arguments)


def adapt_shape(cls: type, entries: dict[str, Any]) -> None:
    if ".enum" not in entries:
        return
    if entries.get("__doc__") == "An enumeration.":
        del entries["__doc__"]
    member_type, boundary = entries[".enum"]
    # Before 3.11 there are no boundaries, so only one that is not the base's counts.
    inherited = getattr(getattr(cls.__bases__[-1], "_boundary_", None), "name", None)
    entries[".enum"] = member_type, None if boundary == inherited else boundary


def _system_reduce(each: Any) -> Reduction:
    cls = type(each)
    if _is_named(each):
        return getattr, (cls, each._name_)
    # A combination of flags: one of them, and the rest.
    within = (n for n in cls._member_map_.values() if n._value_ > 0 and n in each)
    first = next(within, None) if each._value_ > 0 else None
    return NotImplemented if first is None else (operator.or_, (first, each ^ first))


class _MemberKind(Kind):
    role = Role.MEMBER

    def reducer(self, session: Session, cls: Any, is_by_value: bool) -> Reduce:
        return (lambda session, each: _member_value(each)) if is_by_value else self.reduce

    def reduce(self, session: Session, obj: Any) -> Reduction:
        """By name, unless its value is plain and the same on every system."""
        cls = type(obj)
        if cls.__module__ in _OF_THE_SYSTEM:
            return _system_reduce(obj)
        is_usual = getattr(cls.__reduce_ex__, "__module__", None) == "enum"
        if is_usual and id(type(obj._value_)) not in ATOMS and _is_named(obj):
            return getattr, (cls, obj._name_)
        return NotImplemented

    def shape(self, describer: Describer, obj: Any) -> Shape:
        cls, is_named = type(obj), _is_named(obj)
        value = None if is_named and not describer.session.is_by_value(cls) else obj._value_
        return Shape("member", (cls, obj._name_ if is_named else None, value))

    def parts(self, obj: Any) -> Iterator[Edge]:
        return iter(())

    def counterpart(self, obj: Any, cls: Any) -> Any:
        """The member of another version of its class that means the same, or None."""
        try:
            return cls[obj._name_] if obj._name_ in type(obj).__members__ else cls(obj._value_)
        except (KeyError, ValueError, TypeError):
            return None


kind_for = by_base({enum.Enum: _MemberKind(copy=share)})
