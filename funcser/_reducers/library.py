"""Standard-library objects whose insides differ by version, or that pickle saves wrongly."""

from __future__ import annotations

import copyreg
import functools
import os
import sys
from types import FunctionType
from typing import TYPE_CHECKING, Any

from .._errors import SerializeError
from .._python.classes import is_python_class
from .._python.versions import GAINED_ATTRIBUTES
from .._rebuild.names import lookup
from .._rebuild.stdlib import new_as_base
from .._rebuild.steps import last, set_attributes
from .instances import HOOKS, stored_attributes
from .steps import Step

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_NEW_OBJECT = vars(copyreg)["__newobj__"]
_HOOKS = frozenset((*HOOKS, "__reduce__", "__reduce_ex__"))
_GENERATOR_FLAGS = 0x20 | 0x200


def handler_for(session: Session, cls: type) -> Handler | None:
    if cls.__module__ == "sys" and issubclass(cls, tuple):
        return _system_reduce
    if cls.__module__ == "random" and cls.__name__ == "SystemRandom":
        return lambda session, generator: (cls, ())
    for base in cls.__mro__:
        name = f"{base.__module__}.{base.__qualname__}"
        if name in _HANDLERS:
            return functools.partial(_HANDLERS[name], base)
        if name in GAINED_ATTRIBUTES:
            return functools.partial(_gaining_reduce, GAINED_ATTRIBUTES[name])
        if is_python_class(base) and not _HOOKS.isdisjoint(vars(base)):
            break
    return None


def _system_reduce(session: Session, record: Any) -> Reduction:
    """`sys.float_info` and its like cannot be made, only found."""
    name = type(record).__name__
    if getattr(sys, name, None) is not record:
        raise SerializeError(
            f"only the interpreter can make a sys.{name}.", remedy="Save a tuple of it instead."
        )
    return lookup, ("sys", name)


def _gaining_reduce(gained: dict[str, Any], session: Session, obj: Any) -> Reduction:
    state = {**gained, **stored_attributes(obj)}
    loop = state.get("_loop")
    if type(loop).__module__.startswith("asyncio.") and loop.is_closed():  # type: ignore[union-attr]
        del state["_loop"]  # It binds itself to the loop that next waits on it.
    if "__slots__" in vars(type(obj)):
        return _NEW_OBJECT, (type(obj),), state, None, None, set_attributes
    return _NEW_OBJECT, (type(obj),), state


def _then(obj: object, make: Any, arguments: Any, state: dict[str, Any], *steps: Step) -> Reduction:
    return make, arguments, [Step(set_attributes, (obj, state)), *steps], None, None, last


def _environment_reduce(base: type, session: Session, mapping: Any) -> Reduction:
    # A copy would carry the writer's secrets, and would not be what `os.getenv` reads.
    names = [name for name in ("environ", "environb") if getattr(os, name, None) is mapping]
    return (lookup, ("os", names[0])) if names else NotImplemented


def _condition_reduce(base: type, session: Session, condition: Any) -> Reduction:
    if condition._waiters:
        raise SerializeError(
            "threads are waiting on the condition.", remedy="Save while no thread waits."
        )
    lock = condition._lock
    state = {
        name: value
        for name, value in stored_attributes(condition).items()
        if name not in ("_lock", "_waiters") and getattr(value, "__self__", None) is not lock
    }
    return new_as_base, (type(condition), base, lock), state or None, None, None, set_attributes


def _overlaid_reduce(base: Any, session: Session, obj: Any) -> Reduction:
    """Its attributes go over those that the reader's own constructor gives."""
    if getattr(type(obj), "reset", None) is not getattr(base, "reset", None):
        return NotImplemented  # The constructor would run the subclass's code.
    return new_as_base, (type(obj), base), stored_attributes(obj), None, None, set_attributes


def _simple_queue_reduce(base: type, session: Session, queue: Any) -> Reduction:
    return (base, ()) if queue.empty() and type(queue) is base else NotImplemented


def _random_reduce(base: Any, session: Session, generator: Any) -> Reduction:
    """Its own way calls the constructor of a subclass, and drops attributes."""
    cls, state = type(generator), stored_attributes(generator)
    if cls.getstate is not base.getstate or (cls is base and len(state) == 1):
        return NotImplemented
    seed = Step(base.setstate, (generator, generator.getstate()))
    return _then(generator, new_as_base, (cls, base), state, seed)


def _decoder_reduce(base: type, session: Session, decoder: Any) -> Reduction:
    state = stored_attributes(decoder)
    if type(state.pop("scan_once", None)).__module__ != "_json":
        return NotImplemented
    usual = vars(base())  # The reader's constructor gives its own of these.
    state = {name: value for name, value in state.items() if usual.get(name, usual) != value}
    scanner = Step(Step(lookup, ("json.scanner", "make_scanner")), (decoder,))
    finish = Step(set_attributes, (decoder, {"scan_once": scanner}))
    return _then(decoder, new_as_base, (type(decoder), base), state, finish)


def _manager_reduce(base: type, session: Session, manager: Any) -> Reduction:
    """What `@contextmanager` gives, if it was never entered, as when it decorates a function."""
    state = stored_attributes(manager)
    function = state.get("func")
    if type(function) is not FunctionType or not function.__code__.co_flags & _GENERATOR_FLAGS:
        return NotImplemented
    state["gen"] = Step(functools.partial(function, *state["args"], **state["kwds"]), ())
    return _NEW_OBJECT, (type(manager),), state, None, None, set_attributes


def _node_reduce(base: type, session: Session, node: Any) -> Reduction:
    """Its own way calls the constructor, whose arguments differ by version."""
    cls, state = type(node), vars(node)
    if cls.__name__ in ("FunctionDef", "AsyncFunctionDef", "ClassDef"):
        state = {"type_params": [], **state}
    return _NEW_OBJECT, (cls,), state or None


_HANDLERS = {
    "_queue.SimpleQueue": _simple_queue_reduce,
    "ast.AST": _node_reduce,
    "contextlib._GeneratorContextManagerBase": _manager_reduce,
    "html.parser.HTMLParser": _overlaid_reduce,
    "json.decoder.JSONDecoder": _decoder_reduce,
    "os._Environ": _environment_reduce,
    "pprint.PrettyPrinter": _overlaid_reduce,
    "random.Random": _random_reduce,
    "threading.Condition": _condition_reduce,
}
