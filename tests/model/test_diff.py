"""`diff` names the places at which two objects differ."""

import collections
import dataclasses
import datetime
import functools
import json
import random
import socket

import pytest

import funcser
from funcser._cli import main

ABSENT = funcser.Difference.ABSENT
Point = collections.namedtuple("Point", "x y")


@dataclasses.dataclass
class Model:
    rate: object = 0.1
    layers: object = ()


def scaler(factor, offset=0):
    return lambda x, offset=offset: x * factor + offset


@pytest.mark.parametrize(
    ("a", "b", "expected"),
    [
        (1, 1.0, [("int", 1, 1.0)]),
        ([0.0], [-0.0], [("list[0]", 0.0, -0.0)]),
        ([1], [1, 2], [("list[1]", ABSENT, 2)]),
        ({"a": 1, "b": 2}, {"a": 1, "c": 2}, [("dict['b']", 2, ABSENT), ("dict['c']", ABSENT, 2)]),
        ({(1, 2): [3]}, {(1, 2): [4]}, [("dict[(1, 2)][0]", 3, 4)]),
        ([{1, 2}], [{1, 3}], [("list[0]", {1, 2}, {1, 3})]),
        (Model(1, [[5]]), Model(2, [[6]]), [("Model.rate", 1, 2), ("Model.layers[0][0]", 5, 6)]),
        ([Model()], [Point(1, 2)], [("list[0]", Model(), Point(1, 2))]),
        (Point(1, 2), Point(1, 3), [("Point.y", 2, 3)]),
        (collections.OrderedDict(a=1), collections.OrderedDict(a=2), [("OrderedDict['a']", 1, 2)]),
        (scaler(2), scaler(3), [("<lambda> -> closure 'factor'", 2, 3)]),
        (scaler(2, 1), scaler(2, 5), [("<lambda> -> default 'offset'", 1, 5)]),
        (functools.partial(max, 1), functools.partial(max, 2), [("partial.args[0]", 1, 2)]),
        ([day := datetime.date(2020, 1, 1)], [datetime.date.max], [("list[0]", day, day.max)]),
        (["x" * 999], ["x" * 998], [("list[0]", "x" * 999, "x" * 998)]),
    ],
)
def test_differences_have_their_paths_and_values(a, b, expected):
    assert [(each.path, each.a, each.b) for each in funcser.diff(a, b)] == expected
    assert funcser.diff(a, funcser.deepcopy(a)) == []


def test_order_and_sharing_count():
    row = [1]
    assert str(*funcser.diff({"a": 1, "b": 2}, {"b": 2, "a": 1})) == "dict: the order differs"
    (found,) = funcser.diff([row, row], [row, [1]])
    assert str(found) == "list[1]: only in a is this the same object as list[0]"


def test_arrays_say_how_they_differ():
    numpy = pytest.importorskip("numpy")
    grid = numpy.arange(4.0)
    assert str(*funcser.diff([grid], [grid.clip(1)])) == "list[0]: 1 of 4 items differ"
    assert str(*funcser.diff([grid], [grid[:2]])) == "list[0]: shape (4,) != (2,)"
    (found,) = funcser.diff([grid, grid[:2]], [grid, grid[:2].copy()])
    assert str(found) == "list[1]: only in a does it share memory with list[0]"


def test_code_gives_a_text_diff(script):
    text = (
        "RATE = {}\nclass Model:\n    def step(self, x):\n        y = x {} RATE\n        return y\n"
    )
    old, new = (script(text.format(*each))["Model"]() for each in ((1, "+"), (2, "-")))
    code, rate = funcser.diff(old, new)
    assert code.path == "Model.__class__.step"
    assert "\n-    y = x + RATE\n+    y = x - RATE\n" in code.text
    assert (rate.path, rate.a, rate.b) == ("Model.__class__.step -> global 'RATE'", 1, 2)


def test_cycles_and_depth():
    def ring(last):
        first = node = []
        for _ in range(5000):
            node.append(node := [])
        node += [first, last]
        return first

    assert [(each.a, each.b) for each in funcser.diff(ring(1), ring(2))] == [(1, 2)]


def test_what_cannot_be_saved_is_refused_with_its_path():
    with socket.socket() as link, pytest.raises(funcser.SerializeError, match=r"compare list\[0\]"):
        funcser.diff([1], [link])


def test_the_command_compares_two_states_of_one_class(tmp_path, this_python, capsys):
    (tmp_path / "save.py").write_text(
        "import funcser\nclass Model:\n    rate = 1\n"
        "funcser.save(Model(), 'a')\nModel.rate = 2\nfuncser.save(Model(), 'b')\n"
    )
    this_python.script("save.py", cwd=tmp_path)
    a, b = str(tmp_path / "a"), str(tmp_path / "b")
    assert (main(["diff", a, a]), capsys.readouterr().out) == (0, "")
    assert (main(["diff", a, b]), capsys.readouterr().out) == (1, "Model.__class__.rate: 1 != 2\n")
    assert main(["diff", a, b, "--json"]) == 1
    assert json.loads(capsys.readouterr().out)[0]["b"] == "2"
    assert main(["diff", a, str(tmp_path / "save.py")]) == 2


def test_the_command_compares_the_generators_of_checkpoints(tmp_path, capsys):
    checkpoint = funcser.Checkpoint(random=random)
    first = checkpoint.save(tmp_path / "ckpt")
    random.random()
    assert main(["diff", first, checkpoint.save(tmp_path / "ckpt")]) == 1
    assert "dict['random']" in capsys.readouterr().out


class Node:
    def __init__(self, number, owner=None):
        self.number, self.owner = number, owner


def ring(value):
    nodes = [Node(n) for n in range(300)]
    for n, node in enumerate(nodes):
        node.neighbours = {nodes[n - 1], nodes[(7 * n + 3) % 300]}
    nodes[0].value = value
    return nodes


def keyed(value):
    owner = Node(value)
    owner.table = {Node(n, owner): n for n in range(300)}
    return owner


@pytest.mark.parametrize(("make", "path"), [(ring, "list[0].value"), (keyed, "Node.number")])
def test_one_change_is_one_difference_however_much_refers_to_it(make, path):
    assert [each.path for each in funcser.diff(make(1), make(2))] == [path]


def test_a_change_deep_inside_a_key_is_found():
    a, b = ({Node(0, Node(1, Node(2, n))): "x"} for n in (1, 2))
    assert [str(each) for each in funcser.diff(a, b)] == ["dict: within it, 1 != 2"]


@pytest.mark.parametrize(
    ("a", "b", "shown"),
    [
        (set(range(100)), set(range(101)), "only in b: 100"),
        ("a" * 200 + "b" + "a" * 200, "a" * 200 + "c" + "a" * 200, "from position 180"),
        (random.Random(1), random.Random(2), "of 625 items differ"),
        (*(lambda x: x + 1001, lambda x: x + 1002), "+LOAD_CONST 1002"),
    ],
    ids=["sets", "strings", "generators", "lambdas"],
)
def test_the_text_shows_what_a_short_repr_hides(a, b, shown):
    (found,) = funcser.diff(a, b)
    assert shown in str(found)


def test_frames_show_the_cells_that_differ():
    pandas = pytest.importorskip("pandas")
    (found,) = funcser.diff(*(pandas.DataFrame({"n": 1, "price": [1.5, x]}) for x in (2.5, 3.5)))
    assert all(word in str(found) for word in ("price", "2.5", "3.5"))
