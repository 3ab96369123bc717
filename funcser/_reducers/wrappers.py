"""Objects of ours whose way of travelling depends on the save that meets them."""

from __future__ import annotations

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any

    from .session import Handler, Reduction, Session


def handler_for(session: Session, cls: type) -> Handler | None:
    return _wrapper_reduce if hasattr(cls, "_funcser_reduce") else None


def _wrapper_reduce(session: Session, wrapper: Any) -> Reduction:
    return wrapper._funcser_reduce(session)
