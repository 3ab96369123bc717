"""Generators, coroutines and async generators, and the objects that drive them."""

from __future__ import annotations

import dis
import inspect
import os
import sys
import warnings
from collections.abc import Iterator
from itertools import islice
from types import AsyncGeneratorType, CellType, CodeType, FunctionType, ModuleType
from typing import Any
from weakref import WeakValueDictionary

from .._code.records import describe_code
from .._code.resume.reading import Frame, original_code, read_frames
from .._code.resume.resuming import Resumption, resumption_of
from .._code.resume.running import DELEGATE
from .._code.resume.scopes import GIVEN, ITEMS, Unsupported
from .._errors import FidelityWarning, SerializeError
from .._policy.by_value import ValuePlan
from .._policy.locating import MAIN_MODULES, namespace_of
from .._python import generators as raw
from .._python import referents
from .._python.frames import user_stacklevel
from .._python.versions import HAS
from .._rebuild import generators as rebuild
from .functions import submodules
from .kind import Copier, Describer, Graft, InGenerators, Kind, Reduction, Session, Task
from .settings import warn_of_settings
from .shapes import Shape, table
from .steps import Step
from .storage import UNNAMED, Edge, Role
from .variables import cell_values

_SORT = inspect.CO_COROUTINE | inspect.CO_ITERABLE_COROUTINE | inspect.CO_ASYNC_GENERATOR
_INSTEAD = "Save the function that makes it, or a list of its items."
# By the last word of its key, what a path calls a value that no variable holds.
_HELD = {
    DELEGATE: "waiting for",
    GIVEN: "loop",
    ITEMS: "items so far",
    "iterator": "loop",
    "exit": "with",
    "error": "exception",
    "raise": "exception",
}


class _Met:
    """What one save knows of the generators that it has met."""

    def __init__(self) -> None:
        self.seen: dict[int, object] = {}
        # Those about to be met as another's delegate, which runs them to their pause with itself.
        self.delegates: dict[int, object] = {}


# By the ids of their code and globals, so that every pass of a save meets the same one.
_stand_ins: WeakValueDictionary[tuple[int, int], FunctionType] = WeakValueDictionary()


def stand_in(generator: Any) -> FunctionType:
    """A function that has its code and its globals. The cells go with its frames."""
    code, space = original_code(generator), raw.frame_of(generator).f_globals
    if (function := _stand_ins.get((id(code), id(space)))) is None:
        cells = tuple(CellType() for _ in code.co_freevars)
        function = _stand_ins[id(code), id(space)] = FunctionType(code, space, None, None, cells)
        if not HAS["qualified code"] and generator.__qualname__.endswith(code.co_name):
            function.__qualname__ = generator.__qualname__
    return function


class _Paused:
    """A generator that has not finished, as one save sees it."""

    def __init__(self, session: Session, generator: Any) -> None:
        session.memory[InGenerators]
        self.function = function = stand_in(generator)
        self.code: CodeType = function.__code__
        self.frames = _frames(generator, function)
        plan = session.choose(self.code).plan
        if type(plan) is not ValuePlan or not plan.portable:
            raise SerializeError(
                f"{_title(generator)} is resumed from its source, and the policy leaves that out.",
                remedy='Add "source" to the order of the policy.',
            )
        # Imported code goes on in the reader's module. A script's takes its globals along.
        module = _module_of(function)
        is_imported = module is not None and type(session.choose(module).plan) is not ValuePlan
        self.home: Any = module if is_imported else function
        used = describe_code(self.code).globals if is_imported else ()
        self.needs = " ".join(name for name in used if name in function.__globals__)


def _module_of(function: FunctionType) -> ModuleType | None:
    """Unless it is a script's, or is local and so takes its globals along as a closure does."""
    name = function.__globals__.get("__name__")
    is_named = type(name) is str and name not in MAIN_MODULES and "<" not in function.__qualname__
    module = sys.modules.get(str(name)) if is_named else None
    return module if namespace_of(module) is function.__globals__ else None


