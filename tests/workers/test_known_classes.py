"""What a load does with a class that its reader already has."""

import gc
import weakref

import pytest

import funcser
from funcser._rebuild import identity

MARKERS = """
    import dataclasses, functools
    class Marker:
        def __init__(self, name):
            self.name = name
    class Empty:
        pass
    def relu(x):
        return max(x, 0) * GAIN
    GAIN = 1
    TABLE = {{"m": Marker("m"), "f": lambda: 0}}
    X = {0}
    class Holder:
        def __init__(self):
            self.held, self.deep = {1}, [({{"k": {1}}},), {{id: {1}}}]
        def knows(self):
            return self.held is {1}, self.deep[0][0]["k"] is {1}, self.deep[1][id] is {1}
    def knows(holder):
        return holder.knows() == (True,) * 3
"""
HELD = [
    ("object()", "X"),
    ("Empty()", "X"),
    ("Marker('x')", "X"),
    ("{'size': [1]}", "X"),
    ("[]", "X"),
    ("functools.lru_cache(relu)", "X"),
    ("functools.partial(relu, 1)", "X"),
    ("0", "relu"),
    ("0", "TABLE['m']"),
    ("0", "TABLE['f']"),
    ("0", "Holder.knows"),
]


@pytest.mark.parametrize(("value", "name"), HELD)
def test_what_a_class_reaches_is_one_object_everywhere(script, reader, value, name):
    space = script(MARKERS.format(value, name))
    holder = space["Holder"]()
    assert space["knows"](funcser.loads(funcser.dumps(holder)))
    first = funcser.dumps((space["knows"], holder))
    exec("Holder.changed = TABLE['new'] = GAIN = 2", space)
    probe = """
        loaded = [loads(v[0]), loads(v[0]), loads(v[1]), pickle.loads(v[1])]
        result = [knows(each) for knows, _ in loaded for _, each in loaded]
        result = result, funcser.dumps(type(loaded[0][1])())
    """
    known, back = reader(probe, first, funcser.dumps((space["knows"], holder)))
    assert known == [True] * 16
    assert space["knows"](funcser.loads(back))


SENTINELS = """
    import collections, dataclasses
    UNSET = object()
    @dataclasses.dataclass
    class Field:
        content: object = UNSET
        def knows(self):
            return self.content is UNSET and Field().content is UNSET
    class Rebuilt:
        def __init__(self, content=UNSET):
            self.was_unset = content is UNSET
        def __reduce__(self):
            return Rebuilt, (UNSET,)
        def knows(self):
            return self.was_unset
    class Restored(Rebuilt):
        __reduce__ = object.__reduce__
        def __getstate__(self):
            return {"content": UNSET}
        def __setstate__(self, state):
            self.was_unset = state["content"] is UNSET
    class Pair(collections.namedtuple("Pair", "keys members")):
        def knows(self):
            return UNSET in self.keys and UNSET in self.members
    class Slotted:
        __slots__ = ("call",)
        def __init__(self):
            self.call = lambda given=UNSET: given
        def knows(self):
            return self.call() is UNSET
    values = Field(), Rebuilt(), Restored(), Pair({UNSET: 1}, frozenset([UNSET, 2])), Slotted()
"""


def test_a_sentinel_is_joined_wherever_it_is_held(saves, reader):
    payloads = saves(SENTINELS, "for each in values: save(each)")
    probe = "result = [loads(each).knows() for each in v * 2]"
    assert reader(probe, *payloads) == [True] * 10
    assert [funcser.loads(each).knows() for each in payloads] == [True] * 5


