"""`funcser verify`: whether a sealed file is intact, and whether this Python could load it."""

from __future__ import annotations

import argparse
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from .._errors import CorruptError, DeserializeError
from .._python.versions import PYTHON
from . import terminal

if TYPE_CHECKING:
    from .._code.received import Fields
    from .._loading.listing import Requirement


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It imports the modules that the file names, but runs none of the file's code."
    terminal.add_file(parser)
    terminal.add_key(parser, "check the signature")
    parser.add_argument(
        "--intact-only", action="store_true", help="check the bytes alone, and import nothing"
    )
    terminal.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    key = terminal.key_of(arguments)
    found = _examine(terminal.payload(arguments), key, arguments.intact_only)
    out = terminal.Terminal(sys.stdout, arguments.color)
    if arguments.json:
        out.json(found)
    else:
        out.write(f"{out.paint(arguments.file, 'strong')}: {out.paint(*_verdict(found))}")
        for problem in found["problems"]:
            out.say("  " + problem.replace("\n", "\n  "))
    return terminal.FAILED if found["problems"] else terminal.OK


def _examine(data: Any, key: bytes | None, intact_only: bool) -> dict[str, Any]:
    """None stands for what could not be told, or was not asked."""
    from .._envelope.inspection import verify
    from .._envelope.layout import SignatureError

    found: dict[str, Any] = {"intact": None, "signature": None, "loadable": False}
    try:
        manifest = verify(data, key=key)
        signature = "valid" if key else "not checked" if manifest.signed else "none"
        found.update(intact=True, signature=signature)
        problems = [] if intact_only else _obstacles(data, key, manifest.distributions)
    except SignatureError as error:
        return {**found, "signature": "invalid", "problems": [str(error)]}
    except CorruptError as error:
        return {**found, "intact": False, "problems": [str(error)]}
    except DeserializeError as error:
        return {**found, "problems": [str(error)]}
    return {**found, "loadable": None if intact_only else not problems, "problems": problems}


def _obstacles(data: Any, key: bytes | None, distributions: dict[str, str]) -> list[str]:
    from .._envelope.inspection import code_records, verified_stream
    from .._loading.listing import requirements

    terminal.search_current_folder()
    with redirect_stdout(sys.stderr):
        needs = requirements(verified_stream(data, key=key), importing=True)
    problems = list(dict.fromkeys(_lack(each, distributions) for each in needs if each.problem))
    return problems + [why for each in code_records(data, key=key) if (why := _unloadable(each))]


def _lack(need: Requirement, distributions: dict[str, str]) -> str:
    package = distributions.get(need.name.partition(":")[0].partition(".")[0])
    users = f"; needed by {', '.join(need.needed_by)}" if need.needed_by else ""
    return f"{need.name}: {need.problem}{users}" + (
        f"; the writer had {package}" if package else ""
    )


def _unloadable(record: Fields) -> str | None:
    from .._code.received import MAGIC
    from .._code.scaffold import compile_source

    if record.bytecode is not None and record.magic == MAGIC:
        return None
    if record.source is None:
        return f"{record.qualname} has only bytecode for Python {record.python} ({record.note})"
    try:
        compile_source(record.source)
    except (SyntaxError, ValueError) as error:
        return f"{record.qualname}, from Python {record.python}, needs newer syntax ({error})"
    return None


def _verdict(found: dict[str, Any]) -> tuple[str, str]:
    if found["signature"] == "invalid":
        return "not signed with this key", "bad"
    if not found["intact"]:
        return "corrupt" if found["intact"] is False else "cannot be read here", "bad"
    words = "intact" if found["signature"] == "none" else f"intact (signature {found['signature']})"
    if found["loadable"] is None:
        return words, "good"
    if found["loadable"]:
        return f"{words}, and loadable here (Python {PYTHON})", "good"
    return f"{words}, but not loadable here (Python {PYTHON})", "bad"
