"""record_source keeps what was handed to compile, exec and eval."""

import ast

import pytest
from source_tools import rebuild, source_of

import funcser
from funcser._code import recording
from funcser._code.capture import find_source
from funcser._code.scaffold import compile_source


def define(subject):
    namespace = {}
    exec(subject, namespace)
    return namespace["f"]


def test_text_is_kept_inside_the_block_and_usable_after_it():
    with funcser.record_source():
        first = define("def f(): return 'first'  # note")
        second = eval("  lambda: 'second'")
    after = define("def f(): return 'after'")
    assert source_of(first).text == "def f(): return 'first'  # note\n"
    assert rebuild(second)() == "second"
    assert "record_source" in find_source(after.__code__)


def test_a_plain_call_is_a_switch_that_outlasts_a_block():
    switch = funcser.record_source()
    with funcser.record_source():
        pass
    during = define("def f(): return 'during'")
    switch.stop()
    assert rebuild(during)() == "during"
    assert isinstance(find_source(define("def f(): return 'stopped'").__code__), str)


@pytest.mark.parametrize("encode", [str, lambda text: text.encode("latin-1")])
def test_a_coding_line_counts_only_in_bytes(encode):
    with funcser.record_source():
        function = define(encode(f"# coding: latin-1\ndef f(): return 'é{encode.__name__}'"))
    assert rebuild(function)() == f"é{encode.__name__}"


def test_a_changed_tree_gives_text_of_what_was_compiled():
    tree = ast.parse("def f(x, *, k=1):\n    try: return x * 2\n    except OSError: pass")
    product = tree.body[0].body[0].body[0].value
    product.right = ast.Constant(-6)
    product.parent = lambda: "what tools attach need not pickle"
    with funcser.record_source():
        function = define(compile(ast.fix_missing_locations(tree), "<tree>", "exec"))
    product.right = ast.Constant(99)
    source = source_of(function)
    assert source.recovered
    assert "return x * -6" in source.text
    assert rebuild(function)(2, k=0) == -12


def test_a_tree_that_unparses_to_another_meaning_is_refused():
    tree = ast.parse("lambda x: 0 ** x", mode="eval")
    tree.body.body.left = ast.Constant(-2)
    with funcser.record_source():
        function = eval(compile(ast.fix_missing_locations(tree), "<tree>", "eval"))
    source = find_source(function.__code__)
    assert isinstance(source, str) or rebuild(function, source)(2) == 4


@pytest.mark.parametrize("prepare", [str, lambda text: ast.parse(text, "other", "eval")])
def test_a_bare_code_object_is_captured(prepare):
    with funcser.record_source():
        code = compile(prepare("[n * x for n in (1, 2)]"), f"<{prepare.__name__}>", "eval")
    assert eval(compile_source(find_source(code)), {"x": 3}) == [3, 6]


def test_a_jinja_template_is_captured():
    jinja2 = pytest.importorskip("jinja2")
    with funcser.record_source():
        template = jinja2.Template("{% for n in ns %}{{ n }},{% endfor %}")
    template.root_render_func = rebuild(template.root_render_func)
    assert template.render(ns=[1, 2]) == "1,2,"


def test_the_oldest_text_makes_way(monkeypatch):
    monkeypatch.setattr(recording, "_MOST_BYTES", 10_000)
    with funcser.record_source():
        functions = [define(f"def f(): return {number}.5") for number in range(200)]
    assert sum(len(data) for _, data in recording._kept) < 10_000
    assert isinstance(find_source(functions[0].__code__), str)
    assert rebuild(functions[-1])() == 199.5
