import ast

import pytest

import funcser

TEXT = """
def outer(items):
    def safe(item):
        try:
            return LIMIT // item
        except ZeroDivisionError:
            return None
    return [safe(item) for item in items]
"""


@pytest.mark.parametrize("recorded", [False, True])
@pytest.mark.parametrize("form", [str, ast.parse])
def test_exec_of_text_or_a_tree(other_python, form, recorded):
    space = {"LIMIT": 12}
    recording = funcser.record_source() if recorded else None
    code = compile(form(TEXT), "<made>", "exec")
    exec(code, space)
    if recording:
        recording.stop()
    assert other_python.run("result = v([0, 4])", space["outer"]) == [None, 3]


def test_eval(other_python):
    assert other_python.run("result = v(2)", eval("lambda x: x * k", {"k": 21})) == 42


def test_a_code_object_of_a_whole_module(other_python):
    with funcser.record_source():
        code = compile(TEXT, "<made>", "exec")
    probe = "exec(v, space := {'LIMIT': 6}); result = space['outer']([3, 0])"
    assert other_python.run(probe, code) == [2, None]


def test_attrs_and_dataclass_methods_on_their_own(other_python, script):
    pytest.importorskip("attrs")
    space = script("""
        import attrs, dataclasses
        @attrs.frozen
        class A:
            x: int = 1
        @dataclasses.dataclass(order=True)
        class D:
            x: int = 2
    """)
    a, d = space["A"], space["D"]
    probe = "result = v[0](v[1]), v[2](v[3], type(v[3])(5)), v[4]()"
    assert other_python.run(probe, (a.__repr__, a(), d.__lt__, d(), d().__repr__)) == (
        "A(x=1)",
        True,
        "D(x=2)",
    )


@pytest.mark.once
def test_sympy_lambdify(this_python):
    sympy = pytest.importorskip("sympy")
    x = sympy.Symbol("x")
    assert this_python.run("result = v(4)", sympy.lambdify(x, sympy.sqrt(x) + x**2, "math")) == 18


@pytest.mark.parametrize("recorded", [False, True])
def test_a_jinja2_template(other_python, recorded):
    jinja2 = pytest.importorskip("jinja2")
    base = "<{% block body %}{% endblock %}>"
    environment = jinja2.Environment(loader=jinja2.DictLoader({"base": base}))
    environment.filters["twice"] = lambda text: text * 2
    text = "{% extends 'base' %}{% block body %}{% for n in ns %}{{ n|twice }}{% endfor %}"
    recording = funcser.record_source() if recorded else None
    template = environment.from_string(text + "{{ absent|default('.') }}{% endblock %}")
    assert template.render(ns="a") == "<aa.>"
    if recording:
        recording.stop()
    assert other_python.run("result = v.render(ns='xy')", template) == "<xxyy.>"


@pytest.mark.once
def test_a_torch_fx_graph_module(this_python, script):
    torch = pytest.importorskip("torch")
    space = script("""
        import torch
        def bump(x):
            return x + 1
        class Net(torch.nn.Module):
            def __init__(self):
                super().__init__()
                self.layer = torch.nn.Linear(2, 2)
                self.register_buffer("scale", torch.tensor(3.0))
            def forward(self, x, power=2):
                y = self.layer(x).relu()[..., :1] * self.scale
                return {"out": torch.cat([y**power, x], dim=-1)}
    """)
    traced = torch.fx.symbolic_trace(space["Net"]())
    negated = next(node for node in traced.graph.nodes if node.target == "relu")
    negated.op, negated.target = "call_function", space["bump"]
    traced.recompile()
    probe = "import torch; result = v(torch.ones(2))['out'].tolist(), list(v.state_dict()), v.code"
    expected = traced(torch.ones(2))["out"].tolist(), list(traced.state_dict()), traced.code
    assert this_python.load(probe, funcser.serialize(traced), "deserialize") == expected


@pytest.mark.once
def test_numba_dispatchers_are_compiled_again(this_python, script):
    pytest.importorskip("numba")
    space = script("""
        import numba
        STEP = 2
        @numba.njit("f8(f8)", fastmath=True)
        def add(x):
            return x + STEP
        @numba.njit
        def total(n):
            return 0.0 if n == 0 else add(n) + total(n - 1)
        @numba.vectorize(["i8(i8)"])
        def square(x):
            return x * x
    """)
    value = space["total"], space["add"], space["square"]
    probe = "result = v[0](2), v[1](1), v[1].targetoptions['fastmath'], int(v[2](3))"
    assert this_python.run(probe, value) == (7.0, 3.0, True, 9)
    assert [entry.path for entry in funcser.explain(value).entries if "py_func" in entry.path]
