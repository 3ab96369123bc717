"""Put into the reader's libraries what the writer's script had registered with them."""

from __future__ import annotations

import copy
import sys
import weakref
from collections.abc import MutableMapping
from functools import partial
from importlib import import_module
from types import FunctionType, ModuleType

from .._python import referents
from .._python.classes import home_name, is_python_class
from .._types import Any
from .._wire import wire
from .options import warn_at_load

# A module; the attributes that lead from it to a table, with each key in a tuple; a key; a value.
Entry = tuple[str, tuple[Any, ...], Any, Any]

_PLAIN = frozenset(map(id, (type(None), bool, int, float, str, bytes, ModuleType)))
_MOST_PARTS = 64
# The modules that have been given entries, which a save from here must look through again.
changed: dict[str, None] = {}
# By id, the values that loads have put there.
_placed: dict[int, object] = {}


def definitions_in(value: Any, depth: int = 2) -> list[Any]:
    """The classes and functions that a registry's key or value is, or wraps."""
    kind = type(value)
    if kind is FunctionType or issubclass(kind, type):
        return [value]
    if id(kind) in _PLAIN or not depth:
        return []
    if kind is weakref.ref:
        return definitions_in(value(), depth)
    parts = [part for part in referents(value) if part is not kind]
    if len(parts) > _MOST_PARTS and not is_python_class(kind) and kind not in (list, tuple, dict):
        return []  # A compiled table, such as the one of pytrees that each jitted function holds.
    del parts[_MOST_PARTS:]
    # An instance's dict is no step of its own.
    steps = [depth - (kind is dict or type(part) is not dict) for part in parts]
    return [each for pair in zip(parts, steps, strict=True) for each in definitions_in(*pair)]


def _is_this_scripts(value: object) -> bool:
    """Whether the script that is running here registered it. A worker runs none."""
    process = sys.modules.get("multiprocessing.process")
    if id(value) in _placed or (process is not None and process.parent_process() is not None):
        return False
    return any(home_name(each) == "__main__" for each in [*definitions_in(value), type(value)])


def _label(value: object) -> list[tuple[str, str]]:
    return [(home_name(each), each.__qualname__) for each in definitions_in(value)]


@wire
def add_entries(entries: list[Entry]) -> None:
    taken: set[int] = set()
    for home, path, key, value in entries:
        try:
            table: Any = import_module(home)
        except ImportError:
            continue  # Nothing here can ask for the entry.
        try:
            for step in path:
                table = table[step[0]] if type(step) is tuple else _own_attribute(table, step)
        except (AttributeError, LookupError):
            name = ".".join(map(str, (home, *path)))
            warn_at_load(
                name,
                f"the writer had an entry for {key or value!r} there, and this version of the "
                "library has no such table.",
                "Register it again after loading.",
            )
        else:
            changed[home] = None
            _put(table, key, value, taken)


def _own_attribute(owner: Any, name: str) -> Any:
    """A class that still shares its base's table gets one of its own, as it had on the writer."""
    found = getattr(owner, name)
    if isinstance(owner, type) and name not in vars(owner) and type(found) in (dict, list, set):
        setattr(owner, name, found := copy.copy(found))
    return found


def _put(table: Any, key: Any, value: Any, taken: set[int]) -> None:
    """`taken` has the ids of the items that earlier entries of this load have claimed."""
    if isinstance(table, MutableMapping):
        old, put = table.get(key), table.__setitem__
    elif isinstance(table, (type, ModuleType)):
        old, put = vars(table).get(key), partial(setattr, table)
    elif type(table) is FunctionType:
        old, put = vars(table)["registry"].get(key), vars(table)["register"]
    else:
        # Without a key, an earlier copy is known by the names of what it holds.
        alike = (each for each in table if id(each) not in taken and _label(each) == _label(value))
        key = old = next(alike, None)
        put = partial(_replace, table)
        taken.update((id(old), id(value)))
    if old is not value and not _is_this_scripts(old):
        _placed.pop(id(old), None)
        _placed[id(value)] = value
        put(key, value)


def _replace(table: Any, old: Any, new: Any) -> None:
    if not isinstance(table, list):
        table -= {old} if old is not None else set()
        table.add(new)
    elif old is None:
        table.append(new)
    else:
        table[list(map(id, table)).index(id(old))] = new


def add_for_class(cls: type, entries: list[Entry]) -> None:
    add_entries(entries)


def add_pytree(cls: type, parts: tuple[Any, ...]) -> None:
    """`parts` are a dataclass's data and meta fields, or the three functions of any other class."""
    trees = import_module("jax.tree_util")
    if cls in import_module("jax._src.tree_util")._registry:
        return
    if len(parts) == 3:
        trees.register_pytree_node(cls, *parts)
    else:
        dropped = [
            n for n in getattr(cls, "__dataclass_fields__", ()) if n not in parts[0] + parts[1]
        ]
        trees.register_dataclass(cls, *parts, dropped)
