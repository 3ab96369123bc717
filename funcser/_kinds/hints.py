"""The objects of `typing`, whose insides change with nearly every Python."""

from __future__ import annotations

import operator
import types
import typing
from typing import Any

from .._rebuild import hints as rebuild
from .._rebuild.steps import last
from .instances import InstanceKind
from .kind import Describer, Kind, Reduce, Reduction, Session, share
from .shapes import Shape, named, planned, table
from .steps import Step

_VARIABLES = ("TypeVar", "ParamSpec", "TypeVarTuple")
_PROTOCOL_CACHES = (
    "__protocol_attrs__",
    "__callable_proto_members_only__",
    "__non_callable_proto_members__",
)


class _AliasParameters(dict[int, tuple[Any, int]]):
    """By id, each parameter of a recursive alias: that alias, and its position."""


def adapt_class(cls: Any, attributes: dict[str, Any]) -> None:
    if typing.is_typeddict(cls):
        attributes[".typed_dict"] = None
        if type(attributes.get("__extra_items__")).__name__.endswith(("sentinel", "ItemsType")):
            del attributes["__extra_items__"]
    elif any(base is typing.Protocol for base in cls.__mro__[1:]):
        made = [_is_typings(attributes.get(name)) for name in ("__subclasshook__", "__init__")]
        for name, is_made in zip(("__subclasshook__", "__init__"), made, strict=True):
            if is_made:
                del attributes[name]
        for name in _PROTOCOL_CACHES if made[0] else ():
            attributes.pop(name, None)
        attributes[".protocol"] = (*made, bool(attributes.get("_is_runtime_protocol")))


def _is_typings(method: object) -> bool:
    return getattr(getattr(method, "__func__", method), "__module__", None) == "typing"


def is_variable(obj: object) -> bool:
    return type(obj).__name__ in _VARIABLES and type(obj).__module__.startswith("typing")


def variable_options(variable: Any) -> dict[str, Any]:
    names = ("bound", "constraints", "covariant", "contravariant", "infer_variance")
    values = {name: _lazy(variable, name) for name in names}
    options = {
        name: value
        for name, value in values.items()
        if not (value is None or value is False or (type(value) is tuple and not value))
    }
    if getattr(variable, "has_default", bool)():
        options["default"] = _lazy(variable, "default")
    return options


def _lazy(owner: Any, part: str) -> Any:
    """A part that is evaluated on demand. It may use a name that only a type checker imports."""
    try:
        return getattr(owner, f"__{part}__", None)
    except NameError as error:
        text = error.name or "undefined"
    if evaluate := getattr(owner, f"evaluate_{part}", None):
        library: Any = __import__("annotationlib")
        text = library.call_evaluate_function(evaluate, library.Format.STRING)
    reference = typing.ForwardRef(text)
    return (reference, reference) if part == "constraints" else reference


def _variable_reduce(session: Session, variable: Any) -> Reduction:
    if named := session.own_name(variable):
        return named
    if owned := session.memory[_AliasParameters].get(id(variable)):
        alias, position = owned
        return operator.getitem, (Step(getattr, (alias, "__type_params__")), position)
    identifier = session.stamp(variable)[0]
    session.names["typing", type(variable).__name__] = variable
    names = type(variable).__name__, variable.__name__, variable.__module__
    return rebuild.type_variable, (identifier, *names, variable_options(variable))


def _alias_reduce(session: Session, alias: Any) -> Reduction:
    if named := session.own_name(alias):
        return named
    name, home, parameters = alias.__name__, alias.__module__, alias.__type_params__
    value = _lazy(alias, "value")
    session.names["typing", "TypeAliasType"] = alias
    if not _mentions(value, alias):
        return rebuild.type_alias, (name, home, parameters, value)
    owned = session.memory[_AliasParameters]
    owned.update({id(each): (alias, position) for position, each in enumerate(parameters)})
    models = tuple((type(p).__name__, p.__name__, variable_options(p)) for p in parameters)
    box: list[Any] = []
    # The box must be in the stream, still empty, before the value that goes into it.
    fill = Step(operator.iadd, (box, [value]))
    return rebuild.recursive_alias, (name, home, models, box), fill, None, None, last


def _mentions(hint: object, alias: object) -> bool:
    pending, seen = [hint], set()
    for each in pending:
        if each is alias:
            return True
        if id(each) not in seen:
            seen.add(id(each))
            if type(each).__name__ == "TypeAliasType":
                pending.append(_lazy(each, "value"))
            elif type(each) in (list, tuple):
                pending += each  # type: ignore[arg-type]
            elif typing.get_origin(each) is not None:
                pending += typing.get_origin(each), *typing.get_args(each)
    return False


def _reference_reduce(session: Session, reference: Any) -> Reduction:
    parts = reference.__forward_arg__, reference.__forward_module__, reference.__forward_is_class__
    return rebuild.forward_reference, parts


def adapt_shape(cls: type, entries: dict[str, Any]) -> None:
    if ".protocol" in entries:
        entries[".protocol"] = entries[".protocol"][2]
        entries.pop("_is_runtime_protocol", None)
    elif ".typed_dict" in entries:
        for name in ("__orig_bases__", "__mutable_keys__"):
            entries.pop(name, None)
        for name in ("__readonly_keys__", "__closed__"):
            if not vars(cls).get(name):
                entries.pop(name, None)


def _hint_shape(describer: Describer, hint: Any) -> Shape:
    kind = type(hint)
    if kind.__name__ == "ForwardRef":
        return Shape("forward", (hint.__forward_arg__,))
    if is_variable(hint) or kind.__name__ in ("NewType", "TypeAliasType"):
        plan = describer.session.engine.own_name(hint)
        return planned(plan) if plan else _declared(hint)
    origin = typing.get_origin(hint)
    if origin is None or kind.__name__.startswith("ParamSpec"):
        return describer.reduced(hint)
    if not hasattr(hint, "__args__"):
        return named("typing", hint._name)
    arguments = [_argument(each) for each in hint.__args__]
    # These are equal in any order, yet `get_args` shows it, and pydantic tries a union's in turn.
    if origin is typing.Union or origin is types.UnionType:
        return Shape("union", arguments)
    if origin is typing.Literal:
        return Shape("literal", hint.__args__)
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


def _hint(reduce: Reduce | None = None) -> Kind:
    return InstanceKind(
        reduce, copy=share, copies_first=True, shape=_hint_shape, supersedes="copyreg"
    )


HINT = _hint()
_KINDS = {
    **dict.fromkeys(_VARIABLES, _hint(_variable_reduce)),
    "TypeAliasType": _hint(_alias_reduce),
    "ForwardRef": _hint(_reference_reduce),
    "ParamSpecArgs": _hint(lambda session, obj: (getattr, (obj.__origin__, "args"))),
    "ParamSpecKwargs": _hint(lambda session, obj: (getattr, (obj.__origin__, "kwargs"))),
}


def kind_for(cls: type) -> Kind | None:
    is_hint = cls.__module__ in ("typing", "typing_extensions", "annotationlib")
    return _KINDS.get(cls.__name__, HINT) if is_hint else None
