"""Settings of the process that a paused generator has changed, and is yet to put back.

The sign is that the way into a `with` or `try` and the way out both write one place in an imported
module. They assign its attribute, or call a setter that is given no object to keep the value in.
"""

from __future__ import annotations

import ast
import re
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from inspect import getattr_static
from types import FunctionType, MethodType, ModuleType
from typing import Any

from .._code.resume.programs import program_of
from .._code.resume.reading import Frame
from .._code.resume.scopes import Unsupported, own_children
from .._policy.by_value import ValuePlan
from .kind import Session
from .variables import cell_values

_SETTER = re.compile(r"_?set(?!default).*|chdir|umask")
# What may be skipped, and so proves nothing on the way in.
_CHOICES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.For, ast.While, ast.ExceptHandler)


def warn_of_settings(
    session: Session, generator: Any, function: FunctionType, frame: Frame
) -> None:
    for module, name in (*_of_managers(frame), *_of_finally(function, frame)):
        if type(session.choose(module).plan) is not ValuePlan:
            session.warn(
                generator,
                f"it is paused with a change made by {module.__name__}.{name}, which is not saved. "
                "It resumes without the change, and then puts back the value from before it.",
                "Yield outside the `with` or `try` that makes the change.",
            )
            return


def _of_managers(frame: Frame) -> Iterator[tuple[ModuleType, str]]:
    exits = [value for key, value in frame.held.items() if key.endswith(" exit")]
    for leave in exits:
        if type(leave) is not MethodType or type(leave.__func__) is not FunctionType:
            continue
        manager = leave.__self__
        if type(manager) is ExitStack:
            exits += [each for _, each in vars(manager)["_exit_callbacks"] if each not in exits]
        enter = getattr_static(manager, leave.__name__.replace("exit", "enter"), None)
        if type(enter) is FunctionType:
            with suppress(Unsupported):
                made = _of_method(enter, manager, True)
                undone = made and _of_method(leave.__func__, manager, False)
                yield from (place for place in made if place in undone)


def _of_method(method: Any, manager: object, is_way_in: bool) -> list[tuple[ModuleType, str]]:
    scope = program_of(method.__code__, method).scope
    cells = zip(method.__code__.co_freevars, method.__closure__ or (), strict=True)
    own = dict.fromkeys(scope.variables) | dict.fromkeys(scope.parameters[:1], manager)
    return _written(_nodes(scope.body, is_way_in), method, own | _contents(cells))


def _of_finally(function: FunctionType, frame: Frame) -> Iterator[tuple[ModuleType, str]]:
    """This is also what a manager of `contextlib.contextmanager` is paused in."""
    scope = program_of(function.__code__, function).scope
    path = next((scope.path_to(p.node) for p in scope.points if p.name == frame.point), [])
    for block, part in zip(path, path[1:], strict=False):
        if getattr(block, "finalbody", None) and part not in block.finalbody:
            own = dict.fromkeys(scope.variables) | frame.variables | _contents(frame.cells.items())
            past = [node for node in _nodes(scope.body, True) if _is_before(node, path[-1])]
            undone = _written(_nodes(block.finalbody, False), function, own)
            yield from (place for place in _written(past, function, own) if place in undone)


def _is_before(node: Any, pause: Any) -> bool:
    return getattr(node, "lineno", pause.lineno) < pause.lineno  # type: ignore[no-any-return]


def _contents(cells: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    return {name: value for name, cell in cells for value in cell_values(cell)}


def _nodes(body: list[Any], only_certain: bool) -> list[Any]:
    found = list(body)
    for node in found:
        if not (only_certain and isinstance(node, _CHOICES)):
            found += own_children(node)
    return found


def _written(
    nodes: list[Any], function: FunctionType, own: dict[str, Any]
) -> list[tuple[ModuleType, str]]:
    def value_of(node: Any) -> Any:
        if type(node) is ast.Constant:
            return node.value
        if type(node) is ast.Attribute:
            return getattr_static(value_of(node.value), node.attr, None)
        name = getattr(node, "id", "")
        return own[name] if name in own else function.__globals__.get(name)

    places = []
    for node in nodes:
        match node:
            case ast.Attribute(owner, name, ast.Store()):
                places.append((value_of(owner), name))
            case ast.Call(ast.Name("setattr"), [owner, key, _]):
                places.append((value_of(owner), value_of(key)))
            case ast.Call(ast.Attribute(owner, name), [_], []) if _SETTER.fullmatch(name):
                places.append((value_of(owner), name))
    return [
        (o, name) for o, name in places if issubclass(type(o), ModuleType) and type(name) is str
    ]
