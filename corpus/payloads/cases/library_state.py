"""A library's marker, closure and registry, and objects whose loading looks at their class."""

import argparse
import importlib
import pathlib
import sqlite3
import sys
import tempfile

import funcser._wire

folder = pathlib.Path(tempfile.mkdtemp())
(folder / "counting.py").write_text(
    "CALLS = []\ndef counted():\n    return lambda: CALLS.append(1) or len(CALLS)"
)
sys.path.insert(0, str(folder))
count = importlib.import_module("counting").counted()


class Origin:
    def __reduce__(self):
        return the_origin, ()


class Formula:
    def __reduce__(self):
        return Formula, (), ("2 * rate", {"rate": 4}), None, None, funcser._wire.set_state_among

    def __setstate__(self, text):
        self.result = eval(text, sys._getframe(1).f_globals)


def the_origin():
    return ORIGIN


def look(marker):
    return marker is argparse.SUPPRESS, sqlite3.adapters[Origin, sqlite3.PrepareProtocol](ORIGIN)


ORIGIN, formula = Origin(), Formula()
ORIGIN.name, formula.result = "origin", 8
sqlite3.register_adapter(Origin, lambda origin: origin.name)
value = look, argparse.SUPPRESS, count, formula
PROBE = "result = v[0](v[1]), v[2](), v[3].result"