@pytest.mark.parametrize(
    ("holder", "inside"),
    [
        ("np.array([1, UNSET])", "[1]"),
        ("np.broadcast_to(np.array([UNSET]), (2, 1))", "[1, 0]"),
        ("np.array([(1, [UNSET])], 'i,O')", "[0][1][0]"),
        ("np.array([(1, UNSET)], 'i,O')", "[0][1]"),
        ("ValueError(UNSET)", ".args[0]"),
    ],
)
def test_a_sentinel_is_joined_in_arrays_and_exceptions(script, holder, inside):
    pytest.importorskip("numpy")
    box = script(f"""
        import numpy as np
        UNSET = object()
        class Box:
            def __init__(self):
                self.held = {holder}
            def knows(self):
                return self.held{inside} is UNSET
    """)["Box"]()
    assert funcser.loads(funcser.dumps(box)).knows()


def test_a_method_that_is_only_code_is_the_known_classs_own(saves, reader):
    text = "class Machine:\n    def idle(self): pass\nm = Machine()\nm.state = Machine.idle"
    payloads = saves(text, "save(m)", "save([Machine.idle, m])")
    probe = """
        first, again, (idle, last) = loads(v[0]), loads(v[0]), loads(v[1])
        result = again.state is idle is last.state is type(first).idle
    """
    assert reader(probe, *payloads) is True


SHARING = """
    count, LOG, RATE, OWN = 0, [], 1, 0
    class A:
        def step(self):
            global count
            count += 1
            LOG.append(RATE)
            return count, len(LOG)
    class B(object):
        def look(self):
            return count, len(LOG), RATE
    def own():
        return OWN, RATE, B().look()[2]
"""


@pytest.mark.parametrize("order", [(0, 1), (1, 0)])
def test_classes_from_separate_payloads_share_their_variables(saves, reader, order):
    probe = f"""
        loaded = {{n: loads(v[n]) for n in {order}}}
        loaded[0].step()
        gc.collect()
        result = loaded[0].step(), loaded[1].look(), loads(v[1]).look()
    """
    assert reader(probe, *saves(SHARING, "save(A()); save(B())")) == ((2, 2), (2, 2, 1), (2, 2, 1))


def test_tasks_that_are_loaded_before_any_runs_each_read_their_own_values(saves, reader):
    payloads = saves(SHARING, "for OWN in (1, 2, 3): RATE = OWN * 10; save(own)")
    probe = "result = [task() for task in [loads(each) for each in v]]"
    assert reader(probe, *payloads) == [(1, 10, 30), (2, 20, 30), (3, 30, 30)]


def test_a_load_changes_no_object_that_an_earlier_one_returned(saves, reader):
    text = "CONFIG = {'lr': [1]}\nclass M:\n    def f(self): return CONFIG\nm = M()\nm.c = CONFIG"
    probe = "a, b = map(loads, v); result = a.c, b.c, b.c is b.f()"
    payloads = saves(text, "save(m); CONFIG['lr'][0] = 2; save(m)")
    assert reader(probe, *payloads) == ({"lr": [1]}, {"lr": [2]}, True)


AGENTS = """
    class Agent:
        def __init__(self):
            self.path = [0]
        def others(self):
            return [each for each in agents if each is not self]
    agents = [Agent(), Agent()]
"""


def test_a_round_trip_and_a_second_load_still_make_copies(script, reader):
    agents = script(AGENTS)["agents"]
    one, both = (funcser.loads(funcser.dumps(each)) for each in (agents[0], agents))
    assert one is not agents[0] and one.path is not agents[0].path
    assert both is not agents and both[1] is not agents[1]
    probe = "a, b = loads(v[0]), loads(v[0]); result = a is b, a.path is b.path, len(b.others())"
    assert reader(probe, funcser.dumps(agents[0])) == (False, False, 1)


def test_a_result_that_a_worker_changed_comes_home_changed(script, other_python):
    space = script(SHARING + "    def task():\n        A().step()\n        return A(), LOG")
    assert other_python.run("result = v()", space["task"])[1] == [1]
    assert space["LOG"] == []


