"""Digest one code object: by its syntax tree where there is source, else by its bytecode."""

from __future__ import annotations

import _ast
import marshal
from _weakref import ref
from types import CodeType, FunctionType
from typing import Any

from xxhash import xxh3_128_digest

from .._python.docstrings import dedented_doc
from .evidence import ITERABLE_COROUTINE
from .names import nested_codes
from .received import MAGIC
from .records import describe_code
from .scaffold import syntax_tree
from .source import Source, plain_doc
from .syntax import FUTURE_ANNOTATIONS

_NESTED = 0x10
_DOCUMENTED = (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.ClassDef, _ast.Module)
# How the text was spelled, not what it means.
_SPELLING = ("kind", "type_comment", "type_ignores")


# Version 2 is the last that records neither reference counts nor interning.
MARSHAL_VERSION = 2


def digest_of(value: Any) -> bytes:
    """For atoms, and lists and tuples of them."""
    return xxh3_128_digest(marshal.dumps(value, MARSHAL_VERSION))


class CodeFacts:
    """`names_module` says that the code reads `__name__`."""

    __slots__ = ("digest", "names_module", "watch")

    def __init__(self, code: CodeType, function: FunctionType | None) -> None:
        source = describe_code(code, function).source(code, function)
        if isinstance(source, Source):
            tokens, details = _source_tokens(source)
        else:
            tokens, details = _bytecode_tokens(code), []
        # Checkpoints store digests, so the first half is frozen. See `is_stored_digest_of`.
        self.digest = digest_of(tokens) + (digest_of(details) if details else b"")
        self.names_module = "__name__" in tokens
        key = id(code)
        self.watch = ref(code, lambda _, forget=_facts.pop: forget(key, None))  # type: ignore[misc]


_facts: dict[int, CodeFacts] = {}


def facts_of(code: CodeType, function: FunctionType | None = None) -> CodeFacts:
    return _facts.get(id(code)) or _facts.setdefault(id(code), CodeFacts(code, function))


def code_digest(function: FunctionType) -> str:
    """A digest of the parameters and body alone: no name, default, cell or global."""
    return facts_of(function.__code__, function).digest.hex()


def is_stored_digest_of(stored: str | None, digest: str | None) -> bool:
    """Whether both stand for the same code. A file of release 0.1 has only the first half."""
    return bool(stored and digest and digest.startswith(stored))


def _source_tokens(source: Source) -> tuple[list[Any], list[Any]]:
    """The tokens, and the details that they do not tell apart."""
    details: list[Any] = ["awaitable"] if source.flags & ITERABLE_COROUTINE else []
    tree: Any = syntax_tree(source)
    if hasattr(tree, "name"):
        tree.name = ""
    tokens: list[Any] = ["source", source.class_name.lstrip("_")]
    pending = [tree]
    while pending:
        item = pending.pop()
        if type(item) is list:
            tokens.append([len(item)])
            pending += item
        elif isinstance(item, _ast.AST):
            item = _normalized(item, details)
            fields = _fields(item)
            tokens.append((type(item).__name__, *fields))
            pending += fields.values()
            if type(item) is _ast.MatchSingleton and not item.value:
                details.append(item.value)  # `_fields` takes None and False for empty.
        else:
            tokens.append(item)
    return tokens + _settings(source, tokens), details


def _fields(node: Any) -> dict[str, Any]:
    if type(node) is _ast.Constant:
        return {"value": node.value}
    # A field that a later Python added is empty in text that an earlier one accepts.
    values = {name: getattr(node, name, None) for name in sorted(node._fields)}
    return {name: value for name, value in values.items() if value and name not in _SPELLING}


def _normalized(node: Any, details: list[Any]) -> Any:
    if type(node) is _ast.JoinedStr:
        return _joined(node)
    if isinstance(node, _DOCUMENTED) and node.body and type(node.body[0]) is _ast.Expr:
        first = node.body[0].value
        if type(first) is _ast.Constant:
            details.append(dedented_doc(first.value))
            first.value = plain_doc(first.value)
    return node


def _joined(node: Any) -> Any:
    """Each Python's parser cuts the literal text of an f-string in other places."""
    values: list[Any] = []
    for value in node.values:
        if values and type(value) is type(values[-1]) is _ast.Constant:
            values[-1] = _ast.Constant(f"{values[-1].value!s}{value.value!s}")
        elif type(value) is not _ast.Constant or value.value:
            values.append(value)
    if all(type(value) is _ast.Constant for value in values):
        return values[0] if values else _ast.Constant("")
    node.values = values
    return node


def _settings(source: Source, tokens: list[Any]) -> list[Any]:
    """The compiler's settings, where this text is such that they matter."""
    words = {word for token in tokens if type(token) is tuple for word in token}
    postponed = source.flags & FUTURE_ANNOTATIONS and not words.isdisjoint(
        ("annotation", "returns")
    )
    optimized = source.optimize and ("Assert" in words or "__debug__" in tokens)
    return [bool(postponed), bool(optimized)]


def _bytecode_tokens(code: CodeType) -> list[Any]:
    tokens: list[Any] = ["bytecode", MAGIC]
    for each in nested_codes(code):
        tokens += each.co_code, getattr(each, "co_exceptiontable", b""), each.co_flags & ~_NESTED
        tokens += each.co_argcount, each.co_posonlyargcount, each.co_kwonlyargcount
        tokens += each.co_varnames, each.co_freevars, each.co_cellvars, *each.co_names
        tokens.append([_constant(value) for value in each.co_consts])
    return tokens


def _constant(value: Any) -> Any:
    kind = type(value)
    if kind is CodeType:
        return ["code", value.co_name]
    if kind is slice:
        return ["slice", *map(_constant, (value.start, value.stop, value.step))]
    if kind is frozenset:
        return ["set", *sorted(digest_of(_constant(item)) for item in value)]
    return tuple(map(_constant, value)) if kind is tuple else value


def code_diff(a: FunctionType, b: FunctionType) -> str:
    """A unified diff of the two functions' text, or of their bytecode. Empty if the code agrees."""
    if code_digest(a) == code_digest(b):
        return ""
    listings = [listing_of(each, True) for each in (a, b)]
    if listings[0] == listings[1]:  # Two lambdas on one line.
        listings = [listing_of(each, False) for each in (a, b)]
    return text_diff(listings[0], listings[1], "a", "b")


def text_diff(a: list[str], b: list[str], *titles: str) -> str:
    from difflib import unified_diff

    return "\n".join(unified_diff(a, b, titles[0], titles[1], lineterm=""))


def listing_of(function: FunctionType, as_text: bool = True) -> list[str]:
    import dis
    import textwrap

    code = function.__code__
    source = describe_code(code, function).source(code, function)
    if as_text and isinstance(source, Source):
        return textwrap.dedent(source.text).splitlines()
    steps = [step for each in nested_codes(code) for step in dis.get_instructions(each)]
    return [f"{step.opname} {step.argrepr.partition(' at 0x')[0]}".rstrip() for step in steps]
