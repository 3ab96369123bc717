import concurrent.futures
import gc
import os
import sys
import weakref

import pytest

import funcser


def test_methods_are_ready_before_instances_are_hashed_or_restored(ship, script):
    space = script("""
        TABLE = {"a": 1, "b": 2}
        def rank(name):
            return TABLE[name] if ALL is not None or True else 0
        class Tag:
            def __init__(self, name):
                self.name = name
            def __setstate__(self, state):
                self.__dict__.update(state, rank=TABLE[state["name"]])
            def __hash__(self):
                return TABLE[self.name]
            def __eq__(self, other):
                return self.name == other.name
            def everyone(self):
                return ALL
        ALL = Tag.known = {Tag("a"), Tag("b")}
    """)
    probe = "result = v('a') in v.known, v('a').everyone() is v.known, sum(t.rank for t in v.known)"
    assert ship(probe, space["Tag"]) == (True, True, 3)


def test_an_instance_that_its_own_class_refers_to_is_filled_once(ship, script):
    space = script("""
        class Log(list):
            def main(self):
                return LOG
        LOG = Log([1, 2])
    """)
    assert ship("result = list(v), v.main() is v", space["LOG"]) == ([1, 2], True)


def test_metaclass_hooks_and_descriptors_are_passed_by(ship, script):
    space = script("""
        import abc
        class Frozen(abc.ABCMeta):
            calls = []
            def __init__(cls, *args, **options):
                Frozen.calls.append(cls.__name__)
            def __setattr__(cls, name, value):
                if not name.startswith("_"):
                    raise AttributeError(name)
                super().__setattr__(name, value)
            size = property(lambda cls: "meta")
            def __eq__(cls, other):
                return cls is other
        class Box(metaclass=Frozen):
            size = [3]
            def get(self):
                return self.size
    """)
    probe = "result = v().get(), v.size, type(v).calls"
    assert ship(probe, space["Box"]) == ([3], "meta", ["Box"])


def test_slots_of_every_kind(ship, script):
    space = script("""
        class A:
            __slots__ = "x"
        class B(A):
            __slots__ = {"__hidden": "doc", "__weakref__": None, "__dict__": None}
            def __init__(self):
                self.x, self.__hidden, self.free = 1, 2, 3
        class Number(int):
            __slots__ = ()
    """)
    probe = """
    import weakref
    b, n = v
    result = b.x, b._B__hidden, vars(b), type(b).__base__.__slots__, weakref.ref(b)() is b, n + 1
    """
    value = space["B"](), space["Number"](4)
    assert ship(probe, value) == (1, 2, {"free": 3}, "x", True, 5)


def test_registration_with_a_standard_abc_survives(ship, script):
    space = script("import collections.abc as c\n@c.Sequence.register\nclass Row: pass")
    probe = "import collections.abc as c; result = issubclass(v, c.Sequence)"
    assert ship(probe, space["Row"]) is True


def test_dataclass_options(ship, script):
    space = script("""
        from dataclasses import KW_ONLY, InitVar, dataclass, field
        @dataclass(frozen=True, order=True, slots=True)
        class Point:
            x: int
            note: str = field(default="", compare=False, repr=False)
        @dataclass
        class Path:
            start: Point = Point(0)
            scale: InitVar[int] = 1
            _: KW_ONLY
            stops: set = field(default_factory=lambda: {Point(1)})
            def __post_init__(self, scale):
                self.length = scale * 2
            def __eq__(self, other):
                return "mine"
    """)
    probe = """
    import dataclasses, inspect
    path = v(scale=4)
    point = type(path.start)
    try:
        path.start.x = 1
    except dataclasses.FrozenInstanceError:
        result = repr(path), path.length, path == 1, point(1, "n") in path.stops
    result += (point(1) < point(2),)
    """
    expected = ("Path(start=Point(x=0), stops={Point(x=1)})", 8, "mine", True, True)
    assert ship(probe, space["Path"]) == expected


