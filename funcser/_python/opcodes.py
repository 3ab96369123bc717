"""Translate this interpreter's instructions into one small set of operations.

All that differs between Python versions is here. An instruction that no table names keeps its own
name, so that it still compares, and is refused by name when it has to become source.
"""

from __future__ import annotations

import dis
import sys
from collections.abc import Callable
from types import CodeType
from typing import Any, NamedTuple

from .versions import MINOR

Operation = tuple[str, Any]


class Dialect(NamedTuple):
    """What the compiler of one version does, beyond its choice of instructions."""

    exception_slots: int  # stack slots that a caught exception fills
    with_slots: int  # slots left to drop after a context manager swallows an exception
    iterator_slots: int
    after_exhaustion: int  # instructions that FOR_ITER jumps over, past its target
    branches_raise: bool  # whether a conditional jump itself calls __bool__
    folds_first: bool  # whether `-1` and `(1, 2)` are already constants when code is generated
    threads_within_lines: bool  # whether `(a and b) or c` tests `a` once only if on one line
    rewrites_percent: bool  # whether `"%s" % (value,)` compiles as an f-string
    docstring_flag: int  # 0: the first constant is the docstring, if it is a string


# Each version is the one before it, with what changed.
_DIALECTS = {
    10: Dialect(
        exception_slots=3,
        with_slots=1,
        iterator_slots=1,
        after_exhaustion=0,
        branches_raise=True,
        folds_first=True,
        threads_within_lines=True,
        rewrites_percent=False,
        docstring_flag=0,
    )
}
_DIALECTS[11] = _DIALECTS[10]._replace(exception_slots=1, with_slots=2, rewrites_percent=True)
_DIALECTS[12] = _DIALECTS[11]._replace(after_exhaustion=1, threads_within_lines=False)
_DIALECTS[13] = _DIALECTS[12]._replace(after_exhaustion=2, branches_raise=False)
_DIALECTS[14] = _DIALECTS[13]._replace(with_slots=3, folds_first=False, docstring_flag=0x4000000)
_DIALECTS[15] = _DIALECTS[14]._replace(iterator_slots=2)
IS_KNOWN = MINOR in _DIALECTS and sys.implementation.name == "cpython"
DIALECT = _DIALECTS.get(MINOR, _DIALECTS[max(_DIALECTS)])

NULL_FIRST = MINOR < 13  # whether the padding of a call lies under the callable
JUMPS = frozenset(dis.hasjrel + dis.hasjabs)
ENDS = frozenset({"RETURN", "RAISE", "RERAISE"})

_NOT, _POP = ("NOT", None), ("POP", None)
_IS_NONE: list[Operation] = [("CONST", None), ("COMPARE", "is")]

# BRANCH and KEEP carry the truth value on which they jump; the graph builder adds targets.
_FIXED: dict[str, list[Operation]] = {
    **{name: [] for name in ("NOP", "RESUME", "EXTENDED_ARG", "PRECALL", "NOT_TAKEN", "CACHE")},
    **{name: [] for name in ("PUSH_NULL", "COPY_FREE_VARS", "GEN_START")},
    **{name: [] for name in ("SETUP_FINALLY", "POP_BLOCK")},
    **{name: [("JUMP", None)] for name in ("JUMP_FORWARD", "JUMP_BACKWARD", "JUMP_ABSOLUTE")},
    "JUMP_BACKWARD_NO_INTERRUPT": [("JUMP", None)],
    "JUMP_IF_TRUE_OR_POP": [("KEEP", True)],
    "JUMP_IF_FALSE_OR_POP": [("KEEP", False)],
    "JUMP_IF_NOT_EXC_MATCH": [("CHECK_EXC_MATCH", None), ("BRANCH", False)],
    "POP_TOP": [_POP],
    "POP_ITER": [_POP] * DIALECT.iterator_slots,
    "DUP_TOP": [("COPY", 1)],
    "DUP_TOP_TWO": [("COPY", 2), ("COPY", 2)],
    "ROT_TWO": [("SWAP", 2)],
    "ROT_THREE": [("SWAP", 3), ("SWAP", 2)],
    "ROT_FOUR": [("SWAP", 4), ("SWAP", 3), ("SWAP", 2)],
    "UNARY_NOT": [_NOT],
    "TO_BOOL": [_NOT, _NOT],
    "UNARY_POSITIVE": [("UNARY", "+")],
    "UNARY_NEGATIVE": [("UNARY", "-")],
    "UNARY_INVERT": [("UNARY", "~")],
    "BINARY_SUBSCR": [("SUBSCR", None)],
    "BINARY_SLICE": [("BUILD_SLICE", 2), ("SUBSCR", None)],
    "STORE_SLICE": [("BUILD_SLICE", 2), ("STORE_SUBSCR", None)],
    "RETURN_VALUE": [("RETURN", None)],
    "YIELD_VALUE": [("YIELD", None)],
    "LOAD_ASSERTION_ERROR": [("BUILTIN", "AssertionError")],
    "LOAD_BUILD_CLASS": [("BUILTIN", "__build_class__")],
    "FORMAT_SIMPLE": [("FORMAT", 0)],
    "FORMAT_WITH_SPEC": [("FORMAT", 4)],
    "SETUP_WITH": [("BEFORE_WITH", None)],
    "SETUP_ASYNC_WITH": [],
    "END_ASYNC_FOR": [("END_ASYNC_FOR", None)],
    "FOR_ITER": [("FOR", False)],
    "SEND": [("SEND", None)],
}
for _direction in ("", "FORWARD_", "BACKWARD_"):
    _FIXED[f"POP_JUMP_{_direction}IF_TRUE"] = [("BRANCH", True)]
    _FIXED[f"POP_JUMP_{_direction}IF_FALSE"] = [("BRANCH", False)]
    _FIXED[f"POP_JUMP_{_direction}IF_NONE"] = [*_IS_NONE, ("BRANCH", True)]
    _FIXED[f"POP_JUMP_{_direction}IF_NOT_NONE"] = [*_IS_NONE, ("BRANCH", False)]
