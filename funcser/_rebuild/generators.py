"""Rebuild generators, coroutines and async generators, and the objects that drive them."""

from __future__ import annotations

from contextlib import suppress
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_ITERABLE_COROUTINE
from types import CodeType, FunctionType, coroutine
from typing import Any

from .._code.resume.resuming import Resumption, Shell, resumption_of
from .._code.resume.running import with_next
from .._code.resume.scopes import Unsupported
from .._errors import DeserializeError
from .._wire import wire
from .checkpoints import postponed
from .options import warn_at_load


@wire
def resumption(
    code: CodeType, home: Any, shells: list[Shell], needs: str, *submodules: Any
) -> Resumption:
    """`home` is a function that has its globals, or else a module, of which it `needs` names."""
    namespace = home.__globals__ if type(home) is FunctionType else vars(home)
    if lacking := [name for name in needs.split() if name not in namespace]:
        warn_at_load(
            f"generator {code.co_name}",
            f"it goes on with its saved code, and {home.__name__} no longer has "
            f"{', '.join(lacking)}.",
            f"Load it with the writer's version of the module, or save with "
            f"Policy(by_value={home.__name__!r}).",
        )
    try:
        return Resumption(code, namespace, shells)
    except (Unsupported, SyntaxError, StopIteration) as error:
        raise DeserializeError(f"cannot resume {code.co_name} on this Python: {error}") from error


@wire
def generator(made: Resumption, name: str, qualname: str) -> Any:
    return _named(made.generator, name, qualname)


@wire
def resume(target: Any, state: tuple[Resumption, list[dict[str, Any]], bool]) -> None:
    """One that `waits` is run to its pause by the generator that delegates to it."""
    made, values, waits = state
    if made.generator is not target:
        return  # A cycle through its cells has a stream make it twice.
    made.values = values
    if (later := postponed.get()) is not None:
        later.append(made)
    elif not waits or made.is_given_up:
        made.prime()


@wire
def finished_generator(flags: int, name: str, qualname: str) -> Any:
    def plain() -> Any:
        yield

    async def awaitable() -> None:
        pass

    async def asynchronous() -> Any:
        yield

    if flags & CO_ASYNC_GENERATOR:
        made = asynchronous()
        list(made.aclose())
    else:
        function = coroutine(plain) if flags & CO_ITERABLE_COROUTINE else plain
        made = awaitable() if flags & CO_COROUTINE else function()
        made.close()
    return _named(made, name, qualname)


def _named(made: Any, name: str, qualname: str) -> Any:
    made.__name__, made.__qualname__ = name, qualname
    return made


@wire
def step_under_way(target: Any) -> Any:
    """The `asend`, `athrow` or `aclose` that an async generator is in the middle of."""
    made = resumption_of(target)
    if made is None or made.step is None:
        raise DeserializeError(f"a step of {target!r} was saved without that async generator")
    return made.step


@wire
def spent_step() -> Any:
    step = finished_generator(CO_ASYNC_GENERATOR, "", "").asend(None)
    with suppress(StopAsyncIteration):
        step.send(None)
    return step


@wire
def next_or_default(awaitable: Any, default: Any) -> Any:
    return anext(with_next(awaitable), default)
