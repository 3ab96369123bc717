"""What comes back behaves the same, or a warning or an error says why not."""

import array
import contextlib
import ctypes
import dataclasses
import datetime
import decimal
import fractions
import pickle
import random
import sqlite3
import subprocess
import sys
import warnings
import weakref

import pytest

import funcser

pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")
STRICT = funcser.Policy(strict=True)


class Share(fractions.Fraction):
    pass


def round_trip(value):
    return funcser.deserialize(funcser.serialize(value))


@pytest.mark.parametrize("save", [funcser.dumps, funcser.serialize])
def test_a_reference_that_will_be_dead_warns_once_for_each_place(save):
    kept, lost = Share(1), [Share(2), Share(3), Share(4)]
    value = {"many": [*map(weakref.ref, lost[:2])], "one": weakref.ref(lost[2])}
    value |= {"kept": kept, "fine": weakref.ref(kept)}
    with pytest.warns(funcser.FidelityWarning) as caught:
        save(value)
    assert [each.message.path for each in caught] == ["dict['many'][0]", "dict['one']"]
    assert {each.filename for each in caught} == {__file__}
    report = funcser.explain(value)
    assert [str(each) for each in report.warnings] == [str(each.message) for each in caught]
    assert report.ok and "Save that object too" in repr(report)
    assert pickle.loads(pickle.dumps(report.warnings[0])).remedy == report.warnings[0].remedy


def test_a_strict_policy_makes_the_warning_an_error_and_writes_nothing(tmp_path):
    target = Share(1)
    value = [weakref.ref(target)]
    with warnings.catch_warnings(), pytest.raises(funcser.SerializeError) as caught:
        warnings.simplefilter("ignore")
        funcser.save(value, tmp_path / "file", STRICT)
    assert isinstance(caught.value, funcser.FidelityWarning) and caught.value.path == "list[0]"
    assert not list(tmp_path.iterdir()) and not funcser.explain(value, STRICT).ok
    records = type("Record", (ctypes.Structure,), {"_fields_": [("x", ctypes.c_int)]}) * 2
    with pytest.raises(funcser.SerializeError, match=r"cannot save views\[0\]"):
        funcser.Checkpoint(views=[memoryview(records())]).save(tmp_path / "ckpt", STRICT)
    assert pickle.loads(pickle.dumps(STRICT)) == STRICT != funcser.Policy()


def test_an_error_leads_with_its_cause_and_remedy():
    with contextlib.closing(sqlite3.connect(":memory:")) as database:
        (error,) = funcser.explain([database]).problems
    assert str(error).split("\n  ") == ["cannot save list[0]", error.cause, error.remedy]


def test_a_weak_proxy_alone_is_a_copy_of_its_target():
    target = Share(1, 3)
    assert round_trip(weakref.proxy(target)).denominator == 3


@pytest.mark.parametrize(
    "view",
    [
        memoryview(array.array("i", [10, 20, 30]))[::2],
        memoryview(bytes(range(6))).cast("B", (2, 3)),
        memoryview(array.array("d")),
    ],
)
def test_a_typed_memoryview_keeps_its_items(view):
    loaded = round_trip(view)
    assert (loaded.tolist(), loaded.readonly) == (view.tolist(), view.readonly)


def test_a_memoryview_of_a_whole_array_still_shows_it():
    numbers, view = round_trip((numbers := array.array("i", [1]), memoryview(numbers)))
    numbers[0] = 5
    assert view[0] == 5


def test_a_memoryview_that_cannot_be_made_again_warns():
    with pytest.warns(funcser.FidelityWarning, match="comes back as bytes"):
        funcser.dumps(memoryview((ctypes.c_int16.__ctype_be__ * 2)(1, 2)))


@pytest.mark.skipif(sys.version_info < (3, 15), reason="needs frozendict")
def test_the_views_of_a_frozendict_come_back():
    table = eval("frozendict(a=1)")
    views = round_trip((table.keys(), table.values(), table.items()))
    assert list(map(list, views)) == [["a"], [1], [("a", 1)]]


