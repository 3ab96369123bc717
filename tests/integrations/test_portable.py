import asyncio
import copy
import copyreg
import functools
import gc
import importlib
import inspect
import multiprocessing
import os
import pickle
import sqlite3
import sys
import threading
import weakref
from collections.abc import Iterable, Sized

import pytest

import funcser
from funcser import portable
from funcser.integrations._returning import MOST_ENTRIES

# What a host's worker does: load, call, and send the outcome back with the host's own pickler.
WORK = """
import importlib, pickle
host, payload, arguments = v
try:
    outcome = pickle.loads(payload)(*arguments)
except Exception as error:
    outcome = error
result = importlib.import_module(host).dumps(outcome)
"""

CLASSES = """
import collections, dataclasses, enum

class Node:
    def __init__(self, name, next=None):
        self.name, self.next = name, next

@dataclasses.dataclass(frozen=True, slots=True)
class Point:
    x: int

class Color(enum.Enum):
    RED = 1

Pair = collections.namedtuple("Pair", "a b")

class Bag(dict):
    pass

class Refused(Exception):
    def __init__(self, code, *, why):
        super().__init__(f"{code}: {why}")
        self.code = code
"""


def sent(wrapper):
    return pickle.loads(pickle.dumps(wrapper))


def is_loaded(wrapper):
    return "not loaded" not in repr(wrapper)


def work(python, function, *arguments, host="pickle"):
    return pickle.loads(python.run(WORK, (host, pickle.dumps(portable(function)), arguments)))


class Loud:
    """Counts how often it is loaded."""

    loads = 0

    def __reduce__(self):
        return _count_load, ()


def _count_load():
    Loud.loads += 1
    return Loud()


@pytest.mark.parametrize("host", ["pickle", "cloudpickle", "dill", "funcser"])
@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_any_pickler_carries_it_and_it_loads_once_on_first_use(host, protocol):
    host, loud, before = pytest.importorskip(host), Loud(), Loud.loads
    wrapper = portable(lambda x: (x, type(loud).__name__))
    for _ in range(2):
        wrapper = host.loads(host.dumps(wrapper, protocol))
    assert Loud.loads == before
    assert [wrapper(1), wrapper(2)] == [(1, "Loud"), (2, "Loud")]
    assert Loud.loads == before + 1


def test_a_scheduler_on_a_third_python_loads_nothing(script, pythons, other_python):
    space = script("""
        import os
        class Marker:
            def __reduce__(self):
                return os.putenv, ("LOADED", "yes")
        marker = Marker()
        def scale(x: int, by=3, *, note: str = "") -> int:
            "Scale it."
            return x * by if marker is None else None
    """)
    relay = """
import inspect, pickle, sys
f = pickle.loads(v)
seen = f.__name__, f.__doc__, str(inspect.signature(f)), callable(f), hash(f) == hash(f)
inspect.iscoroutinefunction(f), hasattr(f, "func_name"), dir(f), str(f)
result = seen, "funcser._rebuild.functions" in sys.modules and repr(f), pickle.dumps(f)
"""
    seen, state, payload = pythons[len(pythons) // 2].run(
        relay, pickle.dumps(portable(space["scale"]))
    )
    assert seen == ("scale", "Scale it.", "(x: int, by=3, *, note: str = '') -> int", True, True)
    assert state in (False, "portable(<scale, not loaded yet>)")
    assert other_python.run("import pickle; result = pickle.loads(v)(2)", payload) == 6


def test_the_signature_is_shown_before_loading_and_exact_after():
    def f(a, /, b: list[int] = [1], *c, d=(1, "x"), **e) -> None: ...  # noqa: B006

    copied = sent(portable(f))
    assert str(inspect.signature(copied)) == str(inspect.signature(f))
    assert (copied.__qualname__, copied.__module__) == (f.__qualname__, __name__)
    assert not is_loaded(copied)
    assert copied.__wrapped__.__code__.co_name == "f"
    assert inspect.signature(copied) == inspect.signature(portable(f)) == inspect.signature(f)


