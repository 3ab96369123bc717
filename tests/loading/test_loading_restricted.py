"""What `allow_code=False` and `allow` let through."""

import array
import collections
import datetime
import decimal
import fractions
import ipaddress
import math
import os
import pathlib
import pickle
import re
import sys
import threading
import types
import uuid

import loading_subjects as subjects
import pytest

import funcser
from funcser import Policy

pytestmark = pytest.mark.usefixtures("either_unpickler")
NO_CODE = Policy(allow_code=False)
DATA = [
    *(None, True, 2**80, 1.5, 2j, "é", b"\xff", b"", bytearray(b"a"), ..., type(None), int),
    *({1}, frozenset({2}), range(1, 9, 2), slice(1, 2), array.array("d", [1.0])),
    *(decimal.Decimal("1.10"), fractions.Fraction(1, 3), uuid.UUID(int=5), uuid.uuid1(1, 1)),
    datetime.datetime(2020, 1, 2, tzinfo=datetime.timezone.utc),
    *(datetime.date(2020, 1, 2), datetime.time(3), datetime.timedelta(4)),
    *(collections.OrderedDict(a=1), collections.deque([1], 3), collections.Counter("aab")),
    *(collections.defaultdict(list, a=[1]), types.SimpleNamespace(a=1), re.compile("a+")),
    *(pathlib.Path("a/b"), pathlib.PureWindowsPath("c:/d"), ipaddress.ip_network("192.0.2.0/24")),
]


def allowing(*entries):
    return Policy(allow_code=False, allow=entries)


@pytest.mark.parametrize("protocol", [2, 3, 4, 5])
@pytest.mark.parametrize("dumps", [pickle.dumps, funcser.dumps])
def test_plain_data_loads(dumps, protocol):
    assert repr(funcser.loads(dumps(DATA, protocol), policy=NO_CODE)) == repr(DATA)


def test_plain_data_from_another_python_loads(other_python):
    data = other_python.run("import pickle; result = pickle.dumps(v)", DATA)
    assert funcser.loads(data, policy=NO_CODE) == DATA


def arrays():
    np = pytest.importorskip("numpy")
    base = np.arange(12.0).reshape(3, 4)
    record = np.array([(1, "a")], [("n", ">i2"), ("o", "O")])
    return [
        *(base, base[:, ::2], base.T, np.float32(2), np.str_("a"), np.dtype("M8[s]"), np.int8),
        *(np.array([{"a": 1}, None]), record, np.zeros(2, "u1, (2,)f4").view(np.recarray)),
        *(np.array(["ab"]), np.array([1], "m8[ms]"), np.ma.array([1, 2], mask=[0, 1])),
        *(np.zeros((0, 2)), np.zeros(1, np.dtype("u1, f8", align=True))[0], record[0]),
    ]


@pytest.mark.parametrize("protocol", [2, 4, 5])
@pytest.mark.parametrize("dumps", [pickle.dumps, funcser.dumps])
def test_arrays_load(dumps, protocol):
    value = arrays()
    assert repr(funcser.loads(dumps(value, protocol), policy=NO_CODE)) == repr(value)


def test_sealed_arrays_load(tmp_path):
    value = arrays()
    funcser.save(value, tmp_path / "file")
    for mmap in (False, True):
        assert repr(funcser.restore(tmp_path / "file", NO_CODE, mmap=mmap)) == repr(value)


def test_a_checkpoint_of_arrays_restores(tmp_path):
    np = pytest.importorskip("numpy")
    path, live = funcser.Checkpoint(field=np.arange(3)).save(tmp_path / "run"), np.zeros(3, int)
    funcser.Checkpoint(field=live).restore(path, policy=NO_CODE)
    assert live.tolist() == [0, 1, 2]


@pytest.mark.once
def test_tensors_load(api):
    torch = pytest.importorskip("torch")
    layer = torch.nn.Linear(2, 2)
    value = [layer.state_dict(), layer.weight, torch.float16, torch.Size([1]), torch.device("cpu")]
    assert repr(api[1](api[0](value), policy=NO_CODE)) == repr(value)


def test_registered_names_load(api):
    function, cls = lambda: 1, type("Local", (), {})
    funcser.register("loading function", function)
    funcser.register("loading class", cls)
    try:
        loaded, instance = api[1](api[0]([function, cls()]), policy=NO_CODE)
    finally:
        funcser.unregister("loading function")
        funcser.unregister("loading class")
    assert loaded is function and type(instance) is cls


