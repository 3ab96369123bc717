"""A function's variables: its cells, its defaults, and the globals that go along with it."""

from __future__ import annotations

from collections.abc import Iterator
from types import CellType, FunctionType

from .._code.records import CodeInfo, describe_code
from .._python.annotations import LAZY, of_lazy_function
from .._python.versions import HAS
from .._types import Any
from .lookup import families
from .storage import Edge

# What a new function takes over as it is from the one that it stands for.
FUNCTION_LABELS = ["__name__", "__qualname__", "__module__", "__doc__"]
FUNCTION_LABELS += ["__type_params__"] if HAS["type parameters"] else []
_SHORTEST_PREFIX = 3


class Variables:
    """Each by name. `closure` has the values of those `cells` that are not empty."""

    __slots__ = ("cells", "closure", "defaults", "globals")

    def __init__(self, function: FunctionType) -> None:
        code = function.__code__
        self.cells, self.closure = cells_of(function), closure_of(function)
        self.globals = globals_of(function, describe_code(code, function))
        self.defaults = defaults_of(function)

    def edges(self) -> Iterator[Edge]:
        for scope, values in (
            ("closure", self.closure),
            ("global", self.own_globals()),
            ("default", self.defaults),
        ):
            yield from ((f" -> {scope} {{!r}}", *each) for each in values.items())

    def own_globals(self) -> dict[str, Any]:
        """Without those that the interpreter sets, such as `__name__`."""
        return {name: value for name, value in self.globals.items() if name[:2] != "__"}


def cells_of(function: FunctionType) -> dict[str, CellType]:
    return dict(zip(function.__code__.co_freevars, function.__closure__ or (), strict=True))


def defaults_of(function: FunctionType) -> dict[str, Any]:
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    positional = list(zip(names, reversed(function.__defaults__ or ()), strict=False))
    return dict(reversed(positional)) | (function.__kwdefaults__ or {})


def closure_of(function: FunctionType) -> dict[str, Any]:
    cells = zip(function.__code__.co_freevars, function.__closure__ or (), strict=True)
    return {name: value for name, cell in cells for value in cell_values(cell)}


def cell_values(cell: CellType) -> list[Any]:
    """Its one value, or none."""
    try:
        return [cell.cell_contents]
    except ValueError:
        return []


def globals_of(function: FunctionType, info: CodeInfo) -> dict[str, Any]:
    space, found = function.__globals__, {}
    for name in info.globals:
        if name in space:
            found[name] = space[name]
    if info.reaches_globals:
        add_mentioned_names(function, info, found)
    if info.quotes:
        found.update(families.quoted.quoted_globals(function, info))
    return found


def add_mentioned_names(function: Any, info: CodeInfo, slots: dict[str, Any]) -> None:
    """Guess what `eval` or `globals()[...]` will ask for, from the strings at hand."""
    space = function.__globals__
    held = [*slots.values(), *(function.__defaults__ or ())]
    strings = [*info.strings, *(value for value in held if type(value) is str)]
    words = [word for text in strings for word in identifiers(text)]
    prefixes = tuple(word for word in words if word[-1] == "_" and len(word) >= _SHORTEST_PREFIX)
    for name in words:
        if name in space and name != "__builtins__":
            slots[name] = space[name]
    for name, value in list(space.items()) if prefixes else ():
        if type(name) is str and name.startswith(prefixes) and callable(value):
            slots[name] = value


def identifiers(text: str) -> list[str]:
    spaced = "".join(c if c.isalnum() or c in "_." else " " for c in text)
    return [head for word in spaced.split() if (head := word.partition(".")[0])]


def annotations_of(function: FunctionType) -> tuple[dict[str, Any], dict[str, str] | None]:
    """Their values, and the text of them all if some have no value."""
    return of_lazy_function(function) if LAZY else (function.__annotations__, None)
