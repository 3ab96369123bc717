"""What each kind of object is made of, as far as its user can tell and on any Python."""

from __future__ import annotations

import builtins
import collections
import dataclasses
import enum
import functools
import inspect
import numbers
import os
import re
import sys
import sysconfig
import types
import typing
from collections.abc import Set
from typing import Any

from .._rebuild.meanings import ABSENT, original
from . import _bytecode

Parts = list[tuple[str, object]]

ATOMS = frozenset({type(None), bool, int, float, complex, str, bytes, range, type(...)})
_HEAP_TYPE = 1 << 9
_ABSENT = "<unbound>"
_LIBRARY = tuple({sysconfig.get_path(name) for name in ("stdlib", "purelib", "platlib")})
_PRINTABLE = ("datetime", "decimal", "uuid", "re", "ipaddress")
_DEFINITIONS = (type, types.FunctionType, types.BuiltinFunctionType)
_CLASS_DATA = ("__slots__", "__match_args__")
# The attributes that make up the standard library's wrappers.
_WRAPPERS: dict[type, tuple[str, ...]] = {
    types.MethodType: ("__func__", "__self__"),
    types.BuiltinMethodType: ("__name__", "__self__"),
    staticmethod: ("__func__",),
    classmethod: ("__func__",),
    property: ("fget", "fset", "fdel"),
    functools.partial: ("func", "args", "keywords"),
    functools.partialmethod: ("func", "args", "keywords"),
    functools.cached_property: ("func", "attrname"),
    type(functools.cache(len)): ("__wrapped__",),
    collections.defaultdict: ("default_factory",),
    collections.UserList: ("data",),
    slice: ("start", "stop", "step"),
    BaseException: ("args", "__cause__"),
    typing.cast(type, typing.TypeVar): ("__name__", "__bound__", "__constraints__"),
    enum.Enum: ("value",),
}


@dataclasses.dataclass
class Variable:
    """A cell or a global, as one function sees it."""

    holder: types.CellType | dict[str, object]
    name: str
    rebound: bool

    @property
    def key(self) -> object:
        return id(self.holder), self.name

    def read(self) -> object:
        if isinstance(self.holder, dict):
            return self.holder.get(self.name, _ABSENT)
        try:
            return self.holder.cell_contents
        except ValueError:
            return _ABSENT


def reference(obj: Any, own_state: bool = False, imported: Set[str] | None = None) -> str | None:
    """The name of something that is looked up and not copied, so has no insides to compare.

    `imported` names the modules that count as looked up, whatever this process has imported.
    """
    if isinstance(obj, types.ModuleType):
        name = getattr(obj, "__name__", "")
        is_known = imported is not None or sys.modules.get(name) is obj
        return f"<module {name}>" if is_known and _is_imported(name, imported) else None
    # Not `isinstance`: on 3.10, `list[int]` passes for an instance of `type`.
    if not issubclass(type(obj), _DEFINITIONS):
        return None
    module = obj.__module__ or ""
    found: object = sys.modules.get(module)
    for name in obj.__qualname__.split("."):
        found = getattr(found, name, None)
    is_named = found is obj or (imported is not None and module and "<" not in obj.__qualname__)
    is_shared = isinstance(obj, type) and (own_state or not obj.__flags__ & _HEAP_TYPE)
    if is_shared or (is_named and (own_state or _is_imported(module, imported))):
        # The module is left out: the standard library moves its names, and renamed this one.
        return "<EnumType>" if obj is enum.EnumMeta else f"<{obj.__qualname__}>"
    return None


def is_value(obj: object) -> bool:
    """Whether nothing depends on the identity of `obj`, which Python may or may not reuse."""
    return (
        isinstance(obj, (frozenset, types.MethodType, types.BuiltinMethodType))
        or typing.get_origin(obj) is not None
    )


def contents(obj: Any) -> list[object]:
    """What `obj` holds right now: a cheap way to tell that `dissect` has nothing new."""
    kind = type(obj)
    if kind is Variable:
        return [obj.read()]
    held: list[object] = []
    if isinstance(obj, dict):
        held += [*dict.keys(obj), *dict.values(obj)]
    elif isinstance(obj, (list, set, collections.deque, bytearray)):
        held += obj
    elif kind is not types.FunctionType and hasattr(kind, "__slots__"):
        held += [value for _, value in _slots(obj)]
    return [*held, *_attributes(obj).values()]


def dissect(obj: Any, own_state: bool) -> tuple[str, Parts]:
    """A word for the kind of `obj`, and its parts with the step that leads to each."""
    if type(obj) is Variable:
        return "variable", [("", obj.read())]
    if type(obj) is types.FunctionType:
        return "function", _function(obj, own_state)
    if (origin := typing.get_origin(obj)) is not None:
        origin = "union" if origin in (typing.Union, types.UnionType) else origin
        return "alias", [(".origin", origin), (".args", typing.get_args(obj))]
    if isinstance(obj, type):
        return "class", _class(obj)
    if isinstance(obj, types.ModuleType):
        return "module", [*_named(obj, "__name__", "__doc__"), *_public(vars(obj))]
    if type(obj) in (list, dict, set, frozenset, tuple):
        return type(obj).__name__, _items(obj)
    return "object", _instance(obj)


