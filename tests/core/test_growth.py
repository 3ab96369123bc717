"""An awkward case takes about the work of its plain case. `benchmarks/cliffs.py` has the times."""

import dataclasses
import gc
import io
import os
import random
import sys
import tracemalloc

import pytest

import funcser


@dataclasses.dataclass
class Row:
    value: object


def calls_in(action, *arguments):
    """How many times a Python function starts. Unlike a time, it is the same in every run."""
    count, before = [0], sys.getprofile()
    gc.disable()  # A collection runs the callbacks and finalizers of other tests' garbage.
    sys.setprofile(lambda frame, event, argument: count.append(count.pop() + (event == "call")))
    try:
        action(*arguments)
    finally:
        sys.setprofile(before)
        gc.enable()
    return count[0]


def test_classes_that_share_a_table_read_it_once():
    def calls(count, table):
        bodies = [{"__module__": "__main__", "settings": [table, n]} for n in range(count)]
        return calls_in(funcser.dumps, [type("Stage", (), body) for body in bodies])

    table = [Row(n) for n in range(2000)]
    calls(1, table)
    assert calls(30, table) < 1.5 * (calls(1, table) + calls(30, []))


def test_a_raised_recursion_limit_leaves_flat_data_to_the_c_pickler():
    rows, limit = [{"id": n, "tags": [n]} for n in range(5000)], sys.getrecursionlimit()
    sys.setrecursionlimit(100_000)
    try:
        funcser.dumps([rows[0]])
        assert calls_in(funcser.dumps, rows) < len(rows) / 5
    finally:
        sys.setrecursionlimit(limit)


def test_a_late_dump_does_not_copy_what_the_pickler_remembers():
    np = pytest.importorskip("numpy")
    pickler = funcser.Pickler(io.BytesIO())
    pickler.dump([[n] for n in range(20_000)])
    peaks = []
    for _ in range(6):
        tracemalloc.start()
        try:
            pickler.dump([row := np.arange(10), row[:2]])
            peaks.append(tracemalloc.get_traced_memory()[1])
        finally:
            tracemalloc.stop()
    assert min(peaks) < 20_000 * 8


def test_a_crowded_folder_is_not_listed_at_every_save(tmp_path, monkeypatch):
    for number in range(1400):
        (tmp_path / str(number)).touch()
    listed, listdir = [], os.listdir
    monkeypatch.setattr(os, "listdir", lambda path: listed.append(str(path)) or listdir(path))
    for number in range(20):
        funcser.save(number, tmp_path / "result")
    assert 1 <= listed.count(str(tmp_path)) <= 3


def restoring_calls(saved, live, folder):
    """Beyond those of a load."""
    path, checkpoint = funcser.Checkpoint(x=saved).save(folder / "run"), funcser.Checkpoint(x=live)
    restoring = calls_in(lambda: checkpoint.restore(path).expect_partial())
    return restoring - calls_in(funcser.restore, path)


def test_reordered_rows_of_one_array_are_not_each_compared_with_all(tmp_path):
    np = pytest.importorskip("numpy")

    def calls(is_reordered):
        saved, live = ([each, list(each)] for each in (np.eye(400, 3), np.zeros((400, 3))))
        if is_reordered:
            random.Random(0).shuffle(saved[1])
        found = restoring_calls(saved, live, tmp_path)
        assert np.array_equal(live[1], saved[1])
        return found

    assert calls(False) * 2.5 > calls(True)


@pytest.mark.parametrize(
    "make",
    [lambda n: (n, n / 2, (n, False)), lambda n: {"at": [n]}, lambda n: Row([n])],
    ids=["tuples", "dicts", "instances"],
)
def test_a_replay_buffer_is_adopted_with_no_python_call_for_each_item(make, tmp_path):
    def calls(count):
        saved, live = [*map(make, range(count))], []
        found = restoring_calls(saved, live, tmp_path)
        assert live == saved
        return found

    calls(1500)
    assert calls(2500) - calls(1500) < 100
