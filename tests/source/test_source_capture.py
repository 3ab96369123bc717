"""Text is found for every way of writing a function, and only text that is the function's."""

import ast
import inspect
import linecache
import os
import posixpath
import types
import warnings
import zipfile
import zipimport

import msgpack
import pytest
from source_tools import rebuild, run_file, source_of

from funcser._code import texts
from funcser._code.capture import find_source
from funcser._code.scaffold import compile_source, source_from_text, syntax_tree
from funcser._code.source import Source

# Each defines `f`; the value is what f(3) gives.
DEFINITIONS = {
    "one line": ("def f(x): return x + 1", 4),
    "lambdas sharing a line": ("g, f, h = lambda x: x + 1, lambda x: x + 1.0, lambda x: x", 4.0),
    "lambda in a lambda": ("f = (lambda y: lambda x: x * y)(5)", 15),
    "lambda in a call": ("f = dict(a=1,\n  b=lambda x: (x +\n 2), c=(\n3))['b']", 5),
    "lambda before a bracket": ("f = [\n 0, lambda x: -x][1]", -3),
    "lambda in a default": ("def g(k=lambda x: x * 2):\n  return k\nf = g()", 6),
    "lambda in a decorator": ("@(lambda _: lambda x: x - 1)\ndef f(): pass", 2),
    "lambda in an f-string": ("s = []\nf'{s.append(lambda x: x + 7)}'\nf = s[0]", 10),
    "lambda after non-ASCII": ("é = 'ééé'; f = lambda x: é * x", "é" * 9),
    "lambda in a comprehension": ("f = [lambda x: x + i for i in range(3)][0]", 5),
    "lambda in a clause": ("if True: f = lambda x: x\nelse: f = None", 3),
    "decorators": ("d = lambda *a: lambda g: g\n@d(1,\n2)\n# note\n@d()\ndef f(x):\n return x", 3),
    "long header": ("def f(\n  x: int,\n  y=2,\n) -> int:\n  return x * y", 6),
    "dedented string": ('if 1:\n  def f(x):\n    return """a\nb\n"""', "a\nb\n"),
    "dead code last": ("def g(x):\n  return\n  yield\n\ndef f(x): return list(g(x))", []),
    "decorated first statement": ("def f(x):\n  @staticmethod\n  def g(): 0\n  return x", 3),
    "recursive global": ("def f(x): return x and x + f(x - 1)", 6),
    "recursive closure": ("def g():\n def f(x): return x and x + f(x - 1)\n return f\nf = g()", 6),
    "nonlocal": ("def g(n):\n def f(x):\n  nonlocal n\n  n += x\n  return 1\n return f\nf=g(0)", 1),
    "private name": ("class _A:\n __k = 2\n def m(x): return x * _A.__k\nf = _A.m", 6),
    "private parameter": ("class A:\n def m(__x): return __x\nf = A.m", 3),
    "private name, declared global": ("_A__k = 9\nclass A:\n global f\n def f(x): return __k", 9),
    "private name outside a class": ("__k = 4\ndef f(x): return __k", 4),
    "class cell": ("class A:\n def m(x): return __class__.__name__\nf = A.m", "A"),
    "imported name": ("from os import path\ndef f(x): return path.join('a')", "a"),
    "shadowed import": ("import json\ndef f(json): return json.bit_length()", 2),
    "import in a choice": (
        "import os\ndef f(x): return (os.getpid(), (x or os).conjugate())[1]",
        3,
    ),
    "constants": ("def f(x): return repr((-0.0, 1e999 - 1e999, x in {3, 1}))", "(-0.0, nan, True)"),
    "future flag": (
        "from __future__ import annotations\ndef f(x):\n def g(a: b): 0\n return g.__annotations__",
        {"a": "b"},
    ),
    "inner names": (
        "class A:\n def m(x):\n  class B:\n   def n(): 0\n  return B.n.__qualname__\nf = A.m",
        "A.m.<locals>.B.n",
    ),
    "changed name": ("def f(x): return lambda: x\nf.__code__ = f.__code__.replace(co_name='z')", 0),
}


@pytest.mark.parametrize("name", DEFINITIONS)
def test_a_rebuilt_function_gives_the_same_value(name, tmp_path):
    text, expected = DEFINITIONS[name]
    function = run_file(tmp_path / "sample.py", text)["f"]
    rebuilt = rebuild(function)
    assert rebuilt.__code__.co_name == function.__code__.co_name
    assert rebuilt.__code__.co_firstlineno == function.__code__.co_firstlineno
    if name == "changed name":
        assert rebuilt(3).__qualname__ == "f.<locals>.<lambda>"
    else:
        assert repr(rebuilt(3)) == repr(expected)


