"""`loads`, `load` and `Unpickler`: plain pickle streams, with pickle's arguments."""

from __future__ import annotations

import pickle
import sys
from _thread import _local
from io import BytesIO

from .. import _wire
from .._errors import DeserializeError
from .._policy import Policy, checked

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

_WIRE = _wire.MODULE


class Unpickler(pickle.Unpickler):
    """Subclass it as you would `pickle.Unpickler`."""

    __module__ = "funcser"

    def __init__(self, file: Any, *, policy: Policy | None = None, **options: Any) -> None:
        super().__init__(file, **options)
        self.__policy = checked(policy)

    def find_class(self, module: str, name: str, /) -> Any:
        try:
            return super().find_class(module, name)
        except (ImportError, AttributeError):
            from .._rebuild.names import lookup

            return lookup(module, name)

    def load(self) -> Any:
        try:
            return super().load()
        except BaseException:
            abandon_classes()
            raise


def abandon_classes() -> None:
    identities = sys.modules.get("funcser._rebuild.identity")
    if identities is not None:
        identities.abandon_unfinished()


def loads(data: Any, /, *, policy: Policy | None = None, **options: Any) -> Any:
    """Load a pickle, ours or anyone's. Like `pickle.loads`, this runs the code that it names."""
    return Unpickler(BytesIO(data), policy=policy, **options).load()


def load(file: Any, *, policy: Policy | None = None, **options: Any) -> Any:
    """Like `loads`, from a binary file."""
    return Unpickler(file, policy=policy, **options).load()


_state = _local()


def current_options() -> dict[str, Any]:
    """The `options` of the `read_stream` call that this thread is in; empty outside one."""
    return getattr(_state, "options", None) or {}


def read_stream(
    data: Any,
    policy: Policy | None,
    buffers: Any = None,
    *,
    writer_python: str | None = None,
    distributions: dict[str, str] | None = None,
    options: dict[str, Any] | None = None,
) -> Any:
    """Load the stream of a sealed payload, from bytes or a binary file. Raises only our errors."""
    outer, _state.options = getattr(_state, "options", None), options
    try:
        file = data if hasattr(data, "readline") else BytesIO(data)
        return Unpickler(file, policy=policy, buffers=buffers).load()
    except DeserializeError:
        raise
    except Exception as error:
        raise DeserializeError(f"loading raised {type(error).__name__}: {error}") from error
    finally:
        _state.options = outer
