"""The names in a string that a library will evaluate: a pandas query, a formula or a magic."""

from __future__ import annotations

import re
from keyword import iskeyword

_MARKED = re.compile(r"(?<![\w@])@([^\W\d]\w*)")
_NAME = re.compile(r"(?<![\w.])[^\W\d]\w*")
_QUOTED = re.compile(r"'[^']*'|\"[^\"]*\"|`[^`]*`")
_NEIGHBOURS = re.compile(r"(\w+)\s+(?=(\w+))")
_TILDE = re.compile(r"~\s*[^\s/\\]")


def marked_names(text: str) -> list[str]:
    """Those written as `@limit`."""
    return _MARKED.findall(text)


def all_names(text: str) -> list[str]:
    """Each word that is not an attribute."""
    return _NAME.findall(text)


def names_in(text: str, is_evaluated: bool) -> list[str]:
    """Those of a query or a formula. `is_evaluated` says that a bare expression counts too."""
    found = marked_names(text)
    if (is_evaluated or _TILDE.search(text)) and not _is_prose(text):
        found += all_names(text)
    return found


def _is_prose(text: str) -> bool:
    """In an expression, only a keyword stands next to another word."""
    pairs = _NEIGHBOURS.findall(_QUOTED.sub("()", text))
    return any(not (iskeyword(left) or iskeyword(right)) for left, right in pairs)
