"""What differs between Windows and the other systems goes by its meaning."""

from __future__ import annotations

import os
import sys

from .._rebuild import names
from .._rebuild.stdlib import windows_path
from .._types import Any
from .kind import Reduction, Session
from .steps import Step


def path_reduce(session: Session, path: Any) -> Reduction:
    """The reader makes its own sort of path from the same parts."""
    text = path.as_posix()
    if path.drive:
        return windows_path, (text,)
    if "\\" in text or text[1:2] == ":":
        return NotImplemented  # The other sort would find other parts in it.
    return sys.modules["pathlib"].Path, (text,)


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
