"""What all kinds share when saving: steps, and the order in which a definition's parts can load."""

from __future__ import annotations

import copyreg
from collections.abc import Container
from functools import _lru_cache_wrapper
from itertools import islice
from types import BuiltinFunctionType, FunctionType, ModuleType

from .._python import referents
from .._rebuild.steps import last
from .._types import Any
from .storage import ATOMS, CONTAINERS

_WRAPPERS = frozenset(map(id, (staticmethod, classmethod, property, _lru_cache_wrapper)))
_LOADING_METHODS = ("__new__", "__init__", "__setstate__", "__setattr__", "__hash__", "__eq__")
NEW_OBJECT = vars(copyreg)["__newobj__"]
_SMALL = 16
_SAMPLE = 4

# A flat value needs nothing. A link needs only the shells of other definitions. Data may hold
# instances, whose loading runs methods, so it waits until every link is in place.
FLAT, LINK, DATA = range(3)

# Traits of plain values that give a class its methods.
EARLY_TRAITS = frozenset((".dataclass_methods", ".namedtuple", ".enum"))
# Data that other data needs: `Box[int]` reads the first, `Color(3)` the second, and a
# row of SQLAlchemy the third.
FIRST_DATA = {"__parameters__": -2, ".members": -1, ".mapper": -1}


class Step:
    """A reduce value that stands where an object would: the reader gets its result."""

    __slots__ = ("value",)

    def __init__(self, *value: Any) -> None:
        self.value = value

    def __reduce__(self) -> tuple[Any, ...]:
        return self.value

    def __call__(self, *arguments: Any) -> Any:
        # Being callable lets a step stand as the function of another reduce value.
        raise TypeError("a step runs only when its stream is loaded")


def then(obj: object, value: tuple[Any, ...], steps: list[Step]) -> tuple[Any, ...]:
    """The reduce value of `obj`, with `steps` that run once it has its state."""
    if not steps:
        return value
    make, arguments, state, items, pairs, setter = (*value, None, None, None, None)[:6]
    if state is not None:
        setter = setter or Step(getattr, (type(obj), "__setstate__"))
        steps = [Step(setter, (obj, state)), *steps]
    return make, arguments, steps, items, pairs, last


def weigh(value: Any, nested: bool = False) -> int:
    kind = type(value)
    if kind is FunctionType or kind is ModuleType or issubclass(kind, type):
        return LINK
    if id(kind) in ATOMS or (kind is BuiltinFunctionType and type(value.__self__) is ModuleType):
        return FLAT
    if id(kind) in _WRAPPERS:
        parts = [value.fget, value.fset] if kind is property else [value.__wrapped__]
        return LINK if all(part is None or type(part) is FunctionType for part in parts) else DATA
    if nested or id(kind) not in CONTAINERS or len(value) > _SMALL:
        return DATA
    weight = FLAT
    for item in (*value, *value.values()) if kind is dict else tuple(value):
        if id(type(item)) not in ATOMS:
            weight = max(weight, weigh(item, True))
    # Hashing a class can run its metaclass's code.
    return (
        DATA
        if weight and kind is not tuple and kind is not list and _has_odd_keys(value)
        else weight
    )


def _has_odd_keys(container: Any) -> bool:
    return any(id(type(key)) not in ATOMS for key in container)


def load_order(owner: Any, key: str, value: Any, classes: Container[int]) -> tuple[int, bool]:
    """When a datum should load: what holds instances of `classes` after what they might use."""
    serves_loading = type(owner) is not FunctionType or owner.__name__ in _LOADING_METHODS
    return FIRST_DATA.get(key) or _lateness(value, classes), not serves_loading


def _lateness(value: Any, classes: Container[int], depth: int = 0) -> int:
    """A guess from a sample of the value; a wrong one changes only the order."""
    kind = type(value)
    if id(kind) in ATOMS or kind is FunctionType or issubclass(kind, (type, ModuleType)):
        return 0
    if id(kind) in classes:
        return 3 if depth else 1 if hasattr(kind, "__get__") else 2
    if depth > 3:
        return 0
    if kind.__module__ == "datetime":
        sample = [getattr(value, "tzinfo", None)]  # Hidden from the collector.
    elif kind is dict:
        sample = [part for item in islice(value.items(), _SAMPLE) for part in item]
    else:
        sample = list(islice(value if id(kind) in CONTAINERS else referents(value), _SAMPLE))
    return max([_lateness(item, classes, depth + 1) for item in sample], default=0)
