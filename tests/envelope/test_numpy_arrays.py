import copyreg
import gc
import hashlib
import io
import itertools
import pickle
import random
import weakref

import pytest

import funcser

np = pytest.importorskip("numpy")
sliding_window_view = np.lib.stride_tricks.sliding_window_view


def through_pickler(value):
    file = io.BytesIO()
    funcser.Pickler(file).dump(value)
    return pickle.loads(file.getvalue())


def through_buffers(value):
    buffers = []
    data = funcser.dumps(value, buffer_callback=buffers.append)
    copies = [(bytes if each.raw().readonly else bytearray)(each.raw()) for each in buffers]
    return funcser.loads(data, buffers=copies)


def through_second_writer(value):
    for _ in range(12_000):
        value = [value]
    value = funcser.deserialize(funcser.serialize(value))
    for _ in range(12_000):
        (value,) = value
    return value


def sealed(value):
    return funcser.deserialize(funcser.serialize(value))


TRIPS = {
    "sealed": sealed,
    "dumps": lambda value: funcser.loads(funcser.dumps(value)),
    "protocol 2": lambda value: funcser.loads(funcser.dumps(value, 2)),
    "Pickler": through_pickler,
    "buffers": through_buffers,
}


@pytest.fixture(params=TRIPS)
def trip(request):
    return TRIPS[request.param]


def assert_same(loaded, original):
    assert type(loaded) is type(original)
    assert (loaded.dtype, loaded.dtype.type) == (original.dtype, original.dtype.type)
    assert loaded.shape == original.shape
    assert loaded.flags.writeable == original.flags.writeable
    assert repr(loaded.tolist()) == repr(original.tolist())


def read_only(array):
    array.flags.writeable = False
    return array


def dense_arrays():
    cube = np.arange(600.0).reshape(5, 10, 12)
    titled = np.dtype({"names": ["a", "b"], "formats": ["u1", "<f8"], "titles": ["A", None]})
    nested = np.dtype([("at", "f4", (2, 3)), ("in", [("n", ">i2"), ("Oh", "U3")])], align=True)
    return [
        *(np.arange(6).astype(code) for code in ("?", "q", "l", ">i4", "e", "g", "D", "S3", "U2")),
        np.array(["2020-02-29", "NaT"], "M8[D]"),
        np.arange(400).astype("m8[25ms]"),
        np.ones(3, titled),
        np.ones((2, 2), nested),
        np.zeros(3, []),
        np.array(2.5),
        np.array("2001-01-01", "M8[s]"),
        np.zeros((0, 3)),
        np.zeros((2, 0), "U4"),
        cube,
        np.asfortranarray(cube),
        cube.copy().transpose(1, 2, 0),
        cube.copy()[::-1, :, ::-1],
        np.arange(4)[:, None],
        np.broadcast_to(np.arange(3), (1000, 3)),
        sliding_window_view(np.arange(50), 20),
        sliding_window_view(np.arange(5000)[::100], 20),
        read_only(np.arange(3)),
        read_only(np.arange(3000)),
    ]


def test_dtype_strides_and_flags_are_kept(trip):
    for original in dense_arrays():
        loaded = trip(original)
        assert_same(loaded, original)
        assert loaded.strides == original.strides
        assert loaded.dtype.isalignedstruct == original.dtype.isalignedstruct
        assert not np.shares_memory(loaded, original)


def test_arrays_reach_another_python(other_python):
    originals = dense_arrays()
    payload = funcser.serialize(originals)
    returned = other_python.load("result = v", payload, "deserialize")
    for loaded, original in zip(returned, originals, strict=True):
        assert_same(loaded, original)


def test_no_private_module_of_numpy_is_named():
    values = [dense_arrays(), np.float32(1), np.dtype("f8"), np.ma.array([1]), np.array([None])]
    data = funcser.dumps([values, np.rec.array([(1,)], [("n", "i4")])])
    assert b"numpy.rec" not in data
    assert b"numpy._core" not in data
    assert b"numpy.core" not in data


@pytest.mark.parametrize("order", [1, -1])
def test_views_share_with_their_base_whichever_is_first(trip, order):
    base = np.arange(2400.0).reshape(40, 60)
    views = [base.T, base[3], base[::-2, 5], base.view("u1")[:, 3:9], read_only(base[1:])]
    originals = [base, *views, np.broadcast_to(base[0], (9, 60))]
    loaded = trip(originals[::order])[::order]
    base += 0.1
    loaded[0] += 0.1
    for each, original in zip(loaded, originals, strict=True):
        assert_same(each, original)
        assert each.strides == original.strides
        assert each.flags.aligned


