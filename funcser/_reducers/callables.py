"""The wrappers of `functools`, whose insides differ from one Python to the next."""

from __future__ import annotations

import functools
from typing import TYPE_CHECKING, Any

from .._policy.imports import ImportStrategy
from .._policy.protocol import Plan
from .._python.hidden import comparison_parts
from .._rebuild.stdlib import cached, dispatcher, fill_dispatcher, new_as_base
from .._rebuild.steps import set_attributes
from .steps import Step

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_DISPATCHER_CODE = getattr(functools.singledispatch(id), "__code__", None)
_DISPATCHER_PARTS = ("register", "dispatch", "registry", "_clear_cache")
_NAMES = ("__module__", "__name__", "__qualname__", "__doc__")


def handler_for(session: Session, cls: type) -> Handler | None:
    if cls is functools._lru_cache_wrapper:
        return _cache_reduce
    if issubclass(cls, functools.cached_property):
        return _cached_property_reduce
    if issubclass(cls, functools.singledispatchmethod):
        return _dispatch_method_reduce
    if issubclass(cls, functools.partialmethod):
        return _partial_method_reduce
    if cls is vars(functools).get("_singledispatchmethod_get"):
        return _bound_dispatch_method_reduce
    if cls is type(functools.cmp_to_key(max)):
        return _key_reduce
    return None


def _cache_reduce(session: Session, wrapper: Any) -> Reduction:
    plan = ImportStrategy().plan(wrapper, session.engine.context)
    if isinstance(plan, Plan) and session.engine.context.order[0] == "import":
        return session.follow(plan)
    settings = wrapper.cache_parameters()
    state = _without(vars(wrapper), "cache_parameters", "__annotate__", "__type_params__")
    arguments = wrapper.__wrapped__, settings["maxsize"], settings["typed"]
    return cached, arguments, state, None, None, set_attributes


def dispatcher_reduce(function: Any) -> Reduction | None:
    if function.__code__ is not _DISPATCHER_CODE:
        return None
    state = _without(vars(function), *_DISPATCHER_PARTS)
    state.update({name: getattr(function, name) for name in _NAMES})
    cases = list(function.registry.items())
    return dispatcher, (function.registry[object],), (cases, state), None, None, fill_dispatcher


def _cached_property_reduce(session: Session, descriptor: Any) -> Reduction:
    arguments = type(descriptor), functools.cached_property, descriptor.func
    return new_as_base, arguments, _without(vars(descriptor), "lock"), None, None, set_attributes


def _dispatch_method_reduce(session: Session, descriptor: Any) -> Reduction:
    arguments = type(descriptor), functools.singledispatchmethod, descriptor.func
    state = _without(vars(descriptor), "_method_cache", "_all_weakrefable_instances")
    return new_as_base, arguments, state, None, None, set_attributes


def _bound_dispatch_method_reduce(session: Session, method: Any) -> Reduction:
    return Step(getattr, (method._unbound, "__get__")), (method._obj, method._cls)


def _partial_method_reduce(session: Session, descriptor: Any) -> Reduction:
    state = {"_phcount": 0, "_merger": None, **vars(descriptor)}
    return object.__new__, (type(descriptor),), state, None, None, set_attributes


def _key_reduce(session: Session, key: Any) -> Reduction:
    compare, *wrapped = comparison_parts(key)
    if wrapped:
        return Step(functools.cmp_to_key, (compare,)), tuple(wrapped)
    return functools.cmp_to_key, (compare,)


def _without(state: dict[str, Any], *names: str) -> dict[str, Any]:
    return {key: value for key, value in state.items() if key not in names}
