"""The comparison may ignore layout, and nothing else."""

import ast
import random
import textwrap

import pytest
from random_functions import TRACER, random_function
from recovery_tools import alike, define

from funcser._code import recover as recovery

TRY = "try:\n  {}\nexcept {}:\n  {}\n{}"

NEAR_MISSES = {
    "swapped branches": ("return a() if x else b()", "return b() if x else a()"),
    "negated test": ("if x: a()", "if not x: a()"),
    "is None or not": ("if x is None: a()", "if x is not None: a()"),
    "is None or false": ("if x is None: a()", "if not x: a()"),
    "opposite comparison": ("if not x < y: a()", "if x >= y: a()"),
    "and or or": ("return x and y", "return x or y"),
    "value or truth": ("return x", "return not not x"),
    "negation kept in the result": ("return not x and y", "return x or y"),
    "chain or two comparisons": ("return x < a() < y", "return x < a() and a() < y"),
    "operand order": ("return x + y", "return y + x"),
    "in place or not": ("x += y", "x = x + y"),
    "changed constant": ("return 1", "return 2"),
    "int or float": ("return 1", "return 1.0"),
    "int or bool": ("return 1", "return True"),
    "signed zero": ("return 0.0", "return -0.0"),
    "str or bytes": ("return 'a'", "return b'a'"),
    "type inside a tuple": ("return (1, (2,))", "return (1, (2.0,))"),
    "type inside a set": ("return x in {1, 2}", "return x in {1, 2.0}"),
    "type inside a slice": ("return x[1:, 0]", "return x[True:, 0]"),
    "slice bounds": ("return x[1:]", "return x[:1]"),
    "other global": ("return a", "return b"),
    "other attribute": ("x.a()", "x.b()"),
    "local or global": ("z = x", "global z\nz = x"),
    "swapped targets": ("x, y = a(), b()", "y, x = a(), b()"),
    "order of release": ("x = None; y = None", "y = None; x = None"),
    "keyword names": ("a(p=x, q=y)", "a(q=x, p=y)"),
    "keyword or positional": ("a(x, ('p',))", "a(p=x)"),
    "nesting of calls": ("a(b, x(y))", "a(b(x, y))"),
    "star or not": ("a(*x)", "a(x)"),
    "conversion": ("return f'{x!r}'", "return f'{x!s}'"),
    "break or continue": (
        "for z in x:\n  if z: break\n  a()",
        "for z in x:\n  if z: continue\n  a()",
    ),
    "loop else": ("while x:\n  if y: break\nelse: a()", "while x:\n  if y: break\na()"),
    "if or while": ("if x: a()", "while x: a()"),
    "moved handler": (
        TRY.format("a(); b()", "E", "return", ""),
        TRY.format("a()", "E", "return", "b()"),
    ),
    "else or after": (
        TRY.format("a()", "E", "y()", "else: b()"),
        TRY.format("a()", "E", "y()", "b()"),
    ),
    "other exception": (TRY.format("a()", "E", "y()", ""), TRY.format("a()", "F", "y()", "")),
    "changed handler": (TRY.format("a()", "E", "y()", ""), TRY.format("a()", "E", "x()", "")),
    "inside the handler or after": (
        TRY.format("return a()", "E", "b()", ""),
        TRY.format("return a()", "E", "pass", "b()"),
    ),
    "truth test under a handler": (
        TRY.format("if x: return 1", "E", "pass", ""),
        "if x: return 1",
    ),
    "handler around a busy loop": (
        TRY.format("while True: pass", "E", "a()", ""),
        "while True: pass",
    ),
    "handler around stores": (TRY.format("while True: x = 1", "E", "a()", ""), "while True: x = 1"),
    "finally or after": ("try: a()\nfinally: b()", "a(); b()"),
    "inside with or after": ("with x: a(); b()", "with x: a()\nb()"),
    "raise from": ("raise x from None", "raise x"),
    "generator or not": ("return\nyield", "return"),
    "yield from": ("yield x", "yield from x"),
    "docstring": ("'One.'", "'Two.'"),
    "inner code": ("return lambda: 1", "return lambda: 2"),
    "inner default": ("return lambda z=1: z", "return lambda z=2: z"),
    "inner parameter": ("return lambda z: 1", "return lambda w: 1"),
    "inner annotation": ("def g(z: int): pass", "def g(z: str): pass"),
    "inner coroutine": ("def g(): pass", "async def g(): pass"),
    "captured variable": ("return lambda: x", "return lambda: y"),
    "comprehension filter": ("return [z for z in x if z]", "return [z for z in x if not z]"),
    "class attribute": ("class C: p = 1", "class C: p = 2"),
    "import level": ("from . import p", "from .. import p"),
}

