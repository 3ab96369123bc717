"""Recovered text behaves as the bytecode did, here and on every other Python."""

import __future__

import argparse
import ast
import asyncio.tasks
import inspect
import json.decoder
import py_compile
import runpy
import sys
import textwrap
import threading
import warnings
from pathlib import Path

import pytest
from random_functions import TRACER, random_function
from recovery_samples import NEWER_SAMPLES, SAMPLES
from recovery_tools import define, rebuilt, recovered

import funcser
from funcser._code.names import nested_codes
from funcser._code.recover import recover


@pytest.mark.parametrize("construct", SAMPLES)
def test_each_construct_behaves_the_same(construct):
    function = define(SAMPLES[construct])
    assert repr(rebuilt(function)()) == repr(function())


def test_each_construct_behaves_the_same_on_every_python(pythons):
    functions = {construct: define(text) for construct, text in SAMPLES.items()}
    payload = funcser.dumps(functions)
    expected = {construct: repr(function()) for construct, function in functions.items()}
    for python in pythons:
        probe = "result = {construct: repr(function()) for construct, function in v.items()}"
        assert python.load(probe, payload) == expected, python


@pytest.mark.parametrize("minor", NEWER_SAMPLES)
def test_newer_syntax_behaves_the_same_where_it_exists(minor, pythons):
    if sys.version_info < (3, minor):
        pytest.skip("needs a newer Python")
    function = define(NEWER_SAMPLES[minor])
    assert repr(rebuilt(function)()) == repr(function())
    assert pythons[-1].run("result = repr(v())", function) == repr(function())


def test_random_functions_take_the_same_steps_on_another_python(other_python):
    functions = [define(random_function(seed)) for seed in range(60)]
    portable = [each for each in functions if not isinstance(recover(each.__code__), str)]
    assert len(portable) >= 54
    scope = {}
    exec(TRACER, scope)
    traces = other_python.run(TRACER + "result = [trace(each) for each in v]", portable)
    assert traces == [scope["trace"](each) for each in portable]


@pytest.mark.parametrize("module", [argparse, asyncio.tasks, json.decoder, textwrap])
def test_library_functions_are_recovered_in_the_oldest_syntax(module):
    top = compile(Path(module.__file__).read_bytes(), "<hidden>", "exec", dont_inherit=True)
    for code in nested_codes(top):
        is_def = code.co_flags & inspect.CO_NEWLOCALS and code.co_name.isidentifier()
        if is_def and code.co_name != "__annotate__":
            source = recover(code)
            assert not isinstance(source, str), (code, source)
            ast.parse(source.text, feature_version=(3, 10))


def test_text_reads_as_it_was_written():
    text = """\
def f(rows, limit):
    total = 0
    for row in rows:
        if row is None or row < 0:
            break
        try:
            total += row / limit
        except ZeroDivisionError as error:
            raise ValueError(f'no limit for {row!r}') from error
    while total > 10:
        total -= 1
    return total
"""
    assert recovered(define(text)).text.split("\n", 1)[1] == text


def test_postponed_annotations_stay_text():
    text = "def f():\n  def g(x: list[Missing] | None) -> 'G': pass\n  return g.__annotations__"
    function = define(text, __future__.annotations.compiler_flag)
    assert rebuilt(function)() == {"x": "list[Missing] | None", "return": "'G'"}


def test_a_method_keeps_private_names_and_super():
    owner = define(
        "class Base:\n  def get(self): return 1\n"
        "class f(Base):\n  __step = 2\n  def get(self): return super().get() + self.__step"
    )
    assert rebuilt(owner.get)(owner()) == 3


def test_a_newline_inside_a_field_needs_no_newer_syntax(pythons):
    function = define("f = lambda rows: f\"\"\"<{'''\n'''.join(rows)}>\"\"\"")
    assert pythons[0].run("result = v('ab')", function) == "<a\nb>"


def test_text_is_the_same_under_any_hash_seed(this_python, tmp_path, monkeypatch):
    script = tmp_path / "show.py"
    script.write_text(
        "from funcser._code.recover import recover\n"
        "print(recover((lambda x: x in {'a', 'b', 'c', 'd', None, (1, 'e')}).__code__).text)"
    )
    texts = set()
    for seed in "123":
        monkeypatch.setenv("PYTHONHASHSEED", seed)
        texts.add(this_python.script(script))
    assert len(texts) == 1


def test_a_function_from_a_pyc_crosses_versions(foreign_python, tmp_path):
    source = tmp_path / "compiled.py"
    source.write_text("def f(n):\n    return [i * i for i in range(n) if i % 2]\n")
    py_compile.compile(source, tmp_path / "compiled.pyc")
    source.unlink()
    function = runpy.run_path(str(tmp_path / "compiled.pyc"))["f"]
    probe = "import inspect; result = v(6), inspect.getsource(v)"
    values, text = foreign_python.run(probe, function)
    assert values == [1, 9, 25]
    assert "recovered" in text and "for i in range(n)" in text


def test_the_decompiler_is_imported_only_when_needed(this_python, tmp_path):
    script = tmp_path / "lazy.py"
    script.write_text(
        "import sys, funcser\n"
        "for function in (lambda: 1, eval('lambda: 2')):\n"
        "    funcser.dumps(function)\n"
        "    print('funcser._code.recover' in sys.modules)\n"
    )
    assert this_python.script(script).split() == ["False", "True"]


def test_recovery_gives_no_warning():
    function = define("def f(x):\n  try: return x is 1\n  finally: return 2")
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        recovered(function)
    assert caught == []


def test_the_depth_of_the_caller_does_not_change_the_answer():
    code = define("f = lambda x: " + " + ".join(["x"] * 60)).__code__
    expected = recover(code).text

    def descend(levels):
        return descend(levels - 1) if levels else recover(code)

    threads = threading.active_count()
    assert descend(sys.getrecursionlimit() - len(inspect.stack(0)) - 100).text == expected
    assert threading.active_count() == threads
