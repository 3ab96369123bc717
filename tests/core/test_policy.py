import fractions
import itertools
import json
import marshal
import math
import socket
import types

import pytest

import funcser
from funcser import Policy, SerializeError
from funcser._code.received import Fields, origin_of


def round_trip(value, **options):
    return funcser.deserialize(funcser.serialize(value, Policy(**options)))


def parts_of(function):
    fields = Fields.decode(origin_of(function.__code__).record)
    return fields.bytecode is not None, fields.source is not None


@pytest.fixture
def register():
    names = []

    def call(name, obj, **options):
        names.append(name)
        return funcser.register(name, obj, **options)

    yield call
    for name in set(names):
        funcser.unregister(name)


@pytest.mark.parametrize(
    ("order", "parts"),
    [
        (("source",), (False, True)),
        (("bytecode",), (True, False)),
        (("source", "bytecode"), (False, True)),
        (("bytecode", "source"), (True, True)),
    ],
)
def test_a_strategy_ships_only_its_own_form(script, order, parts):
    space = script("import math\nclass A(dict):\n    def f(self):\n        return math.pi")
    loaded = round_trip(space["A"].f, order=order)
    assert (parts_of(loaded), loaded(None)) == (parts, math.pi)
    assert round_trip(space["A"](), order=order).f() == math.pi


@pytest.mark.parametrize("order", list(itertools.permutations(Policy().order)))
def test_any_order_works(order):
    third = fractions.Fraction(1, 3)
    assert round_trip(lambda: json.dumps(str(third * 2)), order=order)() == '"2/3"'


@pytest.mark.parametrize("name", ["import", "registry"])
def test_a_strategy_alone_refuses_with_its_reason(name):
    with pytest.raises(SerializeError) as caught:
        funcser.serialize({"f": lambda: 0}, Policy(order=[name]))
    assert list(caught.value.reasons) == [name]
    assert caught.value.path.endswith("['f']")


def test_the_order_decides_for_an_importable_function(package):
    module = package("tools", {"tools.py": "def f():\n    return 1"})
    assert round_trip([module.f])[0] is module.f
    assert round_trip([module.f], order=("source", "import"))[0] is not module.f


def test_foreign_bytecode_is_never_unmarshalled(foreign_python):
    probe = """
import funcser, sys
unmarshalled = []
sys.addaudithook(lambda event, args: event == "marshal.loads" and unmarshalled.append(args[0]))
try:
    funcser.loads(v[0])
except funcser.DeserializeError as error:
    result = str(error), funcser.loads(v[1])(), any(v[2] in data for data in unmarshalled)
"""

    def lonely():
        return 5

    payloads = [funcser.dumps(lonely, policy=Policy(order=["bytecode"])), funcser.dumps(lonely)]
    payloads.append(marshal.dumps(lonely.__code__.co_code, 2))
    message, value, saw_it = foreign_python.run(probe, payloads)
    assert (value, saw_it) == (5, False)
    assert all(word in message for word in ("lonely", "no source", str(foreign_python)))


def test_portable_refuses_code_without_source():
    with pytest.raises(SerializeError, match="portable=True"):
        funcser.serialize(lambda: 0, Policy(order=["bytecode"], portable=True))
    assert round_trip(lambda: 3, portable=True)() == 3


def test_rules_match_objects_types_and_modules_and_the_first_wins(package, other_python):
    files = {
        "lab/__init__.py": "",
        "lab/m.py": "class A:\n def g(self): return 2\ndef f(): return 1",
    }
    module = package("lab.m", files)
    for target in (module.f, types.FunctionType, "lab.*", "lab", module):
        assert parts_of(round_trip(module.f, rules=[(target, "source")])) == (False, True)
    assert round_trip(module.f, rules=[(module.f, "import"), ("lab", "source")]) is module.f
    policy = Policy(rules=[(module.A, ["source"])])
    assert other_python.run("result = v.g()", module.A(), policy) == 2