def test_enums_of_every_kind(ship, script):
    space = script("""
        import dataclasses, datetime, enum
        class Perm(enum.IntFlag):
            W = 2
            R = 1
            RW = 3
        class Base(enum.Enum):
            def __str__(self):
                return "base"
            @classmethod
            def _missing_(cls, value):
                return cls["name"]
        class Odd(Base):
            name = [1]
            value = (2, 3)
        class Word(str, enum.Enum):
            YES = "y"
            __str__ = str.__str__
        class Day(datetime.date, enum.Enum):
            FIRST = 2020, 1, 2
        class Planet(enum.Enum):
            EARTH = (5, 6)
            def __init__(self, mass, radius):
                self.size = [mass * radius]
        value = Perm.R | 4, Odd["value"], Word.YES, Day.FIRST, {Planet.EARTH: Perm}
    """)
    probe = """
    mixed, odd, word, day, table = v
    ((earth, Perm),) = table.items()
    result = [int(mixed), Perm.R | Perm.W is Perm.RW, Perm.R in mixed, odd.name, odd.value]
    result += [str(odd), type(odd)([1]).name, type(odd)(0).value, str(word), day.year, earth.size]
    """
    expected = [5, True, True, "value", (2, 3), "base", "name", [1], "y", 2020, [30]]
    assert ship(probe, space["value"]) == expected


def test_protocols_named_tuples_and_generics(ship, script):
    space = script("""
        import typing as t
        T = t.TypeVar("T", bound="Node")
        P = t.ParamSpec("P")
        @t.runtime_checkable
        class Sized(t.Protocol):
            def size(self) -> int: ...
        class Node(Sized, t.Generic[T]):
            def __init__(self):
                self.made = True
            def size(self):
                return 1
        class Pair(t.NamedTuple):
            left: int
            right: t.Optional["Pair"] = None
            def swap(self):
                return Pair(self.right, self.left)
        def call(f: t.Callable[P, T], *a: P.args, k: int | None = None, **b: P.kwargs): ...
    """)
    probe = """
    Sized, Node, pair, call = v
    other = type("Other", (), {"size": len})()
    hints = call.__annotations__
    result = isinstance(other, Sized), isinstance(1, Sized), isinstance(other, Node), Node().made
    result += repr(pair.swap()), type(pair)(5).right, hints["a"].__origin__ is hints["b"].__origin__
    """
    value = space["Sized"], space["Node"], space["Pair"](1, 2), space["call"]
    assert ship(probe, value) == (True, False, False, True, "Pair(left=2, right=1)", None, True)


def test_a_ctypes_structure(ship, script):
    space = script("""
        import ctypes
        class Pair(ctypes.Structure):
            _fields_ = [("a", ctypes.c_int), ("b", ctypes.c_int)]
            def total(self):
                return self.a + self.b
    """)
    assert ship("result = v(2, 3).total()", space["Pair"]) == 5


def test_saving_changes_neither_the_class_nor_the_instance(script):
    space = script("class A:\n    x: int = 1\n    def f(self): pass\na = A()\na.y = 2")
    before = dict(vars(space["A"])), dict(vars(space["a"]))
    funcser.dumps(space["a"])
    assert (dict(vars(space["A"])), vars(space["a"])) == before


def test_an_instance_returns_as_the_callers_class_and_leaves_it_unchanged(other_python, script):
    model = script("class Model:\n    limit = 1\n    def f(self): return 1")["Model"]
    method = model.f
    back = other_python.run("v.limit = 2; v.f = None; v.extra = 3; result = v()", model)
    assert type(back) is model
    assert (model.limit, model.f, hasattr(model, "extra")) == (1, method, False)


CLIENT = """
import funcser, sys
RATE = {rate}
class Model:
    def rate(self):
        return RATE
sys.stdout.write(funcser.dumps(Model()).hex())
"""


def test_a_worker_keeps_apart_two_clients_classes_of_one_name(this_python, tmp_path):
    loaded = []
    for rate in (1, 2, 1):
        (tmp_path / "client.py").write_text(CLIENT.format(rate=rate))
        loaded.append(funcser.loads(bytes.fromhex(this_python.script(tmp_path / "client.py"))))
    assert [each.rate() for each in loaded] == [1, 2, 1]
    assert type(loaded[0]) is not type(loaded[1])
    assert type(loaded[0]) is type(loaded[2])


def test_a_redefinition_is_another_class(other_python):
    def define():
        return type("Model", (), {})

    payloads = [funcser.dumps(define()) for _ in range(2)]
    gc.collect()
    payloads.append(funcser.dumps(define()))
    probe = "import funcser; result = len({funcser.loads(each) for each in v})"
    assert other_python.run(probe, payloads) == 3


