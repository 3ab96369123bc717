"""The pytest plugin. Every pytest run imports it, so it imports the rest only when used."""

from __future__ import annotations

import os
import sys
from collections.abc import Callable

import pytest


def pytest_addoption(parser: pytest.Parser) -> None:
    parser.getgroup("funcser").addoption(
        "--funcser-python",
        action="append",
        default=[],
        metavar="PYTHON",
        help="an interpreter or version for funcser.testing, in place of all found; repeatable",
    )
    parser.addini("funcser_needs", "pip requirements for those interpreters", type="linelist")


def pytest_configure(config: pytest.Config) -> None:
    named, needs = config.getoption("funcser_python"), config.getini("funcser_needs")
    if named or needs:
        from . import environments

        patch = pytest.MonkeyPatch()
        config.add_cleanup(patch.undo)
        named = [os.path.abspath(each) if os.path.dirname(each) else each for each in named]
        patch.setattr(environments, "defaults", environments.Request(tuple(named), tuple(needs)))


def pytest_generate_tests(metafunc: pytest.Metafunc) -> None:
    """Run a test that takes `funcser_python` once for each interpreter."""
    if "funcser_python" in metafunc.fixturenames:
        from funcser.testing import pythons

        metafunc.parametrize("funcser_python", pythons(), ids=str)


@pytest.fixture
def assert_round_trips() -> Callable[..., None]:
    """`funcser.testing.assert_round_trips`, with no import."""
    from funcser.testing import assert_round_trips

    return assert_round_trips


def pytest_terminal_summary(terminalreporter: pytest.TerminalReporter) -> None:
    if environments := sys.modules.get("funcser._compat.environments"):
        for line in environments.summary():
            terminalreporter.write_line(line)
