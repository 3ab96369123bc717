"""`funcser convert`: seal someone else's pickle. A child process loads it, as it may crash."""

from __future__ import annotations

import argparse
import json
import os
import sys
from typing import Any

from .._python.versions import PYTHON
from . import terminal
from .terminal import FAILED, Failure

# It binds no name, since dill gives the reader's __main__ to functions as their globals.
_CHILD = "__import__('funcser._cli.converter', fromlist=['main']).main()"
_SUFFIX = ".funcser"
_LAST_WORDS = 5


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = (
        "Loading a pickle runs code: convert only files that you trust. "
        "Use the version of Python that wrote the file."
    )
    parser.add_argument("file", metavar="FILE", help="the pickle, which is left as it is")
    parser.add_argument(
        "output", metavar="OUTPUT", nargs="?", help=f"where to write (FILE, ending in {_SUFFIX})"
    )
    parser.add_argument("-o", "--output", dest="named_output", metavar="OUTPUT", help="the same")
    parser.add_argument("-f", "--force", action="store_true", help="replace OUTPUT if it exists")
    terminal.add_policy(parser)
    terminal.add_key(parser, "sign the result")


def run(arguments: argparse.Namespace) -> int:
    source, key = arguments.file, terminal.key_of(arguments)
    _check_source(source)
    output = _output(arguments)
    job = {"source": source, "output": output, "key": key and key.hex()}
    outcome = _in_child({**job, "by_value": arguments.by_value, "portable": arguments.portable})
    if "error" in outcome:
        raise Failure(f"cannot convert {source}: {outcome['error']}", FAILED)
    out = terminal.Terminal(sys.stdout, arguments.color)
    state = ("not portable", "warn") if outcome["not_portable"] else ("portable", "good")
    out.write(f"wrote {out.paint(output, 'strong')}: sealed, {out.paint(*state)}")
    for name in outcome["recovered"]:
        out.say(f"  source recovered from bytecode: {name}")
    for line in outcome["not_portable"]:
        out.say(f"  only Python {PYTHON.rpartition('.')[0]} can load {line}", "warn")
    for line in outcome["warnings"]:
        out.say(f"  warning: {line}", "warn")
    return terminal.OK


def _check_source(path: str) -> None:
    from .._envelope.layout import MAGIC

    with open(path, "rb") as file:
        start = file.read(len(MAGIC))
    if start == MAGIC:
        raise Failure(f"{path} is sealed already")
    if not start:
        raise Failure(f"{path} is empty", FAILED)


def _output(arguments: argparse.Namespace) -> str:
    if arguments.output and arguments.named_output:
        raise Failure("OUTPUT is given twice")
    output: str = arguments.output or arguments.named_output
    output = output or os.path.splitext(arguments.file)[0] + _SUFFIX
    if os.path.isdir(output):
        raise Failure(f"{output} is a folder: name a file")
    if os.path.exists(output):
        if os.path.samefile(output, arguments.file):
            raise Failure(f"{output} is the original, which is always kept: name another OUTPUT")
        if not arguments.force:
            raise Failure(f"{output} exists: pass --force to replace it")
    return output


def _in_child(job: dict[str, Any]) -> dict[str, Any]:
    import subprocess
    import tempfile

    with tempfile.TemporaryDirectory() as folder:
        # Not through stdout, where the pickle's own code may print.
        reply = os.path.join(folder, "reply.json")
        request = json.dumps({**job, "reply": reply}).encode()
        done = subprocess.run([sys.executable, "-c", _CHILD], input=request, capture_output=True)
        try:
            with open(reply, encoding="utf-8") as file:
                outcome: dict[str, Any] = json.load(file)
        except (OSError, ValueError):
            return {"error": _obituary(done.returncode, done.stderr.decode(errors="replace"))}
    return outcome


def _obituary(status: int, errors: str) -> str:
    import signal

    if status < 0:
        return (
            f"loading it crashed Python {PYTHON} ({signal.strsignal(-status)}). If another version "
            "of Python wrote it, run this command with that version."
        )
    last_words = "".join(f"\n  {line}" for line in errors.splitlines()[-_LAST_WORDS:])
    return f"loading it ended the process, with status {status}.{last_words}"
