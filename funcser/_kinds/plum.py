"""plum's functions. They are compiled, and cannot be made without running their constructor."""

from __future__ import annotations

from typing import Any

from .._python.classes import is_python_class
from .._rebuild.steps import last
from .kind import Kind, Reduction, Session, by_base
from .steps import Step
from .storage import Role


def _function_reduce(session: Session, function: Any) -> Reduction:
    if named := session.own_name(function):
        return named
    first, owner = function._f, function._owner_name
    cases = [*function._resolved, *function._pending]
    steps = [Step(Step(getattr, (function, "register")), case) for case in cases]
    # It would look its class up by name, among globals that may not have come along.
    if owner is not None and owner.rpartition(".")[2] in first.__globals__:
        steps.append(Step(setattr, (function, "_owner", function.owner)))
    return type(function), (first, owner, function._warn_redefinition), steps, None, None, last


# A build in pure Python, which may itself be shipped, is saved as any instance is.
_FUNCTION = Kind(_function_reduce, role=Role.ROUTINE, covers=lambda cls: not is_python_class(cls))
kind_for = by_base({"plum._function.Function": _FUNCTION})
