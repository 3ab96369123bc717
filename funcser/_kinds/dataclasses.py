"""Dataclasses: the reader's library writes the methods again, and checks stored instances."""

from __future__ import annotations

import dataclasses
import reprlib
from types import FunctionType

from .._python.versions import HAS
from .._rebuild.dataclasses import field, is_kept_equality, layout
from .._rebuild.steps import set_attributes
from .._types import Any
from .classes import drop_generated_doc
from .kind import Describer, Kind, Reduce, Reduction, Session, by_base
from .shapes import Shape, pairs
from .steps import NEW_OBJECT, Step

_METHODS = ("__repr__", "__eq__", "__hash__", "__setattr__", "__delattr__")
# Options that every Python records. The attributes that the others make count instead.
_OPTIONS = ("init", "repr", "eq", "order", "unsafe_hash", "frozen")
_FIELD_PARTS = ("name", "type", "default", "default_factory", "init", "repr", "hash", "compare")
_GUARD_FILES = (
    dataclasses.fields.__code__.co_filename,
    reprlib.recursive_repr.__code__.co_filename,
)
_ORDERING = ("__lt__", "__le__", "__gt__", "__ge__")


def adapt_class(cls: Any, attributes: dict[str, Any]) -> None:
    params = attributes["__dataclass_params__"]
    if type(params).__module__ != "dataclasses" or "__dataclass_fields__" not in attributes:
        return
    del attributes["__dataclass_params__"]
    if getattr(attributes.get("__replace__"), "__module__", None) == "dataclasses":
        del attributes["__replace__"]
    if type(attributes.get("__doc__")).__module__ == "dataclasses":
        attributes["__doc__"] = cls.__doc__  # From 3.15 it is written when first read.
    names = tuple(name for name in (*_METHODS, *_ORDERING) if _is_generated(cls, name))
    for name in names:
        del attributes[name]
    options = tuple((name, getattr(params, name)) for name in type(params).__slots__)
    by_field = HAS["dataclasses compare by field"] != is_kept_equality(vars(cls).get("__eq__"))
    options += (("by_field", by_field),)
    specs = tuple((f.name, f.repr, f.hash, f.compare) for f in dataclasses.fields(cls))
    attributes[".dataclass_methods"] = options, names, specs
    if _is_generated(cls, "__init__"):
        calls_post_init = "__post_init__" in attributes.pop("__init__").__code__.co_names
        attributes[".dataclass_init"] = cls.__dataclass_fields__, calls_post_init


def _is_generated(cls: type, name: str) -> bool:
    method = vars(cls).get(name)
    if type(method) is not FunctionType or method.__name__ != name:
        return False
    if is_kept_equality(method):
        return True
    if method.__code__.co_filename in _GUARD_FILES:
        method = getattr(method, "__wrapped__", method)  # The guard against a recursive repr.
    code = method.__code__
    if hasattr(code, "co_qualname"):
        return bool(code.co_qualname == f"__create_fn__.<locals>.{name}")
    # A method of the user's, in a class that exec made, is further down its text.
    return bool(code.co_filename == "<string>" and code.co_firstlineno == 2 and _is_nested(code))


def _is_nested(code: Any) -> bool:
    return bool(code.co_flags & 0x10)


def _field_reduce(session: Session, each: Any) -> Reduction:
    values = {name: getattr(each, name) for name in type(each).__slots__}
    kind = getattr(values.pop("_field_type"), "name", "")
    if not values["metadata"]:
        del values["metadata"]
    return field, (kind, {k: v for k, v in values.items() if v is not dataclasses.MISSING})


def checking_fields(session: Session, cls: Any, usual: Reduce) -> Reduce:
    """For an importable dataclass, whose fields the reader may have changed."""
    names = tuple(each.name for each in dataclasses.fields(cls))
    new = Step(layout, (cls, names))
    # A frozen class with slots stores its values by position, which would hide a reordering.
    by_position = getattr(getattr(cls, "__getstate__", None), "__module__", "") == "dataclasses"

    def instance_reduce(session: Session, obj: Any) -> Reduction:
        value = usual(session, obj)
        if value is not NotImplemented:
            return value
        value = session.own_reduction(obj, max(session.protocol, 2))
        if value[0] is not NEW_OBJECT:
            return value
        arguments = value[1][1:]
        if by_position:
            state = dict(zip(names, value[2], strict=True))
            return new, arguments, state, None, None, set_attributes
        return new, arguments, *value[2:]

    return instance_reduce


def adapt_shape(cls: type, entries: dict[str, Any]) -> None:
    if ".dataclass_methods" in entries:
        drop_generated_doc(cls, entries)
        options, *rest = entries[".dataclass_methods"]
        entries[".dataclass_methods"] = tuple(v for k, v in options if k in _OPTIONS), *rest


def _field_shape(describer: Describer, field: Any) -> Shape:
    extras = field.kw_only, getattr(field, "doc", None), pairs(field.metadata)
    parts = [getattr(field, name) for name in _FIELD_PARTS]
    return Shape("field", (*parts, *extras, getattr(field._field_type, "name", "")))


def add_gained_fields(cls: type, attributes: dict[str, Any]) -> None:
    """Give the defaults of the fields that the class has, and a saved instance lacks."""
    for each in dataclasses.fields(cls):
        if each.name not in attributes and each.default_factory is not dataclasses.MISSING:
            attributes[each.name] = each.default_factory()
        elif each.default is not dataclasses.MISSING:
            attributes.setdefault(each.name, each.default)


_FIELD = Kind(_field_reduce, shape=_field_shape, covers=lambda cls: cls is dataclasses.Field)
kind_for = by_base({dataclasses.Field: _FIELD})
