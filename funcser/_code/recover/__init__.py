"""Recover source from bytecode, and accept it only if it compiles to code that behaves alike."""

from __future__ import annotations

import contextlib
import threading
from types import CodeType

from ..._python.frames import raise_if_interruption
from ..._python.opcodes import IS_KNOWN
from ..._python.versions import MINOR
from ..scaffold import compile_source, source_from_text
from ..source import Source
from .alignment import with_original_lines
from .bodies import Merging
from .compare import Comparison, is_class
from .definitions import decompile
from .limits import STEPS, Budget, Exhausted, Unrecoverable
from .scopes import COMPREHENSIONS
from .text import unparse

__all__ = ["recover"]

_FAILED = "its bytecode cannot be decompiled: "
_MERGINGS: tuple[Merging, ...] = ("site", "line", "none")


def recover(code: CodeType) -> Source | str:
    """Give verified source for a function's code, or the reason that there is none."""
    if not IS_KNOWN:
        return f"the bytecode of this Python (3.{MINOR}) cannot be decompiled"
    if is_class(code) or code.co_name in COMPREHENSIONS - {"<genexpr>"}:
        return "only the bytecode of a def or a lambda can be decompiled"
    if code.co_varnames[:1] == (".format",):
        return "the bytecode that evaluates an annotation or a type alias cannot be decompiled"
    try:
        return _search(code)
    except RecursionError:
        return _search_on_new_stack(code)


def _search_on_new_stack(code: CodeType) -> Source | str:
    """A pickler may call from deep in its own recursion, which must not change the answer."""
    results: list[Source | str] = [_FAILED + "code that is nested this deeply"]

    def search() -> None:
        with contextlib.suppress(RecursionError):
            results.append(_search(code))

    with contextlib.suppress(RuntimeError):
        thread = threading.Thread(target=search, name="funcser-recover", daemon=True)
        thread.start()
        thread.join()
    return results[-1]


def _search(code: CodeType) -> Source | str:
    comparison = Comparison(Budget(STEPS))
    reasons = []
    try:
        for merging in _MERGINGS:
            found = _attempt(code, comparison, merging)
            if isinstance(found, Source):
                return found
            reasons.append(found)
    except (Exhausted, MemoryError):
        reasons.append("a function this large or tangled")
    return _FAILED + reasons[0]


def _attempt(code: CodeType, comparison: Comparison, merging: Merging) -> Source | str:
    try:
        source = source_from_text(code, unparse(decompile(code, comparison, merging)))
        if comparison.same_code(code, compile_source(source)):
            return with_original_lines(code, source, comparison)
    except (Exhausted, MemoryError, RecursionError):
        raise
    except Unrecoverable as error:
        return str(error)
    except SyntaxError as error:
        return f"code that has no valid spelling ({error.msg})"
    except Exception as error:
        raise_if_interruption(error)
        # The stages assume the shapes that the compiler makes; bytecode can have any other.
        return "a sequence of instructions that the compiler does not make"
    return "the recovered text compiles to different code"
