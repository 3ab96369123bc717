"""What the root holds strongly. Weak references and array views need to know it in advance."""

from __future__ import annotations

import sys
from types import FrameType, FunctionType, ModuleType
from typing import Any

from .._python.hidden import referents
from .engine import ATOMS, Copier
from .functions import is_shared_function
from .modules import is_live, is_shared_module


def reached(copier: Copier) -> dict[int, Any]:
    """The objects by id. Surveyed once in a copy, and only on demand."""
    seen = copier.table("reached")
    if seen:
        return seen
    array: Any = getattr(sys.modules.get("numpy"), "ndarray", ())
    level: list[Any] = [copier.root]
    while level:
        followed, hidden = [], []
        for obj in level:
            kind = type(obj)
            if kind in ATOMS or id(obj) in seen:
                continue
            seen[id(obj)] = obj
            if kind is list or kind is tuple or not _is_boundary(copier, obj):
                followed.append(obj)
                if issubclass(kind, array) and obj.dtype.hasobject:
                    hidden.append(array.tolist(obj))
        level = referents(*followed) + hidden
    return seen


def _is_boundary(copier: Copier, obj: Any) -> bool:
    kind = type(obj)
    if kind is dict:
        is_globals = "__builtins__" in obj or "__spec__" in obj
        return is_globals and obj is not copier.root and is_live(copier, obj)
    if kind is FunctionType:
        return is_shared_function(copier, obj)
    if issubclass(kind, ModuleType):
        return is_shared_module(copier, obj)
    is_shared = copier.memo.get(id(obj)) is obj or issubclass(kind, copier.options.types)
    return is_shared or kind is FrameType or issubclass(kind, type)


def is_held(copier: Copier, obj: object) -> bool:
    """Whether the copy is going to hold a copy of `obj`, or `obj` itself."""
    return id(obj) in copier.memo or id(obj) in reached(copier)
