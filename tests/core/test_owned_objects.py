"""What a library made while it was imported is the reader's own, and counts by its name."""

import importlib
import random
import reprlib
import sys

import pytest

import funcser
from funcser import fingerprint

LIBRARY = """
import re
class Thing:
    def __init__(self, n): self.n = n
    def __call__(self): return self.n
class Table(dict): pass
def decorate(function):
    made = Thing(function)
    made.__module__, made.__name__ = function.__module__, function.__name__
    return made
usual = Thing(1)
table = Table()
pattern = re.compile("a+b+c")
current = None
chosen = Thing(2)
def choose(thing):
    global chosen
    chosen = thing
"""


@pytest.fixture
def library(tmp_path, monkeypatch, request):
    """A new package, with `made` at its top, and a second one that uses its decorator."""
    folder, name = tmp_path / getattr(request, "param", "site-packages"), tmp_path.name
    (folder / name).mkdir(parents=True)
    (folder / name / "__init__.py").write_text("from ._inner import *")
    (folder / name / "_inner.py").write_text(LIBRARY)
    (folder / f"{name}_user.py").write_text(f"import {name}\n@{name}.decorate\ndef wrapped(): ...")
    monkeypatch.syspath_prepend(folder)
    module = importlib.import_module(name)
    module.user = importlib.import_module(f"{name}_user")
    yield module
    for each in (name, f"{name}._inner", f"{name}_user"):
        del sys.modules[each]


def again(obj, policy=None):
    return funcser.deserialize(funcser.serialize(obj, policy))


def test_it_goes_by_its_outermost_name_and_its_state_does_not_count(library):
    key = fingerprint([library.usual])
    library.usual.n = 5
    assert fingerprint([library.usual]) == key != fingerprint([library.Thing(5)])
    assert again([library.usual])[0] is again(library.usual) is library.usual
    assert funcser.inspect(funcser.serialize(library.usual)).imports == (library.__name__,)


def test_a_decorated_function_of_another_library_is_shared_by_copies_too(library):
    wrapped = library.user.wrapped
    assert again([wrapped])[0] is funcser.deepcopy([wrapped])[0] is wrapped
    assert funcser.deepcopy([library.usual])[0] is not library.usual


def test_what_a_name_would_not_bring_back_goes_by_value(library):
    library.choose(library.Thing(3))
    library._inner.current, library._inner.added = library.Thing(4), library.Thing(5)
    inner = library._inner
    for held in (inner.chosen, inner.current, inner.added, inner.table):
        assert again([held])[0] is not held
    assert library.__name__ not in funcser.inspect(funcser.serialize(library.pattern)).imports
    assert again([library.usual], funcser.Policy(by_value=library))[0] is not library.usual


@pytest.mark.parametrize("library", ["project"], indirect=True)
def test_an_object_of_the_users_own_module_keeps_its_state(library):
    key = fingerprint([library.usual])
    library.usual.n = 5
    copy = again([library.usual])[0]
    assert copy is not library.usual and copy.n == 5 and fingerprint([library.usual]) != key


def test_seeding_reaches_functions_that_were_imported_by_name(script, other_python):
    deal = script("""
        import random
        from random import random as draw, shuffle
        def deal():
            random.seed(1)
            shuffle(cards := list(range(9)))
            return cards, draw()
    """)["deal"]
    key = fingerprint(deal)
    assert other_python.run("result = v(), v()", deal) == (deal(), deal())
    assert fingerprint(deal) == key


def test_a_generator_that_is_itself_saved_keeps_its_state():
    shared = random.shuffle.__self__
    copy = again(shared)
    assert copy is not shared and copy.random() == random.random()


def test_a_root_of_a_checkpoint_is_restored_whoever_owns_it(tmp_path, monkeypatch):
    monkeypatch.setattr(reprlib.aRepr, "maxlist", 77)
    path = funcser.Checkpoint(limits=reprlib.aRepr).save(tmp_path / "run")
    reprlib.aRepr.maxlist = 1
    funcser.Checkpoint(limits=reprlib.aRepr).restore(path)
    assert reprlib.aRepr.maxlist == 77


@pytest.mark.once
def test_scipys_distributions_draw_from_the_readers_generator(script, this_python):
    pytest.importorskip("scipy")
    trial = script("""
        import numpy
        from numpy.random import rand
        from scipy.stats import norm
        frozen = norm(1, 2)
        def trial():
            numpy.random.seed(1)
            return float(norm.rvs()), float(frozen.rvs()), rand()
    """)["trial"]
    key = fingerprint(trial)
    assert this_python.run("result = v(), v()", trial) == (trial(), trial())
    assert fingerprint(trial) == key


@pytest.mark.once
def test_jaxs_decorated_functions_are_themselves():
    jax = pytest.importorskip("jax")
    functions = [jax.nn.relu, jax.nn.silu, jax.numpy.tanh]
    for copies in (again(functions), funcser.deepcopy(functions)):
        assert list(map(id, copies)) == list(map(id, functions))
