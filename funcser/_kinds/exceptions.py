"""Exceptions, with their chains, and without running their `__init__` again."""

from __future__ import annotations

from .._python.frames import Tolerate
from .._rebuild.instances import exception, native_owner
from .._rebuild.steps import set_attributes
from .._types import Any
from .kind import Kind, Reduction, Session, by_base
from .steps import Step, then
from .storage import all_atoms, same_atom, stored_attributes

# What built-in exceptions keep outside `args`. AttributeError.obj may be anything, so it stays.
_FIELDS: dict[type, tuple[str, ...]] = {
    AttributeError: ("name",),
    NameError: ("name",),
    ImportError: ("name", "path", "msg"),
    OSError: ("errno", "strerror", "filename", "filename2", "characters_written"),
    StopIteration: ("value",),
    SystemExit: ("code",),
    SyntaxError: ("msg", "filename", "lineno", "offset", "text", "end_lineno", "end_offset"),
    # These are their constructors' arguments, in order.
    UnicodeDecodeError: ("encoding", "object", "start", "end", "reason"),
    UnicodeEncodeError: ("encoding", "object", "start", "end", "reason"),
    UnicodeTranslateError: ("object", "start", "end", "reason"),
}
_HAVE_FIELDS = tuple(_FIELDS)
_HOOKS = ("__reduce__", "__reduce_ex__", "__setstate__")
_TRYING = "trying one link of a chain"


def _exception_reduce(session: Session, error: Any) -> Reduction:
    cls, chain = type(error), _chain(session, error)
    if _has_own_way(cls):
        value = session.own_reduction(error)
        is_whole = not chain or isinstance(value, str)
        return value if is_whole else then(error, value, [Step(set_attributes, (error, chain))])
    is_built_in, has_fields = cls.__module__ == "builtins", issubclass(cls, _HAVE_FIELDS)
    fields = fields_of(error) if has_fields else {}
    if is_built_in and not chain and (not has_fields or _pickle_keeps(error, fields)):
        return NotImplemented
    stored = vars(BaseException)["args"].__get__(error)
    if any(base.__name__ == "BaseExceptionGroup" for base in cls.__mro__):
        arguments: tuple[Any, ...] = error.message, list(error.exceptions)
    elif "reason" in fields:
        arguments, fields = tuple(fields.values()), {}
    elif is_built_in and not has_fields and all_atoms(stored) and _can_be_set(error):
        return cls, stored, {**vars(error), **chain}  # Its own `__setstate__` can set the chain.
    else:
        arguments = ()
    state = {"args": stored, **fields, **stored_attributes(error), **chain}
    return exception, (cls, arguments), state, None, None, set_attributes


def _can_be_set(error: BaseException) -> bool:
    return all(type(name) is str and not hasattr(type(error), name) for name in vars(error))


def fields_of(error: BaseException) -> dict[str, Any]:
    """Those that are set."""
    fields = {}
    for base in filter(type(error).__mro__.__contains__, _FIELDS):
        for name in _FIELDS[base]:
            try:
                value = vars(base)[name].__get__(error)
            except AttributeError:
                continue
            if value is not None:
                fields[name] = value
    return fields


def _pickle_keeps(error: Any, fields: dict[str, Any]) -> bool:
    """It calls the class with `args`, and so undoes an assignment such as `error.lineno = 3`."""
    if issubclass(type(error), AttributeError | NameError):
        return not fields  # Only some Pythons pickle their `name`.
    with Tolerate():
        cls, arguments, *state = error.__reduce__()
        made = cls(*arguments)
        made.__setstate__(state[0] if state else None)
        found = fields_of(made)
        if type(made) is cls and len(made.args) == len(error.args) and [*found] == [*fields]:
            return all(v is found[k] or same_atom(v, found[k]) for k, v in fields.items())
    return False


def _has_own_way(cls: type) -> bool:
    owners = [next(base for base in cls.__mro__ if name in vars(base)) for name in _HOOKS]
    # A compiled exception of another library may keep state that only its constructor sets.
    return any(each.__module__ != "builtins" for each in (*owners, native_owner(cls, "__init__")))


def _chain(session: Session, error: BaseException) -> dict[str, Any]:
    """The errors that led to it. One that cannot be saved does not hold it back."""
    chain: dict[str, Any] = {}
    for name in () if _TRYING in session.answers else ("__cause__", "__context__"):
        if (earlier := getattr(error, name)) is None:
            continue
        if _can_be_saved(session, earlier):
            chain[name] = earlier
        elif name == "__cause__" or not error.__suppress_context__:
            session.warn(
                error,
                f"its {name}, a {type(earlier).__name__}, holds something that cannot be saved, "
                "and is left out.",
                "Keep the text from traceback.format_exception(), or raise it `from None`.",
            )
    if chain or error.__suppress_context__:
        chain["__suppress_context__"] = error.__suppress_context__
    return chain


def _can_be_saved(session: Session, error: BaseException) -> bool:
    is_bare = type(error).__module__ == "builtins" and all_atoms(error.args) and not vars(error)
    if is_bare or session.has_persistent_ids or not session.leaves_the_process:
        return True
    # Each link is tried alone, or a long chain would be written once for each of its links.
    session.answers[_TRYING] = None, None, None
    try:
        return session.can_save(error)
    finally:
        del session.answers[_TRYING]


kind_for = by_base({BaseException: Kind(_exception_reduce)})
