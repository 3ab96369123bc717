"""Whether a class's methods share variables with functions that were saved before it.

A reader that has the class already keeps it, with the globals and cells of its first load.
A new task that shares a variable with those methods would then have a different one.
"""

from __future__ import annotations

from collections.abc import Iterable
from types import FunctionType, ModuleType

from .._code.records import CodeInfo, describe_code
from .._kinds.storage import ATOMS
from .._kinds.variables import cell_values
from .._python.classes import functions_in
from .._types import Any

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .session import Session

    Scoped = tuple[CodeInfo, dict[str, Any]]
    # The id of a globals dict, and a name in it.
    Variable = tuple[int, str]


class _Earlier:
    """What the functions that were saved before the first class use."""

    variables: dict[Variable, bool] | None = None
    classes: list[type]
    cells: set[int]
    is_shared = False


def shares_state(session: Session, cls: type) -> bool:
    """Once one class does, the later ones follow, so that they stay in step with it."""
    earlier: _Earlier = session.memory[_Earlier]
    if earlier.variables is None:
        outsiders = [(info, sent[0]) for info, sent in session.sent.items()]
        # A bound method is a task like any function, and starts from what its sender has.
        bound = session.bound_methods.values()
        earlier.variables, earlier.classes = _reach([*outsiders, *map(_scoped, bound)])
        cells = [id(cell) for method in bound for cell in method.__closure__ or ()]
        earlier.cells = {*session.owners, *cells}
    if not earlier.is_shared and (earlier.variables or earlier.cells):
        methods = [method for each in (cls, *earlier.classes) for method in _methods(each)]
        earlier.classes = []
        earlier.is_shared = _share_cells(methods, earlier.cells) or _share_globals(
            methods, earlier.variables
        )
    return earlier.is_shared


def _share_cells(methods: list[FunctionType], cells: set[int]) -> bool:
    shared = [cell for method in methods for cell in method.__closure__ or () if id(cell) in cells]
    return not all(any(map(_is_definition, cell_values(cell))) for cell in shared)


def _share_globals(methods: list[FunctionType], theirs: dict[Variable, bool]) -> bool:
    ours = _reach(map(_scoped, methods))[0] if theirs else {}
    return any(key in theirs and (may_change or theirs[key]) for key, may_change in ours.items())


def _reach(functions: Iterable[Scoped]) -> tuple[dict[Variable, bool], list[type]]:
    """The variables that they and their helpers use (True unless constant), and their classes."""
    variables: dict[Variable, bool] = {}
    pending, classes = list(functions), []
    seen = {id(info) for info, _ in pending}
    for info, space in pending:
        variables.update({(id(space), name): True for name in info.written})
        for name in info.globals:
            value = space.get(name, type)
            if not _is_definition(value):
                variables.setdefault((id(space), name), id(type(value)) not in ATOMS)
            elif type(value) is FunctionType and value.__globals__ is space:
                if id((helper := _scoped(value))[0]) not in seen:
                    seen.add(id(helper[0]))
                    pending.append(helper)
            elif issubclass(type(value), type) and value.__module__ == space.get("__name__"):
                classes.append(value)
    return variables, classes


def _scoped(function: FunctionType) -> Scoped:
    return describe_code(function.__code__, function), function.__globals__


def _methods(cls: type) -> list[FunctionType]:
    own = [base for base in cls.__mro__ if base.__module__ == cls.__module__]
    values = [value for base in own for value in list(vars(base).values())]
    return [function for value in values for function in functions_in(value).values()]


def _is_definition(value: object) -> bool:
    return issubclass(type(value), (type, FunctionType, ModuleType, type(len)))