CHANGES = """
    import functools
    ON, OFF = object(), object()
    STATE, GONE = {"mode": ON, "deep": [[[[{"x": 0}]]]]}, 1
    MODE = ON
    @functools.lru_cache
    def cached():
        return STATE["deep"][0][0][0][0]["x"]
    class M:
        def look(self):
            try:
                gone = GONE
            except NameError:
                gone = None
            return STATE["mode"] is ON, MODE is ON, OFF is not ON, cached(), gone
"""


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("STATE['mode'] = OFF", (False, True, True, 0, 1)),
        ("MODE = OFF", (True, False, True, 0, 1)),
        ("STATE['deep'][0][0][0][0]['x'] = 0.0", (True, True, True, 0.0, 1)),
        ("del GONE", (True, True, True, 0, None)),
        ("cached.__wrapped__.__code__ = (lambda: 7).__code__", (True, True, True, 7, 1)),
    ],
)
def test_every_change_by_the_sender_is_noticed(saves, reader, change, expected):
    payloads = saves(CHANGES, "save(M())", change, "save(M())")
    probe = "result = [repr(loads(each).look()) for each in v]"
    assert reader(probe, *payloads) == [repr((True, True, True, 0, 1)), repr(expected)]


def test_a_class_gains_its_first_variable_and_loses_its_last(saves, reader):
    text = "class M:\n    def look(self):\n        return abs(-1)"
    changes = "pass", "abs = str", "del abs", "abs = float"
    payloads = saves(text, *(f"{each}; save(M().look)" for each in changes))
    assert reader("result = repr([loads(each)() for each in v])", *payloads) == "[1, '-1', 1, -1.0]"


RUN = """
import sys, funcser
weights, CACHE = [0.0], {}
class Model:
    def predict(self, x):
        return weights[0] * x
class Other:
    def look(self):
        return weights[0], RATE, CACHE.setdefault("by", RATE)
RATE = int(sys.argv[1])
first = funcser.dumps(Model())
other = funcser.dumps(Other())
weights[0] = RATE
print(first.hex(), other.hex(), funcser.dumps(Model()).hex())
"""


def test_another_run_is_another_class_once_they_have_parted(this_python, reader, tmp_path):
    (tmp_path / "run.py").write_text(RUN)
    a, b = (this_python.script(tmp_path / "run.py", n).split() for n in (2, 7))
    assert a[0] == b[0]
    probe = """
        others = [loads(each) for each in v[:2]]
        result = [each.look() for each in others]
        models = [loads(each) for each in v[2:]]
        result += [each.predict(1) for each in models]
    """
    payloads = map(bytes.fromhex, (a[1], b[1], a[2], b[2]))
    assert reader(probe, *payloads) == [(0, 2, 2), (0, 7, 7), 2, 7]


def test_a_payload_that_may_be_another_runs_does_not_undo_a_change_in_silence(saves, reader):
    payloads = saves(CHANGES, "save(M())", "GONE = 2", "save(M())")
    probe = """
        loads(v[0]), loads(v[0])
        newer = loads(v[1])
        try:
            loads(v[0], policy=Policy(strict=True))
        except funcser.FidelityWarning as warning:
            result = warning.path, newer.look()[-1]
    """
    assert reader(probe, *payloads) == ("M", 2)


FILES = """
    import dataclasses, enum, funcser
    LIMIT, SEEN = 1, []
    class Color(enum.Enum):
        RED = 1
    @dataclasses.dataclass
    class Model:
        color: Color = Color.RED
        def step(self):
            SEEN.append(LIMIT)
            return list(SEEN)
    class Plain:
        calls = 0
"""


def test_a_file_is_a_snapshot(script, reader, tmp_path):
    space, paths = script(FILES), [str(tmp_path / name) for name in ("low", "high", "plain")]
    funcser.save(space["Model"](), paths[0])
    funcser.save(space["Plain"](), paths[2])
    space["LIMIT"] = 9
    funcser.save(space["Model"](), paths[1])
    probe = """
        low, same, high = restore(v[0]), restore(v[0]), restore(v[1])
        result = [low == same, low.color is high.color, low.step(), high.step(), low.step()]
        again = restore(v[0])
        plain = restore(v[2])
        type(plain).calls += 1
        result += [again.step(), again.color is low.color, restore(v[2]).calls, plain.calls]
        both = funcser.dumps([low, high])
        result = result, both
    """
    seen, both = reader(probe, *paths)
    assert seen == [True, True, [1], [9], [1, 1], [1], True, 0, 1]
    assert reader("result = [each.step() for each in loads(v[0])]", both) == [[1, 1, 1], [9, 9]]


