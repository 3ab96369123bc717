"""cupy's arrays, kernels, plans and generators: cupy's own on a GPU, and else the stand-in's."""

import importlib
import os
import pickle
import warnings
from pathlib import Path
from types import SimpleNamespace

import pytest

import funcser
from funcser import Checkpoint, _wire

np = pytest.importorskip("numpy")
pytestmark = pytest.mark.filterwarnings("error::funcser.FidelityWarning")

NUMBERS = np.arange(48.0).reshape(6, 8)
WAYS = {
    "dumps": lambda value: funcser.loads(funcser.dumps(value)),
    "protocol 4": lambda value: funcser.loads(funcser.dumps(value, protocol=4)),
    "sealed": lambda value: funcser.deserialize(funcser.serialize(value)),
    "restricted": lambda value: funcser.deserialize(
        funcser.serialize(value), funcser.Policy(allow=[])
    ),
    "deepcopy": funcser.deepcopy,
}
VIEWS = {
    "whole": lambda a: a,
    "transposed": lambda a: a.T,
    "interior": lambda a: a[1:-1, 1:-1],
    "column": lambda a: a[:, 3],
    "backwards": lambda a: a[::-2, ::-1],
    "one item": lambda a: a[2, 3],
    "no items": lambda a: a[:0],
    "bytes": lambda a: a[1].view("u1")[3:],
}
each_way = pytest.mark.parametrize("way", WAYS.values(), ids=WAYS)
each_view = pytest.mark.parametrize("view", VIEWS.values(), ids=VIEWS)
again = WAYS["sealed"]


@pytest.fixture
def two_devices(cupy):
    if cupy.cuda.runtime.getDeviceCount() < 2:
        pytest.skip("needs two devices")


@pytest.fixture
def stand_in(cupy):
    if not hasattr(cupy.cuda, "allocations"):
        pytest.skip("looks inside the stand-in")


def values(array):
    with array.device:
        return array.get().tolist()


@each_way
@each_view
def test_an_array_comes_back_with_memory_of_its_own(cupy, way, view):
    whole = cupy.asarray(NUMBERS)
    loaded = way(view(whole))
    whole.fill(-1)
    assert type(loaded) is cupy.ndarray
    assert (values(loaded), loaded.dtype) == (view(NUMBERS).tolist(), view(NUMBERS).dtype)
    assert np.sign(loaded.strides).tolist() == np.sign(view(whole).strides).tolist()


@each_way
@pytest.mark.parametrize("dtype", ["?", "i1", "u2", "i8", "f2", "f4", "c16"])
def test_dtypes_and_fortran_order_are_kept(cupy, way, dtype):
    numbers = np.asfortranarray(NUMBERS.astype(dtype))
    loaded = way(cupy.asarray(numbers))
    assert (loaded.dtype, loaded.strides) == (numbers.dtype, numbers.strides)
    assert values(loaded) == numbers.tolist()


@each_way
@each_view
@pytest.mark.parametrize("other", [lambda a: a, lambda a: a[1:4]], ids=["base", "sibling"])
def test_views_still_share(cupy, way, view, other):
    original, expected = cupy.asarray(NUMBERS), NUMBERS.copy()
    part, rest = way([view(original), other(original)])
    part.fill(7)
    (expected[2:3, 3:4] if view is VIEWS["one item"] else view(expected)).fill(7)
    assert values(rest) == other(expected).tolist()
    assert values(original) == NUMBERS.tolist()


def test_a_slice_does_not_bring_its_base(cupy, stand_in):
    whole = cupy.asarray(np.zeros((1000, 100)))
    assert len(funcser.dumps([whole[:, 0], whole[:, 1]])) < 20_000
    cupy.cuda.allocations.clear()
    funcser.deepcopy([whole[0], whole[:, 1][1:]])
    assert sum(cupy.cuda.allocations) < 20_000


def test_copies_that_share_a_memo_share_memory(cupy):
    whole, memo = cupy.asarray(NUMBERS), {}
    row, made = funcser.deepcopy(whole[1], memo), funcser.deepcopy(whole, memo)
    row.fill(0)
    assert values(made[1]) == [0] * 8 != values(whole[1])


@pytest.mark.parametrize("way", [again, funcser.deepcopy])
def test_a_subclass_keeps_its_class_and_attributes(cupy, way):
    class Field(cupy.ndarray):
        pass

    whole = cupy.asarray(NUMBERS)
    field = whole.view(type=Field)
    field.units, field.row = ["m"], whole[0]
    loaded = way(field)
    loaded.row.fill(1)
    assert (type(loaded), loaded.units, values(loaded)[0]) == (Field, ["m"], [1] * 8)
    with pytest.raises(funcser.DeserializeError, match="needs a CUDA device"):
        funcser.deserialize(funcser.serialize(field), map_location="cpu")


