"""Numbers and strings that are compared with `is`, and globals that are found by computed names."""

import argparse
import io
import math
import pickle

import pytest

import funcser

pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")


def test_a_parser_still_knows_what_is_suppressed(this_python):
    parser = argparse.ArgumentParser(prog="train")
    parser.add_argument("--epochs", type=int)
    parser.add_argument("--resume", default=argparse.SUPPRESS)
    assert this_python.run("result = vars(v.parse_args(['--epochs', '2']))", parser) == {
        "epochs": 2
    }


def test_a_load_without_code_takes_a_markers_value():
    payload = funcser.dumps(argparse.Namespace(resume=argparse.SUPPRESS))
    policy = funcser.Policy(allow_code=False, allow=["argparse:Namespace"])
    assert funcser.loads(payload, policy=policy).resume == argparse.SUPPRESS


@pytest.mark.parametrize("marker", ["float('inf')", "10 ** 30", "1j", "'no value'"])
def test_a_scripts_marker_is_one_object(script, ship, marker):
    made = script(f"""
        NEVER = {marker}
        class Job:
            LIMIT = NEVER
        def check(x=NEVER):
            return x is NEVER, x is Job.LIMIT
    """)
    value = [made["NEVER"]], made["check"]
    assert ship("result = v[1](), v[1](v[0][0])", value, ["Reducer"]) == ((True, True),) * 2


def hosted(value):
    file = io.BytesIO()
    type("Host", (pickle.Pickler,), {"reducer_override": funcser.Reducer()})(file).dump(value)
    return pickle.loads(file.getvalue())


def test_under_reducer_a_librarys_marker_is_kept_and_a_scripts_is_warned_of(script):
    made = script("""
        from argparse import SUPPRESS
        NEVER = float("inf")
        def hidden(x=SUPPRESS): return x is SUPPRESS
        def never(x=NEVER): return x is NEVER
    """)
    hidden = hosted(made["hidden"])
    assert hidden() and hidden(argparse.SUPPRESS)
    assert hosted(argparse.Namespace(a=argparse.SUPPRESS)).a is argparse.SUPPRESS
    with pytest.warns(funcser.FidelityWarning, match="the number NEVER with `is`"):
        hosted(made["never"])


def test_objects_that_a_library_compares_with_is_are_the_readers_own(this_python):
    token = pytest.importorskip("pygments.token")
    probe = "from pygments.token import Token; result = v[0] is Token.Text, v[1] is Token.Name.Ours"
    assert this_python.run(probe, [token.Text, token.Name.Ours]) == (True, True)


def test_a_marker_of_the_users_module_is_the_readers_own(package, tmp_path, ship):
    text = """
import abc
class Mark:
    def __init__(self, name): self.name = name
class Absent: pass
class Field(abc.ABC):
    ABSENT = Absent()
SKIP = Mark("skip")
CONFIG = Mark("first")
def kinds(marks): return marks[0] is SKIP, marks[1] is Field.ABSENT, marks[2].name
"""
    marks = package("marks", {"marks.py": text})
    marks.CONFIG.name = "second"
    value = funcser.dumps([marks.SKIP, marks.Field.ABSENT, marks.CONFIG])
    probe = f"""
import sys; sys.path.append({str(tmp_path / "local")!r})
import funcser, marks; result = marks.kinds(funcser.loads(v))
"""
    assert ship(probe, value) == (True, True, "second")
    assert hosted([marks.SKIP])[0] is marks.SKIP


def test_a_librarys_marker_is_the_readers_own(script, ship):
    check = script("""
        import math
        from argparse import SUPPRESS
        check = lambda xs: [x is math.nan or x is SUPPRESS for x in xs]
    """)["check"]
    value = check, [math.nan, float("nan"), argparse.SUPPRESS]
    probe = "import argparse; result = v[0]([*v[1], argparse.SUPPRESS])"
    assert ship(probe, value, ["Reducer"]) == [True, False, True, True]


@pytest.mark.parametrize(
    "lookup",
    [
        "globals().get('RATE_' + part, 0)",
        "globals()[f'{part}_RATE']",
        "eval(FORMULAS[part])",
    ],
)
def test_a_computed_name_is_followed_from_its_parts(script, ship, lookup):
    rate = script(f"""
        RATE_EU = EU_RATE = 20
        FORMULAS, UNRELATED = {{"EU": "RATE_EU * 1"}}, 5
        rate = lambda part: {lookup}
    """)["rate"]
    assert ship("result = v('EU'), 'UNRELATED' in v.__globals__", rate) == (20, False)


def test_a_formula_in_an_instance_brings_what_it_names(script, ship):
    made = script("""
        import os.path
        GRAVITY = 10
        class Formula:
            def __init__(self, text): self.text = text
            def __call__(self, x): return eval(self.text)
        both = Formula("x * GRAVITY"), Formula("os.path.basename(x)")
    """)
    assert ship("result = v[0](2), v[1]('a/b')", made["both"], ["Reducer"]) == (20, "b")
    with pytest.warns(funcser.FidelityWarning, match="a name that it computes"):
        funcser.serialize(made["Formula"])


@pytest.mark.parametrize(
    "body", ["eval(name)", "globals()[name]", "getattr(sys.modules[__name__], name)"]
)
def test_a_lookup_that_cannot_be_followed_is_warned_of(script, body):
    find = script(f"import sys\nLIMIT = 3\nfind = lambda name: {body}")["find"]
    with pytest.warns(funcser.FidelityWarning, match="that it computes|the module __main__"):
        funcser.serialize(find)


@pytest.mark.parametrize(
    "body",
    ["eval(name, {'x': 1})", "globals().update({name: 1})", "eval('1 + 2')", "name in sys.modules"],
)
def test_code_that_looks_up_no_global_is_not_warned_of(script, body):
    made = script(f"import sys\nLIMIT = 3\nf = lambda name: {body}")
    assert funcser.explain(made["f"]).warnings == ()


def test_a_table_keyed_by_id_is_made_again_or_warned_of(script, this_python):
    made = script("""
        NAMES, SEEN = {id(len): "len"}, {}
        name, note = lambda x: NAMES.get(id(x)), lambda x: SEEN.setdefault(id(x), x)
    """)
    assert this_python.run("result = v(len)", made["name"]) == "len"
    made["SEEN"][1 << 46] = []
    with pytest.warns(funcser.FidelityWarning, match="has the id"):
        funcser.serialize(made["note"])
