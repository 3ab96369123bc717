"""The namespace into which a whole script's or notebook's globals are loaded."""

from __future__ import annotations

from contextvars import ContextVar

from .._types import Any
from .._wire import wire

destination: ContextVar[dict[str, Any] | None] = ContextVar("destination", default=None)


@wire
def script_namespace(name: str) -> dict[str, Any]:
    space = destination.get()
    if space is None:
        return {"__name__": name}
    space.setdefault("__name__", name)
    return space
