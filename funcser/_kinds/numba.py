"""numba's compiled functions. Their own way of pickling leads back to the same object."""

from __future__ import annotations

from collections.abc import Iterator
from typing import Any

from .._rebuild.generated import numba_object
from .function_copies import copy_unless_importable
from .instances import InstanceKind
from .kind import Kind, Reduction, Session, by_base
from .storage import ATTRIBUTE, Edge, Role


def _numba_reduce(session: Session, compiled: Any) -> Reduction:
    if named := session.own_name(compiled):
        return named
    session.imports.add("numba")
    state = dict(compiled._reduce_states())
    if "uuid" in state:
        state["uuid"] = None  # numba would hand back an earlier load, with that one's captures.
    return numba_object, (compiled._reduce_class(), state)


def _numba_parts(compiled: Any) -> Iterator[Edge]:
    """Not the compiler's state, which leads to all that numba has ever met."""
    yield ATTRIBUTE, "__wrapped__", getattr(compiled, "__wrapped__", None)


_ANSWERS: dict[str, Any] = {"role": Role.OPAQUE, "parts": _numba_parts}
_DISPATCHER = Kind(_numba_reduce, copy=copy_unless_importable, copies_first=True, **_ANSWERS)
kind_for = by_base(
    {
        "numba.core.dispatcher.Dispatcher": _DISPATCHER,
        "numba.core.serialize.ReduceMixin": InstanceKind(_numba_reduce, **_ANSWERS),
    }
)