def test_a_global_that_is_read_through_a_frame_goes_along(script, other_python):
    space = script("""
        import sys
        RATE = 3
        def by_frame(): return sys._getframe().f_globals["RATE"]
        def by_attribute(): return by_attribute.__globals__["RATE"]
    """)
    for name in ("by_frame", "by_attribute"):
        assert other_python.run("result = v()", space[name]) == 3


def test_long_doubles_in_the_other_byte_order():
    numpy = pytest.importorskip("numpy")
    values = numpy.arange(3).astype(numpy.dtype("g").newbyteorder())
    assert round_trip(values).astype(float).tolist() == [0, 1, 2]
    assert funcser.fingerprint(values) != funcser.fingerprint(values[::-1])


@pytest.mark.once
@pytest.mark.parametrize("dtype", ["datetime64[ns]", "string", "Int64", "category", "float"])
def test_a_derived_frame_stays_a_copy(dtype):
    pandas = pytest.importorskip("pandas", "3")
    first = pandas.DataFrame({"a": pandas.Series([1, 2]).astype(dtype)})
    raw, derived = round_trip((first, first.assign(weight=1)))
    derived.loc[0, "a"] = derived.loc[1, "a"]
    assert raw.equals(first)


@pytest.mark.once
@pytest.mark.parametrize("operation", [round_trip, funcser.deepcopy])
def test_nodes_stay_the_nodes_of_their_graph(operation):
    torch = pytest.importorskip("torch")
    from torch.fx.experimental.proxy_tensor import make_fx

    module = make_fx(lambda a: a.sin() + 1)(x := torch.ones(2))
    costs = module.costs = dict.fromkeys(module.graph.nodes, 1)
    new_costs, new_module = operation((costs, module))
    assert list(new_costs) == list(new_module.graph.nodes) == list(new_module.costs)
    assert torch.equal(new_module(x), module(x))


def test_a_copy_keeps_what_a_round_trip_keeps():
    class Holiday(datetime.date):
        pass

    class Dice(random.Random):
        def __init__(self, sides=6):
            super().__init__(0)
            self.sides = sides

    class Options(dict):
        __getattr__ = dict.__getitem__

    class Symbol(str):
        known = {}

        def __new__(cls, text):
            return cls.known.setdefault(text, super().__new__(cls, text))

    @contextlib.contextmanager
    def timed():
        yield

    holiday = Holiday(2020, 1, 1)
    holiday.title = "New Year"
    copies = funcser.deepcopy([holiday, Dice(20), Options(a=1), timed()(lambda: 2), Symbol("x")])
    assert (copies[0].title, copies[1].sides, copies[2].a, copies[3]()) == ("New Year", 20, 1, 2)
    assert copies[4] is Symbol("x")


class Settings:
    rate = 0.1


class Marker:
    def __repr__(self):
        return "MARKER"


DEFAULTS, MARKER = Settings(), Marker()


def test_a_copy_separates_settings_and_shares_markers():
    settings, marker = funcser.deepcopy([DEFAULTS, MARKER])
    assert settings is not DEFAULTS and marker is MARKER


@dataclasses.dataclass(frozen=True)
class Size:
    sides: object


@pytest.mark.parametrize(
    ("default", "is_shared"),
    [
        *((each, True) for each in ((224, 224), float, len, Size((1, 2)), decimal.Decimal(1))),
        *((each, False) for each in ((1, []), Size([1]), [].append, Settings())),
    ],
)
def test_a_function_is_shared_unless_a_default_can_change(default, is_shared):
    def resize(image, size=default):
        return image

    assert (funcser.deepcopy([resize])[0] is resize) == is_shared


def test_the_command_escapes_control_characters_in_errors(tmp_path):
    name = b"report\x1b[31m\x1b]0;new title\x07"
    (tmp_path / "old.pkl").write_bytes(
        b"\x80\x04\x8c\x02os\x8c" + bytes([len(name)]) + name + b"\x93."
    )
    command = [sys.executable, "-m", "funcser", "convert", tmp_path / "old.pkl"]
    done = subprocess.run(command, capture_output=True)
    assert done.returncode == 1 and b"\\x1b" in done.stderr and b"\x1b" not in done.stderr
