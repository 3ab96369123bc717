"""Save functions, closures and classes, and load them on any Python from 3.10 to 3.15."""

from __future__ import annotations

from importlib import import_module as _import_module

from ._code.snapshots import remember_importers as _remember_importers
from ._errors import CorruptError as CorruptError
from ._errors import DeserializeError as DeserializeError
from ._errors import SerializeError as SerializeError

__version__ = "0.1.0"

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from ._code.recording import record_source as record_source
    from ._pickler.loading import Unpickler as Unpickler
    from ._policy import Policy as Policy

# A worker that only loads should not pay for importing the rest.
_HOMES = {
    "record_source": "_code.recording",
    "Policy": "_policy",
    "Unpickler": "_pickler.loading",
}

__all__ = ["CorruptError", "DeserializeError", "SerializeError", *_HOMES]

_remember_importers()


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'funcser' has no attribute {name!r}")
    value = globals()[name] = getattr(_import_module(f"funcser.{_HOMES[name]}"), name)
    return value


def __dir__() -> list[str]:
    return [*__all__, "__version__"]
