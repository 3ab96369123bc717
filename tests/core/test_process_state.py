"""What a script set up for its whole process goes along, or the load warns that it differs."""

import decimal
import subprocess
import sys

import pytest

import funcser

pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")

WRITER = """
import codecs, csv, logging, mimetypes, os, sys, funcser, shelf
def encode(text, errors="strict"): return text[::-1].encode(), len(text)
codecs.register(lambda name: codecs.CodecInfo(encode, None) if name == "back_wards" else None)
codecs.register_error("dash", lambda error: ("-", error.end))
csv.register_dialect("pipes", delimiter="|")
mimetypes.add_type("text/x-ours", ".ours")
logging.Logger.shout = lambda self: self.name.upper()
shelf.register("corp", "red")
shelf.register_unseen("lost")
os.environ["FUNCSER_TEST_KEY"] = "secret"
CODEC = "back_wards"
def carried(file):
    return (
        "abc".encode(CODEC), "a\\xe9".encode("ascii", "dash"), next(csv.reader(["a|b"], "pipes")),
        mimetypes.guess_type(file)[0], logging.getLogger("x").shout(), shelf.find("corp"),
    )
assert not (said := funcser.explain(carried).warnings), said
(warning,) = funcser.explain(lambda: shelf.find("lost")).warnings
assert "gave to shelf.register_unseen" in warning.cause
sys.stdout.buffer.write(funcser.dumps([funcser.dumps(f) for f in (
    carried, lambda: os.environ["FUNCSER_TEST_KEY"]
)]))
"""
SHELF = """
_colours = {"plain": "grey"}
def register(name, colour): _colours[name] = colour
def register_unseen(name): pass
def find(name): return _colours[name]
"""


def test_what_a_script_registered_by_name_goes_along(tmp_path, other_python):
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "shelf.py").write_text(SHELF)
    find = f"import sys; sys.path.append({str(folder)!r})"
    (tmp_path / "writer.py").write_text(find + WRITER)
    output = subprocess.check_output([sys.executable, tmp_path / "writer.py"])
    carried, with_variable = funcser.loads(output)
    probe = f"{find}\nimport funcser; result = funcser.loads(v)('a.ours')"
    wanted = b"cba", b"a-", ["a", "b"], "text/x-ours", "X", "red"
    assert other_python.run(probe, carried) == wanted
    assert b"secret" not in with_variable
    with pytest.warns(funcser.FidelityWarning, match="'FUNCSER_TEST_KEY', which was set"):
        funcser.loads(with_variable)


def test_a_setting_is_warned_of_only_where_it_differs(script):
    made = script("""
        import decimal
        def third(): return decimal.Decimal(1) / 3
        def own():
            decimal.getcontext().prec = 3
            return decimal.Decimal(1) / 3
    """)
    plain = funcser.dumps(made["third"])
    with decimal.localcontext() as context:
        context.prec = 5
        third, own = funcser.dumps(made["third"]), funcser.dumps(made["own"])
        assert funcser.loads(third)() == funcser.loads(plain)() == decimal.Decimal("0.33333")
    funcser.loads(own)
    with pytest.warns(funcser.FidelityWarning, match="'prec', which was 5 .* is 28 here"):
        funcser.loads(third)


@pytest.mark.parametrize(
    ("library", "change", "resting", "free"),
    [
        ("numpy", "errstate(divide='raise')", "lib.log(x)", "lib.errstate(all='ignore')"),
        ("numpy", "printoptions(precision=2)", "str(lib.log(x))", "lib.log(x), str(x)"),
        ("pandas", "option_context('display.precision', 2)", "x.to_string()", "lib.Series(x)"),
        ("matplotlib", "rc_context({'lines.linewidth': 7})", "lib.lines", "x.lines"),
        ("mpmath", "workdps(40)", "lib.sqrt(x)", "x.real"),
        ("sklearn", "config_context(transform_output='pandas')", "x.transform()", "lib.clone(x)"),
    ],
)
def test_a_librarys_setting_is_noted_by_what_rests_on_it(script, library, change, resting, free):
    pytest.importorskip(library)
    text = f"""
        import {library} as lib
        resting, free, change = lambda x: ({resting}), lambda x: ({free}), lib.{change}
    """
    made = script(text)
    with made["change"]:
        resting, free = funcser.dumps(made["resting"]), funcser.dumps(made["free"])
    funcser.loads(free)
    with pytest.warns(funcser.FidelityWarning, match=f"{library}'s setting"):
        funcser.loads(resting)
