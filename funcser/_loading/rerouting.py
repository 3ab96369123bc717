"""Rewrite a stream so that the C unpickler hands each of its calls and changes to an `Engine`.

Such an opcode becomes a persistent id: a tuple of the target, the operand and the number of the
step. What reaches the C unpickler is only opcodes that this module has read, and those it wrote.
"""

from __future__ import annotations

import io
import pickle
import re
from collections.abc import Callable
from functools import cache
from typing import Any

from .._python.versions import HAS

CALL, NEW, NEW_WITH_KEYWORDS, BUILD, EXTEND, ASSIGN, ADD = range(7)
# Compiling the pattern takes about as long as reading this many bytes in Python.
SHORTEST = 1 << 15


def _step(gather: bytes, number: int) -> bytes:
    return gather + pickle.BININT1 + bytes([number]) + pickle.TUPLE3 + pickle.BINPERSID


def _opcodes(names: str) -> bytes:
    return b"".join(getattr(pickle, name) for name in names.split())


_REWRITTEN = {
    pickle.REDUCE[0]: _step(b"", CALL),
    pickle.NEWOBJ[0]: _step(b"", NEW),
    pickle.NEWOBJ_EX[0]: _step(pickle.TUPLE2, NEW_WITH_KEYWORDS),
    pickle.BUILD[0]: _step(b"", BUILD),
    pickle.APPEND[0]: _step(pickle.TUPLE1, EXTEND),
    pickle.SETITEM[0]: _step(pickle.TUPLE2, ASSIGN),
    # Alone, POP may take a mark, and so put our count of them out of step. DUP refuses to.
    pickle.POP[0]: pickle.DUP + pickle.POP + pickle.POP,
}
# Each takes what lies above the last mark. Only the first three change what lies below it.
_CLOSERS = {
    pickle.APPENDS[0]: _step(pickle.TUPLE, EXTEND),
    pickle.SETITEMS[0]: _step(pickle.TUPLE, ASSIGN),
    pickle.ADDITEMS[0]: _step(pickle.TUPLE, ADD),
    **dict.fromkeys(_opcodes("TUPLE FROZENSET POP_MARK"), b""),
}
# These only put a value on the stack or in the memo.
_BARE = "MEMOIZE EMPTY_TUPLE TUPLE1 TUPLE2 TUPLE3 NONE NEWTRUE NEWFALSE STACK_GLOBAL NEXT_BUFFER"
_SIZED = {"BINGET": 1, "BININT1": 1, "BININT2": 2, "BINFLOAT": 8, "BININT": 4, "LONG_BINGET": 4}
_SHORT = "SHORT_BINUNICODE SHORT_BINBYTES LONG1"
# So do these, each after a length that is this wide.
_LONG = {
    **dict.fromkeys(_opcodes("BINUNICODE BINBYTES LONG4"), 4),
    **dict.fromkeys(_opcodes("BINUNICODE8 BINBYTES8 BYTEARRAY8"), 8),
}
_MARK, _FRAME, _STOP = _opcodes("MARK FRAME STOP")
_FRAME_HEAD, _LARGE = 9, 1 << 16


@cache
def _skipper() -> Callable[[bytes, int], Any]:
    """Matches opcodes that need no check. A group shows that they leave a literal open.

    A literal is a container that the stream has just made, with a mark on top of it. Nothing can
    get under a mark, so whatever closes that one changes only this container.
    """

    def any_of(opcodes: bytes) -> bytes:
        return b"[%s]" % re.escape(opcodes)

    bare = any_of(_opcodes(f"{_BARE} READONLY_BUFFER")) + b"*"
    empty, marked = any_of(_opcodes("EMPTY_DICT EMPTY_LIST EMPTY_SET")), rb"\x94\("
    bodies = b"|".join(re.escape(bytes([size])) + b".{%d}" % size for size in range(256))
    others = [re.escape(_opcodes(name)) + b"." * size for name, size in _SIZED.items()]
    others += b"%s(?:%s)" % (any_of(_opcodes(_SHORT)), bodies), b"%s(?!%s)" % (empty, marked)
    # The matcher keeps a record of each repeat, unless it is told never to go back.
    repeats = b"*+" if HAS["possessive patterns"] else b"{0,500}"
    run = b"%s(?:(?:%s)%s)%s" % (bare, b"|".join(others), bare, repeats)
    closer = any_of(bytes(_CLOSERS))
    text = b"%s(?:%s%s%s(?:%s%s|()))?" % (run, empty, marked, run, closer, bare)
    return re.compile(text, re.DOTALL).match


def rerouted(data: bytes) -> io.BufferedReader | None:
    """None for a stream that is short or damaged, or has an opcode that protocols 4 and 5 shun."""
    if len(data) < SHORTEST or data[:2] not in (b"\x80\x04", b"\x80\x05"):
        return None
    try:
        pieces = _pieces(data)
    except IndexError:  # It ends too soon, or closes a mark that it never opened.
        return None
    return None if pieces is None else io.BufferedReader(_Joined(pieces))


def _pieces(data: bytes) -> list[Any] | None:
    skip, made = _skipper(), bytearray()
    pieces: list[Any] = []
    is_literal: list[bool] = []  # For each open mark.
    copied, position = 0, 2
    while True:
        found = skip(data, position)
        opcode = data[end := found.end()]
        position = end + 1
        if found.lastindex:
            is_literal.append(True)
        if opcode in _REWRITTEN:
            instead = _REWRITTEN[opcode]
        elif opcode in _CLOSERS:
            if is_literal.pop() or not (instead := _CLOSERS[opcode]):
                continue
        elif opcode in _LONG:
            body = position + _LONG[opcode]
            position = body + int.from_bytes(data[position:body], "little")
            if position >= len(data):
                return None
            if position - body > _LARGE:
                pieces += made + data[copied:body], memoryview(data)[body:position]
                made, copied = bytearray(), position
            continue
        elif opcode == _MARK:
            is_literal.append(False)
            continue
        elif opcode == _FRAME:
            instead, position = b"", end + _FRAME_HEAD
        elif opcode == _STOP:
            return [*pieces, made + data[copied:position]]
        elif end > found.start():  # A second literal, or a run that is too long for one match.
            position = end
            continue
        else:
            return None
        made += data[copied:end] + instead
        copied = position


class _Joined(io.RawIOBase):
    """Reads the pieces in turn, so that a large string of bytes is not copied on the way."""

    def __init__(self, pieces: list[Any]) -> None:
        self._left = pieces[::-1]

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: Any) -> int:
        if not self._left:
            return 0
        piece = memoryview(self._left.pop())
        size = min(len(piece), len(buffer))
        buffer[:size] = piece[:size]
        if size < len(piece):
            self._left.append(piece[size:])
        return size
