"""A namespace is saved and restored name by name."""

import io
import json
import os
import sys
import warnings

import pytest

import funcser
from funcser import corpus
from funcser._cli import main

SCRIPT = """
    import math, mmap
    rate, db = 2, mmap.mmap(-1, 8)
    class Job:
        def cost(self):
            return math.floor(rate * 1.5)
        def size(self):
            return len(db)
    def fetch():
        return len(db)
    def make(k):
        return lambda: k * rate
    jobs, both, double, triple = [Job()], {"db": db}, make(2), make(3)
"""
FRAGILE = """
    import os, xml.dom.minidom
    shared = [1, 2]
    class Table:
        known = shared
        def __setstate__(self, state):
            vars(self).update(state)
            os.stat(self.path)
    table = Table()
    table.path, table.rows = "scratch", shared
    holder = {"table": table, "rows": shared}
    holder["self"] = holder
    def count(): return len(table.rows)
    def read(t=table): return t
    pair = [shared, Table]
"""


@pytest.fixture
def saved(script, tmp_path, monkeypatch):
    """Saves a script's globals as the file "ns", and returns what was left out."""
    monkeypatch.chdir(tmp_path)
    return lambda text, **options: funcser.save_namespace("ns", script(text), **options)


@pytest.fixture
def elsewhere(other_python, tmp_path):
    """Runs text as a script in another process, and returns what it printed."""

    def run(text):
        (tmp_path / "reader.py").write_text(f"import funcser, warnings\n{text}")
        return other_python.script("reader.py", cwd=tmp_path).strip()

    return run


def own(space):
    return {name for name in space if name[:2] != "__"}


def restored(space, **options):
    """The warning for each name that was lost."""
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        assert funcser.restore_namespace("ns", space, **options) is space
    return {each.message.path: str(each.message) for each in caught}


def test_what_cannot_be_saved_costs_only_its_name_and_what_holds_it(saved, elsewhere):
    left_out = saved(SCRIPT)
    assert {name: error.path for name, error in left_out.items()} == {
        "db": "db",
        "both": "both['db']",
    }
    text = """funcser.restore_namespace("ns")
print("db" in globals())
rate, db = 10, "abc"
print(jobs[0].cost(), jobs[0].size(), fetch(), isinstance(jobs[0], Job))"""
    assert elsewhere(text) == "False\n15 3 3 True"
    assert funcser.restore("ns")["rate"] == 2


def test_what_cannot_be_loaded_is_reported_and_the_rest_still_shares(saved, elsewhere):
    assert saved(FRAGILE) == {}
    text = """table = "mine"
with warnings.catch_warnings(record=True) as caught:
    funcser.restore_namespace("ns")
print(*sorted(each.message.path for each in caught), table, "holder" in globals())
print(pair[0] is shared is Table.known, pair[1] is Table, xml.dom.minidom.__name__)
open("scratch", "w").close()
funcser.restore_namespace("ns", names="table")
print(count(), type(table) is Table)"""
    assert elsewhere(text).splitlines() == [
        "holder read table mine False",
        "True True xml.dom.minidom",
        "2 True",
    ]


def test_the_warning_names_the_cause_and_strict_restores_nothing(saved):
    saved(FRAGILE)
    lost = restored({"table": 1})
    assert lost["table"].startswith("table was not restored\n  loading it raised FileNotFoundError")
    assert "keeps the value" in lost["table"] and "keeps" not in lost["holder"]
    space = {"shared": 0}
    with pytest.raises(funcser.DeserializeError, match="scratch"):
        funcser.restore_namespace("ns", space, funcser.Policy(strict=True))
    assert space == {"shared": 0}


def test_a_missing_package_costs_no_function_that_uses_it(saved, tmp_path, monkeypatch):
    (tmp_path / "going.py").write_text("class Thing: pass")
    monkeypatch.syspath_prepend(tmp_path)
    saved(
        "import going\nthing = going.Thing()\ndef f(): return going\nclass Sub(going.Thing): pass\n"
        "class User:\n  def get(self): return thing, Sub\nuser, n = User(), 1"
    )
    os.remove("going.py")
    del sys.modules["going"]
    lost = restored(space := {})
    assert set(lost) == {"going", "thing", "Sub"} and "cannot import module 'going'" in lost["Sub"]
    assert own(space) == {"f", "User", "user", "n"}
    renamed = funcser.Policy(rename={"going:Thing": Exception})
    assert restored(space, names="thing", policy=renamed) == {}
    assert type(space["thing"]) is Exception


def test_a_hook_that_changes_its_array_does_so_once(saved):
    pytest.importorskip("numpy")
    saved("""
        import numpy
        class Scaled:
            def __setstate__(self, state):
                self.w = state["w"]
                self.w *= 2
        class Broken:
            def __reduce__(self): return int, ("x",)
        scaled = Scaled()
        scaled.w = numpy.ones(1000)
        view, broken = scaled.w[::2], [[Broken(), scaled]]
    """)
    assert list(restored(space := {})) == ["broken"]
    space["view"][0] = 7
    assert space["scaled"].w[:2].tolist() == [7, 2]


def test_names_and_exclude_choose_what_is_saved(saved):
    assert saved(SCRIPT, names=["trip*"]) == {}
    assert own(funcser.restore("ns")) == {"triple", "rate"}
    assert list(saved(SCRIPT, names="fetch")) == ["db"]
    assert saved(SCRIPT, exclude=["rate", "db", "b*", "absent"]) == {}
    assert own(funcser.restore("ns")).isdisjoint(["rate", "both"])
    with pytest.raises(ValueError, match="no variable 'jbos'"):
        saved(SCRIPT, names=["jbos"])
    with pytest.raises(TypeError, match="names of variables"):
        saved(SCRIPT, exclude=[[1]])


