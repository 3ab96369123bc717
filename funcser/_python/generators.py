"""Read the frame of a paused generator, coroutine or async generator. Nothing here writes one.

`gc.get_referents` gives what a frame holds, but skips empty slots and plain numbers. So the
frame's memory is read too, only to learn which slot holds which of those objects. No address is
ever followed, and no read goes past the object's own size.
"""

from __future__ import annotations

import itertools
import sys
from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import cache
from types import AsyncGeneratorType, CodeType, CoroutineType, GeneratorType
from typing import Any

from .._errors import SerializeError
from . import referents
from .opcodes import IS_KNOWN
from .versions import MINOR, PYTHON

# How this Python's compiler uses the stack, besides what `opcodes.DIALECT` says.
MOST_ON_STACK = 30  # A longer display is built item by item.
EXIT_SLOTS = 2 if MINOR >= 14 else 1
KEEPS_RAISING_PLACE = MINOR >= 11  # under the exception that an `__exit__` is given
PADS_CALLS = MINOR >= 11  # Before, only a method takes two slots.
LOADS_KEYS_LAST = MINOR < 14  # if all are constants
CONVERTS_BEFORE_FORMAT_SPEC = MINOR >= 13
SPLITS_SLICES = MINOR >= 12
# The built-ins that are not called when given a generator expression, and the slots they then use.
INLINED_CALLS = {"all": 0, "any": 0, "tuple": 1} if MINOR >= 14 else {}
INLINED_CALLS |= {"list": 1, "set": 1} if MINOR >= 15 else {}

# One of these is in any code that has a `try` or a `with`.
CLEANUPS = ("PUSH_EXC_INFO", "SETUP_FINALLY", "SETUP_WITH", "SETUP_ASYNC_WITH")
PREFIXES = {GeneratorType: "gi", CoroutineType: "cr", AsyncGeneratorType: "ag"}
FRESH, UNDER_WAY, SPENT = range(3)
EMPTY: Any = object()

# For each: whether a field is an object, a number or a flag; a known one; its fields after a step.
TOOLS: dict[str, tuple[str, Callable[[Any, Any], Any], list[Any]]] = {
    "accumulate": ("oooo", lambda make, source: make(source, max), [1, ..., max, None]),
    "batched": ("onf", lambda make, source: make(source, 3), [..., 3, False]),
    "compress": ("oo", lambda make, source: make(source, source), [..., ...]),
    "dropwhile": ("oof", lambda make, source: make(callable, source), [callable, ..., True]),
    "filterfalse": ("oo", lambda make, source: make(callable, source), [callable, ...]),
    "islice": ("onnnn", lambda make, source: make(source, 2, 50, 4), [..., 6, 50, 4, 3]),
    "pairwise": ("oo", lambda make, source: make(source), [..., 2]),
    "takewhile": ("oof", lambda make, source: make(abs, source), [abs, ..., False]),
}

_FRAME_IS_APART = MINOR < 11
_TAGS = 3 if MINOR >= 14 else 0  # The low bits of a slot. A number has both set.
_WORD = 8 if sys.maxsize > 1 << 32 else 4


def code_of(generator: Any) -> CodeType:
    return getattr(generator, PREFIXES[type(generator)] + "_code")  # type: ignore[no-any-return]


def frame_of(generator: Any) -> Any:
    """None once it has finished."""
    return getattr(generator, PREFIXES[type(generator)] + "_frame")


def is_running(generator: Any) -> bool:
    if type(generator) is AsyncGeneratorType:  # Its `ag_running` is true during an await too.
        return getattr(generator.ag_frame, "f_back", None) is not None
    return bool(getattr(generator, PREFIXES[type(generator)] + "_running"))


def slot_names(code: CodeType) -> list[str]:
    """The variables, in the order of their slots. The stack comes after them."""
    cells = [name for name in code.co_cellvars if _FRAME_IS_APART or name not in code.co_varnames]
    return [*code.co_varnames, *cells, *code.co_freevars]


def slots_of(generator: Any, count: int) -> list[Any]:
    """The first `count` slots of its frame, with EMPTY for those that hold nothing."""
    return _slots(generator, _places()[0], count)


def handled_error(generator: Any) -> BaseException:
    """For a generator that is paused in an `except` block."""
    return next(p for p in reversed(referents(generator)) if issubclass(type(p), BaseException))  # type: ignore[no-any-return]


def is_closing(generator: Any) -> bool:
    """Whether `aclose()` has begun on an async generator."""
    return type(generator) is AsyncGeneratorType and _memory(generator)[_places()[1]] == 1


def step_state(step: Any) -> int:
    """FRESH, UNDER_WAY or SPENT, for what `asend`, `athrow` or `aclose` gave."""
    _places()
    return _step_state(step)


