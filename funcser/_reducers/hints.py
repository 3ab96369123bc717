"""The objects of `typing`."""

from __future__ import annotations

import operator
import typing
from typing import TYPE_CHECKING, Any

from .._policy.imports import ImportStrategy
from .._policy.protocol import Plan
from .._rebuild import hints as rebuild
from .._rebuild.steps import last
from .steps import Step

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_VARIABLES = ("TypeVar", "ParamSpec", "TypeVarTuple")
_PROTOCOL_CACHES = (
    "__protocol_attrs__",
    "__callable_proto_members_only__",
    "__non_callable_proto_members__",
)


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


def handler_for(session: Session, cls: type) -> Handler | None:
    if cls.__module__ not in ("typing", "typing_extensions", "annotationlib"):
        return None
    return _HANDLERS.get(cls.__name__)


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


def imported_plan(session: Session, obj: object) -> Plan | None:
    plan = ImportStrategy().plan(obj, session.engine.context)
    return plan if isinstance(plan, Plan) else None


def _variable_reduce(session: Session, variable: Any) -> Reduction:
    if plan := imported_plan(session, variable):
        return session.follow(plan)
    if owned := session.table("alias parameters").get(id(variable)):
        alias, position = owned
        return operator.getitem, (Step(getattr, (alias, "__type_params__")), position)
    identifier = session.stamp(variable)[0]
    names = type(variable).__name__, variable.__name__, variable.__module__
    return rebuild.type_variable, (identifier, *names, variable_options(variable))


def _alias_reduce(session: Session, alias: Any) -> Reduction:
    if plan := imported_plan(session, alias):
        return session.follow(plan)
    name, home, parameters = alias.__name__, alias.__module__, alias.__type_params__
    value = _lazy(alias, "value")
    if not _mentions(value, alias):
        return rebuild.type_alias, (name, home, parameters, value)
    owned = session.table("alias parameters")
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


_HANDLERS: dict[str, Handler] = {
    **dict.fromkeys(_VARIABLES, _variable_reduce),
    "TypeAliasType": _alias_reduce,
    "ForwardRef": _reference_reduce,
    "ParamSpecArgs": lambda session, obj: (getattr, (obj.__origin__, "args")),
    "ParamSpecKwargs": lambda session, obj: (getattr, (obj.__origin__, "kwargs")),
}
