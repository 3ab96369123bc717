"""The pytest plugin. Every pytest run imports it, so it imports the rest only when used."""

from __future__ import annotations

import sys

TYPE_CHECKING = False
if TYPE_CHECKING:
    import pytest


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if environments := sys.modules.get("funcser._compat.environments"):
        for line in environments.summary():
            terminalreporter.write_line(line)