def tool_fields(tool: Any) -> list[Any] | None:
    """The fields of an iterator of itertools, in the order of `TOOLS`; None if they are unknown."""
    return _fields(tool) if type(tool).__name__ in _readable_tools() else None


def _fields(tool: Any) -> list[Any]:
    held = {id(part): part for part in referents(tool)}
    sorts, words = TOOLS[type(tool).__name__][0], _words(tool)[object.__basicsize__ // _WORD :]
    return [
        {
            "n": word if word <= sys.maxsize else -1,
            "f": bool(word & 0xFF),
            "o": held.get(word, EMPTY),
        }[sort]
        for sort, word in zip(sorts, [*words, 0], strict=False)
    ]


@cache
def _readable_tools() -> set[str]:
    found = set()
    for name, (_, make, expected) in TOOLS.items():
        with suppress(AttributeError, ImportError):
            source = iter(range(1, 99))
            next(tool := make(getattr(itertools, name), source))
            if IS_KNOWN and _fields(tool) == [source if each is ... else each for each in expected]:
                found.add(name)
    return found


def _step_state(step: Any) -> int:
    return _memory(step)[-_WORD]


def _memory(obj: object) -> bytes:
    import ctypes

    start: Any = ctypes.POINTER(ctypes.c_char).from_buffer(ctypes.c_size_t(id(obj)))
    return bytes(start[: obj.__sizeof__()])


def _holder(generator: Any) -> Any:
    return frame_of(generator) if _FRAME_IS_APART else generator


def _words(obj: object) -> list[int]:
    data = _memory(obj)
    return memoryview(data[: len(data) // _WORD * _WORD]).cast("P").tolist()


def _slots(generator: Any, start: int, count: int) -> list[Any]:
    holder = _holder(generator)
    held = {id(part): part for part in referents(holder)}
    words = _words(holder)[start : start + count]
    found = []
    for word in words:
        if _TAGS and word & _TAGS == _TAGS:
            found.append(word >> 2)
        elif address := word & ~_TAGS:
            found.append(held[address])
        else:
            found.append(EMPTY)
    if len(found) != count:
        raise LookupError("the frame is shorter than its code needs")
    return found


@cache
def _places() -> tuple[int, int]:
    """The word at which slots start, and the byte that says "closing", from known generators."""
    try:
        if IS_KNOWN:
            return _find_slots(), _find_closing_flag()
    except (ImportError, LookupError, ValueError):
        pass
    raise SerializeError(
        f"Python {PYTHON} does not lay out a generator as funcser expects, or lacks ctypes.",
        remedy="Upgrade funcser, or save the function that makes the generator.",
    )


def _find_slots() -> int:
    def known(first: object, items: list[int], unset: object = None) -> Iterator[None]:
        del unset
        for _ in items:
            try:
                raise error
            except KeyError:
                yield

    first, items, error = object(), [5, 6, 7], KeyError()
    generator = known(first, items)
    next(generator), next(generator)
    # A frame of its own counts one slot in its basic size.
    start = type(_holder(generator)).__basicsize__ // _WORD - _FRAME_IS_APART
    *variables, cell, loop, after = _slots(generator, start, 7)
    is_right = variables == [first, items, EMPTY, 6] and cell.cell_contents is error
    is_right &= (loop, after) == (items, 2) or loop.__reduce__()[1:] == ((items,), 2)
    if not is_right or handled_error(generator) is not error:
        raise ValueError
    error.__traceback__ = None
    return start


class _Pause:
    def __await__(self) -> Any:
        yield


def _find_closing_flag() -> int:
    async def known() -> Any:
        try:
            yield
        finally:
            await _Pause()

    # Between its last pointer and its frame, an async generator has: hooked, closing, running.
    size = AsyncGeneratorType.__basicsize__
    place = size - 3 * 4 if _FRAME_IS_APART else 9 * _WORD + 1 if MINOR == 11 else 8 * _WORD + 1
    hooks = sys.get_asyncgen_hooks()
    sys.set_asyncgen_hooks(None, None)  # An event loop must not learn of these.
    try:
        for is_closed in (False, True):
            generator = known()
            list(generator.asend(None))
            step = generator.aclose() if is_closed else generator.asend(None)
            states = [_step_state(step)]
            step.send(None)
            states.append(_step_state(step))
            flag = _memory(generator)[place]
            try:
                step.send(None)
            except (StopIteration, StopAsyncIteration):
                states.append(_step_state(step))
            if states != [FRESH, UNDER_WAY, SPENT] or flag != is_closed:
                raise ValueError
    finally:
        sys.set_asyncgen_hooks(*hooks)
    return place