CLEAN = '''\
SECRET = "unrelated"

class Café:
    @staticmethod
    def größe(x):
        """Doc."""
        if x:  # a comment
            return "é" * x
        # closing comment

# about something else
f = Café.größe
'''
SPELLINGS = {
    "clean": CLEAN.encode(),
    "bom": CLEAN.encode("utf-8-sig"),
    "crlf": CLEAN.replace("\n", "\r\n").encode(),
    "cr": CLEAN.replace("\n", "\r").encode(),
    "latin-1": CLEAN.replace('SECRET = "unrelated"', "# é -*- coding: latin-1 -*-").encode(
        "latin-1"
    ),
    "coding on line two": CLEAN.replace('SECRET = "unrelated"\n', "#!/bin/python\n# coding=cp1252")
    .replace("\n", "\r\n")
    .encode("cp1252"),
    "form feed": CLEAN.replace("\nclass", "\f\n\fclass").encode(),
    "other line separators": CLEAN.replace("unrelated", "a\u2028b\x1cc").encode(),
    "no final newline": CLEAN.rstrip().encode(),
    "tabs": CLEAN.replace("    ", "\t").encode(),
}


@pytest.mark.parametrize("spelling", SPELLINGS)
def test_every_spelling_of_a_file_gives_the_same_text(spelling, tmp_path):
    function = run_file(tmp_path / "my scripté.py", SPELLINGS[spelling])["f"]
    source = source_of(function)
    assert source.text.expandtabs(4) == "".join(CLEAN.splitlines(keepends=True)[3:9])
    assert (source.first_line, source.qualname) == (4, "Café.größe")
    assert rebuild(function)(2) == "éé"


def test_text_is_what_getsource_gives():
    for function in (inspect.getsource, inspect.Signature.bind, posixpath.join, rebuild):
        if not function.__code__.co_filename.startswith("<"):
            assert source_of(function).text == inspect.getsource(function)
    assert source_of(posixpath.join).text.startswith("def join(a, ")


@pytest.mark.parametrize(
    ("before", "after"),
    [("1", "2"), ("1", "1.0"), ("1", "True"), ("0.0", "-0.0"), ("(1, 0j)", "(1, -0j)")],
)
def test_an_edited_constant_is_refused(before, after, tmp_path):
    path = tmp_path / "sample.py"
    function = run_file(path, f"def f():\n    return {before:9}")["f"]
    path.write_text(f"def f():\n    return {after:9}")
    assert "does not compile to this code" in find_source(function.__code__)


def test_a_definition_that_moved_keeps_its_original_lines(tmp_path):
    path = tmp_path / "sample.py"
    function = run_file(path, "def f():\n    return 1\n")["f"]
    path.write_text("def f():\n    return 2\n\ndef f():\n    return 1\n")
    source = source_of(function)
    assert (source.text, source.first_line) == ("def f():\n    return 1\n", 1)


def test_a_line_added_inside_a_definition_is_refused(tmp_path):
    path = tmp_path / "sample.py"
    function = run_file(path, "def f():\n    return 1\n")["f"]
    path.write_text("def f():\n    # new\n    return 1\n")
    assert isinstance(find_source(function.__code__), str)


def test_a_rewritten_file_is_read_again(tmp_path):
    for number in range(10):
        function = run_file(tmp_path / "sample.py", f"def f(): return {number}")["f"]
        assert rebuild(function)() == number


def test_a_deep_stack_is_never_taken_for_missing_text(tmp_path):
    function = run_file(tmp_path / "sample.py", "f = [0,\nlambda: ((((1, f), f), f), f)][1]")["f"]

    def deepest_answer():
        try:
            return deepest_answer()
        except RecursionError:
            return find_source(function.__code__)

    assert isinstance(deepest_answer(), Source)


def test_the_cache_of_files_is_bounded(tmp_path):
    for number in range(80):
        source_of(run_file(tmp_path / f"{number}.py", "f = lambda: 0")["f"])
    assert len(texts._cache) <= 64


@pytest.mark.skipif(not hasattr(os, "mkfifo"), reason="needs named pipes")
def test_a_file_name_that_is_no_file_is_not_read(tmp_path):
    os.mkfifo(tmp_path / "pipe")
    for name in (tmp_path / "pipe", tmp_path, ""):
        code = eval(compile("lambda: 0", str(name), "eval")).__code__
        assert "no text was found" in find_source(code)


