"""Compile one definition alone, inside a scaffold that gives it its original scope."""

from __future__ import annotations

import _ast
from collections.abc import Callable
from types import CodeType

from .._python.versions import HAS, MINOR
from .._types import Any
from . import evidence
from .source import GENEXPR, RECOVERED_COMMENT, Source, split_lines
from .syntax import (
    DEFINITIONS,
    FUTURE_FLAGS,
    MODES,
    parse,
    parse_definition,
    quiet_compile,
    shape_of,
    walk,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    import ast

# No program can mention these names, so the scaffold binds nothing that the definition reads.
_OUTER, _INNER = "<funcser scope>", "<funcser definition>"
# Mangling ignores the underscores that a class name starts with.
_CLASS_PREFIX = "_" * 24


def compile_source(source: Source, filename: str | None = None) -> CodeType:
    """Compile for this Python. Raises SyntaxError where the text needs a newer one."""
    filename = source.filename if filename is None else filename
    try:
        node = parse_definition(source)
        if source.lines:
            from .numbering import lines_of, place

            place(node, lines_of(node, source), source.first_line)
        if source.minor != MINOR:
            from .dialects import translate

            translate(node, source)
        return compile_node(node, source, filename)
    except SyntaxError as error:
        error.filename = source.filename
        raise


def compile_node(
    node: Any, source: Source, filename: str, rewrite: Callable[[Any], None] | None = None
) -> CodeType:
    """Compile a stripped definition in the scope that `source` describes."""
    flags = source.flags & FUTURE_FLAGS
    if source.kind in MODES:
        code = quiet_compile(node, MODES[source.kind], flags, source.optimize)
        return _relabel(code, filename, _OUTER, _OUTER).replace(co_name=source.name)
    module, scope = _scaffold(node, source)
    if rewrite:
        rewrite(module)
    code = quiet_compile(module, "exec", flags, source.optimize)
    for _ in range(3 if source.class_name else 2):
        code = next(inner for inner in code.co_consts if type(inner) is CodeType)
    code = _relabel(code, filename, scope, source.scope)
    changes: dict[str, Any] = {
        "co_name": source.name,
        "co_flags": code.co_flags & ~evidence.NESTED | source.flags & evidence.CARRIED_FLAGS,
    }
    if HAS["qualified code"]:
        changes["co_qualname"] = source.qualname
    return code.replace(**changes)


def _scaffold(node: Any, source: Source) -> tuple[Any, str]:
    """Give a module that holds `node`, and the qualified name that it has there."""
    text = f"import {','.join(source.imported)}\n" if source.imported else ""
    text += f"def _():\n {'='.join([*source.free, '0'])}\n"
    if isinstance(node, _ast.GeneratorExp):
        # `:=` binds in the function around it. What is not free there was a global.
        bound = {each.target.id for each in walk(node) if isinstance(each, _ast.NamedExpr)}
        text += "".join(f" global {name}\n" for name in sorted(bound.difference(source.free)))
    if source.class_name:
        text += f" class {_CLASS_PREFIX}{source.class_name}: 0\n"
    module = parse(text)
    parent = module.body[-1]
    parent.name = _OUTER
    scope = f"{_OUTER}.<locals>."
    if source.class_name:
        parent = parent.body[-1]
        scope += parent.name + "."
    if isinstance(node, _ast.expr):
        # Not a bare expression, which the compiler is free to drop.
        statement = parse("_ = 0").body[0]
        statement.targets[0].id, statement.value = _INNER, node
        parent.body.append(statement)
        return module, scope + ("<genexpr>" if source.kind == GENEXPR else "<lambda>")
    node.name = _INNER
    parent.body.append(node)
    return module, scope + _INNER


def _relabel(code: CodeType, filename: str, old: str, new: str) -> CodeType:
    constants = list(code.co_consts)
    for index, constant in enumerate(constants):
        if type(constant) is CodeType:
            constants[index] = _relabel(constant, filename, old, new)
        elif type(constant) is str and constant.startswith(old):
            constants[index] = new + constant[len(old) :]
    changes: dict[str, Any] = {"co_filename": filename, "co_consts": tuple(constants)}
    qualname = getattr(code, "co_qualname", "")
    if qualname.startswith(old):
        changes["co_qualname"] = new + qualname[len(old) :]
    return code.replace(**changes)


def source_from_text(code: CodeType, text: str) -> Source:
    """Wrap an unindented `def` or `lambda` proposed for `code`. Nothing is verified here.

    Private names may be spelled mangled or not. Raises SyntaxError if `text` is no definition.
    """
    text = RECOVERED_COMMENT + text.strip("\n") + "\n"
    body = parse(text, flags=code.co_flags).body
    node = body[0].value if body and isinstance(body[0], _ast.Expr) else body and body[0]
    if len(body) != 1 or type(node) not in DEFINITIONS:
        raise SyntaxError("the text is not one def or lambda")
    context = evidence.context_of(code)
    context["class_name"] = evidence.class_names(code, text, context["qualname"])[0]
    return Source(text=text, recovered=True, **context, **shape_of(node, split_lines(text), 1))


def syntax_tree(source: Source) -> ast.AST:
    """Give a new node for the definition, without decorators, defaults or annotations."""
    node: ast.AST = parse_definition(source)
    return node
