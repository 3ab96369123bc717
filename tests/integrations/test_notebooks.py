"""Definitions made in a real kernel, loaded on another Python."""

import contextlib
import subprocess
import sys
import tempfile
import textwrap

import pytest

pytestmark = pytest.mark.once


@contextlib.contextmanager
def kernel(executable):
    """A function that runs a cell, and returns what it printed."""
    pytest.importorskip("ipykernel")
    from jupyter_client import KernelManager
    from jupyter_client.kernelspec import KernelSpecManager

    # The path of a Unix socket must be short.
    with tempfile.TemporaryDirectory() as folder, pytest.MonkeyPatch.context() as patch:
        patch.setenv("IPYTHONDIR", folder)
        manager = KernelManager(
            transport="ipc",
            ip=f"{folder}/kernel",
            connection_file=f"{folder}/kernel.json",
            kernel_spec_manager=KernelSpecManager(kernel_dirs=[]),
        )
        manager.kernel_spec.argv[0] = executable
        manager.start_kernel(cwd=folder)
        client = manager.client()

        def run(text):
            seen = []
            reply = client.execute_interactive(
                textwrap.dedent(text), timeout=120, output_hook=seen.append
            )["content"]
            printed = "".join(each["content"].get("text", "") for each in seen)
            assert reply["status"] == "ok", "\n".join([printed, *reply["traceback"]])
            return printed

        try:
            client.start_channels()
            client.wait_for_ready(timeout=60)
            yield run
        finally:
            client.stop_channels()
            manager.shutdown_kernel(now=True)


@pytest.fixture(scope="module")
def cell():
    with kernel(sys.executable) as run:
        yield run


@pytest.fixture
def ship(cell, other_python, tmp_path):
    def run(expression, probe):
        path = tmp_path / "payload"
        cell(
            "import funcser, pathlib\n"
            f"pathlib.Path({str(path)!r}).write_bytes("
            f"funcser.dumps(({expression}), policy=funcser.Policy(portable=True)));"
        )
        return other_python.load(probe, path.read_bytes())

    return run


def test_functions_and_classes_from_several_cells(cell, ship):
    cell("import math\nRATE = 2")
    cell("def area(r):\n    # In square metres.\n    return math.floor(RATE * r * r)")
    cell("""
        import dataclasses
        @dataclasses.dataclass
        class Disc:
            r: int
            def size(self):
                return area(self.r)
    """)
    probe = "import inspect; result = v[0].size(), inspect.getsource(v[1])"
    size, source = ship("Disc(3), area", probe)
    assert size == 18 and "# In square metres." in source


def test_a_redefinition_leaves_the_earlier_one_its_own_code(cell, ship):
    for n in (1, 2):
        cell(f"def f():\n    return {n}\nclass C:\n    def n(self):\n        return {n}")
        cell(f"f{n}, c{n} = f, C()")
    probe = "result = v[0](), v[1](), v[2].n(), v[3].n(), type(v[2]) is type(v[3])"
    assert ship("f1, f2, c1, c2", probe) == (1, 2, 1, 2, False)


@pytest.mark.parametrize(
    "text",
    [
        "%%time\ndef g(x):\n    return x + 1",
        "%%capture\ndef g(x):\n    return x + 1",
        "%time g = lambda x: x + 1",
        "folder = %pwd\nlines = !echo hello\nn = len(lines)\ndef g(x):\n    return x + n",
        "import asyncio\none = await asyncio.sleep(0, 1)\ndef g(x):\n    return x + one",
        "import asyncio\ng = await asyncio.sleep(0, lambda x: x + 1)",
    ],
)
def test_cells_with_magics_or_top_level_await(cell, ship, text):
    cell("g = None")
    cell(text)
    assert ship("g", "result = v(1)") == 2


def test_a_pool_in_the_kernel_runs_its_cells_under_spawn(cell):
    cell("class Point:\n    pass\ndef fail():\n    raise KeyError('in a cell')")
    cell("""
        import asyncio, funcser, multiprocessing
        with funcser.ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
            made = await asyncio.get_running_loop().run_in_executor(pool, lambda: Point())
            text = str(pool.submit(fail).exception().__cause__)
        assert type(made) is Point and "raise KeyError('in a cell')" in text
    """)


