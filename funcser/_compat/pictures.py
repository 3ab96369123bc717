"""A report as heat maps: an SVG picture, and an HTML page that opens to each case."""

from __future__ import annotations

import json
from collections.abc import Iterator
from html import escape
from pathlib import Path

from .results import (
    CRASH,
    OK,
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

# The hue tells the worst outcome, and the shade how common it is that a case is not ok.
_REFUSED = "refused, with an error"
_COLOURS = {
    OK: (27, 120, 90),
    _REFUSED: (120, 150, 185),
    WRONG: (230, 140, 20),
    CRASH: (185, 28, 48),
}
_CELL, _ROW, _MARGIN, _ACROSS = 36, 24, 34, 3


def html(report: Report) -> str:
    cells: list[dict[str, object]] = []
    maps = []
    for name, results in report.by_subject().items():
        pairs = by_pair(results)
        rows = [f"<tr><th></th>{''.join(f'<th>{each}</th>' for each in report.pythons)}</tr>"]
        for writer in report.pythons:
            row = ""
            for reader in report.pythons:
                found = pairs.get((writer, reader))
                row += f"<td>{_button(found, len(cells)) if found else ''}</td>"
                cells += [_cell_data(report, found)] if found else []
            rows.append(f"<tr><th>{writer}</th>{row}</tr>")
        totals = [
            f"<p>{trip}: {_counts(found)}</p>" for trip, found in by_crossing(results).items()
        ]
        table = f"<table>{''.join(rows)}</table>{''.join(totals)}"
        maps.append(f"<section><h2>{escape(name)}</h2>{table}</section>")
    scripts = {_key(each.result): each.script for each in report.reproductions}
    data = {"cells": cells, "sources": report.sources, "scripts": scripts}
    fields = {
        "summary": f"{report.scope()}.<br><code>{escape(report.command)}</code>",
        "legend": "".join(
            f'<span><i style="background:rgb{colour}"></i>{name}</span>'
            for name, colour in _COLOURS.items()
        ),
        "maps": "".join(maps),
        "notes": "".join(f"<li>{escape(note)}</li>" for note in report.notes),
        "data": json.dumps(data, separators=(",", ":")).replace("<", "\\u003c"),
    }
    pieces = Path(__file__).with_name("report.html").read_text("utf-8").split("%%")
    return "".join(fields[piece] if index % 2 else piece for index, piece in enumerate(pieces))


def svg(report: Report) -> str:
    subjects, size = report.by_subject(), len(report.pythons)
    panel_width, panel_height = max(_MARGIN + size * _CELL, 200) + 24, size * _ROW + 78
    width = _ACROSS * panel_width + 16
    height = -(-len(subjects) // _ACROSS) * panel_height + 72
    parts = [
        f'<svg xmlns="http://www.w3.org/2000/svg" width="{width}" height="{height}" '
        f'viewBox="0 0 {width} {height}" font-family="Helvetica,Arial,sans-serif" font-size="11">',
        '<rect width="100%" height="100%" rx="6" fill="#fff"/>',
        _text(16, 22, "Percent of programs that come back behaving the same. Writers down, "
              "readers across; one Python is outlined.", 'font-size="12"'),
    ]  # fmt: skip
    parts.append(_text(16, 43, "Worst outcome:"))
    left = 104
    for name, colour in _COLOURS.items():
        parts.append(f'<rect x="{left}" y="33" width="12" height="12" fill="rgb{colour}"/>')
        parts.append(_text(left + 17, 43, name))
        left += 40 + 6 * len(name)
    for index, (name, results) in enumerate(subjects.items()):
        row, column = divmod(index, _ACROSS)
        place = f"translate({16 + column * panel_width},{62 + row * panel_height})"
        parts += [f'<g transform="{place}">', *_panel(report, name, results), "</g>"]
    return "\n".join([*parts, _text(16, height - 12, report.scope(), 'fill="#555"'), "</svg>\n"])


def _panel(report: Report, name: str, results: list[Result]) -> Iterator[str]:
    versions, centred = list(report.pythons), 'text-anchor="middle"'
    yield _text(0, 14, name, 'font-size="14" font-weight="bold"')
    for index, version in enumerate(versions):
        yield _text(_MARGIN + index * _CELL + 17, 33, version, f'{centred} fill="#555"')
        yield _text(0, 54 + index * _ROW, version, 'fill="#555"')
    for (writer, reader), found in by_pair(results).items():
        x, y = _MARGIN + versions.index(reader) * _CELL, 39 + versions.index(writer) * _ROW
        fill, ink = _paint(found)
        style = f'fill="{fill}"' + ' stroke="#111" stroke-width="1.5"' * (writer == reader)
        yield f'<rect x="{x}" y="{y}" width="{_CELL - 2}" height="{_ROW - 2}" {style}/>'
        yield _text(x + 17, y + 15, str(percent_ok(found)), f'{centred} fill="{ink}"')
    shares = [f"{trip} {percent_ok(found)}%" for trip, found in by_crossing(results).items()]
    yield _text(_MARGIN, 53 + len(versions) * _ROW, ", ".join(shares))


def _text(x: int, y: int, words: str, style: str = "") -> str:
    return f'<text x="{x}" y="{y}" {style}>{escape(words)}</text>'


def _paint(results: list[Result]) -> tuple[str, str]:
    """The colours of a cell and of its number."""
    outcome = worst(results)
    strength = 1 if outcome == OK else 1 - 0.006 * percent_ok(results)
    colour = [round(255 - (255 - c) * strength) for c in _COLOURS.get(outcome, _COLOURS[_REFUSED])]
    brightness = 0.3 * colour[0] + 0.59 * colour[1] + 0.11 * colour[2]
    return "#{:02x}{:02x}{:02x}".format(*colour), "#fff" if brightness < 130 else "#111"


def _counts(results: list[Result]) -> str:
    return ", ".join(f"{count:,} {name}" for name, count in tally(results).items() if count)


def _button(results: list[Result], number: int) -> str:
    fill, ink = _paint(results)
    return (
        f'<button id="cell{number}" style="background:{fill};color:{ink}" '
        f'title="{_counts(results)}">{percent_ok(results)}</button>'
    )


def _key(result: Result) -> str:
    return f"{result.subject} {result.writer} {result.reader} {result.case}"


def _cell_data(report: Report, results: list[Result]) -> dict[str, object]:
    first, shrunk = results[0], {_key(each.result) for each in report.reproductions}
    listed = [result for result in results if result.case in report.sources]
    listed.sort(key=lambda each: (_key(each) not in shrunk, -OUTCOMES.index(each.outcome)))
    return {
        "title": f"{first.subject}, {first.writer} to {first.reader}",
        "key": f"{first.subject} {first.writer} {first.reader}",
        "counts": _counts(results),
        "cases": [(each.case, each.outcome, each.detail) for each in listed],
    }