def test_a_file_streams_the_memory_out_of_band(cupy, tmp_path):
    numbers = np.arange(4_300_001.0)  # More than one piece, both ways.
    funcser.save(cupy.asarray(numbers), tmp_path / "file")
    assert funcser.inspect(tmp_path / "file").stream_size < 1000
    assert np.array_equal(funcser.restore(tmp_path / "file", mmap=True).get(), numbers)
    path = Checkpoint(u=cupy.asarray(numbers)).save(tmp_path / "c")
    live = cupy.asarray(np.zeros_like(numbers))
    getattr(cupy.cuda, "allocations", []).clear()
    Checkpoint(u=live).restore(path, map_location="cpu")
    assert np.array_equal(live.get(), numbers)
    assert getattr(cupy.cuda, "allocations", []) == []


def test_the_fingerprint_follows_values_and_sharing(cupy):
    whole, key = cupy.asarray(NUMBERS), funcser.fingerprint
    assert key(whole) == key(cupy.asarray(np.asfortranarray(NUMBERS))) != key(NUMBERS)
    assert key(whole) != key(whole.T) != key(whole.view("i8").T)
    assert key([whole, whole[1]]) == key(again([whole, whole[1]]))
    assert key([whole, whole[1]]) != key([whole, cupy.asarray(NUMBERS[1])])
    changed = cupy.asarray(NUMBERS)
    changed[5, 7].fill(0)
    assert key(changed) != key(whole)
    assert "1 of 48 items differ" in str(funcser.diff(whole, changed)[0])


# Where they load


def test_map_location_chooses_the_device(cupy, two_devices):
    with cupy.cuda.Device(1):
        whole = cupy.asarray(NUMBERS)
    payload = funcser.serialize([whole, whole[:, 1], whole[:0]])

    def devices(where):
        loaded = funcser.deserialize(payload, map_location=where)
        assert values(loaded[1]) == NUMBERS[:, 1].tolist()
        return {each.device.id for each in loaded}

    assert devices(None) == devices({"cuda:0": "cpu"}) == {1}
    for where in ("cuda:0", "cuda", 0, cupy.cuda.Device(0), {"cuda:1": "cuda:0"}, lambda name: 0):
        assert devices(where) == {0}
    assert funcser.deepcopy(whole[:, 1]).device.id == 1
    assert funcser.fingerprint(whole.T) == funcser.fingerprint(cupy.asarray(NUMBERS).T)
    with pytest.warns(funcser.FidelityWarning, match="'meta'"):
        assert devices("meta") == {1}
    with pytest.raises(funcser.DeserializeError, match=r"(?s)cuda:99.*map_location"):
        devices("cuda:99")


WITHOUT_A_DEVICE = """
import sys, numpy, funcser
if sys.argv[1] == "no cupy":
    sys.modules["cupy"] = None
try:
    funcser.restore("file")
except funcser.DeserializeError as error:
    assert 'map_location="cpu"' in str(error), error
    whole, column = funcser.restore("file", map_location="cpu")
    column += 100
    live = numpy.zeros((6, 8))
    funcser.Checkpoint(model={"u": live}).restore("ckpt")
    print(type(whole).__module__, whole[1, 3], live[1, 3])
"""


@pytest.mark.parametrize("lack", ["no cupy", "no device"])
def test_arrays_load_as_numpys_without_a_device(cupy, this_python, tmp_path, lack):
    whole = cupy.asarray(NUMBERS)
    funcser.save([whole, whole[:, 3]], tmp_path / "file")
    os.rename(Checkpoint(model={"u": whole}).save(tmp_path / "c"), tmp_path / "ckpt")
    (tmp_path / "read.py").write_text(WITHOUT_A_DEVICE)
    folders = [str(Path(cupy.__file__).parents[1]), *filter(None, [os.getenv("PYTHONPATH")])]
    hidden = {**os.environ, "CUDA_VISIBLE_DEVICES": "", "PYTHONPATH": os.pathsep.join(folders)}
    said = this_python.script("read.py", lack, cwd=tmp_path, env=hidden)
    assert said.split() == ["numpy", "111.0", "11.0"]


