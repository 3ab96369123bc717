"""Find what a module chose by Python's version when it ran. A reader does not choose again."""

from __future__ import annotations

import ast
import sys
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from importlib.util import resolve_name
from types import CodeType, ModuleType
from typing import Any

from .._python.changes import Doubt
from .._python.library import lacking_path
from .._python.versions import MINOR, MINORS
from . import files
from .conditions import UNKNOWN, as_on, on_each
from .names import globals_read, nested_codes
from .syntax import children, start_line
from .texts import texts_for

_FUNCTIONS = (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda)
_LEAVES = (ast.Name, ast.Constant)
_REMEDY = (
    "Test the version inside the function, or import that module on the reader "
    "rather than save it by value."
)


@dataclass(frozen=True)
class _Choice:
    """A name that was bound by a test. `minors` are the Pythons that would bind it otherwise."""

    path: str
    where: str
    minors: frozenset[int]
    # For a name such as PY312, what it would be on each Python.
    values: dict[int, Any] = field(default_factory=dict)

    def doubt(self, minors: frozenset[int]) -> Doubt:
        cause = (
            f"it was chosen for Python 3.{MINOR}, by the version test at {self.where}, "
            "which the reader would answer differently."
        )
        return tuple(sorted(minors)), self.path, cause, _REMEDY


Scope = dict[str, _Choice]


class Choices:
    """Those of one module. `known` keeps the work for the next function."""

    def __init__(self, statements: list[Any], known: dict[Any, Any], space: dict[str, Any]) -> None:
        self._space = space
        self._module = str(space.get("__name__"))
        is_new = "globals" not in known
        self.globals: Scope = known.setdefault("globals", {})
        # By first line: a function, the scopes around it, and the test that it was defined under.
        self._functions: dict[int, tuple[Any, list[Scope], _Choice | None]]
        self._functions = known.setdefault("functions", {})
        if is_new:
            for statement in statements:
                with suppress(RecursionError):  # Generated code can be deeper than a visit.
                    self._visit(statement, [self.globals], None)

    def doubts_about(self, code: CodeType) -> list[Doubt]:
        node, scopes, chosen = self._functions.get(
            code.co_firstlineno, (None, [self.globals], None)
        )
        codes = nested_codes(code)
        words = {*code.co_freevars, *(word for each in codes for word in each.co_names)}
        used = {name: self.globals[name] for name in globals_read(codes) if name in self.globals}
        used |= {
            name: each for scope in scopes[1:] for name, each in scope.items() if name in words
        }
        found = [chosen.doubt(chosen.minors)] if chosen else []
        for name, choice in sorted(used.items()):
            if minors := choice.minors or self._compared(node, name, scopes):
                found.append(choice.doubt(minors))
        return list(dict.fromkeys(found))

    def _compared(self, function: Any, name: str, scopes: list[Scope]) -> frozenset[int]:
        """A copy of the version may be only for show. It counts where it is compared."""
        tests = [node for node in ast.walk(function or ast.Pass()) if type(node) is ast.Compare]
        tests = [t for t in tests if any(getattr(n, "id", None) == name for n in ast.walk(t))]
        return frozenset().union(*(self._dissent(test, scopes) for test in tests))

    def _visit(self, node: Any, scopes: list[Scope], under: _Choice | None) -> None:
        """`under` is the version test that `node` is subject to."""
        if isinstance(node, (ast.If, ast.IfExp, ast.Match)):
            under = self._tested(node, scopes, under)
        elif isinstance(node, ast.Try) and (minors := _importing_otherwise(node)):
            under = _Choice(
                "", self._where(node), minors | (under.minors if under else frozenset())
            )
        elif isinstance(node, (ast.Assign, ast.AnnAssign)) and node.value:
            self._assign(node, scopes, under)
        elif isinstance(node, ast.ImportFrom):
            self._import(node, scopes[-1], under)
        elif isinstance(node, (*_FUNCTIONS, ast.ClassDef)):
            if under and hasattr(node, "name") and not under.path:
                under = scopes[-1][node.name] = self._named(node.name, under)
            if not isinstance(node, ast.ClassDef):
                chosen = under and (under if under.path else self._named("<lambda>", under))
                self._functions.setdefault(start_line(node), (node, scopes, chosen))
            scopes = [*scopes, {}]
        for child in children(node):
            if child._fields and type(child) not in _LEAVES:
                self._visit(child, scopes, under)

    def _tested(self, node: Any, scopes: list[Scope], under: _Choice | None) -> _Choice | None:
        test = node.subject if isinstance(node, ast.Match) else node.test
        minors = self._dissent(test, scopes)
        if not minors:
            return under
        return _Choice("", self._where(node), minors | (under.minors if under else frozenset()))

    def _assign(self, node: Any, scopes: list[Scope], under: _Choice | None) -> None:
        values = self._values(node.value, scopes)
        if isinstance(node.value, ast.IfExp):
            under = self._tested(node.value, scopes, under)
        elif not under and any(value != values[MINOR] for value in values.values()):
            is_flag = type(values[MINOR]) is bool or values[MINOR] is UNKNOWN
            minors = self._dissent(node.value, scopes) if is_flag else frozenset()
            under = _Choice("", self._where(node), minors, values)
        for name in _bound_by(node) if under and not under.path else ():
            scopes[-1][name] = self._named(name, under)  # type: ignore[arg-type]

    def _import(self, node: ast.ImportFrom, scope: Scope, under: _Choice | None) -> None:
        try:
            home = resolve_name(
                "." * node.level + (node.module or ""), self._space.get("__package__")
            )
        except ImportError:
            return
        is_own = home.partition(".")[0] == self._module.partition(".")[0]
        for alias in node.names:
            name = alias.asname or alias.name
            # Another library's name is found by the reader, or fails there in plain sight.
            if under and is_own and not under.path:
                scope[name] = self._named(name, under)
            elif files.may_be_flag(self._space.get(name)) and (
                choice := _globals_of(sys.modules.get(home)).get(alias.name)
            ):
                scope[name] = choice

    def _dissent(self, test: Any, scopes: list[Scope]) -> frozenset[int]:
        """The Pythons on which `test` would not give what it gave here."""
        values = self._values(test, scopes)
        return frozenset(minor for minor in MINORS if values[minor] != values[MINOR])

    def _values(self, node: Any, scopes: list[Scope]) -> dict[int, Any]:
        found = on_each(MINORS, node, lambda name, minor: self._value(name, scopes, minor))
        return {k: v if isinstance(v, (int, str, tuple)) else UNKNOWN for k, v in found.items()}

    def _value(self, name: str, scopes: list[Scope], minor: int) -> Any:
        for scope in reversed(scopes):
            if name in scope:
                return scope[name].values.get(minor, UNKNOWN)
        live = self._space.get(name, sys if name == "sys" else None)
        value = as_on(minor, live)
        if value is not UNKNOWN:
            return value
        return _Flags(live, minor) if type(live) is ModuleType else None

    def _named(self, name: str, test: _Choice) -> _Choice:
        return _Choice(f"{self._module}.{name}", test.where, test.minors, test.values)

    def _where(self, node: Any) -> str:
        return f"line {node.lineno} of {self._module}"


