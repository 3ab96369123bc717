"""On data and instances, deepcopy agrees with copy.deepcopy, and goes on where that stops."""

import copy
import copyreg
import dataclasses
import datetime
import decimal
import enum
import fractions
import gc
import hashlib
import logging
import pickle
import queue
import re
import sys
import threading
import types
import weakref
from collections import Counter, OrderedDict, defaultdict, deque, namedtuple

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from funcser import SerializeError, deepcopy

Pair = namedtuple("Pair", "left right")
Colour = enum.Enum("Colour", "RED BLUE")


class Box:
    def __init__(self, item=None):
        self.item = item


class Slotted:
    __slots__ = ("item", "unset")

    def __init__(self, item=None):
        self.item = item


class Stateful(Box):
    def __getstate__(self):
        return [self.item]

    def __setstate__(self, state):
        (self.item,) = state


class Hooked(Box):
    def __deepcopy__(self, memo):
        made = memo[id(self)] = Hooked()
        made.item = copy.deepcopy(self.item, memo)
        return made


class Reduced(Box):
    def __reduce__(self):
        return Reduced, (self.item,)


class Items(list):
    pass


@dataclasses.dataclass(frozen=True)
class Key:
    name: object


class Named:
    """Hashed by an attribute that is set after the one that leads back to it."""

    def __init__(self, name):
        self.peers, self.name = None, name

    def __hash__(self):
        return hash(self.name)

    def __eq__(self, other):
        return self.name == other.name


ATOMS = st.sampled_from([None, True, 7, 2.5, "text", b"raw", 1j, range(3), Colour.RED, int, len])
MUTABLE = [list, dict, OrderedDict, deque, Items, Box, Slotted, Stateful, Hooked]
FROZEN = [
    lambda a, b: (a, b),
    Pair,
    lambda a, b: Reduced(a),
    lambda a, b: {Key(1), (2, Key("b"))},
    lambda a, b: frozenset([Key(3)]),
    lambda a, b: {Key(4): a},
    lambda a, b: bytearray(b"ab"),
    lambda a, b: defaultdict(list, key=b),
]


@st.composite
def graphs(draw):
    shells = [kind() for kind in draw(st.lists(st.sampled_from(MUTABLE), min_size=1, max_size=6))]
    nodes = [*shells, *draw(st.lists(ATOMS, max_size=3))]

    def pick():
        return nodes[draw(st.integers(0, len(nodes) - 1))]

    for make in draw(st.lists(st.sampled_from(FROZEN), max_size=4)):
        nodes.append(make(pick(), pick()))
    for shell in shells:
        for position in range(draw(st.integers(0, 3))):
            if isinstance(shell, dict):
                shell[position] = pick()
            elif isinstance(shell, list | deque):
                shell.append(pick())
            else:
                shell.item = pick()
    return nodes


def parts_of(obj):
    if isinstance(obj, dict):
        return [part for pair in obj.items() for part in pair]
    if isinstance(obj, set | frozenset):
        return sorted(obj, key=repr)
    if isinstance(obj, list | tuple | deque):
        return list(obj)
    return [obj.item] if isinstance(obj, Box | Slotted) else None


def picture(root, originals=()):
    """Types, values, which mutable parts are one object, and which are the original's."""
    numbers, lines, pending = {}, [], [root]
    for obj in pending:
        if id(obj) in numbers:
            lines.append(numbers[id(obj)])
            continue
        parts = parts_of(obj)
        # In a cycle, copy.deepcopy may make two of what is built from arguments.
        if parts is not None and not isinstance(obj, Pair | Reduced):
            numbers[id(obj)] = len(numbers)
        lines.append((type(obj), id(obj) in originals, repr(obj) if parts is None else len(parts)))
        pending += parts or ()
    return lines, set(map(id, pending))


@settings(max_examples=300, derandomize=True, deadline=None, database=None)
@given(graphs())
def test_the_copy_is_equal_and_shares_as_the_standard_one_does(graph):
    shape, originals = picture(graph)
    made = deepcopy(graph)
    assert picture(made, originals)[0] == picture(copy.deepcopy(graph), originals)[0]
    assert picture(made)[0] == shape == picture(graph)[0]


@pytest.mark.parametrize(
    "value",
    [
        datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc),
        decimal.Decimal("1.5"),
        fractions.Fraction(1, 3),
        re.compile("a+"),
        Counter("aab"),
        deque([[1]], maxlen=3),
        slice([1], 2),
        types.SimpleNamespace(a=[1]),
        list[int] | None,
        {"__builtins__": [1], "__spec__": [2], "a": 3},
        logging.getLogger("copied"),
        ...,
    ],
    ids=lambda value: type(value).__name__,
)
def test_standard_types_come_out_equal(value):
    assert repr(deepcopy([value])[0]) == repr(value)
    assert deepcopy(value) == value


