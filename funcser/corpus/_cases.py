"""A case: a script that binds `value`, the object to save, and `PROBE`, which tries it out."""

from __future__ import annotations

import ast
import os
import re
from collections.abc import Iterable
from dataclasses import dataclass
from importlib.util import decode_source
from pathlib import Path
from typing import Any

HISTORIES = ("once", "twice", "in a row", "changed", "home")


@dataclass(frozen=True, repr=False)
class Case:
    """A whole program, as the bytes of a script.

    It binds `value`, and `PROBE`: statements that use the value as `v` and bind `result`. The
    original and a faithful copy give the same `repr(result)`. On a line of its own it may also
    bind `MIN_PYTHON = (3, 12)`, `NEEDS = ["numpy"]`, `DEEPCOPY = False` or `READS_SOURCE = True`.
    With `HISTORY`, one of `HISTORIES`, its reader does more than load it once.
    """

    name: str
    source: bytes

    @property
    def text(self) -> str:
        return decode_source(self.source)

    @property
    def min_python(self) -> tuple[int, int]:
        major, minor = self._setting("MIN_PYTHON", (3, 10))[:2]
        return major, minor

    @property
    def needs(self) -> tuple[str, ...]:
        """The modules, beyond the standard library, that it imports."""
        return tuple(self._setting("NEEDS", ()))

    @property
    def copyable(self) -> bool:
        """Whether a deep copy, which shares classes and script globals, should pass its probe."""
        return bool(self._setting("DEEPCOPY", True))

    @property
    def reads_source(self) -> bool:
        """Whether its probe looks at source text, and so means nothing where that is left out."""
        return bool(self._setting("READS_SOURCE", False))

    @property
    def history(self) -> str:
        """What a reader does: see "Histories" in docs/compatibility.md."""
        history = self._setting("HISTORY", "once")
        if history not in HISTORIES:
            raise ValueError(f"{self.name}: HISTORY must be one of {HISTORIES}, not {history!r}")
        return str(history)

    def __repr__(self) -> str:
        return f"<Case {self.name}\n{self.text}>"

    def _setting(self, name: str, default: Any) -> Any:
        # Not parsed as a whole: the script's syntax may be newer than this Python's.
        found = re.search(rf"^{name} = (.+)$", self.text, re.MULTILINE)
        try:
            return ast.literal_eval(found[1]) if found else default
        except (SyntaxError, ValueError):
            raise ValueError(f"{self.name}: {name} must be a literal on one line") from None


def read_cases(paths: Iterable[str | os.PathLike[str]]) -> list[Case]:
    found = []
    for path in map(Path, paths):
        for file in sorted(path.rglob("*.py")) if path.is_dir() else [path]:
            name = file.relative_to(path).with_suffix("").as_posix() if file != path else file.stem
            found.append(Case(name, file.read_bytes()))
    return found
