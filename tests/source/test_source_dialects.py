"""A function keeps its meaning where the language changed between two versions."""

import json
import sys

import pytest
from source_tools import run_file, source_of

ALWAYS = '''
def docstrings():
    def inner():
        """  First.

\t    Deeper.
        Last.
        """
    class Inner:
        """First.
          Second.
        """
    return [inner.__doc__, Inner.__doc__]

def annotated_dataclass():
    import dataclasses, enum, typing
    @dataclasses.dataclass
    class Point:
        "Doc."
        x: int
        y: list[int] = None
        __z: str = ""
        count: typing.ClassVar[int] = 0
    class Pair(typing.NamedTuple):
        a: int
        b: str = "b"
    class Row(typing.TypedDict):
        a: int
    class Colour(enum.Enum):
        RED = 1
        def mix(self, other: int) -> str: pass
    fields = [[field.name, str(field.type)] for field in dataclasses.fields(Point)]
    return [fields, Point.__doc__, list(Pair(1)), list(Row.__annotations__), len(Colour)]

def dispatch_on_local_class():
    import functools
    class Local: pass
    @functools.singledispatch
    def kind(x): return "other"
    @kind.register
    def _(x: Local): return "local"
    return [kind(Local()), sorted(locals())]
'''
BEFORE_3_14 = """
def eager_annotations():
    made = []
    for kind in (int, str):
        def inner(x: kind): pass
        class Inner:
            x: kind
            def list(self) -> list: pass
        made += [inner, Inner, Inner.list]
    return [value.__name__ for each in made for value in each.__annotations__.values()]
"""
FROM_3_12 = """
def super_in_comprehension():
    class A:
        def get(self, x): return x
    class B(A):
        def get(self, x): return [super().get(n) for n in range(x)]
    return B().get(2)
"""
FROM_3_14 = """
def lazy_annotations():
    import dataclasses
    def inner(a: Missing, b: int, *c: Absent) -> 1 / 0: return a
    @dataclasses.dataclass
    class Node:
        next: Node | None = None
        if True:
            size: int = 2
        def grow(self, other: Node) -> Node: return self.size
    return [inner(1, 2), Node().grow(None), [field.name for field in dataclasses.fields(Node)]]
"""
READ = """
import json, sys, types
from funcser._code.scaffold import compile_source
from funcser._code.source import Source
results = {}
for name, (packed, arguments) in json.load(sys.stdin).items():
    results[name] = types.FunctionType(compile_source(Source.unpack(packed)), globals())(*arguments)
print(json.dumps(results))
"""


def results_on(python, functions, tmp_path, arguments=()):
    request = {name: [source_of(f).pack(), arguments] for name, f in functions.items()}
    (tmp_path / "read.py").write_text(READ)
    return json.loads(python.script(tmp_path / "read.py", input=json.dumps(request).encode()))


def define(tmp_path, text):
    namespace = run_file(tmp_path / "sample.py", text)
    return {name: value for name, value in namespace.items() if callable(value)}


def test_every_reader_gives_the_writers_results(pythons, tmp_path):
    text = ALWAYS + (BEFORE_3_14 if sys.version_info < (3, 14) else FROM_3_14)
    functions = define(tmp_path, text + (FROM_3_12 if sys.version_info >= (3, 12) else ""))
    expected = {name: function() for name, function in functions.items()}
    assert expected["dispatch_on_local_class"][0] == "local"
    for python in pythons:
        assert results_on(python, functions, tmp_path) == expected, python


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs type parameters")
def test_new_syntax_in_a_header_does_not_stop_an_old_reader(pythons, tmp_path):
    text = "def f[T](x: T) -> T: return x\nclass A[T]:\n  def m[U](x: U): return -x\ng = A.m\ndel A"
    assert results_on(pythons[0], define(tmp_path, text), tmp_path, [3]) == {"f": 3, "g": -3}


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs lazy annotations")
def test_an_inner_generic_function_may_mention_an_undefined_name(pythons, tmp_path):
    text = (
        "def f():\n  def g[T](x: list[T], y: Missing[T], *z: *Absent): return x\n  return g(1, 2)"
    )
    reader = next(python for python in pythons if python.version >= (3, 12))
    assert results_on(reader, define(tmp_path, text), tmp_path) == {"f": 1}
