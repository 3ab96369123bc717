"""`funcser requirements`: what pip must install for a sealed file to load as it was saved."""

from __future__ import annotations

import argparse
import sys

from .terminal import OK, Terminal, add_file, add_json, payload


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_file(parser)
    add_json(parser)


def run(arguments: argparse.Namespace) -> int:
    from .._envelope.inspection import inspect

    manifest, out = inspect(payload(arguments)), Terminal(sys.stdout, arguments.color)
    tops = dict.fromkeys(name.partition(".")[0] for name in manifest.imports)
    known = {*sys.stdlib_module_names, *manifest.distributions, "funcser"}
    others = [top for top in tops if top not in known and top.isidentifier()]
    oldest = manifest.minimum_python and "{}.{}".format(*manifest.minimum_python)
    if arguments.json:
        found = {"requirements": manifest.requirements, "other_modules": others}
        out.json({"python": manifest.python, "minimum_python": oldest, **found})
        return OK
    reach = f"; needs {oldest} or later" if oldest else ""
    reach = reach if manifest.portable else "; loads on that version alone"
    out.say(f"# Saved on Python {' '.join(manifest.python.split())}{reach}", "dim")
    for line in manifest.requirements:
        out.say(line)
    if others:
        out.say(f"# It also imports these, which came from no package: {', '.join(others)}", "warn")
    return OK
