"""What calls share goes to each worker of a pool once, and again only when it changes."""

import multiprocessing
import os
import sys
import tempfile

import pytest

import funcser
from funcser._pickler.watches import Watch
from funcser._python.addresses import can_read_lists
from funcser.integrations import _pool_files

pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

SCRIPT = """
import functools, os
TEXT = bytes(300_000)
TABLE = {"rows": [[n] for n in range(30_000)]}
RATE = 1

class Lookup:
    table = TABLE
    def last(self):
        return self.table["rows"][-1][0]

def look(n):
    TABLE["rows"].append([n])
    return len(TEXT), len(TABLE["rows"]), TABLE["rows"][7], Lookup().last()

def holds(row):
    return row is TABLE["rows"][0]

@functools.lru_cache
def load_model():
    return os.urandom(8), RATE

def predict(n):
    return load_model()
"""


@pytest.fixture
def pool(tmp_path, monkeypatch):
    (tmp_path / "temporary").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path / "temporary"))
    with funcser.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        yield pool


@pytest.fixture
def sent(monkeypatch):
    """The bytes that each call puts in the queue and in files."""
    sizes, usual = [], _pool_files.Files.message

    def message(self, pieces):
        made = usual(self, pieces)
        sizes.append(made[2])
        return made

    monkeypatch.setattr(_pool_files.Files, "message", message)
    return sizes


def test_large_globals_go_once_and_each_call_has_its_own_copy(pool, script, sent):
    space = script(SCRIPT)
    assert list(pool.map(space["look"], range(4))) == [(300_000, 30_001, [7], n) for n in range(4)]
    space["TABLE"]["rows"][7][0] = 7.0
    assert repr(pool.submit(space["look"], 9).result()) == "(300000, 30001, [7.0], 9)"
    assert sent[0] > 450_000 and max(sent[2:4]) < 1500 and 150_000 < sent[4] < 300_000


def test_an_argument_that_is_part_of_a_large_global_still_is(pool, script):
    space = script(SCRIPT)
    rows = [0], space["TABLE"]["rows"][0], [0]
    assert list(pool.map(space["holds"], rows)) == [False, True, False]


def test_an_array_that_is_changed_in_place_goes_again(pool, sent):
    array = pytest.importorskip("numpy").zeros(100_000)
    total = lambda: array.sum()  # noqa: E731
    results = [pool.submit(total).result() for _ in range(2)]
    array[5] = 1
    assert [*results, pool.submit(total).result()] == [0, 0, 1]
    assert [size > 800_000 for size in sent] == [True, False, True]


def test_a_cached_loader_runs_once_until_what_it_reads_changes(pool, script):
    space = script(SCRIPT)
    first = set(pool.map(space["predict"], range(4)))
    space["RATE"] = 2
    second = set(pool.map(space["predict"], range(4)))
    assert [rate for _, rate in (*first, *second)] == [1, 2]


def test_a_cached_result_and_a_later_task_hold_the_same_globals(pool, script):
    space = script("""
        import functools, os
        MISSING, OPTIONS = object(), {"rate": 1}
        @functools.cache
        def load():
            return os.urandom(8), MISSING, OPTIONS
        def task(rate):
            OPTIONS["rate"] = rate
            return load()[0], load()[1] is MISSING, load()[2]["rate"], MISSING
    """)
    tokens, *seen = zip(*pool.map(space["task"], (1, 1, 2, 3)), strict=True)
    assert seen == [(True,) * 4, (1, 1, 2, 3), (space["MISSING"],) * 4]
    # The third task changed what the model holds, so the fourth loads it again.
    assert tokens[0] == tokens[1] == tokens[2] != tokens[3]


def test_a_cached_method_follows_a_change_to_its_class(pool, script):
    model = script("""
        import functools
        class Model:
            limit = 1
            @classmethod
            @functools.cache
            def top(cls):
                return cls.limit
    """)["Model"]
    seen = []
    for model.limit in (1, 2):
        seen.append(pool.submit(model.top).result())
    assert seen == [1, 2]


def test_an_isolated_call_keeps_no_cache(script):
    with funcser.ProcessPoolExecutor(1, policy=funcser.Policy(isolate=True)) as pool:
        assert len(set(pool.map(script(SCRIPT)["predict"], range(3)))) == 3


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs max_tasks_per_child")
def test_a_new_worker_gets_what_the_last_one_had(script):
    with funcser.ProcessPoolExecutor(1, max_tasks_per_child=1) as pool:
        assert [each[3] for each in pool.map(script(SCRIPT)["look"], range(3))] == [0, 1, 2]


def test_the_files_are_bounded_made_again_and_removed(pool, script, tmp_path, monkeypatch):
    space, folder = script(SCRIPT), tmp_path / "temporary"
    monkeypatch.setattr("funcser.integrations._pieces._MOST_PIECES", 6)
    for n in range(12):
        space["TEXT"] = os.urandom(300_000 + n)
        assert pool.submit(space["look"], n).result()[0] == 300_000 + n
    files = list(folder.glob("funcser-*/*"))
    assert 0 < len(files) <= 9
    for file in files:
        file.unlink()
    assert pool.submit(space["look"], 1).result()[3] == 1
    pool.shutdown()
    assert list(folder.glob("funcser-*")) == []


@pytest.mark.parametrize(
    "change",
    [
        "data[0][5] = 5.0",
        "data[0].pop()",
        "data[1]['b'] = data[1].pop('a')",
        "data[2][0].append(data[2][1].pop(0))",
        "data[3].add(2)",
        "data[4][5] = 0.0",
        "data[4][5] = data[4].pop(5)",
    ],
)
def test_a_watch_sees_each_change(change):
    data = list(range(1000)), {"a": None}, ([1], [2]), {1}, dict.fromkeys(range(300), 0)
    watch = Watch.of(data)
    assert can_read_lists() == getattr(sys, "_is_gil_enabled", lambda: True)()
    assert watch.is_unchanged()
    exec(change)
    assert not watch.is_unchanged() and Watch.of([*data, bytearray()]) is None


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_a_class_and_its_task_see_what_the_initializer_set(program, method):
    text = f"""
        import funcser, multiprocessing
        UNSET, MODEL, count = object(), None, 0
        def start():
            global MODEL
            MODEL = "loaded" if UNSET else None
        class Job:
            def __init__(self):
                self.x = UNSET
            def look(self):
                return MODEL, count, self.x is UNSET
        def task(job):
            global count
            count += 1
            return MODEL, job.look()
        if __name__ == "__main__":
            context = multiprocessing.get_context({method!r})
            with funcser.ProcessPoolExecutor(1, context, start) as pool:
                print(*set(pool.map(task, [Job()] * 3)))
    """
    assert program(text) == "('loaded', ('loaded', 1, True))\n"
