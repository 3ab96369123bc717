"""Give each object a shape, by asking the strategies and reducers that a save would ask."""

from __future__ import annotations

import builtins
import copyreg
import pickle
import sys
from collections.abc import Callable
from contextlib import suppress
from importlib import import_module
from types import CellType, FunctionType, MethodType
from typing import Any

from xxhash import xxh3_128_digest

from .._pickler.iterative import reduce_value
from .._pickler.walk import LookingSession
from .._pickler.writing import named_containers
from .._policy.by_value import ValuePlan
from .._policy.engine import is_definition
from .._policy.imports import ImportPlan
from .._policy.locating import home_of, is_local, public_home
from .._policy.policy import Policy
from .._policy.protocol import Plan
from .._python.moved import same_everywhere
from .._rebuild.instances import native_instance
from .._rebuild.modules import importer_of
from .._rebuild.names import hidden_type, lookup
from .._rebuild.steps import set_attributes
from .._reducers.steps import Step
from .._registry import registrations
from .._wire import MODULE as WIRE
from .code import facts_of
from .definitions import Definitions, pairs, without_place
from .graph import Shape

# Gives an instance's shape, or None to leave it to the reducers.
Handler = Callable[["Describer", Any], Shape | None]

# The top-level module of a class or of one of its bases, and our module that knows it.
_FAMILIES = {
    "numpy": "arrays",
    "torch": "arrays",
    **dict.fromkeys(("typing", "typing_extensions", "types", "annotationlib"), "hints"),
    **dict.fromkeys(("enum", "pathlib", "fractions", "collections", "dataclasses"), "stdlib"),
    **dict.fromkeys(("functools", "_weakrefset"), "stdlib"),
}
_VALUE_TYPES = (tuple, frozenset, str, bytes, int, float, complex, range, slice, MethodType)
_NEW_OBJECT = vars(copyreg)["__newobj__"]
_WRAPPERS = (property, staticmethod, classmethod)


def named(module: str, qualname: str | None) -> Shape:
    return Shape("name", same_everywhere(module, qualname))


class Describer:
    """`opens_root` says that a function of the user's counts by its contents even if imported."""

    def __init__(self, policy: Policy, root: object, opens_root: bool) -> None:
        self.session = session = LookingSession(policy, 5, root)
        self.definitions = Definitions(session)
        self.arrays: list[Any] = []
        self._opens_root = opens_root
        self._has_names = bool(registrations or session.engine.rules)
        self._named_containers = named_containers(session) if self._has_names else set()
        self._handlers: dict[int, tuple[list[Handler], bool]] = {}
        self._classes: list[type] = []
        self._unmarked: list[type] = []

    def shape(self, obj: Any) -> Shape:
        kind = type(obj)
        native = _NATIVE.get(id(kind))
        if native is not None and id(obj) not in self._named_containers:
            return native(obj)
        if kind is Step:
            return self.reduced(None, obj.value, False)
        if is_definition(obj):
            return self._definition(obj)
        if self._has_names and self.session.is_named(obj):
            choice = self.session.choose_or_none(obj)
            if choice is not None and type(choice.plan) is not ValuePlan:
                return planned(choice.plan)
        if native is not None:
            return native(obj)
        handlers, is_value = self._handlers.get(id(kind)) or self._learn(kind)
        for handler in handlers:
            if (shape := handler(self, obj)) is not None:
                return shape
        return self.reduced(obj, self.reduce(obj), not is_value or bool(own_dict(obj)))

    def reduce(self, obj: object) -> Any:
        return reduce_value(obj, self.session.reduce, self.session)

    def sharers(self) -> list[list[object]]:
        """Groups of objects that share state without holding one object in common."""
        groups = self.definitions.shared_namespaces()
        if len(self.arrays) > 1:
            from .arrays import overlapping

            groups += overlapping(self.arrays)
        return groups

    def tidy(self) -> None:
        """Pickle's reducer leaves a cache on each class that it sees."""
        for cls in self._unmarked:
            if "__slotnames__" in vars(cls):
                # Another thread may be first, and a metaclass in C may refuse.
                with suppress(AttributeError, TypeError):
                    type.__delattr__(cls, "__slotnames__")

    def _learn(self, cls: type) -> tuple[list[Handler], bool]:
        tops = [str(base.__module__).partition(".")[0] for base in cls.__mro__[:-1]]
        families = dict.fromkeys(_FAMILIES[top] for top in tops if top in _FAMILIES)
        if issubclass(cls, (set, frozenset, *_WRAPPERS)):
            families["stdlib"] = None
        handlers = [import_module(f"{__package__}.{family}").shape for family in families]
        # Not `cls.__hash__`, which would run a descriptor.
        hasher = next(
            (vars(b)["__hash__"] for b in cls.__mro__[:-1] if "__hash__" in vars(b)), None
        )
        is_standard = all(top in sys.stdlib_module_names for top in tops)
        is_value = issubclass(cls, _VALUE_TYPES) or (is_standard and hasher is not None)
        if "__slotnames__" not in vars(cls):
            self._unmarked.append(cls)
        self._classes.append(cls)
        return self._handlers.setdefault(id(cls), (handlers, is_value))

    def _definition(self, obj: Any) -> Shape:
        if type(obj) is FunctionType:
            if obj.__module__ == WIRE:
                return named(WIRE, obj.__name__)
            if self.session.usual_record(obj):
                return self.definitions.shape(obj)
        plan = self.session.choose(obj).plan
        if type(plan) is ValuePlan:
            return self.definitions.shape(obj)
        is_root_function = obj is self.session.root and type(obj) is FunctionType
        if is_root_function and type(plan) is ImportPlan and is_local(plan.module):
            # A key for a function that is being edited must follow the edits.
            if self._opens_root:
                inside: Any = self.definitions.function(obj, with_globals=False)
            else:
                inside = facts_of(obj.__code__, obj).digest
            return Shape("imported", (planned(plan), inside), mutable=True)
        return planned(plan)

    def reduced(self, obj: Any, value: Any, mutable: bool) -> Shape:
        if isinstance(value, str):
            return _global(obj, value)
        padded: Any = (*value, None, None, None, None)
        make, arguments, state, items, entries, setter = padded[:6]
        if make is lookup:
            return named(*value[1])
        is_attributes = not mutable or state is own_dict(obj)
        # The reducers' way to make a plain instance can differ between Pythons; the result cannot.
        if make is native_instance:
            make, arguments = _NEW_OBJECT, (arguments[0], *arguments[1])
        if make is _NEW_OBJECT and setter is set_attributes:
            setter, is_attributes = None, True
        elif make is _NEW_OBJECT and type(state) is tuple and _has_default_state(arguments[0]):
            state, is_attributes = {**(state[0] or {}), **state[1]}, True
        if type(state) is dict and is_attributes:
            state = without_place(state) if "__wrapped__" in state else state
            # An exception has no dict until someone looks at it, and then an empty one.
            state = pairs(state) if state else None
        parts = [make, arguments, state, setter]
        if items is not None or entries is not None:
            parts.append(Shape("items", list(items or ())))
            parts.append(Shape("entries", [part for entry in entries or () for part in entry]))
        return Shape("object", parts, mutable)


