"""Write a syntax tree as text that Python 3.10 reads too, where `ast.unparse` would not."""

from __future__ import annotations

import ast
import re
from typing import Any

from ..._python.opcodes import DIALECT
from ..._python.versions import HAS
from .limits import Unrecoverable
from .operators import LOAD, name

_QUOTES = ("'", '"', "'''", '"""')
_SIMPLE_SPEC = re.compile(r"(?P<right>>)?(?P<size>(?P<width>[1-9]\d*)?(\.\d+)?)")
_SIMPLE_FIELD = re.compile(r"%[-+ #0]*\d{0,3}(\.\d{0,3})?[sra]")
_INDENT = " " * 8
_LONGEST_DECIMAL = 2000  # bits; Python refuses to convert very long numbers from or to decimal


def unparse(tree: ast.AST) -> str:
    return ast.unparse(_Speller(in_field=False).visit(tree))


class _Speller(ast.NodeTransformer):
    """Replaces a node with a name that is its finished text."""

    def __init__(self, in_field: bool) -> None:
        self.in_field = in_field

    def visit_JoinedStr(self, node: ast.JoinedStr) -> Any:
        prefix = getattr(node, "prefix", "f")
        percent = _as_percent_format(node) if prefix == "f" else None
        if percent and _is_awkward_in_field(percent.right):
            return self.generic_visit(percent)
        fields = {id(field): _field_text(field.value) for field in _fields(node)}
        used = " ".join(fields.values())
        free = [quote for quote in _QUOTES[2 * ("\n" in used) :] if quote not in used]
        if not free and not HAS["nested f-string quotes"]:
            raise Unrecoverable("f-strings nested too deeply")
        texts = [
            f"{prefix}{quote}{self._parts(node, fields, quote)}{quote}" for quote in free or "'"
        ]
        return name(min(texts, key=lambda text: "\\" in text))

    def _parts(self, joined: Any, fields: dict[int, str], quote: str, in_spec: bool = False) -> str:
        text = ""
        for part in joined.values:
            if isinstance(part, ast.Constant):
                text += "".join(self._character(each, quote, in_spec) for each in str(part.value))
                continue
            text += "{" + fields[id(part)]
            if part.conversion > 0:
                text += "!" + chr(part.conversion)
            if part.format_spec:
                text += ":" + self._parts(part.format_spec, fields, quote, in_spec=True)
            text += "}"
        return text

    def _character(self, character: str, quote: str, in_spec: bool) -> str:
        if character in "{}":
            return f"\\x{ord(character):x}" if in_spec else character * 2
        if self.in_field and _can_stand_bare(character, quote):
            return character
        return "\\" + character if character == quote[0] else repr(character)[1:-1]

    def visit_Constant(self, node: ast.Constant) -> ast.expr:
        value = node.value
        if type(value) is int and value.bit_length() > _LONGEST_DECIMAL:
            return name(hex(value))
        if self.in_field and type(value) is str and "\\" in repr(value):
            for quote in _QUOTES:
                if _can_stand_bare(value, quote):
                    return name(quote + value + quote)
        return node

    def visit_BinOp(self, node: ast.BinOp) -> ast.AST:
        if _would_be_rewritten(node):
            node.left = ast.JoinedStr([node.left])
        return self.generic_visit(node)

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


def _can_stand_bare(text: str, quote: str) -> bool:
    """Before 3.12 a field may hold no backslash, but may hold a tab or a line break itself."""
    visible = text.replace("\t", "").replace("\n", "" if len(quote) == 3 else "\n")
    return visible.isprintable() and "\\" not in text and quote not in text + quote[1:]


def _is_awkward_in_field(tree: ast.AST) -> bool:
    return any(
        isinstance(node, ast.JoinedStr)
        or (isinstance(node, ast.Constant) and _needs_escapes(node.value))
        for node in ast.walk(tree)
    )


def _needs_escapes(value: object) -> bool:
    return isinstance(value, (str, bytes)) and any(mark in repr(value) for mark in '\\"')


def _as_percent_format(joined: ast.JoinedStr) -> ast.BinOp | None:
    """From 3.11 `"%s" % (value,)` compiles as an f-string does, and any version can read it."""
    if not DIALECT.rewrites_percent:
        return None
    template, values = "", []
    for part in joined.values:
        if not isinstance(part, ast.FormattedValue):
            template += str(getattr(part, "value", "")).replace("%", "%%")
            continue
        spec = _SIMPLE_SPEC.fullmatch(_constant_spec(part.format_spec))
        if not spec or part.conversion < 0:
            return None
        is_left = spec["width"] and not spec["right"]
        template += f"%{'-' * bool(is_left)}{spec['size']}{chr(part.conversion)}"
        values.append(part.value)
    return ast.BinOp(ast.Constant(template), ast.Mod(), ast.Tuple(values, LOAD))


def _would_be_rewritten(node: ast.BinOp) -> bool:
    """Tell a `%` that the compiler left alone only because its template was not yet a constant."""
    match node:
        case ast.BinOp(ast.Constant(str(template)), ast.Mod(), ast.Tuple(values)):
            rest, count = _SIMPLE_FIELD.subn("", template.replace("%%", ""))
            is_plain = ast.Starred not in map(type, values)
            return (
                DIALECT.rewrites_percent and is_plain and count == len(values) and "%" not in rest
            )
    return False


def _constant_spec(spec: Any) -> str:
    parts = spec.values if spec else []
    return "".join(str(part.value) if isinstance(part, ast.Constant) else "?" for part in parts)
