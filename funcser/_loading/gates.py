"""The functions that plain data is rebuilt with, each behind a check of its arguments.

They could do more than rebuild data, so a load without code never holds one itself. A wire
function that has no rule here or in `arrays` is refused.
"""

from __future__ import annotations

import enum
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

from .._errors import NotAllowedError
from .._rebuild import names
from .._wire import MODULE as WIRE
from . import arrays

if TYPE_CHECKING:
    from .guard import Guard

    # Takes the guard, the real function, and that function's arguments.
    Rule = Callable[..., Any]


class Gate:
    """Stands in the stream for a function. Only the guard can call it."""

    __slots__ = ("__weakref__", "function", "label", "rule")

    def __init__(self, label: str, rule: Rule, function: Any) -> None:
        self.label, self.rule, self.function = label, rule, function


def gate_for(home: str, qualname: str) -> Gate | None:
    rule = _RULES.get((home, qualname)) or arrays.RULES.get((home, qualname))
    return rule and Gate(f"{home}:{qualname}", rule, names.lookup(home, qualname))


def _harmless(guard: Guard, function: Any, *arguments: Any) -> Any:
    return function(*arguments)


def _naming(guard: Guard, function: Any, *arguments: Any) -> Any:
    if any(type(each) is not str for each in arguments):
        raise NotAllowedError("a name that is not a string")
    return guard.admit(function(*arguments))


def _marker(guard: Guard, function: Any, home: Any, name: Any, copy: Any) -> Any:
    if type(copy) not in (str, bytes, int, float):
        raise NotAllowedError(f"{home}:{name}")
    return copy


def _registered(guard: Guard, function: Any, name: str) -> Any:
    found = function(name)
    return guard.admit(found, may_call=isinstance(found, type) or guard.lists(found))


def _constructing(guard: Guard, function: Any, cls: Any, *arguments: Any) -> Any:
    guard.check_class(cls)
    return function(cls, *arguments)


def _constructing_as_base(guard: Guard, function: Any, cls: Any, base: Any, *rest: Any) -> Any:
    guard.check_class(base)
    return _constructing(guard, function, cls, base, *rest)


def _layout(guard: Guard, function: Any, cls: Any, fields: Any) -> Any:
    guard.check_class(cls)
    return guard.admit(Gate(f"the constructor of {cls!r}", _harmless, function(cls, fields)))


def _changing(guard: Guard, function: Any, target: Any, attributes: Any) -> Any:
    guard.check_attributes(target, attributes)
    return function(target, attributes)


def _filling(guard: Guard, function: Any, target: Any, *arguments: Any) -> Any:
    guard.check_container(target, "clear", "add")
    return function(target, *arguments)


def _filling_items(guard: Guard, function: Any, target: Any, contents: Any) -> Any:
    contents = tuple(contents)
    guard.check_attributes(target, contents[-1])
    if len(contents) == 3:
        guard.check_class(contents[0])
    return _filling(guard, function, target, contents)


def _lock(guard: Guard, function: Any, reentrant: Any) -> Any:
    guard.find("threading", "RLock" if reentrant else "Lock")
    return function(reentrant)


def _weak_reference(guard: Guard, function: Any, cls: Any, target: Any, callback: Any) -> Any:
    # A proxy would pass changes on to a target that must not be changed.
    if cls is None or callback is not None:
        raise NotAllowedError("a weak proxy, or a weak reference with a callback")
    return _constructing(guard, function, cls, target, None)


def _singleton_type(guard: Guard, function: Any, *arguments: Any) -> Any:
    if len(arguments) != 1 or not any(arguments[0] is x for x in (None, ..., NotImplemented)):
        raise NotAllowedError("builtins:type")
    return function(*arguments)


def _encode(guard: Guard, function: Any, text: Any, encoding: Any) -> Any:
    if type(text) is not str or encoding != "latin1":
        raise NotAllowedError("_codecs:encode")
    return function(text, "latin1")


def _attribute(guard: Guard, function: Any, owner: Any, name: Any) -> Any:
    """An attribute of a class is one more name for the policy to judge."""
    if not isinstance(owner, type) or type(name) is not str:
        raise NotAllowedError(f"builtins:getattr, for {name!r} of a {type(owner).__name__}")
    if isinstance(owner, enum.EnumMeta) and name in owner.__members__:
        return owner.__members__[name]
    if owner is set and name == "update":
        return guard.admit(Gate("builtins:set.update", _filling, set.update))
    if name == "__new__":
        guard.check_class(owner)
        return guard.admit(Gate(f"the constructor of {owner!r}", _constructing, owner.__new__))
    home, qualname = guard.resolver.origin(owner) or (owner.__module__, owner.__qualname__)
    return guard.admit(guard.find(home, f"{qualname}.{name}"))


_RULES: dict[tuple[str, str], Rule] = {
    ("_codecs", "encode"): _encode,
    ("builtins", "getattr"): _attribute,
    ("builtins", "type"): _singleton_type,
    ("copyreg", "__newobj__"): _constructing,
    ("copyreg", "__newobj_ex__"): _constructing,
    ("copyreg", "_reconstructor"): _constructing_as_base,
    (WIRE, "check_keys"): _harmless,
    (WIRE, "checkpoint"): _harmless,
    (WIRE, "drop_attributes"): _changing,
    (WIRE, "empty_container"): _constructing,
    (WIRE, "exception"): _constructing,
    (WIRE, "native_instance"): _constructing,
    (WIRE, "fill_items"): _filling_items,
    (WIRE, "fill_weak"): _filling_items,
    (WIRE, "hidden_type"): _naming,
    (WIRE, "insert"): _filling,
    (WIRE, "last"): _harmless,
    (WIRE, "layout"): _layout,
    (WIRE, "lock"): _lock,
    (WIRE, "lookup"): _naming,
    (WIRE, "module"): _naming,
    (WIRE, "new_as_base"): _constructing_as_base,
    (WIRE, "readers_own"): _marker,
    (WIRE, "registered"): _registered,
    (WIRE, "set_attributes"): _changing,
    (WIRE, "state_only"): _harmless,
    (WIRE, "weak_reference"): _weak_reference,
    (WIRE, "windows_path"): _harmless,
}
