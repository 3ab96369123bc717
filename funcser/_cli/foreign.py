"""Recognize another Python's bytecode. cloudpickle and dill do not record whose they hold."""

from __future__ import annotations

import opcode
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

# What every function starts with from 3.11, under the number that each version gives it.
_RESUME = {151: "Python 3.11 or 3.12", 149: "Python 3.13", 128: "Python 3.14 or 3.15"}
_PROLOGUE = ("MAKE_CELL", "COPY_FREE_VARS", "RETURN_GENERATOR", "POP_TOP", "EXTENDED_ARG", "NOP")
_ENDINGS = ("RETURN_VALUE", "RETURN_CONST", "RERAISE", "RAISE_VARARGS", "JUMP")
_NAMES = {number: name for name, number in opcode.opmap.items()}


class ForeignCode(BaseException):
    """Not an Exception, which a library on the way might swallow."""


@contextmanager
def refusing_foreign_code() -> Iterator[None]:
    """Stop a code object from being made at all, as even making one can crash.

    An audit hook cannot be removed, so this is for a process that will soon end.
    """
    is_on = True

    def check(event: str, arguments: tuple[Any, ...]) -> None:
        if is_on and event == "code.__new__" and not is_native(arguments[0]):
            known = (_RESUME[number] for number in arguments[0][::2] if number in _RESUME)
            raise ForeignCode(next(known, "another version of Python"))

    sys.addaudithook(check)
    try:
        yield
    finally:
        is_on = False


def is_native(raw: bytes) -> bool:
    """Whether these are this Python's instructions, each with its due of empty cache."""
    names, position = [], 0
    while position < len(raw):
        name = _NAMES.get(raw[position], "CACHE")
        end = position + 2 + 2 * _cache_entries(name)
        if name.startswith(("CACHE", "INSTRUMENTED")) or any(raw[position + 2 : end : 2]):
            return False
        names.append(name)
        position = end
    if position != len(raw) or not names or not names[-1].startswith(_ENDINGS):
        return False
    first = next((name for name in names if name not in _PROLOGUE), None)
    return first == "RESUME" or "RESUME" not in opcode.opmap


def _cache_entries(name: str) -> int:
    entries: Any = getattr(opcode, "_inline_cache_entries", {})
    count: int = entries.get(name, 0) if type(entries) is dict else entries[opcode.opmap[name]]
    return count
