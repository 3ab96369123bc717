"""A report as a tree of text."""

from __future__ import annotations

import sys
from collections.abc import Callable, Iterator

from . import wording
from .model import Branch, Report

Paint = Callable[[str, str], str]

# For a branch, for the last branch, and for what passes beside one.
_LINES, _ASCII = ("├─ ", "└─ ", "│  "), ("|- ", "`- ", "|  ")


def render(report: Report, paint: Paint = lambda text, tone: text) -> str:
    tree = report._tree
    is_unicode = str(getattr(sys.stdout, "encoding", None) or "utf").lower().startswith("utf")
    lines = [f"{paint(tree.step, 'strong')} {paint(*wording.verdict(report))}"]
    if tree.entry or tree.children:
        lines += ["", *_lines(tree, paint, _LINES if is_unicode else _ASCII, 0)]
    for title, spans in wording.sections(report):
        lines += ["", paint(title, "strong"), *(f"  {paint(*span)}" for span in spans)]
    return "\n".join(lines)


def _lines(branch: Branch, paint: Paint, art: tuple[str, str, str], level: int) -> Iterator[str]:
    fork, corner, stem = art
    children, rest = wording.shown(branch, level)
    yield "".join(paint(*span) for span in wording.heading(branch))
    for span in wording.details(branch):
        yield (stem if branch.children else "   ") + paint(*span)
    for child in children:
        is_last = child is children[-1] and not rest
        first, *others = _lines(child, paint, art, level + 1)
        yield (corner if is_last else fork) + first
        yield from (("   " if is_last else stem) + line for line in others)
    if rest:
        yield corner + paint(rest, "dim")