def test_a_coroutine_function_is_known_as_one_before_loading():
    async def double(x):
        return 2 * x

    copied = sent(portable(double))
    assert inspect.iscoroutinefunction(copied) and not is_loaded(copied)
    assert asyncio.run(copied(4)) == 8 and inspect.iscoroutinefunction(copied)


def test_a_failure_to_load_is_the_error_of_each_call(tmp_path, monkeypatch, other_python):
    (tmp_path / "only_here.py").write_text("def twice(x):\n    return 2 * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    twice = importlib.import_module("only_here").twice
    try:
        error = work(other_python, lambda: twice(4))
        shipped = portable(lambda: twice(4), policy=funcser.Policy(by_value="only_here"))
        assert work(other_python, shipped) == 8
        assert other_python.run("result = v[0]()", [shipped]) == 8
    finally:
        del sys.modules["only_here"]
    assert isinstance(error, funcser.DeserializeError) and "only_here" in str(error)


def test_what_cannot_be_saved_is_refused_with_a_path():
    database = sqlite3.connect(":memory:")
    with pytest.raises(funcser.SerializeError, match="closure 'database'"):
        pickle.dumps(portable(lambda: database))
    assert "closure 'database'" in funcser.explain(portable(lambda: database)).problems[0].path
    database.close()


def test_a_policy_that_it_could_not_enforce_is_refused():
    with pytest.raises(ValueError, match="allow_code"):
        portable(len, policy=funcser.Policy(allow_code=False))
    with pytest.raises(TypeError, match="Policy"):
        portable(len, policy="local")


def test_a_restricted_load_refuses_the_payload_within():
    with pytest.raises(funcser.DeserializeError, match="not allowed"):
        funcser.loads(funcser.dumps(portable(os.getcwd)), policy=funcser.Policy(allow=["math"]))


def test_decorated_functions_recurse_and_see_later_globals(script, other_python):
    space = script("""
        import funcser
        @funcser.portable
        def even(n):
            return YES if n == 0 else odd(n - 1)
        @funcser.portable(policy=funcser.Policy(portable=True))
        def odd(n):
            return "no" if n == 0 else even(n - 1)
        YES = "yes"
    """)
    assert [work(other_python, space[name], 4) for name in ("even", "odd")] == ["yes", "no"]


def test_a_method_binds_and_the_bound_method_is_portable(script, other_python):
    space = script("""
        import funcser
        calls = 0
        class Model:
            def __init__(self, k):
                self.k = k
            @funcser.portable
            def scale(self, x):
                global calls
                calls += 1
                return Model.unit() * self.k * x
            @funcser.portable
            @classmethod
            def unit(cls):
                return 1
            def count(self):
                return calls
    """)
    model = space["Model"](3)
    assert model.scale(2) == space["Model"].scale(model, 2) == 6
    assert str(inspect.signature(model.scale)) == "(x)"
    assert (
        other_python.run("import pickle; result = pickle.loads(v)(5)", pickle.dumps(model.scale))
        == 15
    )
    assert other_python.run("result = v.scale(1), v.count()", model) == (3, 3)


def test_state_gained_after_loading_travels_on():
    seen = []
    copied = sent(portable(lambda x: seen.append(x) or seen))
    copied(1)
    assert sent(copied)(2) == [1, 2] and seen == []


def test_attributes_and_operators_pass_through_for_what_is_not_callable():
    table = sent(portable({"f": lambda: 7}))
    assert not callable(table) and isinstance(table, Sized) and not hasattr(table, "shape")
    assert not is_loaded(table)
    table["g"] = 1
    assert (table["f"](), len(table), list(table.keys()), "g" in table) == (7, 2, ["f", "g"], True)
    number = sent(portable(3))
    assert (number + 1.5, 10 - number, number == 3, [0, 1, 2, 3][number]) == (4.5, 7, True, 3)
    assert not isinstance(number, Iterable) and {3: "x"}[number] == "x" and f"{number:02}" == "03"
    items = sent(portable([1]))
    items += [2]
    assert sent(items) == [1, 2] and type(items) is not list
    assert sent(portable(None)).__wrapped__ is None


def test_a_class_and_its_instances_work_through_it(script):
    node = script(CLASSES)["Node"]
    made = sent(portable(node))("a")
    assert type(made) is node and isinstance(made, portable(node))

    class Child(portable(node)):
        pass

    assert Child.__bases__ == (node,)
    copied = sent(portable(made))
    copied.name += "b"
    assert (sent(copied).name, made.name) == ("ab", "a")


def test_an_object_with_dynamic_attributes_loads_only_for_a_public_one():
    class Settings:
        def __getattr__(self, name):
            return {"rate": 3}[name]

    copied = sent(portable(Settings()))
    assert not hasattr(copied, "__dask_graph__") and not is_loaded(copied)
    assert copied.rate == 3


def test_copies_and_fingerprints_see_the_object():
    def adder(n):
        seen = []
        return portable(lambda x: seen.append(x) or n + len(seen))

    original = adder(1)
    assert funcser.fingerprint(original) == funcser.fingerprint(adder(1))
    assert funcser.fingerprint(original) != funcser.fingerprint(adder(2))
    twin = funcser.deepcopy(original)
    assert (twin(0), twin(0), original(0), copy.copy(original)(0)) == (2, 3, 2, 3)
    assert functools.wraps(original)(lambda: 0).__name__ == "<lambda>"
    assert portable(original) is original


def test_threads_that_use_it_at_once_share_one_load():
    seen = []
    copied, start = sent(portable(lambda: seen.append(0) or len(seen))), threading.Barrier(6)
    threads = [threading.Thread(target=lambda: (start.wait(), copied())) for _ in range(6)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert copied() == 7


@pytest.mark.parametrize("host", ["pickle", "cloudpickle", "dill"])
def test_results_come_back_as_the_callers_own_classes(script, other_python, host):
    pytest.importorskip(host)
    space = script(
        CLASSES
        + """
def task():
    a = Node("a")
    b = a.next = Node("b", a)
    class Made(Node):
        def shout(self):
            return self.name.upper()
    held = Node(lambda: a.name), Refused(7, why="no")
    return [a, b, {Point(1)}, Color.RED, Pair(1, Point(2)), Bag(k=a), Made("m"), *held]
"""
    )
    a, b, points, color, pair, bag, made, holder, error = work(
        other_python, space["task"], host=host
    )
    assert type(a) is space["Node"] and a.next is b and b.next is a and bag["k"] is a
    assert points == {space["Point"](1)} and color is space["Color"].RED
    assert type(pair) is space["Pair"] and pair.b == space["Point"](2)
    assert type(bag) is space["Bag"] and holder.name() == "a"
    assert isinstance(made, space["Node"]) and made.shout() == "M"
    assert (type(error), error.code, str(error)) == (space["Refused"], 7, "7: no")


def test_an_exception_comes_back_as_the_callers_own_class(script, other_python):
    space = script(CLASSES + "def task():\n    raise Refused(3, why='late')")
    error = work(other_python, space["task"])
    assert (type(error), error.code) == (space["Refused"], 3)


def test_many_instances_carry_their_class_once(script, other_python):
    space = script(CLASSES + "def task():\n    return [Node(n) for n in range(1000)]")
    payload = other_python.run(WORK, ("pickle", pickle.dumps(portable(space["task"])), ()))
    assert len(payload) < 50_000 and pickle.loads(payload)[999].name == 999


def test_the_entries_are_bounded_and_an_old_task_gets_its_own_again(script, this_python):
    space = script("""
        def task_with_class(n):
            class Own:
                number = n
            return lambda: Own()
    """)
    tasks = [space["task_with_class"](n) for n in range(MOST_ENTRIES + 40)]
    probe = """
import copyreg, gc, pickle, weakref
before = len(copyreg.dispatch_table)
first = pickle.loads(v[0])
first()
classes = [weakref.ref(type(pickle.loads(each)())) for each in v[1:]]
gc.collect()
alive = sum(each() is not None for each in classes)
result = len(copyreg.dispatch_table) - before, alive, pickle.dumps(first())
"""
    entries, alive, first = this_python.run(probe, [pickle.dumps(portable(t)) for t in tasks])
    assert alive <= MOST_ENTRIES and entries <= MOST_ENTRIES + 5
    assert type(pickle.loads(first)) is type(tasks[0]())


def test_entries_change_neither_copies_nor_our_own_streams(script, other_python):
    space = script(CLASSES + "def task():\n    return Node([]), Color.RED, Point(1)")
    probe = """
import copy, pickle, funcser
node, color, point = pickle.loads(v)()
stream = funcser.dumps((node, color, point))
result = copy.copy(node).name is node.name, copy.deepcopy(point) == point, stream
"""
    is_shallow, is_equal, stream = other_python.run(probe, pickle.dumps(portable(space["task"])))
    assert is_shallow and is_equal and b"carried" not in stream


def test_a_call_at_home_leaves_no_entry(script):
    space = script(CLASSES + "def task():\n    return Node(1)")
    assert type(portable(space["task"])()) not in copyreg.dispatch_table
    gone = weakref.ref(space["Node"])
    del space
    gc.collect()
    assert gone() is None


def test_a_standard_pool_carries_it_both_ways(program):
    output = program(
        CLASSES,
        """
        import multiprocessing, funcser
        if __name__ == "__main__":
            k = 5
            for method in multiprocessing.get_all_start_methods():
                with multiprocessing.get_context(method).Pool(1) as pool:
                    assert pool.map(funcser.portable(lambda x: Point(x * k)), [1]) == [Point(5)]
            print("done")
        """,
    )
    assert output == "done\n"


ARGUMENTS = """
import dataclasses, enum, multiprocessing, sys, funcser
UNSET = object()
class Side(enum.Enum):
    BUY, SELL = 1, 2
@dataclasses.dataclass
class Order:
    size: object = UNSET
    def side(self):
        return Side.SELL
class Rush(Order):
    pass
def judge(given):
    if isinstance(given, Order):
        return given.side() is Side.SELL, given == Order(3), Order(1)
    return given is Side.BUY or given == {"k": [Side.BUY]} or given is Order
def make():
    return Order()
GIVEN = [Side.BUY, Side.SELL, {"k": [Side.BUY]}, Order, Order(3), Rush(3)]
"""


@pytest.mark.parametrize("method", multiprocessing.get_all_start_methods())
def test_it_knows_its_classes_among_the_arguments_of_a_standard_pool(program, method):
    text = f"""
        if __name__ == "__main__":
            with multiprocessing.get_context({method!r}).Pool(1) as pool:
                print(pool.map(funcser.portable(judge), GIVEN, 1) == list(map(judge, GIVEN)))
                print(pool.apply(funcser.portable(make)).size is UNSET)
    """
    assert program(ARGUMENTS, text) == "True\nTrue\n"


def test_it_knows_its_classes_among_arguments_that_cloudpickle_sent(script, this_python):
    cloudpickle = pytest.importorskip("cloudpickle")
    space = script(ARGUMENTS)
    judge, given = space["judge"], space["GIVEN"]
    namesake = script("class Order:\n    def side(self): return 0")["Order"]()
    probe = """
import cloudpickle
judge, given = cloudpickle.loads(v)
result = cloudpickle.dumps(list(map(judge, given)))
"""
    back = this_python.run(probe, cloudpickle.dumps((portable(judge), [*given, namesake])))
    assert pickle.loads(back) == [*map(judge, given), False]
