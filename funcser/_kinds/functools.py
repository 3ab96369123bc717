"""The wrappers of `functools`, whose insides differ from one Python to the next."""

from __future__ import annotations

import functools
import operator

from .._python.hidden import comparison_parts
from .._rebuild.stdlib import cached, dispatcher, fill_dispatcher, new_as_base
from .._rebuild.steps import set_attributes
from .._types import Any
from .instances import InstanceKind, has_own_reduce
from .kind import Describer, Kind, Reduction, Session, by_base
from .lookup import families
from .shapes import Shape, pairs, wrapper_attributes
from .steps import Step
from .storage import Contents, Role, native_base, stored_attributes

_DISPATCHER_CODE = getattr(functools.singledispatch(id), "__code__", None)
_DISPATCHER_PARTS = ("register", "dispatch", "registry", "_clear_cache")
_METHOD_CACHES = ("_method_cache", "_all_weakrefable_instances")
_CALL = ("func", "args", "keywords")
_NAMES = ("__module__", "__name__", "__qualname__", "__doc__")


def _cache_reduce(session: Session, wrapper: Any) -> Reduction:
    if named := session.own_name(wrapper):
        return named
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
    state = _without(vars(descriptor), *_METHOD_CACHES)
    return new_as_base, arguments, state, None, None, set_attributes


def _bound_dispatch_method_reduce(session: Session, method: Any) -> Reduction:
    descriptor = method._unbound
    for base in getattr(method._cls, "__mro__", ()):
        for name in [name for name, value in vars(base).items() if value is descriptor]:
            # By name, it is the method of whichever class the reader has.
            descriptor = Step(operator.getitem, (Step(vars, (base,)), name))
    return Step(getattr, (descriptor, "__get__")), (method._obj, method._cls)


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


def _cache_shape(describer: Describer, wrapper: Any) -> Shape:
    value = _cache_reduce(describer.session, wrapper)
    if len(value) == 2:
        return describer.reduced(wrapper)
    return Shape("cached", (*value[1], wrapper_attributes(value[2])), True, names=(".__wrapped__",))


def _descriptor_shape(describer: Describer, obj: Any) -> Shape:
    state = _without(stored_attributes(obj), *_METHOD_CACHES)
    parts = (
        type(obj),
        state.get("dispatcher"),
        wrapper_attributes(_without(state, "lock", "dispatcher")),
    )
    return Shape("descriptor", parts, mutable=True)


class _PartialKind(InstanceKind):
    role = Role.PARTIAL

    def shape(self, describer: Describer, obj: Any) -> Shape:
        if has_own_reduce(type(obj), functools.partial):
            return describer.reduced(obj)
        attributes = wrapper_attributes(stored_attributes(obj))
        parts = (
            type(obj),
            obj.func,
            obj.args,
            pairs(obj.keywords, lambda key: f".keywords[{key!r}]"),
            attributes,
        )
        return Shape("partial", parts, mutable=True, names=(None, ".func", ".args"))

    def read(self, obj: Any) -> Contents:
        call = {name: getattr(obj, name) for name in _CALL}
        return Contents([], [], stored_attributes(obj) | call)

    def write(self, obj: Any, contents: Contents) -> None:
        call = [contents.attributes[name] for name in _CALL]
        native_base(type(obj)).__setstate__(obj, (*call, _without(contents.attributes, *_CALL)))


_KINDS: dict[Any, Kind] = {
    functools._lru_cache_wrapper: Kind(
        _cache_reduce,
        copier=lambda cls: families.function_copies.copy_unless_importable,
        copies_first=True,
        shape=_cache_shape,
        role=Role.ROUTINE,
    ),
    functools.cached_property: Kind(_cached_property_reduce, shape=_descriptor_shape),
    functools.singledispatchmethod: Kind(_dispatch_method_reduce, shape=_descriptor_shape),
    functools.partialmethod: InstanceKind(_partial_method_reduce, shape=_descriptor_shape),
    functools.partial: _PartialKind(),
    type(functools.cmp_to_key(max)): Kind(_key_reduce),
    "functools._singledispatchmethod_get": Kind(_bound_dispatch_method_reduce),
}

kind_for = by_base(_KINDS)
