"""Modules, and dicts that are some function's globals."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Iterable
from types import ModuleType

from .._policy.by_value import is_compiled
from .._policy.locating import namespace_of, resolve
from .._python.frames import running_scripts
from .._rebuild.modules import Importer, fill_module, importer_of, new_module
from .._rebuild.steps import last
from .._registry import by_value_modules
from .._types import Any
from .kind import Copier, Describer, Kind, Reduction, Session, Task
from .lookup import families, family_name
from .shapes import Shape, table, without_place
from .storage import ATOM_TYPES, Role

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .savers import Saver

# These tie a module to the process and the disk that it was imported from.
_LEFT_BEHIND = ("__builtins__", "__cached__", "__warningregistry__")
_BLANKED = ("__loader__", "__spec__")
_PLACE = ("__name__", "__file__", "__path__", "__package__", *_BLANKED)
_BUILTINS = vars(builtins)


def _module_reduce(session: Session, module: ModuleType) -> Reduction:
    slots = module_contents(module)
    if session.policy.by_value or by_value_modules:
        families.packages.add_to_module(session, module, slots)
    order = {".order": tuple(key for key in slots if key != ".class")}
    shell = session.module_shell(namespace_of(module))
    return session.assemble(
        module, last, (shell,), fill_module, slots, (fill_module, (module, order))
    )


def module_contents(module: ModuleType) -> dict[str, Any]:
    slots: dict[str, Any] = {} if type(module) is ModuleType else {".class": type(module)}
    for name, value in list(namespace_of(module).items()):
        if name in _BLANKED:
            slots[name] = None
        elif name == "__path__" and type(value).__name__ == "_NamespacePath":
            slots[name] = list(value)
        elif name not in _LEFT_BEHIND:
            slots[name] = value
    return slots


def _module_shape(describer: Describer, module: ModuleType) -> Shape:
    contents = without_place(module_contents(module))
    kept = {name: value for name, value in contents.items() if name not in _PLACE}
    return Shape("module", (table(kept),), mutable=True)


def _module_saver(module: ModuleType) -> Saver | None:
    """A module such as `random` stands for its global generator."""
    name = str(namespace_of(module).get("__name__"))
    family = family_name(name) if sys.modules.get(name) is module else None
    return getattr(family and getattr(families, family), "MODULE_SAVERS", {}).get(name)


class _LiveGlobals(set[int]):
    """The ids of the globals of running scripts and, once that is needed, of imported modules."""

    has_modules = False

    def __init__(self) -> None:
        super().__init__(map(id, [_BUILTINS, *running_scripts()]))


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
    live = copier.memory[_LiveGlobals]
    if is_of_module and not live.has_modules:
        live.has_modules = True
        live.update(map(id, map(namespace_of, list(sys.modules.values()))))
    return id(space) in live


def _is_shared(copier: Copier, module: ModuleType) -> bool:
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
            if type(value) in ATOM_TYPES or _is_fixed(name, value):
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
                yield copier.assign_later(self.made.__setitem__, name, self.pending.pop(name))

    def fill_all(self, copier: Copier) -> Task:
        if self.pending:
            yield from self.fill(copier, list(self.pending))
            copier.at_end(self._restore_order)

    def _restore_order(self) -> None:
        for name in list(self.original):
            if name in self.made:
                self.made[name] = self.made.pop(name)


def _is_fixed(name: str, value: object) -> bool:
    return issubclass(type(value), type) or name in _BLANKED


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
        if is_builtins(obj.get("__builtins__")):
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
    yield from copier.copy_values(obj.copy(), made)


def is_builtins(value: object) -> bool:
    return value is _BUILTINS or value is builtins or importer_of(value) is not None


def _module_copy(copier: Copier, obj: ModuleType) -> Task:
    if _is_shared(copier, obj):
        copier.memo[id(obj)] = obj
        return
    hook = getattr(type(obj), "__deepcopy__", None)
    if hook is not None:
        yield from copier.call_hook(obj, hook.__get__(obj)) or ()
        return
    space = namespace_of(obj)
    namespace = namespace_for(copier, space, type(obj))
    if type(namespace.module) is not type(obj):
        namespace.module.__class__ = type(obj)
    copier.memo[id(obj)] = namespace.module
    copier.memo.setdefault(id(space), namespace.made)
    yield from namespace.fill_all(copier)


MODULE = Kind(
    _module_reduce,
    copy=_module_copy,
    copies_first=True,
    is_shared=_is_shared,
    shape=_module_shape,
    role=Role.MODULE,
    parts=lambda module: iter(()),
    saver=_module_saver,
)
