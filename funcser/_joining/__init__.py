"""Join a payload with the classes that the reader has, so that it brings no second copy."""

from __future__ import annotations

from functools import cache
from importlib import import_module

from .._rebuild import identity as identities
from .._rebuild.arrival import Arrival
from .._types import Any
from .._wire import wire


@wire
def joined(owner: Arrival, value: Any) -> Any:
    """`value`, with the reader's own sentinels and functions in place of the payload's copies."""
    if not owner.has_met_known:
        return value
    return _joiner().join_early(owner, value)


@wire
def settle(owner: Arrival | None, root: Any, private: tuple[Any, ...], *markers: object) -> Any:
    """The last step. `private` has the id, run and dict of globals that only functions use."""
    owner = owner or Arrival((), 0)
    with identities.lock:
        owner.decide()
    if not (owner.has_met_known or private):
        return root
    return _joiner().join(owner, root, private, markers)


@cache
def _joiner() -> Any:
    """A process that loads each class once never needs it."""
    return import_module(f"{__name__}.joiner")
