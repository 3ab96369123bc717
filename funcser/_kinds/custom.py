"""Instances with a `__reduce__` of their own, which is followed unless it surely cannot load."""

from __future__ import annotations

import sys
from types import FunctionType

from .._errors import SerializeError
from .._policy.locating import home_of
from .._python.classes import is_python_class
from .._rebuild.instances import native_instance
from .._rebuild.steps import set_attributes
from .._types import Any
from .kind import Reduction, Session
from .storage import own_dict, stored_attributes

_VARARGS = 0x04


def custom_reduce(session: Session, obj: Any) -> Reduction:
    value = session.own_reduction(obj)
    if type(value) is tuple and _names_shipped_module(session, obj, value):
        return _as_stored(obj)
    if type(value) is tuple and value[0] is type(obj):
        return past_wrong_constructor(session, obj, value)
    if not isinstance(value, str) or not isinstance(getattr(obj, "__module__", None), str):
        return value
    home = home_of(obj, value)
    if home and session.engine.reference(obj, home, value):
        session.imports.add(home)
        return value
    if all(is_python_class(base) for base in type(obj).__mro__[:-1]):
        return _as_stored(obj)
    if type(obj).__name__ == "sentinel" and type(obj).__module__ == "builtins":
        return type(obj), (value,)
    if home and (refusal := session.engine.refusal_of(home)):
        raise SerializeError(f"it pickles itself as the name {value!r}, but {refusal.reason}.")
    return value


def past_wrong_constructor(session: Session, obj: Any, value: tuple[Any, ...]) -> Reduction:
    """For a reduce value that calls the class. A base may have given it, knowing no subclass."""
    if _cannot_construct(session, obj, value):
        arguments = type(obj), value[1]
        if len(value) == 3 and value[2] is not None:
            return native_instance, arguments, value[2]
        state = stored_attributes(obj) or None
        return native_instance, arguments, state, None, None, set_attributes
    if len(value) == 2 and _is_unknown_to_its_reducer(session, obj):
        return *value, dict(vars(obj)), None, None, set_attributes
    return value


def _is_unknown_to_its_reducer(session: Session, obj: object) -> bool:
    """Whether it has attributes, and is reduced by a library's base, such as date or Fraction."""
    cls = type(obj)
    if not cls.__dictoffset__ or not vars(obj) or not session.is_by_value(cls):
        return False
    owner = next(b for b in cls.__mro__ if "__reduce__" in vars(b) or "__reduce_ex__" in vars(b))
    return not session.is_by_value(owner)


def _names_shipped_module(session: Session, obj: object, value: tuple[Any, ...]) -> bool:
    """Whether a class's own reduce value says to import from the package that is being shipped."""
    home = str(type(obj).__module__)
    if not session.engine.context.by_value_covers(home) or type(value[1]) is not tuple:
        return False
    names = [each.partition(":")[0] for each in value[1] if type(each) is str and ":" in each]
    top = home.partition(".")[0]
    return any(name in sys.modules and name.partition(".")[0] == top for name in names) and all(
        map(is_python_class, type(obj).__mro__[:-1])
    )


def _as_stored(obj: object) -> Reduction:
    return object.__new__, (type(obj),), stored_attributes(obj), None, None, set_attributes


def _cannot_construct(session: Session, obj: object, value: tuple[Any, ...]) -> bool:
    """Whether a compiled base, such as tzinfo, gave arguments that its subclass does not take."""
    cls: Any = type(obj)
    if FunctionType not in (type(cls.__init__), type(cls.__new__)) or len(value) > 3:
        return False
    if FunctionType in (type(cls.__reduce__), type(cls.__reduce_ex__)):
        return False
    # Even if the arguments fit, they were meant for the base's constructor.
    if (len(value) == 2 or value[2] is None or value[2] is own_dict(obj)) and session.is_by_value(
        cls
    ):
        return True
    return not (accepts(cls.__new__, len(value[1])) and accepts(cls.__init__, len(value[1])))


def accepts(constructor: Any, count: int) -> bool:
    """Whether a method can be called with `count` positional arguments after its first."""
    if type(constructor) is not FunctionType:
        return True
    code = constructor.__code__
    most = code.co_argcount - 1
    return (
        most - len(constructor.__defaults__ or ()) <= count
        and (count <= most or bool(code.co_flags & _VARARGS))
        and code.co_kwonlyargcount == len(constructor.__kwdefaults__ or ())
    )
