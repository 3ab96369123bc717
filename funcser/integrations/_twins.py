"""A host pickles a `portable`'s arguments in its own way, and so brings its own copy of a class.

The call then runs in a copy of the function that uses the host's classes, as it would unwrapped.
"""

from __future__ import annotations

from collections.abc import Iterator
from types import FunctionType, ModuleType
from typing import Any

from .._code.received import was_received
from .._code.records import describe_code
from .._joining.pairing import has_same_code
from .._kinds.storage import ATOMS, all_atoms
from .._kinds.variables import closure_of
from .._policy.locating import MAIN_MODULES
from .._python import referents
from .._python.classes import functions_in
from .._rebuild.identity import identity_of

_OPAQUE = (type, FunctionType, ModuleType, type(len))


def twins_among(arguments: list[Any], classes: list[type]) -> dict[bytes, type]:
    """By the id of each of our `classes`: the host's copy of it, that the arguments lead to."""
    ours = {_name(cls): cls for cls in classes}
    twins: dict[bytes, type] = {}
    pending = _classes_in(arguments)
    seen = set(map(id, pending))
    for cls in pending:
        own = ours.get(_name(cls))
        is_script = cls.__module__ in MAIN_MODULES or "<locals>" in cls.__qualname__
        if any(cls is each for each in classes) or not (own or is_script):
            continue
        identity = identity_of(own)
        if own is not None and identity is not None and _are_alike(cls, own):
            twins[identity.id] = cls
        for other in _classes_named_by(cls):
            if id(other) not in seen:
                seen.add(id(other))
                pending.append(other)
    return twins


def _name(cls: type) -> tuple[object, str]:
    return "__main__" if cls.__module__ in MAIN_MODULES else str(cls.__module__), cls.__qualname__


def _classes_in(level: list[Any]) -> list[type]:
    found: dict[int, type] = {}
    seen: set[int] = set()
    while level and not all_atoms(level):
        new = {id(x): x for x in level if id(type(x)) not in ATOMS and id(x) not in seen}
        seen.update(new)
        found.update({id(type(x)): type(x) for x in new.values()})
        found.update({key: x for key, x in new.items() if issubclass(type(x), type)})
        level = referents(*[x for x in new.values() if _is_data(x)])
    return list(found.values())


def _is_data(obj: object) -> bool:
    kind = type(obj)
    return not issubclass(kind, _OPAQUE) and kind.__name__ not in ("frame", "Portable")


def _methods(cls: type) -> dict[str, FunctionType]:
    return {
        name + suffix: method
        for name, value in list(vars(cls).items())
        for suffix, method in functions_in(value).items()
    }


def _classes_named_by(cls: type) -> Iterator[type]:
    values = [*cls.__mro__, *vars(cls).values()]
    for method in _methods(cls).values():
        values += map(method.__globals__.get, describe_code(method.__code__, method).globals)
        values += closure_of(method).values()
    return (each if issubclass(type(each), type) else type(each) for each in values)


def _are_alike(theirs: type, ours: type) -> bool:
    """One name may have been defined again, and a factory makes many classes of one name."""
    identity = identity_of(theirs)
    if identity is not None and identity.home is None:
        return False  # funcser brought it, and would have known it for ours.
    # Each process's library writes the generated methods in its own way.
    right = {name: each for name, each in _methods(ours).items() if was_received(each.__code__)}
    left = {
        name: each for name, each in _methods(theirs).items() if name in right or name[0] != "_"
    }
    members = [list(vars(each).get("_member_map_", ())) for each in (theirs, ours)]
    if left.keys() != right.keys() or members[0] != members[1]:
        return False
    is_from_factory = "<locals>" in ours.__qualname__
    if is_from_factory and _settings(theirs, left) != _settings(ours, right):
        return False
    return all(has_same_code(left[name], right[name]) for name in left)


def _settings(cls: type, methods: dict[str, FunctionType]) -> dict[str, Any]:
    values = {name: value for name, value in vars(cls).items() if name[:1] != "_"}
    for method in methods.values():
        values.update(closure_of(method))
    return {name: value for name, value in values.items() if id(type(value)) in ATOMS}
