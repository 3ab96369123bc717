"""Live objects keep their identity, and take the saved values."""

import collections
import dataclasses
import fractions
import functools
import hashlib
import io
import pathlib
import random
import sqlite3
import threading
import types
import weakref

import pytest

import funcser
from funcser import Checkpoint

numpy = pytest.importorskip("numpy")
Box = types.SimpleNamespace


class Node:
    def __init__(self, value=0, next=None):
        self.value, self.next = value, next

    def read(self):
        return self.value


class Slotted:
    __slots__ = ("later", "values")


class Named:
    def __init__(self, name):
        self.name = name

    def __hash__(self):
        return hash(self.name)

    def __eq__(self, other):
        return self.name == other.name


@dataclasses.dataclass(frozen=True)
class Frozen:
    size: int
    values: object = None


def test_saves_are_numbered_and_the_count_goes_on_after_a_restore(tmp_path):
    first = Checkpoint(step=3)
    prefix = tmp_path / "new" / "run"
    assert [first.save(prefix), first.save(prefix)] == [f"{prefix}-1", f"{prefix}-2"]
    second = Checkpoint(step=0)
    second.restore(f"{prefix}-2")
    assert (second.step, second.save_counter, second.save(prefix)) == (3, 2, f"{prefix}-3")


def test_containers_arrays_and_instances_are_filled(saved, restored):
    def make(n):
        slotted = Slotted()
        slotted.values = numpy.full(3, n)
        queue = collections.deque(range(n), maxlen=9)
        return {"a": [slotted, {n}], "b": (queue, bytearray(n), n), f"only {n}": n}

    live = make(1)
    parts = [live["a"], *live["a"], live["a"][0].values, *live["b"][:2]]
    assert restored(saved(state=make(2)), state=live).state is live
    now = [live["a"], *live["a"], live["a"][0].values, *live["b"][:2]]
    assert list(map(id, now)) == list(map(id, parts))
    assert list(live) == ["a", "b", "only 2"]
    assert (parts[3].tolist(), parts[2]) == ([2, 2, 2], {2})
    assert live["b"] == (collections.deque([0, 1]), bytearray(2), 2)


def test_dict_subclasses_keep_their_order_and_factory(saved, restored):
    ordered = collections.OrderedDict(a=1, b=2)
    ordered.move_to_end("a")
    live = [collections.OrderedDict(a=0), collections.defaultdict(list), collections.Counter("x")]
    old = [ordered, collections.defaultdict(list, k=[1]), collections.Counter("aab")]
    ids = list(map(id, live))
    restored(saved(tables=old), tables=live)
    assert live == old and list(map(id, live)) == ids
    assert live[1]["new"] == []


def test_sharing_and_cycles_survive(saved, restored):
    shared = [1]
    old = Node(shared)
    old.next = Node(shared, next=(old,))
    live = Node([])
    kept = live.value
    restored(saved(node=old), node=live)
    assert live.value is live.next.value is kept
    assert (live.next.next[0], kept) == (live, [1])


def test_what_was_saved_apart_comes_back_apart(saved, restored):
    now = numpy.zeros(2)
    live = Box(now=now, before=now, view=now[:])
    old = Box(now=numpy.full(2, 1.0), before=numpy.full(2, 2.0), view=numpy.full(2, 3.0))
    restored(saved(state=old), state=live)
    assert live.now is now
    assert [live.now[0], live.before[0], live.view[0]] == [1, 2, 3]


def test_two_live_roots_both_take_one_saved_array(saved, restored):
    old, left, right = numpy.ones(2), numpy.zeros(2), numpy.zeros(2)
    restored(saved(left=old, right=old), left=left, right=right)
    assert left.tolist() == right.tolist() == [1, 1]


def test_views_follow_their_base(saved, restored):
    base, old = numpy.zeros(400), numpy.arange(400.0)
    live = Box(base=base, fixed=base[:200], window=base[0:4], later=None)
    fixed = live.fixed
    restored(saved(s=Box(base=old, fixed=old[:200], window=old[8:12], later=old[::-2])), s=live)
    assert live.fixed is fixed and base.tolist() == old.tolist()
    base += 1
    assert (live.window.tolist(), live.later[0]) == ([9, 10, 11, 12], 400)


