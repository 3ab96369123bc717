"""The words of a report, shared by its text and its HTML."""

from __future__ import annotations

import sys

from .._python.library import ALL, span
from .._python.versions import PYTHON, SUPPORTED
from .model import Branch, Entry, Report

# A piece of text, and its tone: "good", "warn", "bad", "dim", "strong" or "".
Span = tuple[str, str]

MOST_LEVELS = 40
_MOST_BRANCHES, _MOST_PROBLEMS = 40, 200
_OLDEST = SUPPORTED[0]
_SHOWN_CAPTURES = 5


def size_text(size: float) -> str:
    for unit in ("B", "kB", "MB", "GB"):
        if size < 999.95:
            return f"{size:.0f} B" if unit == "B" else f"{size:.1f} {unit}"
        size /= 1000
    return f"{size:.1f} TB"


def counted(count: int, noun: str) -> str:
    return f"{count} {noun}{'' if count == 1 else 's'}"


def verdict(report: Report) -> Span:
    if not report.ok:
        return f"cannot be saved: {counted(len(report.problems), 'problem')}", "bad"
    start = f"can be saved (about {size_text(report.size)})"
    if report.warnings:
        start += f" with {counted(len(report.warnings), 'warning')}"
    if not report.portable:
        return f"{start}, but is not portable: only Python {_minor()} can load it", "warn"
    reach = "" if report._minors == ALL else f" to {span(report._minors)}"
    return f"{start}, and is portable{reach}", "warn" if report.warnings else "good"


def _minor() -> str:
    return PYTHON.rpartition(".")[0]


def heading(branch: Branch) -> list[Span]:
    spans = [(f"{branch.step}: ", "strong")] if branch.step else []
    spans.append((branch.name, ""))
    if branch.problem is not None:
        return [*spans, (" [cannot be saved]", "bad")]
    return spans if branch.entry is None else [*spans, _status(branch.entry)]


def _status(entry: Entry) -> Span:
    if not entry.portable:
        return f" [{entry.strategy}, not portable]", "warn"
    if entry.minimum_python is None:
        return f" [{entry.strategy}]", "good"
    words = [entry.strategy, "portable"]
    if entry.recovered:
        words.append("source recovered from bytecode")
    if entry.minimum_python > _OLDEST:
        words.append("needs Python {}.{}".format(*entry.minimum_python))
    return f" [{', '.join(map(str, words))}]", "good"


def details(branch: Branch) -> list[Span]:
    entry = branch.entry
    if entry is None or branch.problem is not None:
        return []
    lines = [(f"{name} refused: {reason}", "dim") for name, reason in entry.refusals.items()]
    lines += [(f"needs {what}", "warn") for what in entry.needs]
    return [*lines, (entry.note, "warn")] if entry.note else lines


def shown(branch: Branch, level: int) -> tuple[list[Branch], str]:
    """The children to show, those that need attention above all, and a line for the rest."""
    room = _MOST_BRANCHES if level < MOST_LEVELS else 0
    chosen = set(sorted(branch.children, key=lambda child: not child.needs_attention)[:room])
    hidden = len(branch.children) - len(chosen)
    rest = f"and {hidden} more, in .entries and .problems" if hidden else ""
    return [child for child in branch.children if child in chosen], rest


def sections(report: Report) -> list[tuple[str, list[Span]]]:
    """What follows the tree: a title and lines for each part that has any."""
    problems: list[Span] = []
    for problem in report.problems[:_MOST_PROBLEMS]:
        first, *rest = str(problem).split("\n")
        problems += [(first, "bad"), *((line, "") for line in rest)]
    if report.problems[_MOST_PROBLEMS:]:
        problems.append((f"and {len(report.problems) - _MOST_PROBLEMS} more", "dim"))
    standard = [m for m in report.imports if m.partition(".")[0] in sys.stdlib_module_names]
    others = [module for module in report.imports if module not in standard]
    imports = [(", ".join(others), "")] if others else []
    if standard:
        imports.append((f"standard library: {', '.join(standard)}", "dim"))
    captures = [
        (f"{size_text(each.size):>8}  {each.path}: {each.name}", "")
        for each in report.captures[:_SHOWN_CAPTURES]
    ]
    doubts = [
        (line, "" if number else "warn")
        for warning in report.warnings[:_MOST_PROBLEMS]
        for number, line in enumerate(str(warning).split("\n"))
    ]
    titled = [("Problems", problems), ("Warnings", doubts), ("Imports", imports)]
    titled.append(("Heaviest captures", captures))
    return [(title, lines) for title, lines in titled if lines]
