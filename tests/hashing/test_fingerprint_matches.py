"""Edits and differences that a key must show, and the sweeps that look for more."""

import importlib
import subprocess
import sys
import typing
from pathlib import Path

import pytest

import funcser
from funcser import diff, fingerprint

SWEEP = Path(__file__).parents[2] / "benchmarks" / "fingerprint_sweep.py"
MODULE = """
import contextlib, functools, threading
lock = threading.Lock()
lock.acquire()
def scale(x, offset=0): return x * N
def apply(f, x): return f(x)
def bare(f): return lambda *a: f(*a)
def wrapping(f): return functools.wraps(f)(lambda *a: f(*a))
class Timed:
    def __init__(self, f): self.f = f
    def __call__(self, x): return self.f(x)
class Named(Timed):
    def __reduce__(self): return "named"
class Spelled(Timed):
    def __reduce__(self): return __import__("pkgutil").resolve_name, ("edited:spelled",)
@Spelled
def spelled(x): return x * N
@functools.lru_cache
def cached(x): return x * N
@functools.cache
@wrapping
def stacked(x):
    with lock: return x * N
@contextlib.contextmanager
def managed(x): yield x * N
@functools.singledispatch
def dispatched(x): return x
@dispatched.register
def _(x: int): return x * N
@Named
def named(x): return x * N
class Base:
    def inner(self, x): return x * N
class Model(Base):
    def predict(self, x): return self.inner(x)
    @classmethod
    def default(cls, x): return x * N
    @property
    def size(self): return N
    def __call__(self, x): return self.inner(x)
"""
WRAPPED = [
    *(
        "cached",
        "stacked",
        "managed",
        "dispatched",
        "named",
        "spelled",
        "bare(scale)",
        "wrapping(scale)",
    ),
    *("functools.partial(scale, offset=1)", "functools.partial(apply, cached)", "Timed(scale)"),
    *("Model", "Model()", "Model().predict", "Model.default", "Model.size", "staticmethod(scale)"),
]


@pytest.mark.parametrize("text", WRAPPED)
def test_an_edit_to_imported_code_counts_under_any_wrapper(text, tmp_path, monkeypatch):
    def key(folder, factor):
        (tmp_path / folder).mkdir()
        source = MODULE.replace(" N\n", f" {factor}\n")
        (tmp_path / folder / "edited.py").write_text(source)
        monkeypatch.syspath_prepend(tmp_path / folder)
        try:
            return fingerprint(eval(text, vars(importlib.import_module("edited"))))
        finally:
            del sys.modules["edited"]

    assert key("first", 2) == key("moved", 2) != key("changed", 3)


@pytest.mark.parametrize(
    "a, b",
    [
        (typing.Literal["cat", "dog"], typing.Literal["dog", "cat"]),
        (int | str, str | int),
    ],
)
def test_the_order_of_a_hints_arguments_counts(a, b):
    assert fingerprint(a) != fingerprint(b)


def test_a_docstring_counts_but_for_its_indentation(script):
    def keys(doc):
        space = script(f"def f():\n {doc!r}\ndef outer():\n def inner():\n  {doc!r}")
        return {fingerprint(space["f"]), fingerprint(space["outer"])}

    assert keys("a\n  b\n  ") == keys("a\n      b\n      ")
    assert keys("a").isdisjoint(keys("a ") | keys("a\n"))


def test_it_counts_which_part_of_shared_memory_a_view_shows():
    np = pytest.importorskip("numpy")

    def views(text):
        return [grid := np.zeros((3, 3)), eval(text, {"g": grid})]

    parts = ["g[0]", "g[1]", "g[:, 0]", "g[:, -1]", "g[0, ::-1]", "g.ravel()[::4]", "g.T", "g[:]"]
    keys = [fingerprint(views(text)) for text in parts]
    assert len(set(keys)) == len(parts)
    for copy in (funcser.deepcopy, lambda value: funcser.deserialize(funcser.serialize(value))):
        assert [fingerprint(copy(views(text))) for text in parts] == keys
    (found,) = diff(views("g[0]"), views("g[1]"))
    assert str(found) == "list[1]: it shows another part of the memory that it shares"


def test_a_table_by_address_counts_by_its_values():
    first, second, other = ({id(x): x for x in ([1], [n])} for n in (2, 2, 3))
    assert fingerprint(first) == fingerprint(second) != fingerprint(other)


def test_names_that_moved_count_the_same_on_every_python(pythons):
    probe = """
from asyncio import current_task
from ctypes import POINTER
from importlib.resources import files
from inspect import get_annotations
from math import gcd
from os.path import islink, normpath
from warnings import catch_warnings
names = current_task, POINTER, files, get_annotations, gcd, islink, normpath, catch_warnings
result = list(map(v, names))
"""
    first, last = (python.run(probe, fingerprint) for python in (pythons[0], pythons[-1]))
    assert first == last and len(set(first)) == 8


@pytest.mark.once
@pytest.mark.parametrize("sweep", ["code --count 400", "values --count 150", "cases"])
def test_a_sweep_finds_nothing(sweep):
    done = subprocess.run([sys.executable, SWEEP, *sweep.split()], capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def test_what_a_write_to_an_array_would_do_counts():
    np = pytest.importorskip("numpy")
    strided = np.lib.stride_tricks.as_strided
    locked = np.zeros((3, 3))
    locked.flags.writeable = False
    layouts = [(24, 8), (8, 8), (0, 8), (8, 0), (0, 0), (16, 16), (0, 16)]
    arrays = [locked, *(strided(np.zeros(9), (3, 3), each) for each in layouts[:-1])]
    assert len({fingerprint(each) for each in arrays}) == len(arrays)
    assert all(diff(a, b) for a in arrays for b in arrays if a is not b)
    for each in (*arrays, strided(np.zeros(9), (3, 3), layouts[-1])):
        assert fingerprint(funcser.loads(funcser.dumps(each))) == fingerprint(each)
    assert fingerprint(np.broadcast_to(0.0, (3, 3))) == fingerprint(locked)


def test_a_qualified_name_counts_if_it_was_assigned_or_may_be_read():
    def first():
        return lambda: 1

    def second():
        return lambda: 1

    def label(f):
        return f.__qualname__

    assert fingerprint(first()) == fingerprint(second())
    assert fingerprint((label, first())) != fingerprint((label, second()))
    assert diff((label, first()), (label, second()))[0].text == "its qualified name differs"
    renamed = first()
    renamed.__qualname__ = "other"
    assert fingerprint(renamed) != fingerprint(first())


def test_globals_that_a_key_cannot_cover_are_warned_of():
    space = {"__name__": "__main__", "rate": 1}
    exec("def spelled(): return globals()['rate']\ndef pick(name): return globals()[name]", space)
    with pytest.warns(funcser.FidelityWarning, match="pick looks up globals") as caught:
        fingerprint([space["spelled"], space["pick"]])
    assert [each.filename for each in caught] == [__file__]
