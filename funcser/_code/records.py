"""What the writer knows of each code object, worked out once and held weakly."""

from __future__ import annotations

import operator
import sys
from _weakref import ref
from functools import cache
from types import CellType, CodeType, FunctionType, ModuleType

from .._python import referents
from .._python.annotations import LAZY, of_lazy_function
from .._python.versions import PYTHON
from .._types import Any
from . import bytecode
from .files import chosen_by_version, imported_from_system
from .grammar import may_be_new
from .names import (
    globals_read,
    globals_written,
    has_marked_strings,
    identities_compared,
    imports_in,
    nested_codes,
    strings_in,
)
from .received import MAGIC, Fields, origin_of
from .source import Source

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .._python.changes import Doubt
    from .needs import Needs

_REACH_GLOBALS = frozenset(("globals", "eval", "exec"))
_GLOBALS_ATTRIBUTES = frozenset(("__globals__", "f_globals"))
# Calls that look up the names in a string among their caller's globals.
_EVALUATORS = frozenset(
    "query eval evaluate get_ipython dmatrix dmatrices model_matrix from_formula "  # noqa: SIM905
    "ols wls gls glsar glm gee rlm logit probit mnlogit poisson negativebinomial mixedlm quantreg "
    "phreg".split()
)
_SIGNS_OF_TEXT = ('f"', "f'", "str(", "str,", "format(", "%s")
_UNKNOWN = object()
# What the asserts that pytest has rewritten use.
PYTEST_GLOBALS = ("@pytest_ar", "@py_builtins")


class Record:
    """The bytes that carry one code object."""

    __slots__ = (
        "checksum",
        "data",
        "fields",
        "has_bytecode",
        "portable",
        "recovered",
        "source",
        "why_no_source",
    )

    def __init__(self, fields: Fields, data: bytes) -> None:
        self.fields, self.data = fields, data
        self.checksum = data[:8]
        self.source, self.has_bytecode = fields.source, fields.bytecode is not None
        self.portable = fields.source is not None
        self.recovered = fields.source is not None and fields.source.recovered
        self.why_no_source = fields.note


