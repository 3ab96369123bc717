"""What a class needs from its script, beyond its own attributes."""

import pickletools
import sys

import pytest

import funcser

POSTPONED = """
    from __future__ import annotations
    import dataclasses, datetime as dt, hashlib
    from typing import Literal, NamedTuple, Optional, TypedDict
    unsavable = hashlib.sha256()
    def train():
        return unsavable
    class Item:
        pass
    @dataclasses.dataclass
    class Base:
        when: dt.date
    @dataclasses.dataclass
    class Order(Base):
        item: Optional[Item]
        mode: Literal["train"]
    class Row(NamedTuple):
        item: Item
    class Entry(TypedDict):
        items: list[Item]
"""


def test_string_annotations_of_a_class_resolve_even_when_sent_on(other_python, package):
    m = package("orders", {"orders.py": POSTPONED})
    value, policy = (m.Item, m.Order, m.Row, m.Entry), funcser.Policy(by_value="orders")
    probe = """
import datetime, inspect, typing
item, order, row, entry = v
hints = {"when": datetime.date, "item": typing.Optional[item], "mode": typing.Literal["train"]}
assert typing.get_type_hints(order) == hints
assert typing.get_type_hints(order.__init__) == {**hints, "return": type(None)}
assert inspect.get_annotations(order, eval_str=True)["item"] == hints["item"]
assert typing.get_type_hints(row) == {"item": item}
assert typing.get_type_hints(entry) == {"items": list[item]}
import funcser
result = dict(order.__annotations__.items()), funcser.dumps(v)
"""
    annotations, again = other_python.run(probe, value, policy)
    assert annotations == {"item": "Optional[Item]", "mode": "Literal['train']"}
    assert other_python.load(probe, again)[0] == annotations


def test_subclasses_come_with_code_that_asks_for_them(ship, script):
    space = script("""
        class Plugin:
            @classmethod
            def names(cls):
                return [each.__name__ for each in cls.__subclasses__()]
        class Csv(Plugin):
            pass
        class Json(Plugin):
            pass
    """)
    assert ship("import gc; gc.collect(); result = v.names()", space["Plugin"]) == ["Csv", "Json"]


@pytest.mark.parametrize("name", ["by_default", "by_attribute"])
def test_submodules_of_a_package_that_is_not_a_global(other_python, script, name):
    space = script("""
        import xml.dom
        def by_default(package=xml):
            return package.dom.__name__
        class Reader:
            package = xml
            def read(self):
                return self.package.dom.__name__
        by_attribute = Reader().read
    """)
    assert other_python.run("result = v()", space[name]) == "xml.dom"


def test_each_task_shares_its_variables_with_a_class_that_the_worker_has(other_python, script):
    space = script("""
        MISSING, scale, calls = object(), 1, []
        class Model:
            uses = 0
            def read(self, x):
                Model.uses += 1
                return x is MISSING, scale
        def task(n):
            global scale
            scale = n
            return *Model().read(MISSING), Model.uses
        def make():
            count = 0
            class Clicker:
                def click(self):
                    nonlocal count
                    count += 1
            return lambda n: Clicker().click() or count
        class Logged:
            def note(self):
                calls.append(1)
                return len(calls)
        class Job:
            def run(self, n):
                calls.append(n)
                return self.count()
            def count(self):
                return len(calls)
        tasks = task, make(), lambda n: Logged().note(), Job().run
    """)
    probe = """
import funcser, gc
gc.disable()
result = [[funcser.loads(payload)(n) for n in (2, 3)] for payload in v]
"""
    assert other_python.run(probe, list(map(funcser.dumps, space["tasks"]))) == [
        [(True, 2, 1), (True, 3, 2)],
        [1, 1],
        [1, 2],  # What only the class uses is its own state, and is left alone.
        [1, 1],
    ]


def test_a_class_is_sent_on_as_it_came(this_python, script):
    payload = funcser.dumps(script("class Plain:\n    size = 1")["Plain"])
    probe = "import funcser; result = funcser.dumps(v), [k for k in vars(v) if k in names]"
    again, order = this_python.load(f"names = 'size', '__doc__'\n{probe}", payload)
    assert order == ["size", "__doc__"]
    assert _stamps(again) == _stamps(payload)


def _stamps(payload):
    return [value for _, value, _ in pickletools.genops(payload) if type(value) is bytes]


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the bracket syntax")
def test_a_bound_may_name_what_only_a_type_checker_imports(this_python, script):
    space = script("type Rows = list[Absent]\ndef f[T: Absent](x: Rows):\n    return x")
    probe = "result = v(1), v.__type_params__[0].__bound__.__forward_arg__"
    assert this_python.run(probe, space["f"]) == (1, "Absent")
