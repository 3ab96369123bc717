"""Visit all that a save would write, knowing the path to each object. Nothing is written."""

from __future__ import annotations

import builtins
import pickle
from collections.abc import Callable, Iterator, Mapping
from types import FunctionType, ModuleType
from typing import Any

from .._policy import Policy
from .._reducers.instances import stored_attributes
from .._reducers.session import Session
from .._reducers.steps import ATOMS, CONTAINERS, Step
from .._strategies.by_value import ValuePlan
from .._strategies.engine import Choice, is_definition
from .._strategies.locating import namespace_of
from .._wire import MODULE as WIRE
from .depth import DepthGuard, EndlessError
from .iterative import reduce_value
from .writing import WritingSession, named_containers

Children = list[tuple[str, Any]]

_NATIVE_ATTRIBUTES = (
    *("func", "args", "keywords", "default_factory"),
    *("__self__", "__func__", "__wrapped__", "__cause__", "__context__", "fget", "fset", "fdel"),
)
_LONGEST_PATH, _LONGEST_KEY = 60, 60


class Visit:
    """An object, at the first place where the walk met it."""

    __slots__ = ("choice", "depth", "error", "label", "obj", "parent", "refusals")

    def __init__(self, obj: Any, label: str, parent: Visit | None) -> None:
        self.obj, self.label, self.parent = obj, label, parent
        self.depth: int = parent.depth + 1 if parent else 0
        self.choice: Choice | None = None
        self.error: Exception | None = None
        self.refusals: dict[str, str] = {}

    @property
    def path(self) -> str:
        """Such as `Model.forcing -> closure 'log' -> .connection`."""
        labels, visit = [], self
        while visit.parent is not None:
            if visit.label:
                labels.append(visit.label)
            visit = visit.parent
        labels.reverse()
        if len(labels) > _LONGEST_PATH:
            half = _LONGEST_PATH // 2
            labels[half:-half] = [f"({len(labels) - _LONGEST_PATH} more steps)"]
        path, was_access = visit.label, True
        for label in labels:
            is_access = label[0] in ".["
            path += label if is_access and was_access else f" -> {label}"
            was_access = is_access
        return path


class LookingSession(WritingSession):
    def introduce(self, obj: object) -> Any:
        return self.reduce(obj)

    def stamp(self, obj: object) -> tuple[bytes, bytes]:
        return b"", b""  # Looking at a definition must not fix its id.


