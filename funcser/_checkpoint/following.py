"""What the program does between a save and the top of its loop. A resumed run skips all of it."""

from __future__ import annotations

import ast
import functools
import linecache
from collections.abc import Iterator
from typing import Any, NamedTuple

from .._policy.locating import is_local
from .._python.frames import Tolerate, calls_in

_LOOPS = (ast.For, ast.While)
_DEFINITIONS = (ast.FunctionDef, ast.ClassDef)
_METHODS = ("backward", "step", "zero_grad", "train", "eval", "requires_grad_")
_MOST_HELPERS_DEEP = 3


class Call(NamedTuple):
    method: str
    owner: str  # As it is written.
    is_later: bool  # Than the save.
    is_certain: bool  # It is under no condition that the save is not under too.


class Block(NamedTuple):
    """A loop, a function or a module that the save is in, without the next block inside it."""

    calls: list[Call]
    is_loop: bool
    is_after_loop: bool


class Around:
    """The calls in the training loop around this save, or else since that loop ended."""

    def __init__(self) -> None:
        self._calls: list[Call] = []
        self._is_in_loop = self._is_after_loop = False
        for frame in calls_in(is_local):
            if frame.f_code.co_name == "<lambda>":
                continue
            text = "".join(linecache.getlines(frame.f_code.co_filename))
            for calls, is_loop, is_after_loop in _blocks(text, frame.f_lineno):
                self._calls = sorted([*self._calls, *calls], key=lambda call: call.is_later)
                methods = {call.method for call in self._calls}
                self._is_in_loop |= is_loop
                self._is_after_loop |= is_after_loop and "eval" in methods
                if is_loop and not methods.isdisjoint(("backward", "step", "zero_grad")):
                    return

    def is_about_to_drop_gradients(self) -> bool:
        zeroing = [call for call in self._calls if call.method == "zero_grad"]
        # One that is zeroed only now and then, and not after the save, is accumulating.
        due = {call.owner for call in zeroing if call.is_later and call.is_certain}
        is_whole = all(call.is_certain or call.owner in due for call in zeroing)
        is_last = not any(call.is_later and call.method == "backward" for call in self._calls)
        return is_whole and is_last and self._is_about_to_call("zero_grad", "step")

    def is_evaluating(self) -> bool:
        """Whether eval mode is only for now: the loop is about to end it, or never saw it."""
        is_final = self._is_after_loop and not self._is_in_loop
        return is_final or self._is_about_to_call("train", "eval")

    def is_about_to_unfreeze(self) -> bool:
        return self._is_about_to_call("requires_grad_", "backward")

    def _is_about_to_call(self, method: str, unless: str) -> bool:
        """Whether `method` comes after the save, and the loop's first `unless` does not."""
        is_past = any(call.method == unless and not call.is_later for call in self._calls)
        for call in self._calls if self._is_in_loop else ():
            if call.is_later and call.method == unless and not is_past:
                return False
            if call.is_later and call.is_certain and call.method == method:
                return True
        return False


@functools.lru_cache(maxsize=32)
def _blocks(text: str, line: int) -> list[Block]:
    """Those around the line, from the innermost to its function."""
    found: list[Block] = []
    with Tolerate():  # The file may have been edited, or there may be none.
        nodes: list[Any] = list(ast.walk(ast.parse(text)))
        helpers = {n.name: n for n in nodes if isinstance(n, _DEFINITIONS)}
        blocks = [n for n in nodes if isinstance(n, (ast.Module, ast.FunctionDef, *_LOOPS))]
        for block in reversed([each for each in blocks if _has_line(each.body, line)]):
            parts, is_loop = list(_parts(block.body, line)), isinstance(block, _LOOPS)
            loops = [n for n, _ in parts if isinstance(n, _LOOPS) and n.lineno < line]
            start = 0 if is_loop else max((n.end_lineno or 0 for n in loops), default=0)
            parts = [part for part in parts if getattr(part[0], "lineno", 0) > start]
            found.append(Block(list(_calls(parts, line, helpers, 0)), is_loop, bool(start)))
            if not is_loop:
                break
    return found


def _has_line(body: list[Any], line: int) -> bool:
    return bool(body) and bool(body[0].lineno <= line <= body[-1].end_lineno)


def _parts(nodes: list[Any], line: int, is_certain: bool = True) -> Iterator[tuple[Any, bool]]:
    """Each node in order, and whether it surely runs if that line does."""
    for node in nodes:
        is_inner_block = isinstance(node, _LOOPS) and _has_line(node.body, line)
        if is_inner_block or isinstance(node, (*_DEFINITIONS, ast.Lambda)):
            continue
        yield node, is_certain
        is_choice = isinstance(node, ast.If | ast.ExceptHandler | ast.match_case)
        for field, value in ast.iter_fields(node):
            inner = [
                n for n in (value if type(value) is list else [value]) if isinstance(n, ast.AST)
            ]
            is_other = is_choice and field in ("body", "orelse") and not _has_line(inner, line)
            yield from _parts(inner, line, is_certain and not is_other)


def _calls(
    parts: list[tuple[Any, bool]], line: int, helpers: dict[str, Any], depth: int
) -> Iterator[Call]:
    """With those in the helpers that they call. A manager's way out comes after its block."""
    entered = [
        item.context_expr
        for node, _ in parts
        if type(node) is ast.With and _has_line(node.body, line)
        for item in node.items
    ]
    may_have_left = False
    for node, is_certain in parts:
        is_later = getattr(node, "lineno", 0) >= line
        may_have_left |= is_later and type(node) in (ast.Continue, ast.Return) and not is_certain
        is_certain = is_certain and not may_have_left
        match node:
            case ast.Call(ast.Attribute(owner, name)) if name in _METHODS:
                yield Call(name, ast.unparse(owner), is_later, is_certain)
            case ast.Attribute(owner, "requires_grad", ast.Store()):
                yield Call("requires_grad_", ast.unparse(owner), is_later, is_certain)
            case ast.Call(ast.Attribute(_, name) | ast.Name(name)) if name in helpers:
                is_under_way = not depth and node.lineno <= line <= (node.end_lineno or 0)
                if depth < _MOST_HELPERS_DEEP and not is_under_way:
                    for call in _in_helper(helpers[name], node in entered, helpers, depth + 1):
                        is_after = call.is_later if node in entered else is_later
                        yield Call(*call[:2], is_after, is_certain and call.is_certain)


def _in_helper(helper: Any, is_entered: bool, helpers: dict[str, Any], depth: int) -> list[Call]:
    exits = [each.body for each in helper.body if getattr(each, "name", "") == "__exit__"]
    parts = list(_parts(exits[0] if exits and is_entered else helper.body, 0))
    pauses = [node.lineno for node, _ in parts if type(node) is ast.Yield]
    return list(_calls(parts, min(pauses, default=0) if is_entered else 0, helpers, depth))
