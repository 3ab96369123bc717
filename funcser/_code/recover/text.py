"""Write a syntax tree as text that Python 3.10 reads too, where `ast.unparse` would not."""

from __future__ import annotations

import ast
from typing import Any

from .limits import Unrecoverable
from .opcodes import DIALECT, MINOR
from .operators import name

_QUOTES = ("'", '"', "'''", '"""')
_INDENT = " " * 8
_LONGEST_DECIMAL = 2000  # bits; Python refuses to convert very long numbers from or to decimal


def unparse(tree: ast.AST) -> str:
    return ast.unparse(_Speller(in_field=False).visit(tree))


class _Speller(ast.NodeTransformer):
    """Replaces a node with a name that is its finished text."""

    def __init__(self, in_field: bool) -> None:
        self.in_field = in_field

    def visit_JoinedStr(self, node: ast.JoinedStr) -> ast.expr:
        fields = {id(field): _field_text(field.value) for field in _fields(node)}
        used = "\n".join(fields.values())
        free = [quote for quote in _QUOTES if quote not in used]
        if not free and MINOR < 12:
            raise Unrecoverable("f-strings nested too deeply")
        texts = [f"f{quote}{_parts(node, fields, quote)}{quote}" for quote in free or "'"]
        return name(min(texts, key=lambda text: "\\" in text))

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        value = node.value
        if type(value) is int and value.bit_length() > _LONGEST_DECIMAL:
            return name(hex(value))
        if self.in_field and type(value) is str and "\\" in repr(value):
            # Before 3.12 a field may hold no backslash, but may hold the character itself.
            for quote in _QUOTES:
                plain = value.replace("\t", "").isprintable() and "\\" not in value
                if plain and quote not in value and not value.endswith(quote[0]):
                    return name(quote + value + quote)
        return node

    def visit_BoolOp(self, node: ast.BoolOp) -> ast.expr:
        """Start a new line for an inner `and` or `or` whose result is tested a second time."""
        if DIALECT.threads_within_lines and not self.in_field:
            for value in node.values[:-1]:
                _mark_retested(value)
        self.generic_visit(node)
        return name(f"(\n{_INDENT}{ast.unparse(node)})") if hasattr(node, "retested") else node

    def visit_Subscript(self, node: ast.Subscript) -> ast.expr:
        self.generic_visit(node)
        index = node.slice
        if isinstance(index, ast.Tuple) and any(type(item) is ast.Starred for item in index.elts):
            node.slice = name(ast.unparse(index))
        return node


def _mark_retested(value: ast.expr) -> None:
    if isinstance(value, ast.BoolOp):
        if hasattr(value, "is_value"):
            value.__dict__["retested"] = True
        _mark_retested(value.values[-1])
    elif isinstance(value, ast.IfExp):
        _mark_retested(value.body)
        _mark_retested(value.orelse)


def _fields(joined: Any) -> list[ast.FormattedValue]:
    found = []
    for part in joined.values:
        if isinstance(part, ast.FormattedValue):
            found += [part, *(_fields(part.format_spec) if part.format_spec else ())]
    return found


def _field_text(value: ast.expr) -> str:
    text = ast.unparse(_Speller(in_field=True).visit(value))
    if any(isinstance(node, ast.Lambda) for node in ast.walk(value)):
        return f"({text})"
    return " " + text if text.startswith("{") else text


def _parts(joined: Any, fields: dict[int, str], quote: str, in_spec: bool = False) -> str:
    text = ""
    for part in joined.values:
        if isinstance(part, ast.Constant):
            text += "".join(_character(each, quote, in_spec) for each in str(part.value))
            continue
        text += "{" + fields[id(part)]
        if part.conversion > 0:
            text += "!" + chr(part.conversion)
        if part.format_spec:
            text += ":" + _parts(part.format_spec, fields, quote, in_spec=True)
        text += "}"
    return text


def _character(character: str, quote: str, in_spec: bool) -> str:
    if character in "{}":
        return f"\\x{ord(character):x}" if in_spec else character * 2
    return "\\" + character if character == quote[0] else repr(character)[1:-1]
