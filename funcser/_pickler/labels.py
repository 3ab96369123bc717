"""Name the step from an object to each of its parts, as its user would know it."""

from __future__ import annotations

import re
from collections.abc import Iterable, Iterator
from itertools import chain
from types import FunctionType
from typing import Any

from .._kinds.steps import Step
from .._kinds.storage import ATOMS, ITEM, Edge, named_attributes
from .._kinds.variables import Variables
from .._python.frames import raise_if_interruption
from .._wire import MODULE as WIRE

# An index or a key comes in a tuple, and is spelled only if its item is visited.
Label = str | tuple[Any]
Children = Iterable[tuple[Label, Any]]

_FUNCTION_TABLES = {
    ".__kwdefaults__": "default {!r}",
    ".__annotations__": "annotation {!r}",
    ".attributes": ".{}",
    ".imports": "import {!r}",
    ".builtins": "builtin {!r}",
}
_LONGEST_KEY = 60


def spelled(label: Label) -> str:
    if isinstance(label, str):
        return label
    try:
        text = re.sub(r" at 0x[0-9a-fA-F]+|\n", "", repr(label[0]))
    except Exception as error:
        raise_if_interruption(error)
        text = f"<{type(label[0]).__name__}>"
    return f"[{text}]" if len(text) <= _LONGEST_KEY else f"[{text[: _LONGEST_KEY - 3]}...]"


def joined(steps: list[str], root: str = "") -> str:
    """Attributes and items run together, as in code; any other step stands between arrows."""
    path, was_access = root, True
    for step in steps:
        is_access = step[0] in ".["
        path += step if (is_access and was_access) or not path else f" -> {step}"
        was_access = is_access
    return path


def of_container(obj: Any) -> Children:
    if type(obj) is dict:
        return _of_pairs(list(obj.items()))
    if type(obj) is list or type(obj) is tuple:
        return _of_items(tuple(obj))
    return [("member", item) for item in obj]


def _of_items(items: Iterable[Any]) -> Children:
    return (((position,), item) for position, item in enumerate(items))


def _of_pairs(pairs: list[tuple[Any, Any]]) -> Iterator[tuple[Label, Any]]:
    for key, value in pairs:
        yield "key", key
        yield (key,), value


def of_definition(obj: Any, contents: dict[str, Any]) -> Children:
    if type(obj) is FunctionType:
        return [child for key, value in contents.items() for child in _of_function(obj, key, value)]
    children: list[tuple[Label, Any]] = []
    if issubclass(type(obj), type):
        children += [("metaclass", type(obj))] if type(obj) is not type else []
        children += [(f"base {b.__name__!r}", b) for b in obj.__bases__ if b is not object]
    traits: list[tuple[Label, Any]] = []
    for key, value in contents.items():
        if type(key) is not str:
            children += _of_pairs([(key, value)])
        elif key == ".members":
            children += [(f".{name}", each) for name, each in value[0].items()]
        elif key == ".member_state":
            children += [(f".{m}.{k}", v) for m, state in value.items() for k, v in state.items()]
        elif key == ".annotations":
            traits += [(f"annotation {name!r}", each) for name, each in value.items()]
        elif key == ".namedtuple_defaults":
            traits += [(f"default {name!r}", each) for name, each in obj._field_defaults.items()]
        elif key[:1] == ".":
            traits.append(("", value))
        else:
            children.append((f".{key}", value))
    return children + traits


def _of_function(function: FunctionType, key: str, value: Any) -> Children:
    if key[0] != ".":
        return [(f"closure {key[1:]!r}" if key[0] == "^" else f"global {key!r}", value)]
    if key == ".__defaults__":
        names = {id(each): name for name, each in reversed(Variables(function).defaults.items())}
        return [(f"default {names.get(id(each), '')!r}", each) for each in value]
    if key == ".cases":
        return chain.from_iterable(
            (("key", kind), (f".registry[{kind.__name__}]", case)) for kind, case in value
        )
    if key in _FUNCTION_TABLES:
        return [(_FUNCTION_TABLES[key].format(name), each) for name, each in value.items()]
    return [(key if key.startswith(".__") else "", value)]


def of_instance(obj: Any, reduced: tuple[Any, ...]) -> Children:
    """The parts of a reduce value, under the names of the attributes that hold them."""
    make, arguments, state, items, pairs, _ = (*reduced, None, None, None, None)[:6]
    cls, names = type(obj), _attribute_names(obj)
    is_mapping = issubclass(cls, dict)
    hook = next((name for name in ("__reduce_ex__", "__reduce__") if _is_own(cls, name)), None)
    if hook:
        if is_mapping:
            names = {id(item): spelled((key,)) for key, item in dict.items(obj)} | names
        parts = _parts(make, names, f".{hook}()[0]") + _parts(arguments, names, f".{hook}()[1]")
        parts += _parts(state, names, f".{hook}()[2]")
    else:
        # Only our own rebuild functions take a dict of attributes as an argument.
        takes_items = is_mapping or getattr(make, "__module__", None) != WIRE
        parts = _bare_parts((make, arguments), names, takes_items, 3)
        if _is_own(cls, "__getstate__"):
            parts += _parts(state, names, ".__getstate__()")
        else:
            parts += _bare_parts(state, names, is_mapping and type(state) is not dict, 3)
    # What has a name goes first, lest it be met on a nameless way.
    return chain(
        [part for part in parts if part[0]],
        _of_items(list(items or ())),
        _of_pairs(list(pairs or ())),
        [part for part in parts if not part[0]],
    )


def _is_own(cls: type, hook: str) -> bool:
    return type(getattr(cls, hook, None)) is FunctionType


def _attribute_names(obj: Any) -> dict[int, str]:
    names = {id(value): f".{name}" for name, value in reversed(named_attributes(obj).items())}
    return {id(type(obj)): ".__class__"} | names


def of_edge(edge: Edge) -> str:
    form, key, _ = edge
    return spelled((key,)) if form == ITEM else form.format(key).removeprefix(" -> ") or key or ""


def _parts(value: Any, names: dict[int, str], call: str, depth: int = 2) -> list[tuple[Label, Any]]:
    """What a hook of the user's gave. A part that is no attribute is named by that `call`."""
    if id(value) in names:
        return [(names[id(value)], value)]
    if type(value) is tuple and depth and len(value) < _LONGEST_KEY:
        inside: Any = enumerate(value)
    elif type(value) is dict and depth and all(id(type(key)) in ATOMS for key in value):
        inside = value.items()
    else:
        return [("" if call.endswith(")[0]") and callable(value) else call, value)]
    return [
        part
        for key, each in inside
        for part in _parts(each, names, call + spelled((key,)), depth - 1)
    ]


def _bare_parts(
    value: Any, names: dict[int, str], is_mapping: bool, depth: int
) -> list[tuple[Label, Any]]:
    """Look through the tuples and dicts that a reducer wraps around the object's parts."""
    if id(value) in names:
        return [(names[id(value)], value)]
    if type(value) is Step:
        return _bare_parts(value.value, names, is_mapping, 3)
    if type(value) is tuple and depth > 1:
        return [part for each in value for part in _bare_parts(each, names, is_mapping, depth - 1)]
    if type(value) is dict and not is_mapping and all(type(key) is str for key in value):
        return [(f".{key}", part) for key, part in value.items()]
    return [("", value)]