@pytest.mark.parametrize(
    "window",
    [((7,), (8,), 0), ((2,), (-8,), 0), ((1,), (8,), 48), ((2,), (8, 8), 0), ((-1,), (8,), 0)],
)
def test_a_stream_cannot_reach_outside_the_memory(cupy, window):
    flat = _wire.cupy_memory(bytes(48), "cuda:0")
    with pytest.raises(funcser.DeserializeError, match="malformed"):
        _wire.cupy_array(flat, "f8", *window, None)
    with pytest.raises(funcser.DeserializeError, match="malformed"):
        _wire.cupy_array(flat, "O", (1,), (8,), 0, None)
    with pytest.raises(funcser.DeserializeError, match="malformed"):
        _wire.cupy_array(flat[::-1], "u1", (48,), (1,), 0, None)


def test_what_cupy_pickled_itself_is_still_read(cupy):
    assert values(funcser.loads(pickle.dumps(cupy.asarray(NUMBERS)))) == NUMBERS.tolist()


# Restoring in place


@pytest.mark.parametrize("where", [None, "cpu"])
@pytest.mark.parametrize("name", [name for name in VIEWS if name != "no items"])
def test_a_restore_fills_the_live_array(cupy, tmp_path, name, where):
    view = VIEWS[name]
    path = Checkpoint(model={"u": view(cupy.asarray(NUMBERS))}).save(tmp_path / "c")
    whole = cupy.asarray(np.zeros((6, 8)))
    model = {"u": (live := view(whole))}
    Checkpoint(model=model).restore(path, map_location=where)
    assert model["u"] is live
    assert values(view(whole)) == view(NUMBERS).tolist()


@pytest.mark.parametrize("where", [None, "cpu"])
def test_a_saved_view_joins_the_live_array(cupy, tmp_path, where):
    saved, live = cupy.asarray(NUMBERS), cupy.asarray(np.zeros((6, 8)))
    path = Checkpoint(model={"u": saved, "edge": saved[::-1, 2]}).save(tmp_path / "c")
    model = {"u": live, "edge": None}
    Checkpoint(model=model).restore(path, map_location=where)
    model["edge"][:1].fill(-1)
    assert values(live)[5][1:4] == [41, -1, 43]


def test_a_live_array_keeps_its_device(cupy, two_devices, tmp_path):
    path = Checkpoint(u=cupy.asarray(NUMBERS)).save(tmp_path / "c")
    with cupy.cuda.Device(1):
        live = cupy.asarray(np.zeros((6, 8)))
    Checkpoint(u=live).restore(path)
    assert values(live) == NUMBERS.tolist()


def test_an_array_that_had_moved_to_the_device_is_there_again(cupy, tmp_path):
    path = Checkpoint(model={"u": cupy.asarray(NUMBERS)}).save(tmp_path / "c")
    Checkpoint(model=(model := {"u": np.zeros((6, 8))})).restore(path)
    assert values(model["u"]) == NUMBERS.tolist()


@pytest.mark.parametrize(
    "other", [np.zeros((6, 9)), np.zeros((6, 8), "f4")], ids=["shape", "dtype"]
)
def test_an_array_that_does_not_fit_is_refused_and_nothing_changes(cupy, tmp_path, other):
    saved = {"a": cupy.asarray(NUMBERS), "b": cupy.asarray(NUMBERS)}
    live = {"a": cupy.asarray(np.zeros((6, 8))), "b": cupy.asarray(other)}
    with pytest.raises(ValueError, match=r"(?s)\['b'\].*the saved (shape|dtype)"):
        Checkpoint(model=live).restore(Checkpoint(model=saved).save(tmp_path / "c"))
    assert not np.any(values(live["a"]))


def test_a_background_save_holds_the_values_of_its_moment(cupy, tmp_path):
    live = cupy.asarray(np.ones(5000))
    with funcser.CheckpointManager(Checkpoint(u=live), tmp_path, background=True) as manager:
        manager.save()
        live.fill(2)
        manager.restore_latest()
    assert set(values(live)) == {1}


# Random generators


@pytest.mark.parametrize("where", [None, "cpu"])
@pytest.mark.parametrize("root", [lambda g: g, lambda g: g.bit_generator, lambda g: {"rng": g}])
def test_a_generator_resumes(cupy, tmp_path, root, where):
    first = cupy.random.default_rng(1)
    # As on another model of device, which has another number of threads.
    second = cupy.random.Generator(cupy.random.XORWOW(2, size=2))
    first.random(3)
    path = Checkpoint(rng=root(first)).save(tmp_path / "c")
    Checkpoint(rng=root(second)).restore(path, map_location=where)
    assert funcser.fingerprint(first) == funcser.fingerprint(second)
    assert values(first.random(4)) == values(second.random(4))


