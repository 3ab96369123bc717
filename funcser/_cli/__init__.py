"""The `funcser` command."""

from __future__ import annotations

import argparse
import os
import sys
from collections.abc import Sequence
from contextlib import suppress

from .. import __version__
from .._compat import command as compat
from .._errors import DeserializeError, SerializeError
from . import convert, diff, explain, inspect, requirements, verify
from .terminal import BAD_INPUT, FAILED, Failure, Terminal

_COMMANDS = {
    "inspect": (inspect, "show what a sealed file holds and needs, without running it"),
    "verify": (verify, "check that a sealed file is intact, and can be loaded here"),
    "requirements": (requirements, "print the packages that a sealed file needs, for pip"),
    "explain": (explain, "show how an object would be saved, and what prevents it"),
    "diff": (diff, "load two files, and show where their objects differ"),
    "convert": (convert, "turn a pickle, cloudpickle or dill file into a sealed one"),
    "compat": (compat, "show what survives a round trip between Pythons"),
}
# What a shell reports for death by SIGINT and by SIGPIPE.
_INTERRUPTED, _PIPE_CLOSED = 130, 141


def main(argv: Sequence[str] | None = None) -> int:
    arguments = _parser().parse_args(argv)
    try:
        status: int = _COMMANDS[arguments.command][0].run(arguments)
        sys.stdout.flush()
        return status
    except KeyboardInterrupt:
        return _INTERRUPTED
    except BrokenPipeError:
        with suppress(OSError):  # Or the interpreter's last flush would complain.
            os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        return _PIPE_CLOSED
    except Failure as error:
        message, status = str(error), error.status
    except (DeserializeError, SerializeError, ImportError) as error:
        message, status = str(error), FAILED
    except OSError as error:
        is_plain = error.filename and error.strerror
        message = f"{error.filename}: {error.strerror}" if is_plain else str(error)
        status = BAD_INPUT
    errors = Terminal(sys.stderr, getattr(arguments, "color", "auto"))
    errors.write(
        f"funcser {arguments.command}: {errors.paint('error:', 'bad')} {errors.paint(message)}"
    )
    return status


def _parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(
        prog="funcser",
        description="Look into saved functions, classes and data.",
        epilog="The status is 0 if all is well, 1 if the answer is no, and 2 for bad input.",
    )
    parser.add_argument("--version", action="version", version=f"funcser {__version__}")
    commands = parser.add_subparsers(dest="command", metavar="COMMAND", required=True)
    for name, (module, summary) in _COMMANDS.items():
        command = commands.add_parser(name, help=summary, description=f"{summary.capitalize()}.")
        module.add_arguments(command)
        if module is not compat:
            command.add_argument(
                "--color",
                choices=("auto", "always", "never"),
                default="auto",
                help="auto means on a terminal, unless NO_COLOR is set",
            )
    return parser
