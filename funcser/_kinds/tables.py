"""pandas, and the other libraries whose objects are filled whole by a restore.

Frames that behave as copies share memory until one is written to. The record of who must copy
first is not pickled, so if they came back sharing, a write to one would change the others.
"""

from __future__ import annotations

import copy
import reprlib
from typing import Any

from .._python.frames import Tolerate
from .arrays import array_kind
from .instances import InstanceKind
from .kind import Describer, Kind, Reduction, Session
from .lookup import families, family_name
from .shapes import Shape
from .sharing import sharing_of
from .storage import Role, all_atoms

_HOLDERS = ("Block", "BaseBlockManager", "Index", "ExtensionArray")
_DEEPEST = 6


def _holder_reduce(session: Session, obj: Any) -> Reduction:
    return _set_apart(session.own_reduction(obj), sharing_of(session).apart, _DEEPEST)


def _set_apart(value: Any, apart: dict[int, Any], depth: int) -> Any:
    """The same, with a new object over each array's memory: two frames may hold the very same."""
    cls = type(value)
    if array_kind(value) and cls.__module__.startswith("numpy"):
        view = value.view()
        return apart.setdefault(id(view), view)
    if cls is dict and depth:
        return {key: _set_apart(part, apart, depth - 1) for key, part in value.items()}
    if (cls is tuple or cls is list) and depth and not all_atoms(value):
        return cls(_set_apart(part, apart, depth - 1) for part in value)
    is_column = any(base.__name__ == "ExtensionArray" for base in cls.__mro__)
    return copy.copy(value) if is_column else value


def _contrast(a: Any, b: Any) -> str:
    if not (type(a) is type(b) and type(a).__module__.startswith("pandas")):
        return ""
    with Tolerate():  # Not every object of pandas has axes, and not every item compares.
        for name, ours, theirs in zip(("index", "columns"), a.axes, b.axes, strict=False):
            if not ours.equals(theirs):
                return f"{name} {reprlib.repr(list(ours))} != {reprlib.repr(list(theirs))}"
        cells = a.compare(b, result_names=("a", "b"))
        return "" if cells.empty else f"these rows differ\n{cells.to_string(max_rows=10)}"
    return ""


def _shape(describer: Describer, obj: Any) -> Shape:
    return families.pandas_shapes.shape_of(describer, obj)  # type: ignore[no-any-return]


_WHOLE = InstanceKind(is_filled_whole=True, contrast=_contrast)
_HOLDER = InstanceKind(_holder_reduce, is_filled_whole=True, shape=_shape)
# An index never changes, and others may be using the live one.
_INDEX = InstanceKind(_holder_reduce, role=Role.OPAQUE, parts=lambda index: iter(()), shape=_shape)


def kind_for(cls: type) -> Kind | None:
    names = {base.__name__ for base in cls.__mro__ if base.__module__.startswith("pandas")}
    if not names.isdisjoint(_HOLDERS):
        return _INDEX if "Index" in names else _HOLDER
    return _WHOLE if family_name(cls.__module__) == "tables" else None
