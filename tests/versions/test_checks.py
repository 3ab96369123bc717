"""`check=` proves a save in a fresh process. Bytecode in an object's own pickle stays at home."""

import itertools
import marshal
import os
import sys
import types

import pytest

import funcser
from funcser._cli.replay import _is_close

ACCOUNT = """
class Account:
    def __init__(self): self.rate, self.calls = 2, 0
    def price(self):
        self.calls += 1
        print("noise")
        return self.rate * 10 + self.calls
class Forgetful(Account):
    def __getstate__(self): return {"rate": 1, "calls": 0}
class Fatal(Account):
    def __setstate__(self, state): __import__("os")._exit(9)
"""


@pytest.mark.once
def test_a_check_that_changes_the_object_passes_and_the_file_has_it_as_it_was(script, tmp_path):
    account = script(ACCOUNT)["Account"]()
    options = {"key": "k", "check": lambda each: each.price()}
    funcser.save(account, tmp_path / "a.fs", **options)
    assert funcser.inspect(tmp_path / "a.fs").has_check
    assert (account.calls, funcser.restore(tmp_path / "a.fs", key="k").calls) == (1, 0)
    assert funcser.deserialize(funcser.serialize(account, **options)).calls == 1


@pytest.mark.once
@pytest.mark.parametrize(("name", "said"), [("Forgetful", "21 != 11"), ("Fatal", "status 9")])
def test_a_failed_check_leaves_the_old_file(name, said, script, tmp_path):
    funcser.save("old", tmp_path / "a.fs")
    with pytest.raises(funcser.SerializeError, match=said):
        funcser.save(script(ACCOUNT)[name](), tmp_path / "a.fs", check=lambda each: each.price())
    assert funcser.restore(tmp_path / "a.fs") == "old"
    assert [each for each in os.listdir(tmp_path) if "a.fs" in each] == ["a.fs"]


def test_a_bad_check_is_named():
    with pytest.raises(TypeError, match="check must be a function"):
        funcser.serialize(1, check=True)
    with pytest.raises(funcser.SerializeError, match="the check's answer"):
        funcser.serialize(1, check=lambda _: types.SimpleNamespace(file=os.scandir()))


def test_answers_may_differ_in_their_last_digits_only():
    numpy = pytest.importorskip("numpy")
    exact = numpy.array([0, 1e-3, 2, 3, numpy.nan], "f4")
    assert _is_close(0.1 + 0.2, 0.3) and _is_close(exact, exact + 1e-6)
    pairs = [(1.0, 1.001), (10**9, 10**9 + 1), (exact, exact * 1.01), (exact, exact[:2])]
    pairs += [(exact, exact.astype("f8")), (float("inf"), 1.0)]
    assert not any(itertools.starmap(_is_close, pairs))


EMBEDDING = """
import {library}, types
class Layer:
    def __init__(self, function): self.function = function
    def __getstate__(self): return {{"code": {library}.dumps(self.function{part})}}
    def __setstate__(self, state): self.function = {make}({library}.loads(state["code"]), {{}})
layer = Layer(eval("lambda x: x * 2", {{}}))
value = {{"layer": layer}}
"""


@pytest.mark.parametrize("library", ["marshal", "cloudpickle", "dill"])
def test_embedded_bytecode_never_reaches_another_python(library, script, foreign_python):
    if library == "dill" and sys.version_info >= (3, 15):
        pytest.skip("dill cannot save a function on this Python")
    pytest.importorskip(library)
    parts = {"part": "", "make": "(lambda function, _: function)"}
    if library == "marshal":
        parts = {"part": ".__code__", "make": "types.FunctionType"}
    value = script(EMBEDDING.format(library=library, **parts))["value"]
    payload = funcser.serialize(value)
    assert funcser.deserialize(payload)["layer"].function(2) == 4
    assert funcser.inspect(payload).not_portable == ("Layer object",)
    assert not funcser.explain(value).portable
    with pytest.raises(AssertionError, match=f"DeserializeError: .* {library} saved it on Python"):
        foreign_python.load("result = 1", payload, "deserialize")
    for policy in (funcser.Policy(portable=True), funcser.Policy(target=repr(foreign_python))):
        with pytest.raises(funcser.SerializeError, match="bytecode") as caught:
            funcser.serialize(value, policy)
        assert caught.value.path == "dict['layer']"


def test_bytecode_that_is_only_held_is_data(script):
    holder = script("class Holder:\n def __getstate__(self): return dict(vars(self))")["Holder"]()
    holder.blob = marshal.dumps(test_a_bad_check_is_named.__code__)
    assert funcser.inspect(funcser.serialize(holder)).portable
