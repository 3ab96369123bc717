"""A report as text: for the terminal, and for a Markdown page."""

from __future__ import annotations

import re
from collections.abc import Sequence

from .results import (
    CRASH,
    OUTCOMES,
    WRONG,
    Report,
    Result,
    by_crossing,
    by_pair,
    percent_ok,
    tally,
    worst,
)

LEGEND = "Percent ok; writers down, readers across. ! some wrong, !! some crashed."
_MARKS = {WRONG: "!", CRASH: "!!"}
_BEGIN, _END = "<!-- matrix -->", "<!-- end of matrix -->"

Rows = list[list[str]]


def terminal(report: Report, width: int = 100) -> str:
    grids = [
        [name, *_aligned(_grid(report, results))] for name, results in report.by_subject().items()
    ]
    column = max((len(line) for grid in grids for line in grid), default=0) + 4
    across, lines = max(1, width // column), [LEGEND, ""]
    for start in range(0, len(grids), across):
        for row in zip(*grids[start : start + across], strict=True):
            lines.append("".join(part.ljust(column) for part in row).rstrip())
        lines.append("")
    for table in _totals(report):
        lines += [*_aligned(table), ""]
    return "\n".join([*lines, report.scope()])


def markdown(report: Report, page: str = "") -> str:
    """The tables in Markdown. If `page` has the two markers, that page with them in between."""
    lines = [_BEGIN, "```console", f"$ {report.command}", "```", "", f"{report.scope()}.", ""]
    for table in _totals(report):
        lines += [*_piped(table), ""]
    lines.append(LEGEND)
    for name, results in report.by_subject().items():
        lines += ["", *_piped(_grid(report, results, name))]
    text = "\n".join([*lines, _END])
    if not page:
        return text + "\n"
    page, count = re.subn(f"{_BEGIN}.*?{_END}", lambda _: text, page, flags=re.DOTALL)
    if not count:
        raise ValueError(f"the Markdown page has no {_BEGIN} and {_END} to put the tables between")
    return page


def _totals(report: Report) -> list[Rows]:
    tables: dict[str, Rows] = {}
    for name, results in report.by_subject().items():
        for trip, found in by_crossing(results).items():
            rows = tables.setdefault(trip, [[trip, *OUTCOMES]])
            rows.append([name, *(f"{count:,}" for count in tally(found).values())])
    return list(tables.values())


def _grid(report: Report, results: list[Result], corner: str = "") -> Rows:
    cells = {
        pair: f"{_MARKS.get(worst(found), '')}{percent_ok(found)}"
        for pair, found in by_pair(results).items()
    }
    rows = [[corner, *report.pythons]]
    for writer in report.pythons:
        rows.append([writer, *(cells.get((writer, reader), "") for reader in report.pythons)])
    return rows


def _aligned(rows: Rows) -> list[str]:
    first, *rest = (max(map(len, column)) for column in zip(*rows, strict=True))
    return [
        "  ".join([row[0].ljust(first), *map(str.rjust, row[1:], rest)]).rstrip() for row in rows
    ]


def _piped(rows: Rows) -> list[str]:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(cells)} |"

    return [line(rows[0]), line(["---", *["---:"] * (len(rows[0]) - 1)]), *map(line, rows[1:])]