def _has_default_state(cls: type) -> bool:
    hooks = ("__getstate__", "__reduce__", "__reduce_ex__")
    return all(name not in vars(base) for base in cls.__mro__[:-1] for name in hooks)


def own_dict(obj: object) -> Any:
    try:
        return object.__getattribute__(obj, "__dict__")
    except AttributeError:
        return None


def planned(plan: Plan) -> Shape:
    if type(plan) is ImportPlan:
        return named(plan.module, plan.args[1] if len(plan.args) == 2 else None)
    if plan.rebuild is hidden_type:
        return named("", plan.args[0])
    return Shape("plan", (plan.rebuild, plan.args), mutable=True)


def _global(obj: object, name: str) -> Shape:
    is_builtin = obj is Ellipsis or obj is NotImplemented
    home = "builtins" if is_builtin else home_of(obj, name)
    if home is None:
        pickle.dumps(obj)  # Raises, unless pickle knows where to look.
        return named(type(obj).__module__, name)
    return named(public_home(obj, home, name), name)


def _is_builtins(value: object) -> bool:
    is_ours = type(value) is dict and importer_of(value)
    return value is builtins or value is vars(builtins) or bool(is_ours)


def _dict_shape(mapping: dict[Any, Any]) -> Shape:
    if _is_builtins(mapping):
        return named("builtins", "__dict__")
    if _is_builtins(mapping.get("__builtins__")):  # Added by exec, and by a load.
        mapping = {key: value for key, value in mapping.items() if key != "__builtins__"}
    return Shape("dict", [*mapping, *mapping.values()], mutable=True)


def _cell_shape(cell: CellType) -> Shape:
    try:
        return Shape("cell", (cell.cell_contents,), mutable=True)
    except ValueError:
        return Shape("cell", (), mutable=True)


def _buffer_shape(buffer: pickle.PickleBuffer) -> Shape:
    return Shape("buffer", (xxh3_128_digest(buffer.raw()),))


_SHAPERS: dict[type, Callable[[Any], Shape]] = {
    tuple: lambda items: Shape("tuple", items),
    list: lambda items: Shape("list", items.copy(), mutable=True),
    set: lambda items: Shape("set", list(items), mutable=True, ordered=False),
    frozenset: lambda items: Shape("frozenset", list(items), ordered=False),
    bytearray: lambda data: Shape("bytearray", (xxh3_128_digest(data),), mutable=True),
    dict: _dict_shape,
    CellType: _cell_shape,
    pickle.PickleBuffer: _buffer_shape,
}
_NATIVE = {id(kind): shaper for kind, shaper in _SHAPERS.items()}
