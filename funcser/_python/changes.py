"""Each change of the language or the object model between supported Pythons, and what we do.

docs/versions.md shows these two tables, and a test keeps it in step.
"""

from __future__ import annotations

from .versions import MINORS, SINCE

# The Pythons on which something may differ, by minor version; its path, the cause and a remedy.
Doubt = tuple[tuple[int, ...], str, str, str]

KEPT, WARNED, REWRITTEN, REFUSED = "kept", "warned of", "rewritten", "refused"


class Change:
    """`since` is the minor version that brought it. A warning gives `text`, and then `remedy`."""

    def __init__(self, since: int, outcome: str, text: str, remedy: str = "") -> None:
        self.since, self.outcome, self.text, self.remedy = since, outcome, text, remedy

    def parts(self, writer: int, reader: int) -> bool:
        """Whether the two Pythons are on different sides of it."""
        return (writer < self.since) != (reader < self.since)

    def doubt(self, writer: int, path: str, where: str) -> Doubt:
        readers = tuple(minor for minor in MINORS if self.parts(writer, minor))
        cause = (
            f"it was written for Python 3.{writer}, and {where} rests on a change in 3.{self.since}"
        )
        return readers, path, f"{cause}: {self.text}.", self.remedy


# What is valid on both sides, and does something else.
MEANINGS = {
    "enum text": Change(
        11,
        KEPT,
        "`format` of a `(str, Enum)` member gives its name, and `str` of an `IntEnum` its number",
    ),
    "imported enum text": Change(
        11,
        WARNED,
        "the same changes the text of an enum that the reader imports",
        "Format the member's .value or .name.",
    ),
    "flags": Change(
        11, KEPT, "a combination of flags is named, shown, inverted and iterated differently"
    ),
    "dataclass defaults": Change(11, KEPT, "a dataclass refuses a default that is not hashable"),
    "timeout aliases": Change(
        11, KEPT, "the `TimeoutError` of `asyncio` and of `concurrent.futures` is the built-in one"
    ),
    "timeouts as OSError": Change(
        11,
        WARNED,
        "`except OSError` catches the timeout of a future",
        "Catch the future's TimeoutError first.",
    ),
    "enum membership": Change(
        12,
        WARNED,
        "`value in SomeEnum` looks among the values, and no longer raises",
        "Compare with each member's .value.",
    ),
    "sums of floats": Change(
        12,
        WARNED,
        "`sum` rounds less, which shows where its result is tested for being equal to a float",
        "Use math.fsum, or compare with math.isclose.",
    ),
    "super in comprehensions": Change(
        SINCE["inlined comprehensions"], KEPT, "a bare `super()` works in a comprehension"
    ),
    "locals in comprehensions": Change(
        SINCE["inlined comprehensions"],
        WARNED,
        "in a comprehension, `locals()` and `eval` see the variables of the function around it",
        "Call locals() before the comprehension, and pass eval that dict.",
    ),
    "locals snapshots": Change(
        13,
        WARNED,
        "each `locals()` is a new dict, so what `exec` assigns is not read back from it",
        "Give exec a dict of your own, and read from that.",
    ),
    "frame locals": Change(
        13,
        WARNED,
        "a write to a frame's `f_locals` changes the variable",
        "Return the value instead.",
    ),
    "closed generators": Change(
        13,
        WARNED,
        "`close()` gives what the generator returns",
        "Pass the value out in another way.",
    ),
    "classes in enums": Change(
        13,
        WARNED,
        "a class in the body of an enum is not a member",
        "Define the inner class outside the enum.",
    ),
    "chained classmethod": Change(
        13, KEPT, "`classmethod` no longer goes through a `property` or another descriptor"
    ),
    "dataclass equality": Change(
        SINCE["dataclasses compare by field"],
        KEPT,
        "a dataclass's `==` asks each field, even if both sides hold one `nan` or array",
    ),
    "docstrings": Change(SINCE["dedented docstrings"], KEPT, "docstrings lose their indentation"),
    "lazy annotations": Change(
        SINCE["lazy annotations"], KEPT, "annotations are evaluated on demand"
    ),
    "class annotations": Change(
        SINCE["lazy annotations"], KEPT, "a class's `__dict__` no longer holds `__annotations__`"
    ),
    "partial as a method": Change(
        14, KEPT, "a `functools.partial` in a class is given the instance, as a method is"
    ),
    "truncation": Change(14, KEPT, "`int()` no longer calls `__trunc__`"),
    "truth of NotImplemented": Change(
        14, KEPT, "`not self.__eq__(other)` raises if that gives `NotImplemented`"
    ),
    "unions": Change(
        14,
        WARNED,
        "`typing.Union` and `types.UnionType` are one class",
        "Test for both of them.",
    ),
    "default encoding": Change(
        15,
        WARNED,
        "text files are UTF-8 whatever the locale is",
        'Pass encoding="utf-8".',
    ),
}

# What an older Python cannot read or do at all.
SYNTAX = {
    "starred subscripts": Change(11, REWRITTEN, "`table[*keys]`, `*args: *Ts`"),
    "nested async comprehensions": Change(11, REWRITTEN, "`[[x async for x in y] for y in z]`"),
    "except*": Change(11, REFUSED, "`except* Error`"),
    "variadic generics": Change(11, REFUSED, "`def f[*Ts]()`"),
    "generic named tuples and typed dicts": Change(11, REFUSED, "`class Pair[T](NamedTuple)`"),
    "flag boundaries": Change(11, REFUSED, "`class Mode(Flag, boundary=KEEP)`"),
    "the z format": Change(11, REFUSED, '`f"{x:z.1f}"`'),
    "possessive patterns": Change(11, REFUSED, "`a++` and `(?>a)` in a regular expression"),
    "f-strings": Change(12, REWRITTEN, '`f"{row["name"]}"`, and a backslash or comment in a field'),
    "type parameters": Change(SINCE["type parameters"], REWRITTEN, "`def f[T]()`, `class Box[T]`"),
    "the type statement": Change(SINCE["type parameters"], REFUSED, "`type Row = list[int]`"),
    "rebinding in comprehensions": Change(12, REFUSED, "`[(b := 1) for b.x in items]`"),
    "buffers written in Python": Change(12, REFUSED, "`def __buffer__(self, flags)`"),
    "subclasses of Path": Change(12, REFUSED, "`class Folder(Path)`"),
    "type parameter defaults": Change(
        SINCE["type parameter defaults"], REWRITTEN, "`class Box[T = int]`"
    ),
    "static attributes": Change(SINCE["static attributes"], REFUSED, "`cls.__static_attributes__`"),
    "global in a handler": Change(13, REWRITTEN, "`global x` under `except`, with `x` in `else`"),
    "bare exception lists": Change(14, REWRITTEN, "`except A, B:`"),
    "template strings": Change(14, REFUSED, '`t"{x}"`'),
    "separators in fractions": Change(14, REFUSED, '`f"{x:.6_f}"`'),
    "\\z in patterns": Change(14, REFUSED, "`\\z` in a regular expression"),
    "lazy imports": Change(15, REWRITTEN, "`lazy import json`"),
    "unpacking in comprehensions": Change(15, REWRITTEN, "`[*row for row in rows]`"),
    "slots on tuples": Change(15, REFUSED, '`__slots__ = ("x",)` in a subclass of `tuple`'),
    "plus signs in patterns": Change(15, REWRITTEN, "`case +1:`"),
}
