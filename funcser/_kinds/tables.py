"""pandas, and the other libraries whose objects are filled whole by a restore.

Frames that behave as copies share memory until one is written to. The record of who must copy
first is not pickled, so if they came back sharing, a write to one would change the others.
"""

from __future__ import annotations

from typing import Any

from .arrays import array_kind
from .instances import InstanceKind
from .kind import Kind, Reduction, Session
from .lookup import family_name
from .sharing import sharing_of

_HOLDERS = ("Block", "BaseBlockManager", "Index", "ExtensionArray")
_DEEPEST = 6


def _holder_reduce(session: Session, obj: Any) -> Reduction:
    value = session.own_reduction(obj)
    _set_apart(value, sharing_of(session).apart, _DEEPEST)
    return value


def _set_apart(value: Any, apart: dict[int, Any], depth: int) -> None:
    if array_kind(value):
        apart[id(value)] = value
    elif depth and type(value) in (tuple, list, dict):
        for part in value.values() if type(value) is dict else value:
            _set_apart(part, apart, depth - 1)


_WHOLE = InstanceKind(is_filled_whole=True)
_HOLDER = InstanceKind(_holder_reduce, is_filled_whole=True)


def kind_for(cls: type) -> Kind | None:
    if any(b.__name__ in _HOLDERS and b.__module__.startswith("pandas") for b in cls.__mro__):
        return _HOLDER
    return _WHOLE if family_name(cls.__module__) == "tables" else None
