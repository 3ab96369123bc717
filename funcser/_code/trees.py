"""Write text for code that was compiled from a recorded syntax tree."""

from __future__ import annotations

import ast
import copy
from types import CodeType
from typing import Any

from . import evidence
from .recover.alignment import with_original_lines
from .scaffold import compile_node, source_from_text
from .source import DEF, EVAL, EXEC, LAMBDA, RECOVERED_COMMENT, SINGLE, Source
from .syntax import COMPILE_ERRORS, parse_definition, start_line, strip_defaults

_WHOLE: dict[type, int] = {ast.Module: EXEC, ast.Expression: EVAL, ast.Interactive: SINGLE}


def source_from_tree(code: CodeType, tree: Any) -> Source | None:
    for node in [tree] if code.co_name == "<module>" else _definitions(code, tree):
        try:
            if source := _verified(code, node):
                return source
        except (*COMPILE_ERRORS, TypeError, AttributeError):  # the user's compile failed too
            continue
    return None


def _definitions(code: CodeType, tree: Any) -> list[Any]:
    found = []
    for node in ast.walk(tree):
        is_definition = isinstance(node, (ast.FunctionDef, ast.AsyncFunctionDef, ast.Lambda))
        if is_definition and hasattr(node, "lineno") and start_line(node) == code.co_firstlineno:
            found.append(_stripped(copy.deepcopy(node)))
    return found


def _stripped(node: Any) -> Any:
    node.lineno, node.col_offset = start_line(node), 0
    node.end_lineno, node.end_col_offset = node.lineno, 0
    strip_defaults(node.args)
    for argument in ast.iter_child_nodes(node.args):
        argument.annotation = None  # type: ignore[attr-defined]
    if not isinstance(node, ast.Lambda):
        node.decorator_list, node.returns, node.type_params = [], None, []
    return node


def _verified(code: CodeType, node: Any) -> Source | None:
    """The text has other lines than the tree, so prove tree = code, and then text = tree."""
    text = ast.unparse(node)
    context = evidence.context_of(code)
    kind = _WHOLE.get(type(node), LAMBDA if isinstance(node, ast.Lambda) else DEF)
    for optimize in range(3):
        for class_name in evidence.class_names(code, text, context["qualname"]):
            reading = {"optimize": optimize, "class_name": class_name}
            scope = Source(kind=kind, **context, **reading)
            if not evidence.same_code(code, compile_node(node, scope, "")):
                continue
            if type(node) in _WHOLE:
                source = scope.replace(
                    text=f"{RECOVERED_COMMENT}{text}\n", first_line=1, span=(), recovered=True
                )
            else:
                source = source_from_text(code, text).replace(**reading)
            ours, theirs = _flat_code(parse_definition(source), source), _flat_code(node, source)
            return with_original_lines(code, source) if evidence.same_code(theirs, ours) else None
    return None


def _flat_code(node: Any, source: Source) -> CodeType:
    """Compile with every node at one position, and negative numbers spelled one way."""
    node = _Negatives().visit(node)
    for inner in ast.walk(node):
        for attribute in inner._attributes:
            setattr(inner, attribute, 1)
    return compile_node(node, source, "")


class _Negatives(ast.NodeTransformer):
    def visit_UnaryOp(self, node: Any) -> Any:
        self.generic_visit(node)
        value = node.operand.value if isinstance(node.operand, ast.Constant) else None
        if isinstance(node.op, ast.USub) and isinstance(value, (int, float)):
            return ast.Constant(-value)
        return node
