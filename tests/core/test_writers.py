import copyreg
import hashlib
import inspect
import io
import pickle
import sys

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import funcser

ONCE = pytest.mark.once


def sizes(everywhere):
    """Beyond the C pickler on every Python, and the promised depth on one."""
    return pytest.mark.parametrize("size", [everywhere, pytest.param(100_000, marks=ONCE)])


def nested(depth, leaf=None):
    for _ in range(depth):
        leaf = [leaf]
    return leaf


def innermost(value):
    while type(value) is list:
        (value,) = value
    return value


@sizes(15_000)
@pytest.mark.parametrize("doubly", [False, True])
def test_linked_instances_of_any_length(script, doubly, size):
    node, head = script("class Node: pass")["Node"], None
    limit = sys.getrecursionlimit()
    for number in range(size):
        new = node()
        new.number, new.tail = number, head
        if doubly and head:
            head.back = new
        head = new
    head, count = funcser.loads(funcser.dumps(head)), 0
    while head.tail:
        assert not doubly or head.tail.back is head
        head, count = head.tail, count + 1
    assert (count, head.number, sys.getrecursionlimit()) == (size - 1, 0, limit)


@sizes(30_000)
def test_containers_nested_to_any_depth(size):
    value = "core"
    for level in range(size):
        value = ([value], (value,), {0: value})[level % 3]
    value, depth = funcser.deserialize(funcser.serialize(value)), 0
    while value != "core":
        value, depth = value[0], depth + 1
    assert depth == size


@pytest.fixture
def raised_limit():
    limit = sys.getrecursionlimit()
    sys.setrecursionlimit(10**6)
    yield
    sys.setrecursionlimit(limit)


def test_a_raised_recursion_limit_changes_no_byte(raised_limit):
    rows = [[n] for n in range(3000)]
    assert funcser.dumps(rows) == pickle.dumps(rows, 5)
    assert sys.getrecursionlimit() == 10**6


def test_a_raised_recursion_limit_leaves_a_pickler_its_persistent_ids(raised_limit):
    pickler = funcser.Pickler(file := io.BytesIO())
    pickler.dump([1, ...])
    pickler.persistent_id = lambda obj: "key" if obj is ... else None
    pickler.dump([2, ...])
    pickler.dump([3, ...])
    reader = type("Reader", (pickle.Unpickler,), {"persistent_load": staticmethod(str.upper)})
    unpickler = reader(io.BytesIO(file.getvalue()))
    assert [unpickler.load() for _ in range(3)] == [[1, ...], [2, "KEY"], [3, "KEY"]]


@pytest.mark.parametrize("protocol", range(6))
def test_a_key_in_a_cycle_keeps_its_place_among_plain_data(script, protocol):
    text = "class Node:\n  def __hash__(self): return hash(self.name)"
    node, rows = script(text)["Node"](), [[n] for n in range(3000)]
    node.name, node.row = "n", rows[7]
    node.peers = {node}
    data = funcser.dumps([rows, node.peers, node], protocol)
    rows, peers, node = funcser.loads(data)
    assert (node.peers is peers, node in peers, node.row is rows[7]) == (True, True, True)
    assert rows == [[n] for n in range(3000)]


def test_a_key_in_a_cycle_does_not_change_the_order_of_hooks(script):
    text = """
order = []
class Node:
    def __hash__(self): return 1
    def __setstate__(self, state):
        vars(self).update(state)
        order.append(self.name)
    def log(self): return order
first, second = Node(), Node()
first.name, second.name, second.peers = "first", "second", {second}
"""
    space = script(text)
    data = funcser.dumps([space["first"], space["second"]])
    assert funcser.loads(data, policy=funcser.Policy(isolate=True))[0].log() == ["first", "second"]


@pytest.mark.parametrize("protocol", [0, 2, 5])
def test_many_dumps_keep_identity_whichever_writer_makes_each(protocol):
    pickler = funcser.Pickler(file := io.BytesIO(), protocol)
    pickler.dump(last := [[n] for n in range(500)])
    sizes = [0, 1, 1, 40, 40, 40, 40, 1, 400, 0, 1] * 2
    for size in sizes:
        record = [last, [[n] for n in range(size)]]
        if size < 2:
            with pytest.raises(TypeError):
                pickler.dump([record, inspect.currentframe()])
        pickler.dump(last := record)
    unpickler = pickle.Unpickler(io.BytesIO(file.getvalue()))
    last = unpickler.load()
    for size in sizes:
        record = unpickler.load()
        assert (record[0] is last, record[1]) == (True, [[n] for n in range(size)])
        last = record


@pytest.mark.once
def test_a_huge_recursion_limit_does_not_crash_the_interpreter(pythons):
    probe = """
import funcser, sys
sys.setrecursionlimit(10**7)
result = True
for wrap in (lambda x: [x], lambda x: (x,)):
    for _ in range(300_000):
        v = wrap(v)
    result = result and len(funcser.dumps(v)) > 300_000
"""
    assert pythons[0].run(probe, None)


