"""Short tables of text."""

from __future__ import annotations

from collections.abc import Mapping, Sequence

from .wording import size_text


def table(rows: Sequence[Sequence[str]]) -> list[str]:
    """One line for each row, with the first line of each cell."""
    cells = [[cell.partition("\n")[0] for cell in row] for row in rows]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    return ["  ".join(map(str.ljust, row, widths)).rstrip() for row in cells]


def variable_rows(variables: Mapping[str, tuple[str, int | None]]) -> list[tuple[str, ...]]:
    """A name, a type, a size and room for a note, largest first."""
    ordered = sorted(variables.items(), key=lambda each: -(each[1][1] or 0))
    return [(name, kind, size_text(size) if size else "", "") for name, (kind, size) in ordered]
