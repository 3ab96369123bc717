"""A report as HTML, for notebooks. Its colours read on a light theme and on a dark one."""

from __future__ import annotations

from html import escape

from . import wording
from .model import Branch, Report

_STYLES = {
    "good": "color:#2e9448",
    "warn": "color:#b87a00",
    "bad": "color:#e0433e",
    "dim": "opacity:.65",
    "strong": "font-weight:bold",
}
_INDENT = "margin-left:1.5em"
_OPEN_LEVELS = 2


def render(report: Report) -> str:
    tree = report._tree
    parts = [f"<p>{_span(tree.step, 'strong')} {_span(*wording.verdict(report))}</p>"]
    if tree.entry or tree.children:
        parts.append(_branch(tree, 0))
    for title, spans in wording.sections(report):
        parts.append(f"<p>{_span(title, 'strong')}</p>{_block(spans)}")
    return f'<div style="font-family:monospace;white-space:pre-wrap">{"".join(parts)}</div>'


def _branch(branch: Branch, level: int) -> str:
    heading = "".join(_span(*span) for span in wording.heading(branch))
    children, rest = wording.shown(branch, level)
    inside = "".join(_branch(child, level + 1) for child in children)
    notes = _block(wording.details(branch))
    if not (notes or inside or rest):
        return f"<div>{heading}</div>"
    is_open = branch.needs_attention or (level < _OPEN_LEVELS and bool(children))
    return (
        f'<details{" open" if is_open else ""}><summary style="display:list-item">{heading}'
        f'</summary>{notes}<div style="{_INDENT}">{inside}{_span(rest, "dim")}</div></details>'
    )


def _block(spans: list[wording.Span]) -> str:
    return "".join(f'<div style="{_INDENT}">{_span(*span)}</div>' for span in spans)


def _span(text: str, tone: str) -> str:
    escaped = escape(text)
    return f'<span style="{_STYLES[tone]}">{escaped}</span>' if tone and text else escaped
