"""The funcser command, as a user runs it."""

import io
import json
import os
import pickle
import subprocess
import sys

import pytest

import funcser
from funcser._cli import main

SCRIPT = """
import sqlite3
print("noise")
db = sqlite3.connect(":memory:")
def good(x): return x + 1
def bad(): return db
if __name__ == "__main__":
    raise SystemExit("the main block ran")
"""
WRITE = """
import importlib, sys
def make(k):
    return lambda x: [x.real * k + i for i in range(2)]
open(sys.argv[2], "wb").write(importlib.import_module(sys.argv[1]).dumps(make(10)))
"""


@pytest.fixture
def run(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))

    def run(*arguments):
        try:
            status = main(list(map(str, arguments)))
        except SystemExit as stop:
            status = stop.code
        return status, *capsys.readouterr()

    return run


def spawn(folder, *arguments, python=sys.executable):
    command = [python, "-m", "funcser", *arguments]
    done = subprocess.run(command, cwd=folder, capture_output=True, text=True, timeout=120)
    assert "Traceback" not in done.stderr
    return done.returncode, done.stdout, done.stderr


@pytest.fixture
def sealed(tmp_path):
    space = {}
    exec("def typed(x): return x * 2", space)
    funcser.save([lambda x: json.dumps(x + 41), space["typed"]], tmp_path / "saved")
    return tmp_path / "saved"


def test_help_version_and_usage(run):
    assert run("--version")[:2] == (0, f"funcser {funcser.__version__}\n")
    for command in ("inspect", "verify", "explain", "convert", "compat"):
        assert command in run("--help")[1]
        assert run(command, "--help")[0] == 0
    assert run()[0] == run("unknown")[0] == run("inspect")[0] == 2


def test_inspect_shows_the_manifest_and_source(run, sealed):
    status, out, _ = run("inspect", sealed)
    assert status == 0
    assert "Python {}.{}".format(*sys.version_info) in out
    assert "recovered   function typed" in out
    assert "x + 41" not in out
    assert "x + 41" in run("inspect", sealed, "--source")[1]
    found = json.loads(run("inspect", sealed, "--json", "--source")[1])
    assert found["portable"] and "json" in found["imports"]
    assert [each["recovered"] for each in found["code"]] == [False, True]


def test_a_dash_reads_stdin(run, sealed, monkeypatch):
    monkeypatch.setattr(sys, "stdin", io.TextIOWrapper(io.BytesIO(sealed.read_bytes())))
    assert run("verify", "-")[0] == 0


@pytest.mark.parametrize("command", ["inspect", "verify", "convert"])
def test_bad_input_gets_a_message(run, tmp_path, command):
    (tmp_path / "junk").write_bytes(b"\xffnot a payload at all" * 9)
    (tmp_path / "empty").touch()
    assert run(command, "absent") == (
        2,
        "",
        f"funcser {command}: error: absent: No such file or directory\n",
    )
    assert run(command, tmp_path)[0] == 2
    assert run(command, "junk")[0] == run(command, "empty")[0] == 1


def test_verify_finds_damage(run, sealed):
    assert "intact, and loadable here" in run("verify", sealed)[1]
    data = bytearray(sealed.read_bytes())
    data[-40] ^= 1
    sealed.write_bytes(data)
    status, out, _ = run("verify", sealed, "--json")
    assert (status, json.loads(out)["intact"]) == (1, False)


def test_verify_checks_a_signature(run, monkeypatch, tmp_path):
    funcser.save(1, "signed", key=b"right")
    (tmp_path / "key").write_bytes(b"right")
    monkeypatch.setenv("WRONG", "wrong")
    assert "signature valid" in run("verify", "signed", "--key-file", "key")[1]
    assert "signature not checked" in run("verify", "signed")[1]
    assert run("verify", "signed", "--key-env", "WRONG")[0] == 1
    assert run("verify", "signed", "--key-env", "FUNCSER_UNSET")[0] == 2


def test_verify_lists_all_that_is_missing_and_runs_nothing(run, tmp_path, monkeypatch):
    class Trap:
        def __reduce__(self):
            return os.mkdir, ("ran",)

    library = tmp_path / "library"
    library.mkdir()
    with monkeypatch.context() as patch:
        patch.syspath_prepend(library)
        for name in ("gone_one", "gone_two"):
            (library / f"{name}.py").write_text("def f(): ...")
        funcser.save([Trap(), __import__("gone_one").f, __import__("gone_two").f], "saved")
    del sys.modules["gone_one"], sys.modules["gone_two"]
    status, out, _ = run("verify", "saved")
    assert status == 1
    assert "not loadable" in out and "gone_one" in out and "gone_two" in out
    assert run("verify", "saved", "--intact-only")[0] == 0
    assert not (tmp_path / "ran").exists()


def test_verify_knows_bytecode_of_another_python(foreign_python, tmp_path):
    with pytest.warns(UserWarning, match="not portable"):
        funcser.save(lambda: 1, tmp_path / "saved", funcser.Policy(order="bytecode"))
    status, out, _ = spawn(tmp_path, "verify", "saved", python=foreign_python.executable)
    assert status == 1 and "only bytecode" in out


