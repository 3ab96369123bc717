"""Copies of arrays, models and generated code."""

import ast
import dataclasses
import itertools
import sys
import types

import pytest

from funcser import SerializeError, deepcopy


@pytest.fixture
def np():
    return pytest.importorskip("numpy")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


VIEWS = [
    lambda a: a[1:, ::-2],
    lambda a: a.T,
    lambda a: a[2],
    lambda a: a[1, 2, ...],
    lambda a: a[1:][:, 1:],
]


@pytest.mark.parametrize("dtype", ["f8", "M8[s]", object])
def test_views_stay_views_of_one_copy(np, dtype):
    for view, order, step in itertools.product(VIEWS, "CF", (1, -1)):
        base = np.arange(12).reshape(3, 4).astype(dtype).copy(order)
        part, whole = deepcopy([view(base), base][::step])[::step]
        assert np.array_equal(part, view(base)) and not np.shares_memory(whole, base)
        whole[...] = base[::-1]
        assert np.array_equal(part, view(base[::-1]))


def test_views_without_their_base_share_only_what_they_span(np):
    base = np.arange(100_000.0)
    one, two = deepcopy((base[10:20], base[24:14:-1]))
    one[5] = -1
    assert two.tolist() == [24, 23, 22, 21, 20, 19, 18, 17, 16, -1] and base[15] == 15
    assert one.base is two.base and one.base.nbytes < 200
    assert deepcopy(base[:3]).base is None


def test_views_of_other_kinds(np):
    base, raw = np.zeros(4, [("a", "i4"), ("b", "f8")]), bytearray(8)
    numbers = np.arange(4)
    windows = np.lib.stride_tricks.sliding_window_view(numbers, 2)
    field, records, over, windows2, base2, raw2, numbers2 = deepcopy(
        (base["b"], base.view(np.recarray), np.frombuffer(raw, "u1"), windows, base, raw, numbers)
    )
    base2["b"], raw2[1], numbers2[1] = 2, 9, 7
    assert (field[0], records.b[0], over[1], windows2[:2].tolist()) == (2, 2, 9, [[0, 7], [7, 2]])
    assert not windows2.flags.writeable and (base["b"][0], raw[1], numbers[1]) == (0, 0, 1)


def test_views_are_linked_across_calls_with_one_memo(np):
    base, memo = np.zeros(4), {}
    deepcopy(base[1:], memo)[0] = 5
    assert deepcopy(base, memo).tolist() == [0, 5, 0, 0]


def test_a_view_of_a_shared_array_stays_on_it(np):
    base = np.zeros(4)
    assert deepcopy([base[1:]], share=[base])[0].base is base


def test_object_arrays_hold_copies(np):
    log, array = [], np.empty(3, object)
    array[0], array[1], array[2] = log.append, log, types.SimpleNamespace(array=array)
    made = deepcopy(array)
    made[0](1)
    assert (made[1], log) == ([1], []) and made[2].array is made


def test_array_subclasses_keep_their_own_state(np):
    class Tagged(np.ndarray):
        def __array_finalize__(self, source):
            self.tags = getattr(source, "tags", [])

    tagged, masked = np.arange(3).view(Tagged), np.ma.array([1, 2], mask=[0, 1])
    tagged.tags.append("a")
    tagged2, masked2 = deepcopy((tagged, masked))
    assert type(tagged2) is Tagged and tagged2.tags == ["a"] and tagged2.tags is not tagged.tags
    assert masked2.tolist() == [1, None] and not np.shares_memory(masked2, masked)


def test_a_pydantic_model_takes_its_closures_along():
    pydantic = pytest.importorskip("pydantic")

    class Model(pydantic.BaseModel):
        log: list
        record: object = None

    model = Model(log=[])
    model.record = lambda item: model.log.append(item)
    made = deepcopy(model)
    made.record(1)
    assert (made.log, model.log) == ([1], [])


def test_a_compiled_tree_with_nested_scopes():
    source = (
        "def outer(errors):\n"
        "    def divide(a, b):\n"
        "        try: return [a / each for each in b]\n"
        "        except ZeroDivisionError: errors.append(a); return errors\n"
        "    return divide"
    )
    space, errors, code = {}, [], compile(ast.parse(source), "<tree>", "exec")
    exec(deepcopy(code), space)
    made = deepcopy(space["outer"](errors))
    assert (made(4, [2]), made(4, [0]), errors) == ([2], [4], [])


@pytest.mark.once
def test_a_lambdified_expression(np):
    sympy = pytest.importorskip("sympy")
    x = sympy.Symbol("x")
    function = sympy.lambdify(x, sympy.cos(x) + x**2, "numpy")
    made, expression = deepcopy((function, x + 1))
    function.__globals__["cos"] = None
    assert made(np.zeros(2)).tolist() == [1, 1] and expression == x + 1


@pytest.mark.parametrize("library", ["dataclasses", "attrs"])
def test_generated_methods(library):
    if library == "attrs":
        attrs = pytest.importorskip("attrs")
        cls = attrs.make_class("Point", {"x": attrs.field(), "tags": attrs.field(factory=list)})
    else:
        tags = ("tags", list, dataclasses.field(default_factory=list))
        cls = dataclasses.make_dataclass("Point", ["x", tags])
    initialize, show, equals = deepcopy((cls.__init__, cls.__repr__, cls.__eq__))
    point = object.__new__(cls)
    initialize(point, 1)
    assert show(point) == "Point(x=1, tags=[])" and equals(point, deepcopy(cls(1)))


