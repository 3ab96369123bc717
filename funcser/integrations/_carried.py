"""Rebuild what travelled as a payload of its own inside someone else's pickle."""

from __future__ import annotations

from typing import Any

from .._pickler.loading import loads
from .._wire import wire


@wire
def portable(payload: bytes | None, outline: dict[str, Any]) -> Any:
    """A wrapper that loads `payload` on first use. Without one, its state brings the object."""
    from ._portable import received

    return received(payload, outline)


@wire
def carried(payload: bytes) -> Any:
    return loads(payload)