for _word, _symbol in {
    "ADD": "+",
    "SUBTRACT": "-",
    "MULTIPLY": "*",
    "MATRIX_MULTIPLY": "@",
    "TRUE_DIVIDE": "/",
    "FLOOR_DIVIDE": "//",
    "MODULO": "%",
    "POWER": "**",
    "LSHIFT": "<<",
    "RSHIFT": ">>",
    "AND": "&",
    "OR": "|",
    "XOR": "^",
}.items():
    _FIXED[f"BINARY_{_word}"] = [("BINARY", _symbol)]
    _FIXED[f"INPLACE_{_word}"] = [("INPLACE", _symbol)]

# A variable is (where it lives, name).
_VARIABLES = {
    "LOAD_FAST_CHECK": ("LOAD", "fast"),
    "LOAD_FAST_BORROW": ("LOAD", "fast"),
    "LOAD_CLOSURE": ("LOAD", "fast"),
    "LOAD_CLASSDEREF": ("LOAD", "class or cell"),
    **{
        f"{action}_{suffix}": (action, place)
        for action in ("LOAD", "STORE", "DELETE")
        for suffix, place in [
            ("FAST", "fast"),
            ("DEREF", "cell"),
            ("GLOBAL", "global"),
            ("NAME", "name"),
        ]
    },
}
_PAIRS = {
    "LOAD_FAST_LOAD_FAST": ("LOAD", "LOAD"),
    "LOAD_FAST_BORROW_LOAD_FAST_BORROW": ("LOAD", "LOAD"),
    "STORE_FAST_LOAD_FAST": ("STORE", "LOAD"),
    "STORE_FAST_STORE_FAST": ("STORE", "STORE"),
}
_RENAMED = {
    "LOAD_ATTR": "ATTR",
    "LOAD_METHOD": "ATTR",
    "LOAD_SMALL_INT": "CONST",
    "RAISE_VARARGS": "RAISE",
    "CALL_FUNCTION": "CALL",
    "CALL_METHOD": "CALL",
    "CALL_FUNCTION_KW": "CALL_KW",
    "CALL_FUNCTION_EX": "CALL_EX",
}
_INTRINSICS: dict[str, Operation] = {
    "UNARY_POSITIVE": ("UNARY", "+"),
}
_FUNCTION_PARTS = (8, 4, 2, 1)


def _constant(value: Any) -> list[Operation]:
    if type(value) is not slice:
        return [("CONST", value)]
    parts = [value.start, value.stop] + ([] if value.step is None else [value.step])
    return [*(("CONST", part) for part in parts), ("BUILD_SLICE", len(parts))]


def _common_constant(raw: Any, code: CodeType) -> list[Operation]:
    value = vars(dis)["_common_constants"][raw.arg]
    return [("BUILTIN", value.__name__) if callable(value) else ("CONST", value)]


def _binary(raw: Any, code: CodeType) -> list[Operation]:
    symbol = raw.argrepr
    if symbol == "[]":
        return [("SUBSCR", None)]
    return [("INPLACE", symbol[:-1]) if symbol.endswith("=") else ("BINARY", symbol)]


