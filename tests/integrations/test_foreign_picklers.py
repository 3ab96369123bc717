import io
import pickle
from multiprocessing.reduction import ForkingPickler

import pytest

import funcser

SCRIPT = """
import dataclasses, enum

class Kind(enum.Enum):
    BIG = 10

@dataclasses.dataclass
class Item:
    kind: Kind
    def weight(self):
        return self.kind.value + total

total = 0

def add():
    global total
    total += 1

value = add, Item(Kind.BIG)
"""
PROBE = "v[0](); result = v[1].weight(), v[1]"


def host_class(name):
    if name in ("cloudpickle", "dill"):
        return pytest.importorskip(name).Pickler
    return {"C": pickle.Pickler, "Python": pickle._Pickler, "forking": ForkingPickler}[name]


@pytest.mark.parametrize("name", ["C", "Python", "forking", "cloudpickle", "dill"])
def test_a_reducer_makes_any_pickler_cross_versions(script, other_python, name):
    space, file = script(SCRIPT), io.BytesIO()
    type("Host", (host_class(name),), {"reducer_override": funcser.Reducer()})(file).dump(
        space["value"]
    )
    assert other_python.load(PROBE, file.getvalue()) == (11, space["value"][1])


def test_a_reducer_leaves_the_hosts_own_hooks_working(script):
    secret, reducer, file = object(), funcser.Reducer(), io.BytesIO()

    class Host(pickle.Pickler):
        def persistent_id(self, obj):
            return "secret" if obj is secret else None

        def reducer_override(self, obj):
            return (str, ("a range",)) if type(obj) is range else reducer(obj)

    span = range(3)
    Host(file).dump(lambda: (secret, span))
    reader = type("Reader", (pickle.Unpickler,), {"persistent_load": staticmethod(str.upper)})
    assert reader(io.BytesIO(file.getvalue())).load()() == ("SECRET", "a range")


def saved_by(library, python, protocol=4):
    pytest.importorskip(library)
    if library == "dill" and python.version >= (3, 15):
        pytest.skip("dill cannot save a function on 3.15")
    return python.run(
        f"""
import {library}
__name__ = "__main__"
def make(k):
    class Scaler:
        def __call__(self, x):
            return k * x
    return Scaler(), lambda: k
result = {library}.dumps(make(3), v, **{ {"recurse": True} if library == "dill" else {} })
""",
        protocol,
    )


@pytest.mark.parametrize("library", ["cloudpickle", "dill"])
@pytest.mark.parametrize("protocol", [2, 5])
def test_loads_reads_what_the_peers_wrote(this_python, library, protocol):
    scaler, constant = funcser.loads(saved_by(library, this_python, protocol))
    assert (scaler(2), constant()) == (6, 3)


@pytest.mark.parametrize("library", ["cloudpickle", "dill"])
def test_their_bytecode_for_another_python_is_an_error_not_a_crash(pythons, this_python, library):
    others = [python for python in pythons if python is not this_python]
    if not others:
        pytest.skip("needs a second Python version")
    with pytest.raises(funcser.DeserializeError, match="another Python"):
        funcser.loads(saved_by(library, others[0]))
