"""`funcser inspect`: the manifest and the code of a sealed file."""

from __future__ import annotations

import argparse
import sys
from typing import TYPE_CHECKING, Any

from .._python.versions import SUPPORTED
from .terminal import OK, Terminal, add_file, add_json, payload

if TYPE_CHECKING:
    from .._code.received import Fields
    from .._envelope.inspection import Manifest


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    parser.add_argument(
        "--source", action="store_true", help="also check every byte, and print each function"
    )
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from dataclasses import asdict

    from .._envelope.inspection import code_records, inspect

    data, out = payload(arguments), Terminal(sys.stdout, arguments.color)
    manifest = inspect(data)
    code = [_described(record) for record in code_records(data)] if arguments.source else []
    if arguments.json:
        extra = {"code": code} if arguments.source else {}
        derived = {"portable": manifest.portable, "requirements": manifest.requirements}
        out.json({**asdict(manifest), **derived, **extra})
        return OK
    out.say(arguments.file, "strong")
    for title, text, tone in _rows(manifest):
        out.write(f"  {out.paint(f'{title:<12}', 'dim')}{out.paint(text, tone)}")
    if manifest.variables or manifest.left_out:
        _print_variables(out, manifest)
    if manifest.roots:
        _print_roots(out, manifest.roots)
    for each in code:
        _print_code(out, each)
    return OK


def _rows(manifest: Manifest) -> list[tuple[str, str, str]]:
    from .._report.wording import counted, size_text

    size = f"{size_text(manifest.size)}: a stream of {size_text(manifest.stream_size)}"
    if buffers := manifest.buffer_sizes:
        size += f", and {size_text(sum(buffers))} in {counted(len(buffers), 'buffer')}"
    if manifest.compression:
        size += f", compressed with {manifest.compression}"
    portable = "yes", "good"
    if manifest.minimum_python and manifest.minimum_python > SUPPORTED[0]:
        portable = "to Python {}.{} and later".format(*manifest.minimum_python), "warn"
    if not manifest.portable:
        portable = f"no: only its writer's Python loads {', '.join(manifest.not_portable)}", "warn"
    recovered = ", ".join(manifest.recovered)
    rows = [
        ("format", f"sealed, version {manifest.format_version}", ""),
        ("written by", f"funcser {manifest.funcser} on Python {manifest.python}", ""),
        ("size", size, ""),
        ("signed", "yes (verify checks it, given the key)" if manifest.signed else "no", ""),
        ("portable", *portable),
        ("check", "stored (verify --run runs it)" if manifest.has_check else "", ""),
        ("recovered", recovered and f"{recovered} (from bytecode, not the original text)", ""),
        ("strategies", ", ".join(manifest.strategies), ""),
        ("imports", ", ".join(manifest.imports), ""),
        ("packages", ", ".join(manifest.distributions.values()), ""),
    ]
    return [row for row in rows if row[1]]


def _print_variables(out: Terminal, manifest: Manifest) -> None:
    from .._report.tables import table, variable_rows

    missing = [(name, "", "", f"left out: {cause}") for name, cause in manifest.left_out.items()]
    rows = [("variable", "type", "size", ""), *variable_rows(manifest.variables), *missing]
    out.say()
    for number, line in enumerate(table(rows)):
        out.say(
            f"  {line}", "warn" if number > len(manifest.variables) else "" if number else "dim"
        )


def _print_roots(out: Terminal, roots: dict[str, str]) -> None:
    out.say()
    width = min(max(map(len, roots)), 60)
    for path, text in roots.items():
        out.write(f"  {out.paint(f'{path:<{width}}', '')}  {out.paint(text, 'dim')}")


def _described(record: Fields) -> dict[str, Any]:
    source = record.source
    return {
        "name": record.qualname,
        "python": record.python,
        "file": source and source.filename,
        "line": source and source.first_line,
        "source": source and source.text,
        "recovered": bool(source and source.recovered),
        "note": record.note,
    }


def _print_code(out: Terminal, code: dict[str, Any]) -> None:
    out.say()
    if code["source"] is None:
        out.say(f"# {code['name']}: bytecode for Python {code['python']} alone", "warn")
        out.say(f"# no source: {code['note']}", "dim")
        return
    origin = "recovered from bytecode" if code["recovered"] else f"{code['file']}:{code['line']}"
    out.say(f"# {code['name']}: {origin}", "strong")
    out.say(code["source"].rstrip("\n"))
