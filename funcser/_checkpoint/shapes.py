"""What kind of thing an object is to a restore, and how to read and write what it holds."""

from __future__ import annotations

import array
import enum
import functools
import sys
import threading
from collections import OrderedDict, defaultdict, deque
from collections.abc import Collection, Iterable
from types import (
    BuiltinFunctionType,
    CellType,
    FunctionType,
    MethodType,
    ModuleType,
    SimpleNamespace,
)
from typing import Any

from .._policy.locating import is_local
from .._rebuild.steps import drop_attributes, set_attributes
from .._reducers.instances import stored_attributes
from .._reducers.steps import ATOMS

# The slot in which a Checkpoint keeps what is not a root.
PRIVATE_SLOT = "_funcser_restoration"
_RESOURCE_MODULES = ("_thread", "threading", "_io", "logging", "socket", "multiprocessing")
_PICKLE_HOOKS = ("__getstate__", "__setstate__", "__reduce__", "__reduce_ex__")
_CONTAINERS = (list, deque, dict, OrderedDict, defaultdict, set, tuple, frozenset)
_HEAP_TYPE, _IMMUTABLE_TYPE = 1 << 9, 1 << 8


class Kind(enum.Enum):
    ATOM = enum.auto()
    ARRAY = enum.auto()  # of numpy or torch
    BYTES = enum.auto()  # bytearray, array.array
    LIST = enum.auto()  # and deque
    DICT = enum.auto()
    SET = enum.auto()
    INSTANCE = enum.auto()
    PARTIAL = enum.auto()
    CELL = enum.auto()
    TUPLE = enum.auto()  # and frozenset
    FROZEN = enum.auto()  # an instance that stands for a value, and so must never be changed
    METHOD = enum.auto()
    FUNCTION = enum.auto()
    ROUTINE = enum.auto()  # compiled, or a compiled wrapper
    CLASS = enum.auto()
    MEMBER = enum.auto()  # of an enum
    MODULE = enum.auto()
    PLAN = enum.auto()  # pyFFTW's
    RESOURCE = enum.auto()  # belongs to the process: a lock, a file, a logger
    OPAQUE = enum.auto()


MUTABLE = frozenset((Kind.LIST, Kind.DICT, Kind.SET, Kind.INSTANCE, Kind.PARTIAL, Kind.CELL))
IMMUTABLE = frozenset((Kind.TUPLE, Kind.FROZEN, Kind.METHOD))
FILLABLE = MUTABLE | {Kind.ARRAY, Kind.BYTES, Kind.PLAN}
READABLE = MUTABLE | IMMUTABLE
_BY_BASE: tuple[tuple[Any, Kind], ...] = (
    (type, Kind.CLASS),
    (enum.Enum, Kind.MEMBER),
    (FunctionType, Kind.FUNCTION),
    (ModuleType, Kind.MODULE),
    (MethodType, Kind.METHOD),
    (CellType, Kind.CELL),
    (functools.partial, Kind.PARTIAL),
    ((BuiltinFunctionType, functools._lru_cache_wrapper), Kind.ROUTINE),
    ((bytearray, array.array), Kind.BYTES),
    ((list, deque), Kind.LIST),
    (dict, Kind.DICT),
    (set, Kind.SET),
    ((tuple, frozenset), Kind.TUPLE),
)
_BY_LIBRARY = (
    ("numpy", "ndarray", Kind.ARRAY),
    ("numpy", "ufunc", Kind.ROUTINE),
    ("torch", "Tensor", Kind.ARRAY),
    ("pyfftw", "FFTW", Kind.PLAN),
)


class Kinds:
    """Classifies objects, remembering each class while one save or restore lasts."""

    def __init__(self) -> None:
        self._known: dict[int, tuple[Kind, type]] = {}

    def __call__(self, obj: object) -> Kind:
        cls = type(obj)
        known = self._known.get(id(cls))
        if known is None:
            known = self._known[id(cls)] = _classify(cls), cls
        return known[0]


def _classify(cls: type) -> Kind:
    if id(cls) in ATOMS:
        return Kind.ATOM
    for base, kind in _BY_BASE:
        if issubclass(cls, base):
            return kind if kind not in READABLE or _adds_no_storage(cls, base) else Kind.OPAQUE
    for module, name, kind in _BY_LIBRARY:
        if is_subclass(cls, module, name):
            return kind
    tops = [str(base.__module__).partition(".")[0] for base in cls.__mro__]
    is_manager = is_subclass(cls, f"{__package__}.manager", "CheckpointManager")
    if issubclass(cls, threading.Event | threading.Semaphore):
        return Kind.INSTANCE
    if is_manager or any(top in _RESOURCE_MODULES for top in tops):
        return Kind.RESOURCE
    if cls is object or "weakref" in tops or "_weakrefset" in tops:
        return Kind.OPAQUE
    if not all(map(_is_python_class, cls.__mro__[:-1])):
        return Kind.OPAQUE
    if not is_users(cls) and cls.__hash__ not in (None, object.__hash__):
        return Kind.OPAQUE  # Path, Fraction, UUID: their attributes include caches.
    return Kind.FROZEN if _is_frozen(cls) else Kind.INSTANCE


