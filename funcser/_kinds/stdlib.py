"""Standard-library objects whose insides differ by version, or that pickle saves wrongly."""

from __future__ import annotations

import functools
import itertools
import os
import sys
from abc import ABCMeta
from types import FunctionType

from .._errors import SerializeError
from .._python.classes import ABC_STATE, is_python_class
from .._python.versions import GAINED_ATTRIBUTES
from .._rebuild.names import lookup
from .._rebuild.stdlib import new_as_base
from .._rebuild.steps import last, set_attributes
from .._types import Any
from .instances import SHARED, InstanceKind
from .kind import Describer, Kind, Reduce, Reduction, Session, share
from .lookup import families
from .savers import Saver
from .shapes import Shape
from .steps import NEW_OBJECT, Step
from .storage import HOOKS, Role, stored_attributes
from .systems import path_reduce

_GENERATOR_FLAGS = 0x20 | 0x200


def _system_reduce(session: Session, record: Any) -> Reduction:
    """`sys.float_info` and its like cannot be made, only found."""
    name = type(record).__name__
    if getattr(sys, name, None) is not record:
        raise SerializeError(
            f"only the interpreter can make a sys.{name}.", remedy="Save a tuple of it instead."
        )
    return lookup, ("sys", name)


def _gaining_reduce(session: Session, obj: Any) -> Reduction:
    state = {**GAINED_ATTRIBUTES[_name_of(_known_base(type(obj)))], **stored_attributes(obj)}
    loop = state.get("_loop")
    if type(loop).__module__.startswith("asyncio.") and loop.is_closed():  # type: ignore[union-attr]
        del state["_loop"]  # It binds itself to the loop that next waits on it.
    if "__slots__" in vars(type(obj)):
        return NEW_OBJECT, (type(obj),), state, None, None, set_attributes
    return NEW_OBJECT, (type(obj),), state


def _then(obj: object, make: Any, arguments: Any, state: dict[str, Any], *steps: Step) -> Reduction:
    return make, arguments, [Step(set_attributes, (obj, state)), *steps], None, None, last


def _environment_reduce(session: Session, mapping: Any) -> Reduction:
    # A copy would carry the writer's secrets, and would not be what `os.getenv` reads.
    names = [name for name in ("environ", "environb") if getattr(os, name, None) is mapping]
    return (lookup, ("os", names[0])) if names else NotImplemented


def _condition_reduce(session: Session, condition: Any) -> Reduction:
    if condition._waiters:
        raise SerializeError(
            "threads are waiting on the condition.", remedy="Save while no thread waits."
        )
    base, lock = _known_base(type(condition)), condition._lock
    state = {
        name: value
        for name, value in stored_attributes(condition).items()
        if name not in ("_lock", "_waiters") and getattr(value, "__self__", None) is not lock
    }
    return new_as_base, (type(condition), base, lock), state or None, None, None, set_attributes


def _overlaid_reduce(session: Session, obj: Any) -> Reduction:
    """Its attributes go over those that the reader's own constructor gives."""
    base = _known_base(type(obj))
    if getattr(type(obj), "reset", None) is not getattr(base, "reset", None):
        return NotImplemented  # The constructor would run the subclass's code.
    return new_as_base, (type(obj), base), stored_attributes(obj), None, None, set_attributes


def _simple_queue_reduce(session: Session, queue: Any) -> Reduction:
    cls = type(queue)
    return (cls, ()) if queue.empty() and cls is _known_base(cls) else NotImplemented


def _random_reduce(session: Session, generator: Any) -> Reduction:
    """Its own way calls the constructor of a subclass, and drops attributes."""
    cls, base, state = type(generator), _known_base(type(generator)), stored_attributes(generator)
    if cls.getstate is not base.getstate or (cls is base and len(state) == 1):
        return NotImplemented
    seed = Step(base.setstate, (generator, generator.getstate()))
    return _then(generator, new_as_base, (cls, base), state, seed)


def _decoder_reduce(session: Session, decoder: Any) -> Reduction:
    base, state = _known_base(type(decoder)), stored_attributes(decoder)
    if type(state.pop("scan_once", None)).__module__ != "_json":
        return NotImplemented
    usual = vars(base())  # The reader's constructor gives its own of these.
    state = {name: value for name, value in state.items() if usual.get(name, usual) != value}
    scanner = Step(Step(lookup, ("json.scanner", "make_scanner")), (decoder,))
    finish = Step(set_attributes, (decoder, {"scan_once": scanner}))
    return _then(decoder, new_as_base, (type(decoder), base), state, finish)


def _manager_reduce(session: Session, manager: Any) -> Reduction:
    """What `@contextmanager` gives, if it was never entered, as when it decorates a function."""
    state = stored_attributes(manager)
    function = state.get("func")
    if type(function) is not FunctionType or not function.__code__.co_flags & _GENERATOR_FLAGS:
        return NotImplemented
    state["gen"] = Step(functools.partial(function, *state["args"], **state["kwds"]), ())
    return NEW_OBJECT, (type(manager),), state, None, None, set_attributes


def _node_reduce(session: Session, node: Any) -> Reduction:
    """Its own way calls the constructor, whose arguments differ by version."""
    cls, state = type(node), vars(node)
    if cls.__name__ in ("FunctionDef", "AsyncFunctionDef", "ClassDef"):
        state = {"type_params": [], **state}
    return NEW_OBJECT, (cls,), state or None