def test_an_isolated_load_has_its_own_classes_and_they_go_home(script, reader):
    space = script(FILES)
    probe = """
        shared = loads(v[0])
        shared.step()
        own = [loads(v[0], policy=Policy(isolate=True)) for _ in range(2)]
        result = [each.step() for each in (*own, shared)], len({*map(type, (*own, shared))})
        result += (funcser.dumps(own),)
    """
    steps, classes, back = reader(probe, funcser.dumps(space["Model"]()))
    assert (steps, classes) == ([[1], [1], [1, 1]], 3)
    assert funcser.loads(back, policy=funcser.Policy(isolate=True)) == [space["Model"]()] * 2


def test_a_process_that_received_a_class_is_the_sender_for_its_own_workers(saves, reader):
    probe = """
        model = loads(v[0])
        first = funcser.dumps(model)
        type(model).step.__globals__["LIMIT"] = 5
        result = first, funcser.dumps(model)
    """
    passed_on = reader(probe, *saves(FILES, "save(Model())"))
    assert reader("result = [loads(each).step() for each in v]", *passed_on) == [[1], [5]]


def test_a_result_from_a_peer_keeps_its_sentinel_when_the_sender_speaks(saves, reader):
    text = "END = object()\nclass Link:\n    def is_last(self): return self.following is END"
    (task,) = saves(text, "link = Link(); link.following = END; save(link)")
    passed_on = reader("result = funcser.dumps(loads(v[0]))", task)
    assert reader("result = [x.is_last() for x in [*map(loads, v)]]", passed_on, task) == [True] * 2


def test_no_id_comes_twice_in_a_long_run(monkeypatch):
    for name, value in (("_REMEMBERED_DIGESTS", 2), ("_ordinals", {}), ("_first_unused", [0])):
        monkeypatch.setattr(identity, name, value)
    assert len({identity.unused_id(b"%d " % (n % 5)) for n in range(20)}) == 20


def test_the_classes_that_are_kept_alive_are_bounded_by_their_data(monkeypatch):
    monkeypatch.setattr(identity, "_kept", {})
    classes = [type("Kept", (), {}) for _ in range(4)]
    watches = list(map(weakref.ref, classes))
    for size in (100, identity.MOST_KEPT_BYTES, identity.MOST_KEPT_BYTES, 100):
        identity.keep(classes.pop(0), size)
    gc.collect()
    assert [each() is not None for each in watches] == [True, False, True, True]


def test_a_bound_method_is_its_classs_own_at_a_second_load(saves, reader):
    text = "class A:\n    def step(self): return __class__, X\nX = 1"
    probe = """
        loaded = [loads(v[0]), loads(v[0])]
        result = [method.__func__ is cls.step for cls, method in loaded]
    """
    assert reader(probe, *saves(text, "save((A, A().step))")) == [True, True]


@pytest.mark.parametrize("marker", ["'not set'", "float('nan')", "-10**6"])
def test_a_number_or_string_that_is_compared_with_is_stays_one_object(saves, reader, marker):
    text = f"""
NEVER, RUNS = {marker}, 0
class Timer:
    def __init__(self):
        self.limit, self.many = NEVER, (NEVER,) * 20
    def is_off(self):
        return self.limit is NEVER and self.many[-1] is NEVER
def task(timer=Timer()):
    return timer.limit is NEVER and timer.is_off()
"""
    sends = "save(Timer()); save(Timer()); save(task); RUNS = Timer.runs = 1; save(Timer())"
    probe = """
        one, two, task, three = map(loads, v)
        result = one.is_off(), two.is_off(), task(), three.is_off()
    """
    assert reader(probe, *saves(text, sends)) == (True,) * 4


