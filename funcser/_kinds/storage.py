"""What an object stores, read and written past any methods that its class overrides."""

from __future__ import annotations

import sys
from collections import OrderedDict, defaultdict, deque
from collections.abc import Collection, Iterable, Iterator
from types import (
    CodeType,
    FrameType,
    FunctionType,
    GetSetDescriptorType,
    MemberDescriptorType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)

from .._policy.locating import is_local
from .._python import referents
from .._python.classes import is_mutable_type, is_python_class
from .._rebuild.steps import drop_attributes, set_attributes
from .._types import Any

# The form of a step in a path, its key, and what it leads to.
Edge = tuple[str, Any, Any]

# Checkpoints store the first two. The key of an unnamed step is a word for messages, or None.
ATTRIBUTE, ITEM, UNNAMED = ".{}", "[{}]", ""
# By id: a metaclass can make its classes unhashable.
ATOMS = frozenset(map(id, (type(None), bool, int, float, complex, str, bytes)))
# What a deep copy hands on as it is.
ATOM_TYPES = frozenset((type(None), bool, int, float, complex, str, bytes, CodeType, range))
are_atom_types = ATOM_TYPES.issuperset
CONTAINERS = frozenset(map(id, (tuple, list, dict, set, frozenset)))
HOOKS = frozenset(
    (
        "__reduce__",
        "__reduce_ex__",
        "__getstate__",
        "__setstate__",
        "__getnewargs__",
        "__getnewargs_ex__",
    )
)
# The slot in which a Checkpoint keeps what is not a root.
PRIVATE_SLOT = "_funcser_restoration"
_NATIVE_ATTRIBUTES = (
    *("func", "args", "keywords", "default_factory", "cell_contents", "fget", "fset", "fdel"),
    *("__self__", "__func__", "__wrapped__", "__cause__", "__context__"),
)
_VALUE_TYPES = (tuple, frozenset, str, bytes, int, float, complex, range, slice, MethodType)
_RESOURCE_MODULES = ("_thread", "threading", "_io", "logging", "socket", "multiprocessing")


class Role:
    """What an object is to a restore in place."""

    ATOM = "atom"
    # Filled with the saved one's contents.
    LIST, DICT, SET, INSTANCE, PARTIAL, CELL = "list", "dict", "set", "instance", "partial", "cell"
    # Made again around live parts. A frozen instance stands for a value, and is never changed.
    TUPLE, FROZEN, METHOD = "tuple", "frozen", "method"
    # Its memory is overwritten. An array's shape must agree, and a buffer takes the saved length.
    ARRAY, BUFFER = "array", "buffer"
    FIXED_ARRAY = "fixed array"  # Cannot be written to. Its shape must agree, and it is replaced.
    PLAN = "plan"  # Made for arrays that it does not own.
    FUNCTION, CLASS, MEMBER, MODULE = "function", "class", "enum member", "module"
    ROUTINE = "routine"  # Compiled, or a compiled wrapper.
    RESOURCE = "resource"  # Belongs to the process, as a lock, a file or a logger does.
    OPAQUE = "opaque"  # Replaced by the saved one.

    MUTABLE = frozenset((LIST, DICT, SET, INSTANCE, PARTIAL, CELL))
    IMMUTABLE = frozenset((TUPLE, FROZEN, METHOD))
    READABLE = MUTABLE | IMMUTABLE
    FILLABLE = MUTABLE | {ARRAY, BUFFER, PLAN}
    CODE = frozenset((FUNCTION, ROUTINE, CLASS))


_CONTAINER_ROLES: dict[type, str] = {
    **dict.fromkeys((list, deque), Role.LIST),
    **dict.fromkeys((dict, OrderedDict, defaultdict), Role.DICT),
    **dict.fromkeys((tuple, frozenset), Role.TUPLE),
    set: Role.SET,
}
_CONTAINER_TYPES = tuple(_CONTAINER_ROLES)