def _is_imported(name: str, imported: Set[str] | None) -> bool:
    if imported is not None:
        return name in imported or name.partition(".")[0] in sys.stdlib_module_names
    spec = getattr(sys.modules.get(name), "__spec__", None)
    return name != "__main__" and spec is not None


def _is_library(name: str) -> bool:
    if name == "__main__":
        return False  # Under `python -m`, its file may be an installed one.
    file = getattr(sys.modules.get(name), "__file__", None) or ""
    installed = file.startswith(_LIBRARY) or "site-packages" in file
    return installed or name.partition(".")[0] in sys.stdlib_module_names


def _attributes(obj: object) -> dict[str, object]:
    try:
        return typing.cast("dict[str, object]", object.__getattribute__(obj, "__dict__"))
    except AttributeError:
        return {}


def _named(obj: object, *names: str) -> Parts:
    return [(f".{name}", getattr(obj, name, _ABSENT)) for name in names]


def _is_special(name: object) -> bool:
    return isinstance(name, str) and name.startswith("_") and name.endswith("_")


def _public(namespace: dict[str, object]) -> Parts:
    return [(f".{name}", value) for name, value in namespace.items() if not _is_special(name)]


def _annotations(obj: object) -> Parts:
    try:
        found = tuple(sorted(inspect.get_annotations(typing.cast(type, obj)).items()))
    except NameError:
        return [(".__annotations__", _ABSENT)]
    return [(".__annotations__", found), (".__type_params__", getattr(obj, "__type_params__", ()))]


def _function(function: types.FunctionType, own_state: bool) -> Parts:
    parts = _named(function, "__name__", "__module__", "__doc__")
    # From 3.12 a comprehension is no longer a scope in the name of a function made inside it.
    parts.append((".__qualname__", re.sub(r"<(list|set|dict)comp>\.", "", function.__qualname__)))
    if "__wrapped__" in vars(function):
        parts += _named(function, "__wrapped__")
    if _is_library(str(function.__globals__.get("__name__"))):
        return parts
    parts += [(".signature", _bytecode.signature(function.__code__)), *_annotations(function)]
    keywords = tuple(sorted((function.__kwdefaults__ or {}).items()))
    parts += [*_named(function, "__defaults__"), (".__kwdefaults__", keywords)]
    return parts + _public(vars(function)) + _variables(function, own_state)


def _variables(function: types.FunctionType, own_state: bool) -> Parts:
    used, rebound = _bytecode.variables(function.__code__)
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    holders: dict[str, Any] = {f"<cell {name}>": (cell, name) for name, cell in cells}
    if not own_state:
        scope = function.__globals__
        holders |= {f"<global {name}>": (scope, name) for name in used if _is_state(scope, name)}
    return [
        (f".{edge}", Variable(holder, name, name in rebound))
        for edge, (holder, name) in sorted(holders.items())
        if not _is_special(name) or name == "__class__"
    ]


def _is_state(scope: dict[str, object], name: str) -> bool:
    """Built-ins and imported modules are left to the calls: which are named varies by version."""
    if name not in scope or scope[name] is vars(builtins).get(name, _ABSENT):
        return False
    return not (isinstance(scope[name], types.ModuleType) and reference(scope[name]))


def _class(cls: Any) -> Parts:
    parts = _named(cls, "__name__", "__qualname__", "__module__", "__class__", "__bases__")
    parts += _annotations(cls)
    parts.append((".abstract", tuple(sorted(getattr(cls, "__abstractmethods__", ())))))
    own = {name: original(cls, name) for name in vars(cls)}
    members = {n: each for n, each in own.items() if each is not ABSENT and _is_written(n, each)}
    if isinstance(cls, enum.EnumMeta):
        listed: dict[str, object] = dict(cls.__members__)
        members = {name: members[name] for name in sorted(members.keys() - listed.keys())}
        parts.append((".__members__", tuple(listed.items())))
    elif dataclasses.is_dataclass(cls):
        parts.append((".fields", tuple(map(_field, dataclasses.fields(cls)))))
        # 3.10 repeats the slots of the bases.
        members["__slots__"] = "__slots__" in members
    elif "_fields" in members:
        members = {name: members.get(name) for name in ("_fields", "_field_defaults")}
    else:
        parts.append((".__doc__", cls.__doc__))
    # Declarative classes rely on the order of their data; that of methods does not matter.
    names = sorted(members, key=lambda name: "" if type(members[name]) in ATOMS else name)
    return parts + [(f".{name}", members[name]) for name in names]