@pytest.mark.once
def test_an_endless_reduce_is_an_error(this_python):
    class Endless:
        def __reduce__(self):
            return list, ((Endless(),),)

    # The bound grows with the heap, so a small process and small allowances reach it soonest.
    probe = """
import funcser
from funcser._pickler import depth
depth._FIRST_CHECK = depth._ALLOWANCE = 1000
try:
    funcser.dumps(v())
except funcser.SerializeError as error:
    result = str(error)
"""
    assert "endless" in this_python.run(probe, Endless)


def test_an_object_among_its_own_arguments_is_an_error():
    class Loop:
        def __reduce__(self):
            return list, ((self,),)

    with pytest.raises(funcser.SerializeError, match="recursion"):
        funcser.serialize(Loop())


KEYS = st.none() | st.integers() | st.text(max_size=3) | st.binary(max_size=3) | st.booleans()
DATA = st.recursive(
    KEYS | st.floats(allow_nan=False) | st.builds(bytearray, st.binary(max_size=3)),
    lambda inner: (
        st.lists(inner, max_size=5)
        | st.lists(inner, max_size=5).map(tuple)
        | st.dictionaries(KEYS, inner, max_size=3)
        | st.sets(KEYS, max_size=3)
        | st.frozensets(KEYS, max_size=3)
    ),
    max_leaves=12,
)


@settings(max_examples=60, derandomize=True, deadline=None, database=None)
@given(DATA, st.integers(0, 5))
def test_the_iterative_writer_keeps_data_under_every_protocol(data, protocol):
    # A function beside its own globals is written iteratively.
    function = type(nested)(nested.__code__, {})
    cycle = ([data],)
    cycle[0].append(cycle)
    loaded = pickle.loads(funcser.dumps([function, function.__globals__, cycle], protocol))
    assert loaded[0].__globals__ is loaded[1]
    assert loaded[2][0][0] == data
    assert type(loaded[2][0][0]) is type(data)
    assert loaded[2][0][1] is loaded[2]


@pytest.mark.parametrize(
    ("protocol", "depth"),
    [
        *((protocol, 1) for protocol in range(6)),
        *(pytest.param(protocol, 30_000, marks=ONCE) for protocol in range(5)),
        (5, 30_000),
    ],
)
def test_one_pickler_keeps_identity_over_several_dumps(protocol, depth):
    shared, file = {"n": 1}, io.BytesIO()
    pickler = funcser.Pickler(file, protocol)
    pickler.dump(shared)
    with pytest.raises(TypeError):
        pickler.dump([{"lost": 1}, inspect.currentframe()])
    pickler.dump(nested(depth, lambda: shared))
    last = {"n": 2}
    pickler.dump((shared, last, last))
    unpickler = pickle.Unpickler(io.BytesIO(file.getvalue()))
    first, second, third = unpickler.load(), unpickler.load(), unpickler.load()
    assert innermost(second)() is first is third[0]
    assert third[1] is third[2] == last


@pytest.mark.parametrize("depth", [1, 30_000])
def test_a_subclass_keeps_its_hooks_at_any_depth(depth):
    class Custom(funcser.Pickler):
        dispatch_table = {**copyreg.dispatch_table, complex: lambda z: (str, ("complex",))}

        def persistent_id(self, obj):
            return "key" if obj is ... else None

        def reducer_override(self, obj):
            return (int, ("7",)) if type(obj) is range else super().reducer_override(obj)

    class Reader(funcser.Unpickler):
        def persistent_load(self, key):
            return key.upper()

    file = io.BytesIO()
    Custom(file).dump(nested(depth, (1j, ..., range(2), lambda: 4)))
    *values, function = innermost(Reader(io.BytesIO(file.getvalue())).load())
    assert (values, function()) == (["complex", "KEY", 7], 4)


@pytest.mark.parametrize("depth", [1, 30_000])
@pytest.mark.parametrize("use_class", [False, True])
def test_the_callback_hears_of_each_buffer_once(depth, use_class):
    heard = []

    def callback(buffer):
        heard.append(buffer)
        return len(buffer.raw()) == 1

    value = pickle.PickleBuffer(b"a"), pickle.PickleBuffer(b"bb"), nested(depth)
    if use_class:
        funcser.Pickler(file := io.BytesIO(), buffer_callback=callback).dump(value)
    data = file.getvalue() if use_class else funcser.dumps(value, buffer_callback=callback)
    assert len(heard) == 2
    assert [bytes(each) for each in funcser.loads(data, buffers=heard[1:])[:2]] == [b"a", b"bb"]


def test_a_failed_dump_writes_nothing():
    file = io.BytesIO()
    with pytest.raises(TypeError):
        funcser.dump([bytes(1 << 20), hashlib.sha256()], file)
    assert file.getvalue() == b""


def test_one_reducer_serves_many_picklers_without_stale_state(script):
    space, reducer = script("n = 1\nclass A:\n  def f(self): return n"), funcser.Reducer()
    picklers, results = [], []
    for space["n"] in (1, 2):
        file = io.BytesIO()
        picklers.append(type("Host", (pickle._Pickler,), {"reducer_override": reducer})(file))
        picklers[-1].dump(space["A"].f)
        results.append(pickle.loads(file.getvalue())(None))
    assert results == [1, 2]