def test_unusual_arrays(saved, restored):
    def make(n):
        fixed = numpy.full(2, n)
        fixed.flags.writeable = False
        node = Node(n)
        masked = numpy.ma.array([n, n], mask=[n, 0])
        return Box(node=node, fixed=fixed, masked=masked, cells=numpy.array([node, [n]], object))

    live = make(0)
    masked, cells = live.masked, live.cells
    restored(saved(s=make(1)), s=live)
    assert (live.fixed.tolist(), masked.tolist()) == ([1, 1], [None, 1])
    assert cells.tolist() == [live.node, [1]]


def test_any_depth(saved, restored):
    def chain(value, length):
        node, nest = None, ()
        for _ in range(length):
            node = Node(value, node)
            nest = (nest, node)
        return {"node": node, "nest": nest}

    live = chain(0, 1500)
    head = live["node"]
    restored(saved(deep=chain(1, 3000)), deep=live)
    assert live["node"] is head
    nest, total = live["nest"], 0
    while nest:
        assert nest[1] is head
        nest, head, total = nest[0], head.next, total + head.value
    assert total == 3000


def test_lazily_created_state_is_made(saved, restored):
    old = Box(moments={"w": numpy.ones(2)}, cache=numpy.ones(3), rows=numpy.ones((2, 2)), best=7)
    live = Box(moments={}, cache=None, rows=numpy.empty((0, 2)))
    restored(saved(s=old), s=live)
    assert (live.moments["w"].sum(), live.cache.sum(), live.rows.sum(), live.best) == (2, 3, 4, 7)


def test_values_are_replaced_and_never_changed(saved, restored):
    values = Frozen(1, numpy.zeros(1)), fractions.Fraction(1, 2), pathlib.Path("a")
    old = [Frozen(2, numpy.ones(1)), fractions.Fraction(1, 3), pathlib.Path("b")]
    live = list(values)
    restored(saved(s=old), s=live)
    assert live == old and live[0].values is values[0].values
    assert (values[0].size, values[1], str(values[2])) == (1, 0.5, "a")


def test_keys_are_hashed_by_their_restored_attributes(saved, restored):
    old, live = Named("old"), Named("live")
    table, box = {live: 0}, Box(later=None)
    restored(saved(t={old: 1}, b=Box(later={old}), key=old), t=table, b=box, key=live)
    assert table[Named("old")] == 1 and Named("old") in box.later
    assert next(iter(table)) is next(iter(box.later)) is live


def test_whatever_fills_an_empty_place_refers_to_live_objects(saved, restored):
    node, log = Node(5), []
    hooks = [
        lambda: node,
        lambda held=node: held,
        functools.partial(lambda held: held, node),
        functools.partial(lambda held: held, held=node),
        weakref.ref(node),
        functools.lru_cache(lambda: node),
    ]
    others = [node.read, log.append, weakref.WeakValueDictionary(k=node), frozenset([node])]
    path = saved(node=node, log=log, hooks=hooks, others=others)
    live = restored(path, node=Node(), log=[], hooks=[], others=[])
    assert [hook() for hook in live.hooks] == [live.node] * 6
    live.node.value = 6
    live.others[1]("entry")
    assert (live.others[0](), live.log) == (6, ["entry"])
    assert (live.others[2]["k"], live.others[3]) == (live.node, {live.node})


@pytest.mark.parametrize(
    ("wrong", "words"), [(numpy.zeros(4), r"\(3,\).*\(4,\)"), (numpy.zeros(3, "f4"), "float32")]
)
def test_a_mismatch_names_its_path_and_changes_nothing(saved, wrong, words):
    path = saved(a=numpy.ones(2), step=9, model=Box(log=[1], layers=[Box(w=numpy.ones(3))]))
    live = Checkpoint(a=numpy.zeros(2), step=0, model=Box(log=[], layers=[Box(w=wrong)]))
    with pytest.raises(
        funcser.DeserializeError, match=r"model\.layers\[0\]\.w.*" + words
    ) as caught:
        live.restore(path)
    assert isinstance(caught.value, ValueError) and caught.value.path == "model.layers[0].w"
    assert (live.a.sum(), live.step, live.model.log, live.save_counter) == (0, 0, [], 0)


