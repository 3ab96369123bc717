"""Give each object a shape, by asking the strategies and kinds that a save would ask."""

from __future__ import annotations

import pickle
from contextlib import suppress
from types import FunctionType
from typing import Any

from xxhash import xxh3_128_digest

from .._code.digests import facts_of
from .._kinds.function_shapes import function_shape, sharing_globals
from .._kinds.kind import Kind
from .._kinds.lookup import family_of, kind_of
from .._kinds.shapes import HELD, Shape, as_item, indexed, named, pairs, planned, without_place
from .._kinds.steps import NEW_OBJECT, Step
from .._kinds.storage import is_value_type, own_dict
from .._pickler.iterative import reduce_value
from .._pickler.session import Session
from .._policy.by_value import ValuePlan
from .._policy.engine import is_definition
from .._policy.imports import ImportPlan
from .._policy.locating import home_of, is_local, public_home
from .._rebuild.instances import empty_container, native_instance
from .._rebuild.names import lookup
from .._rebuild.steps import set_attributes
from .._registry import registrations
from .._wire import MODULE as WIRE


class Describer:
    """`opens_root` says that a function of the user's counts by its contents even if imported."""

    code_facts = staticmethod(facts_of)

    def __init__(self, session: Session, opens_root: bool) -> None:
        self.session = session
        # Those met so far, which may share globals or memory.
        self.functions: list[FunctionType] = []
        self.arrays: list[Any] = []
        self._opens_root = opens_root
        self._has_names = bool(registrations or session.engine.rules)
        self._kinds: dict[int, tuple[Kind, type]] = {}
        self._value_types: dict[int, bool] = {}
        self._unmarked: list[type] = []

    def shape(self, obj: Any) -> Shape:
        cls = type(obj)
        if not self._has_names and (known := self._kinds.get(id(cls))):
            return known[0].shape(self, obj)
        if cls is Step:
            return self._of_value(None, obj.value, False)
        if cls is pickle.PickleBuffer:
            return Shape("buffer", (xxh3_128_digest(obj.raw()),))
        if is_definition(obj):
            return self._definition(obj)
        if self._has_names and self.session.is_named(obj):
            choice = self.session.choose_or_none(obj)
            if choice is not None and type(choice.plan) is not ValuePlan:
                return planned(choice.plan)
        return (self._kinds.get(id(cls)) or self._learn(cls))[0].shape(self, obj)

    def reduced(self, obj: object) -> Shape:
        """The shape of what a save would write for it."""
        own = own_dict(obj)  # First, as looking gives some objects an empty dict.
        value = reduce_value(obj, self.session.reduce, self.session)
        if id(cls := type(obj)) not in self._value_types:
            self._value_types[id(cls)] = is_value_type(cls)
        return self._of_value(obj, value, not self._value_types[id(cls)] or bool(own), own)

    def sharers(self) -> list[list[object]]:
        """Groups of objects that share state without holding one object in common."""
        groups = sharing_globals(self.functions)
        if len(self.arrays) > 1:
            from .._kinds.sharing import sharing_of
            from .._kinds.windows import sharing_groups

            apart = sharing_of(self.session).apart
            found = [(each, family_of(type(each)).window(each)) for each in self.arrays]
            shown = [(each, window) for each, window in found if window and id(each) not in apart]
            numbers = sharing_groups([window for _, window in shown])
            groups += [[shown[number][0] for number in group] for group in numbers]
        return groups

    def tidy(self) -> None:
        """Pickle's reducer leaves a cache on each class that it sees."""
        for cls in self._unmarked:
            if "__slotnames__" in vars(cls):
                # Another thread may be first, and a metaclass in C may refuse.
                with suppress(AttributeError, TypeError):
                    type.__delattr__(cls, "__slotnames__")

    def _learn(self, cls: type) -> tuple[Kind, type]:
        if "__slotnames__" not in vars(cls):
            self._unmarked.append(cls)
        return self._kinds.setdefault(id(cls), (kind_of(cls), cls))

    def _definition(self, obj: Any) -> Shape:
        if type(obj) is FunctionType:
            if obj.__module__ == WIRE:
                return named(WIRE, obj.__name__)
            if self.session.usual_record(obj):
                return family_of(type(obj)).shape(self, obj)
        plan = self.session.choose(obj).plan
        if type(plan) is ValuePlan:
            return family_of(type(obj)).shape(self, obj)
        is_root_function = obj is self.session.root and type(obj) is FunctionType
        if is_root_function and type(plan) is ImportPlan and is_local(plan.module):
            # A key for a function that is being edited must follow the edits.
            if self._opens_root:
                inside: Any = function_shape(self, obj, with_globals=False)
            else:
                inside = facts_of(obj.__code__, obj).digest
            return Shape("imported", (planned(plan), inside), mutable=True)
        return planned(plan)

    def _of_value(self, obj: Any, value: Any, mutable: bool, own: object = None) -> Shape:
        if isinstance(value, str):
            return _global(obj, value)
        padded: Any = (*value, None, None, None, None)
        make, arguments, state, items, entries, setter = padded[:6]
        if make is lookup:
            return named(*value[1])
        is_attributes = not mutable or state is own
        # The reducers' way to make a plain instance can differ between Pythons; the result cannot.
        if make is native_instance:
            make, arguments = NEW_OBJECT, (arguments[0], *arguments[1])
        if make is empty_container:  # As pickle's own way gives it.
            held, state = state
            make, arguments, setter = NEW_OBJECT, (arguments[0], *arguments[1]), set_attributes
            items, entries = (None, held.items()) if type(held) is dict else (held, None)
        if setter is set_attributes:
            setter, is_attributes = None if make is NEW_OBJECT else setter, True
        elif make is NEW_OBJECT and type(state) is tuple and _has_default_state(arguments[0]):
            state, is_attributes = {**(state[0] or {}), **state[1]}, True
        if type(state) is dict and is_attributes:
            state = without_place(state) if "__wrapped__" in state else state
            # An exception has no dict until someone looks at it, and then an empty one.
            state = pairs(state) if state else None
        names: tuple[str | None, ...] = (
            None,
            None,
            None,
            None if type(state) is Shape else ".__getstate__()",
        )
        if make is NEW_OBJECT and len(arguments) == 1:
            parts, names = [None, arguments[0], setter, state], (None, ".__class__", *names[2:])
        else:
            parts = [make, Shape("arguments", arguments, names=HELD), setter, state]
        if items is not None or entries is not None:
            parts.append(indexed("items", list(items or ())))
            keys, values = list(zip(*(entries or ()), strict=True)) or ((), ())
            parts.append(Shape("entries", [*keys, *values], names=as_item))
        return Shape("object", parts, mutable, names=names)


def _has_default_state(cls: type) -> bool:
    hooks = ("__getstate__", "__reduce__", "__reduce_ex__")
    return all(name not in vars(base) for base in cls.__mro__[:-1] for name in hooks)


def _global(obj: object, name: str) -> Shape:
    is_builtin = obj is Ellipsis or obj is NotImplemented
    home = "builtins" if is_builtin else home_of(obj, name)
    if home is None:
        pickle.dumps(obj)  # Raises, unless pickle knows where to look.
        return named(type(obj).__module__, name)
    return named(public_home(obj, home, name), name)
