"""Exceptions, with their chains, and without running their `__init__` again."""

from __future__ import annotations

from typing import Any

from .._rebuild.instances import exception, native_owner
from .._rebuild.steps import last, set_attributes
from .kind import Kind, Reduction, Session, by_base
from .steps import Step
from .storage import stored_attributes

# What built-in exceptions keep outside `args`. AttributeError.obj may be anything, so it stays.
_FIELDS: dict[type, tuple[str, ...]] = {
    AttributeError: ("name",),
    NameError: ("name",),
    ImportError: ("name", "path", "msg"),
    OSError: ("errno", "strerror", "filename", "filename2"),
    StopIteration: ("value",),
    SystemExit: ("code",),
    SyntaxError: ("msg", "filename", "lineno", "offset", "text", "end_lineno", "end_offset"),
}
_HOOKS = ("__reduce__", "__reduce_ex__", "__setstate__")


def _exception_reduce(session: Session, error: Any) -> Reduction:
    cls = type(error)
    chain = {
        name: value
        for name in ("__cause__", "__context__")
        if (value := getattr(error, name)) is not None
    }
    if chain or error.__suppress_context__:
        chain["__suppress_context__"] = error.__suppress_context__
    if _has_own_way(cls):
        return _with_chain(error, session.own_reduction(error), chain)
    fields = {
        name: value
        for base, names in _FIELDS.items()
        if issubclass(cls, base)
        for name in names
        if (value := vars(base)[name].__get__(error)) is not None
    }
    if (
        cls.__module__ == "builtins"
        and not chain
        and not (fields and issubclass(cls, AttributeError | NameError))
    ):
        return NotImplemented
    stored = vars(BaseException)["args"].__get__(error)
    if any(base.__name__ == "BaseExceptionGroup" for base in cls.__mro__):
        arguments: tuple[Any, ...] = error.message, list(error.exceptions)
    elif issubclass(cls, UnicodeError) and hasattr(error, "reason"):
        arguments = stored
    else:
        arguments = ()
    state = {"args": stored, **fields, **stored_attributes(error), **chain}
    return exception, (cls, arguments), state, None, None, set_attributes


def _has_own_way(cls: type) -> bool:
    own = any(getattr(cls, name) is not vars(native_owner(cls, name))[name] for name in _HOOKS)
    # A compiled exception of another library may keep state that only its constructor sets.
    return own or native_owner(cls, "__init__").__module__ != "builtins"


def _with_chain(error: BaseException, value: Any, chain: dict[str, Any]) -> Reduction:
    if not chain or isinstance(value, str):
        return value
    make, arguments, state, items, pairs, setter = (*value, None, None, None, None)[:6]
    steps = [Step(set_attributes, (error, chain))]
    if state is not None and setter is not None:
        steps.append(Step(setter, (error, state)))
    elif state is not None:
        steps.append(Step(Step(getattr, (error, "__setstate__")), (state,)))
    return make, arguments, steps, items, pairs, last


kind_for = by_base({BaseException: Kind(_exception_reduce)})