def test_a_root_of_another_kind_is_a_mismatch(saved):
    with pytest.raises(ValueError, match=r"table: a list .* a dict"):
        Checkpoint(table={}).restore(saved(table=[1]))


def test_live_locks_and_handles_stay(saved, restored):
    class Store:
        def __init__(self, count):
            self.count, self.lock = count, threading.Lock()
            self.connection = sqlite3.connect(":memory:")

        def __getstate__(self):
            return {**vars(self), "connection": None}

    old, live = Store(3), Store(0)
    before = dict(vars(live))
    restored(saved(store=old), store=live)
    assert vars(live) == {**before, "count": 3}
    old.connection.close(), live.connection.close()


def test_a_live_log_stays_open_and_an_event_is_set(saved, restored, tmp_path):
    with open(tmp_path / "log", "a") as first, open(tmp_path / "log", "a") as second:
        old, done = Box(log=first, done=threading.Event()), threading.Event()
        old.done.set()
        live = restored(saved(s=old), s=Box(log=second, done=done)).s
        assert live.log is second and not second.closed and done.is_set()


def test_a_stale_cached_property_is_dropped(saved, restored):
    class Square(Node):
        area = functools.cached_property(lambda self: self.value**2)

    path, live = saved(square=Square(3)), Square(2)
    assert live.area == 4
    assert restored(path, square=live).square.area == 9


@pytest.mark.parametrize(
    ("make", "draw"),
    [
        (random.Random, lambda rng: rng.gauss(0, 1)),
        (lambda seed: random.seed(seed) or random, lambda rng: rng.gauss(0, 1)),
        (numpy.random.default_rng, lambda rng: (rng.random(dtype="f4"), rng.spawn(1)[0].random())),
        (numpy.random.Philox, lambda bits: bits.random_raw()),
        (numpy.random.RandomState, lambda rng: rng.normal()),
        (lambda seed: numpy.random.seed(seed) or numpy.random, lambda rng: rng.normal()),
    ],
)
def test_random_generators_go_on(saved, restored, make, draw):
    old = make(1)
    draw(old)
    path = saved(box=Box(rng=old))
    expected = [draw(old) for _ in range(3)]
    live = make(2)
    assert restored(path, box=Box(rng=live)).box.rng is live
    assert [draw(live) for _ in range(3)] == expected


def test_a_generator_of_another_algorithm_changes_nothing(saved):
    path = saved(log=[1], rng=numpy.random.Generator(numpy.random.MT19937(0)))
    live = Checkpoint(log=[], rng=numpy.random.default_rng(0))
    with pytest.raises(ValueError, match=r"rng.*PCG64"):
        live.restore(path)
    assert live.log == []


def test_a_text_buffer_is_filled(saved, restored):
    old, live = io.StringIO(), io.StringIO("something else")
    old.write("so far")
    restored(saved(text=old), text=live)
    live.write(" so good")
    assert live.getvalue() == "so far so good"


def test_checkpoints_nest(saved, restored):
    log = []
    inner = Checkpoint(step=0, log=log)
    restored(saved(inner=Checkpoint(step=4, log=[1])), inner=inner)
    assert (inner.step, log) == (4, [1])


def test_plain_restore_gives_the_roots_by_name(saved):
    assert funcser.restore(saved(step=3, log=[1])) == {"step": 3, "log": [1], "save_counter": 1}


def test_another_file_is_refused(tmp_path):
    funcser.save({"step": 1}, tmp_path / "plain")
    with pytest.raises(funcser.DeserializeError, match="not a Checkpoint"):
        Checkpoint(step=0).restore(tmp_path / "plain")


def test_an_unsavable_member_is_named_and_takes_no_number(tmp_path):
    checkpoint = Checkpoint(model=Box(rows=hashlib.sha256()))
    with pytest.raises(funcser.SerializeError, match=r"model\.rows"):
        checkpoint.save(tmp_path / "run")
    assert (checkpoint.save_counter, list(tmp_path.iterdir())) == (0, [])


def test_a_root_cannot_hide_a_method():
    with pytest.raises(ValueError, match="'save'"):
        Checkpoint(save=1)