def test_views_share_in_a_graph_too_deep_for_the_c_pickler():
    base = np.arange(500.0)
    view, loaded, big = through_second_writer((base[2:4], base, b"x" * 100_000))
    loaded[2] = -1
    assert view.tolist() == [-1, 3]
    assert big == b"x" * 100_000


def test_shared_memory_is_stored_once():
    base = np.arange(100_000.0)
    assert len(funcser.serialize([base[1:], base, base[::-1], base[:]])) < base.nbytes + 1000


def test_overlapping_views_share_without_their_base(trip):
    base = np.arange(1_000_000)
    views = base[10:20], base[15:30], base[500_000:500_002]
    left, right, far = trip(views)
    left[5] = -1
    assert (right[0], far.tolist()) == (-1, [500_000, 500_001])
    assert len(funcser.dumps(views)) < 1000


def test_a_row_and_a_column_share_one_item_and_carry_no_others(trip):
    base = np.arange(250_000.0).reshape(500, 500)
    row, column = trip((base[7], base[:, 9]))
    row[9] = -1
    assert column[6:9].tolist() == [3009, -1, 4009]
    assert len(funcser.dumps((base[7], base[:, 9]))) < 9000


def test_views_with_gaps_do_not_drag_their_base(trip):
    base = np.arange(250_000.0).reshape(500, 500)
    views = [base[:, 0], base[::-1, 1], base[10:20, 10:40:3].T]
    for loaded, original in zip(trip(views), views, strict=True):
        assert_same(loaded, original)
        assert np.sign(loaded.strides).tolist() == np.sign(original.strides).tolist()
    assert trip(views[2]).flags.f_contiguous
    assert len(funcser.dumps(views)) < 10_000


def test_arrays_over_one_foreign_buffer_share(trip):
    memory = bytearray(16)
    words, octets = trip((np.frombuffer(memory, "<u4"), np.frombuffer(memory, "u1", offset=5)))
    octets[0] = 1
    assert words.tolist() == [0, 256, 0, 0]


def random_view(rng, base):
    def cut(length):
        low = rng.randrange(length)
        return slice(low, rng.randrange(low, length) + 1, rng.choice([1, 1, 2, 5]))

    view = base[tuple(map(cut, base.shape))][:: rng.choice([1, -1])]
    return view.transpose(rng.sample(range(base.ndim), base.ndim))


@pytest.mark.parametrize("kind", ["i4", "O", [("n", "i2"), ("x", "O")]])
def test_random_views_alias_exactly_as_they_did(kind):
    rng = random.Random(5)
    for _ in range(60):
        base = np.arange(720).reshape(6, 10, 12).astype(kind)
        views = [random_view(rng, base) for _ in range(rng.choice([1, 2, 3, 6, 40]))]
        if base.dtype.names:
            views += [views[0]["x"], views[0]["n"]]
        loaded = sealed(views)
        for number, position in enumerate(rng.choices(range(len(views)), k=3)):
            views[position][...] = loaded[position][...] = -number
        assert [each.tolist() for each in loaded] == [each.tolist() for each in views]


def test_loaded_arrays_share_again_when_saved_again():
    base = np.arange(1000)
    base, view = sealed(sealed((base, base[5:])))
    base[5] = -1
    assert view[0] == -1


def test_an_object_array_keeps_identities_and_cycles(trip):
    shared = [1, 2]
    original = np.empty((2, 2), object, order="F")
    original[0, 0], original[0, 1], original[1, 0] = shared, original, original[0]
    original[1, 1] = lambda: 7
    loaded, outside = trip((original, shared))
    assert loaded[0, 0] is outside
    assert loaded[0, 1] is loaded
    assert loaded[1, 1]() == 7
    assert loaded.flags.f_contiguous
    loaded[0, 0] = "new"
    assert loaded[1, 0][0] == "new"


def test_other_arrays_of_references(trip):
    records = np.array([(1, "a", [None, 2])], [("n", "i4"), ("x", "O"), ("pair", "O", 2)])
    originals = [records, np.array(None), np.empty((0, 2), object), read_only(np.array([{}]))]
    if hasattr(getattr(np, "dtypes", None), "StringDType"):
        originals.append(np.array(["a", None, "b" * 99], np.dtypes.StringDType(na_object=None)))
    for original in originals:
        assert_same(trip(original), original)


