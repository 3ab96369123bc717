"""Parse and compile quietly. `_ast` stands in for `ast`, which costs more than a whole capture."""

from __future__ import annotations

import _ast
import _warnings
import sys
from collections.abc import Iterator

from .._python.versions import MINOR
from .._types import Any
from .source import ASYNC_DEF, DEF, EVAL, EXEC, EXPRESSIONS, GENEXPR, LAMBDA, SINGLE, split_lines

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .source import Source

FILENAME = "<funcser scaffold>"
MODES = {EXEC: "exec", EVAL: "eval", SINGLE: "single"}
DEFINITIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.Lambda, _ast.GeneratorExp)
FUTURE_FLAGS = 0x1FE0000
FUTURE_ANNOTATIONS = 0x1000000
# The compiler reports text that it cannot handle in all these ways.
COMPILE_ERRORS = (SyntaxError, ValueError, RecursionError, MemoryError, OverflowError)

# Up to here, blank lines are a cheaper way to place a definition than renumbering its nodes.
_MOST_PADDING = 2000


class _OurModule:
    """Stands in for the regular expression of a warning filter."""

    @staticmethod
    def match(module: str) -> bool:
        return module == FILENAME


_IGNORE = ("ignore", None, Warning, _OurModule, 0)


def quiet_compile(
    subject: Any, mode: str, flags: int = 0, optimize: int = 0, grammar: int = -1
) -> Any:
    # catch_warnings would silence other threads, and make warnings already shown show again.
    warnings: Any = sys.modules.get("warnings", _warnings)
    filters = warnings._get_filters() if hasattr(warnings, "_get_filters") else warnings.filters
    filters.insert(0, _IGNORE)
    try:
        return compile(subject, FILENAME, mode, flags, True, optimize, _feature_version=grammar)
    finally:
        if _IGNORE in filters:
            filters.remove(_IGNORE)


def parse(text: str, mode: str = "exec", flags: int = 0, grammar: int = -1) -> Any:
    """`grammar` is a minor version, for the parser to refuse most of what is newer."""
    return quiet_compile(text, mode, flags & FUTURE_FLAGS | _ast.PyCF_ONLY_AST, 0, grammar)


def require_stack(levels: int = 80) -> None:
    """Raise RecursionError if a failure may be due to the caller's depth, and not to the text.

    Failures are remembered, and the pickler answers this error by starting again, shallow.
    """
    if levels:
        # Through `map`, so as to use the C stack too, which has its own limit from 3.12.
        next(map(require_stack, [levels - 1]))


def children(node: Any) -> Iterator[Any]:
    for name in node._fields:
        value = getattr(node, name, None)
        if isinstance(value, _ast.AST):
            yield value
        elif type(value) is list:
            for item in value:
                if isinstance(item, _ast.AST):
                    yield item


def walk(node: Any) -> list[Any]:
    nodes = [node]
    for parent in nodes:
        # `children`, spelled out: a first save spends much of its time here.
        for name in parent._fields:
            value = getattr(parent, name, None)
            if isinstance(value, _ast.AST):
                nodes.append(value)
            elif type(value) is list:
                nodes += [item for item in value if isinstance(item, _ast.AST)]
    return nodes


def bare_text(source: Source) -> tuple[str, int]:
    """Give a statement that holds only the definition, and the number of its first line."""
    if source.kind in MODES:
        return source.text, source.first_line
    lines = split_lines(source.text)
    row, column = source.span[:2]
    if source.kind in EXPRESSIONS:
        end_row, end_column = source.span[2:]
        lines[end_row:] = [lines[end_row].encode()[:end_column].decode() + ")"]
        header = "("
    else:
        header = f"{'async def' if source.kind == ASYNC_DEF else 'def'} _({source.parameters}):"
    lines[row] = " " * column + lines[row].encode()[column:].decode()
    return "\n".join([header, *lines[row:], ""]), source.first_line + row - 1


def parse_definition(source: Source) -> Any:
    """Give the definition's node, stripped, at its original lines and columns."""
    if source.tree and source.minor > MINOR:
        from .parsed import decode

        return decode(source.tree)
    tree = _parse_at(*bare_text(source), source, MODES.get(source.kind, "exec"))
    if source.kind in MODES:
        return tree
    node = tree.body[0]
    if source.kind in EXPRESSIONS:
        node = getattr(node, "value", None)
        if not isinstance(node, _ast.Lambda if source.kind == LAMBDA else _ast.GeneratorExp):
            raise SyntaxError("the source record does not hold the expression that it names")
        strip(node)
    else:
        node.name = source.name
    node.lineno = source.first_line
    return node


def strip(node: Any) -> None:
    """Leave out what is evaluated around a definition, and so is no part of its code."""
    if isinstance(node, _ast.GeneratorExp):
        # It gets the outermost iterable as the argument ".0".
        given = node.generators[0].iter
        place = {name: getattr(given, name) for name in given._attributes}
        node.generators[0].iter = _ast.Name(".0", _ast.Load(), **place)
        return
    strip_defaults(node.args)
    for argument in children(node.args):
        argument.annotation = None
    if not isinstance(node, _ast.Lambda):
        node.decorator_list, node.returns, node.type_params = [], None, []


def strip_defaults(arguments: Any) -> None:
    arguments.defaults = []
    arguments.kw_defaults = [None] * len(arguments.kwonlyargs)


def _parse_at(text: str, line: int, source: Source, mode: str) -> Any:
    padding = line - 1 if 0 < line < _MOST_PADDING else 0
    shift = line - 1 - padding
    try:
        tree = parse("\n" * padding + text, mode, source.flags)
    except SyntaxError as error:
        if error.lineno:
            error.lineno += shift
        if error.end_lineno:
            error.end_lineno += shift
        raise
    if shift:
        for node in walk(tree):
            if node._attributes:
                node.lineno += shift
                node.end_lineno += shift
    return tree


def shape_of(node: Any, lines: list[str], first_line: int) -> dict[str, Any]:
    """Give the fields of a Source that say where `node` is in `lines`, which start with it."""
    if isinstance(node, _ast.expr):
        kind = LAMBDA if isinstance(node, _ast.Lambda) else GENEXPR
        start = (node.lineno - first_line, node.col_offset)
        end_line: Any = node.end_lineno
        return {"kind": kind, "span": (*start, end_line - first_line, node.end_col_offset)}
    statement = node.body[0]
    row = start_line(statement) - first_line
    before = lines[row].encode()[: statement.col_offset]
    own_line = not before.strip() or getattr(statement, "decorator_list", None)
    return {
        "kind": ASYNC_DEF if isinstance(node, _ast.AsyncFunctionDef) else DEF,
        "span": (row, 0 if own_line else statement.col_offset),
        "parameters": _parameters(node.args),
    }


def start_line(node: Any) -> int:
    decorators = getattr(node, "decorator_list", None)
    line: int = (decorators[0] if decorators else node).lineno
    return line


def _parameters(arguments: Any) -> str:
    names = [argument.arg for argument in arguments.posonlyargs]
    if names:
        names.append("/")
    names += [argument.arg for argument in arguments.args]
    if arguments.vararg or arguments.kwonlyargs:
        names.append("*" + (arguments.vararg.arg if arguments.vararg else ""))
    names += [argument.arg for argument in arguments.kwonlyargs]
    if arguments.kwarg:
        names.append("**" + arguments.kwarg.arg)
    return ",".join(names)
