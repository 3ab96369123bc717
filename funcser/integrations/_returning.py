"""Let a host's own pickler send instances of by-value classes back to whoever sent the class.

Pickle cannot name such a class and cloudpickle would make another, but both consult `copyreg`.
"""

from __future__ import annotations

import copyreg
import sys
import threading
from collections.abc import Iterable
from functools import partial
from itertools import islice
from types import FunctionType, MethodType, ModuleType
from typing import Any
from weakref import WeakValueDictionary

from .._kinds.lookup import is_hashable
from .._kinds.steps import Step
from .._kinds.storage import ATOMS, CONTAINERS
from .._kinds.variables import Variables
from .._pickler.reducer import reduce_alone, strategy_plans
from .._pickler.saving import dumps
from .._policy.locating import resolve
from .._policy.policy import DEFAULT
from .._python import referents
from .._python.classes import functions_in, is_mutable_type
from .._python.frames import caller_globals
from .._python.runtime import free_after_fork
from .._rebuild.identity import identity_of
from .._wire import MODULE as WIRE
from ._carried import carried

# An entry keeps its class alive, with all that the class reaches.
MOST_ENTRIES = 256
# How many objects of a result are looked at, nearest first, and how many of each one's parts.
_LOOKED_AT, _PARTS, _DEPTH = 512, 64, 4
_PROTOCOL = 4
_DEFINITIONS = (type, FunctionType, ModuleType)
_TRANSPARENT = CONTAINERS | {id(Step), id(partial), id(MethodType)}

_lock = threading.RLock()
# The classes that have an entry, by id, least recently needed first.
_entered: dict[int, type] = {}
_reducing = threading.local()

free_after_fork(_lock)


def prepare_host() -> None:
    """Dask also sends the class of each result, and replaces the entries of exceptions."""
    worker = sys.modules.get("distributed.worker")
    if worker is not None and worker.Worker._instances:
        try:
            from .dask import _answer_in_kind
        except (ImportError, AttributeError):
            return  # A Dask laid out otherwise still runs the task, and has the entries.
        _answer_in_kind()


def is_received(obj: object) -> bool:
    identity = identity_of(obj)
    return identity is not None and identity.distance > 0


def received_classes(objects: Iterable[Any]) -> list[type]:
    found = {id(each): each for each in objects if issubclass(type(each), type)}
    return [cls for cls in found.values() if is_received(cls)]


def has_entry(cls: type) -> bool:
    return id(cls) in _entered


def carry_instances_of(classes: Iterable[type]) -> None:
    table: dict[Any, Any] = copyreg.dispatch_table
    with _lock:
        for cls in classes:
            if issubclass(cls, type) or not is_hashable(cls):
                continue
            table.setdefault(cls, _instance_reduce)
            _entered[id(cls)] = _entered.pop(id(cls), cls)
            if len(_entered) > MOST_ENTRIES:
                oldest = _entered.pop(next(iter(_entered)))
                if table.get(oldest) is _instance_reduce:
                    del table[oldest]


def expect_return(outcome: object, classes: list[type]) -> None:
    """A task is over. Its `classes` may have lost their entries, and it may have made others."""
    if id(type(outcome)) not in ATOMS:
        carry_instances_of(classes[-MOST_ENTRIES:])
        kinds = {id(type(each)): type(each) for each in _nearest(outcome)}
        carry_instances_of([cls for cls in kinds.values() if _is_of_a_task(cls)])


def _nearest(root: object) -> list[Any]:
    found, seen = [root], {id(root)}
    for obj in found:
        if len(found) >= _LOOKED_AT:
            break
        for part in _parts(obj):
            if id(type(part)) not in ATOMS and id(part) not in seen:
                seen.add(id(part))
                found.append(part)
    return found


def _parts(obj: Any) -> list[Any]:
    kind = type(obj)
    if kind is dict:
        return [part for pair in list(islice(obj.items(), _PARTS)) for part in pair]
    if kind is list or kind is tuple or kind is set or kind is frozenset:
        return list(islice(obj, _PARTS))
    if issubclass(kind, _DEFINITIONS) or kind.__name__ in ("traceback", "frame", "generator"):
        return []
    return referents(obj)[:_PARTS]