def test_the_path_leads_into_an_object_array():
    with pytest.raises(funcser.SerializeError) as caught:
        funcser.serialize({"cells": np.array([1, hashlib.sha256()], object)})
    assert caught.value.path.startswith("dict['cells']")
    assert caught.value.path.endswith("[1]")


@pytest.mark.filterwarnings("ignore::PendingDeprecationWarning")
def test_numpys_own_subclasses(trip, tmp_path):
    mapped = np.memmap(tmp_path / "mapped", "f4", "w+", shape=(3, 2))
    mapped[1] = 5
    records = np.rec.array([(1, 2.0)], [("n", "i4"), ("x", "f8")])
    for original in (mapped, records, np.matrix([[1, 2]]), np.ma.array([1, 2])):
        assert_same(trip(original), original)
    assert trip(records).x.tolist() == [2.0]
    assert trip(mapped).filename is None
    assert trip(np.ma.masked) is np.ma.masked


def test_a_masked_array_keeps_mask_fill_value_and_sharing(trip):
    masked = np.ma.array([1.0, 2, 3], mask=[0, 1, 0], fill_value=-9, hard_mask=True)
    loaded, data = trip((masked, masked.data))
    data[0] = 5
    loaded[1] = 0
    assert loaded.filled().tolist() == [5, -9, 3]
    assert loaded.sum() == 8


def test_a_users_subclass_keeps_attributes_and_sharing(trip):
    class Measured(np.ndarray):
        def __array_finalize__(self, source):
            self.unit = getattr(source, "unit", None)

    base = np.arange(4.0)
    original = base[1:].view(Measured)
    original.unit, original.me = "m", original
    loaded, plain = trip((original, base))
    plain[1] = 9
    assert (loaded[0], loaded[1:].unit, type(loaded).__name__) == (9, "m", "Measured")
    assert loaded.me is loaded


def test_a_subclass_with_its_own_hooks_is_obeyed(trip):
    class Tagged(np.ndarray):
        def __reduce__(self):
            make, arguments, state = super().__reduce__()
            return make, arguments, (*state, "from the hook")

        def __setstate__(self, state):
            self.tag = state[-1]
            super().__setstate__(state[:-1])

    loaded = trip(np.arange(3).view(Tagged))
    assert (loaded.tag, loaded.tolist()) == ("from the hook", [0, 1, 2])


def test_copyreg_outranks_our_reducer(monkeypatch):
    monkeypatch.setitem(copyreg.dispatch_table, np.ndarray, lambda a: (list, (a.tolist(),)))
    assert sealed(np.arange(2)) == [0, 1]


def test_scalars_and_dtypes(trip):
    record = np.array([(1, 2.5)], "i2,f8")[0]
    scalars = [np.float32(1.5), np.longlong(3), np.True_, np.datetime64("2020-01-01"), record]
    scalars += [np.str_("a\0"), np.str_(""), np.bytes_(b"\0"), np.complex128(1j), np.void(b"ab")]
    for loaded, original in zip(trip(scalars), scalars, strict=True):
        assert (type(loaded), loaded) == (type(original), original)
    kinds = [np.dtype("f4", metadata={"unit": "m"}), np.dtype(("i2", (2, 3))), np.dtype("O")]
    assert trip(kinds) == kinds
    assert trip(kinds)[0].metadata == {"unit": "m"}


def test_vectorized_functions_survive_having_been_called(trip):
    doubled = np.vectorize(lambda x: 2 * x, otypes=[int])
    doubled([1])
    assert trip(doubled)([1, 2]).tolist() == [2, 4]
    assert trip(np.add) is np.add


def test_a_ufunc_made_from_a_function_keeps_its_identity_element(trip):
    assert trip(np.frompyfunc(lambda x: -x, 1, 1))([1]).tolist() == [-1]
    assert trip(np.frompyfunc(lambda a, b: a + b, 2, 1, identity=7)).reduce([]) == 7


def test_buffer_callback_gets_the_arrays_own_memory_once():
    base, buffers = np.arange(1000.0), []
    data = funcser.dumps([base[3:], base], buffer_callback=buffers.append)
    assert len(data) < 500
    assert len(buffers) == 1
    assert np.shares_memory(funcser.loads(data, buffers=buffers)[1], base)
    for original in (base, np.asfortranarray(base.reshape(10, 100))):
        buffers.clear()
        data = funcser.dumps(original, buffer_callback=buffers.append)
        assert np.shares_memory(funcser.loads(data, buffers=buffers), original)


