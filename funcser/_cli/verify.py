"""`funcser verify`: whether a sealed file is intact, and whether this Python could load it."""

from __future__ import annotations

import argparse
import sys
from contextlib import redirect_stdout
from typing import TYPE_CHECKING, Any

from .._errors import CorruptError, DeserializeError
from .._python.versions import MINOR, PYTHON
from . import terminal

if TYPE_CHECKING:
    from .._code.received import Fields
    from .._envelope.inspection import Manifest
    from .._loading.listing import Requirement


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It imports the modules that the file names, but runs no more without --run."
    terminal.add_file(parser)
    terminal.add_key(parser, "check the signature")
    depth = parser.add_mutually_exclusive_group()
    depth.add_argument(
        "--intact-only", action="store_true", help="check the bytes alone, and import nothing"
    )
    depth.add_argument(
        "--run", action="store_true", help="also load it in a new process, and run its stored check"
    )
    terminal.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    key = terminal.key_of(arguments)
    found = _examine(terminal.payload(arguments), key, arguments.intact_only, arguments.run)
    out = terminal.Terminal(sys.stdout, arguments.color)
    if arguments.json:
        out.json(found)
    else:
        out.write(f"{out.paint(arguments.file, 'strong')}: {out.paint(*_verdict(found))}")
        for problem in found["problems"]:
            out.say("  " + problem.replace("\n", "\n  "))
        for note in found.get("differences", ()):
            out.say("  " + note.replace("\n", "\n  "), "warn")
    return terminal.FAILED if found["problems"] else terminal.OK


def _examine(data: Any, key: bytes | None, intact_only: bool, runs: bool) -> dict[str, Any]:
    """None stands for what could not be told, or was not asked."""
    from .._envelope.inspection import code_records, verify
    from .._envelope.layout import SignatureError

    found: dict[str, Any] = {"intact": None, "signature": None, "loadable": False}
    try:
        manifest = verify(data, key=key)
        signature = "valid" if key else "not checked" if manifest.signed else "none"
        found.update(intact=True, signature=signature)
        if intact_only:
            return {**found, "loadable": None, "problems": []}
        records = list(code_records(data, key=key))
        problems = _obstacles(data, key, manifest, records)
    except SignatureError as error:
        return {**found, "signature": "invalid", "problems": [str(error)]}
    except CorruptError as error:
        return {**found, "intact": False, "problems": [str(error)]}
    except DeserializeError as error:
        return {**found, "problems": [str(error)]}
    if differences := _differences(manifest, [] if problems else records):
        found["differences"] = differences
    if runs and not problems:
        from .._envelope.checks import replay

        problems = replay(data if isinstance(data, str) else lambda pipe: pipe.write(data))
        found["ran"] = "check" if manifest.has_check else "load"
    return {**found, "loadable": not problems, "problems": problems}


def _obstacles(
    data: Any, key: bytes | None, manifest: Manifest, records: list[Fields]
) -> list[str]:
    from .._envelope.inspection import verified_stream
    from .._loading.listing import requirements

    terminal.search_current_folder()
    with redirect_stdout(sys.stderr):
        needs = requirements(verified_stream(data, key=key), importing=True)
    lacks = (_lack(each, manifest.distributions) for each in needs if each.problem)
    problems = [*dict.fromkeys(lacks), *filter(None, map(_unloadable, records))]
    is_foreign = not manifest.python.startswith(f"3.{MINOR}.")
    if is_foreign and manifest.not_portable and not problems:
        return [f"only Python {manifest.python} can load {', '.join(manifest.not_portable)}"]
    return problems


def _differences(manifest: Manifest, records: list[Fields]) -> list[str]:
    """What would not stop a load, and may yet make it behave otherwise."""
    from importlib.util import find_spec

    from .._envelope.packages import mismatches

    found = list(map(str, mismatches(manifest.distributions.values())))
    found += [
        f"{top} is not installed, and the writer had {package}"
        for top, package in manifest.distributions.items()
        if records and top.isidentifier() and top not in sys.modules and not find_spec(top)
    ]
    if records and (oldest := manifest.minimum_python) and oldest > (3, MINOR):
        found.append("its code uses the standard library of Python {}.{}".format(*oldest))
    doubts = (doubt for record in records for doubt in record.all_doubts(MINOR))
    found += [f"{path}: {cause}" for readers, path, cause, _ in doubts if MINOR in readers]
    return list(dict.fromkeys(found))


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
    here = f"here (Python {PYTHON})"
    if found.get("ran") == "check":
        is_good = found["loadable"]
        outcome = "and passes" if is_good else "but fails"
        return f"{words}, {outcome} its check {here}", "good" if is_good else "bad"
    if not found["loadable"]:
        return f"{words}, but not loadable {here}", "bad"
    if "ran" in found:
        return f"{words}, and it loaded {here}; it has no check to run", "good"
    if "differences" in found:
        return f"{words}, but it may fail or differ {here}; --run tries it", "warn"
    return f"{words}, and loadable {here}", "good"
