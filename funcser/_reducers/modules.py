"""Take apart a module that the reader cannot import."""

from __future__ import annotations

from types import ModuleType

from .._policy.locating import namespace_of
from .._rebuild.modules import fill_module
from .._rebuild.steps import last

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .session import Reduction, Session

# These tie a module to the process and the disk that it was imported from.
_LEFT_BEHIND = ("__builtins__", "__cached__", "__warningregistry__")
_BLANKED = ("__loader__", "__spec__")


def module_reduce(session: Session, module: ModuleType) -> Reduction:
    slots = module_contents(module)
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