@pytest.mark.parametrize("size", [4, 4000, 600_000])
def test_deserialized_arrays_are_writeable_and_apart_from_the_input(size):
    data = bytearray(funcser.serialize(np.ones(size)))
    before = bytes(data)
    funcser.deserialize(data)[:] = 2
    assert data == before


def test_equal_arrays_give_equal_bytes_wherever_they_lie():
    def payload():
        base = np.arange(3000.0).reshape(30, 100)
        return base, funcser.serialize([base[2:], base[:, 3], base[0]])

    (_, first), (_, second) = payload(), payload()
    assert first == second


def test_rebuilding_refuses_arguments_that_would_be_unsafe():
    from funcser._rebuild import arrays

    memory, objects = bytearray(64), np.array([1, 2], object)
    forged = np.dtype([("x", "O")])
    windows = [((9,), (8,), 0), ((2,), (-8,), 0), ((1,), (8,), 60), ((1,), (8,), -8)]
    windows += [((-1,), (8,), 0), ((2, 2), (8,), 0), ((3,), (1 << 63,), 0)]
    calls = [(arrays.array_view, memory, "f8", *window, True, None) for window in windows]
    for spec, source in itertools.product(["O", forged, "i4,O"], [memory, bytes(memory)]):
        calls += [(arrays.array, source, spec, (8,)), (arrays.array_scalar, spec, bytes(8))]
    calls += [
        (arrays.array, objects, "u8", (2,)),
        (arrays.array, pickle.PickleBuffer(objects), "u8", (2,)),
        (arrays.array_view, b"", "f8", (4,), (8,), 0, True, None),
        (arrays.array_view, memory, "f8", (1,), (8,), 0, True, print),
        (arrays.object_view, objects, (), (3,), (1,), 0, True, None),
        (arrays.object_array, "f8", (2,), False, None),
        (arrays.scattered, 8, [(bytes(8), 8, (1,), (8,), 4)]),
        (arrays.fill_array, objects, ([1], True, None)),
    ]
    for function, *arguments in calls:
        with pytest.raises(funcser.DeserializeError, match="malformed"):
            function(*arguments)


def test_an_array_pins_the_bytearray_under_it():
    from funcser._rebuild import arrays

    memory = bytearray(8)
    view = arrays.array_view(memory, "u1", (8,), (1,), 0, True, None)
    with pytest.raises(BufferError):
        memory.clear()
    assert view.sum() == 0


def test_buffers_that_end_as_cyclic_garbage_are_collected():
    base = np.arange(1000.0)
    for value in ([base, base[1:]], base[::-1], base[::2], read_only(base[::-1])):
        garbage = []
        funcser.dumps(value, buffer_callback=garbage.append)
        garbage.append(garbage)
    watch = weakref.ref(base)
    del base, value, garbage
    gc.collect()
    assert watch() is None


def test_a_restricted_load_takes_arrays_and_their_views():
    base = np.arange(250_000.0).reshape(500, 500)
    originals = [*dense_arrays(), base[7], base[:, 9], np.array([None, "a"])]
    loaded = funcser.deserialize(funcser.serialize(originals), funcser.Policy(allow_code=False))
    for each, original in zip(loaded, originals, strict=True):
        assert_same(each, original)
    assert np.shares_memory(loaded[-2], loaded[-3])


@pytest.mark.filterwarnings("error")
def test_broadcast_arrays_stay_writeable_and_saving_them_does_not_warn():
    row, column = sealed(np.broadcast_arrays(np.arange(3), np.ones((2, 1))))
    row[0, 0] = 7
    assert (row[1, 0], column.strides) == (7, (8, 0))


@pytest.mark.once
def test_frames_that_share_only_until_written_come_back_apart(trip):
    pd = pytest.importorskip("pandas", "3")
    columns = {"n": [1, 2, 3], "maybe": pd.array([1, None, 3]), "text": ["a", "b", "c"]}
    columns |= {"day": pd.date_range("2020", periods=3), "kind": pd.Categorical([1, 2, 3])}
    frame, base = pd.DataFrame(columns), np.arange(3)
    others = [frame.copy(deep=False), frame[:2], *(frame[name] for name in frame)]
    others += [pd.Index(frame["n"]), frame["n"].to_numpy()]
    loaded, *copies, whole, view = trip([frame, *others, base, base[1:]])
    for position in range(len(columns)):
        loaded.iloc[0, position] = loaded.iloc[2, position]
    whole[1] = 9
    assert list(map(repr, copies)) == list(map(repr, others))
    assert (loaded["n"][0], copies[0]["n"][0], copies[2][0], view[0]) == (3, 1, 1, 9)
