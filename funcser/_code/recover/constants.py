"""Write a constant as the expression that compiles to it."""

from __future__ import annotations

import ast
import math
from types import CodeType
from typing import Any

from .limits import Unrecoverable
from .nodes import Marker


def literal(value: Any) -> ast.expr:
    kind = type(value)
    if kind is tuple:
        return ast.Tuple([literal(item) for item in value], ast.Load())
    if kind is frozenset:
        return ast.Set([literal(item) for item in _members(value)])
    if kind is slice:
        bounds = value.start, value.stop, value.step
        return ast.Slice(*(None if bound is None else literal(bound) for bound in bounds))
    if kind is CodeType:
        return Marker("a code object", value)
    if kind is int or kind is float:
        return _real(value)
    if kind is complex:
        return _complex(value)
    if kind in (str, bytes, bool) or value is None or value is ...:
        return ast.Constant(value)
    raise Unrecoverable(f"a constant of type {kind.__name__}, which has no literal")


def is_literal(node: Any) -> bool:
    if isinstance(node, ast.Tuple):
        return all(map(is_literal, node.elts))
    if isinstance(node, ast.UnaryOp):
        return isinstance(node.op, ast.USub) and isinstance(node.operand, ast.Constant)
    return isinstance(node, ast.Constant)


def _members(value: frozenset[Any]) -> list[Any]:
    """Order a set alike in every run, and if possible so that it iterates as it does now."""
    ordered = sorted(value, key=ascii)
    if all(type(item) in (int, float, bool) for item in value):
        for order in (sorted(value), list(value), list(value)[::-1]):
            if list(frozenset(order)) == list(value):
                return order
    return ordered


def _negative(value: float) -> bool:
    return value < 0 if type(value) is int else math.copysign(1, value) < 0


def _real(value: float) -> ast.expr:
    if value != value:
        infinity = ast.Constant(math.inf)
        nan = ast.BinOp(infinity, ast.Sub(), infinity)
        same_sign = _negative(value) == _negative(math.inf - math.inf)
        return nan if same_sign else ast.UnaryOp(ast.USub(), nan)
    if _negative(value):
        return ast.UnaryOp(ast.USub(), ast.Constant(-value))
    return ast.Constant(value)


def _complex(value: complex) -> ast.expr:
    imaginary = ast.Constant(complex(0, abs(value.imag)))
    down = _negative(value.imag)
    if value.real == 0 and _negative(value.real) == down:
        return ast.UnaryOp(ast.USub(), imaginary) if down else imaginary
    if down and value.imag == 0:
        return ast.UnaryOp(ast.USub(), _complex(-value))
    return ast.BinOp(_real(value.real), ast.Sub() if down else ast.Add(), imaginary)
