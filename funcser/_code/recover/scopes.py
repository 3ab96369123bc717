"""The declarations that put each name in the scope where the bytecode has it."""

from __future__ import annotations

import ast
import inspect
from types import CodeType
from typing import Any

from .compare import Comparison, is_class, parameter_count
from .nodes import postorder
from .operators import LOAD, name

COMPREHENSIONS = frozenset({"<listcomp>", "<setcomp>", "<dictcomp>", "<genexpr>"})
_IMPLICIT = frozenset({"__class__", "__classdict__"})


class _Usage:
    """The variables that one code object touches, as (place, name)."""

    def __init__(self, code: CodeType, comparison: Comparison) -> None:
        entry: Any = comparison.graph(code)
        steps = postorder(entry, handlers=True)
        self.read = {step.arg for step in steps if step.op == "LOAD"}
        self.read |= {("cell", step.arg) for step in steps if step.op == "LOAD_FROM_DICT_OR_DEREF"}
        self.bound = {step.arg for step in steps if step.op in ("STORE", "DELETE")}
        self.yields = any(map(_is_own_yield, steps))
        self.captured: set[str] = set()
        for inner in (step.arg for step in steps if type(step.arg) is CodeType):
            self.captured.update(inner.co_freevars)
            if inner.co_name in COMPREHENSIONS or inner.co_name == "<lambda>":
                self._adopt(inner, _Usage(inner, comparison))

    def _adopt(self, inner: CodeType, usage: _Usage) -> None:
        """An expression cannot declare a name, so the function around it does."""
        self.read |= {variable for variable in usage.read if variable[0] == "global"}
        self.bound |= {
            (place, each)
            for place, each in usage.bound
            if place == "global" or each in inner.co_freevars
        }


def _is_own_yield(step: Any) -> bool:
    """An `await` yields too, but straight back to the step that drives it."""
    return bool(step.op == "GET_YIELD_FROM_ITER" or (step.op == "YIELD" and step.next.op != "SEND"))


def local_names(code: CodeType) -> frozenset[str]:
    return frozenset(code.co_varnames + code.co_cellvars)


def declarations(
    code: CodeType, enclosing: frozenset[str], comparison: Comparison
) -> list[ast.stmt]:
    """`enclosing` holds the local names of the functions around `code`."""
    usage = _Usage(code, comparison)
    read = {each for _, each in usage.read}
    shadowed = {each for place, each in usage.read if place == "global"} & enclosing
    global_names = {each for place, each in usage.bound if place == "global"} | shadowed
    free = set(code.co_freevars)
    nonlocal_names = {each for place, each in usage.bound if place == "cell"} & free
    nonlocal_names -= local_names(code)
    nonlocal_names |= free - read - _IMPLICIT
    found: list[ast.stmt] = []
    if global_names:
        found.append(ast.Global(sorted(global_names)))
    if nonlocal_names:
        found.append(ast.Nonlocal(sorted(nonlocal_names)))
    if not is_class(code) and (dead := _dead_code(code, usage, read)):
        found.append(ast.If(ast.Constant(False), dead, []))
    return found


def _dead_code(code: CodeType, usage: _Usage, read: set[str]) -> list[ast.stmt]:
    """Stand in for code that the compiler dropped, but that had shaped the scope."""
    dead: list[ast.stmt] = []
    bound = {each for _, each in usage.bound} | {*code.co_varnames[: parameter_count(code)]}
    for each in sorted((local_names(code) & read | {*code.co_cellvars}) - bound):
        dead.append(ast.Assign([name(each)], ast.Constant(None), lineno=0))
    if uncaptured := sorted(set(code.co_cellvars) - usage.captured):
        nothing = ast.arguments([], [], None, [], [], None, [])
        dead.append(ast.Expr(ast.Lambda(nothing, ast.Tuple([*map(name, uncaptured)], LOAD))))
    if code.co_flags & (inspect.CO_GENERATOR | inspect.CO_ASYNC_GENERATOR) and not usage.yields:
        dead.append(ast.Expr(ast.Yield(None)))
    return dead
