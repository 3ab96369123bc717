"""A save that repeats gives the last one's stream, until anything that it read has changed."""

import copyreg
import gc
import os
import sys
import weakref

import pytest

import funcser
from funcser._pickler import saving
from funcser._policy.policy import DEFAULT

PROGRAM = """
import abc, collections, dataclasses, enum, functools, json, typing
from fractions import Fraction
RATE, TABLE, Later = 2.5, {"a": [1, 2], "b": [3]}, None
def scale(x, by=2, *, add=0):
    return json.dumps(x * by * RATE + add + len(TABLE) + missing)
def hinted(x: "Later"): pass
def pair():
    left = right = None
    def get(): return left, right
    return get
get = pair()
class Base(abc.ABC):
    limit = 3
    def rate(self): return RATE
class Other: pass
class Point(Base):
    def __init__(self): self.x, self.tags = 1, {"p"}
class Slim:
    __slots__ = ("a", "b")
class Color(enum.IntEnum):
    RED = 1
@dataclasses.dataclass
class Row:
    cells: list = dataclasses.field(default_factory=list)
class Hooked:
    def __getstate__(self): return {"outside": [OUTSIDE["n"]], "same": OUTSIDE["list"]}
OUTSIDE = {"n": 1, "list": []}
point, slim, row, error = Point(), Slim(), Row(), ValueError("bad")
slim.a, error.__cause__ = 1, KeyError()
ordered, bound = collections.OrderedDict(a=1, b=2), functools.partial(scale, by=3)
value = [scale, hinted, get, point, slim, Color.RED, row, error, ordered, bound, Fraction, Hooked()]
value += [recent := collections.deque([1], 5), undecoded := UnicodeDecodeError("a", b"b", 0, 1, "")]
"""
CHANGES = [
    "RATE = 3.5",
    "del RATE",
    "missing = 1",
    "Later = int",
    "TABLE['a'].append(4)",
    "TABLE['b'].insert(0, TABLE['a'].pop())",
    "TABLE['c'] = TABLE.pop('b')",
    "TABLE['b'] = TABLE['a']",
    "import pickle as json",
    "scale.__defaults__ = (3,)",
    "scale.__kwdefaults__['add'] = 1",
    "scale.__doc__ = 'Scales.'",
    "scale.__name__ = 'other'",
    "scale.note = 1",
    "scale.__code__ = (lambda x, by, *, add: 0).__code__",
    "scale.__annotations__['x'] = int",
    "get.__closure__[0].cell_contents = 1",
    "del get.__closure__[1].cell_contents",
    "Base.limit = 4",
    "Base.extra = 4",
    "del Base.limit",
    "Base.__name__ = 'Renamed'",
    "Base.rate.__defaults__ = (1,)",
    "Base.register(Other)",
    "Point.__bases__ = (Base, Other)",
    "point.x = 2",
    "point.y = point.__dict__.pop('tags')",
    "point.tags.add('q')",
    "point.__dict__ = {'z': 1}",
    "point.__class__ = Base",
    "slim.b = slim.a; del slim.a",
    "Color.RED.note = 1",
    "row.cells.append(1)",
    "Row.__dataclass_fields__['cells'].default_factory = dict",
    "error.args = ('worse',)",
    "error.__context__, error.__cause__ = error.__cause__, None",
    "error.__suppress_context__ = False",
    "undecoded.end = 2",
    "recent.__init__([1], 6)",
    "ordered.move_to_end('a')",
    "bound.keywords['by'] = 4",
    "OUTSIDE['n'] = 2",
    "OUTSIDE['list'].append(1)",
    "value.append(1)",
    "value.reverse()",
]


@pytest.fixture(autouse=True)
def no_collections():
    gc.disable()
    yield
    gc.enable()


def written(value):
    return saving.written_for(value, None, True, None, None)


def warmed(value):
    """The stream, once it is being reused."""
    gc.collect(0)
    streams = [written(value) for _ in range(10)]
    assert streams[-1] is streams[-2]
    return streams[-1].joined()


def assert_is_seen(value, before):
    after = funcser.dumps(value)
    assert after != before
    assert after == saving._write_anew(value, DEFAULT, 5, None).joined()


@pytest.mark.parametrize("change", CHANGES)
def test_a_change_is_seen(script, change):
    space = script(PROGRAM)
    before = warmed(space["value"])
    exec(change, space)
    assert_is_seen(space["value"], before)


