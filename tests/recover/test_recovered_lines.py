"""A traceback through recovered code has the original line numbers, and no text."""

import ast
import inspect
import os
import subprocess
import sys

import pytest
from recovery_tools import define, recovered

import funcser
from funcser._code.names import nested_codes
from funcser._code.scaffold import compile_source
from funcser._code.source import RECOVERED_COMMENT, Source

SPREAD = """

def f(fail):
    # Comments, blank lines and brackets are all gone from the recovered text.

    table = dict(
        first=1 / (fail != 0),

        second=[
            1 / (fail != 1)
            for _ in range(2)
        ],
    )
    text = (
        f"a{1 / (fail != 2)!r:>{len(table)}}b"
        .strip()
        .center(5 if fail != 3 else None)
    )

    def inner():

        return 1 / (fail != 4)

    class Inner:

        size = 1 / (fail != 5)

    try:
        inner()

        (lambda:
            1 / (fail != 6))()
    finally:

        1 / (fail != 7)
    if fail == 8:

        raise ValueError(text)
    return (
        missing
    )
"""
LAST_FRAME = """
import traceback

def last_frame(function, *arguments):
    try:
        function(*arguments)
    except Exception as error:
        traceback.format_exc()
        frame = traceback.extract_tb(error.__traceback__)[-1]
        return frame.lineno, frame.line
"""
MAKER = "\n\ndef f(n):\n\n    def g(x):\n\n\n        return n / x\n\n    return g, lambda: 1 / 0\n"


def test_each_failure_is_on_its_original_line_on_every_python(pythons):
    probe = LAST_FRAME + "result = [last_frame(v, fail) for fail in range(10)]"
    scope = {"v": define(SPREAD)}
    exec(probe, scope)
    assert scope["result"] == [(line, "") for line in (7, 10, 15, 17, 22, 26, 32, 35, 38, 40)]
    payload = funcser.dumps(scope["v"])
    for python in pythons:
        assert python.load(probe, payload) == scope["result"], python


@pytest.mark.parametrize("text", [SPREAD, "f = lambda: 1 / 0", "\n" * 5000 + "def f(): 1 / 0"])
def test_getsource_and_the_first_line_are_kept(text, this_python, other_python):
    function = define(text)
    probe = "import inspect; result = inspect.getsource(v), v.__code__.co_firstlineno"
    for python in (this_python, other_python):
        shown, line = python.run(probe, function)
        assert shown.startswith(RECOVERED_COMMENT)
        assert (shown, line) == (recovered(function).text, function.__code__.co_firstlineno)


def test_inner_functions_keep_their_lines_on_a_third_python(pythons):
    probe = "import funcser; result = funcser.dumps(v(1), policy=funcser.Policy(portable=True))"
    payload = pythons[-1].run(probe, define(MAKER))
    probe = LAST_FRAME + (
        "import inspect\n"
        "result = v[0](2), last_frame(v[0], 0), last_frame(v[1]), *map(inspect.getsource, v)"
    )
    *results, named, anonymous = pythons[0].load(probe, payload)
    assert results == [0.5, (8, ""), (10, "")]
    assert named == RECOVERED_COMMENT + "    def g(x):\n        return n / x\n"
    assert anonymous.startswith(RECOVERED_COMMENT) and anonymous.endswith(": 1 / 0)\n")


def test_inner_functions_are_not_decompiled_a_second_time(foreign_python):
    probe = (
        "import funcser, sys\n"
        "funcser.dumps(v(1), policy=funcser.Policy(portable=True))\n"
        "result = 'funcser._code.recover' in sys.modules"
    )
    assert foreign_python.run(probe, define(MAKER)) is False


def test_one_text_at_two_sets_of_lines_keeps_both():
    texts = ["def f():\n    1 / 0", "def f():\n\n\n    1 / 0"]
    functions = funcser.loads(funcser.dumps([define(text) for text in texts]))
    scope = {}
    exec(LAST_FRAME, scope)
    assert [scope["last_frame"](each) for each in functions] == [(2, ""), (4, "")]
    assert inspect.getsource(functions[0]) == inspect.getsource(functions[1])


def test_fingerprints_ignore_the_lines():
    assert funcser.fingerprint(define(MAKER)) == funcser.fingerprint(
        define(MAKER.replace("\n\n", "\n"))
    )


def test_a_recorded_tree_keeps_its_lines(other_python):
    scope = {}
    with funcser.record_source():
        exec(compile(ast.parse(MAKER), "<tree>", "exec"), scope)
    assert other_python.run(LAST_FRAME + "result = last_frame(v(1)[0], 0)", scope["f"]) == (8, "")


def test_inner_code_starts_where_it_did():
    function = define(MAKER)
    made = compile_source(Source.unpack(recovered(function).pack()))
    assert [code.co_firstlineno for code in nested_codes(made)] == [3, 5, 10]


def test_pytest_can_report_a_failure_in_recovered_code(tmp_path):
    (tmp_path / "payload").write_bytes(funcser.dumps(define(SPREAD)))
    (tmp_path / "test_it.py").write_text(
        "import funcser\ndef test_it():\n    funcser.loads(open('payload', 'rb').read())(4)\n"
    )
    done = subprocess.run(
        [sys.executable, "-m", "pytest", "--tb=long"],
        cwd=tmp_path,
        env={**os.environ, "PYTEST_DISABLE_PLUGIN_AUTOLOAD": "1"},
        capture_output=True,
        text=True,
    )
    assert done.returncode == 1
    assert ":22: ZeroDivisionError" in done.stdout


@pytest.mark.parametrize("lines", [("a",), (-99,), (1 << 40,)])
def test_bad_line_numbers_are_refused(lines):
    with pytest.raises(ValueError, match="bad line number"):
        Source.unpack(recovered(define(MAKER)).replace(lines=lines).pack())


def test_line_numbers_for_another_text_are_refused():
    with pytest.raises(ValueError, match="do not fit"):
        compile_source(recovered(define(MAKER)).replace(lines=(0,)))