def _pattern_reduce(session: Session, pattern: Any) -> Reduction:
    if pattern.pattern is None:
        raise SerializeError(
            "the pattern was compiled from a parse tree, and has no text to compile again.",
            remedy="Save the re.Scanner that holds it, or a pattern made by re.compile.",
        )
    return NotImplemented


def _match_reduce(session: Session, match: Any) -> Reduction:
    """It does not say how it was made, so find a call that gives the same."""
    pattern, arguments = match.re, (match.string, match.pos, match.endpos)
    for name in ("match", "search", "fullmatch"):
        again = getattr(pattern, name)(*arguments)
        if again and (again.regs, again.lastindex) == (match.regs, match.lastindex):
            return Step(getattr, (pattern, name)), arguments
    for number, again in enumerate(pattern.finditer(*arguments)):
        if again.regs == match.regs:
            found = Step(Step(getattr, (pattern, "finditer")), arguments)
            return next, (Step(itertools.islice, (found, number, None)),)
    raise SerializeError(
        "its pattern no longer gives this match.", remedy="Save its groups instead."
    )


def _scanner_reduce(session: Session, scanner: Any) -> Reduction:
    state = stored_attributes(scanner)
    arguments = (
        type(scanner),
        _known_base(type(scanner)),
        scanner.lexicon,
        state.pop("scanner").flags,
    )
    return new_as_base, arguments, state, None, None, set_attributes


def _abc_state_reduce(session: Session, state: Any) -> Reduction:
    """Outside its class, where `functools.wraps` may copy it, nothing reads it."""
    return getattr, (Step(ABCMeta, ("Donor", (), {})), ABC_STATE)


def _path_shape(describer: Describer, path: Any) -> Shape:
    is_standard = type(path).__module__.startswith("pathlib")
    return Shape("path", (type(path), str(path))) if is_standard else describer.reduced(path)


def _fraction_shape(describer: Describer, obj: Any) -> Shape:
    is_standard = type(obj).__module__ == "fractions"
    return Shape("fraction", obj.as_integer_ratio()) if is_standard else describer.reduced(obj)


def _has_no_hooks_of_its_own(cls: type) -> bool:
    between = cls.__mro__[: cls.__mro__.index(_known_base(cls))]
    return all(HOOKS.isdisjoint(vars(base)) for base in between if is_python_class(base))


def _base(reduce: Reduce, sort: type[Kind] = Kind, **answers: Any) -> Kind:
    return sort(reduce, covers=_has_no_hooks_of_its_own, **answers)


_RANDOM_SAVER = Saver.of_methods("random", "getstate", "setstate")
MODULE_SAVERS = {"random": _RANDOM_SAVER}
_SYSTEM, _COUNTING = Kind(_system_reduce), InstanceKind(role=Role.INSTANCE)
_OVERLAID, _PATH = _base(_overlaid_reduce, InstanceKind), InstanceKind(shape=_path_shape)
_CONCRETE_PATHS = ("PosixPath", "WindowsPath", "_local.PosixPath", "_local.WindowsPath")
_CONCRETE_PATH = InstanceKind(
    path_reduce, shape=_path_shape, covers=lambda cls: cls.__module__.startswith("pathlib")
)
# By the name of a base, so that no module is imported to look for it.
_KINDS: dict[str, Kind] = {
    **dict.fromkeys(GAINED_ATTRIBUTES, _base(_gaining_reduce, InstanceKind)),
    **dict.fromkeys(("html.parser.HTMLParser", "pprint.PrettyPrinter"), _OVERLAID),
    **dict.fromkeys(("pathlib.PurePath", "pathlib._local.PurePath"), _PATH),
    **dict.fromkeys((f"pathlib.{name}" for name in _CONCRETE_PATHS), _CONCRETE_PATH),
    **dict.fromkeys(("threading.Event", "threading.Semaphore"), _COUNTING),
    **dict.fromkeys(("_json.Scanner", "_json.Encoder"), SHARED),
    "_abc._abc_data": Kind(_abc_state_reduce, copy=share, copies_first=True),
    "_queue.SimpleQueue": _base(_simple_queue_reduce),
    "argparse.Namespace": InstanceKind(is_setting=True),
    "ast.AST": _base(_node_reduce, InstanceKind),
    "contextlib._GeneratorContextManagerBase": _base(_manager_reduce),
    "fractions.Fraction": InstanceKind(shape=_fraction_shape),
    "json.decoder.JSONDecoder": _base(_decoder_reduce, role=Role.OPAQUE),
    "os._Environ": _base(_environment_reduce, InstanceKind),
    "random.Random": _base(_random_reduce, saver=lambda obj: _RANDOM_SAVER),
    "random.SystemRandom": Kind(
        lambda session, obj: (type(obj), ()), covers=lambda cls: cls.__module__ == "random"
    ),
    "re.Match": InstanceKind(_match_reduce),
    "re.Pattern": InstanceKind(_pattern_reduce, supersedes="re"),
    "re.Scanner": _base(_scanner_reduce, InstanceKind, role=Role.OPAQUE),
    "threading.Thread": _base(
        lambda session, thread: families.threads.thread_reduce(session, thread)
    ),
    "threading.Condition": _base(_condition_reduce),
}


def _name_of(cls: type) -> str:
    return f"{cls.__module__}.{cls.__qualname__}"


def _known_base(cls: type) -> Any:
    return next((base for base in cls.__mro__ if _name_of(base) in _KINDS), object)


def kind_for(cls: type) -> Kind | None:
    if cls.__module__ == "sys" and issubclass(cls, tuple):
        return _SYSTEM
    return _KINDS.get(_name_of(_known_base(cls)))
