"""Rebuild modules and globals, without touching `sys.modules`."""

from __future__ import annotations

import builtins
from collections.abc import Sequence
from types import ModuleType

from .._types import Any
from .._wire import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .renames import Renames


@wire
def new_module(seed: dict[str, Any]) -> ModuleType:
    """A module that holds only `seed`. It may turn out to serve just as some function's globals."""
    made = ModuleType("")
    vars(made).clear()
    vars(made).update(seed)
    return made


@wire
def namespace(owner: ModuleType) -> dict[str, Any]:
    return vars(owner)


@wire
def fill_module(target: ModuleType, slots: dict[str, Any]) -> None:
    space = object.__getattribute__(target, "__dict__")
    for key, value in slots.items():
        if key == ".class":
            target.__class__ = value
        elif key == ".order":
            fill_namespace(space, {name: space.get(name) for name in value})
        else:
            space[key] = value


@wire
def fill_namespace(target: dict[str, Any], items: dict[str, Any]) -> None:
    """Give a globals dict all its items, in their order."""
    own = target.get("__builtins__")
    for key, value in items.items():
        target.pop(key, None)
        target[key] = value
    if importer_of(own):
        target["__builtins__"] = own


@wire
def own_builtins(target: dict[str, Any], standard: bool) -> dict[str, Any]:
    """Give globals their own builtins: the `standard` ones and an `Importer`, or none at all.

    A function takes its builtins when it is made, so this has to come before.
    """
    current = target.get("__builtins__")
    if type(current) is not dict or current is vars(builtins):
        current = target["__builtins__"] = dict(vars(builtins)) if standard else {}
    if standard and not importer_of(current):
        current["__import__"] = Importer()
    return target


def importer_of(space: object) -> Importer | None:
    found = space.get("__import__") if type(space) is dict else None
    return found if isinstance(found, Importer) else None


class Importer:
    """An `__import__` that knows the modules that came by value, and those that were renamed."""

    renames: Renames | None = None

    def __init__(self) -> None:
        self.modules: dict[str, Any] = {}

    def __call__(
        self,
        name: str,
        globals: dict[str, Any] | None = None,
        locals: dict[str, Any] | None = None,
        fromlist: Sequence[str] = (),
        level: int = 0,
    ) -> Any:
        full = absolute_name(name, level, globals or {})
        if full not in self.modules:
            if self.renames is not None and self.renames.touch(full, fromlist):
                return self.renames.run_import(full, fromlist)
            return builtins.__import__(name, globals, locals, fromlist, level)
        if fromlist:
            return self.modules[full]
        top = full.partition(".")[0]
        return self.modules.get(top) or builtins.__import__(top)


def absolute_name(name: str, level: int, space: dict[str, Any]) -> str:
    """The module that an import statement run in `space` means; "" if it means none."""
    if not level:
        return name
    package = space.get("__package__")
    if package is None:
        own = space.get("__name__", "")
        package = own if "__path__" in space else own.rpartition(".")[0]
    parts = package.split(".")
    if not package or level > len(parts):
        return ""
    return ".".join(parts[: len(parts) - level + 1] + ([name] if name else []))
