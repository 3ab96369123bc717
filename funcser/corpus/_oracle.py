"""The oracle: how an object behaves, as lines of text that are the same on every Python."""

from __future__ import annotations

import functools
import operator
import types
from collections import deque
from collections.abc import Callable, Iterable, Iterator, Mapping, Set
from dataclasses import dataclass
from typing import Any

from . import _anatomy
from ._anatomy import Variable

_STEPS = 12


def observe(value: object, calls: Iterable[str] = ()) -> list[str]:
    """Describe `value`, the outcome of each call, and all that each call changed.

    A call is an expression in which `v` is the value; if that is a dict, its keys are names too.
    Generators and coroutines are run. The lines cover signatures, metadata, state and sharing,
    and leave out what differs between Pythons, such as the words of built-in errors.
    """
    names = {**value, "v": value} if type(value) is dict else {"v": value}
    codes = [(call, compile(call, "<call>", "eval", dont_inherit=True)) for call in calls]
    return watch(value, [(call, functools.partial(eval, code, {**names})) for call, code in codes])


def watch(
    value: object,
    calls: Iterable[tuple[str, Callable[[], object]]],
    imported: Set[str] | None = None,
) -> list[str]:
    """`observe`, for calls that are each a name and an action."""
    watcher = Watcher(imported=imported)
    lines, outcomes = watcher.describe(value, "v"), []
    for number, (call, action) in enumerate(calls, 1):
        outcome = _outcome(functools.partial(_settle, action))
        outcomes.append(f"{call} -> {watcher.mention(outcome, f'call{number}')}")
        lines += watcher.news()
        lines += [f"after {call}: {line}" for line in watcher.changes()]
    return outcomes + watcher.sharing() + lines


@dataclass
class _Node:
    obj: object
    path: str
    contents: list[object]
    line: str = ""


class Watcher:
    """Names each object by the first path to it, so that equal lines mean equal sharing.

    With `own_state`, it stops at what a deep copy shares: classes and the script's globals.
    """

    def __init__(self, own_state: bool = False, imported: Set[str] | None = None) -> None:
        self._own_state, self._imported = own_state, imported
        self._nodes: dict[object, _Node] = {}
        self._waiting: deque[_Node] = deque()
        self._variables: dict[object, list[str]] = {}
        self._rebound: set[object] = set()

    def describe(self, obj: object, path: str) -> list[str]:
        return [f"{path} is {self.mention(obj, path)}", *self.news()]

    def mention(self, obj: Any, path: str, depth: int = 0) -> str:
        """The text that stands for `obj`. If that is its path, `news` will describe it."""
        kind = type(obj)
        if kind in _anatomy.ATOMS:
            return repr(obj)
        if kind is tuple and depth < 50:
            items = (self.mention(item, f"{path}[{n}]", depth + 1) for n, item in enumerate(obj))
            return f"({', '.join(items)})"
        if kind is Variable:
            return self._variable(obj, path)
        if id(obj) not in self._nodes:
            if name := _anatomy.reference(obj, self._own_state, self._imported):
                return name
            if _anatomy.is_value(obj) and depth < 50:
                return self._line(obj, path, depth + 1)
            node = self._nodes[id(obj)] = _Node(obj, _shorten(path, len(self._nodes)), [])
            self._waiting.append(node)
        return "@" + self._nodes[id(obj)].path

    def news(self) -> list[str]:
        """A line for each object that was mentioned and is not yet described."""
        lines = []
        while self._waiting:
            lines.append(self._refresh(self._waiting.popleft()))
        return lines

    def changes(self) -> list[str]:
        """A line for each known object whose description is no longer true."""
        lines = []
        for node in list(self._nodes.values()):
            now = _anatomy.contents(node.obj)
            if len(now) != len(node.contents) or any(map(operator.is_not, now, node.contents)):
                before = node.line
                if self._refresh(node) != before:
                    lines.append(node.line)
        return lines + self.news()

    def sharing(self) -> list[str]:
        """Who shares each variable that some function rebinds; no behaviour shows the others."""
        groups = (paths for key, paths in self._variables.items() if key in self._rebound)
        return [f"one variable: {', '.join(paths)}" for paths in groups]

    def _variable(self, variable: Variable, path: str) -> str:
        paths = self._variables.setdefault(variable.key, [])
        if path not in paths:
            paths.append(path)
        if variable.rebound:
            self._rebound.add(variable.key)
        if path not in self._nodes:
            self._nodes[path] = _Node(variable, path, [])
            self._waiting.append(self._nodes[path])
        return "..."

    def _refresh(self, node: _Node) -> str:
        node.line = f"{node.path}: {self._line(node.obj, node.path, 0)}"
        node.contents = _anatomy.contents(node.obj)
        return node.line

    def _line(self, obj: object, path: str, depth: int) -> str:
        kind, parts = _anatomy.dissect(obj, self._own_state)
        texts = (f"{edge}={self.mention(part, path + edge, depth)}" for edge, part in parts)
        return f"{kind}({', '.join(texts)})"


def _shorten(path: str, ordinal: int) -> str:
    """Keep the lines of a long chain from growing with its depth."""
    return path if len(path) < 200 else f"object{ordinal}"


def _outcome(action: Callable[[], object]) -> object:
    try:
        return action()
    except Exception as error:
        return ("raised", *_error(error))


def _error(error: BaseException) -> tuple[object, ...]:
    worded_by_python = type(error).__module__ == "builtins"
    arguments = tuple(each for each in error.args if type(each) is int or not worded_by_python)
    links = type(error.__cause__), type(error.__context__)
    return type(error), arguments, tuple(vars(error).items()), links


def _settle(action: Callable[[], object]) -> object:
    """The value of a call; for a generator or coroutine, what it does when numbers are sent in."""
    result = action()
    runner = _RUNNERS.get(type(result))
    if runner is None:
        return result
    steps: list[object] = [type(result).__name__]
    steps.append(_outcome(lambda: steps.extend(runner(result))))
    return tuple(steps)


def _run(generator: Any) -> Iterator[object]:
    try:
        for step in range(_STEPS):
            yield generator.send(step or None)
    except StopIteration as stop:
        yield "returned", stop.value
    generator.close()


def _run_async(generator: Any) -> Iterator[object]:
    try:
        for step in range(_STEPS):
            steps = tuple(_run(generator.asend(step or None)))
            yield steps
            if len(steps) == _STEPS:
                return
    except StopAsyncIteration:
        return
    yield tuple(_run(generator.aclose()))


_RUNNERS: Mapping[type, Callable[[Any], Iterator[object]]] = {
    types.GeneratorType: _run,
    types.CoroutineType: _run,
    types.AsyncGeneratorType: _run_async,
}
