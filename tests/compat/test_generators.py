"""The generated programs, and the oracle that watches them."""

import ast
import json
import re
import sys
import types

import pytest

from funcser import corpus

HERE = sys.version_info[:2]
RUN = """
import json, sys, types
from funcser import corpus
results = []
for seed in range(40):
    script = sys.modules["__main__"] = types.ModuleType("__main__")
    exec(corpus.program(seed, copyable=seed % 4 == 0).source, vars(script))
    scope = {"v": script.value}
    exec(script.PROBE, scope)
    results.append(scope["result"])
print(json.dumps(results))
"""


def behaviour(case):
    script = types.ModuleType("__main__")
    exec(compile(case.source, "<program>", "exec", dont_inherit=True), vars(script))
    scope = {"v": script.value}
    exec(script.PROBE, scope)
    return scope["result"]


def test_a_seed_gives_one_program_and_one_behaviour_on_every_python(
    this_python, other_python, tmp_path
):
    (tmp_path / "run.py").write_text(RUN)
    ours, theirs = (json.loads(p.script(tmp_path / "run.py")) for p in (this_python, other_python))
    assert ours == theirs
    assert len({tuple(lines) for lines in ours}) == 40


@pytest.mark.filterwarnings("error")
def test_hypothesis_examples_run_and_repeat():
    hypothesis = pytest.importorskip("hypothesis")

    @hypothesis.settings(
        max_examples=15,
        derandomize=True,
        deadline=None,
        suppress_health_check=list(hypothesis.HealthCheck),
    )
    @hypothesis.given(corpus.programs(HERE))
    def check(case):
        assert case.min_python <= HERE
        assert behaviour(case) == behaviour(case) != []

    check()


@pytest.mark.once
def test_hypothesis_shrinks_a_program():
    hypothesis = pytest.importorskip("hypothesis")
    settings = hypothesis.settings(derandomize=True, database=None)
    case = hypothesis.find(corpus.programs(), lambda c: "global " in c.text, settings=settings)
    assert case.text.count("\n") < 25


@pytest.mark.once
def test_programs_cover_the_language():
    texts = [corpus.program(seed).text for seed in range(1000)]
    kinds = {
        type(node).__name__
        for text in texts
        for node in ast.walk(ast.parse(text, feature_version=(3, 10)))
    }
    assert kinds >= {
        *("Nonlocal", "Global", "Delete", "Lambda", "NamedExpr", "JoinedStr", "Try", "With"),
        *("ListComp", "SetComp", "DictComp", "GeneratorExp", "Yield", "YieldFrom", "While"),
        *("Await", "AsyncFor", "AsyncWith", "MatchClass", "MatchMapping", "MatchSequence"),
    }
    for feature in ("metaclass=", "__slots__", "dataclass(", "enum.Flag", "ModuleType", "eval("):
        assert any(feature in text for text in texts)


@pytest.mark.once
@pytest.mark.parametrize(
    ("version", "syntax"),
    [((3, 11), r"except\*"), ((3, 12), r"def \w+\["), ((3, 14), r'\bt"'), ((3, 15), r"\[\*\(")],
)
def test_new_syntax_waits_for_its_version(version, syntax):
    older = 3, version[1] - 1
    assert not any(re.search(syntax, corpus.program(seed, older).text) for seed in range(200))
    programs = (corpus.program(seed, version) for seed in range(2000))
    assert next(case for case in programs if re.search(syntax, case.text)).min_python == version


COUNTER = """
def make(start):
    def add(step=1):
        nonlocal start
        start += step
    def read():
        return start
    return {"add": add, "read": read}
class Box:
    limit = 3
    def __init__(self):
        self.items = []
box = Box()
value = {**make(0), "box": box, "items": box.items}
PROBE = '''from funcser.corpus import observe; result = observe(v, ["add()", "items.append(1)"])'''
"""


@pytest.mark.parametrize(
    "change",
    [
        "value['read'] = make(0)['read']",
        "value['items'] = []",
        "value['add'].__defaults__ = (2,)",
        "value['add'].__qualname__ = 'add'",
        "value['read'].__doc__ = 'new'",
        "value['read'].__annotations__['return'] = int",
        "value['read'].tag = 1",
        "Box.limit = 3.0",
        "box.extra = None",
    ],
)
def test_the_oracle_sees(change):
    changed = corpus.Case("changed", f"{COUNTER}\n{change}\n".encode())
    assert behaviour(changed) != behaviour(corpus.Case("counter", COUNTER.encode()))


def test_the_oracle_reports_results_errors_and_state_after_each_call():
    def count():
        yield (yield 5)

    calls = ["v['log'].append(2)", "1 / 0", "count()"]
    lines = corpus.observe({"log": [], "count": count}, calls)
    assert lines[1].startswith("1 / 0 -> ('raised', <ZeroDivisionError>")
    assert lines[2] == "count() -> ('generator', 5, 1, ('returned', None), None)"
    assert "after v['log'].append(2): v['log']: list([0]=2)" in lines


def test_the_oracle_takes_any_depth():
    chain = nest = None
    for _ in range(3000):
        chain, nest = [chain], (nest,)
    assert len(corpus.observe([chain, nest])) > 3000


def test_curated_cases_keep_their_bytes_and_settings():
    cases = {case.name: case for case in corpus.cases()}
    assert b"cr\xe8me" in cases["core/latin1_coding_line"].source
    assert "cr\xe8me" in cases["core/latin1_coding_line"].text
    assert cases["core/nested_quotes_in_fstring"].min_python == (3, 12)
    assert cases["core/closure_over_numpy_array"].needs == ("numpy",)
