"""What differs between Windows and the other systems goes by its meaning."""

from __future__ import annotations

import os
import sys

from .._rebuild import names
from .._types import Any
from .kind import Reduction
from .steps import Step


def path_reference(obj: object) -> Reduction | None:
    """`os.path` and its functions are the reader's own, whichever module that is there."""
    if obj is os.path:
        return names.module, ("os.path",)
    found = (name for name in vars(os.path)["__all__"] if getattr(os.path, name, None) is obj)
    name = next(found, None)
    return name and (names.lookup, ("os.path", name))


def as_imported(slots: dict[str, Any], imported: dict[str, tuple[str, str]]) -> None:
    """Have the reader import these globals as the module did, if they still have those values."""
    for key, (home, name) in imported.items():
        module = sys.modules.get(home)
        original = getattr(module, name, slots) if name else module
        if slots.get(key) is original:
            slots[key] = Step(names.lookup, (home, name)) if name else Step(names.module, (home,))
