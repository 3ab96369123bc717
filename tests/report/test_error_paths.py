"""An error leads from the root to the culprit, whichever way it is reached."""

import collections
import enum
import functools
import hashlib
import pickle
import socket
import sqlite3
import types

import pytest

import funcser
from funcser import SerializeError, explain


def running():
    return hashlib.sha256()


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)

    def method(self):
        return self


class Slotted:
    __slots__ = ("slot",)

    def __init__(self, value):
        self.slot = value


class CopiesState(Box):
    def __getstate__(self):
        return dict(vars(self))


class InventsState:
    def __getstate__(self):
        return {"made": [running()]}


class Reduces:
    def __reduce__(self):
        return Reduces, (1, running())


class Refuses:
    def __getstate__(self):
        raise ValueError("not now")


class Endless:
    def __reduce__(self):
        return Endless, (Endless(),)


Pair = collections.namedtuple("Pair", "left right")


def closure(held):
    def function():
        return held

    return function


def with_global(held):
    return types.FunctionType((lambda: HELD).__code__, {"HELD": held}, "function")  # noqa: F821


def with_defaults(first=None, second=None):
    def function(a, b=first, *, c=second): ...

    return function


def local_class(held):
    class Local:
        shared = held

    return Local


def with_property(held):
    class Local:
        @property
        def view(self):
            return held

    return Local


WAYS = {
    "Box.a.b": lambda x: Box(a=Box(b=x)),
    "Slotted.slot": Slotted,
    "dict['a'][1][0]": lambda x: {"a": [0, (x,)]},
    "dict -> key": lambda x: {x: 1},
    "set -> member": lambda x: {x},
    "function -> closure 'held' -> .a": lambda x: closure(Box(a=x)),
    "function -> global 'HELD'": with_global,
    "function -> default 'b'": with_defaults,
    "function -> default 'c'": lambda x: with_defaults(second=x),
    "partial.args[1]": lambda x: functools.partial(print, 0, x),
    "partial.keywords['k']": lambda x: functools.partial(print, k=x),
    "partial.func -> closure 'held'": lambda x: functools.partial(closure(x)),
    "method.__self__.a": lambda x: Box(a=x).method,
    "Local.shared": local_class,
    "Local.__class__.shared": lambda x: local_class(x)(),
    "Child -> base 'Local' -> .shared": lambda x: type("Child", (local_class(x),), {}),
    "Local.view.fget -> closure 'held'": with_property,
    "Kind.A._value_": lambda x: enum.Enum("Kind", {"A": x}),
    "CopiesState.a[0]": lambda x: CopiesState(a=[x]),
    "InventsState.__getstate__()['made'][0]": lambda x: InventsState(),
    "Reduces.__reduce__()[1][1]": lambda x: Reduces(),
    "Pair.right": lambda x: Pair(0, x),
    "OrderedDict['a']": lambda x: collections.OrderedDict(a=x),
    "Counter['a']": lambda x: collections.Counter(a=x),
    "deque[1]": lambda x: collections.deque([0, x]),
    "mappingproxy['a']": lambda x: types.MappingProxyType({"a": x}),
    "ValueError.args[0]": ValueError,
}


@pytest.mark.parametrize("path", WAYS)
def test_each_way_in_gives_the_same_path(path):
    obj = WAYS[path](running())
    assert [problem.path for problem in explain(obj).problems] == [path]
    with pytest.raises(SerializeError) as sealed:
        funcser.serialize(obj)
    with pytest.raises(TypeError) as plain:
        funcser.dumps(obj)
    assert sealed.value.path == plain.value.path == path


def test_three_buried_problems_all_show_and_serialize_raises_the_first():
    connection, unconnected = sqlite3.connect(":memory:"), socket.socket()
    model = Box(
        forcing=closure(Box(connection=connection)),
        steps=running(),
        layers=[{"hook": with_defaults(Slotted(unconnected))}],
    )
    report = explain(model)
    with pytest.raises(SerializeError) as caught:
        funcser.serialize(model)
    connection.close()
    unconnected.close()
    assert not report.ok
    assert [problem.path for problem in report.problems] == [
        "Box.forcing -> closure 'held' -> .connection",
        "Box.steps",
        "Box.layers[0]['hook'] -> default 'b' -> .slot",
    ]
    lines = str(caught.value).splitlines()
    assert lines == str(report.problems[0]).splitlines()
    assert lines[0] == "cannot save Box.forcing -> closure 'held' -> .connection"
    assert "holds an open database handle" in lines[1]
    assert list(caught.value.reasons) == ["import", "bytecode", "source", "registry"]
    assert 'funcser.register("connection", connection)' in lines[-1]


def test_a_failing_hook_is_named_and_kept_as_the_cause():
    with pytest.raises(SerializeError, match="failed in its __getstate__") as caught:
        funcser.serialize([Refuses()])
    assert caught.value.path == "list[0]"
    assert str(caught.value.__cause__) == "not now"


def test_an_error_survives_a_trip_between_processes():
    (problem,) = explain([running()]).problems
    assert str(pickle.loads(pickle.dumps(problem))) == str(problem)


def test_a_long_path_keeps_both_ends():
    deep = functools.reduce(lambda inner, _: [inner], range(20_000), Box(end=running()))
    (problem,) = explain(Box(start=deep)).problems
    assert problem.path.startswith("Box.start[0]")
    assert problem.path.endswith("[0].end")
    assert "(19942 more steps)" in problem.path


def test_an_endless_reduce_is_placed_and_hides_no_other_problem():
    report = explain(Box(a=Endless(), b=running()))
    assert [problem.path for problem in report.problems] == ["Box.a", "Box.b"]
    assert "endless" in report.problems[0].cause


def test_a_save_that_succeeds_reduces_each_object_once():
    calls = []

    class Counted(Box):
        def __getstate__(self):
            calls.append(1)
            return {}

    funcser.register("counted class", Counted)
    try:
        funcser.serialize([Counted()])
    finally:
        funcser.unregister("counted class")
    assert calls == [1]
