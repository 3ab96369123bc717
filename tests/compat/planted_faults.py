"""Faults to plant in funcser's reducers, each for the length of one save in a worker."""

import contextlib
from unittest import mock

import funcser
from funcser._pickler.session import Session


def around(method, fault):
    """Replace a method of the reducers' session. This fails if there is no such method."""
    original = getattr(Session, method)
    return mock.patch.object(Session, method, lambda *given: fault(original, *given))


def changing_parts(change):
    """Pass the parts of each function, class and module through `change(key, value)`."""

    def assemble(original, session, obj, make, arguments, setter, parts, *rest):
        changed = dict(filter(None, (change(key, value) for key, value in parts.items())))
        return original(session, obj, make, arguments, setter, changed, *rest)

    return around("assemble", assemble)


def losing(lost):
    return changing_parts(lambda key, value: None if key == lost else (key, value))


def forgetting(memory):
    """Empty one of the session's tables before each object."""

    def reduce(original, session, obj):
        getattr(session, memory).clear()
        return original(session, obj)

    return around("reduce", reduce)


def unwrapping(original, session, definition):
    parts = original(session, definition).items()
    return {key: each.__func__ if type(each) is classmethod else each for key, each in parts}


def without_annotations(original, session, definition):
    parts = original(session, definition).items()
    return {key: each for key, each in parts if key not in (".annotations", "__annotations__")}


def losing_arguments(original, session, obj):
    reduced = original(session, obj)
    if isinstance(obj, Exception) and reduced is not NotImplemented and len(reduced) > 2:
        reduced[2].pop("args")
    return reduced


PLANTS = {
    "cells are split": lambda: forgetting("owners"),
    "globals are split": lambda: forgetting("namespaces"),
    "defaults are lost": lambda: losing(".__defaults__"),
    "keyword defaults are lost": lambda: losing(".__kwdefaults__"),
    "function attributes are lost": lambda: losing(".attributes"),
    "function annotations are lost": lambda: losing(".__annotations__"),
    "a changed name is lost": lambda: losing(".__name__"),
    "class annotations are lost": lambda: around("contents", without_annotations),
    "virtual subclasses are lost": lambda: losing(".virtual_subclasses"),
    "dataclass constructors are lost": lambda: losing(".dataclass_init"),
    "class methods become plain": lambda: around("contents", unwrapping),
    "exception arguments are lost": lambda: around("reduce", losing_arguments),
    "shared lists are copied": lambda: changing_parts(
        lambda key, value: (key, value[:] if type(value) is list and key[0] != "." else value)
    ),
    "a global is off by one": lambda: changing_parts(
        lambda key, value: (key, value + 1 if type(value) is int else value)
    ),
}


def dumps(value, plant=None):
    with PLANTS[plant]() if plant else contextlib.nullcontext():
        return funcser.dumps(value)
