"""Objects of the standard library and of pydantic, whose insides differ or hold too much."""

import ast
import asyncio
import html.parser
import itertools
import json
import logging
import os
import pprint
import queue
import sys
import threading

import pytest

import funcser


def test_objects_work_with_the_readers_methods(ship):
    waiting, later = queue.Queue(), asyncio.Queue()
    waiting.put(1)
    value = [waiting, later, threading.Condition(), queue.SimpleQueue(), html.parser.HTMLParser()]
    value += [logging.LoggerAdapter(logging.getLogger("a"), {"x": 1}), pprint.PrettyPrinter()]
    value += [json.JSONDecoder(parse_int=float), ast.parse("def f(a):\n    return a")]
    probe = """
        import ast
        for each in v[0], v[1], v[3]:
            each.put_nowait(2)
        with v[2]:
            v[2].notify()
        v[4].feed("<a>x")
        result = [v[i].get_nowait() for i in (0, 1, 3)], v[5].process("m", {})
        result += v[6].pformat([1]), v[7].decode("[1]"), ast.unparse(v[8])
    """
    expected = [1, 2, 2], ("m", {"extra": {"x": 1}}), "[1]", [1.0], "def f(a):\n    return a"
    assert ship(probe, value) == expected


def test_what_describes_a_process_is_the_readers_own(other_python):
    probe = "import os, sys; result = v[0] is os.environ, v[1] is sys.float_info"
    assert other_python.run(probe, (os.environ, sys.float_info)) == (True, True)


def test_cycles_and_chains_go_on_from_where_they_were(ship):
    first, second = itertools.cycle("abc"), itertools.cycle("abc")
    chain = itertools.chain([1, 2], [3])
    for iterator in (first, chain, *[second] * 5):
        next(iterator)
    probe = "result = [''.join(next(c) for _ in range(4)) for c in v[:2]], list(v[2])"
    assert ship(probe, (first, second, chain)) == (["bcab", "cabc"], [2, 3])
    assert (next(first), next(second), next(chain)) == ("b", "c", 2)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_an_iterator_that_newer_pythons_cannot_load_is_not_portable():
    with pytest.raises(funcser.SerializeError, match="islice"):
        funcser.serialize(itertools.islice("abc", 2), funcser.Policy(portable=True))


def test_decorators_and_types_that_libraries_make(ship, script):
    space = script("""
        import contextlib, ctypes, functools
        log = []
        @contextlib.contextmanager
        def logged(name):
            log.append(name)
            yield
        @logged("in")
        def work():
            return list(log)
        class Shape:
            @functools.singledispatchmethod
            def kind(self, x):
                return "other"
            kind.register(int, lambda self, x: "int")
        class Point(ctypes.Structure):
            _fields_ = [("xy", ctypes.c_double * 2)]
        value = work, Shape().kind, Point((1, 2))
    """)
    probe = "result = v[0](), v[0](), v[1](1), list(v[2].xy)"
    assert ship(probe, space["value"]) == (["in"], ["in", "in"], "int", [1.0, 2.0])


@pytest.mark.once
def test_pydantic_leaves_unrelated_names_behind_and_keeps_its_generics(other_python, package):
    pytest.importorskip("pydantic")
    text = """
        import hashlib, pydantic, typing
        unrelated = hashlib.sha256()
        T = typing.TypeVar("T")
        class Box(pydantic.BaseModel, typing.Generic[T]):
            item: T
        class Early(pydantic.BaseModel):
            late: "Late"
        class Late(pydantic.BaseModel):
            n: int
        @pydantic.validate_call
        def double(x: int):
            return 2 * x
        def make(also_unrelated):
            class Local(pydantic.BaseModel):
                n: int
            return Local
    """
    m = package("models", {"models.py": text})
    value = m.Box, m.Box[int], m.Early, m.double, m.make(m.unrelated)
    probe = "result = v[0][int] is v[1], v[2](late={'n': '1'}).late.n, v[3]('2'), v[4](n='5').n"
    assert other_python.run(probe, value, funcser.Policy(by_value="models")) == (True, 1, 4, 5)