def is_subclass(cls: type, module: str, name: str) -> bool:
    """Whether `cls` derives from a class of a library, which is not imported to find out."""
    base = getattr(sys.modules.get(module), name, None)
    return isinstance(base, type) and issubclass(cls, base)


def _is_python_class(cls: type) -> bool:
    if cls.__name__ in ("SimpleNamespace", "Generic") and cls.__module__ in ("types", "typing"):
        return True
    is_native = type(vars(cls).get("__new__")) is BuiltinFunctionType
    return cls.__flags__ & (_HEAP_TYPE | _IMMUTABLE_TYPE) == _HEAP_TYPE and not is_native


def _adds_no_storage(cls: type, base: Any) -> bool:
    native = native_base(cls)
    return native is base or any(native is each for each in _CONTAINERS)


def native_base(cls: type) -> Any:
    if not cls.__flags__ & _HEAP_TYPE and cls is not SimpleNamespace:
        return cls
    return next(base for base in cls.__mro__ if not _is_python_class(base))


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


def has_pickle_hooks(cls: type) -> bool:
    bases = [
        base for base in cls.__mro__ if _is_python_class(base) and base.__module__ != "funcser"
    ]
    return any(
        type(vars(base).get(name)) is FunctionType for base in bases for name in _PICKLE_HOOKS
    )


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


def read(obj: Any, kind: Kind) -> Contents:
    """Past any methods that a subclass overrides."""
    if kind is Kind.METHOD:
        return Contents([], [], {"__func__": obj.__func__, "__self__": obj.__self__})
    if kind is Kind.CELL:
        return Contents([], [] if is_empty(obj) else [obj.cell_contents], {})
    if type(obj) is list or type(obj) is tuple:
        return Contents([], list(obj), {})
    base: Any = object if kind is Kind.INSTANCE else native_base(type(obj))
    attributes = {} if type(obj) is dict else stored_attributes(obj)
    attributes.pop(PRIVATE_SLOT, None)
    if kind is Kind.PARTIAL:
        attributes.update(func=obj.func, args=obj.args, keywords=obj.keywords)
    elif kind is Kind.DICT:
        if base is defaultdict:
            attributes["default_factory"] = obj.default_factory
        return Contents(list(base.keys(obj)), list(base.values(obj)), attributes)
    elif kind is Kind.SET or base is frozenset:
        return Contents(list(base.__iter__(obj)), [], attributes)
    elif kind is Kind.LIST or kind is Kind.TUPLE:
        return Contents([], list(base.__iter__(obj)), attributes)
    return Contents([], [], attributes)


def is_empty(cell: CellType) -> bool:
    try:
        cell.cell_contents  # noqa: B018
    except ValueError:
        return True
    return False


def write(obj: Any, kind: Kind, contents: Contents) -> None:
    """Make a mutable object hold exactly `contents`."""
    attributes, base = dict(contents.attributes), native_base(type(obj))
    if kind is Kind.CELL:
        if contents.items:
            obj.cell_contents = contents.items[0]
        elif not is_empty(obj):
            del obj.cell_contents
        return
    if kind is Kind.PARTIAL:
        call = [attributes.pop(name) for name in ("func", "args", "keywords")]
        base.__setstate__(obj, (*call, attributes))
        return
    if type(obj) is not base or kind is not Kind.LIST:
        stale = stored_attributes(obj).keys() - attributes.keys() - {PRIVATE_SLOT}
        drop_attributes(obj, tuple(stale))
        set_attributes(obj, attributes)
    if kind in (Kind.LIST, Kind.SET, Kind.DICT):
        base.clear(obj)
    if kind is Kind.LIST:
        base.extend(obj, contents.items)
    elif kind is Kind.SET:
        base.update(obj, contents.keys)
    elif kind is Kind.DICT:
        for key, value in zip(contents.keys, contents.items, strict=True):
            base.__setitem__(obj, key, value)


def make(cls: Any, kind: Kind, contents: Contents) -> Any:
    """A new immutable object."""
    if kind is Kind.METHOD:
        return MethodType(contents.attributes["__func__"], contents.attributes["__self__"])
    base = native_base(cls)
    items = (contents.items or contents.keys,) if kind is Kind.TUPLE else ()
    made = base.__new__(cls, *items)
    set_attributes(made, contents.attributes)
    return made


def assign_class(obj: object, cls: type) -> None:
    vars(object)["__class__"].__set__(obj, cls)