LAYOUTS = {
    "line numbers": ("a(); return x", "\n\na()\n\n\nreturn x"),
    "padding": ("a()", "pass\npass\na()\npass"),
    "order of blocks": ("if x: a(1)\nelse: b(2)", "if not x: b(2)\nelse: a(1)"),
    "copied exits": ("if x: a()\nreturn y", "if x:\n  a()\n  return y\nreturn y"),
    "copied loop test": ("while x: a()", "while True:\n  if not x: break\n  a()"),
    "nested or joined tests": ("if x and y: a()", "if x:\n  if y: a()"),
}


def function(body, header="def f(x, y):", before=""):
    return define(f"{before}\n{header}\n{textwrap.indent(body, '  ')}")


@pytest.mark.parametrize("case", NEAR_MISSES)
def test_a_near_miss_is_told_apart(case):
    first, second = NEAR_MISSES[case]
    assert alike(function(first), function(first))
    assert not alike(function(first), function(second))
    assert not alike(function(second), function(first))


@pytest.mark.parametrize("other", ["x, z", "x, y, /", "x, *, y", "x, *y", "x, **y", "x, y, z"])
def test_signatures_are_told_apart(other):
    assert not alike(function("return x"), function("return x", f"def f({other}):"))


@pytest.mark.parametrize("case", LAYOUTS)
def test_layout_is_ignored(case):
    assert alike(*map(function, LAYOUTS[case]))


def test_a_method_call_equals_a_call_through_an_imported_module():
    assert alike(function("os.getcwd(x)"), function("os.getcwd(x)", before="import os"))


def test_the_order_of_variables_counts_where_locals_shows_it():
    bodies = "if x: p = 1\nelse: q = 1\nreturn {}()", "if not x: q = 1\nelse: p = 1\nreturn {}()"
    assert alike(*(function(body.format("a")) for body in bodies))
    assert not alike(*(function(body.format("locals")) for body in bodies))


def test_wrong_text_is_never_returned(monkeypatch):
    monkeypatch.setattr(recovery, "unparse", lambda tree: "def f(x, y):\n    return y - x")
    assert "compiles to different code" in recovery.recover(function("return x - y").__code__)


def move_a_statement(text, chooser):
    """Move one statement into another block, as a mistake in structuring would."""
    tree = ast.parse(text)
    fields = "body", "orelse", "finalbody"
    found = [getattr(node, field, None) for node in ast.walk(tree.body[0]) for field in fields]
    blocks = [block for block in found if block and isinstance(block, list)]
    origin = chooser.choice(blocks)
    statement = origin[-1]
    origin[-1] = ast.Pass()
    target = chooser.choice(blocks)
    if not any(node is target[0] for node in ast.walk(statement)):
        target.insert(chooser.choice([0, len(target)]), statement)
    return ast.unparse(tree)


def test_mutants_that_pass_behave_the_same():
    scope = {}
    exec(TRACER, scope)
    verdicts = []
    for seed in range(150):
        text = random_function(seed)
        try:
            original, mutant = define(text), define(move_a_statement(text, random.Random(seed)))
        except SyntaxError:
            continue
        verdicts.append(alike(original, mutant))
        if verdicts[-1]:
            assert scope["trace"](original) == scope["trace"](mutant), seed
    assert verdicts.count(True) > 10 and verdicts.count(False) > 50
