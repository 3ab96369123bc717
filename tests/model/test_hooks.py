"""Recipes, copyreg and rules hold in every operation, and a save asks each object once."""

import collections
import copyreg
import datetime
import decimal
import enum
import functools
import hashlib
import io
import logging
import pickle
import queue
import random
import signal
import socket
import sys
import time
import weakref

import pytest

import funcser
from funcser import _registry

BASES = [
    *(object, set, frozenset, list, dict, tuple, str, float, Exception, random.Random),
    *(collections.deque, collections.OrderedDict, decimal.Decimal, weakref.WeakSet),
    *(logging.Handler, queue.Queue, bytearray, property, io.StringIO, datetime.timedelta),
]


def linked(cls):
    made = cls()
    made.link = socket.socket()
    made.link.close()
    return made


@pytest.mark.parametrize("base", BASES, ids=lambda base: base.__name__)
@pytest.mark.parametrize("way", ["recipe", "copyreg"])
def test_a_registered_way_holds_in_every_operation(way, base, monkeypatch):
    cls = type("Linked", (base,), {})
    value = linked(cls)
    funcser.deepcopy(cls())  # What was learnt before must not stick.
    if way == "recipe":
        monkeypatch.setitem(_registry.recipes, id(cls), None)
        funcser.register_recipe(cls, lambda obj: funcser.Plan(linked, (type(obj),)))
    else:
        monkeypatch.setitem(copyreg.dispatch_table, cls, lambda obj: (linked, (type(obj),)))
    assert funcser.deserialize(funcser.serialize(value)).link is not value.link
    assert funcser.diff(value, linked(cls)) == []
    if way == "recipe" or not hasattr(base, "__deepcopy__"):  # Which the copy module asks first.
        assert funcser.deepcopy(value).link is not value.link


def test_an_enum_with_a_copyreg_entry_still_goes_by_value(other_python, monkeypatch):
    class Colour(enum.Enum):
        RED = 1

    monkeypatch.setitem(copyreg.dispatch_table, Colour, lambda each: (Colour, (each.value,)))
    assert other_python.run("result = v.name", Colour.RED) == "RED"


def test_a_rule_for_a_module_covers_all_that_it_defines(tmp_path, monkeypatch, other_python):
    (tmp_path / "pricing_rules.py").write_text(
        "import functools, typing\nUNSET = object()\nT = typing.TypeVar('T')\n"
        "@functools.lru_cache\ndef cached(x: T = UNSET) -> T: return x is UNSET\n"
    )
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "pricing_rules", __import__("pricing_rules"))
    policy = funcser.Policy(rules=[("pricing_rules", ("source",))])
    assert other_python.run("result = v()", sys.modules["pricing_rules"].cached, policy) is True


class Feed:
    def __init__(self):
        self.rows = iter(range(3))

    def __getstate__(self):
        return {"rows": list(self.rows)}


class Drained(list):
    def __init__(self, rows=()):
        self.rows = iter(rows)

    def __reduce__(self):
        return Drained, (), None, self.rows


def second_passes():
    numpy = pytest.importorskip("numpy")
    deep = functools.reduce(lambda inner, _: [inner], range(100_000), [])
    target = Drained()
    return {
        "deep": deep,
        "views": [grid := numpy.arange(9), grid[:2]],
        "weak": [target, weakref.ref(target)],
    }


def with_pickler(value):
    funcser.Pickler(file := io.BytesIO()).dump(value)
    return file.getvalue()


@pytest.mark.parametrize("cause", ["deep", "views", "weak", "class"])
@pytest.mark.parametrize(
    "dumps", [funcser.dumps, with_pickler, functools.partial(funcser.dumps, buffer_callback=bool)]
)
def test_a_hook_runs_once_whatever_passes_follow(cause, dumps):
    value = [Feed(), Drained("ab")]
    holder = type("Holder", (), {"held": value}) if cause == "class" else second_passes()[cause]
    feed, drained = funcser.loads(dumps([value, holder]))[0]
    assert (feed.rows, list(drained)) == ([0, 1, 2], ["a", "b"])


def test_a_hook_runs_once_in_a_namespace_and_a_checkpoint_that_leave_things_out(tmp_path):
    class Loader:
        def __init__(self):
            self.rows = hashlib.sha256()

        state_dict, load_state_dict = dict, print

    space = {"feed": Feed(), "running": hashlib.sha256()}
    assert list(funcser.save_namespace(tmp_path / "all", space)) == ["running"]
    assert funcser.restore_namespace(tmp_path / "all", {})["feed"].rows == [0, 1, 2]
    path = funcser.Checkpoint(feed=Feed(), loader=Loader()).save(tmp_path / "ckpt")
    assert funcser.restore(path)["feed"].rows == [0, 1, 2]


@pytest.mark.parametrize("operation", [funcser.serialize, funcser.fingerprint, funcser.explain])
def test_a_hook_that_fails_is_not_asked_again_for_the_path(operation):
    calls = []

    class Broken:
        def __getstate__(self, calls=calls):
            calls.append(1)
            raise ValueError("no")

    try:
        (error,) = operation({"a": Broken()}).problems
    except funcser.SerializeError as raised:
        error = raised
    assert (error.path, calls) == ("dict['a']", [1])


def test_a_callback_may_keep_some_buffers_in_band():
    numpy = pytest.importorskip("numpy")
    small, large, taken = numpy.arange(10.0), numpy.full(1000, 7.0), []

    def take_if_large(buffer):
        return buffer.raw().nbytes < 1000 or taken.append(buffer)

    raw = pickle.PickleBuffer(bytearray(b"twice"))
    data = funcser.dumps([small, raw, small[:3], raw, large], buffer_callback=take_if_large)
    whole, one, part, other, last = pickle.loads(data, buffers=taken)
    assert (whole.tolist(), part.tolist(), set(last)) == (small.tolist(), [0, 1, 2], {7})
    assert one is other and numpy.shares_memory(whole, part)


def test_a_pickler_keeps_a_memo_that_it_was_given():
    shared, file = [1], io.BytesIO()
    first, second = funcser.Pickler(file), funcser.Pickler(file)
    first.dump(shared)
    second.memo = first.memo
    second.dump([shared, second_passes()["views"]])
    reader = pickle.Unpickler(io.BytesIO(file.getvalue()))
    assert reader.load() is reader.load()[0]


class Slow:
    def __getstate__(self):
        signal.raise_signal(signal.SIGINT)
        time.sleep(5)


@pytest.mark.parametrize(
    "operation",
    [
        *(funcser.dumps, funcser.serialize, funcser.fingerprint, funcser.explain),
        lambda obj: funcser.deepcopy(obj.parts),
        lambda obj: funcser.serialize(obj, funcser.Policy(order=("import", "bytecode", "dill"))),
    ],
)
def test_an_error_from_a_signal_handler_reaches_the_caller(operation):
    def time_is_up(*arguments):
        signal.signal(signal.SIGINT, signal.SIG_IGN)
        raise TypeError("the job's time is up")

    before = signal.signal(signal.SIGINT, time_is_up)
    try:
        with pytest.raises(TypeError, match="time is up") as caught:
            operation(type("Model", (), {"parts": [Slow()]})())
    finally:
        signal.signal(signal.SIGINT, before)
    assert type(caught.value) is TypeError
