"""What code does with the names that it reads: compares, changes, calls or indexes them.

Only straight runs of instructions are followed. A use that branches midway may be missed.
"""

from __future__ import annotations

import dis
from collections.abc import Container, Iterator
from opcode import opmap
from types import CodeType

from .names import nested_codes

# A global or a free variable, and the attributes taken of it: ("np", "nan").
Path = tuple[str, ...]

_NAMES = ("LOAD_GLOBAL", "LOAD_NAME", "LOAD_DEREF")
_ATTRIBUTES = ("LOAD_ATTR", "LOAD_METHOD")
_CHANGERS = frozenset(
    "add append appendleft clear discard extend insert pop popitem popleft remove "  # noqa: SIM905
    "setdefault sort update".split()
)
_IS = opmap["IS_OP"]


class Use:
    """A value on the stack, the instruction that takes it off, and those that come between."""

    def __init__(self, steps: list[dis.Instruction], start: int, path: Path) -> None:
        while start < len(steps) and steps[start].opname in _ATTRIBUTES:
            path, start = (*path, steps[start].argval), start + 1
        self.path, self._steps = path, steps
        self.above, end = 0, start
        while end < len(steps) - 1 and not self._is_taken_by(steps[end]):
            end += 1
        self.operands, self.taker, self._end = steps[start:end], steps[end], end

    def _is_taken_by(self, step: dis.Instruction) -> bool:
        """An augmented assignment first copies its target: that counts as taking it."""
        copied = (
            step.arg if step.opname == "COPY" else {"DUP_TOP": 1, "DUP_TOP_TWO": 2}.get(step.opname)
        )
        argument = step.arg if step.opcode >= dis.HAVE_ARGUMENT else None
        effect = dis.stack_effect(step.opcode, argument, jump=False)
        if copied == self.above + 1 or self.above + effect <= 0:
            return True
        self.above += effect
        return False

    def result(self) -> Use:
        """What becomes of the value that the taker gives."""
        end = self._end + 1 + (self.taker.opname == "PRECALL")
        return Use(self._steps, min(end, len(self._steps) - 1), ())

    @property
    def is_indexed(self) -> bool:
        is_subscript = self.taker.opname == "BINARY_SUBSCR" or self.taker.argrepr == "[]"
        return is_subscript and self.above == 1

    def changed(self) -> Path | None:
        """The variable or attribute that this use sets, or whose contents it changes."""
        name = self.taker.opname
        if self.path and self.path[-1] in _CHANGERS:
            return self.path[:-1]
        if self.above == 0 and name in ("STORE_ATTR", "DELETE_ATTR"):
            return (*self.path, self.taker.argval)
        if self.above == 0 and name in ("COPY", "DUP_TOP"):
            after = self._steps[self._end + 1]
            return (*self.path, after.argval) if after.opname == "LOAD_ATTR" else None
        if self.above == 1 and name == "COPY":  # Twice for `a[i] += 1`, once for `a < b < c`.
            return self.path if self._steps[self._end + 1].opname == "COPY" else None
        if self.above == 1 and name in ("STORE_SUBSCR", "DELETE_SUBSCR", "DUP_TOP_TWO"):
            return self.path
        return self.path if self.is_indexed and self.result().changed() is not None else None


def steps_of(code: CodeType) -> list[dis.Instruction]:
    return [
        each for each in dis.get_instructions(code) if each.opname not in ("EXTENDED_ARG", "NOP")
    ]


def uses_in(code: CodeType) -> Iterator[Use]:
    steps = steps_of(code)
    for position, step in enumerate(steps[:-1]):
        if step.opname in _NAMES:
            yield Use(steps, position + 1, (step.argval,))


def compared(codes: list[CodeType], among: Container[str] | None = None) -> tuple[Path, ...]:
    """What is compared by identity with something other than a constant."""
    found: dict[Path, None] = {}
    for code in codes:
        if _IS in code.co_code[::2] and (among is None or any(n in among for n in code.co_names)):
            for use in uses_in(code):
                is_with_constant = bool(use.operands) and "CONST" in use.operands[-1].opname
                if use.taker.opcode == _IS and not is_with_constant:
                    found[use.path] = None
    return tuple(found)


def changes(code: CodeType) -> Iterator[tuple[Path, int]]:
    """What the code itself changes, each with the offset at which it does."""
    for use in uses_in(code):
        if path := use.changed():
            yield path, use.taker.offset


def set_from_arguments(code: CodeType) -> set[str]:
    """The globals in which a function stores one of its arguments, as it was given."""
    count = code.co_argcount + code.co_kwonlyargcount + (code.co_flags & 12).bit_count()
    steps, found = steps_of(code), set()

    def is_argument(step: dis.Instruction) -> bool:
        is_load = "LOAD_FAST" in step.opname
        name = step.argval[-1] if is_load and type(step.argval) is tuple else step.argval
        return is_load and name in code.co_varnames[:count]

    for position, step in enumerate(steps[1:-1], 1):
        if step.opname == "STORE_GLOBAL" and is_argument(steps[position - 1]):
            found.add(step.argval)
        elif step.opname == "LOAD_GLOBAL":
            use = Use(steps, position + 1, (step.argval,))
            is_item = use.taker.opname == "STORE_SUBSCR" and is_argument(steps[position - 1])
            is_merged = use.path[1:] == ("update",) and any(map(is_argument, use.operands))
            if use.changed() and (is_item or is_merged):
                found.add(step.argval)
    return found


def lookups(function: CodeType) -> Iterator[tuple[CodeType, list[dis.Instruction]]]:
    """Each place that asks the globals for the names in a text, with the steps that compute it."""
    for code in nested_codes(function):
        for use in uses_in(code) if {"eval", "exec", "globals"} & {*code.co_names} else ():
            if use.path in (("eval",), ("exec",)) and "CALL" in use.taker.opname:
                if use.taker.arg == 1 or any(each.argval == "globals" for each in use.operands):
                    yield code, use.operands
            elif use.path == ("globals",):
                table = use.result()
                if table.is_indexed or table.path == ("get",):
                    yield code, table.operands
