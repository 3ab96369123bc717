"""A global that only a string names is one of the function's variables."""

import warnings

import pytest

import funcser
from funcser import fingerprint

PRELUDE = """
import math, socket, types
limit, other = 1, 2
QUERY, FORMULAS = "a > @limit", {"full": ["y ~ math.log(limit)"]}
pandas = types.ModuleType("pandas")
"""
NAMING = [
    "def f(t): return t.query('a > @limit')",
    "def f(t, c): return t.query(f'{c}>@limit.real')",
    "def f(t): return helper(t, 'a in [@limit]')",
    "def f(t): return [t.eval(q) for q in ('b', '@limit + a')]",
    "def f(t): return t.query('a > 0 and ' * 99 + '" + "a > 0 and " * 99 + "a > @limit')",
    "def f(t): return t.query(QUERY)",
    "def f(t, q='a > @limit'): return t.query(q)",
    "f = (lambda q: lambda t: t.query(q))('a > @limit')",
    "def f(m): return m.fit('y ~ I(x if limit else 0) + Q(\"two words\")')",
    "def f(m): return m.fit('~limit')",
    "def f(m): return m.ols(FORMULAS['full'][0])",
    "def f(): return pandas.eval('limit + 1')",
    "def f(): get_ipython().run_line_magic('time', 'total = sum(range(limit))')",
]
NOT_NAMING = [
    "def f(): print('over the limit')",
    "def f(): return {'limit': 1}",
    "def f(): return 'me@limit.org', '~/limit'",
    "def f(): print('takes ~5 minutes at the limit')",
    "def f():\n    '@limit is the most.'",
    "def f(t, limit): return t.query('a > @limit')",
    "def f(model): return model.eval(), 'limit/2'",
    "def f(m): return m.fit('y ~ x.limit')",
]


@pytest.mark.parametrize("text", NAMING + NOT_NAMING)
def test_every_operation_agrees_on_which_strings_name_a_global(text, script):
    space, is_named = script(PRELUDE + text), text in NAMING
    f = space["f"]
    loaded = funcser.deserialize(funcser.serialize(f))
    assert ("limit" in loaded.__globals__, "other" in loaded.__globals__) == (is_named, False)
    key = fingerprint(f)
    assert fingerprint(loaded) == key
    space["limit"] = 5
    assert (fingerprint(f) != key) == is_named


def test_a_deep_copy_takes_them_along(script):
    space = script("limit = [1]\ndef f(t): return t.query('a > @limit')")
    copy = funcser.deepcopy(funcser.loads(funcser.dumps(space["f"])))
    assert copy.__globals__["limit"] == [1]


def test_closures_of_one_factory_each_bring_their_own(script):
    space = script(PRELUDE + "def make(q): return lambda t: t.query(q)")
    _, last = funcser.loads(funcser.dumps([space["make"]("@limit"), space["make"]("@other")]))
    assert (last.__globals__["limit"], last.__globals__["other"]) == (1, 2)


def test_one_that_cannot_be_saved_stays_behind_and_only_a_sure_use_warns(script):
    space = script("""
        import sqlite3
        db = sqlite3.connect(":memory:")
        def column(m): return m.fit("y ~ db")
        def query(t): return t.query("a > @db.total_changes")
        def loop(m): return m.fit("y ~ loop(x) + column")
    """)
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        loaded = funcser.deserialize(funcser.serialize(space["loop"]))
    assert loaded.__globals__.keys() & space.keys() >= {"loop", "column"}
    assert "db" not in loaded.__globals__
    with pytest.warns(funcser.FidelityWarning, match="names the global 'db'"):
        funcser.serialize(space["query"])
    space["db"].close()


@pytest.mark.once
def test_a_real_query_runs_in_another_process(script, this_python):
    pytest.importorskip("pandas")
    space = script("limit = 1\ndef large(t): return t.query('a > @limit').a.tolist()")
    probe = "import pandas; result = v(pandas.DataFrame({'a': [1, 2, 3]}))"
    assert this_python.run(probe, space["large"]) == [2, 3]