def test_names_restore_only_those_and_the_globals_that_are_lacking(saved):
    saved(SCRIPT)
    assert restored(space := {}, names=["triple"]) == {}
    assert own(space) == {"triple", "rate"} and space["triple"]() == 6
    space["rate"] = 10
    assert restored(space, names="double") == {} and space["double"]() == 20
    assert "could not be saved" in restored(space, names=["db", "rate"])["db"]
    assert space["rate"] == 2
    with pytest.raises(ValueError, match="no variable 'jbos'"):
        restored(space, names=["jbos"])


def test_a_variable_that_was_not_asked_for_is_never_loaded(saved, capsys):
    saved("class Loud:\n  def __reduce__(self): return print, ('loaded',)\nloud, n = Loud(), [1]")
    assert restored(space := {}, names="n") == {} and own(space) == {"n"}
    assert capsys.readouterr().out == ""


def test_another_file_or_a_refusal_leaves_the_namespace_as_it_was(saved):
    saved(SCRIPT, key="k")
    funcser.save({"rate": 2}, "other")
    for name, options, words in (
        ("other", {}, "did not write"),
        ("ns", {"key": "wrong"}, "key"),
        ("ns", {"names": "rate", "policy": funcser.Policy(allow_code=False)}, "not allowed"),
    ):
        space = {"rate": 0}
        with pytest.raises(funcser.DeserializeError, match=words):
            funcser.restore_namespace(name, space, **options)
        assert space == {"rate": 0}


def test_inspect_lists_the_variables(saved, capsys):
    saved(SCRIPT + "\n    blob = bytes(100_000)")
    manifest = funcser.inspect("ns")
    assert manifest.variables["Job"][0] == "class" and list(manifest.left_out) == ["db", "both"]
    assert 100_000 < manifest.variables["blob"][1] < 100_100
    assert main(["inspect", "ns"]) == 0
    rows = [line.split() for line in capsys.readouterr().out.split("\n\n")[1].splitlines()]
    assert rows[1] == ["blob", "bytes", "100.0", "kB"] and rows[-2][:3] == ["db", "left", "out:"]
    assert main(["inspect", "ns", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["variables"]["rate"][0] == "int"


def test_a_thread_comes_back_unless_it_is_running(saved, elsewhere):
    left_out = saved("""
        import threading
        class Worker(threading.Thread):
            def run(self): self.runs = getattr(self, "runs", 0) + 1
        ended, new = Worker(name="w"), threading.Thread(target=print, args=["ran"], daemon=True)
        ended.start(), ended.join()
        running = threading.current_thread()
    """)
    assert list(left_out) == ["running"] and "is running" in left_out["running"].cause
    text = """funcser.restore_namespace("ns", names=["ended", "new"])
new.start(), new.join(), ended.join()
print(new.daemon, type(ended).__name__, ended.name, ended.runs, ended.is_alive())"""
    assert elsewhere(text) == "ran\nTrue Worker w 1 False"


def test_syntax_that_a_python_lacks_costs_only_its_function(pythons, tmp_path):
    oldest, newest = pythons[0], pythons[-1]
    if oldest.version > (3, 10) or newest is oldest:
        pytest.skip("needs Python 3.10 and a later one")
    (tmp_path / "save.py").write_text("""
import funcser
def new():
    try: pass
    except* OSError: pass
def caller(): return new()
funcser.save_namespace("ns")
print(*funcser.save_namespace("checked", policy=funcser.Policy(target="3.10")))
""")
    assert newest.script("save.py", cwd=tmp_path) == "new\n"
    text = "import funcser; print({'new', 'caller'} & {*funcser.restore_namespace('ns')})"
    assert oldest.script("-c", text, cwd=tmp_path) == "{'caller'}\n"


def test_each_namespace_is_the_globals_of_its_own_methods(saved, elsewhere):
    saved(SCRIPT)
    text = """first, second = (funcser.restore_namespace("ns", {}, names="jobs") for _ in "ab")
second["rate"] = 10
print(first["jobs"][0].cost(), second["jobs"][0].cost())"""
    assert elsewhere(text) == "3 15"
    space = funcser.restore_namespace("ns", {}, funcser.Policy(isolate=True))
    space["db"] = "abc"
    assert space["jobs"][0].size() == 3


def test_globals_with_builtins_of_their_own_can_be_a_variable_too(saved):
    saved("space = {'__builtins__': {'len': str.upper}}\nf = eval('lambda x: len(x)', space)")
    assert funcser.restore("ns")["f"]("a") == "A"


RESTORE_ALONE = """
import io, funcser
def probe(data, text):
    scope = {"v": funcser.restore_namespace(io.BytesIO(data), {}, names="value")["value"]}
    exec(text, scope)
    return scope["result"]
result = [probe(*each) for each in v]
"""


def test_a_generated_value_restored_alone_behaves_as_it_did(script, other_python):
    jobs, expected = [], []
    for seed in range(int(os.environ.get("FUNCSER_PROGRAMS", 40))):
        space, file = script(corpus.program(seed).text), io.BytesIO()
        assert funcser.save_namespace(file, space) == {}
        jobs.append((file.getvalue(), space["PROBE"]))
        exec(space["PROBE"], scope := {"v": space["value"]})
        expected.append(scope["result"])
    assert other_python.run(RESTORE_ALONE, jobs) == expected
