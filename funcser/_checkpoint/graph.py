"""The object graph, as saving and restoring both follow it."""

from __future__ import annotations

import gc
from collections.abc import Callable, Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from itertools import compress, repeat
from operator import is_, is_not
from types import FunctionType
from typing import Any

from .._kinds import equipment
from .._kinds.arrays import array_kind
from .._kinds.instances import INSTANCE
from .._kinds.kind import Kind
from .._kinds.lookup import RECIPE, REGISTERED, family_of, kind_of
from .._kinds.storage import (
    ATOMS,
    ATTRIBUTE,
    CONTAINERS,
    ITEM,
    UNNAMED,
    Contents,
    Edge,
    Role,
    is_users,
    own_dict,
    same_atom,
)
from .._python import referents
from .._python.classes import is_python_class
from .paths import Path
from .savers import Savers

_PLAIN_DATA = (Role.LIST, Role.DICT, Role.SET, Role.ARRAY, Role.BUFFER)
_PLAIN, _MOST_PLAIN_LEVELS = ATOMS | {id(tuple)}, 8


class Roles:
    """Tells each object's role, remembering each class while one save or restore lasts."""

    def __init__(self) -> None:
        self._known: dict[int, str] = {}
        self._classes: list[type] = []  # So that their ids stay theirs.
        self._is_local: dict[str, bool] = {}

    def __call__(self, obj: object) -> str:
        try:
            return self._known[id(type(obj))]
        except KeyError:
            pass
        self._classes.append(cls := type(obj))
        return self._known.setdefault(id(cls), _role_of(cls))

    def is_users(self, definition: Any) -> bool:
        module = str(getattr(definition, "__module__", "builtins"))
        if module not in self._is_local:
            self._is_local[module] = module != "builtins" and is_users(definition)
        return self._is_local[module]


def by_class(ask: Callable[[type], bool]) -> Callable[[type], bool]:
    """Remembers each answer, by id: a metaclass can make its classes unhashable."""
    known: dict[int, tuple[bool, type]] = {}
    return lambda cls: (known.get(id(cls)) or known.setdefault(id(cls), (ask(cls), cls)))[0]


def _role_of(cls: type) -> str:
    if equipment.is_jitted(cls):
        return Role.ROUTINE
    return Role.RESOURCE if equipment.is_worker(cls) else family_of(cls).role_of(cls)


def is_plain(values: Collection[Any]) -> bool:
    """Whether they are atoms, or tuples of such. It runs no Python code for each."""
    for _ in range(_MOST_PLAIN_LEVELS):
        if ATOMS.issuperset(map(id, map(type, values))):
            return True
        if not _PLAIN.issuperset(map(id, map(type, values))):
            break
        tuples = list(filter(tuple.__instancecheck__, values))
        values = referents(*dict(zip(map(id, tuples), tuples, strict=True)).values())
    return False


def data_in(values: Collection[Any], savers: Savers) -> dict[type, dict[int, Any]] | None:
    """By class and id, the built-in containers and ordinary instances that these are and hold.

    None if they hold anything more than those and atoms. It runs no Python code for each.
    """
    found: dict[type, dict[int, Any]] = {}
    for _ in range(_MOST_PLAIN_LEVELS):
        if ATOMS.issuperset(map(id, map(type, values))):
            return found
        below: list[Any] = []
        kinds = list(map(type, values))
        for key, cls in dict(zip(map(id, kinds), kinds, strict=True)).items():
            if key in ATOMS:
                continue
            chosen = list(compress(values, map(is_, kinds, repeat(cls))))
            if key not in CONTAINERS and not _is_ordinary(chosen[0], savers):
                return None
            level = dict(zip(map(id, chosen), chosen, strict=True))
            found.setdefault(cls, {}).update(level)
            parts = referents(*level.values())
            if key not in CONTAINERS:
                count = len(parts) - len(level)  # The collector lists each one's class too.
                parts = list(compress(parts, map(is_not, parts, repeat(cls))))
                if len(parts) != count:
                    return None
            below += parts
        values = below
    return None


def _is_ordinary(obj: Any, savers: Savers) -> bool:
    """Whether all instances of its class are their attributes, and as keys go by identity."""
    cls: Any = type(obj)
    return (
        type(cls) is type
        and family_of(cls) is INSTANCE
        and _role_of(cls) is Role.INSTANCE
        and (cls.__hash__ is None or cls.__hash__ is vars(object)["__hash__"])
        and savers(obj) is None
    )


def are_apart(data: dict[type, dict[int, Any]], *tables: Mapping[int, Any]) -> bool:
    """Whether none of these tables has an entry for any of the objects from `data_in`."""
    return all(table.keys().isdisjoint(held.keys()) for table in tables for held in data.values())