def test_a_generator_of_another_algorithm_is_refused(cupy, tmp_path):
    path = Checkpoint(rng=cupy.random.default_rng(1)).save(tmp_path / "c")
    live, twin = (cupy.random.Generator(cupy.random.Philox4x3210(2)) for _ in "ab")
    with pytest.raises(ValueError, match="XORWOW was saved"):
        Checkpoint(rng=live).restore(path)
    assert values(live.random(4)) == values(twin.random(4))


def test_a_generator_follows_map_location(cupy, two_devices):
    original = cupy.random.default_rng(1)
    moved = funcser.deserialize(funcser.serialize(original), map_location="cuda:1")
    with cupy.cuda.Device(1):
        drawn = values(moved.random(4))
    assert drawn == values(original.random(4))


def test_the_legacy_generator_is_never_silently_wrong(cupy, tmp_path):
    with pytest.raises(funcser.SerializeError, match=r"(?s)\['rng'\].*default_rng"):
        funcser.dumps({"rng": cupy.random.RandomState(1)})
    with pytest.warns(funcser.FidelityWarning, match="other numbers"):
        Checkpoint(rng=cupy.random).restore(Checkpoint(rng=cupy.random).save(tmp_path / "c"))
    assert again(lambda: cupy.random)() is cupy.random


# Kernels and plans


def definition(kernel):
    names = "name operation reduce_dims preamble no_return return_tuple kwargs map_expr "
    names += "reduce_expr post_map_expr identity reduce_type options code"
    found = {name: getattr(kernel, name, None) for name in names.split()}
    parameters = [*getattr(kernel, "in_params", ()), *getattr(kernel, "out_params", ())]
    return found, [(p.name, p.dtype, p.ctype, p.raw, p.is_const) for p in parameters]


KERNELS = {
    "elementwise": lambda cupy, text: cupy.ElementwiseKernel(
        "T x, raw float32 w, _non_const bool z",
        "T y, raw complex64 v",
        text,
        "twice",
        False,
        "#define N 2",
        return_tuple=True,
        loop_prep="int n = N",
        options=("-DM",),
    ),
    "reduction": lambda cupy, text: cupy.ReductionKernel(
        "T x", "float64 y", text, "a + b", "y = a", None, "total", options=("-DM",)
    ),
    "raw": lambda cupy, text: cupy.RawKernel(text, "twice"),
    "module": lambda cupy, text: cupy.RawModule(code=text),
}


@pytest.mark.parametrize("make", KERNELS.values(), ids=KERNELS)
def test_a_kernel_is_made_again_from_its_definition(cupy, make):
    kernel = make(cupy, "x * 2")
    loaded = again(kernel)
    assert (type(loaded), definition(loaded)) == (type(kernel), definition(kernel))
    assert funcser.fingerprint(loaded) == funcser.fingerprint(kernel)
    assert funcser.fingerprint(make(cupy, "x * 3")) != funcser.fingerprint(kernel)
    assert funcser.deepcopy(kernel) is kernel
    with pytest.raises(funcser.DeserializeError, match="allow"):
        WAYS["restricted"](kernel)


@pytest.mark.filterwarnings("ignore:.*code has changed")
@pytest.mark.parametrize("make", KERNELS.values(), ids=KERNELS)
def test_a_restore_keeps_the_live_kernel_and_tells_of_an_edit(cupy, make, tmp_path):
    path = Checkpoint(solver={"kernel": make(cupy, "x * 2")}).save(tmp_path / "c")
    for text, changed in ("x * 2", []), ("x * 3", ["solver['kernel']"]):
        solver = {"kernel": (live := make(cupy, text))}
        assert list(Checkpoint(solver=solver).restore(path).code_changed) == changed
        assert solver["kernel"] is live


def test_a_file_without_a_state_for_the_global_generator_is_restored(cupy, tmp_path, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr("funcser._kinds.cupy.MODULE_SAVERS", {})
        path = Checkpoint(rng=cupy.random, step=3).save(tmp_path / "c")
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "cupy.random may differ")
        (state := Checkpoint(rng=cupy.random, step=0)).restore(path)
    assert state.step == 3


def test_a_kernel_of_a_subclass_keeps_its_attributes(cupy):
    class Scaling(cupy.ElementwiseKernel):
        def __init__(self, factor):
            super().__init__("T x", "T y", f"y = {factor} * x")
            self.factor = factor

    loaded = again(Scaling(3))
    assert (type(loaded), loaded.factor, loaded.operation) == (Scaling, 3, "y = 3 * x")


