import concurrent.futures
import csv
import hashlib
import multiprocessing
import os
import sqlite3
import sys
import time

import pytest

import funcser
from funcser.integrations import _executor

METHODS = multiprocessing.get_all_start_methods()
pytestmark = pytest.mark.filterwarnings("ignore:.*fork.*:DeprecationWarning")

SCRIPT = """
import os, sqlite3

class Point:
    def __init__(self, x):
        self.x = x

class Refused(Exception):
    def __init__(self, code, *, why):
        super().__init__(why)
        self.code = code

class Unloadable:
    def __reduce__(self):
        return int, ("not a number",)

def refuse():
    raise Refused(3, why="the line that failed")

def refuse_unsavably():
    import hashlib
    error = ValueError("the first error")
    error.rest = hashlib.sha256()
    raise error

def counter(start):
    def step():
        nonlocal start
        start += 1
        return start
    return step, lambda: start

connection, count, cache, SCALE = None, 0, {}, 1

class Settings:
    mode = "unset"

def prepare(lock, value, make):
    global connection, count
    connection, count, cache["lock"] = sqlite3.connect(":memory:"), 10 * SCALE, lock
    Settings.mode = make()
    with lock:
        value.value += 1

def use():
    global count
    count += 1
    with cache["lock"]:
        return connection.execute("select 7").fetchone()[0], count, Settings.mode, SCALE
"""


def new_pool(method=METHODS[0], **options):
    return funcser.ProcessPoolExecutor(1, multiprocessing.get_context(method), **options)


@pytest.fixture(scope="module", params=METHODS)
def pool(request):
    with new_pool(request.param) as pool:
        yield pool


@pytest.fixture
def space(script):
    return script(SCRIPT)


def test_it_takes_lambdas_and_returns_closures_and_own_classes(pool, space):
    assert isinstance(pool, concurrent.futures.ProcessPoolExecutor)
    assert pool.submit(lambda: os.getpid()).result() != os.getpid()
    step, read = pool.submit(space["counter"], start=41).result()
    assert (step(), read()) == (42, 42)
    point = pool.submit(lambda p: type(p)(p.x + 1), space["Point"](1)).result()
    assert (type(point), point.x) == (space["Point"], 2)


@pytest.mark.parametrize("chunksize", [1, 3])
def test_map_keeps_order(pool, chunksize):
    k = 10
    results = pool.map(lambda a, b: a * k + b(), range(7), [lambda: 1] * 7, chunksize=chunksize)
    assert list(results) == [1, 11, 21, 31, 41, 51, 61]


def test_a_call_is_saved_as_it_is_when_submitted(pool):
    futures = [pool.submit(lambda: n) for n in range(5)]  # noqa: B023
    assert [future.result() for future in futures] == [0, 1, 2, 3, 4]


def test_a_remote_traceback_shows_source_though_the_file_is_gone(pool, space, tmp_path):
    funcser.dumps(space["refuse"])
    for path in tmp_path.glob("*.py"):
        path.unlink()
    error = pool.submit(space["refuse"]).exception()
    assert (type(error), error.code) == (space["Refused"], 3)
    assert 'raise Refused(3, why="the line that failed")' in str(error.__cause__)
    assert "_pool_worker" not in str(error.__cause__)


def test_what_cannot_be_saved_fails_its_own_future_with_a_path(pool, space):
    database = sqlite3.connect(":memory:")
    futures = {
        "fn -> closure 'database'": pool.submit(lambda: database),
        "args[1]['db']": pool.submit(max, 0, {"db": database}),
        "kwargs['key']": pool.submit(max, 0, key=database),
        "the result: dict['rest']": pool.submit(lambda: {"rest": hashlib.sha256()}),
        "the exception: ValueError.rest": pool.submit(space["refuse_unsavably"]),
    }
    database.close()
    errors = [future.exception() for future in futures.values()]
    assert {type(error) for error in errors} == {funcser.SerializeError}
    assert [error.path for error in errors] == list(futures)
    assert "the first error" in str(errors[-1].__cause__)
    assert pool.submit(lambda: "alive").result() == "alive"