def _frames(generator: Any, function: FunctionType) -> list[Frame]:
    try:
        frames = read_frames(generator, function)
    except Unsupported as error:
        remedy = "Save it while it is paused." if raw.is_running(generator) else _INSTEAD
        raise SerializeError(
            f"{_title(generator)} cannot be saved: {error}.", remedy=remedy
        ) from None
    if function.__globals__ is vars(os) and function.__name__ in ("walk", "_walk"):
        _drop_listing(frames[0].variables)
    waiting = frames[-1].held.get(DELEGATE)
    if str(type(waiting).__module__).lstrip("_").partition(".")[0] == "asyncio":
        raise SerializeError(
            f"{_title(generator)} awaits a future, which only its event loop can complete.",
            remedy="Save the coroutine before it starts, or save its result.",
        )
    return frames


def _drop_listing(variables: dict[str, Any]) -> None:
    """`os.walk` has done with a folder's listing by the time that it yields."""
    for name, value in list(variables.items()):
        if type(value).__name__ in ("DirEntry", "ScandirIterator"):
            del variables[name]


def _warn_of_addresses(session: Session, generator: Any, paused: _Paused) -> None:
    if "id" not in describe_code(paused.code).globals:
        return
    for _, name, value in _edges(paused.frames):
        keys = list(islice(value, 8)) if issubclass(type(value), dict | set) else []
        if keys and all(type(key) is int and key >> 20 > 0 and not key % 8 for key in keys):
            session.warn(
                generator,
                f"its local {name!r} has the id() of objects as keys, and those will differ.",
                "Key it by the objects themselves.",
            )


def _check_step(generator: Any, is_awaiting: bool) -> None:
    """Before 3.13, a `throw` into one of its steps can leave an async generator stuck."""
    if type(generator) is AsyncGeneratorType and generator.ag_running != is_awaiting:
        raise SerializeError(
            f"{_title(generator)} was left stuck by a step that was abandoned.", remedy=_INSTEAD
        )


def _title(generator: Any) -> str:
    line = f", at line {frame.f_lineno}," if (frame := raw.frame_of(generator)) else ""
    return f"{type(generator).__name__.replace('_', ' ')} {generator.__qualname__}{line}"


def _edges(frames: list[Frame]) -> Iterator[Edge]:
    # What it waits for comes first: that is the cause, if it is an event loop's.
    if DELEGATE in frames[-1].held:
        yield UNNAMED, _HELD[DELEGATE], frames[-1].held[DELEGATE]
    for frame in frames:
        in_cells = {name: v for name, cell in frame.cells.items() for v in cell_values(cell)}
        for name, value in (frame.variables | in_cells).items():
            is_hidden = name in (GIVEN, ITEMS)
            yield (UNNAMED, _HELD[name], value) if is_hidden else (" -> local {!r}", name, value)
        for key, value in frame.held.items():
            if key != DELEGATE:
                yield UNNAMED, _label(key), value


def _label(key: str) -> str:
    return _HELD.get(key.rpartition(" ")[2], "operand")


