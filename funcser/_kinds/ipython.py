"""IPython's shell, which is the reader's own."""

from __future__ import annotations

from .._rebuild.names import lookup
from .kind import Kind, Reduction, Session, by_base, share
from .steps import Step
from .storage import Role


def getter_reduce(session: Session) -> Reduction:
    """For `get_ipython`, which every magic calls. The function loads even where no shell runs."""
    session.imports.add("IPython")
    return lookup, ("IPython.core.getipython", "get_ipython")


_SHELL = Kind(
    lambda session, shell: (Step(*getter_reduce(session)), ()),
    copy=share,
    copies_first=True,
    role=Role.RESOURCE,
    parts=lambda shell: iter(()),
)
kind_for = by_base({"IPython.core.interactiveshell.InteractiveShell": _SHELL})
