"""The arguments of `funcser compat`. The rest is imported only when it runs."""

from __future__ import annotations

import argparse
from typing import Any

DESCRIPTION = "Show what survives a round trip, for each serializer and each pair of Pythons."


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.description = DESCRIPTION
    parser.epilog = (
        "The status is 1 if funcser or a module of yours gave a wrong value or crashed, "
        "and 2 if something that was asked for could not be tried."
    )
    _add_subjects(parser.add_argument_group("what to try").add_argument)
    _add_cases(parser.add_argument_group("on which programs").add_argument)
    _add_running(parser.add_argument_group("how to run").add_argument)
    _add_outputs(parser.add_argument_group("what to write").add_argument)


def run(args: argparse.Namespace) -> int:
    from .session import main

    return main(args)


def _add_subjects(add: Any) -> None:
    def several(flag: str, metavar: str, text: str, **options: str) -> None:
        add(
            flag,
            action="append",
            default=[],
            metavar=metavar,
            help=f"{text}; repeatable",
            **options,
        )

    several("--python", "PYTHON", "an interpreter, or a version such as 3.12 (default: all found)")
    several("--pair", "W:R", "only this writer and reader, such as 3.10:3.15 or 3.12:all")
    several("--serializer", "MODULE", "funcser, funcser-sealed, or a module with dumps and loads")
    several(
        "--strategy",
        "NAME",
        "default, bytecode, source, deepcopy, module:object, or a whole order with commas",
    )
    several("--with", "REQUIREMENT", "install this for each interpreter", dest="requirements")


def _add_cases(add: Any) -> None:
    add("--programs", type=_count, default=24, metavar="N", help="how many to generate (24)")
    add("--seed", type=int, default=0, help="the same seed gives the same programs (0)")
    add(
        "--cases",
        action="append",
        default=[],
        metavar="PATH",
        help="a case file or folder in place of the curated cases, or 'none'; repeatable",
    )
    add(
        "--spread",
        choices=("all", "writer", "pair"),
        help="send each case over all pairs, from one writer to every reader, or over one pair "
        "(default: writer if there are more than 4 pairs)",
    )
    add("--full", action="store_true", help="all pairs, and also the cases that need packages")
    add("--hide-source", action="store_true", help="run programs as if piped to stdin")


def _add_running(add: Any) -> None:
    add("--jobs", type=_positive, metavar="N", help="trials at once (the cores, up to 4)")
    add("--timeout", type=_positive, default=3, metavar="S", help="CPU seconds until a hang (3)")
    add("--shrink", type=_count, default=1, metavar="N", help="faults of each kind to shrink (1)")
    add("--resume", metavar="FILE", help="keep a journal, and skip what it already holds")


def _add_outputs(add: Any) -> None:
    add("--json", metavar="FILE", help="every outcome")
    add("--html", metavar="FILE", help="a heat map that opens to each case")
    add("--svg", metavar="FILE", help="the heat map as a picture")
    add("--markdown", metavar="FILE", help="the tables; in an existing page, between its markers")
    add("--scripts", metavar="FOLDER", help="where shrunk faults go (a temporary folder)")


def _count(text: str) -> int:
    if not text.isdecimal():
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 0 or more")
    return int(text)


def _positive(text: str) -> int:
    if not text.isdecimal() or not int(text):
        raise argparse.ArgumentTypeError(f"{text!r} is not a whole number of 1 or more")
    return int(text)
