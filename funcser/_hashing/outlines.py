"""What `diff` would need of an object, small enough to keep when the object is gone."""

from __future__ import annotations

import re
import reprlib
from collections import deque
from collections.abc import Iterator
from itertools import zip_longest
from types import FunctionType
from typing import Any

from .._code.digests import digest_of, listing_of, text_diff
from .._kinds.lookup import family_of
from .._kinds.shapes import HELD, INDEXED, Shape
from .._kinds.storage import ATOMS
from .._pickler.labels import spelled
from .._pickler.walk import Visit
from .graph import Graph
from .ordering import digest_graph
from .sides import Side

# By path: a digest of what is there, less what has a path of its own; a repr; and any code.
Outline = dict[str, list[str]]

_MOST_PLACES, _MOST_ITEMS, _MOST_WORK = 2000, 200, 200_000
_SECRET = re.compile(r"key|token|secret|passw|pwd|credential|auth|dsn|://\S*@", re.IGNORECASE)
_reprs = reprlib.Repr()
_reprs.maxstring = _reprs.maxother = 100


def outline_of(side: Side, roots: list[tuple[str, Any]]) -> Outline:
    """The places nearest to the roots. What lies in a large container counts as one."""
    found: Outline = {}
    pending = deque(Visit(obj, label, None) for label, obj in roots)
    seen: set[int] = set()
    work = 0
    while pending and len(found) < _MOST_PLACES and work < _MOST_WORK:
        visit = pending.popleft()
        tokens, code, parts = list[Any](), "", [visit.obj]
        for part in parts:
            if id(type(part)) in ATOMS:
                tokens.append(part)
                continue
            shape = side.shape(part)
            tokens.append(shape.tag)
            if shape.mutable and id(part) in seen:
                continue
            seen.add(id(part))
            work += 1
            code = code or _code_of(part, shape)
            is_whole = not shape.ordered or family_of(type(part)).is_filled_whole
            if is_whole or len(shape.parts) > _MOST_ITEMS:
                graph = Graph(side.shape)
                tokens.append(digest_graph(graph.build(part), graph.nodes))
                work += len(graph.nodes)
                continue
            for label, inner in _labelled(shape):
                if label:
                    pending.append(Visit(inner, spelled(label), visit))
                else:
                    parts.append(inner)
        found[visit.path] = [digest_of(tokens).hex(), _shown(visit, parts), code]
    return found


def _labelled(shape: Shape) -> Iterator[tuple[Any, Any]]:
    names, parts = shape.names, shape.parts
    if callable(names):
        half = len(parts) // 2
        for key, value in zip(parts[:half], parts[half:], strict=True):
            label = names(key) if id(type(key)) in ATOMS else None
            yield from [(label, value)] if label else [(None, key), (None, value)]
    elif names == INDEXED:
        yield from (((number,), part) for number, part in enumerate(parts))
    else:
        yield from zip_longest(() if names == HELD else names[: len(parts)], parts)


def _code_of(obj: Any, shape: Shape) -> str:
    is_open = type(obj) is FunctionType and shape.tag != "name"
    return "\n".join(listing_of(obj)) if is_open else ""


def _shown(visit: Visit, parts: list[Any]) -> str:
    """The repr of a number or a string, unless it may be a secret. A cell shows its value."""
    value = parts[-1] if type(visit.obj).__name__ == "cell" and len(parts) == 2 else visit.obj
    if id(type(value)) not in ATOMS or (type(value) is int and value.bit_length() > 1000):
        return ""
    is_secret = type(value) in (str, bytes) and _SECRET.search(f"{visit.path} {value[:500]!r}")
    return "" if is_secret else _reprs.repr(value)


def differences(old: Outline, new: Outline) -> list[str]:
    """As `diff` would print them, nearest first."""
    lines, absent = [], list[str]()
    for path in {**new, **old}:
        before, after = old.get(path), new.get(path)
        if before is None or after is None:
            if not path.startswith(tuple(each + mark for each in absent for mark in ".[ ")):
                absent.append(path)
                lines.append(f"{path}: it is {'new' if before is None else 'gone'}")
        elif before[2] != after[2] and before[0] != after[0]:
            text = text_diff(before[2].splitlines(), after[2].splitlines(), "before", "now")
            lines.append(f"{path}:\n{text}".replace("\n", "\n  "))
        elif before[0] != after[0]:
            is_shown = before[1] and after[1] and before[1] != after[1]
            lines.append(f"{path}: " + (f"{before[1]} != {after[1]}" if is_shown else "it changed"))
    return lines
