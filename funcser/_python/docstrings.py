"""From 3.13 the compiler takes the indentation off docstrings."""

from __future__ import annotations

from .._types import Any


def dedented_doc(doc: Any) -> Any:
    """The same for a docstring as it was written, and as any Python compiles it."""
    if type(doc) is not str:
        return doc
    first, *rest = doc.expandtabs().split("\n")
    texts = [line for line in rest if line.strip(" ")]
    margin = min((len(line) - len(line.lstrip(" ")) for line in texts), default=len(doc) * 8)
    return "\n".join([first.lstrip(" "), *(line[margin:] for line in rest)])
