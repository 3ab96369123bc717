"""Instances whose class goes by value, and whose loading runs code that reads the class's data.

That data is in the same payload and may hold the very instance, as `ROOT = Path()` does for a
`Path.__setstate__` that reads ROOT. So the variables are set before `__setstate__` runs. A function
that makes the instance has no such moment: if it fails, the instance is put back as it was stored.
"""

from __future__ import annotations

from collections.abc import Iterable
from types import FunctionType, MethodType

from .._code.records import describe_code
from .._policy.by_value import ValuePlan
from .._python import reachable
from .._python.classes import functions_in
from .._rebuild.classes import fill_class
from .._rebuild.functions import fill
from .._rebuild.instances import fill_if_empty, made_or_empty
from .._rebuild.steps import last
from .._types import Any
from .kind import Reduce, Reduction, Session
from .steps import DATA, NEW_OBJECT, Step, then, weigh
from .storage import is_data, native_base, stored_attributes

_MOST_OBJECTS = 100_000


class _Binding:
    def __init__(self, session: Session, owner: Any, values: dict[str, Any]) -> None:
        self.session, self.owner, self.values = session, owner, values

    def __reduce__(self) -> Reduction:
        shared, setter = (
            self.session.shared,
            fill if type(self.owner) is FunctionType else fill_class,
        )
        is_joined = setter is fill and shared is not None and shared.fills(self.owner)
        return shared.arrival if is_joined else setter, (self.owner, self.values)  # type: ignore[union-attr]


def binding(session: Session, owner: Any, values: dict[str, Any]) -> Step:
    """Sets variables of a function, or attributes of a class. How is known once that is written."""
    return Step(last, (owner, _Binding(session, owner, values)))


class _Needs:
    """The variables that some hooks read, and the ids of the instances of `cls` in them."""

    def __init__(self, session: Session, cls: type, hooks: Iterable[object]) -> None:
        # Each is a function or a class, a key, and its value.
        self.variables: list[tuple[object, str, object]] = []
        self.is_unset = True
        pending = [each for hook in hooks for each in functions_in(hook).values()]
        seen = set(map(id, pending))
        for function in pending:
            for variable in _read_by(session, function, cls):
                value = variable[2]
                helpers = [f for f in functions_in(value).values() if id(f) not in seen]
                seen.update(map(id, helpers))
                pending += helpers
                if weigh(value) == DATA and not functions_in(value):
                    self.variables.append(variable)
        self.held = _instances_in([variable[2] for variable in self.variables], cls)

    def steps(self, session: Session) -> list[Step]:
        return [binding(session, owner, {key: value}) for owner, key, value in self.variables]


def _read_by(session: Session, function: FunctionType, cls: type) -> list[Any]:
    found: list[Any] = []
    words = None  # A library's `__setstate__` may read anything of the class, as dataclasses' does.
    if type(session.choose(function).plan) is ValuePlan:
        words = describe_code(function.__code__, function).words
        variables = session.contents(function).items()
        found += [(function, key, value) for key, value in variables if key[0] != "."]
    elif function is not getattr(cls, "__setstate__", None):
        return found
    for base in filter(session.is_by_value, cls.__mro__[:-1]):
        for key, value in session.contents(base).items():
            if key in vars(base) and (not functions_in(value) if words is None else key in words):
                found.append((base, key, value))
    return found


def _instances_in(level: list[Any], cls: type) -> set[int]:
    seen = reachable(level, is_data, _MOST_OBJECTS)
    return {key for key, each in seen.items() if type(each) is cls}


def _makers(cls: Any, make: Any) -> list[Any]:
    """The functions that run when the reader calls `make`."""
    if getattr(make, "__name__", None) in (NEW_OBJECT.__name__, "__newobj_ex__"):
        return [cls.__new__]
    if make is cls:
        return [cls.__new__, cls.__init__]
    function = make.__func__ if type(make) is MethodType else make
    return [function] if getattr(function, "__module__", None) == cls.__module__ else []


def with_needs_met(usual: Reduce, cls: Any) -> Reduce:
    known: dict[tuple[int, ...], _Needs] = {}

    def needs_of(session: Session, hooks: list[Any]) -> _Needs:
        key = tuple(id(hook.__code__) for hook in hooks if type(hook) is FunctionType)
        if key not in known or not session.remembers:
            known[key] = _Needs(session, cls, hooks)
        return known[key]

    def reduce(session: Session, obj: Any) -> Reduction:
        value = usual(session, obj)
        if not session.is_sent:
            return value
        value = session.own_reduction(obj) if value is NotImplemented else value
        if type(value) is not tuple or len(value) < 2:
            return value
        if len(value) > 2 and value[2] is not None:
            needs = needs_of(session, [getattr(cls, "__setstate__", None)])
            if needs.variables and (needs.is_unset or id(obj) in needs.held):
                needs.is_unset = False
                value = (*value[:2], Step(last, (*needs.steps(session), value[2])), *value[3:])
        if id(obj) in needs_of(session, _makers(cls, value[0])).held:
            return with_fallback(session, obj, value)
        return value

    return reduce


def with_fallback(session: Session, obj: Any, value: Reduction) -> Reduction:
    cls, attributes = type(obj), stored_attributes(obj)
    has_state = len(value) > 2 and value[2] is not None
    steps = [] if has_state else [Step(fill_if_empty, (obj, attributes))]
    is_storable = has_state or all(map(session.can_save, attributes.values()))
    if native_base(cls).__basicsize__ == object.__basicsize__ and is_storable:
        return then(obj, (made_or_empty, (cls, *value[:2]), *value[2:]), steps)
    session.warn(
        obj,
        "the code that makes it again reads a variable that holds this very object, so the load "
        "will fail unless the reader has the class already.",
        "Have __reduce__ give a function that makes the object without looking it up.",
    )
    return value
