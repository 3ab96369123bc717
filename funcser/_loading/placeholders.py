"""Load what can be loaded, and keep what the payload said about the rest."""

from __future__ import annotations

import warnings
from collections.abc import Sequence
from functools import partial
from typing import Any, NoReturn

from .._errors import (
    CorruptError,
    DeserializeError,
    MissingAttributeError,
    MissingNameError,
    NotAllowedError,
)
from .._python.frames import user_stacklevel
from .._rebuild.names import lookup
from .._rebuild.steps import last
from .._wire import MODULE as WIRE
from .engine import Engine
from .gates import Gate
from .resolver import Substitute

_SETTERS = {
    *("set_attributes", "drop_attributes", "insert", "fill_items", "fill_weak", "fill_array"),
    *("fill", "fill_class", "commit_class", "fill_dispatcher"),
}
_REFUSED = (
    "call bool iter len contains getitem setitem delitem int float index enter neg lt le gt ge "
    "add radd sub rsub mul rmul truediv rtruediv floordiv mod pow matmul rmatmul and or ror "
    "instancecheck subclasscheck mro_entries setattr delattr"
)


class Placeholder:
    """Stands for something that a load with `placeholders=True` could not make.

    name: what was missing, as "module:Name". reason: why.
    args, state, items: the constructor arguments, state and contents that the payload gave it.
    Any other use raises `DeserializeError`. Saving it writes what it stands for.
    """

    __module__ = "funcser"
    __slots__ = ("__weakref__", "_record")
    _record: _Record

    def __init__(self) -> None:
        raise TypeError("only a load makes placeholders")

    @property
    def name(self) -> str:
        return self._record.name

    @property
    def reason(self) -> str:
        return self._record.reason

    @property
    def args(self) -> tuple[Any, ...]:
        return self._record.args

    @property
    def state(self) -> Any:
        return self._record.state

    @property
    def items(self) -> list[Any] | dict[Any, Any]:
        return dict(self._record.pairs) or self._record.items

    def __repr__(self) -> str:
        return f"<placeholder for {self.name}>"

    def __getattr__(self, attribute: str) -> NoReturn:
        raise MissingAttributeError(_complaint(self, f"it has no {attribute!r}"), [self.name])

    def __reduce__(self) -> tuple[Any, ...]:
        record = self._record
        parts = iter(record.items) if record.items else None, iter(record.pairs)
        if not record.steps:
            return (*record.call, record.built, *parts)
        return (*record.call, [_Step(*each) for each in record.steps], *parts, last)


def _complaint(placeholder: Placeholder, what: str) -> str:
    return (
        f"this is a placeholder for {placeholder.name}, so {what}: {placeholder.reason}.\n"
        "  What was saved is in its .args, .state and .items."
    )


def _refuse(self: Placeholder, /, *arguments: Any, **keywords: Any) -> NoReturn:
    raise MissingNameError(_complaint(self, "it cannot be used"), [self.name])


for _name in _REFUSED.split():
    setattr(Placeholder, f"__{_name}__", _refuse)


class _Record:
    def __init__(self, name: str, reason: str, call: tuple[Any, Any], args: Any) -> None:
        self.name, self.reason, self.call = name, reason, call
        self.args: tuple[Any, ...] = args
        self.state: Any = None
        self.built: Any = None
        self.items: list[Any] = []
        self.pairs: list[tuple[Any, Any]] = []
        self.steps: list[tuple[Any, Any]] = []


class _Step:
    def __init__(self, *call: Any) -> None:
        self.call = call

    def __reduce__(self) -> tuple[Any, ...]:
        return self.call


def _placeholder(name: str, reason: str, call: tuple[Any, Any], args: Any = ()) -> Placeholder:
    made = object.__new__(Placeholder)
    object.__setattr__(made, "_record", _Record(name, reason, call, args))
    return made


def _derived(origin: Placeholder, function: Any, arguments: Any, shown: Any) -> Placeholder:
    return _placeholder(origin.name, origin.reason, (function, arguments), shown)


