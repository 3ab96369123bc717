"""Decide whether two code objects behave alike, by walking their graphs in step."""

from __future__ import annotations

import inspect
from types import CodeType
from typing import Any

from ..._python.opcodes import docstring_of
from ..evidence import constant_key
from . import flow
from .flow import Step
from .limits import Budget

# The flags that say where a function was defined, or whether its first constant is its docstring.
_PLACEMENT = inspect.CO_NESTED | inspect.CO_NOFREE | 0x8000000 | 0x4000000
_CANNOT_RAISE = frozenset({"RETURN", "CATCH", "CONST"})
_SEES_ALL_LOCALS = frozenset({"locals", "vars", "dir", "eval", "exec"})


class Comparison:
    """Reads each code object once, however often it is compared or decompiled."""

    def __init__(self, budget: Budget) -> None:
        self.budget = budget
        self._graphs: dict[int, tuple[CodeType, Step]] = {}

    def graph(self, code: CodeType) -> Step:
        if id(code) not in self._graphs:
            self._graphs[id(code)] = code, flow.read(code, self.budget)
        return self._graphs[id(code)][1]

    def same_code(self, live: CodeType, made: CodeType) -> bool:
        if live is made:
            return True
        return _header(live) == _header(made) and self.same_from(self.graph(live), self.graph(made))

    def same_from(self, first: Step, second: Step) -> bool:
        """Tell whether all that can happen from `first` on, exceptions too, is as from `second`."""
        pending: list[tuple[Any, Any]] = [(first, second)]
        assumed = set()
        while pending:
            pair = pending.pop()
            if pair[0] is pair[1] or pair in assumed:
                continue
            if None in pair:
                return False
            assumed.add(pair)
            ours, theirs = _Shuffle(pair[0], self.budget), _Shuffle(pair[1], self.budget)
            left, right = ours.end, theirs.end
            if not (self._same_effect(ours, theirs) and self._same_operation(left, right)):
                return False
            pending.append((ours.handler, theirs.handler))
            if left.op not in _CANNOT_RAISE:
                pending.append((left.handler, right.handler))
            if _is_shuffle(left):
                pending.append((left, right))
            else:
                pending += [(left.jump, right.jump), (left.next, right.next)]
        return True

    def _same_effect(self, ours: _Shuffle, theirs: _Shuffle) -> bool:
        return ours.effect() == theirs.effect()

    def _same_operation(self, left: Step, right: Step) -> bool:
        if left.op != right.op or type(left.arg) is not type(right.arg):
            return False
        if type(left.arg) is CodeType:
            return self.same_code(left.arg, right.arg)
        return bool(constant_key(left.arg) == constant_key(right.arg))


def _header(code: CodeType) -> tuple[Any, ...]:
    names = code.co_varnames
    count = parameter_count(code)
    is_function = not is_class(code) and code.co_name.isidentifier()
    return (
        code.co_name,
        getattr(code, "co_qualname", None),
        code.co_flags & ~_PLACEMENT,
        (code.co_argcount, code.co_posonlyargcount, code.co_kwonlyargcount),
        # `locals()` lists variables in the order of this table.
        names[:count] if _SEES_ALL_LOCALS.isdisjoint(code.co_names) else names,
        code.co_freevars,
        frozenset(code.co_cellvars),
        docstring_of(code) if is_function else None,
    )


def is_class(code: CodeType) -> bool:
    return not code.co_flags & inspect.CO_NEWLOCALS


def parameter_count(code: CodeType) -> int:
    starred = (code.co_flags & (inspect.CO_VARARGS | inspect.CO_VARKEYWORDS)).bit_count()
    return code.co_argcount + code.co_kwonlyargcount + starred


def _is_shuffle(step: Step) -> bool:
    if step.op == "STORE":
        return bool(step.arg[0] == "fast")
    if step.op == "CONST":
        return type(step.arg) is not CodeType
    return step.op in ("POP", "SWAP", "COPY")


class _Shuffle:
    """The net effect of a run of steps that only move values, which compilers freely reorder."""

    def __init__(self, step: Step, budget: Budget) -> None:
        self.taken = 0
        self.stack: list[Any] = []  # a number stands for a slot that was there before the run
        self.stored: dict[str, Any] = {}
        self.handler: Step | None = None
        passed = set()
        while _is_shuffle(step) and step not in passed:
            if step.op == "STORE":
                if self.stored and step.handler is not self.handler:
                    break
                self.handler = step.handler
            passed.add(step)
            self._apply(step)
            step = step.next
        budget.spend(len(passed) + 1)
        self.end = step

    def _apply(self, step: Step) -> None:
        stack = self.stack
        if step.op == "CONST":
            # A class records its own line number, which is layout.
            is_line = (step.next.op, step.next.arg) == ("STORE", ("name", "__firstlineno__"))
            stack.append(constant_key(None if is_line else step.arg))
            return
        while len(stack) < (step.arg if step.op in ("SWAP", "COPY") else 1):
            stack.insert(0, self.taken)
            self.taken += 1
        if step.op == "SWAP":
            stack[-1], stack[-step.arg] = stack[-step.arg], stack[-1]
        elif step.op == "COPY":
            stack.append(stack[-step.arg])
        elif step.op == "STORE":
            self.stored[step.arg[1]] = stack.pop()
        else:
            stack.pop()

    def effect(self) -> tuple[Any, ...]:
        stack, taken = self.stack, self.taken
        while stack and stack[0] == taken - 1:
            stack, taken = stack[1:], taken - 1
        # `a = None; b = None` lets go of two objects in an order that their finalizers can see.
        order = [name for name, value in self.stored.items() if type(value) is tuple]
        return taken, stack, self.stored, order
