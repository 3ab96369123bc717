"""Define a Triton kernel again. It is compiled when it first runs, for the reader's device."""

from __future__ import annotations

import inspect
import linecache
import re
import textwrap
from contextlib import suppress
from types import FunctionType
from typing import Any

from xxhash import xxh3_64_hexdigest

from .._wire import wire
from .names import module

SIGNATURE = ("__defaults__", "__kwdefaults__", "__annotations__")


def text_of(function: FunctionType) -> str | None:
    """What Triton would compile: the source, less its indentation and its decorators."""
    with suppress(OSError):
        text = textwrap.dedent(inspect.getsource(function))
        if start := re.search(r"^def\s+\w+\s*\(", text, re.MULTILINE):
            return text[start.start() :]
    return None


@wire
def triton_kernel(
    cls: Any, function: Any, text: str, signature: dict[str, Any], options: dict[str, Any]
) -> Any:
    """`cls` is None for `triton.jit`, which gives the interpreter's class where that is on.

    `signature` has attributes of the function, which may not have been given its own yet.
    """
    for name, value in signature.items():
        if not getattr(function, name):
            setattr(function, name, value)
    if text_of(function) != text:
        function = _with_text(function, text)
    return (cls or module("triton").jit)(function, **options)


def _with_text(function: Any, text: str) -> FunctionType:
    """Triton reads the source through the file name, and the bytecode not at all."""
    file = f"<triton-{xxh3_64_hexdigest(text.encode())}>"
    linecache.cache[file] = len(text), None, text.splitlines(keepends=True), file
    code = function.__code__.replace(co_filename=file, co_firstlineno=1)
    made = FunctionType(code, function.__globals__, function.__name__, None, function.__closure__)
    for name in (*SIGNATURE, "__module__", "__qualname__", "__doc__"):
        setattr(made, name, getattr(function, name))
    return made


@wire
def fill_triton_kernel(kernel: Any, state: tuple[dict[str, Any], dict[str, Any]]) -> None:
    """Takes attributes, and the globals that its text names though its bytecode does not."""
    attributes, named = state
    vars(kernel).update(attributes)
    for name, value in named.items():
        kernel.fn.__globals__.setdefault(name, value)


def target() -> str | None:
    """The sort of device that kernels are compiled for here."""
    with suppress(AssertionError, ImportError, RuntimeError):
        return repr(module("triton.runtime").driver.active.get_current_target())
    return None


@wire
def triton_tuner(
    kernel: Any, options: dict[str, Any], choices: dict[Any, Any], chosen_for: str | None
) -> Any:
    """Another configuration may round otherwise, so the choices hold on the same sort of device."""
    tuner = module("triton").autotune(**options)(kernel)
    if choices and chosen_for == target():
        tuner.cache.update(choices)
    return tuner
