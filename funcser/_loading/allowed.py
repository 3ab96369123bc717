"""Which names a restricted load may resolve. It imports only modules that the policy lists."""

from __future__ import annotations

import builtins
import os
import sys
from collections.abc import Iterable
from contextlib import suppress
from types import MethodType, ModuleType
from typing import Any

from .._code.files import OF_THE_SYSTEM
from .._errors import MissingNameError, NotAllowedError
from .._python.moved import other_places
from .._rebuild import names
from .._rebuild.renames import prefixes, within
from .._wire import MODULE as WIRE

_ABSENT = object()
_VALUES = {
    "array": "array _array_reconstructor",
    "builtins": "bool bytearray bytes complex dict float frozendict frozenset int list object "
    "range set slice str tuple Ellipsis NotImplemented dict.items dict.keys dict.values",
    "collections": "Counter OrderedDict defaultdict deque",
    "datetime": "date datetime time timedelta timezone",
    "decimal": "Decimal",
    "fractions": "Fraction",
    "ipaddress": "IPv4Address IPv4Interface IPv4Network IPv6Address IPv6Interface IPv6Network",
    "pathlib": "Path PosixPath PurePath PurePosixPath PureWindowsPath WindowsPath",
    "re": "_compile",
    "time": "struct_time",
    "types": "SimpleNamespace",
    "uuid": "UUID SafeUUID SafeUUID.safe SafeUUID.unsafe SafeUUID.unknown",
    "zoneinfo": "ZoneInfo ZoneInfo._unpickle",
}
VALUES = {(home, name) for home, listed in _VALUES.items() for name in listed.split()} | {
    ("builtins", name)
    for name, value in vars(builtins).items()
    if isinstance(value, type) and issubclass(value, BaseException)
}
# What functions and classes by value are put together from.
_SCAFFOLDING = {
    ("builtins", "vars"),
    ("_operator", "getitem"),
    ("_operator", "or_"),
    *(("functools", name) for name in ("cached_property", "partialmethod", "reduce")),
    ("functools", "singledispatchmethod"),
    *(("builtins", name) for name, value in vars(builtins).items() if isinstance(value, type)),
}
_SCAFFOLDING_MODULES = ("abc", "collections.abc", "dataclasses", "enum", "types", "typing")


class Allowed:
    def __init__(self, entries: Iterable[object], with_code: bool) -> None:
        self._modules = list(_SCAFFOLDING_MODULES if with_code else ())
        self._with_code = with_code
        self._usual = VALUES | _SCAFFOLDING if with_code else VALUES
        self._names: set[tuple[str, str]] = set()
        self._objects: dict[Any, object] = {}
        for entry in entries:
            if isinstance(entry, ModuleType):
                self._modules.append(entry.__name__)
            elif not isinstance(entry, str):
                self._objects[_identity(entry)] = entry
            elif ":" in entry:
                self._names.add(entry.partition(":")[::2])
            else:
                self._modules.append(entry)
                self._names.update((home, tail[1:]) for home, tail in prefixes(entry)[1:])

    def lookup(self, home: str, qualname: str) -> Any:
        for place in ((home, qualname), *other_places(home, qualname)):
            if place in self._usual or place in self._names:
                return names.lookup(*place)
        found = _at_hand(home, qualname)
        # Code takes constants such as `os.sep` from the reader.
        is_constant = self._with_code and home in OF_THE_SYSTEM and type(found) in (str, int)
        if is_constant or (found is not _ABSENT and self._is_listed(found)):
            return found
        if self._covers(home) and not any(part[-2:] == "__" for part in qualname.split(".")):
            found = self._member(home, qualname)
            if found is not _ABSENT:
                return found
        raise NotAllowedError(f"{home}:{qualname}")

    def gives(self, value: Any) -> bool:
        home, name = getattr(value, "__module__", None), getattr(value, "__qualname__", None)
        is_usual = (home, name) in self._usual and _at_hand(str(home), str(name)) is value
        return is_usual or self._is_listed(value) or self._owns(value)

    def check_module(self, name: str) -> None:
        if self._covers(name) or (name == "os.path" and self._covers(os.path.__name__)):
            return
        # Code uses `package.module.Name` through the packages above it.
        for listed in self._modules if self._with_code else ():
            if within(listed, name):
                with suppress(MissingNameError):
                    names.module(listed)
                    return
        raise NotAllowedError(f"module {name}")

    def _covers(self, home: object) -> bool:
        if not isinstance(home, str) or home == WIRE:
            return False
        # Importing `package.__main__` would run a program.
        return home in self._modules or (
            "__main__" not in home and any(within(home, listed) for listed in self._modules)
        )

    def _member(self, home: str, qualname: str) -> Any:
        """Listing a module allows what it defines, and not what it merely imports."""
        found = None
        for path, _ in reversed(prefixes(qualname)):
            if found is not None and not isinstance(found, type):
                return _ABSENT
            found = names.lookup(home, path)
            if not (self._owns(found) or type(found) is object or self._is_listed(found)):
                return _ABSENT
        return found

    def _owns(self, value: Any) -> bool:
        if isinstance(value, ModuleType):
            return False
        home = getattr(value, "__module__", None) or type(value).__module__
        return self._covers(home) or self._covers(str(home).removeprefix("_"))

    def _is_listed(self, value: Any) -> bool:
        """Whether the policy gives `value`, under whichever of its names."""
        if _identity(value) in self._objects:
            return True
        for home, name in self._names:
            if name.rpartition(".")[2] == getattr(value, "__name__", None):
                try:
                    if _identity(names.lookup(home, name)) == _identity(value):
                        return True
                except MissingNameError:
                    continue
        return callable(value) and any(_exports(home, value) for home in self._modules)


def _exports(home: str, value: Any) -> bool:
    """`os.getcwd` says that it is of `posix`, but is in the `__all__` of `os`."""
    name = getattr(value, "__name__", None)
    public = _at_hand(home, "__all__")
    return isinstance(public, list | tuple) and name in public and _at_hand(home, name) is value


def _at_hand(home: str, qualname: Any) -> Any:
    """What an imported module holds there, found without running its `__getattr__`."""
    first, *rest = qualname.split(".")
    holder = sys.modules.get(home)
    found = vars(holder).get(first, _ABSENT) if isinstance(holder, ModuleType) else _ABSENT
    for part in rest:
        found = getattr(found, part, _ABSENT) if isinstance(found, type) else _ABSENT
    return found


def _identity(value: object) -> object:
    return (id(value.__self__), id(value.__func__)) if type(value) is MethodType else id(value)