def _is_of_a_task(cls: type) -> bool:
    """Whether it came by funcser, or was made by code that did."""
    if not is_mutable_type(cls):
        return False
    if is_received(cls):
        return True
    is_named = resolve(cls.__module__, cls.__qualname__) is cls
    return not is_named and not came_by_cloudpickle(cls)


def came_by_cloudpickle(cls: type) -> bool:
    """Such a class is its sender's own again only if cloudpickle takes it back."""
    for name in ("cloudpickle.cloudpickle", "pyspark.cloudpickle.cloudpickle"):
        tracked = getattr(sys.modules.get(name), "_DYNAMIC_CLASS_TRACKER_BY_CLASS", ())
        if is_hashable(cls) and cls in tracked:
            return True
    return False


def _instance_reduce(obj: Any) -> Any:
    # The copy module consults the same table, and has no trouble with the class.
    is_copied = caller_globals().get("__name__") == "copy"
    if is_copied or getattr(_reducing, "is_active", False):
        return obj.__reduce_ex__(_PROTOCOL)
    _reducing.is_active = True
    try:
        return _reduce_in_parts(obj) or (carried, (dumps(obj),))
    finally:
        _reducing.is_active = False


_instance_reduce.for_other_picklers = True  # type: ignore[attr-defined]


class StandIn(Step):
    """Loads as a definition. A pickler's memo keeps it alive, so one dump holds it once."""

    __slots__ = ("__weakref__", "definition")

    definition: object


_stand_ins: WeakValueDictionary[int, StandIn] = WeakValueDictionary()


def _stand_in(cls: type) -> StandIn:
    found = _stand_ins.get(id(cls))
    if found is None:
        found = _stand_ins[id(cls)] = StandIn(carried, (dumps(cls),))
        found.definition = cls
    return found


def _reduce_in_parts(obj: Any) -> tuple[Any, ...] | None:
    """Only the class goes our way, so that the host keeps what instances share, and cycles."""
    cls, value = type(obj), reduce_alone(obj, DEFAULT)
    if type(value) is not tuple or getattr(value[0], "__name__", "") == "__newobj_ex__":
        return None
    make, arguments, *rest = value
    stand_in = _stand_in(cls)
    arguments = tuple(stand_in if each is cls else each for each in arguments)
    if make is cls:
        make = stand_in
    elif getattr(make, "__name__", "") == "__newobj__":
        # Pickle gives that name an opcode of its own, which insists on a real class.
        make = Step(getattr, (stand_in, "__new__"))
    if _needs_our_stream([make, arguments, *rest[:1], *rest[3:]], _held_by(cls)):
        return None
    return make, arguments, *rest


def _held_by(cls: type) -> set[int]:
    """The ids of the objects in the class's attributes, defaults and globals."""
    values = [value for base in cls.__mro__ if is_received(base) for value in vars(base).values()]
    for method in [each for value in values for each in functions_in(value).values()]:
        variables = Variables(method)
        values += [*variables.globals.values(), *variables.closure.values()]
        values += variables.defaults.values()
    return {id(each) for each in values if id(type(each)) not in ATOMS and type(each) is not cls}


def _needs_our_stream(parts: list[Any], held: set[int]) -> bool:
    """Whether the host would meet a definition that it cannot name, or copy a `held` object."""
    pending, plan_of = [(part, 0) for part in parts], strategy_plans(DEFAULT)
    for obj, depth in pending:
        if issubclass(type(obj), _DEFINITIONS):
            is_ours = getattr(obj, "__module__", None) == WIRE
            if not is_ours and not getattr(plan_of(obj), "by_pickle", False):
                return True
        elif type(obj) is object or (id(obj) in held and type(obj) is not tuple):
            return True
        elif id(type(obj)) in _TRANSPARENT and depth < _DEPTH and len(pending) < _LOOKED_AT:
            below = 0 if type(obj) is Step else depth + 1
            pending += [(part, below) for part in _parts(obj) if part is not Step]
    return False