def test_a_tasks_instance_is_made_once_its_class_is_up_to_date(saves, reader):
    text = """
UNSET, SCALE = object(), 1
class Gauge:
    def __getstate__(self):
        return [UNSET]
    def __setstate__(self, state):
        self.seen = state[0] is UNSET, SCALE
gauge = Gauge()
def task():
    return isinstance(gauge, Gauge) and gauge.seen
"""
    payloads = saves(text, "save(task); save(task); SCALE = 2; save(task)")
    seen = reader("result = [loads(each)() for each in v]", *payloads)
    assert seen == [(True, 1), (True, 1), (True, 2)]


def test_a_member_of_a_classs_set_is_its_own_at_a_second_load(saves, reader):
    text = """
class Node:
    def __init__(self, key): self.key = key
    def __hash__(self): return self.key
    def __eq__(self, other): return self.key == other.key
node = Node(1)
Node.known = {node, Node(2)}
"""
    probe = """
        loaded = [loads(v[0])[0], loads(v[0])[0]]
        result = [any(each is node for each in node.known) for node in loaded]
    """
    assert reader(probe, *saves(text, "save([node])")) == [True, True]


def test_what_an_enum_member_holds_is_its_own_at_a_second_load(saves, reader):
    text = """
import enum
UNSET, TAG = object(), object()
class Plain: pass
def double(x): return 2 * x
class Mode(enum.Enum):
    NONE = UNSET
    BOTH = Plain, double, [1]
Mode.NONE.tag = TAG
def task():
    return Mode(UNSET).name, Mode.NONE.tag is TAG, Mode((Plain, double, [1])).name
"""
    seen = reader("result = [loads(v[0])() for _ in range(3)]", *saves(text, "save(task)"))
    assert seen == [("NONE", True, "BOTH")] * 3


UNBOUND = {
    "an empty cell": """
def make():
    def write(new):
        nonlocal last
        last = new
    def read(): return last
    last = 0
    del last
    return write, read
write, read = make()
""",
    "a global that is only assigned": """
last = 0
def write(new):
    global last
    last = new
def read(): return last
""",
    "a global that has no value": """
def write(new):
    global last
    last = new
def read(): return last
""",
}
WRITERS = ["write = staticmethod(write)", "def write(self, new): write(new)"]


@pytest.mark.parametrize("method", WRITERS)
@pytest.mark.parametrize("variable", UNBOUND)
def test_a_task_sees_what_a_class_assigns_and_never_reads(saves, reader, variable, method):
    text = f"""{UNBOUND[variable]}
class Log:
    {method}
def task(new):
    Log().write(new)
    return read()
"""
    probe = "import gc; result = [(gc.collect(), loads(v[0])(n))[1] for n in (1, 2, 3)]"
    assert reader(probe, *saves(text, "save(task)")) == [1, 2, 3]


def test_a_task_sees_a_global_that_a_method_only_assigns(saves, reader):
    text = """
last = 0
class Log:
    def write(self, new):
        global last
        last = new
def task(new):
    before = last
    Log().write(new)
    return before, last
"""
    seen = reader("result = [loads(v[0])(n) for n in (1, 2)]", *saves(text, "save(task)"))
    assert seen == [(0, 1), (0, 2)]


def test_a_cell_that_the_sender_empties_is_emptied(saves, reader):
    text = """
def make():
    last = 1
    class Log:
        def read(self):
            try: return last
            except NameError: return "empty"
    def clear():
        nonlocal last
        del last
    return Log, clear
Log, clear = make()
"""
    payloads = saves(text, "save(Log); clear(); save(Log)")
    assert reader("result = [loads(each)().read() for each in v]", *payloads) == [1, "empty"]
