"""A generator's code with its tree: the original, or a variant that was compiled to resume it."""

from __future__ import annotations

import ast
from _weakref import ref
from functools import cached_property
from inspect import CO_ASYNC_GENERATOR, CO_COROUTINE, CO_ITERABLE_COROUTINE
from types import CodeType, FunctionType
from typing import Any, NamedTuple

from ..capture import pytest_rewrite
from ..evidence import imported_names
from ..records import describe_code
from ..scaffold import compile_node
from ..source import DEF, Source
from ..syntax import children, walk
from ..templates import BLOCKS, COMPREHENSIONS, expression, template
from .scopes import FUNCTIONS, GIVEN, Scope, Unsupported, changed, clone, own_children, tree_of
from .sites import Sites, sites_of
from .variants import PLACEHOLDER, Rewriter, box_call

# The point of a generator that has not started.
START = "start"
# Async generators only: `aclose()` was under way, so the variant has to be driven by another.
CLOSING = "closing"
_INLINED = (*COMPREHENSIONS, ast.comprehension)


class Outline(NamedTuple):
    """All that a variant's code depends on."""

    point: str
    held: tuple[str, ...]
    taken: tuple[str, ...]  # the variables that have a value, and no cell
    cells: tuple[str, ...]  # its own and those of the scopes around it


class Program:
    """What is known of one generator function's code. It holds no reference to that code."""

    def __init__(self, code: CodeType, function: FunctionType | None) -> None:
        info = describe_code(code, function)
        source = info.source(code, function)
        if isinstance(source, str):
            raise Unsupported(f"it is resumed from its source, and {source}")
        # Which names count as imported decides some instructions, and a record does not say.
        self.source = (
            source if source.imported else source.replace(imported=imported_names(code)[0])
        )
        self._flags, self._filename, self._order = code.co_flags, code.co_filename, code.co_varnames
        self._inner_code = {each: each for each in code.co_consts if type(each) is CodeType}
        self._is_rewritten = info.is_rewritten
        self._sites: Sites | None = None
        self._variants: dict[tuple[Scope, Outline], Variant] = {}
        key = id(code)
        self._watch = ref(code, lambda _, forget=_programs.pop: forget(key, None))  # type: ignore[misc]

    def sites(self, code: CodeType, namespace: dict[str, Any]) -> Sites:
        if self._sites is None:
            rewrite = pytest_rewrite(self.source, namespace) if self._is_rewritten else None
            self._sites = sites_of(code, tree_of(self.source), self.source, rewrite)
        return self._sites

    @cached_property
    def scope(self) -> Scope:
        """The tree, made ready to run without its parameters, and with any variable in a cell."""
        root = tree_of(self.source)
        scope = Scope(root, self.source.class_name)
        has_first = isinstance(root, FUNCTIONS) and (root.args.posonlyargs or root.args.args)
        if has_first and "__class__" in self.source.free:
            _spell_out_super([*scope.body], scope.parameters[0])
        for node in scope.nodes:
            if type(node) is ast.AnnAssign:
                node.simple = 0
        return Scope(root, self.source.class_name)

    def variant(self, scope: Scope, outline: Outline) -> Variant:
        if (scope, outline) not in self._variants:
            source = self.source.replace(kind=DEF, free=outline.cells)
            if scope is not self.scope:
                name = f"<{type(scope.node).__name__.lower()}>"
                source = source.replace(name=name, flags=source.flags & ~CO_ITERABLE_COROUTINE)
            tree = self._definition(scope, outline)
            code = compile_node(clone(tree), source, self._filename)
            # Inner functions keep their very code, with what is known about it.
            same = self._inner_code.get
            constants = [
                same(each, each) if type(each) is CodeType else each for each in code.co_consts
            ]
            code = code.replace(co_consts=tuple(constants))
            self._variants[scope, outline] = Variant(code, tree, source)
        return self._variants[scope, outline]

    def _definition(self, scope: Scope, outline: Outline) -> Any:
        at, flags = scope.node, self._flags if scope is self.scope else CO_COROUTINE
        if outline.point != START:
            point = next(each for each in scope.points if each.name == outline.point)
            body = Rewriter(scope, point, outline.held).body
        elif scope.parameters == [GIVEN]:
            body = [changed(scope.body[0], iter=box_call(f"given({GIVEN})", at))]
        else:
            body = scope.body
        assigned = {scope.mangled(each.target.id) for each in scope.assignments()}
        outer = (assigned | scope.globals | scope.nonlocals).difference(scope.variables)
        in_cells = set(outline.cells)
        order = dict.fromkeys([*self._order, *scope.variables])
        own = [name for name in order if name in scope.variables and name not in in_cells]
        lines = [f"nonlocal {name}" for name in sorted(in_cells)]
        lines += [f"global {name}" for name in sorted(outer - in_cells) if name.isidentifier()]
        # What is left out may have been all that made a name local, or the function a generator.
        lines += [f"if 0: del {name}" for name in own]
        lines += [] if flags & CO_COROUTINE else ["if 0: yield"]
        lines += ["try: yield\nexcept GeneratorExit: pass"] if CLOSING in outline.held else []
        lines += [f"{name} = {PLACEHOLDER!r}.take({name!r})" for name in outline.taken]
        header = "async def" if flags & (CO_COROUTINE | CO_ASYNC_GENERATOR) else "def"
        (root,) = template(f"{header} _(): pass", _line_of(at))
        root.body = template("\n".join(lines), root) + [_undeclared(each) for each in clone(body)]
        for node in walk(root):  # The clauses of a comprehension are now real statements.
            vars(node).pop("written_as", None)
        return root


class Variant:
    """Code with a placeholder for the box, and the tree that it was compiled from."""

    def __init__(self, code: CodeType, tree: Any, source: Source) -> None:
        self.code, self._tree, self._source = code, tree, source

    @cached_property
    def sites(self) -> Sites:
        return sites_of(self.code, self._tree, self._source)


_programs: dict[int, Program] = {}


def program_of(code: CodeType, function: FunctionType | None = None) -> Program:
    return _programs.get(id(code)) or _programs.setdefault(id(code), Program(code, function))


def _line_of(node: Any) -> Any:
    return changed(node, end_lineno=node.lineno, col_offset=0, end_col_offset=0)


def _spell_out_super(nodes: list[Any], first: str) -> None:
    for node in nodes:
        if type(node) is ast.Call and getattr(node.func, "id", "") == "super" and not node.args:
            node.args = expression(f"__class__, {first}", node).elts
        nodes += children(node) if isinstance(node, _INLINED) else own_children(node)


def _undeclared(statement: Any) -> Any:
    """A `global` or `nonlocal` must come before any use, so all of them have moved to the top."""
    if isinstance(statement, (ast.Global, ast.Nonlocal)):
        return template("pass", statement)[0]
    if not isinstance(statement, (*FUNCTIONS, ast.ClassDef)):
        for field in BLOCKS:
            if block := getattr(statement, field, None):
                setattr(statement, field, [_undeclared(each) for each in block])
    return statement