def test_colour_is_for_terminals_that_want_it(run, sealed, monkeypatch):
    monkeypatch.delenv("NO_COLOR", raising=False)
    monkeypatch.setenv("TERM", "xterm")
    assert "\x1b" not in run("verify", sealed)[1]
    assert "\x1b[32m" in run("verify", sealed, "--color", "always")[1]
    monkeypatch.setattr(sys.stdout, "isatty", lambda: True)
    assert "\x1b[32m" in run("verify", sealed)[1]
    monkeypatch.setenv("NO_COLOR", "1")
    assert "\x1b" not in run("verify", sealed)[1]


def test_a_file_cannot_send_escape_codes(run):
    def function(): ...

    function.__code__ = function.__code__.replace(co_filename="\x1b[2J")
    funcser.save(function, "saved\x1b")
    assert "\x1b" not in run("inspect", "saved\x1b", "--source")[1]


def test_explain_takes_a_script_or_a_module(tmp_path):
    (tmp_path / "job.py").write_text(SCRIPT)
    status, out, _ = spawn(tmp_path, "explain", "job.py:good")
    assert status == 0 and "[bytecode, portable]" in out and "noise" not in out
    status, out, _ = spawn(tmp_path, "explain", "job.py:bad", "--json")
    assert (status, json.loads(out)["problems"][0]["path"]) == (1, "bad -> global 'db'")
    assert spawn(tmp_path, "explain", "job:bad")[0] == 0
    assert spawn(tmp_path, "explain", "job:bad", "--by-value", "local")[0] == 1


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        (["json"], "module:object"),
        (["json:dumpz"], "did you mean"),
        (["no_such_module:f"], "No module named"),
        (["absent.py:f"], "No such file"),
        (["broken.py:f"], "SyntaxError"),
        (["json:dumps", "--order", "magic"], "unknown strategy"),
    ],
)
def test_explain_says_what_is_wrong_with_its_arguments(run, tmp_path, arguments, words):
    (tmp_path / "broken.py").write_text("def (")
    status, _, err = run("explain", *arguments)
    assert status == 2 and words in err


@pytest.mark.parametrize("library", ["cloudpickle", "dill"])
def test_convert_makes_a_peers_file_portable(run, tmp_path, this_python, other_python, library):
    pytest.importorskip(library)
    (tmp_path / "writer.py").write_text(WRITE)
    try:
        this_python.script("writer.py", library, "old.pkl")
    except AssertionError:
        pytest.skip(f"{library} cannot save a closure on this Python")
    (tmp_path / "writer.py").unlink()
    original = (tmp_path / "old.pkl").read_bytes()
    status, out, _ = run("convert", "old.pkl")
    assert status == 0 and "recovered" in out
    assert (tmp_path / "old.pkl").read_bytes() == original
    payload = (tmp_path / "old.funcser").read_bytes()
    assert other_python.load("result = v(2)", payload, "deserialize") == [20, 21]


def test_convert_refuses_another_pythons_bytecode(run, tmp_path, foreign_python):
    pytest.importorskip("cloudpickle")
    foreign_python.script("-c", WRITE, "cloudpickle", "old.pkl")
    status, _, err = run("convert", "old.pkl")
    assert status == 1 and "another Python" in err
    assert os.listdir(tmp_path) == ["old.pkl"]


def test_convert_survives_a_load_that_kills_its_process(run, tmp_path):
    (tmp_path / "old.pkl").write_bytes(b"csignal\nraise_signal\n(I9\ntR.")
    status, _, err = run("convert", "old.pkl")
    assert status == 1 and "crashed" in err


def test_convert_says_what_stays_unportable(run, tmp_path):
    cloudpickle = pytest.importorskip("cloudpickle")
    # No text compiles to a parameter of this name.
    function = lambda x: x  # noqa: E731
    function.__code__ = function.__code__.replace(co_varnames=("a b",), co_filename="<lost>")
    (tmp_path / "old.pkl").write_bytes(cloudpickle.dumps({"odd": function}))
    assert run("convert", "old.pkl", "--portable")[0] == 1
    status, out, _ = run("convert", "old.pkl")
    assert status == 0 and "not portable" in out and "dict['odd']" in out


def test_convert_loses_no_file_and_no_data(run, tmp_path):
    (tmp_path / "old.pkl").write_bytes(pickle.dumps({"a": 1}))
    (tmp_path / "two.pkl").write_bytes(pickle.dumps(1) + pickle.dumps(2))
    (tmp_path / "taken").write_text("mine")
    assert run("convert", "old.pkl", "old.pkl", "--force")[0] == 2
    assert run("convert", "old.pkl", "taken")[0] == 2
    assert (tmp_path / "taken").read_text() == "mine"
    assert run("convert", "old.pkl", "-o", "taken", "--force")[0] == 0
    assert funcser.restore("taken") == {"a": 1}
    assert "sealed already" in run("convert", "taken")[2]
    assert "more follows" in run("convert", "two.pkl")[2]
