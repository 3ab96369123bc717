import asyncio
import mmap
import pickle
import sys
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
        apply(mmap.mmap(-1, 8))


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


FEATURES = """
import functools, sqlite3, time
db, started = sqlite3.connect(":memory:"), time.time()
SETTINGS = {"db": db, "offset": OFFSET}
class Named:
    def __init__(self, f): self.f = f
    def __call__(self, x): return self.f(x)
    def __reduce__(self): return "scale"
@Named
def scale(x):
    return x * FACTOR
def helper(x):
    return scale(x) + SETTINGS["offset"]
def unused():
    return UNUSED
@functools.lru_cache
def remembered(x):
    return helper(x)
class Model:
    def predict(self, x):
        return helper(x)
"""
JOB = """
import functools, features
from funcser.integrations.joblib import Memory
def through_module(x):
    return features.helper(x)
memory = Memory("cache", verbose=0)
partial = functools.partial(features.helper)
functions = through_module, features.remembered, features.Model().predict, partial
cached = list(map(memory.cache, functions))
print({each.check_call_in_cache(1) for each in cached}, {each(1) for each in cached})
"""


def test_the_cache_follows_what_it_uses_of_local_modules(memory, this_python, tmp_path):
    def run(factor, offset, unused):
        text = FEATURES.replace("FACTOR", factor).replace("OFFSET", offset)
        (tmp_path / "features.py").write_text(text.replace("UNUSED", unused))
        return this_python.script("-B", "job.py", cwd=tmp_path).strip()

    (tmp_path / "job.py").write_text(JOB)
    assert [run(*edit) for edit in ("200", "201", "301", "311")] == [
        "{False} {2}",
        "{True} {2}",
        "{False} {3}",
        "{False} {4}",
    ]


def test_a_hit_gives_the_scripts_own_classes_and_globals(memory, this_python, tmp_path):
    pytest.importorskip("numpy")
    (tmp_path / "job.py").write_text("""
import dataclasses, sqlite3, threading, numpy
from funcser.integrations.joblib import Memory
db = sqlite3.connect(":memory:")
@dataclasses.dataclass
class Point:
    x: int
def hidden():
    class Inner: pass
    return Inner()
inner = hidden()
@Memory("cache", verbose=0, compress=True, ignore=["db"]).cache
def fit(k):
    print("ran", end=" ")
    grid = numpy.zeros((40, 40))
    return Point(k), lambda: db.execute(f"select {k}").fetchone(), grid, grid[0], [lock, inner]
lock = threading.Lock()
point, ask, grid, row, rest = fit(2)
row += 1
print(point == Point(2), ask(), grid.sum(), type(rest[1]) is type(inner))
""")
    first, second = (this_python.script("job.py", cwd=tmp_path) for _ in range(2))
    assert first == f"ran {second}" == "ran True (2,) 40.0 True\n"


def test_results_are_mapped_and_shelved_as_joblibs_are(memory):
    np = pytest.importorskip("numpy")
    memory = type(memory)(memory.location, verbose=0, mmap_mode="r")
    ones = memory.cache(lambda n: np.ones(n))
    assert type(ones(500)) is type(ones(500)) is np.memmap
    both = memory.cache(lambda n: (np.ones(n), lambda: n))
    array, size = pickle.loads(pickle.dumps(both.call_and_shelve(500))).get()
    assert array.sum() == size() == 500


def test_a_result_that_cannot_be_saved_is_returned_with_a_warning(memory):
    cached = memory.cache(lambda: {"map": mmap.mmap(-1, 8)})
    with pytest.warns(Warning, match=r"not cached: cannot save the result\['map'\]"):
        assert len(cached()["map"]) == 8
    assert not cached.check_call_in_cache()


def test_a_global_or_a_closure_variable_can_be_ignored(memory, script):
    space = script("""
        import mmap
        db, calls = mmap.mmap(-1, 8), []
        def size(): return len(db)
        def make(log):
            return lambda x, note: log.append(x) or x + size()
        f = make(calls)
    """)
    with pytest.raises(funcser.SerializeError, match=r"(?s)global 'db'.*ignore="):
        memory.cache(space["f"])(1, "a")
    cached = memory.cache(space["f"], ignore=["db", "log", "note"])
    assert [cached(1, "a"), cached(1, "b"), cached(2, "a")] == [9, 9, 10]
    assert space["calls"] == [1, 2]
    with pytest.raises(ValueError, match="'bd' is neither"):
        memory.cache(space["f"], ignore=["db", "bd"])(1, "a")


def test_what_an_argument_names_or_is_counts(memory, script):
    space = script("""
        UNSET, small = object(), 1
        def pick(name): return globals()[name]
        def is_unset(x): return x is UNSET
    """)
    pick, is_unset = memory.cache(space["pick"]), memory.cache(space["is_unset"])
    assert pick("small") == 1
    space["small"] = 2
    assert pick("small") == 2
    assert is_unset(space["UNSET"]) and not is_unset(object())


