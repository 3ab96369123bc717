"""A cached result as funcser writes it, inside the pickle in which joblib stores it.

That way joblib's backends, compression and limits all apply. What a name leads to goes by that
name, and functions get the live globals of their module, so a hit gives what a call would.
"""

from __future__ import annotations

import operator
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from types import FunctionType
from typing import Any, NamedTuple

from .._envelope.contents import is_large
from .._errors import DeserializeError, SerializeError
from .._kinds.ours import SomeGlobals
from .._kinds.steps import Step
from .._kinds.storage import is_users, stored_attributes
from .._pickler.loading import read_stream
from .._pickler.writing import write
from .._policy.locating import namespace_of, resolve
from .._policy.policy import Policy
from .._rebuild.names import lookup
from .._rebuild.scripts import destination
from .._rebuild.steps import last


class Surroundings(NamedTuple):
    """The globals of a call's function, its classes of a name, and whether it reads a global."""

    space: Callable[[], dict[str, Any]]
    classes: Callable[[str], list[type]]
    reads: Callable[[str, object], bool]


_current: ContextVar[Surroundings | None] = ContextVar("surroundings", default=None)


@contextmanager
def loading_for(call: Surroundings) -> Iterator[None]:
    mark = _current.set(call)
    try:
        yield
    finally:
        _current.reset(mark)


class Packed:
    """A result that `is_shelved` will be loaded apart from any call."""

    def __init__(
        self, result: object, call: Surroundings, policy: Policy, is_shelved: bool
    ) -> None:
        space, self._reads = call.space(), call.reads
        self._globals, self._classes = SomeGlobals(space, {}), None if is_shelved else call.classes
        written = write(
            Step(last, (self._globals, result)),
            policy,
            intercept=self._by_name,
            out_of_band=lambda buffer: is_large(buffer),  # Unlike a file, it streams no device.
            roots=[("the result", result)],
            leaves_out=lambda held, name: held is space,
        )
        self.has_definitions = written.has_definitions
        buffers = [_storable(each) for each in written.buffers]
        self._parts = str(space.get("__name__")), written.joined(), buffers

    def _by_name(self, obj: Any) -> Any:
        if _is_marker(obj):
            names = [name for name, value in self._globals.space.copy().items() if value is obj]
            read = next((name for name in names if self._reads(name, obj)), None)
            return (operator.getitem, (self._globals, read)) if read else None
        is_class = issubclass(type(obj), type)
        if not (is_class or type(obj) is FunctionType) or not is_users(obj):
            return None
        home, name = obj.__module__, obj.__qualname__
        if self._globals.space.get(name) is obj:
            return operator.getitem, (self._globals, name)
        if resolve(home, name) is obj:
            return lookup, (home, name)
        found = self._classes(name) if is_class and self._classes else []
        if len(found) > 1 and any(each is obj for each in found):
            raise SerializeError(f"the call uses several classes named {name}.")
        return (reached_class, (name,)) if found and found[0] is obj else None

    def __reduce__(self) -> tuple[Any, ...]:
        return unpacked, self._parts


def _is_marker(obj: object) -> bool:
    """Such as `MISSING = object()`, which has nothing but its identity."""
    return all(map(is_users, type(obj).__mro__[:-1])) and not (
        isinstance(obj, type) or stored_attributes(obj)
    )


def _storable(buffer: Any) -> Any:
    """joblib writes an array without a copy."""
    raw, numpy = buffer.raw(), sys.modules.get("numpy")
    return bytearray(raw) if numpy is None else numpy.frombuffer(raw, "u1")


# Caches hold the module and the names of these two.


def reached_class(name: str) -> type:
    """A class that no name leads to, such as one that was defined in a function."""
    call = _current.get()
    found = call.classes(name) if call else []
    if len(found) != 1:
        raise DeserializeError(f"only a call of its function can load a result that holds {name}")
    return found[0]


def unpacked(home: str, stream: bytes, buffers: list[Any]) -> Any:
    call = _current.get()
    space = call.space() if call else {}
    if space.get("__name__") != home:  # A shelved result, which another function may be reading.
        space = namespace_of(sys.modules.get(home))
    mark = destination.set(space or None)
    try:
        return read_stream(stream, None, buffers)
    finally:
        destination.reset(mark)