def test_cupys_own_ufunc_goes_by_name(cupy):
    assert again(cupy.add) is funcser.deepcopy(cupy.add) is cupy.add


def test_a_fused_function_that_has_run_is_traced_again(cupy):
    scale = [2]
    fused = cupy.fuse(lambda x: scale[0] * x)
    key = funcser.fingerprint(fused)
    assert fused(4) == 8
    loaded, copied = again(fused), funcser.deepcopy(fused)
    assert funcser.fingerprint(fused) == funcser.fingerprint(loaded) == key
    scale[0] = 3
    assert loaded(4) == copied(4) == 8


def test_a_raw_kernel_keeps_what_was_set_on_it(cupy):
    kernel = cupy.RawKernel('extern "C" __global__ void idle() {}', "idle")
    kernel.compile()
    kernel.max_dynamic_shared_size_bytes = 60_000
    assert again(kernel).max_dynamic_shared_size_bytes == 60_000


@pytest.mark.parametrize(
    ("code", "name"),
    [
        ("__constant__ float table[4][N];", "table"),
        ("__device__ unsigned int calls ;", "calls"),
        ("__constant__ float pi = 3.14f; // __device__ int old;", None),
        ("__device__ float twice(float x);\n__device__ float half(float x) { return x; }", None),
    ],
)
def test_a_variable_in_a_module_gets_a_warning(cupy, code, name):
    with warnings.catch_warnings(record=True) as given:
        warnings.simplefilter("always")
        funcser.dumps(cupy.RawModule(code=code))
    assert [repr(name) in str(each.message) for each in given] == [True] * bool(name)


@pytest.fixture
def cufft(cupy, stand_in):
    return importlib.import_module("cupy.cuda.cufft")


def arguments_of(cufft, plan, shape):
    plan.fft(SimpleNamespace(shape=shape), None, -1)
    return cufft.ran.pop()


@pytest.mark.parametrize("way", [again, funcser.deepcopy, lambda plan: again(again(plan))])
@pytest.mark.parametrize("axes", [(0, 1, 2), (0, 1), (1, 2)])
def test_a_plan_of_several_axes_is_planned_again(cufft, axes, way):
    shape = 4, 6, 8
    plan_for = importlib.import_module("cupy.fft._fft")._get_cufft_plan_nd
    plan = plan_for(shape, cufft.CUFFT_D2Z, axes, "C", shape[axes[-1]] // 2 + 1)
    loaded = way(plan)
    assert isinstance(loaded, cufft.PlanNd)
    assert funcser.fingerprint(loaded) == funcser.fingerprint(plan)
    assert arguments_of(cufft, loaded, shape) == arguments_of(cufft, plan, shape)
    for other in [(5, 5, 5), (192,)]:
        with pytest.raises(ValueError, match="Plan it again"):
            arguments_of(cufft, loaded, other)


def test_a_plan_that_keeps_its_layout_is_planned_at_once(cufft, monkeypatch):
    layout = (4, 6), (4, 7), 2, 56, None, 1, 24, cufft.CUFFT_Z2Z, 3
    plan = cufft.PlanNd(*layout, None, None, None)
    monkeypatch.setattr(cufft.PlanNd, "_plan_key", layout, raising=False)
    payload = funcser.serialize(plan)
    assert arguments_of(cufft, funcser.deserialize(payload), ()) == (*layout, None, None, None)
    monkeypatch.undo()
    with pytest.raises(funcser.DeserializeError, match="the cupy that saved it"):
        funcser.deserialize(payload)


def test_a_plan_of_one_axis_is_planned_again_on_its_devices(cupy, cufft):
    with cupy.cuda.Device(1):
        plans = [cufft.Plan1d(8, cufft.CUFFT_Z2Z, 3, devices=each) for each in (None, [1, 0])]
    one, spread = again(plans)
    assert arguments_of(cufft, one, ()) == (8, cufft.CUFFT_Z2Z, 3)
    assert (one.work_area.device_id, one.gpus, spread.gpus) == (1, None, [1, 0])
    with pytest.warns(funcser.FidelityWarning, match="so it is None"):
        assert funcser.deserialize(funcser.serialize(plans), map_location="cpu") == [None, None]


def test_a_plan_that_cannot_be_made_again_is_reported(cufft):
    with pytest.raises(funcser.SerializeError, match="strides"):
        funcser.dumps(cufft.XtPlanNd())
    manager = type("_JITCallbackManager", (), {})()
    with pytest.warns(funcser.FidelityWarning, match="callbacks"):
        funcser.dumps(cufft.Plan1d(8, cufft.CUFFT_Z2Z, 1))
    del manager
