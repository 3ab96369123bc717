import asyncio
import textwrap

import pytest

import funcser

pytestmark = pytest.mark.once

SCRIPT = """
import dataclasses, os, sys, threading, funcser, helper

@dataclasses.dataclass
class Point:
    x: int

lock = threading.Lock()

def task(x):
    with lock:
        return Point(helper.twice(x)), lambda: x

def check(results):
    assert [(point, read()) for point, read in results] == [(Point(0), 0), (Point(2), 1)]
    print("done")

funcser.register_pickle_by_value(helper)
funcser.dumps(task)
os.remove(helper.__file__)
"""
FILES = {"helper.py": "def twice(x):\n    return 2 * x\n"}


def test_joblib_takes_it_as_its_pickler_and_still_maps_large_arrays(program):
    pytest.importorskip("joblib")
    pytest.importorskip("numpy")
    text = """
        import joblib, numpy
        from joblib.externals.loky import set_loky_pickler
        set_loky_pickler("funcser")
        parallel = joblib.Parallel(n_jobs=2)
        look = joblib.delayed(lambda a: (type(a).__name__, a.sum()))
        assert parallel([look(numpy.ones(1 << 18))]) == [("memmap", 1 << 18)]
        check(parallel(joblib.delayed(task)(x) for x in range(2)))
    """
    assert program(SCRIPT, text, files=FILES) == "done\n"


def test_loky_takes_it_from_the_environment(program):
    pytest.importorskip("loky")
    text = "import loky\ncheck(loky.get_reusable_executor(1).map(task, range(2)))"
    assert program(SCRIPT, text, files=FILES, env={"LOKY_PICKLER": "funcser"}) == "done\n"


@pytest.fixture
def memory(tmp_path):
    pytest.importorskip("joblib")
    from funcser.integrations.joblib import Memory

    return Memory(tmp_path / "cache", verbose=0)


def test_the_cache_tells_closures_apart_and_keeps_both(memory, capsys):
    def scaler(k):
        return lambda x, note=None: print("ran") or k * x

    results = [memory.cache(scaler(k))(5) for k in (2, 3, 2, 3)]
    assert results == [10, 15, 10, 15] and capsys.readouterr().out == "ran\n" * 2
    ignoring = memory.cache(ignore=["note"])(scaler(2))
    assert [ignoring(x=6, note="a"), ignoring(6, "b")] == [12, 12]
    assert capsys.readouterr().out == "ran\n" and ignoring.check_call_in_cache(6)
    ignoring.clear(warn=False)
    assert not ignoring.check_call_in_cache(6)


def test_the_cache_follows_globals_and_takes_lambdas_as_arguments(memory, script):
    space = script("RATE = 2\ndef apply(f, **more):\n    return f(RATE)")
    apply = memory.cache(space["apply"])
    assert [apply(lambda r: r + 1), apply(lambda r: r + 2)] == [3, 4]
    space["RATE"] = 10
    assert apply(lambda r: r + 1, a=1, b=2) == 11
    assert apply.check_call_in_cache(lambda r: r + 1, b=2, a=1)
    with pytest.raises(funcser.SerializeError):
        apply(n for n in ())


def test_the_cache_serves_coroutines(memory, capsys):
    @memory.cache
    async def double(x):
        print("ran")
        return 2 * x

    assert [asyncio.run(double(2)) for _ in range(2)] == [4, 4]
    assert capsys.readouterr().out == "ran\n"


def test_a_recursive_function_finds_its_results_in_the_next_run(this_python, tmp_path):
    pytest.importorskip("joblib")
    text = f"""
        from funcser.integrations.joblib import Memory
        @Memory({str(tmp_path / "cache")!r}, verbose=0).cache
        def fib(n):
            print(n, end=" ")
            return n if n < 2 else fib(n - 1) + fib(n - 2)
        print(fib(6), fib(6))
    """
    (tmp_path / "fib.py").write_text(textwrap.dedent(text))
    assert [this_python.script(tmp_path / "fib.py") for _ in range(2)] == [
        "6 5 4 3 2 1 0 8 8\n",
        "8 8\n",
    ]