class _Flags:
    """Stands for a module in a test such as `compat.PY312`."""

    def __init__(self, module: ModuleType, minor: int) -> None:
        self._module, self._minor = module, minor

    def __getattr__(self, name: str) -> Any:
        is_flag = files.may_be_flag(vars(self._module).get(name))
        choice = _globals_of(self._module).get(name) if is_flag else None
        return choice.values.get(self._minor, UNKNOWN) if choice else UNKNOWN


def _globals_of(module: object) -> Scope:
    space = getattr(module, "__dict__", {})
    anywhere = compile("", str(space.get("__file__")), "exec")
    text = next(texts_for(anywhere, space), None)
    choices = text and files.choices_in(text, space)
    return choices.globals if choices else {}


def _importing_otherwise(attempt: ast.Try) -> frozenset[int]:
    """The Pythons on which its imports from the standard library would not fare as here."""
    names: list[str] = []
    for node in attempt.body if attempt.handlers else ():
        if isinstance(node, ast.Import):
            names += [alias.name for alias in node.names]
        elif isinstance(node, ast.ImportFrom) and not node.level:
            names += [f"{node.module}.{alias.name}" for alias in node.names]
    failing = frozenset[int]().union(*map(lacking_path, names))
    return frozenset(MINORS) - failing if MINOR in failing else failing


def _bound_by(assignment: Any) -> Iterator[str]:
    for target in getattr(assignment, "targets", None) or [assignment.target]:
        for node in ast.walk(target):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                yield node.id
