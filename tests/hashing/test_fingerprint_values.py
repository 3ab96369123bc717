"""What a fingerprint tells apart, and what it does not."""

import collections
import functools
import hashlib
import importlib
import random
import sys
import types

import pytest

import funcser
from funcser import Policy, SerializeError, fingerprint
from funcser._code.digests import code_digest


class Box:
    def __init__(self, **attributes):
        vars(self).update(attributes)


def all_differ(values):
    return len({fingerprint(value) for value in values}) == len(values)


def counter(start=0):
    def bump():
        nonlocal start
        start += 1

    return bump, lambda: start


def test_equal_values_of_other_types_differ():
    atoms = [1, 1.0, True, 1 + 0j, 0, 0.0, -0.0, False, None, ..., "", b"", "1", b"1", 10**5000]
    empty = [(), [], {}, set(), frozenset(), bytearray(), collections.deque()]
    nested = [[[1], 2], [1, [2]], [[1, 2]], ["ab", "c"], ["a", "bc"], {1: 2}, {2: 1}, {1}, {1.0}]
    long = ["a" * 999, "a" * 998 + "\udc80", b"a" * 999, [0] * 99, [0] * 98 + [False]]
    assert all_differ([*atoms, *empty, *nested, *long])


def test_order_counts_in_a_dict_but_not_in_a_set():
    assert all_differ([{"a": 1, "b": 2}, {"b": 2, "a": 1}])
    assert list({0, 8}) != list({8, 0})
    assert fingerprint({0, 8}) == fingerprint({8, 0})


@pytest.mark.parametrize(
    "make",
    [
        lambda: "".join(["na", "me"]),
        lambda: "".join(["na", "me"] * 500),
        lambda: tuple(range(3)),
        lambda: frozenset("ab"),
        lambda: range(3),
        lambda: importlib.import_module("datetime").date(2020, 1, 1),
    ],
)
def test_sharing_an_immutable_value_leaves_no_trace(make):
    one = make()
    assert fingerprint([one, one]) == fingerprint([make(), make()])


@pytest.mark.parametrize("make", [list, dict, set, bytearray, lambda: Box(a=1), lambda: ([],)])
def test_sharing_a_mutable_object_counts(make):
    one = make()
    assert all_differ([[one, one], [make(), make()]])


def test_sharing_a_cell_counts():
    assert fingerprint(counter()) == fingerprint(counter())
    assert all_differ([counter(), (counter()[0], counter()[1]), counter(1)])


def test_sharing_globals_counts_only_where_one_is_assigned():
    def load(text):
        space = {"__name__": "__main__"}
        exec(f"n = 0\ndef read(): return n\ndef other():\n    {text}", space)
        return space["read"], space["other"]

    writes, reads = "global n; n = 1", "return n"
    assert all_differ([load(writes), (load(writes)[0], load(writes)[1])])
    assert fingerprint(load(reads)) == fingerprint((load(reads)[0], load(reads)[1]))


def test_functions_on_one_line_and_their_settings_differ():
    def tagged(tag):
        def function(): ...

        function.tag = tag
        return function

    functions = [lambda x: x + 1, lambda x: x - 1, lambda y: y + 1, lambda x=1: x, lambda x=2: x]
    functions += [lambda *, x=1: x, tagged(1), tagged(2), lambda: "a  b", lambda: "a b"]
    assert all_differ([*functions, functools.partial(max, 1), functools.partial(max, 2)])


def test_code_digest_ignores_what_a_function_holds():
    assert code_digest(counter(1)[1]) == code_digest(counter(2)[1]) != code_digest(counter()[0])


def test_code_without_any_source_counts_by_its_bytecode():
    def odd(constant):
        code = (lambda: "old").__code__
        constants = tuple(constant if each == "old" else each for each in code.co_consts)
        return types.FunctionType(code.replace(co_consts=constants, co_filename="<odd>"), {})

    assert not funcser.explain(odd([1])).portable
    assert fingerprint(odd([1])) == fingerprint(odd([1])) != fingerprint(odd([2]))


def test_a_class_counts_by_its_methods_and_state():
    def make(step, limit):
        class Model:
            most = limit

            def advance(self):
                return step

        return Model

    assert fingerprint(make(1, 2)()) == fingerprint(make(1, 2)())
    assert all_differ([make(1, 2)(), make(2, 2)(), make(1, 3)()])


def graph(edges, size, rng):
    """Vertices that differ only in their edges, made in a random order."""
    vertices = [Box() for _ in range(size)]
    rng.shuffle(vertices)
    for number, vertex in enumerate(vertices):
        vertex.near = {vertices[b] for a, b in edges if a == number}
    return set(vertices)


