"""Which namespace is meant, and which of its names."""

from __future__ import annotations

from collections.abc import Collection, Iterable
from fnmatch import fnmatchcase
from types import ModuleType
from typing import Any

from .._policy.locating import namespace_of

Namespace = dict[str, Any] | ModuleType | None
Names = Iterable[str] | str

# What every magic calls. A function takes it along, but a live notebook keeps its own.
SHELL_GETTER = "get_ipython"


def dict_of(namespace: object, default: dict[str, Any]) -> dict[str, Any]:
    if isinstance(namespace, ModuleType):
        return namespace_of(namespace)
    if namespace is not None and not isinstance(namespace, dict):
        raise TypeError(f"a namespace is a dict or a module, not {type(namespace).__name__}")
    return default if namespace is None else namespace


def is_special(name: str) -> bool:
    """Whether the interpreter or the shell binds it."""
    return name == SHELL_GETTER or (name.startswith("__") and name.endswith("__"))


def patterns_of(given: Names, argument: str) -> list[str]:
    is_one = isinstance(given, str) or not isinstance(given, Iterable)
    patterns = [given] if is_one else list(given)
    for each in patterns:
        if not isinstance(each, str):
            raise TypeError(f"{argument} takes the names of variables, not a {type(each).__name__}")
    return patterns  # type: ignore[return-value]


def matching(patterns: list[str], names: Iterable[str]) -> list[str]:
    return [name for name in names if any(fnmatchcase(name, each) for each in patterns)]


def require(patterns: list[str], names: Collection[str], where: str) -> None:
    if absent := [each for each in patterns if not matching([each], names)]:
        raise ValueError(f"{where} has no variable {', '.join(map(repr, absent))}")