@pytest.mark.parametrize("make", [lambda: lambda: 0, dict, lambda: (iter([]),), socket.socket])
def test_a_pinned_object_goes_by_name_whatever_the_order(register, make):
    original, replacement = register("thing", make()), object()
    payload = funcser.dumps([lambda: original], policy=Policy(order=["source"]))
    register("renamed", replacement, aliases=["thing"])
    assert funcser.loads(payload)[0]() is replacement
    getattr(original, "close", int)()


def test_an_unpinned_name_serves_only_where_the_others_refuse(register):
    with socket.socket() as connection:
        free = register("free", lambda: 1, pin=False)
        tied = register("tied", lambda: connection, pin=False)
        loaded = round_trip([free, tied])
    assert loaded[0] is not free
    assert loaded[0]() == 1
    assert loaded[1] is tied


def test_register_is_a_decorator_too(other_python):
    @funcser.register("double")
    def double(x):
        return 2 * x

    payload = funcser.dumps(double)
    funcser.unregister("double")
    with pytest.raises(funcser.DeserializeError, match="double"):
        funcser.loads(payload)
    probe = "import funcser; funcser.register('double', abs); result = funcser.loads(v)(-4)"
    assert other_python.run(probe, payload) == 4


def require_delegate(name):
    library = pytest.importorskip(name)
    try:
        library.dumps(lambda: 0)
    except AttributeError as error:
        pytest.skip(f"{name} itself cannot save a function on this Python: {error}")


@pytest.mark.parametrize("name", ["cloudpickle", "dill"])
def test_a_delegate_saves_for_this_python_alone(name, foreign_python):
    require_delegate(name)
    payload = funcser.dumps(lambda: 6, policy=Policy(order=[name]))
    assert funcser.loads(payload)() == 6
    with pytest.raises(AssertionError, match=f"DeserializeError.*{name} saved it"):
        foreign_python.load("result = 0", payload)
    with pytest.raises(SerializeError, match="portable"):
        funcser.dumps(lambda: 6, policy=Policy(order=[name], portable=True))


def test_a_delegate_behind_takes_only_what_we_cannot_save(tmp_path):
    require_delegate("dill")
    with open(tmp_path / "data", "wb") as file:
        value = [lambda: 1, lambda: file.name]
        easy, hard = round_trip(value, order=("import", "bytecode", "source", "dill"))
    assert origin_of(easy.__code__)
    assert not origin_of(hard.__code__)
    assert hard() == str(tmp_path / "data")
    hard.__closure__[0].cell_contents.close()


def test_a_strategy_of_ones_own():
    class Constants(funcser.Strategy):
        name = "constants"

        def plan(self, obj, context):
            if getattr(obj, "__name__", "") != "answer":
                return funcser.Refusal("it is not the answer")
            return funcser.Plan(int, (str(obj()),))

    def answer():
        return 42

    loaded = round_trip([answer, lambda: 1], order=[Constants(), "import", "source"])
    assert (loaded[0], loaded[1]()) == (42, 1)
    with pytest.raises(SerializeError, match="constants: it is not the answer"):
        round_trip(lambda: 1, order=[Constants()])


@pytest.mark.parametrize(
    "options",
    [{"order": []}, {"order": ["pickle"]}, {"order": [1]}, {"rules": [1]}, {"by_value": [1]}],
)
def test_a_bad_policy_is_refused_when_it_is_made(options):
    with pytest.raises((TypeError, ValueError)):
        Policy(**options)


def test_a_policy_is_immutable_and_can_be_sent():
    policy = Policy(by_value=["a"], rename={"a": "b"})
    with pytest.raises(AttributeError):
        policy.portable = True
    with pytest.raises(TypeError):
        policy.rename["c"] = "d"
    assert round_trip(policy) == policy != policy.replace(portable=True)


def test_a_strategy_can_ask_the_policy_what_goes_by_value():
    policy = Policy(by_value="shop")
    answers = [policy.by_value_covers(name) for name in ("shop", "shop.cart", "shopping")]
    assert answers == [True, True, False]