def test_a_global_that_is_read_through_its_module_counts(memory, tmp_path, monkeypatch):
    (tmp_path / "own.py").write_text("import sys\ndef read(): return sys.modules[__name__].n")
    monkeypatch.syspath_prepend(tmp_path)
    module = __import__("own")
    try:
        for module.n in (1, 2):
            assert memory.cache(module.read)() == module.n
    finally:
        del sys.modules["own"]


def test_a_tensors_gradient_counts(memory):
    torch = pytest.importorskip("torch")
    weight, total = torch.ones(2, requires_grad=True), memory.cache(lambda w: w.grad.sum().item())
    for count in (2, 4):
        weight.sum().backward()
        assert total(weight) == count


def test_a_cached_helper_counts_by_its_function_alone(memory, script):
    space = script("def inner(): return 1\ndef outer(): return inner()")
    inner, outer = space["inner"], memory.cache(space["outer"])
    space["inner"] = memory.cache(inner)
    outer()
    space["inner"] = memory.cache(inner, verbose=5)
    assert outer.check_call_in_cache()
    space["inner"] = memory.cache(lambda: 2)
    assert outer() == 2


def test_a_verbose_miss_says_what_changed(memory, script, capsys, tmp_path):
    def reasons(x):
        memory.cache(space["f"], verbose=1)(x)
        text = capsys.readouterr().out.partition("____")[0]
        return [line.strip() for line in text.splitlines()[1:]]

    space = script("""
        CONFIG = {"rate": 2, "api_key": "hunter2"}
        def helper(x):
            return x + 1
        def f(x): return helper(x) * CONFIG["rate"]
    """)
    assert reasons(1) == [] and reasons(2) == ["argument 'x': 1 != 2"] and reasons(1) == []
    space["CONFIG"].update(rate=3, api_key="hunter3")
    expected = [
        "f -> global 'CONFIG' -> ['rate']: 2 != 3",
        "f -> global 'CONFIG' -> ['api_key']: it changed",
    ]
    assert reasons(1) == reasons(2) == expected
    space["helper"] = script("def helper(x):\n    return x + 5")["helper"]
    found = reasons(1)
    assert found[0] == "f -> global 'helper':"
    assert found[-2:] == ["-    return x + 1", "+    return x + 5"]
    assert not any(b"hunter" in path.read_bytes() for path in tmp_path.rglob("*.json"))


def test_the_order_of_keywords_counts_where_the_function_sees_it(memory):
    columns = memory.cache(lambda **named: [*named])
    assert [columns(a=1, b=2), columns(b=2, a=1)] == [["a", "b"], ["b", "a"]]


def test_a_hit_gives_the_live_marker(memory, script):
    space = script("class No: pass\nA, B = object(), No()\ndef f(): return A, B")
    cached = memory.cache(space["f"])
    assert cached() == cached() == (space["A"], space["B"]) and cached.check_call_in_cache()
    exec("def same(x): return x", space)
    same = memory.cache(space["same"])
    assert same(space["B"]) is space["B"] and same(space["No"]()) is not space["B"]


def test_an_attribute_set_on_a_frame_counts(memory):
    frame = pytest.importorskip("pandas").DataFrame({"a": [1]})
    unit = memory.cache(lambda frame: frame.unit)
    for frame.unit in ("m", "km"):
        assert unit(frame) == frame.unit


FOUND_AT_RUN_TIME = """
import os, sys, threading
os.environ["SOME_MODE"] = "@"
local = threading.local()
local.value = @
class Base: pass
class Plugin(Base): value = @
def some(): return @
def named(name): return getattr(sys.modules[__name__], name)()
def setting(name): return int(os.getenv(name))
"""


def test_the_cache_follows_what_code_finds_at_run_time(this_python, tmp_path):
    pytest.importorskip("joblib")
    text = f"""
        import importlib, sys
        sys.dont_write_bytecode = True
        import helper
        from funcser.integrations.joblib import Memory
        memory = Memory({str(tmp_path / "cache")!r}, verbose=0)
        for f in (
            lambda: helper.local.value,
            lambda: helper.Base.__subclasses__()[0].value,
            lambda: helper.named("some"),
            lambda: helper.setting("SOME_MODE"),
            lambda name="late": importlib.import_module(f"plugins.{{name}}").VALUE,
        ):
            print(memory.cache(f).check_call_in_cache(), memory.cache(f)())
    """
    (tmp_path / "main.py").write_text(textwrap.dedent(text))
    (tmp_path / "plugins").mkdir()
    for value, is_hit in [("1", False), ("1", True), ("2", False)]:
        (tmp_path / "helper.py").write_text(FOUND_AT_RUN_TIME.replace("@", value))
        (tmp_path / "plugins" / "late.py").write_text(f"VALUE = {value}")
        assert this_python.script(tmp_path / "main.py") == f"{is_hit} {value}\n" * 5
