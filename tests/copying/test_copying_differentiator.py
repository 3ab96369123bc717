"""A source-to-source differentiator, whose IR holds modules, closures and try/except."""

import funcser
from funcser import deepcopy

DIFFERENTIATOR = '''
import ast, math, types

class Node:
    def __init__(self, op, *inputs):
        self.op, self.inputs = op, list(inputs)

def lower(tree):
    if isinstance(tree, ast.BinOp):
        return Node(type(tree.op).__name__, lower(tree.left), lower(tree.right))
    if isinstance(tree, ast.UnaryOp):
        return Node("Mult", Node("Constant", -1), lower(tree.operand))
    return Node("Name") if isinstance(tree, ast.Name) else Node("Constant", tree.value)

def emit(node):
    """The text of a node's value, and of its derivative."""
    if node.op == "Name":
        return "x", "1"
    if node.op == "Constant":
        return f"({node.inputs[0]})", "0"
    (a, da), (b, db) = map(emit, node.inputs)
    return {
        "Add": (f"({a} + {b})", f"({da} + {db})"),
        "Mult": (f"({a} * {b})", f"({da} * {b} + {a} * {db})"),
        "Pow": (f"power({a}, {b})", f"({b} * power({a}, {b} - 1) * {da})"),
    }[node.op]

TEMPLATE = """
def gradient(x):
    try:
        return scale * {}
    except ValueError:
        return backend.nan
"""

class Program:
    def __init__(self, text):
        self.body, self.calls = lower(ast.parse(text, mode="eval").body), []
        self.runtime = runtime = types.ModuleType("runtime")
        runtime.backend, runtime.scale = math, 1

        def power(base, exponent):
            self.calls.append(base)
            return runtime.backend.pow(base, exponent)

        runtime.power = power
        self.build()

    def build(self):
        exec(TEMPLATE.format(emit(self.body)[1]), vars(self.runtime))
'''

USE_AND_CHANGE = """
gradients = [v.runtime.gradient(x) for x in (-2, 0, 1.5)]
v.runtime.scale = 10
scaled = v.runtime.gradient(1)
v.body.inputs[0] = type(v.body)("Constant", 4)
v.build()
result = gradients, scaled, v.runtime.gradient(1), sorted(set(v.calls))
"""
EXPECTED = [12, 0, -9], -60, 80, [-2, 0, 1, 1.5]


def differentiate(text):
    space = {"__name__": "differentiator"}
    with funcser.record_source():
        exec(DIFFERENTIATOR, space)
        return space["Program"](text)


def assert_untouched(program):
    assert program.calls == [] and program.runtime.gradient(2) == -12
    program.build()
    assert program.runtime.gradient(3) == -18


def test_a_deep_copy_gives_the_gradient_and_changes_alone():
    program = differentiate("-3*x**2")
    scope = {"v": deepcopy(program)}
    exec(USE_AND_CHANGE, scope)
    assert scope["result"] == EXPECTED
    assert_untouched(program)


def test_a_copy_on_another_python_gives_the_gradient_and_changes_alone(foreign_python):
    program = differentiate("-3*x**2")
    assert foreign_python.run(USE_AND_CHANGE, program) == EXPECTED
    assert foreign_python.run(USE_AND_CHANGE, deepcopy(program)) == EXPECTED
    copy_there = "loaded, v = v, __import__('funcser').deepcopy(v)" + USE_AND_CHANGE
    assert foreign_python.run(copy_there + "assert not loaded.calls", program) == EXPECTED
    assert_untouched(program)
