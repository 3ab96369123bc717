"""`funcser diff`: where the objects in two files differ."""

from __future__ import annotations

import argparse
import reprlib
import sys
from io import BytesIO
from types import ModuleType
from typing import Any

from .._errors import DeserializeError
from . import terminal
from .terminal import Failure

_TONES = {"+": "good", "-": "bad", "@": "dim"}


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "It loads both files, which runs their code. Compare only what you trust."
    for name in "ab":
        parser.add_argument(name, metavar="FILE", help="a path, an fsspec URL, or - for stdin")
    terminal.add_key(parser, "check both signatures")
    terminal.add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from .._hashing.differences import diff

    terminal.search_current_folder()
    key = terminal.key_of(arguments)
    found = diff(_load(arguments.a, key), _load(arguments.b, key))
    out = terminal.Terminal(sys.stdout, arguments.color)
    if arguments.json:
        shown = [
            (each.path, reprlib.repr(each.a), reprlib.repr(each.b), each.text) for each in found
        ]
        out.json([dict(zip(("path", "a", "b", "text"), each, strict=True)) for each in shown])
    else:
        for each in found:
            first, *rest = str(each).split("\n")
            out.say(first)
            for line in rest:
                out.say(line, _TONES.get(line[2:3], ""))
    return terminal.FAILED if found else terminal.OK


def _load(name: str, key: bytes | None) -> Any:
    from .._envelope.files import restore
    from .._rebuild.checkpoints import Roots
    from .._rebuild.identity import forget_received

    source = terminal.payload(argparse.Namespace(file=name))
    try:
        loaded = restore(BytesIO(source) if isinstance(source, bytes) else source, key=key)
    except DeserializeError as error:
        # The status for "no" would say that the files differ.
        raise Failure(f"{name}: {error}") from None
    forget_received()  # Or the second file would update the classes of the first.
    if type(loaded) is not Roots:
        return loaded
    # A module among a checkpoint's roots, such as `random`, stands for the state that it had.
    states = {id(owner): state for owner, _, state, _ in loaded.notes["states"]}
    return {k: states.get(id(v), v) if isinstance(v, ModuleType) else v for k, v in loaded.items()}