def test_sets_of_look_alikes_count_by_their_structure():
    rng = random.Random(0)
    for _ in range(60):
        edges = {(rng.randrange(8), rng.randrange(8)) for _ in range(rng.randrange(1, 14))}
        assert len({fingerprint(graph(edges, 8, rng)) for _ in range(4)}) == 1
        assert all_differ([graph(edges, 8, rng), graph(sorted(edges)[1:], 8, rng)])
    hexagon = [(i, (i + 1) % 6) for i in range(6)]
    triangles = [(i, i // 3 * 3 + (i + 1) % 3) for i in range(6)]
    assert all_differ([graph(hexagon, 6, rng), graph(triangles, 6, rng)])
    both = hexagon + [(a + 6, b + 6) for a, b in triangles]
    assert len({fingerprint(graph(both, 12, rng)) for _ in range(20)}) == 1


@pytest.mark.parametrize(
    "wrap", [lambda x: [x], lambda x: (x, x), lambda x: Box(x=x), lambda x: lambda: x]
)
def test_any_depth(wrap):
    def chain(end):
        return functools.reduce(lambda inner, _: wrap(inner), range(3000), end)

    assert fingerprint(chain(1)) == fingerprint(chain(1)) != fingerprint(chain(2))


def test_cycles_count_by_their_length():
    def loop(length):
        first = last = []
        for _ in range(length):
            last = [(last,)]
        first.append(last)
        return first

    assert fingerprint(loop(2)) == fingerprint(loop(2)) != fingerprint(loop(3))


def test_nothing_is_changed():
    class Slotted:
        __slots__ = ("a",)

    before, items = dict(vars(Slotted)), iter([1, 2])
    fingerprint([Slotted(), items])
    assert dict(vars(Slotted)) == before
    assert list(items) == [1, 2]


@pytest.mark.parametrize("make", [lambda: KeyError(1), lambda: functools.partial(max, 1)])
def test_a_dict_that_is_made_on_first_sight_does_not_count(make):
    looked_at = make()
    assert vars(looked_at) == {}
    assert fingerprint(looked_at) == fingerprint(make())


def test_the_unsavable_is_refused_with_its_path():
    with pytest.raises(SerializeError, match="cannot fingerprint") as caught:
        fingerprint({"a": Box(b=hashlib.sha256())})
    assert caught.value.path == "dict['a'].b"


def test_a_registered_object_counts_by_its_name():
    def registered(name):
        running = hashlib.sha256()
        funcser.register(name, running)
        try:
            return fingerprint(lambda: running)
        finally:
            funcser.unregister(name)

    assert registered("one") == registered("one") != registered("two")


def test_an_imported_helper_counts_by_name_unless_it_goes_by_value(tmp_path, monkeypatch):
    def version(number):
        folder = tmp_path / str(number)
        folder.mkdir()
        (folder / "edited.py").write_text(f"def helper():\n    return {number}\n")
        monkeypatch.syspath_prepend(folder)
        try:
            helper = importlib.import_module("edited").helper
            local = Policy(by_value="local")
            return fingerprint([helper]), fingerprint([helper], local), fingerprint(helper)
        finally:
            del sys.modules["edited"]

    assert [a == b for a, b in zip(version(1), version(2), strict=True)] == [True, False, False]


def test_arrays_count_by_values_not_layout():
    np = pytest.importorskip("numpy")
    grid = np.arange(6.0).reshape(2, 3)
    changed = np.zeros(600_000)
    changed[-1] = 1
    assert fingerprint(grid) == fingerprint(np.asfortranarray(grid))
    assert fingerprint(grid[:, 1]) == fingerprint(np.array([1.0, 4.0]))
    others = [grid.T, grid.ravel(), grid.view("i8"), grid.astype("f4"), grid.astype(object)]
    masked = [np.ma.array([1, 2], mask=[0, 1]), np.ma.array([1, 2], mask=[1, 0])]
    small = [np.float64(1), np.array(1.0), 1.0, np.array(["a"]), np.array([1], "M8[s]")]
    values = [grid, *others, *masked, *small, changed, np.zeros(600_000), np.zeros((0, 2))]
    assert all_differ(values)
    assert fingerprint(funcser.loads(funcser.dumps(values[3:]))) == fingerprint(values[3:])


def test_arrays_that_share_memory_differ_from_copies():
    np = pytest.importorskip("numpy")
    grid = np.arange(6.0).reshape(2, 3)
    assert all_differ([[grid, grid[1]], [grid, grid[1].copy()]])
    assert fingerprint([grid[:, 0], grid[:, 1]]) == fingerprint([grid[:, 0].copy(), grid[:, 1]])
    for arrays in ([grid, grid[1]], [grid[:, 0], grid[:, 1]], [grid[0], grid[:, 0]]):
        assert fingerprint(funcser.loads(funcser.dumps(arrays))) == fingerprint(arrays)


def test_padding_in_arrays_is_ignored():
    np = pytest.importorskip("numpy")
    dtype = np.dtype([("a", "u1"), ("b", "f8")], align=True)
    clean, dirty = np.zeros(2, dtype), np.full(32, 7, "u1").view(dtype)
    dirty["a"] = dirty["b"] = 0
    assert fingerprint(clean) == fingerprint(dirty)


@pytest.mark.once
def test_tensors_count_by_their_values():
    torch = pytest.importorskip("torch")

    def model(seed):
        torch.manual_seed(seed)
        return torch.nn.Linear(2, 2)

    first = model(0)
    assert fingerprint(first) == fingerprint(model(0)) != fingerprint(model(1))
    assert fingerprint(funcser.loads(funcser.dumps(first))) == fingerprint(first)
    ones = torch.ones(2)
    assert all_differ([ones, ones.bfloat16(), ones[0], ones.to_sparse(), (2 * ones).to_sparse()])
    assert fingerprint(ones.to_sparse()) == fingerprint(ones.to_sparse())
    assert all_differ([[ones, ones[1:]], [ones, ones[1:].clone()]])
