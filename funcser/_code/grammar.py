"""Tell which Python's grammar a definition needs."""

from __future__ import annotations

import ast
import io
import tokenize
import warnings

from .._python.versions import SINCE, SUPPORTED
from .source import Source
from .syntax import MODES, bare_text, parse_definition


def oldest_minor(source: Source) -> int:
    """Where this Python cannot parse the text at all, only the writer is known to."""
    try:
        tree = parse_definition(source)
    except SyntaxError:
        return source.minor
    text = bare_text(source)[0]
    oldest = SUPPORTED[0][1]
    # The parser's feature_version does not cover these two.
    if _needs_new_fstrings(text):
        oldest = SINCE["nested f-string quotes"]
    elif any(map(_is_variadic, ast.walk(tree))):
        oldest = SINCE["starred subscripts"]
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        for minor in range(oldest, source.minor):
            try:
                ast.parse(text, mode=MODES.get(source.kind, "exec"), feature_version=(3, minor))
            except SyntaxError:
                continue
            return minor
    return source.minor


def _is_variadic(node: ast.AST) -> bool:
    """Spot `*args: *Ts` and `x[*a]`, but not `x[(*a,)]`."""
    if isinstance(node, ast.arg):
        return isinstance(node.annotation, ast.Starred)
    if not isinstance(node, ast.Subscript) or not isinstance(node.slice, ast.Tuple):
        return False
    items = node.slice.elts
    return any(isinstance(item, ast.Starred) for item in items) and (
        (node.slice.lineno, node.slice.col_offset) == (items[0].lineno, items[0].col_offset)
    )


def _needs_new_fstrings(text: str) -> bool:
    """Spot a field with a backslash, a comment, a line break or the quotes of its own string."""
    quotes: list[str] = []
    for token in tokenize.generate_tokens(io.StringIO(text).readline):
        kind = tokenize.tok_name[token.type]
        if kind == "FSTRING_END":
            quotes.pop()
            continue
        around = quotes[:-1] if kind == "FSTRING_MIDDLE" else quotes
        if around and (kind == "COMMENT" or "\\" in token.string):
            return True
        for quote in around:
            if quote in token.string or (len(quote) == 1 and "\n" in token.string):
                return True
        if kind == "FSTRING_START":
            quotes.append(token.string.lstrip("fFrR"))
    return False