class Lenient(Engine):
    """It comes before the guard, if there is one: a placeholder runs nothing."""

    def load(self) -> Any:
        self._lost: dict[str, str] = {}
        value = super().load()
        if self._lost:
            lines = [f"{name}: {reason}" for name, reason in self._lost.items()]
            message = "\n  ".join(["loaded with placeholders for:", *lines])
            warnings.warn(message, stacklevel=user_stacklevel())
        return value

    def _lose(self, name: str, error: Exception, call: tuple[Any, Any]) -> Placeholder:
        reason = self._lost.setdefault(name, str(error).partition("\n")[0].rstrip("."))
        return _placeholder(name, reason, call)

    def find_class(self, module: str, name: str) -> Any:
        try:
            return super().find_class(module, name)
        except MissingNameError as error:
            return self._lose(f"{module}:{name}", error, (lookup, (module, name)))

    def call(self, function: Any, arguments: tuple[Any, ...]) -> Any:
        if type(function) is Placeholder:
            return _derived(function, function, arguments, arguments)
        real, step = _unwrapped(function)
        first = arguments[0] if arguments else None
        if type(first) is Placeholder and step in _SETTERS:
            return _note_step(first._record, step, real, arguments)
        if type(first) is Placeholder and (step == "layout" or real is getattr):
            return _derived(first, real, arguments, ())
        try:
            return super().call(function, arguments)
        except Exception as error:
            lost = _lost_among(arguments)
            # A gate refuses to make an instance of a placeholder, which is no class.
            is_about_first = type(function) is Gate and type(first) is Placeholder
            if isinstance(error, CorruptError | NotAllowedError) and not is_about_first:
                raise
            if lost:
                return _derived(lost[0], real, arguments, arguments[first is lost[0] :])
            if not (step and isinstance(error, DeserializeError)):
                raise
            return self._lose(_subject(step, arguments, error), error, (real, arguments))

    def new(self, cls: Any, arguments: tuple[Any, ...], keywords: dict[str, Any]) -> Any:
        if type(cls) is not Placeholder:
            return super().new(cls, arguments, keywords)
        make: Any = _derived(cls, getattr, (cls, "__new__"), ())
        make = partial(make, **keywords) if keywords else make
        return _derived(cls, make, (cls, *arguments), arguments)

    def build(self, target: Any, state: Any) -> None:
        if type(target) is Placeholder:
            target._record.state = target._record.built = state
        else:
            super().build(target, state)

    def extend(self, target: Any, items: list[Any]) -> None:
        if type(target) is Placeholder:
            target._record.items += items
        else:
            super().extend(target, items)

    def assign(self, target: Any, flat: Sequence[Any]) -> None:
        if type(target) is Placeholder:
            target._record.pairs += zip(flat[::2], flat[1::2], strict=True)
        else:
            super().assign(target, flat)


def _unwrapped(function: Any) -> tuple[Any, str]:
    """The function as a stream would name it, and its name if it is a wire function."""
    if type(function) is Gate:
        function = function.function
    if type(function) is Substitute:
        function = function.stands_for
    is_ours = getattr(function, "__module__", None) == WIRE
    return function, function.__name__ if is_ours else ""


def _note_step(record: _Record, step: str, function: Any, arguments: tuple[Any, ...]) -> None:
    # The second writer sets some attributes early, and drops them before the real state comes.
    if step == "drop_attributes":
        record.steps.clear()
        record.state = None
        return
    record.steps.append((function, arguments))
    given = arguments[-1]
    if step != "insert":
        can_merge = type(given) is dict and type(record.state) is dict
        record.state = {**record.state, **given} if can_merge else given


def _lost_among(arguments: tuple[Any, ...]) -> list[Placeholder]:
    inner = [item for each in arguments if type(each) is tuple for item in each]
    return [each for each in (*arguments, *inner) if type(each) is Placeholder]


def _subject(step: str, arguments: tuple[Any, ...], error: Exception) -> str:
    if step in ("function", "code"):
        from .._code.received import Fields

        return f"function {Fields.decode(arguments[0]).qualname}"
    if step == "layout":
        return f"{arguments[0].__module__}:{arguments[0].__qualname__}"
    missing = getattr(error, "missing", None)
    return str(missing[0]) if missing else step