@pytest.mark.parametrize(
    "entry",
    [
        subjects.Point,
        subjects,
        "loading_subjects",
        "loading_subjects:Point",
        "loading_subjects.Point",
    ],
)
def test_each_way_to_allow_a_class(api, entry):
    data = api[0](subjects.Point(1))
    assert api[1](data, policy=allowing(entry)) == subjects.Point(1)
    for other in (subjects.Frozen, "loading", "loading_subjects:Poin", "loading_subjects.Pair"):
        with pytest.raises(funcser.DeserializeError, match="loading_subjects:Point"):
            api[1](data, policy=allowing(other))


@pytest.mark.parametrize("entry", [os.getcwd, "os", "os:getcwd", "os.getcwd"])
def test_a_function_is_allowed_under_its_public_name(entry):
    assert funcser.loads(pickle.dumps(os.getcwd), policy=allowing(entry)) is os.getcwd


@pytest.mark.parametrize("protocol", [2, 5])
def test_instances_of_allowed_classes_load(protocol):
    slotted, error = subjects.Slotted(), subjects.Failure(3, detail="d")
    slotted.x, error.__cause__ = 4, KeyError("k")
    value = [subjects.Point(1, [2]), subjects.Frozen(3), subjects.Color.RED, subjects.Mode(3)]
    value += [subjects.Pair(1, 2), subjects.Doubling([1]), slotted, error]
    policy = allowing(*map(type, value))
    *same, slotted, error = funcser.loads(funcser.dumps(value, protocol), policy=policy)
    assert same == value[:-2]
    assert (slotted.x, error.detail, repr(error.__cause__)) == (4, "d", "KeyError('k')")


@pytest.mark.parametrize("protocol", [2, 5])
def test_cyclic_and_deep_instances_load(protocol):
    a, b, chain = subjects.Node("a"), subjects.Node("b"), None
    a.links.add(b)
    b.links.add(a)
    for number in range(3000):
        chain = subjects.Point(number, chain)
    data = funcser.dumps([a, chain, {1}], protocol)
    a, chain, _ = funcser.loads(data, policy=allowing(subjects.Node, subjects.Point))
    assert a in next(iter(a.links)).links
    assert (chain.x, chain.y.y.x) == (2999, 2997)


def test_a_lock_loads_only_if_listed():
    data = funcser.dumps(threading.Lock())
    assert not funcser.loads(data, policy=allowing(threading.Lock)).locked()
    with pytest.raises(funcser.DeserializeError, match="threading:Lock"):
        funcser.loads(data, policy=NO_CODE)


def test_a_refusal_lists_all_that_was_not_allowed(api):
    class Local: ...

    data = api[0]([subjects.Plain(), lambda: 1, Local, subjects.Color.RED, math, subjects.Point(1)])
    with pytest.raises(funcser.DeserializeError) as caught:
        api[1](data, policy=allowing(subjects.Point))
    text = str(caught.value)
    for part in (
        ":Plain",
        ":Color",
        "<lambda>, saved by value",
        ".Local, saved by value",
        "module math",
    ):
        assert part in text
    assert "Point" not in text and "_wire" not in text


def test_allow_beside_code_restricts_names_only(api, site):
    value = site.run("""
        import dataclasses, enum, math
        @dataclasses.dataclass
        class Circle:
            radius: float
            @property
            def area(self): return math.floor(math.pi * self.radius**2)
        class Unit(enum.Enum):
            METRE = 1
        value = Circle(2), Unit.METRE
    """)
    data = api[0](value)
    assert api[1](data, policy=Policy(allow=["math"]))[0].area == 12
    with pytest.raises(funcser.DeserializeError, match="module math, needed by function .*area"):
        api[1](data, policy=Policy(allow=[]))


def test_a_name_is_judged_after_its_rename():
    for target in ("loading_subjects:Plain", subjects.Plain):
        policy = Policy(rename={"old:Name": target}, allow_code=False, allow=["old"])
        with pytest.raises(funcser.DeserializeError, match="not allowed"):
            funcser.loads(b"cold\nName\n.", policy=policy)
        policy = policy.replace(allow=[subjects.Plain])
        assert funcser.loads(b"cold\nName\n.", policy=policy) is subjects.Plain


@pytest.mark.parametrize("allow_code", [False, True])
def test_a_module_that_is_not_listed_is_never_imported(site, allow_code):
    site.write(listed="", unlisted="")
    (site.folder / "listed" / "__main__.py").write_text("")
    steps = [("lookup", ("unlisted", "b")), ("module", ("unlisted",))]
    data = pickle.dumps([subjects.Call(getattr(funcser._wire, s), a) for s, a in steps])
    for stream in (b"cunlisted\na\n.", b"clisted.__main__\na\n.", data):
        with pytest.raises(funcser.DeserializeError, match="not allowed"):
            funcser.loads(stream, policy=Policy(allow_code=allow_code, allow=["listed"]))
    assert not {"unlisted", "listed.__main__"} & set(sys.modules)
