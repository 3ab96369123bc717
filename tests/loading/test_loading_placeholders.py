"""Loading what can be loaded."""

import gc
import pickle

import pytest
from loading_subjects import Call

import funcser
from funcser._code.received import Fields

pytestmark = pytest.mark.usefixtures("either_unpickler")
LOST = """
import dataclasses, enum
class Model:
    def __init__(self, weights): self.weights, self.me = weights, self
    def size(self): return len(self.weights)
@dataclasses.dataclass(frozen=True, slots=True)
class Record:
    x: int
class Rows(list): ...
class Table(dict): ...
class Color(enum.Enum):
    RED = 1
class Failure(Exception): ...
def helper(): return "helped"
"""
VALUE = """
import lost
from lost import helper
model = lost.Model([1, 2])
class Mine(lost.Model):
    def twice(self): return 2 * self.size()
value = dict(kept=[1.5], model=model, record=lost.Record(3), rows=lost.Rows([4]),
    table=lost.Table(k=5), color=lost.Color.RED, failure=lost.Failure("bad"), method=model.size,
    function=lambda: helper(), module=lost, mine=Mine([6]), keyed={lost.Color.RED: 7})
"""


@pytest.fixture
def loaded(site, api):
    site.write(lost=LOST)
    data = api[0](site.run(VALUE))
    gc.collect()
    site.remove()
    with pytest.warns(UserWarning, match="(?s)placeholders for.*lost:Model.*lost:Color") as caught:
        value = api[1](data, placeholders=True)
    assert [each.filename for each in caught] == [__file__]
    return value


def test_placeholders_keep_what_they_were_given(loaded):
    model = loaded["model"]
    assert loaded["kept"] == [1.5]
    assert isinstance(model, funcser.Placeholder) and model.name == "lost:Model"
    assert model.state == {"weights": [1, 2], "me": model}
    assert loaded["record"].state == {"x": 3}
    assert (loaded["rows"].items, loaded["table"].items) == ([4], {"k": 5})
    assert loaded["failure"].state["args"] == ("bad",)
    assert loaded["mine"].state["weights"] == [6]


def test_using_a_placeholder_says_what_is_missing(loaded):
    model = loaded["model"]
    uses = [lambda: model.weights, model, lambda: model + 1, lambda: len(model), loaded["method"]]
    uses += [lambda: bool(model), lambda: setattr(model, "x", 1), loaded["function"]]
    for use in uses:
        with pytest.raises(funcser.DeserializeError, match="placeholder for lost:.*No module"):
            use()


def test_saving_placeholders_again_loses_nothing(loaded, site, api):
    data = api[0](loaded)
    site.write(lost=LOST)
    back = api[1](data)
    lost = back["module"]
    assert type(back["model"]) is lost.Model and back["model"].me is back["model"]
    assert (back["record"], back["rows"], back["table"]) == (lost.Record(3), [4], {"k": 5})
    assert back["color"] is lost.Color.RED and back["keyed"] == {lost.Color.RED: 7}
    assert repr(back["failure"]) == "Failure('bad')"
    assert (back["method"](), back["function"](), back["mine"].twice()) == (2, "helped", 2)


@pytest.mark.parametrize("protocol", range(6))
def test_a_lost_class_in_a_pickle_does_not_cost_its_arrays(site, protocol):
    np = pytest.importorskip("numpy")
    site.write(lost=LOST)
    value = site.run("import lost, numpy\nvalue = lost.Model(numpy.arange(3))")
    data = pickle.dumps(value, protocol)
    site.remove()
    for policy in (None, funcser.Policy(allow_code=False, allow=["lost"])):
        with pytest.warns(UserWarning, match="lost:Model"):
            model = funcser.loads(data, placeholders=True, policy=policy)
        assert np.array_equal(model.state["weights"], [0, 1, 2])


def test_a_changed_dataclass_and_a_lost_registry_name_become_placeholders(site):
    site.write(lost=LOST)
    record = site.run("import lost\nvalue = lost.Record(3)")
    data = funcser.dumps([record, Call(funcser._wire.registered, ("loading absent",))])
    site.write(lost=LOST.replace("x: int", "y: int"))
    with pytest.warns(UserWarning, match="lost the field 'x'"):
        record, named = funcser.loads(data, placeholders=True)
    assert (record.state, named.name) == ({"x": 3}, "registry:loading absent")


def test_code_that_this_python_cannot_run_becomes_a_placeholder():
    record = Fields("3.99.0", b"none", "task", "task", (), b"", None, "typed at a prompt").encode()
    data = pickle.dumps([Call(funcser._wire.function, (record, {})), "kept"])
    with pytest.warns(UserWarning, match="function task.*3.99.0"):
        task, kept = funcser.loads(data, placeholders=True)
    assert (task.name, kept) == ("function task", "kept")
    with pytest.raises(funcser.DeserializeError, match="task.*3.99.0"):
        funcser.loads(funcser.dumps(task))


def test_placeholders_hide_neither_other_errors_nor_refusals():
    with pytest.raises(ValueError, match="invalid literal"):
        funcser.loads(pickle.dumps(Call(int, ("x",))), placeholders=True)
    with pytest.raises(funcser.DeserializeError, match="not allowed"):
        funcser.loads(b"cabsent\nA\n.", placeholders=True, policy=funcser.Policy(allow_code=False))
