"""Where an object sits, counted from a checkpoint's roots."""

from __future__ import annotations

import reprlib

from .._errors import DeserializeError

_SHOWN_STEPS = 12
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