class GeneratorKind(Kind):
    role = Role.OPAQUE
    copies_first = True

    def reduce(self, session: Session, obj: Any) -> Reduction:
        names = obj.__name__, obj.__qualname__
        if raw.frame_of(obj) is None:
            _check_step(obj, False)
            return rebuild.finished_generator, (raw.code_of(obj).co_flags & _SORT, *names)
        paused, met = _Paused(session, obj), session.memory[_Met]
        frames = paused.frames
        _check_step(obj, DELEGATE in frames[-1].held)
        warn_of_settings(session, obj, paused.function, frames[0])
        _warn_of_addresses(session, obj, paused)
        waits = met.delegates.pop(id(obj), None) is not None
        met.seen[id(obj)] = obj
        delegate = frames[-1].held.get(DELEGATE)
        if type(delegate) in raw.PREFIXES and id(delegate) not in met.seen and session.remembers:
            met.delegates[id(delegate)] = delegate
        shells, values = [each.shell() for each in frames], [each.values() for each in frames]
        held = [edge[2] for edge in _edges(frames)]
        packages = [each for each in held if type(each) is ModuleType and "__path__" in vars(each)]
        imported = submodules(packages, describe_code(paused.code).words)
        made = Step(rebuild.resumption, (paused.code, paused.home, shells, paused.needs, *imported))
        return rebuild.generator, (made, *names), (made, values, waits), None, None, rebuild.resume

    def copy(self, copier: Copier, obj: Any) -> Task | None:
        reduction, session = copier.reduction(obj), copier.session
        for (_, cause), (doubted, remedy) in list(session.doubts.items()):
            if id(doubted) == id(obj):
                session.take_back(obj, cause)
                warning = FidelityWarning(
                    cause, path=f"generator {obj.__qualname__}", remedy=remedy
                )
                warnings.warn(warning, stacklevel=user_stacklevel())
        return copier.rebuild(obj, reduction)

    def children(self, session: Session, obj: Any) -> Iterator[Edge]:
        if raw.frame_of(obj) is not None:
            paused = _Paused(session, obj)
            yield from _edges(paused.frames)
            yield UNNAMED, None, paused.home

    def parts(self, obj: Any) -> Iterator[Edge]:
        if raw.frame_of(obj) is None:
            return
        function = stand_in(obj)
        try:
            yield from _edges(_frames(obj, function))
        except SerializeError:
            return
        if _module_of(function) is None:
            yield UNNAMED, "code", function

    def running_code(self, obj: Any) -> FunctionType | None:
        return raw.frame_of(obj) and stand_in(obj)

    def rejoin(self, obj: Any, graft: Graft) -> Any:
        if (function := self.running_code(obj)) is None:
            return obj
        frames = _frames(obj, function)
        shells = [
            each._replace(cells={name: graft(cell) for name, cell in each.cells.items()}).shell()
            for each in frames
        ]
        made = Resumption(function.__code__, graft.globals_for(function), shells)

        def fill() -> None:
            made.values = [{k: graft(v) for k, v in each.values().items()} for each in frames]

        graft.resume(made, fill)
        return rebuild.generator(made, obj.__name__, obj.__qualname__)

    def may_clean_up(self, obj: Any) -> bool:
        """Whether dropping it may run a `finally` or an `__exit__`."""
        code = raw.frame_of(obj) and original_code(obj)
        return bool(code) and any(
            each.opname in raw.CLEANUPS for each in dis.get_instructions(code)
        )

    def shape(self, describer: Describer, obj: Any) -> Shape:
        head = type(obj).__name__, obj.__name__
        if raw.frame_of(obj) is None:
            return Shape("finished", head)
        paused = _Paused(describer.session, obj)
        digest = describer.code_facts(paused.code, paused.function).digest
        frames = [
            Shape("frame", (f.point, table(f.cells | f.variables, _local), table(f.held, _label)))
            for f in paused.frames
        ]
        return Shape("generator", (*head, digest, paused.home, *frames), mutable=True)


def _local(name: str) -> str:
    return _HELD[name] if name in (GIVEN, ITEMS) else f"local {name!r}"


def _step_reduce(session: Session, step: Any) -> Reduction:
    """What `asend`, `athrow` and `aclose` give. It is the only way on, once it is under way."""
    generator, *given = referents(step)
    made = resumption_of(generator)
    state = raw.UNDER_WAY if made and made.values and made.step is step else raw.step_state(step)
    if state == raw.UNDER_WAY and raw.frame_of(generator) is not None:
        if type(step).__name__.endswith("asend") and raw.is_closing(generator):
            raise SerializeError(f"{_title(generator)} has run on since it was closed.")
        return rebuild.step_under_way, (generator,)
    if state != raw.FRESH:
        return rebuild.spent_step, ()
    if type(step).__name__.endswith("asend"):
        return AsyncGeneratorType.asend, (generator, *(given or [None]))
    arguments = given[0] if given and type(given[0]) is tuple else given
    method = AsyncGeneratorType.athrow if arguments else AsyncGeneratorType.aclose
    return method, (generator, *arguments)


def _wrapper_reduce(session: Session, wrapper: Any) -> Reduction:
    (coroutine,) = referents(wrapper)
    return type(coroutine).__await__, (coroutine,)


_GENERATOR, _STEP = GeneratorKind(), Kind(_step_reduce)
_KINDS = {
    **dict.fromkeys(("generator", "coroutine", "async_generator"), _GENERATOR),
    **dict.fromkeys(("async_generator_asend", "async_generator_athrow"), _STEP),
    "anext_awaitable": Kind(lambda session, obj: (rebuild.next_or_default, (*referents(obj),))),
    "coroutine_wrapper": Kind(_wrapper_reduce),
}


def kind_for(cls: type) -> Kind | None:
    return _KINDS.get(cls.__name__)
