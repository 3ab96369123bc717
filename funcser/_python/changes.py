"""What a program may mean on one supported Python and not on another."""

from __future__ import annotations

# The Pythons on which something may differ, by minor version; its path, the cause and a remedy.
Doubt = tuple[tuple[int, ...], str, str, str]
