"""Find the definitions in a text that may be a given code object's, parsing little."""

from __future__ import annotations

import _ast
from collections.abc import Iterator
from types import CodeType

from .._python.versions import HAS
from .._types import Any
from .names import nested_codes
from .source import GENEXPR, split_lines
from .syntax import (
    COMPILE_ERRORS,
    DEFINITIONS,
    parse,
    parse_definition,
    require_stack,
    shape_of,
    start_line,
    walk,
)

TYPE_CHECKING = False
if TYPE_CHECKING:
    from .source import Source

    # The row that a definition starts at, and the fields of a Source that its text decides.
    Candidate = tuple[int, dict[str, Any]]

_BLOCK_WORDS = {"def", "class", "if", "elif", "else", "for", "while", "with", "match", "case"}
_BLOCK_WORDS |= {"try", "except", "finally"}
_BLANKS = " \t\f"
# How many same-named definitions on other lines to try, in a file that was edited.
_MOST_MOVED = 16
_MOST_ON_A_LINE = 4


class Text:
    """A file, a notebook cell, or the text of a received function, which is then its `origin`."""

    def __init__(self, text: str, origin: Source | None = None) -> None:
        self.lines = split_lines(text)
        self.size = len(text)
        self.origin = origin
        self.owner: object = None
        self._prefixes: dict[int, str] = {}
        self._first_line = origin.first_line if origin else 1
        self._index: dict[int | str, list[Candidate]] | None = None
        self._lambda_texts: dict[tuple[int, int], str] = {}

    def candidates(self, code: CodeType) -> Iterator[Candidate]:
        """Yield the definitions that start at the code's first line."""
        row = code.co_firstlineno - self._first_line
        if not 0 <= row < len(self.lines):
            return
        if code.co_name == "<genexpr>":
            yield from (each for each in self.named(code.co_name) if each[0] == row)
            return
        if not any(word in self.lines[row] for word in ("def", "lambda", "@")):
            return
        crowded = self.lines[row].count("lambda") > _MOST_ON_A_LINE
        is_quick = self._index is None and not crowded and not (self.origin and self.origin.tree)
        near = self._near(code, row) if is_quick else []
        yield from near
        found = self._indexed().get(row, [])
        for candidate in _around_body(code, found) if crowded else found:
            if candidate not in near:
                yield candidate

    def moved_candidates(self, code: CodeType) -> list[Candidate]:
        """List definitions of the code's name on other lines, nearest first."""
        row = code.co_firstlineno - self._first_line
        others = [found for found in self.named(code.co_name) if found[0] != row]
        return sorted(others, key=lambda found: abs(found[0] - row))[:_MOST_MOVED]

    def named(self, name: str) -> list[Candidate]:
        return self._indexed().get(name, [])

    def guess_qualname(self, row: int, name: str) -> str:
        """Read a qualified name off the indentation, for 3.10, whose code objects have none."""
        if HAS["qualified code"]:
            return name
        prefix = self._prefix(row)
        if self.origin:
            prefix = f"{self.origin.scope}.<locals>.{prefix.partition('.<locals>.')[2]}"
        return prefix + name

    def _prefix(self, row: int) -> str:
        indent = _indent(self.lines[row])
        siblings, prefix = [], ""
        for above in range(row, -1, -1) if indent else ():
            line = self.lines[above]
            if not _is_code(line) or _indent(line) > indent or line.lstrip()[:1] in ")]":
                continue
            if _indent(line) < indent:
                if "lambda" not in self.lines[row] and _words(line)[0] not in _BLOCK_WORDS:
                    continue  # inside a string or brackets
                prefix = self._prefix(above) + _scope_opened_by(line)
                break
            if above in self._prefixes:
                prefix = self._prefixes[above]
                break
            siblings.append(above)
        self._prefixes.update(dict.fromkeys(siblings, prefix))
        return prefix

    def _near(self, code: CodeType, row: int) -> list[Candidate]:
        """Parse just the block that seems to hold the definition."""
        lines = self.lines
        indent = _indent(lines[row])
        ends = [line or 0 for member in nested_codes(code) for _, _, line in member.co_lines()]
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
            if isinstance(node, DEFINITIONS) and start_line(node) == 2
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
                if self.origin and self.origin.tree:
                    from .parsed import inner_tree

                    candidate[1]["tree"] = inner_tree(node)
                keys = candidate[0], getattr(node, "name", "<lambda>")
                for key in ["<genexpr>"] if candidate[1]["kind"] == GENEXPR else keys:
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
            require_stack()
            return []
        return [node for node in nodes if isinstance(node, DEFINITIONS)]

    def _candidate(self, node: Any, shift: int) -> Candidate:
        """Cut out the lines of `node`, whose line numbers plus `shift` are rows."""
        row, end = start_line(node) + shift, node.end_lineno + shift + 1
        if isinstance(node, _ast.expr):
            if (row, end) not in self._lambda_texts:
                lines = self.lines[row : _end_of_brackets(self.lines, row, end)]
                self._lambda_texts[row, end] = "\n".join([*lines, ""])
            return row, {"text": self._lambda_texts[row, end], **shape_of(node, [], row - shift)}
        body = node.body[0].lineno
        if body > node.lineno:
            end = _end_of_comments(self.lines, end, _indent(self.lines[body + shift]))
        lines = self.lines[row:end]
        return row, {"text": "\n".join([*lines, ""]), **shape_of(node, lines, row - shift)}


def _around_body(code: Any, candidates: list[Candidate]) -> list[Candidate]:
    """Put first the lambdas whose columns take in the code's, where it has any."""
    positions = code.co_positions() if HAS["qualified code"] else ()
    column = next((start for _, _, start, end in positions if end), None)
    if column is None:
        return candidates
    return sorted(candidates, key=lambda c: not c[1]["span"][1] <= column < c[1]["span"][-1])


def _words(line: str) -> list[str]:
    words = line.replace("(", " ").replace(":", " ").split()
    return [*words[words[:1] == ["async"] :], "", ""]


def _scope_opened_by(line: str) -> str:
    keyword, name, *_ = _words(line)
    return {"def": f"{name}.<locals>.", "class": f"{name}."}.get(keyword, "")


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
