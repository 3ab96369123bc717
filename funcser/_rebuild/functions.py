"""Rebuild functions: an empty shell first, so that what fills it may refer to it."""

from __future__ import annotations

import builtins
import sys
from collections.abc import Callable
from types import CellType, CodeType, FunctionType, ModuleType

from .._code.received import known, receive
from .._types import Any
from .._wire import wire

_BUILTINS = vars(builtins)


@wire
def function(record: bytes, namespace: dict[str, Any], *cells: Any) -> FunctionType:
    """Each of `cells` is a cell to share, `...` for an empty one, or the value for a new one."""
    received = known.get(record)
    body = received and received.code()
    if not (received and body):
        received, body = receive(record)
    if received.doubts:
        from .options import warn_at_load

        for doubt in received.doubts:
            warn_at_load(*doubt)
    if "__builtins__" not in namespace:
        namespace["__builtins__"] = _BUILTINS
    if received.cells is not None:
        cells = tuple(... if position is None else cells[position] for position in received.cells)
    if cells:
        closure = []
        for value in cells:
            if type(value) is not CellType:
                value = CellType() if value is ... else CellType(value)
            closure.append(value)
        made = FunctionType(body, namespace, None, None, tuple(closure))
    else:
        made = FunctionType(body, namespace)
    if received.qualname is not None:
        made.__qualname__ = received.qualname
    return made


@wire
def fill(target: Any, slots: dict[str, Any]) -> None:
    """A key is a global's name, "^" and a free variable's, or "." and an attribute's."""
    namespace = target.__globals__
    for key, value in slots.items():
        mark = key[0]
        if mark == "^":
            cell_of(target, key[1:]).cell_contents = value
        elif mark != ".":
            namespace[key] = value
        elif key in _SPECIAL:
            _SPECIAL[key](target, value)
        else:
            setattr(target, key[1:], value)


def _set_builtins(target: Any, values: dict[str, Any]) -> None:
    target.__builtins__.update(values)  # Its globals may have been given another dict since.


def _set_imports(target: Any, modules: dict[str, Any]) -> None:
    target.__globals__["__builtins__"]["__import__"].modules.update(modules)
    for name, module in modules.items():
        parent, _, child = name.rpartition(".")
        if isinstance(modules.get(parent), ModuleType):
            vars(modules[parent]).setdefault(child, module)  # As importing it would.


def _try_imports(target: Any, names: tuple[str, ...]) -> None:
    _import_if_there(target, tuple(name for name in names if name.partition(".")[0] in sys.modules))


def _import_if_there(target: Any, names: tuple[str, ...]) -> None:
    for name in names:
        try:
            __import__(name)
        except ImportError:
            continue


def _set_unresolved_annotations(target: Any, value: Any) -> None:
    from .annotations import set_unresolved

    set_unresolved(target, target.__globals__, *value)


_SPECIAL: dict[str, Callable[[Any, Any], object]] = {
    ".builtins": _set_builtins,
    ".imports": _set_imports,
    ".submodules": lambda target, modules: None,  # Loading them imported them.
    ".package": lambda target, steps: None,  # Loading them ran them.
    ".registered": lambda target, step: None,
    ".possible_imports": _import_if_there,
    ".possible_submodules": _try_imports,
    ".unresolved_annotations": _set_unresolved_annotations,
    # Before 3.12, __type_params__ is an entry of the dict that this would replace.
    ".attributes": lambda target, attributes: target.__dict__.update(attributes),
}


@wire
def code(record: bytes) -> CodeType:
    return receive(record)[1]


@wire
def cell() -> CellType:
    return CellType()


@wire
def fill_cell(target: CellType, boxed: tuple[Any]) -> None:
    target.cell_contents = boxed[0]


@wire
def cell_of(owner: FunctionType, name: str) -> CellType:
    free = owner.__code__.co_freevars
    if name in free:
        return owner.__closure__[free.index(name)]  # type: ignore[index]
    return CellType()  # The writer's compiler added this variable; ours has no use for it.
