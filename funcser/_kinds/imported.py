"""What importing a module does to its globals, as far as its code shows.

The reader imports the module too, and so gets this much. Any more was done to it afterwards.
"""

from __future__ import annotations

import sys
from collections.abc import Callable
from types import CodeType

from .._code import names, uses
from .._policy.by_value import is_compiled
from .._policy.locating import namespace_of
from .._python.frames import Tolerate
from .._types import Any

_NO_CODE = compile("", "<nothing>", "exec")


class _WorkedOut:
    """`cached_property` without the lock that it has before 3.12, which a fork could leave held."""

    def __init__(self, method: Callable[[Any], Any]) -> None:
        self._method = method

    def __get__(self, obj: Any, owner: type) -> Any:
        value = vars(obj)[self._method.__name__] = self._method(obj)
        return value


TYPE_CHECKING = False
if TYPE_CHECKING:
    from functools import cached_property

    worked_out = cached_property
else:
    worked_out = _WorkedOut


class Imported:
    def __init__(self, space: dict[str, Any]) -> None:
        self.space, self.spec = space, space.get("__spec__")
        self.top: CodeType = _NO_CODE
        with Tolerate():  # Not every loader gives code.
            self.top = space["__spec__"].loader.get_code(space["__spec__"].name) or _NO_CODE
        self.codes = names.nested_codes(self.top)

    @worked_out
    def made(self) -> frozenset[str]:
        """The globals to which every import gives an object of its own making."""
        return frozenset(self.space) if is_compiled(self.space) else names.made_at_import(self.top)

    @worked_out
    def strings(self) -> tuple[str, ...]:
        return names.strings_in(self.codes)

    @worked_out
    def words(self) -> frozenset[str]:
        return frozenset((*self.strings, *(name for code in self.codes for name in code.co_names)))

    @worked_out
    def read(self) -> frozenset[str]:
        """The globals that its functions read."""
        return frozenset(names.globals_read(self.codes[1:]))

    @worked_out
    def changed(self) -> frozenset[str]:
        """The globals that its functions set, or whose contents they change."""
        paths = [path for code in self.codes[1:] for path, _ in uses.changes(code)]
        return frozenset((*names.globals_written(self.codes[1:]), *(path[0] for path in paths)))

    @worked_out
    def given(self) -> frozenset[str]:
        """Those that a function sets to what its caller says, unless the import calls it too."""
        called = {use.path[0] for use in uses.uses_in(self.top)}
        setters = [code for code in self.codes[1:] if code.co_name not in called]
        return frozenset(name for code in setters for name in uses.set_from_arguments(code))

    @worked_out
    def taken(self) -> frozenset[str]:
        """The globals that it only takes from elsewhere, by an import or under another name."""
        steps = uses.steps_of(self.top)
        return frozenset(
            step.argval
            for before, step in zip(steps, steps[1:], strict=False)
            if step.opname == "STORE_NAME"
            and before.opname in ("IMPORT_FROM", "LOAD_NAME", "LOAD_ATTR")
        )

    @worked_out
    def literals(self) -> dict[str, Any]:
        """The globals, and the constants of its classes as "Class.name", that start as literals."""
        found: dict[str, Any] = {}
        with Tolerate():
            found = literals_in(
                self.space["__spec__"].loader.get_source(self.space["__spec__"].name)
            )
        steps = uses.steps_of(self.top)
        stored = [step.argval for step in steps if step.opname in ("STORE_NAME", "STORE_GLOBAL")]
        changed = {path[0] for path, _ in uses.changes(self.top)}
        if any("." in name for name in found):
            steps = [step for code in self.codes for step in uses.steps_of(code)]
            changed.update(step.argval for step in steps if step.opname == "STORE_ATTR")
        return {
            name: value
            for name, value in found.items()
            if name.rpartition(".")[2] not in changed
            and (type(value).__hash__ is not None if "." in name else stored.count(name) == 1)
        }

    def has_together(self, *words: str) -> bool:
        """Whether one piece of its code has all these names."""
        return any(all(word in code.co_names for word in words) for code in self.codes)

    def may_bind(self, name: str) -> bool:
        """False if nothing in its code could have made a global of this name."""
        is_open = not {"*", "globals", "vars", "locals", "setattr", "exec"}.isdisjoint(self.words)
        return self.top is _NO_CODE or is_open or name in self.words


def literals_in(source: str) -> dict[str, Any]:
    """The values that a module and its classes assign, where those depend on nothing else."""
    import ast

    makers = {each.__name__: each for each in (dict, float, frozenset, int, list, set, tuple)}
    plain = (ast.Constant, ast.Dict, ast.List, ast.Set, ast.Tuple, ast.BinOp, ast.UnaryOp, ast.Call)
    allowed = (*plain, ast.Name, ast.keyword, ast.operator, ast.unaryop, ast.expr_context)
    pending: list[tuple[Any, Any]] = []
    lines = ast.parse(source).body
    for cls in [each for each in lines if isinstance(each, ast.ClassDef)]:
        for node in (node for line in cls.body for node in ast.iter_child_nodes(line)):
            if isinstance(node, ast.Name) and isinstance(node.ctx, ast.Store):
                node.id = f"{cls.name}.{node.id}"
        lines += cls.body
    for line in lines:
        if isinstance(line, ast.Assign | ast.AnnAssign) and line.value is not None:
            pending.append(
                (line.targets[0] if isinstance(line, ast.Assign) else line.target, line.value)
            )
    found = {}
    for target, value in pending:
        if type(target) is type(value) is ast.Tuple and len(target.elts) == len(value.elts):
            pending += zip(target.elts, value.elts, strict=True)
        elif type(target) is ast.Name and all(
            isinstance(each, allowed) for each in ast.walk(value)
        ):
            with Tolerate():  # It names something else.
                code = compile(ast.Expression(value), "<literal>", "eval")
                found[target.id] = eval(code, {"__builtins__": makers})
    return found


_known: dict[str, Imported] = {}


def imported(home: str) -> Imported:
    space, known = namespace_of(sys.modules.get(home)), _known.get(home)
    if known is None or known.space is not space or known.spec is not space.get("__spec__"):
        known = _known[home] = Imported(space)
    return known


def holder_of(value: object, name: str, places: list[str]) -> tuple[str, str] | None:
    """The module that made `value`, and its name there. Only `places` may have it as another."""
    for home, module in sys.modules.copy().items():
        space = namespace_of(module)
        if home in places:
            found = [key for key, each in space.copy().items() if each is value]
        else:
            found = [name] if space.get(name) is value else []
        for key in found:
            facts = imported(home)
            if (
                key[:2] != "__"
                and key not in facts.taken
                and (key in facts.words or is_compiled(space))
            ):
                return home, key
    return None
