"""What the oracle reads from a code object. All that it knows of bytecode versions is here."""

from __future__ import annotations

import inspect
import opcode
import types
from collections.abc import Iterator

from .._python.versions import HAS

_REBINDING = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF", "DELETE_DEREF")
_NAMING = {opcode.opmap[name]: name for name in ("LOAD_GLOBAL", "LOAD_NAME", *_REBINDING)}
_FLAVOURS = {
    inspect.CO_GENERATOR: "generator",
    inspect.CO_COROUTINE: "coroutine",
    inspect.CO_ASYNC_GENERATOR: "async generator",
}


def signature(code: types.CodeType) -> str:
    count = code.co_argcount + code.co_kwonlyargcount
    names, extra = list(code.co_varnames[:count]), iter(code.co_varnames[count:])
    names.insert(
        code.co_argcount, "*" + (next(extra) if code.co_flags & inspect.CO_VARARGS else "")
    )
    names.insert(code.co_posonlyargcount, "/")
    if code.co_flags & inspect.CO_VARKEYWORDS:
        names.append("**" + next(extra))
    flavour = [word for flag, word in _FLAVOURS.items() if code.co_flags & flag]
    return " ".join(flavour + names)


def variables(code: types.CodeType) -> tuple[set[str], set[str]]:
    """The globals that `code` reads, and the globals and free variables that it rebinds."""
    used, rebound = set(), set()
    for operation, argument in _instructions(code):
        if operation == "LOAD_GLOBAL":
            used.add(code.co_names[argument >> HAS["flagged globals"]])
        elif operation == "LOAD_NAME":
            used.add(code.co_names[argument])
        elif operation.endswith("_GLOBAL"):
            rebound.add(code.co_names[argument])
        elif (name := _cell_name(code, argument)) in code.co_freevars:
            rebound.add(name)
    for inner in code.co_consts:
        if isinstance(inner, types.CodeType):
            inner_used, inner_rebound = variables(inner)
            used |= inner_used
            rebound |= inner_rebound - set(code.co_cellvars)
    return used, rebound


def _instructions(code: types.CodeType) -> Iterator[tuple[str, int]]:
    # Much faster than `dis`, which would be most of the cost of a run.
    extension, raw = 0, code.co_code
    for operation, argument in zip(raw[::2], raw[1::2], strict=True):
        if operation in _NAMING:
            yield _NAMING[operation], extension | argument
        extension = (extension | argument) << 8 if operation == opcode.EXTENDED_ARG else 0


def _cell_name(code: types.CodeType, index: int) -> str:
    if not HAS["qualified code"]:
        return (code.co_cellvars + code.co_freevars)[index]
    names = dict.fromkeys(code.co_varnames + code.co_cellvars)
    return (*names, *code.co_freevars)[index]