def test_a_zipped_module_is_read_through_its_loader(tmp_path):
    with zipfile.ZipFile(tmp_path / "lib.zip", "w") as archive:
        archive.writestr("zipped.py", "def f(): return 5\n")
    spec = zipimport.zipimporter(str(tmp_path / "lib.zip")).find_spec("zipped")
    namespace = {"__spec__": spec}
    exec(spec.loader.get_code("zipped"), namespace)
    assert source_of(namespace["f"]).text == "def f(): return 5\n"


def test_text_in_linecache_is_used(monkeypatch):
    monkeypatch.setitem(linecache.cache, "<cell>", (0, None, ["x = 1", "f = lambda: 8"], "<cell>"))
    namespace = {}
    exec(compile("x = 1\nf = lambda: 8", "<cell>", "exec"), namespace)
    assert source_of(namespace["f"]).text == "f = lambda: 8\n"


def test_methods_that_attrs_generates_are_captured():
    attrs = pytest.importorskip("attrs")
    point = attrs.make_class("Point", ["x"], slots=True)
    assert rebuild(point.__eq__)(point(1), point(1)) is True


def test_asserts_that_pytest_rewrote_are_shipped_plain():
    def check(x):
        assert x + 1 == len([x]), "not one"

    assert "@pytest_ar" in check.__code__.co_names
    rebuilt = rebuild(check)
    assert "@pytest_ar" not in rebuilt.__code__.co_names
    with pytest.raises(AssertionError, match=r"^not one$"):
        rebuilt(4)


def test_types_coroutine_keeps_its_flag():
    @types.coroutine
    def pause():
        yield

    assert inspect.isawaitable(rebuild(pause)())


@pytest.mark.parametrize(("level", "doc"), [(1, "Doc."), (2, None)])
def test_the_optimization_level_is_kept(level, doc, tmp_path):
    path, namespace = tmp_path / "sample.py", {}
    path.write_text("def f():\n def g(): 'Doc.'\n assert False\n return g.__doc__, __debug__")
    exec(compile(path.read_text(), str(path), "exec", optimize=level), namespace)
    assert rebuild(namespace["f"])() == (doc, False)


def test_no_warning_is_given_a_second_time(tmp_path):
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        function = run_file(tmp_path / "sample.py", "def f(x): return x is 1, '\\d'")["f"]
    with warnings.catch_warnings():
        warnings.simplefilter("error")
        filters = list(warnings.filters)
        assert rebuild(function)(0) == (False, "\\d")
        assert warnings.filters == filters


def test_a_definition_far_down_keeps_its_lines(tmp_path):
    text = "\n" * 50_000 + "def f():\n    class A: pass\n    return 1 / 0"
    function = run_file(tmp_path / "sample.py", text)["f"]
    with pytest.raises(ZeroDivisionError) as caught:
        rebuild(function)()
    assert caught.tb.tb_next.tb_lineno == 50_003


def test_a_record_survives_msgpack_and_later_fields():
    source = source_of(rebuild).replace(filename="/a/\udcff.py")
    assert Source.unpack(msgpack.unpackb(msgpack.packb(source.pack()))) == source
    full = source.replace(scope="other", last_line=source.first_line, lines=(0,), tree=b"x").pack()
    assert Source.unpack([*full, "from the future"]).pack() == full


def test_the_wire_form_is_frozen():
    packed = ("def f(x):\n  return x + k\n", "a.py", 7, "f", 0, (1, 0), 10, "x", "g.f", 16, ("k",))
    source = Source.unpack(packed)
    assert source.pack() == packed
    code = compile_source(source)
    assert types.FunctionType(code, {}, closure=(types.CellType(2),))(1) == 3


@pytest.mark.parametrize(
    ("index", "value"),
    [(0, ""), (0, 1), (1, None), (2, -1), (4, 99), (5, (9, 0)), (5, (0,)), (5, ("a", 0))],
)
def test_a_malformed_record_is_refused(index, value):
    packed = ["def f(): pass\n", "a.py", 1, "f", 0, (0, 9), 10]
    packed[index] = value
    with pytest.raises(ValueError, match="source record"):
        Source.unpack(packed)


def test_proposed_text_is_marked_and_compiles_in_the_scope_of_the_code():
    offset = 4
    function = lambda x: x + offset  # noqa: E731
    source = source_from_text(function.__code__, "lambda x: offset + x")
    assert source.recovered
    assert source.text.startswith("# This def or lambda was recovered")
    assert rebuild(function, source)(1) == 5


def test_the_syntax_tree_is_stripped(tmp_path):
    function = run_file(tmp_path / "a.py", "@(lambda g: g)\ndef f(x: int = 1) -> int: return x")[
        "f"
    ]
    assert ast.unparse(syntax_tree(source_of(function))) == "def f(x):\n    return x"
