"""Instances with a `__reduce__` of their own, which is followed unless it surely cannot load."""

from __future__ import annotations

import sys
from types import FunctionType, MethodType

from .._errors import SerializeError
from .._policy.locating import MAIN_MODULES, home_of, resolve
from .._python.classes import functions_in, is_mutable_type, is_python_class
from .._rebuild.instances import native_instance
from .._rebuild.steps import set_attributes
from .._types import Any
from .kind import Reduction, Session
from .lookup import families
from .storage import is_users, own_dict, stored_attributes

_VARARGS = 0x04


def custom_reduce(session: Session, obj: Any) -> Reduction:
    value = session.own_reduction(obj)
    if type(value) is tuple and _names_lost_module(session, obj, value):
        if all(map(is_python_class, type(obj).__mro__[:-1])):
            return _as_stored(obj)
        session.warn(
            obj,
            "it pickles itself as a name in a module that the reader does not import.",
            "Move it to a module that the reader imports, or save what it wraps.",
        )
    if type(value) is tuple and _is_written_by_cython(value) and session.leaves_the_process:
        families.handles.check_generated(session, obj, value)
    if type(value) is tuple and session.is_sent and _asks_its_holder(session, obj, value):
        return families.load_hooks.with_fallback(session, obj, value)
    if type(value) is tuple and _asks_a_descriptor(session, obj, value[0]):
        return _as_stored(obj)
    if type(value) is tuple and value[0] is type(obj):
        return past_wrong_constructor(session, obj, value)
    if not isinstance(value, str) or not isinstance(getattr(obj, "__module__", None), str):
        return value
    home = home_of(obj, value)
    if home and session.engine.reference(obj, home, value):
        session.by_name(obj, home, value)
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
    if len(value) == 2 and (unknown := _unknown_to_its_reducer(session, obj)):
        return *value, unknown, None, None, set_attributes
    return value


def _unknown_to_its_reducer(session: Session, obj: object) -> dict[str, Any]:
    """The attributes of a subclass that its base's `__reduce__`, such as date's, cannot know of.

    What the base's own code names, it leaves out on purpose.
    """
    cls, own = type(obj), own_dict(obj)
    if not cls.__dictoffset__ or type(own) is not dict or not own:
        return {}
    owner = next(b for b in cls.__mro__ if "__reduce__" in vars(b) or "__reduce_ex__" in vars(b))
    if owner is cls or session.is_by_value(owner):
        return {}
    if not (session.is_by_value(cls) or (is_users(cls) and not is_users(owner))):
        return {}
    methods = [m for b in owner.__mro__ for v in vars(b).values() for m in functions_in(v).values()]
    known = {name for method in methods for name in method.__code__.co_names}
    return {
        name: value
        for name, value in own.items()
        if name not in known and (not session.leaves_the_process or session.can_save(value))
    }


def _names_lost_module(session: Session, obj: object, value: tuple[Any, ...]) -> bool:
    """Whether its reduce value says to import it from the script, or from a shipped module."""
    texts = [each for each in value[1] if type(each) is str] if type(value[1]) is tuple else []
    if not texts or not is_mutable_type(type(obj)):
        return False
    places = [text.split(":", 1) for text in texts if ":" in text]
    places += [text.rsplit(".", 1) for text in texts if "." in text]
    places += map(list, zip(texts, texts[1:], strict=False))
    for home, name in places:
        is_lost = home in MAIN_MODULES or (
            home in sys.modules and session.engine.context.by_value_covers(home)
        )
        if is_lost and (
            resolve(home, name) is obj
            or name == (own_dict(obj) or {}).get("__name__")
            or f"{home}:{name}" in texts
        ):
            return True
    return False


def compiled_reduce(session: Session, obj: Any) -> Reduction:
    """mypyc gives every class a state to pickle, though most cannot be made without arguments."""
    value = session.own_reduction(obj)
    try:
        value[0](*value[1])
    except TypeError as error:
        raise SerializeError(
            f"its compiled class cannot be made without running its constructor ({error}).",
            remedy="Say how to make it again with funcser.register_recipe.",
        ) from None
    return value


def _asks_its_holder(session: Session, obj: object, value: tuple[Any, ...]) -> bool:
    """Whether it is to be found as an attribute of a class that is loading with it."""
    arguments = value[1] if type(value[1]) is tuple else ()
    holders = [each for each in arguments if issubclass(type(each), type)]
    names = [each for each in arguments if type(each) is str] if holders else []
    return any(
        vars(holder).get(name) is obj and name in session.contents(holder)
        for holder in holders
        for name in names
        if session.is_by_value(holder)
    )


def _asks_a_descriptor(session: Session, obj: object, make: object) -> bool:
    """Whether it is to come from a descriptor that holds it, and that is loading with its class."""
    if type(make) is not MethodType or make.__name__ != "__get__":
        return False
    held = list((own_dict(make.__self__) or {}).values())
    return (
        any(each is obj for each in held)
        and any(issubclass(type(each), type) and session.is_by_value(each) for each in held)
        and all(map(is_python_class, type(obj).__mro__[:-1]))
    )


def _is_written_by_cython(value: tuple[Any, ...]) -> bool:
    return str(getattr(value[0], "__name__", "")).startswith("__pyx_unpickle_")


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