@contextmanager
def collector_paused() -> Iterator[None]:
    """A walk makes many small records and frees none, and the collector would scan them all."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def extras_of(obj: object, savers: Savers) -> Any:
    """Its `Extras`, or None."""
    saver = savers(obj)
    return getattr(kind(obj), "extras", None) if saver is None else saver.extras


def kind(obj: object) -> Any:
    """Its kind, which has the further methods that its role calls for."""
    return family_of(type(obj))


def fits(saved: object, live: object, role: str) -> bool:
    """`Kind.fits`, whose usual answer is yes for all but a resource, once it has the role."""
    ask = family_of(type(live)).fits
    is_usual = getattr(ask, "__func__", None) is Kind.fits
    return (is_usual and role is not Role.RESOURCE) or ask(saved, live)


def read(obj: object) -> Contents:
    return family_of(type(obj)).read(obj)


def write(obj: object, contents: Contents) -> None:
    family_of(type(obj)).write(obj, contents)


def edges(obj: Any, role: str, with_atoms: bool = False) -> Iterator[Edge]:
    """What it holds. A class has none: `definitions.methods_of` reads it."""
    if role in Role.READABLE:
        held = read(obj)
        if len(held.items) > 8 and is_plain(held.items) and is_plain(held.keys):
            held.keys = held.items = []
        found: Iterable[Edge] = held.edges()
    elif equipment.is_compiled(obj):
        found = [(ATTRIBUTE, "__wrapped__", obj.__wrapped__)]
    else:
        found = () if role in (Role.RESOURCE, Role.BUFFER) else kind(obj).parts(obj)
    return (edge for edge in found if with_atoms or id(type(edge[2])) not in ATOMS)


def places(obj: Any) -> Iterator[Edge]:
    """Each attribute and item of a readable object, atoms included."""
    held = read(obj)
    yield from ((ATTRIBUTE, *each) for each in held.attributes.items())
    keys = held.keys or range(len(held.items))
    yield from ((ITEM, *each) for each in zip(keys, held.items, strict=False))
    if not is_plain(held.keys):
        yield from ((UNNAMED, None, key) for key in held.keys)


def named_edges(obj: Any, role: str) -> dict[tuple[str, Any], Edge]:
    found = edges(obj, role)
    return {edge[:2]: edge for edge in found if edge[0] != UNNAMED and id(type(edge[1])) in ATOMS}


def step(path: Path, edge: Edge) -> Path:
    return path if edge[0] == UNNAMED else Path(edge[1], path, edge[0])


def follow(obj: Any, route: list[tuple[str, Any]], roles: Roles) -> Any:
    """What lies at the end of a route of attributes and items, or None."""
    for form, key in route:
        if roles(obj) not in Role.READABLE:
            return None
        contents = read(obj)
        if form == ATTRIBUTE:
            obj = contents.attributes.get(key)
        else:
            keys = contents.keys or range(len(contents.items))
            obj = dict(zip(keys, contents.items, strict=False)).get(key)
    return obj


def is_constant(name: str, value: object, role: str) -> bool:
    """For a global that the run is not seen to change: whether it is meant to be edited."""
    return bool(kind(value).is_setting or (name.isupper() and role in _PLAIN_DATA))


def constants_differ(saved: Any, live: Any, roles: Roles) -> bool:
    """Whether two constants plainly differ. What cannot be compared is taken to be the same."""
    pending, seen = [(saved, live)], set()
    for old, new in pending:
        role = roles(old)
        if role is not roles(new) or (role is Role.ATOM and not same_atom(old, new)):
            return True
        if array_kind(new) and (
            array_kind(new).misfit(old, new) or not array_kind(new).equal(old, new)
        ):
            return True
        if role in (Role.LIST, Role.TUPLE, Role.DICT, Role.FROZEN) and id(old) not in seen:
            seen.add(id(old))
            left, right = read(old), read(new)
            if len(left.items) != len(right.items):
                return True
            pending += zip(left.items, right.items, strict=True)
            pending += zip(left.attributes.values(), right.attributes.values(), strict=False)
    return False


def can_hold(obj: object, name: str) -> bool:
    """False for an attribute that its class has no slot for."""
    cls = type(obj)
    return id(cls) not in CONTAINERS and (
        own_dict(obj) is not None
        or hasattr(type(getattr(cls, name, None)), "__set__")
        or not is_python_class(cls)
    )


def has_pickle_hooks(cls: type) -> bool:
    bases = [base for base in cls.__mro__ if is_python_class(base) and base.__module__ != "funcser"]
    names = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")
    has_hook = any(type(vars(base).get(name)) is FunctionType for base in bases for name in names)
    return has_hook or kind_of(cls) in (RECIPE, REGISTERED)
