"""Load what cloudpickle or dill wrote for us."""

from __future__ import annotations

from .._code.received import MAGIC
from .._errors import DeserializeError
from .._python.versions import PYTHON
from .._wire import wire
from .names import module


@wire
def delegated(library: str, label: str, python: str, magic: bytes, data: bytes) -> object:
    if magic != MAGIC:
        raise DeserializeError(
            f"cannot load {label}: {library} saved it on Python {python}, and its bytecode would "
            f"crash Python {PYTHON}. Load it on the Python that saved it."
        )
    return module(library).loads(data)
