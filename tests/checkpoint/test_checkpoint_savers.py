"""Objects that give their state through `state_dict` or a registered saver."""

import hashlib
import os
import sqlite3
import types

import pytest

import funcser
from funcser import Checkpoint

numpy = pytest.importorskip("numpy")
Box = types.SimpleNamespace


class Meter:
    def __init__(self, total=0, **extra):
        self.total = total
        vars(self).update(extra)

    def state_dict(self):
        return {"total": self.total}

    def load_state_dict(self, state):
        self.total = state["total"]


def unsavable():
    return hashlib.sha256()


def test_state_dict_decides_what_is_restored_at_any_depth(saved, restored):
    live = Meter(note="live")
    restored(saved(a={"b": [Box(c=Meter(5, note="old"))]}), a={"b": [Box(c=live)]})
    assert vars(live) == {"total": 5, "note": "live"}


@pytest.mark.parametrize("extra", [unsavable, lambda: numpy.ones(10**6), lambda: [0.5] * 10**6])
def test_what_is_not_state_may_be_unsavable_or_large(saved, restored, extra):
    old = Meter(5, extra=extra())
    path = saved(meter=old, hook=lambda: old)
    live = restored(path, meter=Meter(), hook=None)
    assert os.path.getsize(path) < 10_000
    assert live.hook() is live.meter and live.meter.total == 5
    assert funcser.restore(path)["meter"].state == {"total": 5}


def test_one_without_a_live_counterpart_is_made_or_else_reported(saved):
    live = Checkpoint(meters=[])
    status = live.restore(saved(meters=[Meter(1), Meter(2, rows=unsavable())])).expect_partial()
    assert (live.meters[0].total, status.unused) == (1, ["meters[1]"])
    with pytest.raises(AttributeError, match="only the state"):
        live.meters[1].total  # noqa: B018


def test_a_saved_function_sees_a_part_of_a_live_object(saved, restored):
    old = Meter([1], rows=unsavable())
    part = old.total
    live = restored(saved(meter=old, hook=lambda: part), meter=Meter([]), hook=None)
    assert live.hook() is live.meter.total and live.hook() == [1]


def test_a_load_that_fails_is_undone(saved):
    class Refusing(Meter):
        def load_state_dict(self, state):
            super().load_state_dict(state)
            if self.total:
                raise RuntimeError("no")

    path = saved(a=Meter(1), array=numpy.ones(2), table={"k": [1]}, b=Refusing(2), step=3)
    live = Checkpoint(a=Meter(), array=numpy.zeros(2), table={"j": 0}, b=Refusing(), step=0)
    with pytest.raises(funcser.DeserializeError, match=r"restore b: .*RuntimeError: no"):
        live.restore(path)
    assert (live.a.total, live.b.total, live.array.sum(), live.step) == (0, 0, 0, 0)
    assert live.table == {"j": 0}


def test_an_array_in_a_state_must_fit(saved):
    with pytest.raises(ValueError, match=r"meter\.total.*shape"):
        Checkpoint(meter=Meter(numpy.zeros(2))).restore(saved(meter=Meter(numpy.zeros(3))))


@pytest.mark.parametrize("order", [("inner", "outer"), ("outer", "inner")])
def test_an_object_loads_before_one_that_it_disturbs(saved, restored, order):
    class Resetting(Meter):
        def load_state_dict(self, state):
            self.inner.total = 0

    def make(total):
        inner = Meter(total)
        roots = {"inner": inner, "outer": Resetting(inner=inner)}
        return {name: roots[name] for name in order}

    assert restored(saved(**make(4)), **make(1)).inner.total == 4


def test_a_registered_saver(saved, restored):
    class Database(sqlite3.Connection):
        pass

    funcser.register_saver(Database, lambda db: "".join(db.iterdump()), Database.executescript)
    old, live = Database(":memory:"), Database(":memory:")
    old.executescript("create table t(x); insert into t values (7);")
    restored(saved(box=Box(db=old)), box=Box(db=live))
    assert live.execute("select x from t").fetchall() == [(7,)]
    old.close(), live.close()


def test_an_unsavable_state_is_named(saved):
    with pytest.raises(funcser.SerializeError, match=r"box\.meter.*total"):
        saved(box=Box(meter=Meter(unsavable())))