@pytest.mark.parametrize("first, second", [(deepcopy, copy.deepcopy), (copy.deepcopy, deepcopy)])
def test_one_memo_serves_both_functions(first, second):
    shared, memo = [1], {}
    made = first(Box(shared), memo)
    assert second({"a": shared}, memo)["a"] is made.item is not shared
    assert any(each is shared for each in memo[id(memo)])


def test_a_memo_can_substitute_objects():
    old = [1]
    assert deepcopy(Box((old, 2)), {id(old): None}).item == (None, 2)


def test_temporary_states_do_not_pass_their_ids_on():
    assert [each.item for each in deepcopy([Stateful(i) for i in range(200)])] == list(range(200))


def test_the_dispatch_table_and_later_hooks_are_honoured(monkeypatch):
    class Late(Box):
        pass

    assert deepcopy(Late(1)).item == 1
    monkeypatch.setitem(copyreg.dispatch_table, Late, lambda obj: (Late, ("table",)))
    assert deepcopy(Late(1)).item == "table"
    Late.__deepcopy__ = lambda self, memo: "hook"
    assert deepcopy(Late(1)) == "hook"


def test_a_reduce_value_may_name_a_state_setter():
    class Custom(Box):
        def __reduce_ex__(self, protocol):
            return Box, (), [protocol], None, None, Box.__init__

    assert deepcopy(Custom()).item == [4]


@pytest.mark.parametrize("kind", [set, frozenset, dict.fromkeys, OrderedDict.fromkeys])
@pytest.mark.parametrize("start_at_container", [False, True])
def test_hashed_instances_in_a_cycle_can_be_looked_up(kind, start_at_container):
    one, two = Named("one"), Named("two")
    one.peers = two.peers = kind([one, two])
    peers = deepcopy(one.peers) if start_at_container else deepcopy(one).peers
    assert len(peers) == 2 and Named("one") in peers and Named("two") in peers
    assert all(each.peers is peers and each is not one and each is not two for each in peers)


def test_a_hash_that_changes_while_the_copy_is_filled_is_put_right():
    class Defaulted(Named):
        name = "unset"

    one = Defaulted("one")
    one.peers = {one}
    assert Named("one") in deepcopy(one).peers


def test_a_tuple_in_a_cycle_is_copied_once():
    loop = ([],)
    loop[0].append(loop)
    made = deepcopy(loop)
    assert made[0][0] is made is not loop


def test_items_do_not_pass_through_a_subclass_twice():
    class Doubling(list):
        def append(self, item):
            super().append(item * 2)

    class Tagged(set):
        def __init__(self, tag):
            self.tag = tag

    numbers, tagged = Doubling(), Tagged(["t"])
    numbers.append(1)
    tagged.add(Key(1))
    made = deepcopy((numbers, tagged))
    assert made == ([2], {Key(1)}) and made[1].tag == ["t"] and made[1].tag is not tagged.tag


def test_an_exception_keeps_its_attributes_and_cause():
    class Failure(Exception):
        def __init__(self, code, *, items):
            super().__init__(f"code {code}")
            self.items = items

    error = Failure(3, items=[1])
    error.__cause__ = OSError(2, "gone", "a.txt")
    made = deepcopy(error)
    assert (str(made), made.items, made.__cause__.filename) == ("code 3", [1], "a.txt")
    assert made.items is not error.items and made.__cause__ is not error.__cause__


def test_views_and_proxies_show_the_copy():
    table, raw = {"a": 1}, bytearray(b"ab")
    keys, proxy, view, table2, raw2 = deepcopy(
        (table.keys(), types.MappingProxyType(table), memoryview(raw), table, raw)
    )
    table2["b"], raw2[0] = 2, 0
    assert (list(keys), proxy["b"], view[0]) == (["a", "b"], 2, 0)
    assert (table, raw) == ({"a": 1}, b"ab")


def test_a_copy_has_locks_of_its_own():
    waiting = queue.Queue()
    waiting.put([1])
    made = deepcopy(waiting)
    with waiting.mutex:
        assert made.get_nowait() == [1]
    assert waiting.qsize() == 1


def test_sentinels_and_standard_streams_are_shared():
    for each in (object(), dataclasses.MISSING, sys.stderr):
        assert deepcopy([each])[0] is each


def test_share_takes_objects_and_types():
    table, inner, other = {"a": [1]}, Stateful([1]), [2]
    made = deepcopy([table, inner, other, Box([3])], share=[table, Stateful])
    assert made[0] is table and made[1] is inner and made[2] is not other
    made = deepcopy(Stateful(table), share=dict)
    assert made.item is table
    assert deepcopy(Hooked(other), share=[list]).item is other
    assert deepcopy(Hooked(other), share=[other]).item is other


