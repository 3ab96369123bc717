"""The guarantees in docs/trust.md. A stream that got past one would only leave a marker."""

import collections
import copyreg
import operator
import pickle
import types

import loading_subjects as subjects
import pytest
from loading_subjects import Call, Color, Marking, Plain, mark

import funcser
from funcser import Policy, _wire
from funcser._loading.gates import gate_for

pytestmark = pytest.mark.usefixtures("either_unpickler")
POLICY = Policy(allow_code=False, allow=[Plain, Color, subjects.Failure])
SETTINGS, ROWS, INSTANCE = {"safe": True}, [1], Plain()
REGISTERED = {"settings": SETTINGS, "rows": ROWS, "instance": INSTANCE, "mark": mark}


@pytest.fixture(autouse=True)
def nothing_runs_or_changes():
    def picture():
        return repr([SETTINGS, ROWS, *map(vars, (INSTANCE, Plain, mark, Color.RED))])

    for name, value in REGISTERED.items():
        funcser.register(f"guard {name}", value)
    subjects.ran.clear()
    pickle.dumps(Plain())  # This leaves __slotnames__ on the class.
    before = picture()
    yield
    for name in REGISTERED:
        funcser.unregister(f"guard {name}")
    assert (subjects.ran, picture()) == ([], before)


def step(name, *arguments):
    return Call(getattr(_wire, name), arguments)


def named(name):
    return step("registered", f"guard {name}")


def then(target, *changes):
    """`target`, given state, items or pairs as a reduce value gives them."""
    return Call(_wire.last, (target,), *changes)


def refused(value, policy=POLICY):
    data = value if isinstance(value, bytes) else pickle.dumps(value, 4)
    with pytest.raises(funcser.DeserializeError, match="not allowed"):
        funcser.loads(data, policy=policy)


CALLS = {
    "a function": Call(mark, ()),
    "a class": Call(Marking, ()),
    "lookup": Call(step("lookup", "loading_subjects", "mark"), ()),
    "module": Call(Call(getattr, (step("module", "loading_subjects"), "mark")), ()),
    "a dotted name": Call(step("lookup", "loading_subjects", "Plain.build"), ()),
    "a function's globals": step("lookup", "loading_subjects", "Plain.act.__globals__"),
    "a value type's attribute": step("lookup", "builtins", "object.__subclasses__"),
    "a name behind a wire function": step("lookup", "funcser._wire", "last.__globals__"),
    "a name in the wire module": step("lookup", "funcser._wire", "import_module"),
    "the home of a wire function": step("lookup", "funcser._rebuild.names", "lookup"),
    "a class method": Call(Call(getattr, (Plain, "build")), ()),
    "an instance's method": Call(Call(getattr, (Plain(), "act")), ()),
    "a registered object's method": Call(Call(getattr, (named("instance"), "act")), ()),
    "a registered function": Call(named("mark"), ()),
    "a hidden type": step("hidden_type", "function"),
    "a new class": Call(type, ("New", (), {})),
    "the class of a registered object": Call(type, (named("instance"),)),
    "layout": Call(step("layout", named("mark"), ()), ()),
    "exception": step("exception", named("mark"), ()),
    "last": Call(step("last", named("mark")), ()),
    "getattr kept as a value": collections.defaultdict(getattr),
    "a wire function kept as a value": [_wire.set_attributes],
    "getitem": Call(operator.getitem, (named("settings"), "safe")),
    "an attribute as __setstate__": then(
        Call(Plain, (), {"__setstate__": named("mark")}), {"x": 1}
    ),
    "an attribute as extend": pickle.dumps(
        then(Call(Plain, (), {"extend": named("mark")}), None, iter([1])), 4
    ),
    "an attribute as clear": step(
        "insert", Call(Plain, (), {"clear": named("mark")}), [], None, True
    ),
}


@pytest.mark.parametrize("way", CALLS)
def test_nothing_else_is_reached_or_called(way):
    refused(CALLS[way])


@pytest.mark.parametrize(
    "data",
    [
        b"(iloading_subjects\nMarking\n.",
        b"(cloading_subjects\nMarking\no.",
        b"(cfuncser._wire\nregistered\n(Vguard mark\ntRo.",
    ],
)
def test_the_oldest_opcodes_are_checked_too(data):
    refused(data)


def test_listing_a_module_does_not_allow_what_it_imports():
    for name in ("getcwd", "enum.Enum", "dataclasses", "ran", "mark.__globals__", "__builtins__"):
        refused(step("lookup", "loading_subjects", name), POLICY.replace(allow=[subjects]))


CHANGES = {
    "state": lambda target: then(target, {"limit": 2}),
    "slot state": lambda target: then(target, (None, {"limit": 2})),
    "items": lambda target: then(target, None, iter([2])),
    "pairs": lambda target: then(target, None, None, iter([("safe", False)])),
    "set_attributes": lambda target: step("set_attributes", target, {"limit": 2}),
    "drop_attributes": lambda target: step("drop_attributes", target, ("limit",)),
    "insert": lambda target: step("insert", target, ["safe"], [False], True),
    "fill_items": lambda target: step("fill_items", target, ({"safe": False}, {})),
    "fill_weak": lambda target: step("fill_weak", target, (dict, [("safe", False)], {})),
}


