"""`ProcessPoolExecutor(python=...)`."""

import os
import sys
from concurrent.futures.process import BrokenProcessPool

import pytest

import funcser

TASKS = """
import dataclasses, os, sys
@dataclasses.dataclass
class Point:
    x: int
def start(value):
    global OFFSET
    OFFSET = value
OFFSET = 0
def work(point):
    print("working on", point.x)
    import beside_the_script
    return sys.version_info[:2], Point(point.x + OFFSET), lambda: beside_the_script.NAME
"""


def test_calls_run_there_and_come_home(foreign_python, script, tmp_path, monkeypatch, capsys):
    (tmp_path / "beside_the_script.py").write_text("NAME = 'beside'")
    monkeypatch.syspath_prepend(tmp_path)
    tasks = script(TASKS)
    options = {"initializer": tasks["start"], "initargs": (10,)}
    with funcser.ProcessPoolExecutor(2, python=foreign_python.executable, **options) as pool:
        version, point, closure = pool.submit(tasks["work"], tasks["Point"](1)).result()
        assert list(pool.map(lambda x: x * 2, range(5), chunksize=2)) == [0, 2, 4, 6, 8]
        error = pool.submit(lambda: 1 / 0).exception()
        process = pool.submit(os.getpid).result()
    assert (version, point, closure()) == (foreign_python.version, tasks["Point"](11), "beside")
    assert type(error) is ZeroDivisionError and "lambda: 1 / 0" in str(error.__cause__)
    assert capsys.readouterr().out == "working on 1\n"
    if sys.platform != "win32":
        with pytest.raises(ProcessLookupError):
            os.kill(process, 0)


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs itertools.batched")
def test_a_call_that_the_worker_could_not_run_fails_its_own_future(pythons, script):
    if pythons[0].version >= (3, 12):
        pytest.skip("needs Python 3.10 or 3.11")
    task = script("import itertools\ndef task(): return list(itertools.batched('ab', 1))")["task"]
    with funcser.ProcessPoolExecutor(1, python=pythons[0].executable) as pool:
        error = pool.submit(task).exception()
        assert error.path == "fn" and "itertools.batched" in error.cause
        assert pool.submit(abs, -1).result() == 1


@pytest.mark.once
def test_workers_are_replaced_when_asked_and_a_death_breaks_the_pool(other_python):
    options = {"python": other_python.executable, "max_tasks_per_child": 2}
    with funcser.ProcessPoolExecutor(1, **options) as pool:
        first, second, third = (pool.submit(os.getpid).result() for _ in range(3))
        assert first == second != third
        with pytest.raises(BrokenProcessPool, match="status 7"):
            pool.submit(os._exit, 7).result()
        with pytest.raises(BrokenProcessPool):
            pool.submit(abs, 1)


def test_an_interpreter_that_is_not_there_is_named(tmp_path):
    with pytest.raises(ValueError, match="nowhere"):
        funcser.ProcessPoolExecutor(python=tmp_path / "nowhere")
    with pytest.raises(TypeError, match='such as "3.12"'):
        funcser.ProcessPoolExecutor(python=3.12)
