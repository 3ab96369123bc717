"""Give each object a shape, by asking the strategies and kinds that a save would ask."""

from __future__ import annotations

import pickle
from collections.abc import Callable
from contextlib import suppress
from types import FunctionType
from typing import Any

from xxhash import xxh3_128_digest

from .._code.digests import facts_of
from .._kinds.function_shapes import function_shape, read_qualnames, sharing_globals
from .._kinds.lookup import families, family_of, kind_of
from .._kinds.shapes import HELD, Shape, as_item, indexed, named, pairs, planned, without_place
from .._kinds.steps import NEW_OBJECT, Step
from .._kinds.storage import is_value_type, own_dict
from .._pickler.iterative import reduce_value
from .._pickler.session import Session
from .._policy.by_value import ValuePlan
from .._policy.engine import is_definition
from .._policy.locating import home_of, is_local, public_home
from .._rebuild.instances import empty_container, native_instance
from .._rebuild.names import lookup
from .._rebuild.steps import set_attributes
from .._registry import registrations
from .._wire import MODULE as WIRE
from .wrappers import is_users_code, wrapped_by

Shaper = Callable[["Describer", Any], Shape]


class Describer:
    """`called` is a callable whose own code counts even if it is imported, as it is being edited.

    `with_variables` says that the defaults and cells of that code count too.
    """

    code_facts = staticmethod(facts_of)

    def __init__(self, session: Session, called: object, with_variables: bool) -> None:
        self.session = session
        # Those met so far, which may share globals or memory.
        self.functions: list[FunctionType] = []
        self.arrays: list[Any] = []
        self._called, self._with_variables = called, with_variables
        self._wrapped: dict[int, object] | None = None
        self._has_names = bool(registrations or session.engine.rules)
        self._shapers: dict[int, tuple[Shaper, type]] = {}
        # By the id of a class: whether it is a value type, and its rule from `derived`.
        self._traits: dict[int, tuple[bool, Any]] = {}
        self._unmarked: list[type] = []

    def shape(self, obj: Any) -> Shape:
        known = None if self._has_names else self._shapers.get(id(type(obj)))
        shape = known[0](self, obj) if known else self._any_shape(obj)
        if shape.tag == "name":
            home = shape.parts[0]
        elif shape.tag == "object" and callable(obj):
            home = _home_spelled_by(obj, shape)
        else:
            return shape
        return self._opened(obj, shape, home) if home and is_local(home) else shape

    def variables(self, function: FunctionType, entries: dict[str, Any]) -> dict[str, Any]:
        """Those that count, of a function's globals, its cells ("^name") and its attributes."""
        return entries

    def _any_shape(self, obj: Any) -> Shape:
        cls = type(obj)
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
        return (self._shapers.get(id(cls)) or self._learn(cls))[0](self, obj)

    def _opened(self, obj: object, name: Shape, home: str) -> Shape:
        """A name in one of the user's modules, with the code behind it if that counts."""
        # A wrapper may insist on its name, in a module whose code otherwise goes by value.
        is_followed = not is_definition(obj) and self.session.engine.refusal_of(home) is not None
        if self._wrapped is None:
            self._wrapped = {} if self._called is None else wrapped_by(self._called)
        if not (is_followed or id(obj) in self._wrapped):
            return name
        own = [x for x in wrapped_by(obj).values() if type(x) is FunctionType and is_users_code(x)]
        inside: list[Any] = own
        if not self._with_variables:
            inside = [facts_of(each.__code__, each).digest for each in own]
        elif not is_followed:
            inside = [function_shape(self, each, with_globals=False) for each in own]
        return Shape("imported", (name, *inside), mutable=True) if own else name

    def reduced(self, obj: object) -> Shape:
        """The shape of what a save would write for it."""
        own = own_dict(obj)  # First, as looking gives some objects an empty dict.
        value = reduce_value(obj, self.session.reduce, self.session)
        if id(cls := type(obj)) not in self._traits:
            self._traits[id(cls)] = is_value_type(cls), families.derived.rule_for(cls)
        is_value, rule = self._traits[id(cls)]
        if rule and type(value) is tuple and len(value) > 2 and value[0] is not empty_container:
            value = *value[:2], rule(obj, value[2]), *value[3:]
        return self._of_value(obj, value, not is_value or bool(own), own)

    def sharers(self) -> list[list[tuple[object, object]]]:
        """Groups that share state without holding one object in common, each with its part.

        A group of one has a trait that depends on the rest, or that its kind does not show.
        """
        groups: list[Any] = [[(f, None) for f in each] for each in sharing_globals(self.functions)]
        groups += read_qualnames(self.functions)
        if self.arrays:
            from .._kinds.sharing import sharing_of
            from .._kinds.windows import sharing_groups

            apart = sharing_of(self.session).apart
            found = [(each, family_of(type(each)).window(each)) for each in self.arrays]
            shown = [(each, window) for each, window in found if window and id(each) not in apart]
            for numbers in sharing_groups([window for _, window in shown]):
                group = [shown[number] for number in numbers]
                start = min(window.address for _, window in group)
                groups.append([(each, _part(window, start)) for each, window in group])
            for each, window in shown:
                kind: Any = family_of(type(each))
                if (repeats := _repeats(window)) and not kind.is_read_only(each):
                    groups.append([(each, repeats)])
        return groups

    def tidy(self) -> None:
        """Pickle's reducer leaves a cache on each class that it sees."""
        for cls in self._unmarked:
            if "__slotnames__" in vars(cls):
                # Another thread may be first, and a metaclass in C may refuse.
                with suppress(AttributeError, TypeError):
                    type.__delattr__(cls, "__slotnames__")

    def _learn(self, cls: type) -> tuple[Shaper, type]:
        if "__slotnames__" not in vars(cls):
            self._unmarked.append(cls)
        kind = kind_of(cls)
        special = cls.__module__ != "builtins" and families.derived.shaper_for(cls)
        return self._shapers.setdefault(id(cls), (special or kind.shape, cls))

    def _definition(self, obj: Any) -> Shape:
        if type(obj) is FunctionType:
            if obj.__module__ == WIRE:
                return named(WIRE, obj.__name__)
            if self.session.usual_record(obj):
                return family_of(type(obj)).shape(self, obj)
        plan = self.session.choose(obj).plan
        return family_of(type(obj)).shape(self, obj) if type(plan) is ValuePlan else planned(plan)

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


def _home_spelled_by(wrapper: object, shape: Shape) -> str:
    """For one that is made again from "module:name" or the like, as toolz's `curry` is."""
    arguments = shape.parts[1].parts if type(shape.parts[1]) is Shape else ()
    texts = [each for each in arguments if type(each) is str]
    if not texts or FunctionType in map(type, arguments):
        return ""
    home = getattr(wrapper, "__module__", None)
    return home if type(home) is str and any(text.startswith(home) for text in texts) else ""


def _part(window: Any, start: int) -> tuple[int, ...]:
    """Where its items lie. An axis of one item may have any stride."""
    strides = zip(window.strides, window.shape, strict=True)
    return window.address - start, *(stride if length > 1 else 0 for stride, length in strides)


def _repeats(window: Any) -> tuple[int, ...]:
    """How several of its items are one in memory, so that a write to one changes the others."""
    if window.may_overlap_itself():
        return _part(window, window.address)
    distinct: tuple[int, ...] = window.distinct_shape()
    return () if distinct == tuple(window.shape) else distinct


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