@pytest.mark.parametrize(
    ("change", "expected"),
    [
        ("pass", (1, 1, 9, True)),
        ("Model.limit = 2", (2, 1, 0, True)),
        ("RATES['x'] = 2", (1, 2, 0, True)),
        ("del Model.old", (1, 1, 0, False)),
    ],
)
def test_a_received_class_changes_only_when_its_sender_changed_it(
    other_python, script, change, expected
):
    space = script("""
        RATES = {"x": 1}
        class Model:
            limit, calls, old = 1, 0, None
            def rate(self):
                return RATES["x"]
    """)
    first = funcser.dumps(space["Model"])
    exec(change, space)
    second = funcser.dumps([lambda: 0, space["Model"]()])
    probe = """
import funcser
model = funcser.loads(v[0])
model.calls = 9
again = funcser.loads(v[1])[1]
assert type(again) is model
result = again.limit, again.rate(), again.calls, hasattr(again, "old")
"""
    assert other_python.run(probe, [first, second]) == expected


@pytest.mark.skipif(not hasattr(os, "fork"), reason="needs fork")
def test_a_class_inherited_by_fork_follows_its_sender(this_python, tmp_path):
    (tmp_path / "parent.py").write_text("""
import funcser, os
class Model:
    limit = 1
funcser.dumps(Model)
read, write = os.pipe()
if os.fork() == 0:
    print(funcser.loads(os.read(read, 1 << 16)) is Model, Model.limit)
else:
    Model.limit = 2
    os.write(write, funcser.dumps(Model))
    os.wait()
""")
    assert this_python.script(tmp_path / "parent.py").split() == ["True", "2"]


def test_threads_that_load_one_class_all_get_it_whole(this_python, script):
    space = script("""
        TABLE = {str(n): [n] for n in range(2000)}
        class Model:
            def __setstate__(self, state):
                self.size = len(TABLE)
        model = Model()
        model.size = 0
    """)
    probe = """
import concurrent.futures, funcser, sys
sys.setswitchinterval(1e-6)
with concurrent.futures.ThreadPoolExecutor(8) as pool:
    loaded = list(pool.map(funcser.loads, [v] * 32))
result = len({type(each) for each in loaded}), {each.size for each in loaded}
"""
    assert this_python.run(probe, funcser.dumps(space["model"])) == (1, {2000})


def test_threads_that_save_one_class_agree_on_its_id(script):
    model = script("class Model:\n    def f(self): return Model")["Model"]
    with concurrent.futures.ThreadPoolExecutor(8) as pool:
        assert len(set(pool.map(funcser.dumps, [model] * 32))) == 1


def test_a_load_that_failed_halfway_can_be_tried_again(this_python, script):
    space = script("class Conf: pass\nCONF = Conf()\nclass Job:\n  def run(self): return CONF")
    funcser.register("test-conf", space["CONF"])
    try:
        payload = funcser.dumps(space["Job"])
    finally:
        funcser.unregister("test-conf")
    probe = """
import funcser
try:
    funcser.loads(v)
except funcser.DeserializeError:
    funcser.register("test-conf", [7])
    result = list(funcser.loads(v)().run())
"""
    assert this_python.run(probe, payload) == [7]


def test_a_saved_class_can_be_collected(script):
    model = script("class Model:\n    def f(self): return Model")["Model"]
    funcser.dumps(model())
    watched = weakref.ref(model)
    del model
    gc.collect()
    assert watched() is None


@pytest.mark.skipif(sys.version_info < (3, 12), reason="needs the type statement")
def test_bracketed_generics_and_aliases(pythons, script):
    space = script("""
        type Pair[T: int] = tuple[T, T]
        type Json = list[Json] | int
        class Box[T, *Ts]:
            def get[U](self, item: U) -> Pair[T]:
                return T, U
    """)
    probe = """
Box, Json = v
T, U = Box().get(0)
result = T is Box.__type_params__[0], U.__name__, Json.__value__.__args__[0].__args__[0] is Json
result += Box.get.__annotations__["return"].__origin__.__name__, repr(Box[int, str])
"""
    expected = (True, "U", True, "Pair", "__main__.Box[int, str]")
    assert pythons[-1].run(probe, (space["Box"], space["Json"])) == expected