def test_a_template_has_its_own_environment():
    jinja2 = pytest.importorskip("jinja2")
    pages = {"base": "<{% block body %}{% endblock %}>"}
    pages["page"] = "{% extends 'base' %}{% block body %}{{ name|mark }}{{ site }}{% endblock %}"
    environment = jinja2.Environment(loader=jinja2.DictLoader(pages))
    environment.filters["mark"], environment.globals["site"] = str.upper, 1
    template = environment.get_template("page")
    assert template.render(name="a") == "<A1>"
    made = deepcopy(template)
    made.environment.filters["mark"], made.environment.globals["site"] = str.lower, 2
    assert (made.render(name="Ab"), template.render(name="Ab")) == ("<ab2>", "<AB1>")
    assert deepcopy(jinja2.Template("{{ a + 1 }}")).render(a=1) == "2"


@pytest.mark.once
def test_training_a_copy_changes_only_the_copy(torch):
    torch.manual_seed(0)
    model = torch.nn.Sequential(torch.nn.Linear(2, 3), torch.nn.ReLU(), torch.nn.Linear(3, 1))
    model.calls, model.gradients = 0, []

    def count(module, inputs, output):
        model.calls += 1
        return output * model[0].weight.sum()

    model[2].register_forward_hook(count)
    model[0].weight.register_hook(lambda gradient: model.gradients.append(1))
    before = [each.detach().clone() for each in model.parameters()]
    made, optimizer = deepcopy((model, torch.optim.SGD(model.parameters(), lr=0.1)))
    for _ in range(3):
        optimizer.zero_grad()
        (made(torch.ones(4, 2)) - 1).square().mean().backward()
        optimizer.step()
    assert (made.calls, made.gradients, model.calls, model.gradients) == (3, [1, 1, 1], 0, [])
    assert all(map(torch.equal, model.parameters(), before))
    assert all(each.grad is None for each in model.parameters())
    assert not torch.equal(made[0].weight, before[0])


@pytest.mark.once
def test_tied_tensors_stay_tied(torch):
    weight = torch.nn.Parameter(torch.zeros(2, 3))
    flipped, row, made = deepcopy((torch.nn.Parameter(weight.data.t()), weight.data[1], weight))
    made.data[1, 0] = 5
    assert (flipped[0, 1].item(), row[0].item(), weight.sum().item()) == (5, 5, 0)
    with pytest.raises(SerializeError, match="graph leaves") as caught:
        deepcopy({"loss": weight.sum()})
    assert caught.value.path == "dict['loss']" and isinstance(caught.value, RuntimeError)


@pytest.mark.once
def test_a_graph_module(torch):
    traced = torch.fx.symbolic_trace(torch.nn.Sequential(torch.nn.Linear(1, 1, bias=False)))
    traced.get_submodule("0").weight.data.fill_(2)
    traced.get_submodule("0").register_forward_hook(
        lambda *call: call[2] + traced.get_submodule("0").weight
    )
    traced.calls = []
    traced.register_forward_pre_hook(lambda *call: traced.calls.append(1))
    made = deepcopy(traced)
    made.get_submodule("0").weight.data.fill_(5)
    assert (made(torch.ones(1)).item(), traced(torch.ones(1)).item()) == (10, 4)
    assert made.calls == traced.calls == [1]
    assert made.graph is not traced.graph and made.code == traced.code


@pytest.mark.once
def test_a_dispatcher_is_compiled_again():
    numba = pytest.importorskip("numba")
    offset = 1

    @numba.njit(fastmath=True)
    def total(n):
        return offset if n == 0 else n + total(n - 1)

    fixed = numba.njit("int64(int64)")(lambda n: n + offset)
    total2, fixed2 = deepcopy((total, fixed))
    offset = 100
    assert (total2(3), total.signatures, total2.targetoptions["fastmath"]) == (7, [], True)
    assert fixed2(1) == 2 and fixed2 is not fixed and fixed2.signatures == fixed.signatures


@pytest.mark.parametrize("with_base", [False, True])
def test_later_views_of_one_owner_keep_their_own_layout_and_access(np, with_base):
    base = np.arange(8.0)
    locked = base[2:4]
    locked.flags.writeable = False
    views = [base[1:5], base[6:0:-2], locked, base[3:3], base[4:6].view("u1")]
    made = deepcopy(views + [base] * with_base)[:5]
    assert all(map(np.array_equal, made, views))
    assert [each.flags.writeable for each in made] == [True, True, False, True, True]
    made[0][1], made[0][3] = -1, 0
    assert (made[1].tolist(), made[2].tolist(), made[4][:8].any()) == ([6, 0, -1], [-1, 3], False)
    assert base.tolist() == [*range(8)]


def test_a_hook_does_not_copy_the_global_that_it_reads(monkeypatch):
    class Table(list):
        def __deepcopy__(self, memo):
            raise AssertionError("copied")

    script = types.ModuleType("hooked_script")
    monkeypatch.setitem(sys.modules, script.__name__, script)
    exec("def hooked(state): return lambda: (state, TABLE)", vars(script))
    script.TABLE, state = Table(), [1]
    copied, table = deepcopy(script.hooked(state))()
    assert table is script.TABLE and copied == state and copied is not state
