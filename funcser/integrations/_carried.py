"""Rebuild what travelled as a payload of its own inside someone else's pickle."""

from __future__ import annotations

import sys
from contextlib import suppress
from importlib import import_module
from typing import Any

from .._pickler.loading import loads
from .._wire import wire


@wire
def portable(payload: bytes | None, outline: dict[str, Any]) -> Any:
    """A wrapper that loads `payload` on first use. Without one, its state brings the object."""
    from ._portable import received

    return received(payload, outline)


@wire
def answer_in_kind() -> None:
    """From now on, cloudpickle sends back with funcser what came with funcser."""
    if "cloudpickle" in sys.modules:
        with suppress(ImportError, AttributeError):  # It is older than we know.
            import_module(f"{__package__}.cloudpickle")._answer_in_kind()


@wire
def carried(payload: bytes) -> Any:
    return loads(payload)
