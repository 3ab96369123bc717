"""Where an object sits, counted from a checkpoint's roots."""

from __future__ import annotations

import re
import reprlib
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from .._errors import DeserializeError

# What `exclude`, `keep` and `ignore` take.
Named = str | type | Iterable[str | type]

_SHOWN_STEPS, _MOST_COMPARED_STEPS = 12, 64
_STEP = re.compile(r"""\[(['"]?)(.*?)\1\]| -> \w+ (['"])(.*?)\3""")
_keys = reprlib.Repr()
_keys.maxstring = 120


class Path:
    """A chain of steps. It becomes text only on demand, as most are never shown."""

    __slots__ = ("form", "head", "key", "parent")

    def __init__(self, key: object, parent: Path | None = None, form: str = "{}") -> None:
        self.key, self.parent, self.form = key, parent, form
        self.head: Path | None = parent and (parent.head or parent)

    def attribute(self, name: object) -> Path:
        return Path(name, self, ".{}")

    def item(self, key: object) -> Path:
        return Path(key, self, "[{}]")

    def variable(self, scope: str, name: str) -> Path:
        return Path(name, self, f" -> {scope} {{!r}}")

    def _step(self) -> str:
        return self.form.format(_keys.repr(self.key) if self.form == "[{}]" else self.key)

    def dotted(self) -> str:
        keys: list[object] = []
        path = self
        while path.parent is not None and len(keys) < _MOST_COMPARED_STEPS:
            keys.append(path.key)
            path = path.parent
        return ".".join(map(str, [(self.head or self).key, *reversed(keys)]))

    def __str__(self) -> str:
        steps: list[str] = []
        path = self
        while path.parent is not None:
            if len(steps) == _SHOWN_STEPS:
                steps.append(" ... ")
                break
            steps.append(path._step())
            path = path.parent
        return (self.head or self)._step() + "".join(reversed(steps))


class Steps(NamedTuple):
    """Stands for a path to each of these attributes or items."""

    keys: Iterable[object]
    parent: Path
    form: str


def spelled_out(paths: Iterable[Path | Steps]) -> Iterator[Path]:
    for each in paths:
        if isinstance(each, Path):
            yield each
        else:
            yield from (Path(key, each.parent, each.form) for key in each.keys)


def dotted(path: str) -> str:
    """`a.b[0]['c'] -> closure 'd'` as `a.b.0.c.d`, the form in which paths are compared."""
    return _STEP.sub(lambda found: f".{found[2] or found[4]}", path)


class Patterns:
    """Paths and types that a user named. A path covers all below it, and `*` is any text."""

    def __init__(self, option: str, given: Named) -> None:
        each = [given] if isinstance(given, str | type) else list(given)
        if wrong := [one for one in each if not isinstance(one, str | type)]:
            raise TypeError(f"{option} takes paths and types, not {wrong[0]!r}")
        self.option, self.given = option, each
        self._types = tuple(one for one in each if isinstance(one, type))
        self._paths: dict[str, re.Pattern[str]] = {}
        self._beginnings: set[str] = set()
        for one in each:
            if isinstance(one, str):
                self.add(one)
        self.unmatched = set(self._paths)
        # Whether each says where it leads, so that nothing need be searched.
        self.are_exact = not self._types and all(
            "*" not in p and "." in dotted(p) for p in self._paths
        )

    def add(self, path: str | Path) -> None:
        text = dotted(path) if isinstance(path, str) else path.dotted()
        pattern = re.compile(re.escape(text).replace(r"\*", ".*") + r"(\.|$)")
        self._paths.setdefault(path if isinstance(path, str) else text, pattern)
        self._beginnings.update(text[:at] for at, char in enumerate(text) if char == ".")

    @property
    def paths(self) -> list[str]:
        return list(self._paths)

    def leads_through(self, path: Path) -> bool:
        return path.dotted() in self._beginnings

    def covers_type(self, obj: object) -> bool:
        return issubclass(type(obj), self._types)

    def __bool__(self) -> bool:
        return bool(self._types or self._paths)

    def covers(self, path: Path, obj: object) -> bool:
        text = path.dotted() if self._paths else ""
        found = [name for name, pattern in self._paths.items() if pattern.match(text)]
        self.unmatched.difference_update(found)
        return bool(found) or (obj is not None and self.covers_type(obj))


class MismatchError(DeserializeError, ValueError):
    """A sound checkpoint does not fit the live objects. `path` is the first misfit."""

    def __init__(self, message: str, path: str = "") -> None:
        super().__init__(message)
        self.path = path


def mismatch(problems: list[tuple[Path, str]]) -> MismatchError:
    lines = [f"cannot restore {path}: {why}" for path, why in problems[:20]]
    if len(problems) > len(lines):
        lines.append(f"and {len(problems) - len(lines)} more")
    return MismatchError("\n  ".join([*lines, "Nothing was changed."]), str(problems[0][0]))
