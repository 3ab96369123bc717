"""Payloads that were saved before their packages were rearranged."""

import gc
import importlib
import pickle
import sys

import pytest

import funcser
from funcser import Policy

MODELS = """
class Model:
    class Part: ...
    def score(self): return "scored"
def helper(): return "helped"
"""
MOVED = "class Network:\n    def score(self): return 'moved'"
RENAME = {"old": "new", "old.models:Model": "new.nets:Network"}


@pytest.fixture
def old(site):
    site.write(old="VERSION = 1", old__models=MODELS, old__tools__text="def shout(): return 'A'")
    return site


def rearrange(site):
    site.write(
        new="VERSION = 2",
        new__models="def helper(): return 'helped anew'",
        new__nets=MOVED,
        new__tools__text="def shout(): return 'B'",
    )


@pytest.mark.parametrize("key", ["old.models:Model", "new.models:Model"])
@pytest.mark.parametrize("form", ["object", "new.nets:Network", "new.nets.Network"])
def test_a_renamed_package_and_a_moved_class(old, api, key, form):
    value = old.run("""
        from old.models import Model, helper
        from old.tools.text import shout
        value = Model(), helper, shout
        value[0].weights = [1, 2]
    """)
    data = api[0](value)
    rearrange(old)
    with pytest.raises(funcser.DeserializeError, match="old.models:Model"):
        api[1](data)
    network = importlib.import_module("new.nets").Network
    policy = Policy(rename={"old": "new", key: network if form == "object" else form})
    model, helper, shout = api[1](data, policy=policy)
    assert (type(model), model.weights) == (network, [1, 2])
    assert (helper(), shout()) == ("helped anew", "B")
    assert "old" not in sys.modules


CODE = {
    "from old.models import Model\ndef f(): return Model().score()": "moved",
    "import old.models\ndef f(): return old.models.Model().score()": "moved",
    "import old.models\ndef f(): return old.models.helper(), old.VERSION": ("helped anew", 2),
    "from old import models\ndef f(): return models.Model().score()": "moved",
    "import old.tools.text\ndef f(): return old.tools.text.shout()": "B",
    "def f():\n import old.tools.text\n return old.tools.text.shout()": "B",
    "def f():\n import old.models as m\n return m.Model().score()": "moved",
    "def f():\n from old.models import Model, helper\n return Model().score()": "moved",
    "def f():\n from old.tools import text\n import json\n return text.shout()": "B",
    "def f():\n from old import models, tools\n return models.Model().score()": "moved",
    "__package__ = 'old'\ndef f():\n from .tools.text import shout\n return shout()": "B",
    "from old.models import Model\nclass C(Model): ...\ndef f(): return C().score()": "moved",
    "class C:\n def m(self):\n  import old\n  return old.VERSION\nf = C().m": 2,
}


@pytest.mark.parametrize("text", CODE)
def test_code_saved_by_value_follows(old, text):
    data = funcser.dumps(old.run(text + "\nvalue = f"))
    if "class" in text:
        gc.collect()  # While a class lives, a load gives that very one.
    rearrange(old)
    assert funcser.loads(data, policy=Policy(rename=RENAME))() == CODE[text]
    assert "old" not in sys.modules


def test_a_subpackage_that_left_a_package_which_is_gone(old):
    text = "import old.tools.text\nvalue = lambda: old.tools.text.shout()"
    data = funcser.dumps(old.run(text))
    rearrange(old)
    loaded = funcser.loads(data, policy=Policy(rename={"old.tools": "new.tools"}))
    assert loaded() == "B"
    assert funcser.loads(funcser.dumps(loaded))() == "B"


def test_only_whole_names_match_and_a_swap_is_not_a_loop(site):
    site.write(a="class X: ...", ab="class X: ...", b="class X: ...")
    data = pickle.dumps(site.run("import a, ab, b\nvalue = a.X, ab.X, b.X"))
    loaded = funcser.loads(data, policy=Policy(rename={"a": "b", "b": sys.modules["a"]}))
    assert [cls.__module__ for cls in loaded] == ["b", "ab", "a"]


def test_nested_names_and_methods(old, api):
    value = old.run(
        "from old.models import Model\nvalue = Model.Part(), Model.score, Model().score"
    )
    data = api[0](value)
    old.write(new="class Net:\n    class Part: ...\n    def rate(self): return 'rated'")
    rename = {"old.models:Model": "new:Net", "old.models:Model.score": "new:Net.rate"}
    part, function, method = api[1](data, policy=Policy(rename=rename))
    assert (type(part).__qualname__, function(None), method()) == ("Net.Part", "rated", "rated")


def test_a_wrong_rename_names_both_ends(old):
    data = funcser.dumps(old.run("from old.models import helper as value"))
    with pytest.raises(funcser.DeserializeError, match="old.models:helper.*'typo.models'"):
        funcser.loads(data, policy=Policy(rename={"old": "typo"}))


def test_a_registry_alias_follows_inside_code(site, api):
    value = site.run("""
        import funcser, types
        store = funcser.register("loading old", types.SimpleNamespace(size=1))
        value = lambda: store.size
    """)
    data = api[0](value)
    funcser.unregister("loading old")
    funcser.register("loading new", type("Store", (), {"size": 2})(), aliases=["loading old"])
    try:
        assert api[1](data)() == 2
    finally:
        funcser.unregister("loading old")
        funcser.unregister("loading new")
