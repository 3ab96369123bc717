"""Tell whether an older Python could fail to read a definition's text."""

from __future__ import annotations

import _ast

from .._python.versions import MINORS
from .._types import Any
from .source import Source
from .syntax import MODES, bare_text, children, parse, walk

COMPREHENSIONS = (_ast.ListComp, _ast.SetComp, _ast.DictComp, _ast.GeneratorExp)
# Without its blanks, text has one of these wherever the checks below could find something.
_SIGNS = ('f"', "f'", 'fr"', "fr'", "[*", ",*", ":*", "{*", "(*", "\n*")
_WORDS = ("async", "await", "case", "lazy", "global", ":=")


def may_be_new(source: Source) -> bool:
    """A wrong yes only makes a payload larger."""
    if source.minor == MINORS[0]:
        return False
    text = bare_text(source)[0]
    try:
        tree = parse(text, MODES.get(source.kind, "exec"), source.flags, MINORS[0])
    except SyntaxError:
        return True
    # The parser does not hold the rest against an older version.
    if "\\N{" in text:
        return True
    packed = text.replace(" ", "").replace("\t", "").lower()
    if not any(sign in packed for sign in _SIGNS + _WORDS):
        return False
    lines = text.encode(errors="surrogatepass").split(b"\n")
    return any(_is_new(node, lines) for node in walk(tree))


def _is_new(node: Any, lines: list[bytes]) -> bool:
    kind = type(node)
    if kind is _ast.JoinedStr:
        return _has_new_fields(node, lines)
    if kind is _ast.Subscript:
        return any(type(item) is _ast.Starred for item in getattr(node.slice, "elts", ()))
    if kind is _ast.arg:
        return type(node.annotation) is _ast.Starred
    if kind is _ast.MatchValue or kind is _ast.MatchMapping:
        return any(type(each) is _ast.UAdd for each in walk(node))
    if kind is _ast.ExceptHandler:
        return any(type(each) is _ast.Global for each in walk(node))
    if kind in COMPREHENSIONS:
        return unpacks(node) or is_async_by_nesting(node) or rebinds_its_target(node)
    return bool(getattr(node, "is_lazy", False))


def _has_new_fields(string: Any, lines: list[bytes]) -> bool:
    """Before 3.12, an f-string was read as a string first, and then its fields were cut out."""
    around = _text_at(string, lines)
    fields = [each for each in string.values if type(each) is _ast.FormattedValue]
    texts = [_text_at(field, lines) for field in fields]
    for field, text in zip(fields, texts, strict=True):
        around = around.replace(text, b"", 1)
        inner = getattr(field.format_spec, "values", ())
        if any(getattr(each, "format_spec", None) for each in inner):
            return True
    banned = [b"\\", b"#", b"\n", b"!r ", b"!s ", b"!a ", *(q for q in (b"'", b'"') if q in around)]
    return any(each in text for text in texts for each in banned)


def _text_at(node: Any, lines: list[bytes]) -> bytes:
    *whole, last = lines[node.lineno - 1 : node.end_lineno]
    return b"\n".join([*whole, last[: node.end_col_offset]])[node.col_offset :]


def unpacks(comprehension: Any) -> bool:
    if type(comprehension) is _ast.DictComp:
        return comprehension.value is None
    return type(comprehension.elt) is _ast.Starred


def is_async_by_nesting(comprehension: Any) -> bool:
    """From 3.11, a comprehension that holds an asynchronous one is asynchronous too."""
    return not _waits(comprehension, False) and _waits(comprehension, True)


def _waits(comprehension: Any, or_within: bool) -> bool:
    # The first iterable is evaluated outside it.
    outside = comprehension.generators[0].iter
    pending = [comprehension]
    for node in pending:
        if type(node) is _ast.Await or getattr(node, "is_async", False):
            return True
        for child in children(node):
            is_apart = type(child) is _ast.GeneratorExp or not or_within
            if child is outside or type(child) is _ast.Lambda:
                continue
            is_closed = type(child) in COMPREHENSIONS and is_apart
            pending.append(child.generators[0].iter if is_closed else child)
    return False


def rebinds_its_target(comprehension: Any) -> bool:
    """Such as `[(b := 1) for b.x in items]`, which is allowed from 3.12."""
    bound = {each.target.id for each in walk(comprehension) if type(each) is _ast.NamedExpr}
    targets = [each for loop in comprehension.generators for each in walk(loop.target)]
    return any(getattr(each, "id", None) in bound for each in targets)
