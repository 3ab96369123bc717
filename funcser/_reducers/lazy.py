"""The reducer modules, each imported when a save first meets its family."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class _Families:
    """Later uses find a module as an attribute, which is far quicker than an import statement."""

    def __getattr__(self, name: str) -> Any:
        if name.startswith("_"):
            raise AttributeError(name)
        module = vars(self)[name] = import_module(f"{__package__}.{name}")
        return module


families = _Families()
