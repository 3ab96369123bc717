"""Tell what an expression in a function stands for, as far as is known without running it."""

from __future__ import annotations

import _ast
import sys
from collections import Counter
from types import BuiltinFunctionType, FunctionType, ModuleType

from .._python.annotations import LAZY, of_lazy_function
from .._python.library import attribute_name, class_name
from .._python.versions import LAZY_IMPORT
from .._types import Any
from .conditions import UNKNOWN
from .syntax import walk

_LITERALS = {_ast.JoinedStr: str, _ast.List: list, _ast.Dict: dict, _ast.Set: set}


class Value:
    """`name` is its row in the library's table; `classes` are where its attributes are found."""

    __slots__ = ("classes", "live", "name")

    def __init__(self, live: Any = UNKNOWN, name: str = "", classes: tuple[type, ...] = ()) -> None:
        kind = type(live)
        if kind is ModuleType:
            name = vars(live).get("__name__", "")
        elif issubclass(kind, type):
            name, classes = name or class_name(live), live.__mro__
        elif live is not UNKNOWN:
            if not name and kind in (FunctionType, BuiltinFunctionType):
                name = f"{live.__module__}.{live.__qualname__}"
            classes = kind.__mro__
        self.live, self.name, self.classes = live, name, classes

    def attribute(self, attribute: str) -> Value:
        if type(self.live) is ModuleType or not self.classes:
            name = self.name and f"{self.name}.{attribute}"
            space = vars(self.live) if type(self.live) is ModuleType else {}
            return Value(space.get(attribute, UNKNOWN), name)
        spaces: list[Any] = [vars(each) for each in self.classes]
        spaces.insert(0, spaces[0].get("_member_map_") or {})
        live = next((space[attribute] for space in spaces if attribute in space), UNKNOWN)
        is_constant = issubclass(type(self.live), type) and type(live) is self.live
        return Value(live if is_constant else UNKNOWN, attribute_name(self.classes, attribute))


_NOTHING = Value()


def outer_values(function: Any, names: tuple[str, ...]) -> dict[str, Any]:
    """Those of its cells, and of the globals in `names`."""
    space = function.__globals__
    found = {name: space[name] for name in names if name in space}
    for name, cell in zip(function.__code__.co_freevars, function.__closure__ or (), strict=True):
        try:
            found[name] = cell.cell_contents
        except ValueError:
            found[name] = UNKNOWN
    return found


def parameter_classes(function: Any) -> dict[str, type]:
    """What annotations say of the parameters, or else their defaults."""
    code = function.__code__
    names = reversed(code.co_varnames[: code.co_argcount])
    defaults = dict(zip(names, reversed(function.__defaults__ or ()), strict=False))
    defaults |= function.__kwdefaults__ or {}
    found = {name: type(value) for name, value in defaults.items() if value is not None}
    hints = of_lazy_function(function)[0] if LAZY else function.__annotations__
    for name, hint in hints.items():
        hint = function.__globals__.get(hint) if type(hint) is str else hint
        # What is annotated as a float is often an int, and the other way round.
        if issubclass(type(hint), type) and hint not in (int, float, object):
            found[name] = hint
    return found


class Values:
    """A variable is known if the function binds it in one place only."""

    def __init__(self, root: Any, function: Any, names: tuple[str, ...]) -> None:
        self._outer = outer_values(function, names) if function else {}
        self._parameters = parameter_classes(function) if function else {}
        self._counts: Counter[str] = Counter()
        self._bindings: dict[str, Any] = {}
        self._known: dict[Any, Value] = {}
        for node in walk(root):
            self._note(node)

    def _note(self, node: Any) -> None:
        kind = type(node)
        if kind is _ast.Name and type(node.ctx) is not _ast.Load:
            self._counts[node.id] += 1
        elif kind is _ast.arg:
            self._counts[node.arg] += 1
        elif kind is _ast.Assign and type(node.targets[0]) is _ast.Name:
            self._bindings[node.targets[0].id] = node.value
        elif kind in (_ast.Import, _ast.ImportFrom):
            for alias, name in zip(node.names, imported_by(node), strict=True):
                is_dotted = kind is _ast.Import and not alias.asname
                bound = alias.asname or alias.name.partition(".")[0]
                dotted = bound if is_dotted else name
                self._counts[bound] += self._bindings.get(bound) != dotted
                self._bindings[bound] = dotted
        elif kind is not _ast.alias and type(getattr(node, "name", None)) is str:
            self._counts[node.name] += 1
            if kind is _ast.ExceptHandler:
                self._bindings[node.name] = node

    def of(self, node: Any) -> Value:
        if node not in self._known:
            self._known[node] = _NOTHING  # A variable may be made from itself.
            try:
                self._known[node] = self._work_out(node)
            except RecursionError:  # A very long chain of calls.
                return _NOTHING
        return self._known[node]

    def _work_out(self, node: Any) -> Value:
        kind = type(node)
        if kind is _ast.Name:
            return self.variable(node.id)
        if kind is _ast.Attribute:
            return self.of(node.value).attribute(node.attr)
        if kind is _ast.Constant:
            return Value(node.value)
        if kind in _LITERALS:
            return Value(classes=_LITERALS[kind].__mro__)
        if kind is _ast.BinOp and type(node.op) is _ast.Div:
            classes = self.of(node.left).classes
            return (
                Value(classes=classes) if any("Path" in c.__name__ for c in classes) else _NOTHING
            )
        if kind in (_ast.Call, _ast.ExceptHandler):
            made = self.of(node.func if kind is _ast.Call else node.type).live
            if made is super:
                return Value(classes=self.variable("__class__").classes[1:])
            if issubclass(type(made), type) and made is not type:
                return Value(classes=made.__mro__)
        return _NOTHING

    def variable(self, name: str) -> Value:
        if self._counts[name] > 1:
            return _NOTHING
        if self._counts[name]:
            binding = self._bindings.get(name)
            if type(binding) is str:
                return _imported(binding)
            cls = self._parameters.get(name)
            return self.of(binding) if binding else Value(classes=cls.__mro__ if cls else ())
        if name not in self._outer:
            return Value(vars(sys.modules["builtins"]).get(name, UNKNOWN), f"builtins.{name}")
        live = self._outer[name]
        return Value(live.resolve() if issubclass(type(live), LAZY_IMPORT) else live)


def imported_by(statement: Any) -> list[str]:
    """The dotted name of each thing that an import statement asks for."""
    home = getattr(statement, "module", None)
    prefix = "." if getattr(statement, "level", 0) else f"{home}." if home else ""
    return [prefix + alias.name for alias in statement.names]


def _imported(dotted: str) -> Value:
    """Nothing is imported for this. A name is enough for the table."""
    top, *rest = dotted.split(".")
    value = Value(sys.modules.get(top, UNKNOWN), top)
    for part in rest:
        value = value.attribute(part)
    return value