@pytest.mark.parametrize("way", CHANGES)
def test_nothing_that_was_there_before_is_changed(way):
    for target in (Plain, Color.RED, *map(named, REGISTERED)):
        refused(CHANGES[way](target))


def test_what_a_registered_object_holds_cannot_be_taken_out_and_changed():
    inner = {}
    funcser.register("guard nested", [inner])
    try:
        fetch = b"cbuiltins\ntuple\n(cfuncser._wire\nregistered\n(Vguard nested\ntRtR"
        refused(b"cfuncser._wire\nlast\n" + fetch + b"RVsafe\nNs.")
    finally:
        funcser.unregister("guard nested")
    assert inner == {}


def test_a_new_object_cannot_borrow_a_registered_dict_or_another_class():
    for state in ({"__dict__": named("settings"), "safe": False}, {"__class__": Plain}):
        refused(Call(Plain, (), (None, state)))
        refused(Call(ValueError, (), state))
        refused(step("set_attributes", Plain(), state))


def test_an_extension_code_is_checked_even_when_pickle_has_cached_it():
    copyreg.add_extension("loading_subjects", "mark", 240)
    try:
        assert pickle.loads(pickle.dumps(mark)) is mark
        for policy in (POLICY, Policy(allow=[])):
            refused(pickle.dumps(Call(mark, ())), policy)
    finally:
        copyreg.remove_extension("loading_subjects", "mark", 240)


def test_a_portable_wrapper_is_no_way_round_an_allow_list():
    payload = funcser.dumps(funcser.portable(mark))
    with pytest.raises(funcser.DeserializeError, match="portable"):
        funcser.loads(payload, policy=funcser.Policy(allow=[]))


def test_wire_functions_are_refused_unless_they_have_a_rule(monkeypatch):
    monkeypatch.setitem(_wire.HOMES, "added_later", "steps")
    monkeypatch.setattr(_wire, "added_later", mark, raising=False)
    code = {"functions", "modules", "classes", "delegates", "enums", "hints", "renames"}
    for name, family in _wire.HOMES.items():
        if family in code or name == "added_later":
            assert gate_for(_wire.MODULE, name) is None
            refused(f"cfuncser._wire\n{name}\n)R.".encode())
    refused(b"cfuncser._wire\nfunction\n.", POLICY.replace(allow=["funcser"]))


def test_no_code_is_unmarshalled_or_compiled(monkeypatch):
    from funcser._code import received

    data = [funcser.dumps(each) for each in (lambda: "unseen", (lambda: "too").__code__)]
    monkeypatch.setattr(received, "_make_code", mark)
    for each in data:
        refused(each)


def test_numpy_makes_no_pointers_of_bytes_and_changes_no_shared_array():
    np = pytest.importorskip("numpy")
    empty = np.zeros(1).__reduce__()[:2]
    shared = funcser.register("guard array", np.array([None]))
    try:
        refused(Call(np.ndarray, ((1,), "O", bytes(8))))
        refused(Call(np.dtype, ("O8", False, True), (3, "|", None, None, None, -1, -1, 0)))
        refused(Call(*empty, (1, (2,), np.dtype("O"), False, [None])))
        refused(then(np.zeros(1), np.ones(2).__reduce__()[2]))
        refused(step("set_attributes", np.zeros(2), {"shape": (1, 2)}))
        view = step("object_view", named("array"), (), (1,), (1,), 0, True, None)
        for target in (named("array"), view):
            refused(step("fill_array", target, ([1], True, None)))
    finally:
        funcser.unregister("guard array")
    assert shared.tolist() == [None]


def test_the_manifest_grants_nothing():
    with pytest.raises(funcser.DeserializeError, match="not allowed"):
        funcser.deserialize(funcser.serialize(Call(Marking, ())), POLICY)


def test_a_key_is_checked_before_anything_runs():
    value = Call(Marking, (types.SimpleNamespace(text="original"),))
    signed = funcser.serialize(value, key=b"right")
    forgeries = [funcser.serialize(value), funcser.serialize(value, key=b"wrong")]
    for data in (*forgeries, signed.replace(b"original", b"modified"), funcser.dumps(value)):
        with pytest.raises(funcser.DeserializeError):
            funcser.deserialize(data, key=b"right")
    assert funcser.deserialize(funcser.serialize("text", key=b"right"), key=b"right") == "text"


def test_damage_is_found_before_anything_runs():
    data = funcser.serialize([Call(Marking, ()), "original"])
    with pytest.raises(funcser.CorruptError):
        funcser.deserialize(data.replace(b"original", b"modified"))


def test_inspect_runs_nothing():
    assert funcser.inspect(funcser.serialize(Call(Marking, ()))) is not None
    assert not subjects.ran
