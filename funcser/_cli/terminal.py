"""What the commands share: output, exit statuses and common options."""

from __future__ import annotations

import argparse
import json
import os
import re
import sys
from typing import Any, TextIO

OK, FAILED, BAD_INPUT = range(3)

_CODES = {"good": 32, "warn": 33, "bad": 31, "dim": 2, "strong": 1}
# Names and source come from a file, which must not be able to drive the terminal.
_CONTROL = re.compile(r"[\x00-\x08\x0b\x0d-\x1f\x7f-\x9f]")


class Failure(Exception):
    """Ends a command with a message and no traceback."""

    def __init__(self, message: str, status: int = BAD_INPUT) -> None:
        super().__init__(message)
        self.status = status


class Terminal:
    def __init__(self, file: TextIO, color: str = "auto") -> None:
        self._file = file
        is_welcome = not os.environ.get("NO_COLOR") and os.environ.get("TERM") != "dumb"
        self._colours = color == "always" or (color == "auto" and is_welcome and file.isatty())

    def paint(self, text: str, tone: str = "") -> str:
        text = _CONTROL.sub(lambda found: f"\\x{ord(found[0]):02x}", text)
        return f"\x1b[{_CODES[tone]}m{text}\x1b[0m" if self._colours and tone and text else text

    def say(self, text: str = "", tone: str = "") -> None:
        self.write(self.paint(text, tone))

    def write(self, painted: str) -> None:
        encoding = getattr(self._file, "encoding", None) or "utf-8"
        print(painted.encode(encoding, "backslashreplace").decode(encoding), file=self._file)

    def json(self, value: object) -> None:
        self.write(json.dumps(value, indent=2))


def add_file(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("file", metavar="FILE", help="a path, an fsspec URL, or - for stdin")


def payload(arguments: argparse.Namespace) -> Any:
    """The FILE argument, as something that can be read more than once."""
    name = arguments.file
    if name == "-":
        return sys.stdin.buffer.read()
    if "://" not in name and not os.path.isfile(name):
        with open(name, "rb") as file:
            return file.read()
    return name


def add_json(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="print JSON instead of text")


def add_key(parser: argparse.ArgumentParser, purpose: str) -> None:
    # A key on the command line would show in the list of processes.
    group = parser.add_mutually_exclusive_group()
    group.add_argument("--key-file", metavar="PATH", help=f"{purpose} with this file's bytes")
    group.add_argument("--key-env", metavar="NAME", help=f"{purpose} with this variable's value")


def key_of(arguments: argparse.Namespace) -> bytes | None:
    if arguments.key_file is not None:
        with open(arguments.key_file, "rb") as file:
            key, source = file.read(), arguments.key_file
    elif arguments.key_env is not None:
        key, source = os.fsencode(os.environ.get(arguments.key_env, "")), f"${arguments.key_env}"
    else:
        return None
    if not key:
        raise Failure(f"{source} holds no key")
    return key


def add_policy(parser: argparse.ArgumentParser) -> None:
    parser.add_argument(
        "--by-value",
        action="append",
        default=[],
        metavar="MODULE",
        help="ship this module instead of importing it, or 'local' for all of yours; repeatable",
    )
    parser.add_argument(
        "--portable", action="store_true", help="fail if only this Python could load the result"
    )


def search_current_folder() -> None:
    """Find modules as `python -m funcser` does, however the command was started."""
    if os.getcwd() not in sys.path and not getattr(sys.flags, "safe_path", False):
        sys.path.insert(0, os.getcwd())
