"""What cannot be recovered is named, and never raises or hangs."""

import ast
import dis

import pytest
from recovery_tools import define

import funcser
from funcser._code import recover as recovery
from funcser._code.recover import recover, simple
from funcser._code.recover.nodes import Node, ahead


def with_constant(value):
    function = define("def f(): return 'placeholder'")
    constants = [value if each == "placeholder" else each for each in function.__code__.co_consts]
    function.__code__ = function.__code__.replace(co_consts=tuple(constants))
    return function


def test_a_jump_that_has_no_statement_is_named():
    text = """
def f(x):
    while True:
        with x:
            if x.done:
                break
        x.again()
        break
    x.close(x, x)
"""
    assert "an unusual jump to line" in recover(define(text).__code__)


def test_a_constant_without_a_literal_is_named():
    assert "a constant of type range" in recover(with_constant(range(3)).__code__)


def test_unrecovered_code_still_loads_here_and_fails_clearly_elsewhere(foreign_python):
    payload = funcser.dumps(with_constant([1, 2]))
    assert funcser.loads(payload)() == [1, 2]
    with pytest.raises(AssertionError, match="DeserializeError"):
        foreign_python.load("result = v()", payload)


def test_a_portable_policy_gives_the_reason_at_save_time():
    with pytest.raises(funcser.SerializeError, match="a constant of type list"):
        funcser.dumps(with_constant([1, 2]), policy=funcser.Policy(portable=True))


def test_only_functions_are_decompiled():
    assert "only the bytecode of a def or a lambda" in recover(compile("x = 1", "<module>", "exec"))


def test_a_generator_expression_is_decompiled_without_its_outermost_iterable():
    generator = (x + y for x in "ab" if x for y in x)
    assert "(x + y for x in ... if x for y in x)" in recover(generator.gi_code).text


def test_a_name_cannot_smuggle_in_other_code():
    code = define("def f(x): return x.name").__code__
    assert isinstance(recover(code.replace(co_names=("real + 1",))), str)
    assert "no valid spelling" in recover(code.replace(co_names=("not valid",)))


def test_work_is_bounded(monkeypatch):
    code = define("def f(x):\n" + "  if x: x = g(x)\n" * 40).__code__
    assert not isinstance(recover(code), str)
    monkeypatch.setattr(recovery, "STEPS", 2000)
    assert "this large" in recover(code)


def test_a_cycle_of_stores_is_given_up(monkeypatch):
    value = Node("EXPR", ast.Name("x", ast.Load()), None)
    copy, store = Node("COPY", 1, None), Node("TARGET", ast.Name("y", ast.Load()), None)
    value.next, copy.next, store.next = copy, store, copy
    looks = []

    def counted(*arguments):  # So that an endless loop fails, and does not hang.
        looks.append(arguments)
        assert len(looks) < 100
        return ahead(*arguments)

    monkeypatch.setattr(simple, "ahead", counted)
    assert simple.read_statement(value) is None
    assert looks


def test_deep_nesting_is_named():
    assert "nested this deeply" in recover(define("f = lambda x: x" + " + x" * 700).__code__)


def test_damaged_bytecode_is_refused_or_recovered_but_never_raises():
    code = define("def f(x):\n  for y in x:\n    if y: return -y + 1\n  return [x, x]").__code__
    results = []
    for instruction in dis.get_instructions(code):
        for replacement in ("NOP", "POP_TOP", "RETURN_VALUE"):
            raw = bytearray(code.co_code)
            raw[instruction.offset] = dis.opmap[replacement]
            results.append(recover(code.replace(co_code=bytes(raw))))
    assert sum(isinstance(result, str) for result in results) > len(results) / 2
