"""What a report says of an object that can be saved, and how it shows."""

import hashlib
import json
import math
import sys

import pytest

import funcser
from funcser import Policy, explain


def make(table=()):
    scale = "x" * 3000

    class Model:
        def run(self):
            return math.pi, json.dumps, table, scale

    return Model


def entry(report, path):
    (found,) = (each for each in report.entries if each.path == path)
    return found


def test_each_definition_has_its_strategy_and_the_refusals_before_it():
    report = explain(make())
    assert report.ok and report.portable and not report.problems
    assert {each.path: each.strategy for each in report.entries} == {
        "Model": "bytecode",
        "Model.run": "bytecode",
        "Model.run -> global 'math'": "import",
        "Model.run -> global 'json'": "import",
    }
    assert list(entry(report, "Model.run").refusals) == ["import"]
    assert entry(explain(make(), Policy(order="source")), "Model.run").strategy == "source"


def test_imports_are_those_of_the_manifest():
    value = [make(), len, math.sqrt]
    assert {"json", "math"} <= set(explain(value).imports)
    assert explain(value).imports == funcser.inspect(funcser.serialize(value)).imports
    assert entry(explain(value), "list[2]").name == "function math.sqrt"
    assert "json" in explain([make(), hashlib.sha256()]).imports


def test_code_without_source_makes_its_class_unportable():
    report = explain(make(), Policy(order=("import", "bytecode")))
    assert report.ok and not report.portable
    assert [each.path for each in report.entries if not each.portable] == ["Model", "Model.run"]
    assert "not portable" in str(report)


def test_a_refused_function_is_still_looked_into():
    running = hashlib.sha256()
    code = (lambda: ("old", running)).__code__
    code = code.replace(co_consts=tuple([] if c == "old" else c for c in code.co_consts))
    function = lambda: running  # noqa: E731
    function.__code__ = code.replace(co_filename="<lost>")
    report = explain(function, Policy(portable=True))
    assert [each.path for each in report.problems] == ["<lambda>", "<lambda> -> closure 'running'"]
    assert report.entries[0].strategy is None
    assert "portable=True" in report.problems[0].reasons["bytecode"]


def test_recovered_source_is_called_so():
    space = {}
    exec("def typed(x):\n    return x + 1", space)
    report = explain(space["typed"])
    assert report.portable and report.entries[0].recovered
    assert "recovered" in str(report) and "recovered" in report._repr_html_()
    assert "recovered" not in str(explain(make()))


@pytest.mark.skipif(sys.version_info < (3, 11), reason="needs except*")
def test_newer_syntax_is_pointed_out(tmp_path):
    path, space = tmp_path / "groups.py", {}
    path.write_text("def f():\n    try: f()\n    except* OSError: pass\n")
    exec(compile(path.read_text(), str(path), "exec"), space)
    assert explain(space["f"]).entries[0].minimum_python == (3, 11)
    assert "3.11 and later" in str(explain(space["f"]))


def test_a_registered_object_is_an_entry():
    running = hashlib.sha256()
    funcser.register("running", running)
    try:
        report = explain({"a": running})
    finally:
        funcser.unregister("running")
    assert report.ok
    assert entry(report, "dict['a']").strategy == "registry"


def test_the_heaviest_captures_come_first():
    first, second, *_ = explain(make({"small": 1, "big": bytes(500_000)})).captures
    assert (first.path, first.size) == ("Model.run -> closure 'table' -> ['big']", 500_000)
    assert (second.path, second.size) == ("Model.run -> closure 'scale'", 3000)


def test_an_array_weighs_its_bytes():
    np = pytest.importorskip("numpy")
    report = explain(make(np.zeros(100_000)))
    assert report.captures[0].path == "Model.run -> closure 'table'"
    assert 800_000 <= report.captures[0].size <= report.size < 810_000
    assert "numpy" in report.imports


def test_the_tree_nests_definitions():
    report = explain(make())
    assert str(report) == repr(report)
    lines = [line.replace("`- ", "└─ ") for line in str(report).splitlines()]
    assert lines[0].startswith("Model can be saved")
    assert "└─ .run: function make.<locals>.Model.run [bytecode, portable]" in lines
    assert "   └─ global 'json': module json [import]" in lines


def test_html_escapes_what_the_object_says():
    page = explain({"<script>": hashlib.sha256(), "f": make()})._repr_html_()
    assert "<script>" not in page and "<locals>" not in page
    assert "&lt;script&gt;" in page


def test_a_wide_or_deep_graph_prints_briefly_and_keeps_its_problem():
    def link(inner):
        return lambda: inner

    deep = None
    for _ in range(1500):
        deep = link(deep)
    report = explain([deep, *map(link, range(200)), link(hashlib.sha256())])
    assert len(report.entries) == 1701
    assert len(str(report).splitlines()) < 200
    assert "list[201] -&gt; closure" in report._repr_html_()


@pytest.mark.parametrize("value", [None, 1, "text", b"", [], object(), int, math])
def test_plain_values_are_explained_too(value):
    assert "can be saved" in str(explain(value))


def test_explaining_does_not_fix_a_class_id():
    from funcser._rebuild.identity import identity_of

    model = make()
    explain(model())
    assert identity_of(model) is None