@pytest.mark.skipif(sys.version_info < (3, 14), reason="needs annotations evaluated on demand")
@pytest.mark.parametrize("change", ["Unit = str", "Units.base = str", "BOUNDS.append(2)"])
@pytest.mark.parametrize(
    "form",
    [
        "def value(a: {}, b: {}, c: {}): 0",
        "class value: a:{};b:{};c:{}",
        "class value(__import__('typing').TypedDict): a:{};b:{};c:{}",
    ],
)
def test_a_change_in_what_unread_annotations_name_is_seen(script, form, change):
    names = "Unit, BOUNDS = int, [1]\nclass Units: base = int\n"
    space = script(names + form.format("Unit", "Units.base", "BOUNDS"))
    both = space["value"], space["Units"]
    warmed(both)
    exec(change, space)
    loaded, _ = funcser.loads(funcser.dumps(both), policy=funcser.Policy(isolate=True))
    assert loaded.__annotations__ == space["value"].__annotations__


def test_a_global_that_nothing_reads_may_change(script):
    space = script(PROGRAM + "step = 0")
    warmed(space["value"])
    first, space["step"] = written(space["value"]), 1
    assert written(space["value"]) is first


def test_a_change_that_another_save_saw_is_counted_though_it_was_undone(script):
    space = script(PROGRAM)
    base = space["Base"]
    before, base.limit = warmed(space["point"]), 4
    funcser.dumps(base)
    base.limit = 3
    assert_is_seen(space["point"], before)


def test_registrations_are_seen(script, monkeypatch):
    space = script(PROGRAM)
    before = warmed(space["value"])
    monkeypatch.setitem(copyreg.dispatch_table, space["Slim"], lambda slim: (int, ()))
    assert_is_seen(space["value"], before)
    monkeypatch.undo()
    before = warmed(space["value"])
    funcser.register("the point", space["point"])
    try:
        assert_is_seen(space["value"], before)
    finally:
        funcser.unregister("the point")


@pytest.mark.parametrize("loss", ["file", "path", "name"])
def test_what_can_no_longer_be_imported_goes_by_value(tmp_path, monkeypatch, loss):
    (tmp_path / "soon_lost.py").write_text("def double(x):\n    return 2 * x\n")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "soon_lost", None)
    del sys.modules["soon_lost"]
    module = __import__("soon_lost")
    value = [module.double]
    before = warmed(value)
    if loss == "file":
        os.remove(module.__file__)
    elif loss == "path":
        sys.path.remove(str(tmp_path))
    else:
        del module.double
    assert_is_seen(value, before)


def test_a_hook_runs_once_in_each_save():
    calls = []

    class Counted:
        def __getstate__(self):
            os.environ["FUNCSER_TEST_CALLS"] += "."
            return {"many": len(os.environ["FUNCSER_TEST_CALLS"]) > 12}

    value, os.environ["FUNCSER_TEST_CALLS"] = Counted(), ""
    try:
        calls += [funcser.loads(funcser.dumps(value)).many for _ in range(15)]
        assert os.environ["FUNCSER_TEST_CALLS"] == "." * 15
    finally:
        del os.environ["FUNCSER_TEST_CALLS"]
    assert calls == [False] * 12 + [True] * 3


def test_a_hook_that_changes_what_was_already_written_is_seen(script):
    space = script("""
        import os
        class Late:
            def __getstate__(self):
                self.earlier[0] = os.environ.get("FUNCSER_TEST_WORD")
        late = Late()
        late.earlier = [None]
        value = [late.earlier, late]
    """)
    warmed(space["value"])
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("FUNCSER_TEST_WORD", "new")
        funcser.dumps(space["value"])
        assert funcser.loads(funcser.dumps(space["value"]))[0] == ["new"]


def test_what_changes_out_of_sight_is_saved_anew():
    items, raw = iter([1, 2, 3]), bytearray(b"a")
    value = lambda: (list(items), raw)  # noqa: E731
    for _ in range(10):
        funcser.dumps(value)
    next(items)
    raw[0] = ord("b")
    assert funcser.loads(funcser.dumps(value))() == ([2, 3], b"b")


def test_each_save_gives_its_warning(script):
    space = script("TABLE = {1 << 44: 0}\ndef find(x): return TABLE[id(x)]")
    for _ in range(10):
        with pytest.raises(funcser.FidelityWarning):
            funcser.dumps(space["find"], policy=STRICT)


STRICT = funcser.Policy(strict=True)


def test_a_collection_frees_what_was_saved(script):
    space = script(PROGRAM)
    warmed(space["value"])
    watch = weakref.ref(space.pop("point"))
    del space["value"]
    gc.collect()
    assert watch() is None


def test_an_instance_that_is_watched_ends_when_it_is_dropped(script):
    point = script(PROGRAM)["Point"]()
    living = weakref.WeakSet([point])
    for _ in range(10):
        funcser.dumps(point)
    del point
    assert not living


def test_sealed_payloads_follow_changes_too(script):
    space = script("RATE = 1\ndef rate(): return RATE")
    for space["RATE"] in [1] * 10 + [2]:
        assert funcser.deserialize(funcser.serialize(space["rate"]))() == space["RATE"]
