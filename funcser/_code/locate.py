"""Find the definitions in a text that may be a given code object's, parsing little."""

from __future__ import annotations

import _ast

from .evidence import MINOR, family
from .source import split_lines
from .syntax import COMPILE_ERRORS, parse, parse_definition, shape_of, start_line, walk

TYPE_CHECKING = False
if TYPE_CHECKING:
    from collections.abc import Iterator
    from types import CodeType
    from typing import Any

    from .source import Source

    # The row that a definition starts at, and the fields of a Source that its text decides.
    Candidate = tuple[int, dict[str, Any]]

_DEFINITIONS = (_ast.FunctionDef, _ast.AsyncFunctionDef, _ast.Lambda)
_BLANKS = " \t\f"
# How many same-named definitions on other lines to try, in a file that was edited.
_MOST_MOVED = 16


class Text:
    """A file, a notebook cell, or the text of a received function, which is then its `origin`."""

    def __init__(self, text: str, origin: Source | None = None) -> None:
        self.lines = split_lines(text)
        self.size = len(text)
        self.origin = origin
        self._first_line = origin.first_line if origin else 1
        self._index: dict[int | str, list[Candidate]] | None = None

    def candidates(self, code: CodeType) -> Iterator[Candidate]:
        """Yield the definitions that start at the code's first line."""
        row = code.co_firstlineno - self._first_line
        if not 0 <= row < len(self.lines):
            return
        if not any(word in self.lines[row] for word in ("def", "lambda", "@")):
            return
        near = self._near(code, row) if self._index is None else []
        yield from near
        for candidate in self._indexed().get(row, ()):
            if candidate not in near:
                yield candidate

    def moved_candidates(self, code: CodeType) -> list[Candidate]:
        """List definitions of the code's name on other lines, nearest first."""
        row = code.co_firstlineno - self._first_line
        others = [found for found in self._indexed().get(code.co_name, ()) if found[0] != row]
        return sorted(others, key=lambda found: abs(found[0] - row))[:_MOST_MOVED]

    def guess_qualname(self, row: int, name: str) -> str:
        """Read a qualified name off the indentation, for 3.10, whose code objects have none."""
        indent = _indent(self.lines[row]) if MINOR < 11 else 0
        while indent and row:
            row -= 1
            line = self.lines[row]
            if _is_code(line) and _indent(line) < indent and line.lstrip()[0] not in ")]":
                indent = _indent(line)
                words = line.replace("(", " ").replace(":", " ").split()
                keyword, owner, *_ = [*words[words[:1] == ["async"] :], "", ""]
                if keyword in ("def", "class"):
                    name = f"{owner}{'.<locals>' if keyword == 'def' else ''}.{name}"
        if indent and self.origin:
            name = self.origin.scope + name[name.find(".<locals>.") :] if "." in name else name
        return name

    def _near(self, code: CodeType, row: int) -> list[Candidate]:
        """Parse just the block that seems to hold the definition."""
        lines = self.lines
        indent = _indent(lines[row])
        ends = [line or 0 for member in family(code) for _, _, line in member.co_lines()]
        end = max(row, max(ends, default=0) - self._first_line) + 1
        while end < len(lines) and not (_is_code(lines[end]) and _indent(lines[end]) <= indent):
            end += 1
        try:
            tree = parse("\n".join(["if 1:" if indent else "", *lines[row:end], ""]))
        except COMPILE_ERRORS:
            return []
        statements = (tree.body[0].body if indent else tree.body)[:1]
        nodes = walk(tree) if "lambda" in lines[row] else statements
        return [
            self._candidate(node, row - 2)
            for node in nodes
            if isinstance(node, _DEFINITIONS) and start_line(node) == 2
        ]

    def _indexed(self) -> dict[int | str, list[Candidate]]:
        """Parse the whole text once, and list its definitions by row and by name."""
        if self._index is None:
            index: dict[int | str, list[Candidate]] = {}
            for node in self._all_definitions():
                try:
                    candidate = self._candidate(node, -self._first_line)
                except IndexError:  # before 3.12, positions inside an f-string can be wrong
                    continue
                for key in (candidate[0], getattr(node, "name", "<lambda>")):
                    index.setdefault(key, []).append(candidate)
            self._index = index
        return self._index

    def _all_definitions(self) -> list[Any]:
        try:
            if self.origin:
                nodes = walk(parse_definition(self.origin))[1:]
            else:
                nodes = walk(parse("\n".join([*self.lines, ""])))
        except COMPILE_ERRORS:
            return []
        return [node for node in nodes if isinstance(node, _DEFINITIONS)]

    def _candidate(self, node: Any, shift: int) -> Candidate:
        """Cut out the lines of `node`, whose line numbers plus `shift` are rows."""
        row, end = start_line(node) + shift, node.end_lineno + shift + 1
        if isinstance(node, _ast.Lambda):
            end = _end_of_brackets(self.lines, row, end)
        elif node.body[0].lineno > node.lineno:
            end = _end_of_comments(
                self.lines, end, _indent(self.lines[node.body[0].lineno + shift])
            )
        lines = self.lines[row:end]
        return row, {"text": "\n".join([*lines, ""]), **shape_of(node, lines, row - shift)}


def _indent(line: str) -> int:
    blanks = line[: len(line) - len(line.lstrip(_BLANKS))]
    return len(blanks.rpartition("\f")[2].expandtabs())


def _is_code(line: str) -> bool:
    return line.lstrip(_BLANKS)[:1] not in ("", "#")


def _end_of_comments(lines: list[str], end: int, indent: int) -> int:
    """Take in the comments that close a body, as inspect.getsource does."""
    for row in range(end, len(lines)):
        if _is_code(lines[row]):
            break
        if lines[row].strip():
            if _indent(lines[row]) < indent:
                break
            end = row + 1
    return end


def _end_of_brackets(lines: list[str], start: int, end: int) -> int:
    """Go on until what a lambda's lines open is closed; inspect.getsource fails on less."""
    depth, quote = 0, ""
    for row in range(start, len(lines)):
        line, column = lines[row], 0
        while column < len(line):
            character, step = line[column], 1
            if character == "\\":
                step = 2
            elif quote:
                if line.startswith(quote, column):
                    quote, step = "", len(quote)
            elif character in "'\"":
                quote = character * (3 if line.startswith(character * 3, column) else 1)
                step = len(quote)
            elif character == "#":
                break
            else:
                depth += (character in "([{") - (character in ")]}")
            column += step
        if row + 1 >= end and depth <= 0 and len(quote) < 3 and column <= len(line):
            return row + 1
    return end