def role_of(cls: Any) -> str:
    """The role of a class that no kind has more to say about."""
    if id(cls) in ATOMS:
        return Role.ATOM
    base = native_base(cls)
    if issubclass(cls, _CONTAINER_TYPES):
        return _CONTAINER_ROLES.get(base, Role.OPAQUE)
    if any(str(each.__module__).partition(".")[0] in _RESOURCE_MODULES for each in cls.__mro__):
        return Role.RESOURCE
    if cls is object or base not in (object, SimpleNamespace):
        return Role.OPAQUE
    if cls.__hash__ not in (None, object.__hash__) and not is_users(cls):
        return Role.OPAQUE  # Path, Fraction, UUID: their attributes include caches.
    return Role.FROZEN if _is_frozen(cls) else Role.INSTANCE


def native_base(cls: type) -> Any:
    """The compiled class that gives instances their storage."""
    for base in cls.__mro__:
        if not is_python_class(base) and (base.__module__, base.__name__) != ("typing", "Generic"):
            return base
    return object


def _is_frozen(cls: Any) -> bool:
    config = getattr(cls, "model_config", None)
    return bool(
        getattr(getattr(cls, "__dataclass_params__", None), "frozen", False)
        or getattr(cls.__setattr__, "__name__", "") == "_frozen_setattrs"
        or (isinstance(config, dict) and config.get("frozen"))
    )


def is_users(definition: Any) -> bool:
    """Whether a class or function is the user's own, rather than an installed library's."""
    return is_local(str(definition.__module__))


def is_data(obj: object) -> bool:
    """Whether it may hold something, and is not a class, a function or a module."""
    kind = type(obj)
    return id(kind) not in ATOMS and not issubclass(kind, (type, FunctionType, ModuleType))


def all_atoms(values: Iterable[object]) -> bool:
    return ATOMS.issuperset(map(id, map(type, values)))


def same_atom(left: Any, right: Any) -> bool:
    if type(left) is not type(right) or id(type(left)) not in ATOMS:
        return False
    # NaN is unequal to itself, and the two zeros are equal.
    return repr(left) == repr(right) if isinstance(left, float | complex) else bool(left == right)


def same_objects(left: Collection[object], right: Collection[object]) -> bool:
    return left is right or (
        len(left) == len(right) and all(a is b for a, b in zip(left, right, strict=True))
    )


def has_own_hash(cls: type) -> bool:
    """Whether hashing an instance runs Python code, which may read its attributes."""
    # Reading `cls.__hash__` would run a descriptor, and a mock's makes new mocks.
    for base in cls.__mro__:
        if "__hash__" in base.__dict__:
            method = base.__dict__["__hash__"]
            return type(method) is FunctionType and method.__module__ != "enum"
    return False


def stored_attributes(obj: object) -> dict[str, Any]:
    """What is in the instance's `__dict__` and in the slots of Python classes."""
    try:
        found = dict(object.__getattribute__(obj, "__dict__"))
    except AttributeError:
        found = {}
    for base in type(obj).__mro__[:-1]:
        for name, slot in vars(base).items() if "__slots__" in vars(base) else ():
            if type(slot) is MemberDescriptorType and slot.__objclass__ is base:
                try:
                    found.setdefault(name, slot.__get__(obj))
                except AttributeError:
                    continue
    return found


def own_dict(obj: object) -> Any:
    try:
        return object.__getattribute__(obj, "__dict__")
    except AttributeError:
        return None


def named_attributes(obj: Any) -> dict[str, Any]:
    """The stored attributes, a named tuple's fields, and the fields of well-known built-ins."""
    found = {}
    for base in type(obj).__mro__[:-1]:
        own = vars(base)
        for name in filter(own.__contains__, _NATIVE_ATTRIBUTES):
            if type(own[name]) in (MemberDescriptorType, GetSetDescriptorType):
                try:
                    found[name] = own[name].__get__(obj)
                except (AttributeError, ValueError):
                    continue
    fields = getattr(type(obj), "_fields", None)
    if issubclass(type(obj), tuple) and type(fields) is tuple:
        found.update(zip(fields, tuple.__iter__(obj), strict=False))
    return stored_attributes(obj) | found