def test_what_cannot_be_loaded_fails_its_own_future(pool, space):
    for future in (pool.submit(id, space["Unloadable"]()), pool.submit(space["Unloadable"])):
        with pytest.raises(funcser.DeserializeError, match="not a number"):
            future.result()
    assert type(pool.submit(sys.exit, 3).exception()) is SystemExit
    assert pool.submit(lambda: "alive").result() == "alive"


def test_a_pipe_still_goes_as_multiprocessing_sends_it(pool):
    reader, writer = multiprocessing.Pipe(duplex=False)
    with reader, writer:
        pool.submit(lambda: writer.send("hello")).result()
        assert reader.recv() == "hello"


def test_past_the_backlog_limit_calls_are_saved_when_their_turn_comes(pool, monkeypatch):
    monkeypatch.setattr(_executor, "_MOST_WAITING", 0)
    good, bad = pool.submit(lambda: 1), pool.submit(id, hashlib.sha256())
    assert (good.result(), bad.exception().path) == (1, "args[0]")


@pytest.mark.parametrize("method", METHODS)
def test_tasks_see_what_the_initializer_set(space, method):
    context = multiprocessing.get_context(method)
    lock, value = context.Lock(), context.Value("i", 0)
    arguments = lock, value, lambda: "ready"
    with new_pool(method, initializer=space["prepare"], initargs=arguments) as pool:
        assert pool.submit(space["use"]).result() == (7, 11, "ready", 1)
        space["SCALE"] = 2
        assert pool.submit(space["use"]).result() == (7, 12, "ready", 2)
    assert value.value == 1 and space["connection"] is None


def test_only_a_forked_worker_can_inherit_what_cannot_be_saved(script):
    space = script("def keep(g):\n  global rest\n  rest = g\ndef take(): return next(rest)")
    options = {"initializer": space["keep"], "initargs": (csv.reader("56"),)}
    with pytest.raises(funcser.SerializeError, match=r"args\[0\]"):
        new_pool("spawn", **options)
    if "fork" in METHODS:
        with new_pool("fork", **options) as pool:
            assert [pool.submit(space["take"]).result() for _ in range(2)] == [["5"], ["6"]]


def test_a_waiting_call_can_be_cancelled(tmp_path):
    def wait(path=tmp_path / "go"):
        while not path.exists():
            time.sleep(0.005)

    with new_pool() as pool:
        futures = [pool.submit(wait) for _ in range(8)]
        was_cancelled = futures[-1].cancel()
        (tmp_path / "go").touch()
        assert len(concurrent.futures.wait(futures[:-1]).done) == 7
    assert was_cancelled and futures[-1].cancelled()


@pytest.mark.skipif(sys.version_info < (3, 11), reason="max_tasks_per_child came in 3.11")
def test_workers_are_replaced_and_initialized_again(script):
    space = script("import os\ndef start():\n  global pid\n  pid = os.getpid()\nask = lambda: pid")
    with funcser.ProcessPoolExecutor(1, initializer=space["start"], max_tasks_per_child=1) as pool:
        assert len({pool.submit(space["ask"]).result() for _ in range(2)}) == 2


def test_the_policy_governs_calls_and_results():
    by_name = funcser.Policy(order=["import"])
    with new_pool("spawn", policy=by_name) as pool:
        assert pool.submit(abs, -1).result() == 1
        assert type(pool.submit(lambda: 1).exception()) is funcser.SerializeError
        assert type(pool.submit(eval, "lambda: 1", {}).exception()) is funcser.SerializeError


def test_a_dead_worker_still_breaks_the_pool():
    with new_pool() as pool, pytest.raises(concurrent.futures.BrokenExecutor):
        pool.submit(lambda: os._exit(1)).result()


def test_bad_arguments_are_refused():
    with pytest.raises(TypeError, match="initializer"):
        funcser.ProcessPoolExecutor(initializer=3)
    with pytest.raises(TypeError, match="Policy"):
        funcser.ProcessPoolExecutor(policy="local")
    with pytest.raises(ValueError, match="max_workers"):
        funcser.ProcessPoolExecutor(0)
