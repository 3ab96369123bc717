"""Settings of the process that a paused generator has changed, and is yet to put back.

The sign is that the way into a `with` or `try` and the way out both write one place in an imported
module. They assign its attribute, change a table that it holds, or call a setter that is given no
object to keep the value in. Files that the way out removes are outside the payload too.
"""

from __future__ import annotations

import ast
import os
import re
import warnings
import weakref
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
from .storage import stored_attributes
from .variables import cell_values

_SETTER = re.compile(r"_?set(?!default).*|chdir|umask")
_CHANGES = ("append", "clear", "insert", "pop", "remove", "setdefault", "update")
_REMOVALS = {("shutil", "rmtree"), ("os", "remove"), ("os", "rmdir"), ("os", "unlink")}
# What may be skipped, and so proves nothing on the way in.
_CHOICES = (ast.If, ast.IfExp, ast.BoolOp, ast.Match, ast.While, ast.ExceptHandler)
_TEMPORARY = (
    "it is paused with temporary files, which are not saved. "
    "Whichever ends first, the original or a copy, removes them for both."
)


def warn_of_settings(
    session: Session, generator: Any, function: FunctionType, frame: Frame
) -> None:
    for module, name in (*_of_managers(frame), *_of_finally(function, frame)):
        if (module.__name__, name) in _REMOVALS:
            session.warn(generator, _TEMPORARY, "Keep its files in a folder that outlasts it.")
            return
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
        yield from _of_state(manager)
        enter = getattr_static(manager, leave.__name__.replace("exit", "enter"), None)
        if type(enter) is FunctionType:
            with suppress(Unsupported):
                made = _of_method(enter, manager, True)
                undone = made and _of_method(leave.__func__, manager, False)
                yield from (place for place in made if place in undone)


def _of_state(manager: object) -> Iterator[tuple[ModuleType, str]]:
    """Where the code is too roundabout to tell, as in `TemporaryDirectory` and `patch.dict`."""
    if issubclass(type(manager), warnings.catch_warnings):
        yield warnings, "filters"
    is_temporary = type(manager).__module__ == "tempfile"
    for value in stored_attributes(manager).values():
        if value is os.environ:
            yield os, "environ"
        elif is_temporary and type(value) is weakref.finalize and value.alive:
            yield os, "rmdir"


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
            yield from (place for place in undone if (place[0].__name__, place[1]) in _REMOVALS)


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

    def table_at(node: Any) -> tuple[Any, Any]:
        if value_of(node) is os.environ:
            return os, "environ"
        return value_of(getattr(node, "value", None)), getattr(node, "attr", None)

    places = []
    for node in nodes:
        match node:
            case ast.Attribute(owner, name, ast.Store()):
                places.append((value_of(owner), name))
            case ast.Call(ast.Name("setattr"), [owner, key, _]):
                places.append((value_of(owner), value_of(key)))
            case ast.Call(ast.Attribute(owner, name), [_], []) if _SETTER.fullmatch(name):
                places.append((value_of(owner), name))
            case ast.Call(ast.Attribute(ast.Name(home) as owner, name)) if (
                home,
                name,
            ) in _REMOVALS:
                places.append((value_of(owner), name))
            case ast.Call(ast.Attribute(table, name)) if name in _CHANGES:
                places.append(table_at(table))
            case ast.Subscript(table, _, ast.Store() | ast.Del()):
                places.append(table_at(table))
    return [
        (o, name) for o, name in places if issubclass(type(o), ModuleType) and type(name) is str
    ]