def _is_written(name: str, member: object) -> bool:
    """Whether a class attribute comes from its author, and not from Python or a library."""
    if isinstance(member, (types.MemberDescriptorType, types.GetSetDescriptorType)):
        return False
    if not _is_special(name):
        return name not in ("_abc_impl", "_is_protocol", "_is_runtime_protocol")
    function = getattr(member, "__func__", member)
    if type(function) is not types.FunctionType:
        return name in _CLASS_DATA and bool(member)
    made_for_it = function.__code__.co_filename == "<string>" or name.startswith("__annotate")
    return not made_for_it and not _is_library(str(function.__globals__.get("__name__")))


def _field(field: dataclasses.Field[Any]) -> tuple[object, ...]:
    defaults = (field.default, field.default_factory)
    given = tuple(_ABSENT if each is dataclasses.MISSING else each for each in defaults)
    return field.name, given, field.init, field.compare, tuple(field.metadata.items())


def _items(obj: Any) -> Parts:
    if isinstance(obj, dict):
        parts: Parts = []
        for number, (key, value) in enumerate(obj.items()):
            if type(key) in ATOMS:
                parts.append((f"[{key!r}]", value))
            else:
                parts.append((f".item{number}", (key, value)))
        return parts
    if isinstance(obj, (set, frozenset)):
        obj = sorted(obj, key=_rank)
        ranks = collections.Counter(map(_rank, obj))
        # Members that nothing tells apart have no order that another process would repeat.
        obj = [each if ranks[_rank(each)] == 1 else _rank(each) for each in obj]
    elif not isinstance(obj, (list, tuple, collections.deque, bytearray)):
        return []
    return [(f"[{number}]", item) for number, item in enumerate(obj)]


def _rank(obj: Any) -> str:
    if type(obj) in ATOMS:
        return repr(obj)
    held = obj if isinstance(obj, tuple) else _attributes(obj).values()
    atoms = [repr(each) for each in held if type(each) in ATOMS]
    name = obj.name if isinstance(obj, enum.Enum) else getattr(obj, "__name__", atoms)
    return f"{type(obj).__name__} {name}"


def _slots(obj: object) -> Parts:
    names: set[str] = set()
    for cls in type(obj).__mro__:
        if "__slots__" in vars(cls) and not _is_library(cls.__module__):
            names |= {
                n for n, each in vars(cls).items() if type(each) is types.MemberDescriptorType
            }
    return _named(obj, *sorted(names))


def _instance(obj: Any) -> Parts:
    kind = type(obj)
    parts: Parts = [(".__class__", kind), *_items(obj)]
    for base, names in _WRAPPERS.items():
        if isinstance(obj, base):
            parts += _named(obj, *names)
    if isinstance(obj, enum.Enum):
        return parts
    scalars: list[type] = [int, float, str, bytes]
    parts += [(".value", base(obj)) for base in scalars if isinstance(obj, base)]
    if _is_library(kind.__module__) and not _is_plain(kind):
        return parts + _library_value(obj)
    if _overrides(kind, "__reduce__") or _overrides(kind, "__reduce_ex__"):
        return parts
    if _overrides(kind, "__getstate__"):
        return [*parts, (".__getstate__()", obj.__getstate__())]
    return parts + _slots(obj) + _public(_attributes(obj))


def _is_plain(kind: type) -> bool:
    """Whether a library's class is best known by its attributes."""
    if kind.__module__.partition(".")[0] in sys.stdlib_module_names:
        return kind.__name__ in ("SimpleNamespace", "Namespace")
    has_repr = any("__repr__" in vars(cls) for cls in kind.__mro__[:-1])
    return not has_repr or dataclasses.is_dataclass(kind)


def _library_value(obj: Any) -> Parts:
    module = type(obj).__module__.partition(".")[0]
    if isinstance(obj, (numbers.Number, os.PathLike)) or module in _PRINTABLE:
        return [(".text", str(obj))]
    for name in ("tolist", "getvalue", "getstate"):
        if hasattr(type(obj), name):
            return [
                (".dtype", str(getattr(obj, "dtype", ""))),
                (f".{name}()", getattr(obj, name)()),
            ]
    if module not in sys.stdlib_module_names:
        # The standard library's reprs change between versions; another package's is all there is.
        return [(".repr", re.sub(r"0x[0-9a-fA-F]+", "", repr(obj)))]
    if isinstance(obj, (collections.ChainMap, collections.UserDict, types.MappingProxyType)):
        return _items(dict(obj))
    return []


def _overrides(kind: type, name: str) -> bool:
    """Whether the author chose what is saved, so that other attributes are meant to differ."""
    owner = next((cls for cls in kind.__mro__ if name in vars(cls)), object)
    return owner is not object and _is_written(name, vars(owner)[name])
