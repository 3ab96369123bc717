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


TUNER = """
import random
OPTIONS, COLOURS, api_key = {"join": "inner"}, {}, None
generator = random.Random()
class Engine:
    __slots__ = ("_hooks", "name")
    def __init__(self): self._hooks = []
    def register_hook(self, hook): self._hooks.append(hook)
    def set_cache(self, size): self.name = size
class Parser:
    SPACES = " "
    @classmethod
    def set_spaces(cls, spaces): cls.SPACES = spaces
class Dice:
    def __init__(self): self.generator = generator
def _apply(options): OPTIONS.update(options)
def set_options(**options): _apply(options)
def run(): pass
engine = Engine()
"""
SAVES = """
import calendar, csv, json, os, sys, time, urllib.parse, warnings, funcser, tuner
def rests(): return {resting}
def free(): return os.sep
def set_up():
    {change}
for _ in range(6):
    before = funcser.dumps(rests)
set_up()
after = funcser.dumps(rests)
with warnings.catch_warnings(record=True) as said:
    funcser.loads(after)  # This process has the setting.
assert not said and b"hunter2" not in after
sys.stdout.buffer.write(funcser.dumps((before, after, funcser.dumps(free))))
"""
LOADS = """
import funcser, warnings
result = []
for payload in v:
    with warnings.catch_warnings(record=True) as said:
        warnings.simplefilter("always")
        funcser.loads(payload)
    result.append(" ".join(str(each.message) for each in said))
"""


def written_beside_tuner(tmp_path, text):
    """What a script writes, and the line by which a process finds the installed `tuner`."""
    (folder := tmp_path / "site-packages").mkdir()
    (folder / "tuner.py").write_text(TUNER)
    find = f"import sys; sys.path.append({str(folder)!r})"
    (tmp_path / "writer.py").write_text(find + text)
    return subprocess.check_output([sys.executable, tmp_path / "writer.py"]), find


@pytest.mark.parametrize(
    ("change", "resting", "named"),
    [
        ("tuner.set_options(join='outer')", "tuner.run()", "tuner.OPTIONS"),
        ("tuner.Parser.set_spaces('_')", "tuner.run()", "tuner.Parser.SPACES"),
        ("tuner.engine.register_hook(lambda: 1)", "tuner.run()", "tuner.engine._hooks"),
        ("tuner.COLOURS['corp'] = 'red'", "tuner.run()", "tuner.COLOURS"),
        ("tuner.api_key = 'hunter2'", "tuner.run()", "tuner.api_key"),
        ("tuner.engine.set_cache(3); tuner.Parser.mine = free", "tuner.run()", None),
        ("calendar.setfirstweekday(6)", "calendar.month(2024, 5)", "firstweekday"),
        ("json.JSONEncoder.default = free", "json.dumps(1j)", "JSONEncoder.default"),
        ("csv.field_size_limit(5)", "csv.reader([])", "field_size_limit"),
        ("warnings.simplefilter('error', UserWarning)", "os.sep, UserWarning", "UserWarning"),
    ],
)
def test_what_a_script_sets_between_saves_is_warned_of(
    tmp_path, other_python, change, resting, named
):
    output, find = written_beside_tuner(tmp_path, SAVES.format(change=change, resting=resting))
    before, after, free = other_python.run(find + LOADS, funcser.loads(output))
    assert not before and not free
    assert (named in after) if named else (after == "")


LATE = """
import builtins, mimetypes, textwrap, funcser, tuner
def typed(file): return mimetypes.guess_type(file)[0]
def patched(): return textwrap.TextWrapper().shout()
def added(): return extra
for _ in range(6):
    funcser.dumps((typed, patched, added))
mimetypes.add_type("text/x-ours", ".ours")
textwrap.TextWrapper.shout = lambda self: self.width
builtins.extra = 3
sys.stdout.buffer.write(funcser.dumps((typed, patched, added, tuner.Dice())))
"""


def test_what_a_script_registers_between_saves_goes_along(tmp_path, other_python):
    output, find = written_beside_tuner(tmp_path, LATE)
    probe = f"""{find}
import funcser, tuner
typed, patched, added, dice = funcser.loads(v)
result = typed("a.ours"), patched(), added(), dice.generator is tuner.generator
"""
    assert other_python.run(probe, output) == ("text/x-ours", 70, 3, True)


def test_a_logger_of_the_scripts_class_is_warned_of(script, monkeypatch):
    made = script("import logging\nclass Loud(logging.Logger): pass")
    monkeypatch.setattr(made["logging"].Logger.manager, "loggerClass", made["Loud"])
    monkeypatch.setattr(made["logging"].Logger.manager, "loggerDict", {})
    with pytest.warns(funcser.FidelityWarning, match="'ours' will not be a Loud"):
        funcser.dumps(made["logging"].getLogger("ours"))