def _compare(raw: Any, code: CodeType) -> list[Operation]:
    return [("COMPARE", raw.argval), *([_NOT, _NOT] if raw.argrepr.startswith("bool") else [])]


def _make_function(raw: Any, code: CodeType) -> list[Operation]:
    parts = [("SET_FUNCTION_ATTRIBUTE", part) for part in _FUNCTION_PARTS if (raw.arg or 0) & part]
    return [("FUNCTION", 2 if MINOR == 10 else 1), *parts]


def _intrinsic(raw: Any, code: CodeType) -> list[Operation]:
    name = raw.argrepr.removeprefix("INTRINSIC_")
    return [_INTRINSICS.get(name, (name, None))]


def _get_iterator(raw: Any, code: CodeType) -> list[Operation]:
    return [("GET_YIELD_FROM_ITER", raw.arg) if raw.arg else ("GET_ITER", None)]


_COMPUTED: dict[str, Callable[[Any, CodeType], list[Operation]]] = {
    "LOAD_CONST": lambda raw, code: _constant(raw.argval),
    "RETURN_CONST": lambda raw, code: [("CONST", raw.argval), ("RETURN", None)],
    "KW_NAMES": lambda raw, code: [("CONST", code.co_consts[raw.arg])],
    "LOAD_COMMON_CONSTANT": _common_constant,
    "ROT_N": lambda raw, code: [("SWAP", depth) for depth in range(raw.arg, 1, -1)],
    "BINARY_OP": _binary,
    "COMPARE_OP": _compare,
    "IS_OP": lambda raw, code: [("COMPARE", "is"), *[_NOT] * raw.arg],
    "CONTAINS_OP": lambda raw, code: [("COMPARE", "in"), *[_NOT] * raw.arg],
    "MAKE_FUNCTION": _make_function,
    "FORMAT_VALUE": lambda raw, code: [("FORMAT", raw.arg)],
    "CONVERT_VALUE": lambda raw, code: [("CONVERT", raw.arg)],
    "CALL_INTRINSIC_1": _intrinsic,
    "CALL_INTRINSIC_2": _intrinsic,
    "LOAD_SUPER_ATTR": lambda raw, code: [("SUPER_ATTR", (raw.argval, bool(raw.arg & 2)))],
    "GET_ITER": _get_iterator,
    # From 3.15 the low bits say whether the import is lazy.
    "IMPORT_NAME": lambda raw, code: [("IMPORT", (raw.argval, MINOR >= 15 and raw.arg & 3 == 1))],
}


def translate(raw: dis.Instruction, code: CodeType) -> list[Operation]:
    name = raw.opname
    if name in _VARIABLES:
        action, place = _VARIABLES[name]
        return [(action, (place, raw.argval))]
    if name in _FIXED:
        return _FIXED[name]
    if name in _COMPUTED:
        return _COMPUTED[name](raw, code)
    if name in _PAIRS:
        return [(op, ("fast", each)) for op, each in zip(_PAIRS[name], raw.argval, strict=True)]
    return [(_RENAMED.get(name, name), raw.argval)]


def pushes_null(raw: dis.Instruction) -> bool:
    """Tell whether `raw` fills a slot that only pads a call, or holds what a method binds."""
    if raw.opname == "LOAD_GLOBAL":
        return MINOR >= 11 and bool((raw.arg or 0) & 1)
    if raw.opname in ("LOAD_ATTR", "LOAD_SUPER_ATTR"):
        return MINOR >= 12 and bool((raw.arg or 0) & 1)
    return raw.opname in ("PUSH_NULL", "LOAD_METHOD")


def stack_effect(raw: dis.Instruction, jump: bool) -> int:
    # Where dis counts something other than what the stack really holds.
    if raw.opname in ("PRECALL", "GEN_START", "EXTENDED_ARG", "NOP"):
        return 0
    if raw.opname == "RETURN_GENERATOR":
        return 1
    if raw.opname == "CALL":
        return -1 - (raw.arg or 0)
    return dis.stack_effect(raw.opcode, raw.arg, jump=jump)


def site_of(raw: Any, line: int) -> tuple[int, Any]:
    """Give the line of an instruction, and its columns if known. `line` is that of the last."""
    if MINOR == 10:
        return raw.starts_line or line, None
    start, end, column, end_column = raw.positions
    return start or line, None if column is None else (end, column, end_column)


def exception_table(code: CodeType) -> list[Any]:
    return list(getattr(dis.Bytecode(code), "exception_entries", ()))


def docstring_of(code: CodeType) -> str | None:
    first = code.co_consts[0] if code.co_consts else None
    if DIALECT.docstring_flag and not code.co_flags & DIALECT.docstring_flag:
        return None
    return first if type(first) is str else None