def walk(
    root: object,
    policy: Policy,
    protocol: int = 5,
    dispatch_table: Mapping[type, Any] | None = None,
    skip: Callable[[Any], bool] | None = None,
) -> Iterator[Visit]:
    """Depth first, each object once. None, booleans and numbers are left out."""
    session = LookingSession(policy, protocol, root)
    session.named_containers = named_containers(session)
    if dispatch_table is not None:
        session.dispatch_table = dispatch_table
    guard, seen = DepthGuard(), {}
    stack = [Visit(root, _root_label(root), None)]
    while stack:
        visit = stack.pop()
        obj = visit.obj
        if id(obj) in seen or (skip is not None and skip(obj)):
            continue
        seen[id(obj)] = obj
        try:
            guard.check(visit.depth // 2, obj)
            children = _children(session, visit)
        except RecursionError:
            visit.error, children = EndlessError(obj), []
        except Exception as error:
            visit.error, children = error, []
            visit.refusals = session.engine.refusals_for(obj)
        yield visit
        stack += [
            Visit(child, label, visit)
            for label, child in reversed(children)
            if type(child) is str or type(child) is bytes or id(type(child)) not in ATOMS
        ]


def _root_label(root: Any) -> str:
    kind = type(root)
    if kind is FunctionType or issubclass(kind, type):
        return str(root.__name__)
    if issubclass(kind, ModuleType):
        return str(namespace_of(root).get("__name__"))
    return kind.__name__


def _children(session: Session, visit: Visit) -> Children:
    obj = visit.obj
    kind = type(obj)
    if id(kind) in ATOMS or kind is pickle.PickleBuffer:
        return []
    is_container = id(kind) in CONTAINERS or kind is bytearray
    is_named = id(obj) in session.named_containers if is_container else session.is_named(obj)
    if is_definition(obj) or is_named:
        if kind is FunctionType and obj.__module__ == WIRE:
            return []
        visit.choice = session.choose_or_none(obj)
        if visit.choice is not None and type(visit.choice.plan) is not ValuePlan:
            return [("", part) for part in visit.choice.plan.args if type(part) is not str]
        if is_definition(obj):
            return _definition_children(session, obj)
    if obj is vars(builtins) or kind is bytearray:
        return []
    return _container_children(obj) if is_container else _reduced_children(session, obj)


def _container_children(obj: Any) -> Children:
    if type(obj) is dict:
        return _pair_children(list(obj.items()))
    if type(obj) is list or type(obj) is tuple:
        return [(f"[{i}]", item) for i, item in enumerate(obj) if type(item) not in (int, float)]
    return [("item", item) for item in obj]


def _pair_children(pairs: list[tuple[Any, Any]]) -> Children:
    children = []
    for key, value in pairs:
        if id(type(key)) not in ATOMS:
            children.append(("key", key))
        children.append((f"[{_show(key)}]", value))
    return children


def _show(key: object) -> str:
    try:
        text = repr(key)
    except Exception:
        text = f"<{type(key).__name__}>"
    return text if len(text) <= _LONGEST_KEY else f"{text[: _LONGEST_KEY - 3]}..."


def _definition_children(session: Session, obj: Any) -> Children:
    children: Children = []
    if issubclass(type(obj), type):
        children += [("metaclass", type(obj))] if type(obj) is not type else []
        children += [(f"base {b.__name__!r}", b) for b in obj.__bases__ if b is not object]
    for key, value in session.contents(obj).items():
        if type(obj) is FunctionType:
            children += _function_part(obj, key, value)
        elif key == ".members":
            children += [(f".{name}", each) for name, each in value[0].items()]
        else:
            children.append((key[1:].replace("_", " ") if key[:1] == "." else f".{key}", value))
    return children


def _function_part(function: FunctionType, key: str, value: Any) -> Children:
    if key[0] != ".":
        return [(f"closure {key[1:]!r}" if key[0] == "^" else f"global {key!r}", value)]
    if key == ".__defaults__":
        names = function.__code__.co_varnames[: function.__code__.co_argcount]
        padded = ("",) * len(value) + names
        named = zip(padded[len(padded) - len(value) :], value, strict=True)
        return [(f"default {name!r}", each) for name, each in named]
    labels = {
        ".__kwdefaults__": "default {!r}",
        ".__annotations__": "annotation {!r}",
        ".attributes": ".{}",
        ".imports": "import {!r}",
        ".builtins": "builtin {!r}",
    }
    if key in labels:
        return [(labels[key].format(name), each) for name, each in value.items()]
    return [(key if key.startswith(".__") else key[1:].replace("_", " "), value)]


def _reduced_children(session: Session, obj: Any) -> Children:
    value = reduce_value(obj, session.reduce, session)
    if isinstance(value, str):
        pickle.dumps(obj, session.protocol)  # Raises if the name does not lead back to it.
        return []
    make, arguments, state, items, pairs, _ = (*value, None, None, None, None)[:6]
    names = _attribute_names(obj)
    is_mapping = issubclass(type(obj), dict)
    children = _parts((make, arguments), names, is_mapping, 3)
    children += [(f"[{position}]", item) for position, item in enumerate(items or ())]
    children += _pair_children(list(pairs or ()))
    return children + _parts(state, names, is_mapping and type(state) is not dict, 2)


def _attribute_names(obj: Any) -> dict[int, str]:
    names = {id(type(obj)): "class"}
    for name in _NATIVE_ATTRIBUTES:
        found = next((vars(b)[name] for b in type(obj).__mro__ if name in vars(b)), None)
        if type(found).__name__ in ("member_descriptor", "getset_descriptor"):
            try:
                names[id(found.__get__(obj))] = f".{name}"  # type: ignore[union-attr]
            except AttributeError:
                continue
    for name, value in reversed(stored_attributes(obj).items()):
        names[id(value)] = f".{name}"
    return names


def _parts(value: Any, names: dict[int, str], is_mapping: bool, depth: int) -> Children:
    """Look through the tuples and dicts that a reduce value wraps around the object's parts."""
    if id(value) in names:
        return [(names[id(value)], value)]
    if type(value) is Step:
        return _parts(value.value, names, is_mapping, 3)
    if type(value) is tuple and depth:
        return [child for part in value for child in _parts(part, names, is_mapping, depth - 1)]
    if type(value) is dict and not is_mapping and all(type(key) is str for key in value):
        return [(f".{key}", part) for key, part in value.items()]
    return [("", value)]
