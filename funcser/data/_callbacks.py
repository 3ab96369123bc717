"""Calling the user's functions: which arguments they ask for, and where they failed."""

from __future__ import annotations

import inspect
from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from typing import Any


@dataclass(frozen=True)
class Callback:
    """A function of one argument, which may also ask for `rng` and other values by name."""

    function: Callable[..., Any]
    rng_is_second: bool
    keywords: tuple[str, ...]

    @property
    def wants_more(self) -> bool:
        return self.rng_is_second or bool(self.keywords)

    def __call__(self, subject: object, **offered: object) -> Any:
        keywords = {name: offered[name] for name in self.keywords}
        if self.rng_is_second:
            return self.function(subject, offered["rng"], **keywords)
        return self.function(subject, **keywords)


def bind(option: str, function: Callable[..., Any], offered: tuple[str, ...]) -> Callback:
    """Work out how to call `function`, or raise TypeError if it cannot be called so."""
    if not callable(function):
        raise TypeError(f"{option} must be callable, not {type(function).__name__}")
    try:
        signature = inspect.signature(function, follow_wrapped=False)
        adapts = any(p.kind is p.VAR_POSITIONAL for p in signature.parameters.values())
        # A decorator's (*args, **kwargs) says nothing, but it may also supply arguments itself:
        # what it wraps tells what is wanted, and the decorator tells what is accepted.
        wanted = inspect.signature(function) if adapts else signature
    except (TypeError, ValueError, NameError):
        return Callback(function, False, ())
    callback = _choose_arguments(function, wanted, offered)
    try:
        signature.bind(*[None] * (1 + callback.rng_is_second), **dict.fromkeys(callback.keywords))
    except TypeError as error:
        extras = f", and optionally {', '.join(offered)}" if offered else ""
        raise TypeError(f"{option} must take one argument{extras}: {error}") from None
    return callback


def _choose_arguments(
    function: Callable[..., Any], signature: inspect.Signature, offered: tuple[str, ...]
) -> Callback:
    rest = list(signature.parameters.values())[1:]
    rng_is_second = bool(rest) and "rng" in offered and _takes_rng(rest[0], offered)
    keywords = tuple(
        parameter.name
        for parameter in rest[rng_is_second:]
        if parameter.name in offered
        and parameter.kind in (parameter.POSITIONAL_OR_KEYWORD, parameter.KEYWORD_ONLY)
        and _is_open(parameter)
    )
    return Callback(function, rng_is_second, keywords)


def _takes_rng(parameter: inspect.Parameter, offered: tuple[str, ...]) -> bool:
    if parameter.kind not in (parameter.POSITIONAL_ONLY, parameter.POSITIONAL_OR_KEYWORD):
        return False
    if parameter.name in offered:
        return parameter.name == "rng" and _is_open(parameter)
    return parameter.default is parameter.empty


def _is_open(parameter: inspect.Parameter) -> bool:
    """False where the user has bound a value already, as in `partial(f, rng=mine)`."""
    return parameter.default is parameter.empty or parameter.default is None


def blame(error: BaseException, where: str, chunk: int | None = None) -> None:
    """Make an error from user code say where it happened, for the caller to raise again."""
    if isinstance(error, StopIteration):
        # It would pass for the end of the epoch.
        replacement = RuntimeError("StopIteration was raised")
        blame(replacement, where, chunk)
        raise replacement from error
    # An exception may be frozen, and must reach the consumer even so.
    with suppress(AttributeError, TypeError):
        if chunk is not None:
            error.chunk_index = chunk  # type: ignore[attr-defined]
        if where not in str(error):
            _add_to_message(error, where)


def _add_to_message(error: BaseException, where: str) -> None:
    plain = type(error).__str__ is BaseException.__str__
    if isinstance(error, OSError) and isinstance(error.strerror, str):
        error.strerror = f"{error.strerror} ({where})"
    elif type(error) is KeyError:
        error.args = (*error.args, where)
    elif plain or isinstance(error, OSError):
        if not error.args:
            error.args = (where,)
        elif len(error.args) == 1 and isinstance(error.args[0], str):
            error.args = (f"{error.args[0]} ({where})",)
    notes = getattr(error, "__notes__", [])
    if where not in str(error) and where not in notes:
        error.__notes__ = [*notes, where]
