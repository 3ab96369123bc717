"""Make a failing generated program smaller for as long as it still fails.

It works on lines and indentation, as the program's syntax may be newer than this Python's.
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator

from funcser.corpus import Case

Lines = list[str]
Edit = Callable[[Lines, int], Iterator[Lines]]

_ATTEMPTS = 400
_FRAME = re.compile(r'value = |PROBE = |from funcser|result = |\]\)$|"""$|\s*\}$|MIN_PYTHON|$')


def shrink(case: Case, still_fails: Callable[[Case], bool]) -> Case:
    tried: set[str] = set()

    def fails(lines: Lines) -> bool:
        text = "\n".join(lines)
        if text in tried or len(tried) >= _ATTEMPTS:
            return False
        tried.add(text)
        return still_fails(Case(case.name, text.encode()))

    lines = case.text.split("\n")
    before: Lines = []
    while lines != before:
        before = lines
        for edit in (_drop_outer, _drop, _hoist, _simplify):
            # From the end, since a line is needed only by those after it.
            for index in reversed(range(len(lines))):
                if index < len(lines) and not _FRAME.match(lines[index]):
                    lines = next(filter(fails, edit(lines, index)), lines)
    plain = _without_oracle(lines)
    return Case(case.name, "\n".join(plain if fails(plain) else lines).encode())


def _depth(line: str) -> int:
    return len(line) - len(line.lstrip())


def _end(lines: Lines, index: int) -> int:
    """The index after the statement that starts at `index`."""
    end = index + 1
    while end < len(lines) and _depth(lines[end]) > _depth(lines[index]):
        end += 1
    return end + lines[index].endswith("'''")


def _drop_outer(lines: Lines, index: int) -> Iterator[Lines]:
    """Whole definitions and calls first: each that goes saves trying all its lines."""
    top = 4 if "value = build()" in lines else 0
    if _depth(lines[index]) <= top or lines[index].lstrip().startswith('"'):
        yield from _drop(lines, index)


def _drop(lines: Lines, index: int) -> Iterator[Lines]:
    end, depth = _end(lines, index), _depth(lines[index])
    is_alone = index and lines[index - 1].endswith(":") and _depth(lines[end]) < depth
    if lines[index].strip() != "pass" or not is_alone:
        yield lines[:index] + [" " * depth + "pass"] * bool(is_alone) + lines[end:]


def _hoist(lines: Lines, index: int) -> Iterator[Lines]:
    """Put a block's body in the place of its whole statement."""
    if re.match(r"\s*(if|for|while|try|with|async (for|with))\b.*:$", lines[index]):
        body_end = end = _end(lines, index)
        clause = rf" {{{_depth(lines[index])}}}(elif|else|except|finally)\b"
        while re.match(clause, lines[end]):
            end = _end(lines, end)
        yield lines[:index] + [line[4:] for line in lines[index + 1 : body_end]] + lines[end:]


def _simplify(lines: Lines, index: int) -> Iterator[Lines]:
    line = lines[index]
    shorter = [re.sub(r"\b(return|yield) .{3,}", r"\1 0", line)]
    for start, end in _brackets(line):
        is_call = start and (line[start - 1].isalnum() or line[start - 1] in "])")
        shorter.append(line[:start] + ("()" if is_call else "1") + line[end:])
    for each in shorter[:5]:
        if len(each) < len(line):
            yield [*lines[:index], each, *lines[index + 1 :]]


def _brackets(line: str) -> list[tuple[int, int]]:
    """The spans in round brackets, longest first."""
    opened, spans = [], []
    for at, character in enumerate(line):
        if character == "(":
            opened.append(at)
        elif character == ")" and opened:
            spans.append((opened.pop(), at + 1))
    return sorted(spans, key=lambda span: span[0] - span[1])


def _without_oracle(lines: Lines) -> Lines:
    """The same program with a probe that only makes its calls."""
    start = lines.index('PROBE = """')
    calls = [line.strip()[1:-2] for line in lines[start:] if line.startswith('    "')]
    probe = ["globals().update(v)", f"result = [{', '.join(calls)}]"]
    return [*lines[: start + 1], *probe, '"""', ""]