def hidden_edges(obj: Any) -> Iterator[Edge]:
    """The parts of an object whose storage cannot be read whole."""
    yield from ((ATTRIBUTE, *each) for each in named_attributes(obj).items())
    for part in () if type(obj) is FrameType else referents(obj):
        if not issubclass(type(part), (type, ModuleType)):
            yield UNNAMED, None, part


class Contents:
    """What an object holds: `items` (a dict's values go with its `keys`) and `attributes`."""

    __slots__ = ("attributes", "items", "keys")

    def __init__(self, keys: list[Any], items: list[Any], attributes: dict[str, Any]) -> None:
        self.keys, self.items, self.attributes = keys, items, attributes

    def groups(self) -> tuple[Collection[Any], ...]:
        return self.keys, self.items, self.attributes.values()

    def others(self) -> list[Any]:
        """All that is not an atom."""
        groups = [group for group in self.groups() if not all_atoms(group)]
        return [each for group in groups for each in group if id(type(each)) not in ATOMS]

    def is_same(self, other: Contents) -> bool:
        return list(self.attributes) == list(other.attributes) and all(
            map(same_objects, self.groups(), other.groups())
        )

    def edges(self) -> Iterator[Edge]:
        yield from ((ATTRIBUTE, *each) for each in self.attributes.items())
        if not all_atoms(self.items):
            keys = self.keys or range(len(self.items))
            yield from ((ITEM, *each) for each in zip(keys, self.items, strict=True))
        if not all_atoms(self.keys):
            yield from ((UNNAMED, "key" if self.items else "member", key) for key in self.keys)


def read(obj: Any) -> Contents:
    cls = type(obj)
    if cls is list or cls is tuple:
        return Contents([], list(obj), {})
    if cls is dict:
        return Contents(list(obj), list(obj.values()), {})
    attributes = stored_attributes(obj)
    attributes.pop(PRIVATE_SLOT, None)
    if not issubclass(cls, _CONTAINER_TYPES):
        return Contents([], [], attributes)
    base = native_base(cls)
    if base is defaultdict:
        attributes["default_factory"] = obj.default_factory
    if issubclass(base, dict):
        return Contents(list(base.keys(obj)), list(base.values(obj)), attributes)
    items = list(base.__iter__(obj))
    is_set = base is set or base is frozenset
    return Contents(items, [], attributes) if is_set else Contents([], items, attributes)


def write(obj: Any, contents: Contents) -> None:
    base: Any = type(obj)
    if id(base) not in CONTAINERS:
        if stale := stored_attributes(obj).keys() - contents.attributes.keys():
            drop_attributes(obj, tuple(stale - {PRIVATE_SLOT}))
        set_attributes(obj, contents.attributes)
        if not issubclass(base, _CONTAINER_TYPES):
            return
        base = native_base(base)
    base.clear(obj)
    if issubclass(base, dict):
        for key, value in zip(contents.keys, contents.items, strict=True):
            base.__setitem__(obj, key, value)
    elif base is set:
        base.update(obj, contents.keys)
    else:
        base.extend(obj, contents.items)


def make(cls: Any, contents: Contents) -> Any:
    items = (contents.items or contents.keys,) if issubclass(cls, _CONTAINER_TYPES) else ()
    made = native_base(cls).__new__(cls, *items)
    set_attributes(made, contents.attributes)
    return made


def assign_class(obj: object, cls: type) -> None:
    vars(object)["__class__"].__set__(obj, cls)


def has_python_hooks(cls: type) -> bool:
    """Whether pickling an instance runs code that someone wrote for its class."""
    for base in cls.__mro__[:-1]:
        own = vars(base)
        # A named tuple's `__getnewargs__` only lists its items.
        if not HOOKS.isdisjoint(own) and is_mutable_type(base) and "_field_defaults" not in own:
            return True
    return False


def is_value_type(cls: type) -> bool:
    """Whether equal instances are as good as one object."""
    bases = cls.__mro__[:-1]
    # Not `cls.__hash__`, which would run a descriptor.
    hasher = next((vars(base)["__hash__"] for base in bases if "__hash__" in vars(base)), None)
    tops = {str(base.__module__).partition(".")[0] for base in bases}
    return issubclass(cls, _VALUE_TYPES) or (hasher is not None and tops <= sys.stdlib_module_names)
