"""Rebuild what travelled as a payload inside another: ours, cloudpickle's or dill's."""

from __future__ import annotations

from .._code.received import MAGIC
from .._errors import DeserializeError
from .._python.versions import PYTHON
from .._types import Any
from .._wire import wire
from .names import module


@wire
def portable(payload: bytes | None, outline: dict[str, Any]) -> Any:
    """A wrapper that loads `payload` on first use. Without one, its state brings the object."""
    from ..integrations._portable import received

    return received(payload, outline)


@wire
def carried(payload: bytes) -> Any:
    from .._pickler.loading import loads

    return loads(payload)


@wire
def delegated(library: str, label: str, python: str, magic: bytes, data: bytes) -> object:
    if magic != MAGIC:
        raise DeserializeError(
            f"cannot load {label}: {library} saved it on Python {python}, and its bytecode would "
            f"crash Python {PYTHON}. Load it on the Python that saved it."
        )
    return module(library).loads(data)