@pytest.mark.parametrize(
    "arguments, error, words",
    [
        ({"share": 3}, TypeError, "share= takes a list"),
        ({"copy": [3]}, TypeError, "copy= takes modules"),
        ({"copy": ["not_imported"]}, ValueError, "not an imported module"),
        ({"copy": [sys]}, SerializeError, "compiled module"),
        ({"copy": [queue], "share": [queue]}, ValueError, "both"),
        ({"memo": []}, TypeError, "memo must be a dict"),
    ],
)
def test_bad_arguments_are_named(arguments, error, words):
    with pytest.raises(error, match=words):
        deepcopy([], **arguments)


@pytest.mark.parametrize("holder", [Box, Slotted, Stateful, Hooked, Reduced])
def test_an_error_gives_the_path(holder):
    running = hashlib.sha256()
    with pytest.raises(SerializeError, match="cannot copy") as caught:
        deepcopy(holder({"steps": [0, lambda: running]}))
    assert caught.value.path == f"{holder.__name__}.item['steps'][1] -> closure 'running'"
    assert isinstance(caught.value, TypeError) and isinstance(caught.value, copy.Error)
    assert str(pickle.loads(pickle.dumps(caught.value))) == str(caught.value)


def test_an_error_from_a_hook_keeps_its_type():
    class Refusing:
        def __deepcopy__(self, memo):
            raise KeyError("no")

    with pytest.raises(KeyError) as caught:
        deepcopy({"a": Refusing()})
    assert isinstance(caught.value, SerializeError) and caught.value.path == "dict['a']"
    assert caught.value.args == ("no",)


def test_open_files_and_held_locks_are_refused(tmp_path):
    with open(tmp_path / "log", "w") as file, pytest.raises(SerializeError) as caught:
        deepcopy(Box(file.write))
    assert caught.value.path == "Box.item.__self__"
    lock = threading.Lock()
    with lock, pytest.raises(SerializeError, match="lock is held"):
        deepcopy([lock])


def test_nothing_outlives_the_copy():
    gc.disable()
    try:
        original = Hooked(Box(lambda: 1))
        watches = [weakref.ref(original), weakref.ref(deepcopy(original))]
        del original
        assert [watch() for watch in watches] == [None, None]
    finally:
        gc.enable()


def nest(link, depth):
    head = None
    for _ in range(depth):
        head = link(head)
    return head


@pytest.mark.parametrize(
    "link, follow, depth",
    [
        (Box, lambda node: node.item, 100_000),
        (lambda rest: [rest], lambda node: node[0], 100_000),
        (lambda rest: {"next": (rest,)}, lambda node: node["next"][0], 50_000),
        (lambda rest: lambda: rest, lambda node: node(), 10_000),
        (Reduced, lambda node: node.item, 10_000),
        (Stateful, lambda node: node.item, 10_000),
        (Hooked, lambda node: node.item, 3_000),
    ],
    ids=["instances", "lists", "dicts", "closures", "reduce", "setstate", "hooks"],
)
def test_any_depth(link, follow, depth):
    limit, node = sys.getrecursionlimit(), nest(link, depth)
    head, made = node, deepcopy(node)
    rest, count = made, 0
    while node is not None:
        assert rest is not node
        node, rest, count = follow(node), follow(rest), count + 1
    assert (rest, count, sys.getrecursionlimit()) == (None, depth, limit) and head is not made


def test_a_doubly_linked_chain_keeps_both_directions():
    nodes = [Box() for _ in range(100_000)]
    for one, two in zip(nodes, nodes[1:], strict=False):
        one.item, two.before = two, one
    node, count = deepcopy(nodes[0]), 1
    while node.item is not None:
        assert node.item.before is node is not nodes[count - 1]
        node, count = node.item, count + 1
    assert count == 100_000 and gc.isenabled()


def test_a_deep_error_has_a_short_path():
    head = Box(hashlib.sha256())
    for _ in range(5_000):
        head = Box(head)
    with pytest.raises(SerializeError, match=r"Box\.item.*\(4941 more steps\) -> \.item"):
        deepcopy(head)


@pytest.mark.once
def test_endless_hooks_are_stopped(monkeypatch):
    monkeypatch.setattr("funcser._copying.engine._UNCHECKED_DEPTH", 3_000)

    class Endless:
        def __reduce__(self):
            return Box, (Endless(),)

    class EndlessHook(Box):
        def __deepcopy__(self, memo):
            return copy.deepcopy(EndlessHook(len), memo)

    for endless in (Endless(), EndlessHook(len)):
        with pytest.raises(SerializeError, match="keeps leading to new objects"):
            deepcopy(endless)
