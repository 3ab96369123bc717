"""Keep pandas' arrays from sharing memory after a load.

Frames that behave as copies share memory until one is written to. The record of who must copy
first is not pickled, so if they came back sharing, a write to one would change the others.
"""

from __future__ import annotations

from typing import TYPE_CHECKING, Any

import numpy as np

from .sharing import sharing_of

if TYPE_CHECKING:
    from .session import Handler, Reduction, Session

_HOLDERS = ("Block", "BaseBlockManager", "Index", "ExtensionArray")
_DEEPEST = 6


def handler_for(session: Session, cls: type) -> Handler | None:
    bases = [base.__name__ for base in cls.__mro__ if base.__module__.startswith("pandas")]
    if any(name in _HOLDERS for name in bases) and cls not in session.dispatch_table:
        return _holder_reduce
    return None


def _holder_reduce(session: Session, obj: Any) -> Reduction:
    value = obj.__reduce_ex__(session.protocol)
    _set_apart(value, sharing_of(session).apart, _DEEPEST)
    return value


def _set_apart(value: Any, apart: dict[int, Any], depth: int) -> None:
    if isinstance(value, np.ndarray):
        apart[id(value)] = value
    elif depth and type(value) in (tuple, list, dict):
        for part in value.values() if type(value) is dict else value:
            _set_apart(part, apart, depth - 1)
