"""A function's variables, and which of them its code changes."""

from __future__ import annotations

import dis
import functools
import sys
from types import CellType, CodeType, FunctionType
from typing import Any

from .._code.names import nested_codes
from .._code.records import describe_code
from .._policy.locating import namespace_of
from .shapes import is_empty

_MUTATORS = frozenset(
    "add append appendleft clear difference_update discard extend extendleft fill insert "  # noqa: SIM905
    "intersection_update move_to_end pop popitem popleft put remove reverse rotate setdefault "
    "sort subtract update".split()
)
_LOADS = ("LOAD_GLOBAL", "LOAD_DEREF")
_REBINDS = ("STORE_GLOBAL", "DELETE_GLOBAL", "STORE_DEREF", "DELETE_DEREF")
# How high the stack stands, counted from the container, when one of its items is changed.
_ITEM_WRITES = {"STORE_SUBSCR": 2, "DELETE_SUBSCR": 2, "STORE_SLICE": 3}
_SHUFFLES = ("SWAP", "ROT_THREE", "ROT_FOUR")


def cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def globals_of(function: FunctionType) -> dict[str, Any]:
    space = function.__globals__
    names = describe_code(function.__code__, function).globals
    return {name: space[name] for name in names if name in space and name[:2] != "__"}


def defaults_of(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    positional = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
    return positional | (function.__kwdefaults__ or {})


def variables_of(function: FunctionType) -> list[tuple[str, str, Any]]:
    """Scope, name and value of all that a function carries."""
    cells = {k: cell.cell_contents for k, cell in cells_of(function).items() if not is_empty(cell)}
    scopes = {
        "closure": cells,
        "global": globals_of(function),
        "default": defaults_of(function),
        "attribute": vars(function),
    }
    return [(scope, *each) for scope, found in scopes.items() for each in found.items()]


def can_run(function: FunctionType, code: CodeType) -> bool:
    """Whether the function's cells and defaults will do for other code."""
    old = function.__code__
    return set(code.co_freevars) <= set(old.co_freevars) and _parameters(code) == _parameters(old)


def _parameters(code: CodeType) -> tuple[str, ...]:
    return code.co_varnames[: code.co_argcount + code.co_kwonlyargcount]


def is_imported(function: FunctionType) -> bool:
    """Whether it runs in a module of this process. One that was loaded by value does not."""
    space = function.__globals__
    return namespace_of(sys.modules.get(str(space.get("__name__")))) is space


@functools.lru_cache(maxsize=1024)
def names_changed(code: CodeType) -> tuple[frozenset[str], frozenset[str]]:
    """The outer variables that the code assigns, and those whose value it visibly changes."""
    assigned, mutated = set(), set()
    for each in nested_codes(code):
        steps = [step for step in dis.get_instructions(each) if step.opname != "EXTENDED_ARG"]
        for position, step in enumerate(steps):
            if step.opname in _REBINDS and ("GLOBAL" in step.opname or _is_free(step, code)):
                assigned.add(step.argval)
            elif step.opname in _LOADS and _is_mutated(steps[position + 1 : position + 60]):
                mutated.add(step.argval)
    return frozenset(assigned), frozenset(mutated)


def _is_free(step: dis.Instruction, code: CodeType) -> bool:
    return step.argval in code.co_freevars


def _is_mutated(following: list[dis.Instruction]) -> bool:
    """Follow a value that was just loaded, and items taken from it, until the stack drops it."""
    height, shuffled = 1, False
    for step in following:
        name = step.opname
        if name in _ITEM_WRITES:
            return height == _ITEM_WRITES[name] + shuffled
        if height == 1 and name in ("LOAD_ATTR", "LOAD_METHOD") and step.argval in _MUTATORS:
            return True
        if name == "STORE_ATTR":
            return height == 1 + shuffled
        shuffled = name in _SHUFFLES or name == "ROT_TWO"
        height += dis.stack_effect(step.opcode, step.arg, jump=False)
        if height < 1 or (height == 1 and name.startswith("CALL")):
            break
    return False
