"""A long stream is rewritten for the C unpickler, and must meet the same checks."""

import datetime
import pickle
import random
import sys

import pytest
from loading_subjects import Plain

import funcser
from funcser._loading import engine, rerouting

POLICY = funcser.Policy(allow_code=False, allow=[Plain])


def name(module, qualname):
    return b"".join(b"\x8c%c%s" % (len(part), part) for part in (module, qualname)) + b"\x93"


def registered(key):
    return name(b"funcser._wire", b"registered") + b"\x8c%c%s\x85R" % (len(key), key)


@pytest.fixture
def outside():
    held = {"d": {"a": 1}, "l": [1], "s": {1}, "o": Plain()}
    for key, value in held.items():
        funcser.register(key, value)
    yield
    for key in held:
        funcser.unregister(key)
    assert (held["d"], held["l"], held["s"]) == ({"a": 1}, [1], {1})
    assert vars(held["o"]) == vars(Plain())


def outcome(data, shortest, monkeypatch):
    monkeypatch.setattr(rerouting, "SHORTEST", shortest)
    try:
        return pickle.dumps(funcser.loads(data, policy=POLICY), 0)
    except Exception:
        return None


@pytest.mark.parametrize("dumps", [pickle.dumps, funcser.dumps])
@pytest.mark.parametrize("protocol", [4, 5])
def test_a_long_stream_is_not_read_in_python(dumps, protocol, monkeypatch):
    texts = ["R" * size for size in range(300)] + [b"b" * 70_000, "u" * 70_000, bytearray(b"e")]
    rows = [
        {"n": 7**n, "day": datetime.date.min, "of": [{n}, (n,) * 5, {n: n}]} for n in range(1200)
    ]
    value = [texts, rows, dict.fromkeys(range(1500), 0.5), set(range(1500)), frozenset("ab")]
    data = dumps(value, protocol)
    monkeypatch.setattr(engine.Engine, "dispatch", {})
    for each in (data, bytearray(data)):
        assert funcser.loads(each, policy=POLICY) == value


def test_a_dropped_mark_does_not_pass_an_outside_dict_off_as_a_literal(outside, monkeypatch):
    start = b"\x80\x04" + registered(b"d") + b"(}\x94("
    for rest in (b"0Nu.", b"1Nu.", b"t\x86Nu.", b"uNu."):
        assert outcome(start + rest, 0, monkeypatch) is None


def test_a_stream_cannot_ask_for_a_step_itself(monkeypatch):
    data = b"\x80\x04" + name(b"loading_subjects", b"Plain") + b")K\x00\x87Q."
    assert outcome(data, 0, monkeypatch) is None


def test_random_streams_load_as_they_do_in_python_or_not_at_all(outside, monkeypatch):
    values = [*map(registered, (b"d", b"l", b"s", b"o")), b"N", b"K(", b"\x8c\x01u", b"h\x00", b")"]
    values += [name(b"loading_subjects", b"Plain") + end for end in (b"", b")\x81", b")R")]
    values += [b"}", b"]", b"\x8f", b"X\x01\0\0\0e"]
    opening = [b"(", b"}\x94(", b"]\x94(", b"\x8f\x94("]
    others = [bytes([each]) for each in b"ue\x90t1\x910\x94\x85\x86asbR\x81"]
    chance, loaded = random.Random(0), 0
    for _ in range(1500):
        groups = chance.choices([values, opening, others], [5, 1, 3], k=chance.randrange(2, 8))
        body = b"".join(map(chance.choice, groups))
        data = b"\x80\x04" + name(b"builtins", b"int") + b"\x94" + body + b"."
        if (fast := outcome(data, 0, monkeypatch)) is not None:
            loaded += 1
            assert outcome(data, sys.maxsize, monkeypatch) == fast, data
    assert loaded > 200


def test_a_long_stream_that_is_cut_short_is_an_error():
    data = pickle.dumps([datetime.date.min, *map(str, range(9000)), bytes(70_000)])
    for end in (40_000, 40_001, -500, -1):
        with pytest.raises((pickle.UnpicklingError, EOFError)):
            funcser.loads(data[:end], policy=POLICY)
