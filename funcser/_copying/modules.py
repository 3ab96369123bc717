"""Modules and globals: which are live and shared, and how the others are copied."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterable
from types import ModuleType
from typing import Any

from .._policy.locating import namespace_of, resolve
from .._python.frames import running_scripts
from .._rebuild.modules import Importer, importer_of, new_module
from .engine import ATOMS, Copier, Job, Task, assign, copy_values
from .options import is_compiled

_BUILTINS = vars(builtins)
_IMPORT_MACHINERY = ("__spec__", "__loader__")


def is_live(copier: Copier, space: dict[str, Any]) -> bool:
    """Whether these are the globals of an imported module or of a running script."""
    if copier.memo.get(id(space)) is space:
        return True
    if copier.options.covers(space):
        return False
    name = space.get("__name__")
    entry = sys.modules.get(name) if type(name) is str else None
    if entry is not None and namespace_of(entry) is space:
        return True
    is_of_module = "__spec__" in space
    if is_of_module and ModuleType in copier.options.types:
        return True
    if entry is not None and type(entry) is not ModuleType and space.get("__spec__") is not None:
        return True  # The module put another object in its place.
    live = copier.table("live")
    if not live:
        live.update(dict.fromkeys(map(id, running_scripts())))
        live[id(_BUILTINS)] = None
    if is_of_module and None not in live:
        live.update(dict.fromkeys([None, *map(id, map(namespace_of, list(sys.modules.values())))]))
    return id(space) in live


def is_shared_module(copier: Copier, module: ModuleType) -> bool:
    space = namespace_of(module)
    if is_live(copier, space) or is_compiled(space):
        return True
    if copier.options.covers(space):
        return False
    top, _, rest = str(space.get("__name__")).partition(".")
    # Libraries hang modules on their packages without listing them in sys.modules.
    return (bool(rest) and resolve(top, rest) is module) or any(
        module is each for each in list(sys.modules.values())
    )


class Namespace:
    """The copy of some globals. It is a module's dict, in case their module turns up later."""

    def __init__(self, copier: Copier, space: dict[str, Any], cls: type = ModuleType) -> None:
        self.original = space
        self.module = new_module({}) if cls is ModuleType else ModuleType.__new__(cls)
        self.made = namespace_of(self.module)
        self.made.clear()
        self.pending = {}
        for name, value in list(space.items()):
            if type(value) in ATOMS or _is_fixed(name, value):
                self.made[name] = value
            elif name != "__builtins__":
                self.pending[name] = value
        self.importer = self._set_builtins(copier)

    def _set_builtins(self, copier: Copier) -> Importer | None:
        own = self.original.get("__builtins__", _BUILTINS)
        if "__builtins__" in self.original:
            self.made["__builtins__"] = own
        if type(own) is not dict or not (copier.options.copies_modules or importer_of(own)):
            return None
        if own is not _BUILTINS and not importer_of(own):
            return None
        importer = Importer()
        self.made["__builtins__"] = {**own, "__import__": importer}
        return importer

    def fill(self, copier: Copier, names: Iterable[str]) -> Task:
        for name in names:
            if name in self.pending:
                yield Job(assign(copier, self.made.__setitem__, name, self.pending.pop(name)))

    def fill_all(self, copier: Copier) -> Task:
        if self.pending:
            yield from self.fill(copier, list(self.pending))
            copier.at_end(self._restore_order)

    def _restore_order(self) -> None:
        for name in list(self.original):
            if name in self.made:
                self.made[name] = self.made.pop(name)


def _is_fixed(name: str, value: object) -> bool:
    return issubclass(type(value), type) or name in _IMPORT_MACHINERY


def namespace_for(copier: Copier, space: dict[str, Any], cls: type = ModuleType) -> Namespace:
    # In the memo, so that calls which share a memo also share these.
    key = "funcser globals", id(space)
    found: Namespace | None = copier.memo.get(key)
    if found is None:
        found = copier.memo[key] = Namespace(copier, space, cls)
    return found


def copy_namespace(copier: Copier, obj: dict[str, Any]) -> Task:
    """A dict that may be some function's globals."""
    if not is_live(copier, obj):
        namespace = namespace_for(copier, obj)
        if "__builtins__" in obj and _has_real_builtins(obj):
            copier.memo[id(obj)] = namespace.made
            yield from namespace.fill_all(copier)
            return
        made = namespace.made
        if namespace.importer is None:
            made.clear()
        namespace.pending.clear()
    elif obj is copier.root:
        made = {}
    else:
        return
    copier.memo[id(obj)] = made
    yield from copy_values(copier, obj.copy(), made)


def _has_real_builtins(space: dict[str, Any]) -> bool:
    own = space["__builtins__"]
    return own is _BUILTINS or own is builtins or importer_of(own) is not None


def copy_module(copier: Copier, obj: ModuleType) -> Task:
    if is_shared_module(copier, obj):
        copier.memo[id(obj)] = obj
        return
    hook = getattr(type(obj), "__deepcopy__", None)
    if hook is not None:
        from .hooks import call_hook

        yield from call_hook(copier, obj, hook.__get__(obj)) or ()
        return
    space = namespace_of(obj)
    namespace = namespace_for(copier, space, type(obj))
    if type(namespace.module) is not type(obj):
        namespace.module.__class__ = type(obj)
    copier.memo[id(obj)] = namespace.module
    copier.memo.setdefault(id(space), namespace.made)
    yield from namespace.fill_all(copier)
