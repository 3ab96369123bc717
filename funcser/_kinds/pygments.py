"""Pygments' token types, which are made when first asked for and then compared with `is`."""

from __future__ import annotations

import sys
from typing import Any

from .instances import InstanceKind
from .kind import Reduction, Session, by_base, share


def _token_reduce(session: Session, token: Any) -> Reduction:
    home = sys.modules[type(token).__module__]
    if token.parent is not None:
        return getattr, (token.parent, token[-1])
    return (getattr, (home, "Token")) if token is home.Token else session.own_reduction(token)


kind_for = by_base({"pygments.token._TokenType": InstanceKind(_token_reduce, copy=share)})
