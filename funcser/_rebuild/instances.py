"""Rebuild instances whose own constructors or methods must not run again."""

from __future__ import annotations

from types import BuiltinFunctionType, MethodDescriptorType, WrapperDescriptorType

from .._python.frames import raise_if_interruption
from .._types import Any
from .._wire import wire
from .steps import set_attributes

_COMPILED = frozenset(map(id, (WrapperDescriptorType, MethodDescriptorType, BuiltinFunctionType)))


def native_owner(cls: type, method: str) -> Any:
    """The first base of `cls` that has `method` in compiled code."""
    for base in cls.__mro__:
        found = base.__dict__.get(method)
        if id(type(found)) in _COMPILED and getattr(found, "__objclass__", base) is base:
            return base
    raise TypeError(f"no base of {cls.__name__} has a compiled {method}")


@wire
def exception(cls: type, arguments: tuple[Any, ...]) -> BaseException:
    made: BaseException = native_owner(cls, "__new__").__new__(cls, *arguments)
    native_owner(cls, "__init__").__init__(made, *arguments)
    return made


@wire
def native_instance(cls: type, arguments: tuple[Any, ...]) -> Any:
    """What `cls(*arguments)` would give if no Python subclass had its own constructor."""
    made = native_owner(cls, "__new__").__new__(cls, *arguments)
    if (owner := native_owner(cls, "__init__")) is not object:
        owner.__init__(made, *arguments)
    return made


@wire
def empty_container(cls: type, arguments: tuple[Any, ...]) -> Any:
    made = native_owner(cls, "__new__").__new__(cls)
    native_owner(cls, "__init__").__init__(made, *arguments)
    return made


@wire
def fill_items(target: Any, contents: tuple[Any, dict[str, Any]]) -> None:
    """Fill a subclass of a built-in container through the built-in's methods."""
    items, attributes = contents
    set_attributes(target, attributes)
    if isinstance(target, dict):
        setter = native_owner(type(target), "__setitem__").__setitem__
        for key, value in items.items():
            setter(target, key, value)
    elif isinstance(target, set):
        set.update(target, items)
    else:
        base = native_owner(type(target), "extend")
        base.clear(target)
        base.extend(target, items)


@wire
def made_or_empty(cls: type, make: Any, arguments: tuple[Any, ...]) -> Any:
    """`make` looks among its class's data for the object, which is not there while that loads."""
    try:
        made = make(*arguments)
    except (AttributeError, LookupError, NameError, TypeError) as error:
        raise_if_interruption(error)
        made = None
    return native_owner(cls, "__new__").__new__(cls) if made is None else made


@wire
def fill_if_empty(obj: object, attributes: dict[str, Any]) -> None:
    for name in attributes:
        try:
            if object.__getattribute__(obj, name) is not getattr(type(obj), name, obj):
                return
        except AttributeError:
            continue
    set_attributes(obj, attributes)


@wire
def set_state_among(obj: Any, state: tuple[Any, dict[str, Any]]) -> None:
    """For a `__setstate__` that evaluates text among the globals of one of its nearest callers."""
    call = "lambda *given: (lambda: (lambda: given[0].__setstate__(given[1]))())()"
    eval(call, dict(state[1]))(obj, state[0])
