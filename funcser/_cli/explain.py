"""`funcser explain`: the report for an object in a module or a script."""

from __future__ import annotations

import argparse
import os
import sys
from contextlib import redirect_stdout
from importlib import import_module
from types import ModuleType
from typing import TYPE_CHECKING, Any

from .._policy.policy import DEFAULT_ORDER, Policy
from . import terminal
from .terminal import Failure

if TYPE_CHECKING:
    from .._report import Report

# As multiprocessing names a script: it counts as the main module, yet its main guard stays shut.
_SCRIPT = "__mp_main__"


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = 'A script is run, all but its `if __name__ == "__main__":` block.'
    parser.add_argument("target", metavar="TARGET", help="module:object or script.py:object")
    terminal.add_policy(parser)
    parser.add_argument(
        "--order",
        default=",".join(DEFAULT_ORDER),
        metavar="NAMES",
        help="the strategies to try (%(default)s)",
    )
    terminal.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from .._report import explain
    from .._report.text import render

    try:
        order = [name.strip() for name in arguments.order.split(",")]
        policy = Policy(order, arguments.by_value, portable=arguments.portable)
    except (TypeError, ValueError) as error:
        raise Failure(str(error)) from None
    with redirect_stdout(sys.stderr):
        report = explain(_find(arguments.target), policy)
    out = terminal.Terminal(sys.stdout, arguments.color)
    if arguments.json:
        out.json(_plain(report))
    else:
        out.write(render(report, out.paint))
    return terminal.OK if report.ok else terminal.FAILED


def _find(target: str) -> object:
    place, _, name = target.rpartition(":")
    if not place or not name:
        raise Failure(f"{target!r} is not of the form module:object or script.py:object")
    is_script = place.endswith(".py") or os.sep in place
    if is_script and not os.path.isfile(place):
        raise Failure(f"{place}: No such file")
    terminal.search_current_folder()
    try:
        found: object = _run_script(place) if is_script else import_module(place)
    except (Exception, SystemExit) as error:
        verb = "running" if is_script else "importing"
        raise Failure(f"{verb} {place} raised {type(error).__name__}: {error}") from None
    for part in name.split("."):
        try:
            found = getattr(found, part)
        except Exception:
            raise Failure(f"{place} has no {name!r}{_suggestion(part, found)}") from None
    return found


def _run_script(path: str) -> ModuleType:
    path = os.path.abspath(path)
    with open(path, "rb") as file:
        code = compile(file.read(), path, "exec", dont_inherit=True)
    script = sys.modules[_SCRIPT] = ModuleType(_SCRIPT)
    script.__file__ = path
    sys.path.insert(0, os.path.dirname(path))
    arguments, sys.argv = sys.argv, [path]
    try:
        exec(code, vars(script))
    finally:
        sys.argv = arguments
        sys.modules[_SCRIPT] = script  # Importing multiprocessing takes this name.
    return script


def _suggestion(name: str, owner: object) -> str:
    from difflib import get_close_matches

    close = get_close_matches(name, dir(owner), 1)
    return f"; did you mean {close[0]!r}?" if close else ""


def _plain(report: Report) -> dict[str, Any]:
    from dataclasses import asdict

    fields = ("path", "cause", "reasons", "remedy")
    return {
        "ok": report.ok,
        "portable": report.portable,
        "size": report.size,
        "problems": [{name: getattr(each, name) for name in fields} for each in report.problems],
        "warnings": [
            {name: getattr(each, name) for name in fields if name != "reasons"}
            for each in report.warnings
        ],
        "entries": [asdict(entry) for entry in report.entries],
        "imports": report.imports,
        "captures": [asdict(capture) for capture in report.captures],
    }
