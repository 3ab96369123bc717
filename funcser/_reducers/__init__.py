"""One module for each family of objects. Each is imported when a save first meets its family."""

from __future__ import annotations

from importlib import import_module

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


def __getattr__(name: str) -> Any:
    # Later uses find the module as an attribute, which is far quicker than an import statement.
    if name.startswith("__"):
        raise AttributeError(name)
    return import_module(f"{__name__}.{name}")
