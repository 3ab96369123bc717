"""What `explain` finds."""

from __future__ import annotations

import typing  # noqa: F401 (dataclasses would use it while another thread is still importing it)
from dataclasses import dataclass, field

from .._errors import FidelityWarning, SerializeError
from .._python.versions import MINORS


@dataclass(frozen=True)
class Entry:
    """How one function, class, module or registered object would be saved.

    strategy: the one that accepts it, or None if none does.
    refusals: why each strategy before that one refused.
    portable: whether another version of Python can load it.
    recovered: whether its source was recovered from bytecode, and is not the original text.
    minimum_python: the oldest Python that has the syntax and the standard library that it needs.
        None without source, unless it is a name that some Python lacks.
    note: why it is not portable.
    needs: what it uses that only some Pythons have.
    """

    path: str
    name: str
    strategy: str | None
    refusals: dict[str, str]
    portable: bool
    recovered: bool = False
    minimum_python: tuple[int, int] | None = None
    note: str = ""
    needs: tuple[str, ...] = ()


@dataclass(frozen=True)
class Capture:
    """A value that the object holds, and about how many bytes it adds."""

    path: str
    name: str
    size: int


@dataclass(eq=False)
class Branch:
    """An entry or a problem in the tree. `step` leads to it from the branch above."""

    step: str
    name: str
    entry: Entry | None = None
    problem: SerializeError | None = None
    children: list[Branch] = field(default_factory=list)
    needs_attention: bool = False


@dataclass(frozen=True, repr=False, eq=False)
class Report:
    """Prints as a tree, and shows as HTML in a notebook.

    problems: an error for each thing that cannot be saved; `serialize` raises the first.
    entries: one for each function, class and module.
    imports: the modules that a reader needs.
    captures: the heaviest values, heaviest first.
    size: about how many bytes the object takes.
    warnings: each `FidelityWarning` that the save would give, once it has no problems.
    """

    __module__ = "funcser"

    problems: tuple[SerializeError, ...]
    entries: tuple[Entry, ...]
    imports: tuple[str, ...]
    captures: tuple[Capture, ...]
    size: int
    _tree: Branch
    warnings: tuple[FidelityWarning, ...] = ()
    # The minor versions of the Pythons that could run it.
    _minors: frozenset[int] = frozenset(MINORS)

    @property
    def ok(self) -> bool:
        """Whether the object can be saved."""
        return not self.problems

    @property
    def portable(self) -> bool:
        """Whether it can be saved so that another version of Python can load it."""
        return self.ok and all(entry.portable for entry in self.entries)

    def __repr__(self) -> str:
        from .text import render

        return render(self)

    def _repr_html_(self) -> str:
        from .page import render

        return render(self)
