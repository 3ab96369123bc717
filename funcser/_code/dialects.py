"""Keep a definition's meaning where the language changed between writer and reader."""

from __future__ import annotations

from typing import Any

from .source import Source


def translate(node: Any, source: Source) -> None:
    pass


def oldest_minor(source: Source) -> int:
    return source.minor