NEEDS = ("ipykernel", "matplotlib", "pandas", "pydantic", "scipy", "sklearn")
WORK = """
import collections, dataclasses, datetime, enum, functools, pathlib, re, sqlite3, threading
import xml.dom.minidom
import matplotlib.pyplot as plt, numpy as np, pandas as pd, pydantic, scipy.sparse, scipy.stats
from sklearn import ensemble, linear_model, pipeline, preprocessing
rate, title, limit = 0.5, "Sales", 1
rng = np.random.default_rng(0)
grid = rng.normal(size=(40, 3))
edge, labels = grid[:, 0], (grid[:, 1] > 0).astype(int)
frame = pd.DataFrame(grid, columns=list("abc")).assign(town=list("wxyz") * 10)
series = frame.a.set_axis(pd.date_range("2024", periods=40, tz="Europe/Paris"))
groups, pivot = frame.groupby("town"), frame.pivot_table("a", "town", aggfunc="max")
towns, sparse = frame.town.astype("category"), scipy.sparse.eye(3).tocsr()
line = linear_model.LinearRegression().fit(grid, edge)
forest = ensemble.RandomForestClassifier(3, random_state=0).fit(grid, labels)
steps = preprocessing.FunctionTransformer(lambda x: x * rate), linear_model.LogisticRegression()
model = pipeline.make_pipeline(*steps).fit(grid, labels)
normal = scipy.stats.norm(1, 2)
figure, axes = plt.subplots()
(curve,) = axes.plot(edge)
histogram = frame.hist()[0, 0].figure
db = sqlite3.connect(":memory:")
cursor = db.execute("select 1")
pathlib.Path(folder, "rows.txt").write_text("first\\nsecond\\n")
rows, log = open(f"{folder}/rows.txt"), open(f"{folder}/log.txt", "w")
first = rows.readline()
stop = threading.Event()
thread = threading.Thread(target=threading.Event().wait, daemon=True)
thread.start()
pattern, day = re.compile("a+"), datetime.date(2024, 2, 29)
counts = collections.defaultdict(lambda: rate)
Colour = enum.Enum("Colour", "RED BLUE")
class Customer(pydantic.BaseModel):
    name: str
@dataclasses.dataclass
class Study:
    colour: Colour
    def fetch(self):
        return ask("select 7")
customer, study = Customer(name="a"), Study(Colour.RED)
results = {"study": study, "frame": frame, "model": model}
def ask(text):
    return db.execute(text).fetchone()[0]
def large():
    return len(frame.query("a > @limit"))
def read(name):
    with open(f"{folder}/{name}") as file:
        return file.read()
def shout():
    words = !echo hello
    return words
@functools.cache
def square(n):
    return n * n
half = functools.partial(np.multiply, rate)
"""
CHECK = """
print(rate, title, rng.integers(10**6), np.shares_memory(edge, grid), series.index[-1])
print(groups.a.sum().round(9).tolist(), pivot.shape, towns.cat.codes.sum(), sparse.sum())
print(line.predict(grid[:2]).round(9), forest.predict(grid), model.predict(grid), normal.cdf(1))
figure.savefig(f"{folder}/figure.png")
print(axes.figure is figure, curve.get_ydata().size, len(histogram.axes), stop.is_set())
print(first, rows.readline(), log.write("x"), read("rows.txt"), pattern.match("aa")[0], day)
print(counts["x"], Customer(name="a") == customer, study, results["study"].fetch(), large())
print(results["frame"] is frame, results["model"].steps[0][1] is steps[0], shout(), square(3))
print(half(4), xml.dom.minidom.parseString("<a/>").firstChild.tagName)
"""


@pytest.fixture
def reader(pythons, this_python):
    """Python 3.13, or else another, if it has the libraries; failing that, this one."""
    for name in NEEDS:
        pytest.importorskip(name)
    # One release of scikit-learn may not load the trees of another.
    probe = (
        f"from importlib import metadata as m, util as u; assert all(map(u.find_spec, {NEEDS}))"
        f"\nassert m.version('scikit-learn') == {sys.modules['sklearn'].__version__!r}"
    )
    ordered = sorted(pythons, key=lambda each: (each is this_python, each.version != (3, 13)))
    commands = ((each, [each.executable, "-c", probe]) for each in ordered)
    return next(
        x for x, line in commands if not subprocess.run(line, capture_output=True).returncode
    )


def table_of(printed):
    return {line.split()[0]: line for line in printed.splitlines()[2:]}


def test_a_whole_notebook_comes_back_but_for_what_cannot_be_saved(reader, tmp_path):
    start = f"%load_ext funcser\n%matplotlib agg\nfolder = {str(tmp_path)!r}"
    listing = "print(*get_ipython().run_line_magic('who_ls', ''))"
    with kernel(sys.executable) as run:
        run(start)
        run(WORK)
        saved, names = run("%save_notebook {folder}/work.fs"), set(run(listing).split())
        expected = run(CHECK)
    with kernel(reader.executable) as run:
        run(start)
        restored = run("%restore_notebook {folder}/work.fs")
        missing = names - set(run(listing).split())
        run("db = sqlite3.connect(':memory:')")
        assert run(CHECK) == expected
        assert "db " in run("%save_notebook {folder}/again.fs")
    assert missing == {"db", "cursor", "thread"} and len(names) > 60
    assert saved.startswith(f"Saved {len(names) - 3} variables to {tmp_path}/work.fs, but not 3\n")
    assert restored.startswith(f"Restored {len(names) - 3} variables from")
    assert "left out: sqlite3.Connection object holds an open database" in table_of(saved)["db"]
    assert "was not saved" in table_of(restored)["db"] and len(saved.splitlines()) < 20


def test_the_magics_choose_names_and_explain(cell):
    cell("%reset -f\n%load_ext funcser")
    cell("import sqlite3\ndb, a, b = sqlite3.connect(':memory:'), [1], 2\ndef f(): return db, a")
    assert set(table_of(cell("%save_notebook 'my work.fs' -x b d*"))) == {"sqlite3", "a", "f"}
    assert set(table_of(cell("del a\n%restore_notebook 'my work.fs' a"))) == {"a"}
    assert cell("%explain").startswith("4 variables can be saved, but not 1\n")
    printed = cell("%explain {'job': f}")
    assert printed.startswith("{'job': f} cannot be saved: 1 problem\n")
    assert "dict['job'] -> global 'db'  cannot be saved" in printed
    with pytest.raises(AssertionError, match="UsageError: .*absent.fs"):
        cell("%restore_notebook absent.fs")