class CodeInfo:
    """Facts about a code object. It holds no reference to the code."""

    __slots__ = (
        "_records",
        "_source",
        "_watch",
        "compared",
        "doc",
        "evaluates",
        "free",
        "globals",
        "imports",
        "is_rewritten",
        "name",
        "needs",
        "needs_surroundings",
        "of_the_system",
        "notes",
        "qualname",
        "quotes",
        "reaches_globals",
        "reordered",
        "strings",
        "uses_outer_names",
        "usual",
        "words",
        "written",
    )

    def __init__(self, code: CodeType, function: FunctionType | None) -> None:
        codes = nested_codes(code)
        self.globals = globals_read(codes)
        self.is_rewritten = PYTEST_GLOBALS[0] in self.globals or PYTEST_GLOBALS[1] in self.globals
        self.written = globals_written(codes)
        self.imports = imports_in(codes)
        self.strings = strings_in(codes)
        names = tuple({name: None for each in codes for name in each.co_names})
        self.words = names + self.strings
        # Whether it may hand a string to such a call; whether its strings may name globals.
        self.evaluates = not _EVALUATORS.isdisjoint(names)
        self.quotes = self.evaluates or has_marked_strings(codes)
        asked = self.words if "builtins" in self.words else self.globals
        self.reaches_globals = not (
            _REACH_GLOBALS.isdisjoint(asked) and _GLOBALS_ATTRIBUTES.isdisjoint(self.words)
        )
        self.needs_surroundings = bool(self.imports or "__subclasses__" in self.words)
        self.compared = identities_compared(codes)
        # What `_kinds/scripts.py` has found out about its functions' surroundings.
        self.notes: Any = None
        self.uses_outer_names = bool(
            names
            or self.needs_surroundings
            or self.reaches_globals
            or self.quotes
            or (code.co_freevars and self.words)
        )
        self.name, self.doc = code.co_name, _implied_doc(code)
        received = origin_of(code)
        self._source: Source | str | None = received.fields.source if received else None
        # A record that is passed on unchanged still speaks of its first writer's variables.
        self.free = received.fields.free if received else code.co_freevars
        self.reordered = self.free != code.co_freevars
        self.qualname = received.fields.qualname if received else _qualname(code, function)
        self._records: dict[tuple[bool, bool], Record | str] = {}
        self.usual: Record | None = None
        # Globals that are to be imported again on the reader: each one's module, and name there.
        self.of_the_system: dict[str, tuple[str, str]] = {}
        self.needs: Needs | None = None  # Worked out only for a save that asks.
        key = id(code)
        self._watch = ref(code, lambda _, forget=infos.pop: forget(key, None))  # type: ignore[misc]

    def record(
        self, code: CodeType, function: FunctionType | None, with_bytecode: bool, with_source: bool
    ) -> Record | str:
        """The record with those parts, or why there is none. Source is optional beside bytecode."""
        record = self._records.get((with_bytecode, with_source))
        if record is None:
            record = self._make_record(code, function, with_bytecode, with_source)
            self._records[with_bytecode, with_source] = record
            if with_bytecode and with_source and isinstance(record, Record):
                self.usual = record
        return record

    def _make_record(
        self, code: CodeType, function: FunctionType | None, with_bytecode: bool, with_source: bool
    ) -> Record | str:
        received = origin_of(code)
        found = self.source(code, function) if with_source else "the policy's order omits it"
        if isinstance(found, Source) and not found.tree and may_be_new(found):
            from .parsed import with_tree

            found = with_tree(found)
        if received and found is received.fields.source and with_bytecode:
            return Record(received.fields, received.record)
        if isinstance(found, str) and not with_bytecode:
            return found
        if self.is_rewritten and not isinstance(found, str) and not found.recovered:
            with_bytecode = False  # It would need pytest, and the text does not.
        try:
            packed = bytecode.pack(code) if with_bytecode else None
        except ValueError:
            return "its code holds a constant that cannot be marshalled"
        source, note = (None, found) if isinstance(found, str) else (found, "")
        doubts = received.fields.doubts if received else ()
        if function and not received:
            self.of_the_system = imported_from_system(function, self.globals)
        if function and source and not received:
            doubts = (*chosen_by_version(function), *self._enum_doubts(source, function))
        names = self.name, self.qualname, self.free
        fields = Fields(PYTHON, MAGIC, *names, packed, source, note, doubts)
        return Record(fields, fields.encode())

    def _enum_doubts(self, source: Source, function: FunctionType) -> list[Doubt]:
        space, enum = function.__globals__, sys.modules.get("enum")
        near = [space.get(name) for name in self.globals] + [*(function.__defaults__ or ())]
        near += referents(*function.__closure__ or ())
        near += [vars(m).get(word) for m in near if type(m) is ModuleType for word in self.words]
        hints = of_lazy_function(function)[0] if LAZY else function.__annotations__
        near += [space.get(hint) if type(hint) is str else hint for hint in hints.values()]
        near += [each[0] for each in near if type(each) in (list, tuple) and each]
        kinds = (enum.Enum, enum.EnumMeta) if enum else ()
        if not any(issubclass(type(each), kinds) for each in near):
            if not (enum and any(sign in source.text for sign in _SIGNS_OF_TEXT)):
                return []
            from .enums_in_sight import enums_by_word

            if not any(word in source.text for word in enums_by_word(space)):
                return []
        from .imported_enums import enum_doubts

        return enum_doubts(source, function, self.globals)

    def source(self, code: CodeType, function: FunctionType | None) -> Source | str:
        """Verified source, or why there is none."""
        if self._source is None:
            from .capture import capture

            _require_stack()
            self._source = capture(code, function.__globals__ if function else None)
        return self._source


# By identity: code objects from different files can be equal.
infos: dict[int, CodeInfo] = {}


def describe_code(code: CodeType, function: FunctionType | None = None) -> CodeInfo:
    info = infos.get(id(code))
    if info is None:
        info = infos.setdefault(id(code), CodeInfo(code, function))
    return info


def _require_stack() -> None:
    """Raise RecursionError now, lest a parser that ran out of stack be remembered as no source."""
    operator.eq(*_two_deep_lists())


@cache
def _two_deep_lists() -> tuple[object, object]:
    left: object = 0
    right: object = 0
    for _ in range(300):
        left, right = [left], [right]
    return left, right


def _qualname(code: CodeType, function: FunctionType | None) -> str:
    # Before 3.11 only the function knows.
    guess = function.__qualname__ if function else ""
    return getattr(code, "co_qualname", guess if guess.endswith(code.co_name) else code.co_name)


def docstring_of(code: CodeType) -> str | None:
    cells = tuple(CellType() for _ in code.co_freevars)
    return FunctionType(code, {}, None, None, cells).__doc__


def _implied_doc(code: CodeType) -> object:
    """The `__doc__` that every reader would take from this code, if they all agree."""
    doc = docstring_of(code)
    # From 3.13 the compiler strips indentation.
    agreed = doc is None or (doc.isprintable() and not doc.startswith(" "))
    return doc if agreed else _UNKNOWN
