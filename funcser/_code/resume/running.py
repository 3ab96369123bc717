"""What a variant calls on its way to the pause. None of it runs the program's own code."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial
from inspect import isawaitable
from types import CodeType, CoroutineType
from typing import Any

DELEGATE = "delegate"


class Box:
    """A constant of one resumed generator's code. It is empty once that has reached its pause.

    The collector does not look into code, so whatever stayed here would never be freed.
    """

    __slots__ = ("_handed_on", "original", "resumption", "values", "variant")

    def __init__(self, original: CodeType, variant: Any, resumption: Callable[[], Any]) -> None:
        self.original, self.variant, self.resumption = original, variant, resumption
        self.values: dict[str, Any] = {}
        self._handed_on: list[Any] = []

    def take(self, key: str) -> Any:
        return self.values.pop(key)

    def once(self, key: str) -> Turn:
        return Turn(self.take(key), self._handed_on, None)

    def awaiting_next(self, key: str) -> Turn:
        return Turn(self.take(key), self._handed_on, self.awaited())

    def rest(self) -> _Made:
        """The iterator of the turn that has just ended."""
        return self.given(self._handed_on.pop() if self._handed_on else Turn(None, [], _OVER))

    def given(self, iterator: Any) -> _Made:
        """Lets a loop use an iterator without another call to its `__iter__`."""
        return _Made(__iter__=lambda: iterator, __aiter__=lambda: iterator)

    def entered(self, key: str) -> _Made:
        leave = self.take(key)
        return _Made(__enter__=tuple, __exit__=leave, __aenter__=_nothing, __aexit__=leave)

    def entering(self, key: str) -> _Made:
        awaited = self.awaited()
        return _Made(__aenter__=lambda: awaited, __aexit__=self.take(key))

    def exiting(self) -> _Made:
        awaited = self.awaited()
        return _Made(__aenter__=_nothing, __aexit__=lambda *error: awaited)

    def delegate(self) -> Any:
        return self.take(DELEGATE)

    def awaited(self) -> Any:
        delegate = self.delegate()
        return (
            delegate
            if type(delegate) is not Relay and isawaitable(delegate)
            else _Made(__await__=lambda: delegate)
        )


def box_of(code: CodeType) -> Box | None:
    last = code.co_consts[-1] if code.co_consts else None
    return last if type(last) is Box else None


class _Made:
    """An object with the given special methods. Slots hand them out as they are, unbound."""

    __slots__ = ("__aenter__", "__aexit__", "__aiter__", "__anext__", "__await__")
    __slots__ += ("__enter__", "__exit__", "__iter__")  # type: ignore[assignment]

    def __init__(self, **methods: Any) -> None:
        for name, method in methods.items():
            setattr(self, name, method)


def _nothing() -> _Made:
    return _Made(__await__=().__iter__)


def with_next(awaitable: Any) -> Any:
    """An async iterator whose next step is `awaitable`."""
    return _Made(__anext__=lambda: awaitable)


_OVER = object()


class Turn:
    """Gives `first`, and then hands a loop's iterator on. A `break` lets go of it, as it would."""

    __slots__ = ("_first", "_hand_on", "iterator")

    def __init__(self, iterator: Any, handed_on: list[Any], first: Any) -> None:
        self.iterator, self._hand_on, self._first = iterator, handed_on.append, first

    def __iter__(self) -> Turn:
        return self

    __aiter__ = __iter__

    def __next__(self, end: type[Exception] = StopIteration) -> Any:
        first, self._first = self._first, _OVER
        if first is _OVER:
            self._hand_on(self.iterator)
            raise end
        return first

    def __anext__(self) -> Any:
        return self.__next__(StopAsyncIteration)


class Relay:
    """Stands for what a generator delegates to, and keeps from it the step that reaches the pause.

    After that step `__next__` is the target's own, so no call of ours is in between.
    """

    __slots__ = ("__next__", "target")

    def __init__(self, target: Any) -> None:
        self.target, self.__next__ = target, self._open

    def _open(self) -> None:
        target = self.target
        self.__next__ = (
            partial(target.send, None) if type(target) is CoroutineType else partial(next, target)
        )

    def __iter__(self) -> Relay:
        return self

    def __getattr__(self, name: str) -> Any:
        return getattr(self.target, name)


def unwrapped(value: Any) -> Any:
    """What a value on a variant's stack stands for."""
    if type(value) is Turn:
        return value.iterator
    return value.target if type(value) is Relay else value
