"""Save a name: one that the reader imports, or one that it has registered."""

from __future__ import annotations

import sys
from types import CodeType, FunctionType, ModuleType

from .._errors import NOT_REGISTERED
from .._rebuild.names import hidden_type, hidden_type_name, lookup, module, registered
from .._registry import registrations
from .._types import Any
from .by_value import is_native
from .locating import (
    MAIN_MODULES,
    any_home_of,
    home_of,
    is_findable,
    namespace_of,
    public_home,
    resolve,
)
from .protocol import Context, Plan, Refusal

_ELSEWHERE = Refusal("importing its name does not give this object")


class ImportPlan(Plan):
    """`by_pickle` says that pickle would write this same name by itself."""

    __slots__ = ("by_pickle", "module")

    def __init__(self, home: str, qualname: str | None, by_pickle: bool = False) -> None:
        self.rebuild, self.args = (lookup, (home, qualname)) if qualname else (module, (home,))
        self.module, self.by_pickle, self.portable = home, by_pickle, True


class ImportStrategy:
    name = "import"

    def plan(self, obj: Any, context: Context) -> Plan | Refusal:
        if issubclass(type(obj), ModuleType):
            name = namespace_of(obj).get("__name__")
            if not isinstance(name, str) or sys.modules.get(name) is not obj:
                name = next((k for k, v in list(sys.modules.items()) if v is obj), None)
            if name is None:
                return _ELSEWHERE
            return refuse_module(name, context) or ImportPlan(name, None)
        qualname = getattr(obj, "__qualname__", None) or getattr(obj, "__name__", None)
        if not isinstance(qualname, str):
            return _ELSEWHERE
        home = None if "<" in qualname else home_of(obj, qualname)
        if home is None:
            return _hidden_plan(obj) if issubclass(type(obj), type) else _ELSEWHERE
        public = public_home(obj, home, qualname)
        is_global = issubclass(type(obj), type | FunctionType)
        by_pickle = is_global and type(obj.__module__) is str and public == obj.__module__
        return refuse_module(home, context) or ImportPlan(public, qualname, by_pickle)


_UNREGISTERED = Refusal(NOT_REGISTERED)


class RegistryStrategy:
    name = "registry"

    def plan(self, obj: object, context: Context) -> Plan | Refusal:
        found = registrations.get(id(obj))
        return _UNREGISTERED if found is None else Plan(registered, (found.name,))


def _hidden_plan(cls: type) -> Plan | Refusal:
    """Some compiled classes are not where their names say."""
    name = hidden_type_name(cls)
    if name is not None:
        return Plan(hidden_type, (name,))
    home, name = str(cls.__module__), cls.__name__.rpartition(".")[2]
    if name != cls.__name__ and resolve(home, name) is cls and is_findable(home):
        return ImportPlan(home, name)
    if issubclass(cls, type) and is_native(cls):
        for value in list(namespace_of(sys.modules.get(cls.__module__)).values()):
            if type(value) is cls:
                return Plan(type, (value,))
    if is_native(cls) and (place := any_home_of(cls, name)) and is_findable(place):
        return ImportPlan(place, name)
    return _ELSEWHERE


def is_plainly_importable(obj: Any, context: Context) -> bool:
    """A quick yes for a top-level function or class that pickle would name rightly by itself."""
    if issubclass(type(obj), (ModuleType, CodeType)) or id(obj) in registrations:
        return False
    home = obj.__module__
    if type(home) is not str or getattr(sys.modules.get(home), obj.__qualname__, None) is not obj:
        return False
    return home == "builtins" or ("._" not in home and refuse_module(home, context) is None)


def plain_module_name(obj: ModuleType, context: Context) -> str | None:
    """A quick answer for a module that is imported under its own name."""
    name = vars(obj).get("__name__", "")
    is_plain = sys.modules.get(name) is obj and id(obj) not in registrations
    return name if is_plain and refuse_module(name, context) is None else None


def refuse_module(name: str, context: Context) -> Refusal | None:
    """Why the reader is not to import the module `name`, if it is not."""
    if name in MAIN_MODULES:
        return Refusal("it belongs to the running script, which the reader does not have")
    if context.policy.by_value_covers(name):
        return Refusal(f"module {name!r} is saved by value")
    if not is_findable(name):
        return Refusal(f"a new process could not find module {name!r}")
    return None
