import io
import pickle

import pytest

import funcser
from funcser._kinds.steps import Step
from funcser._pickler.writing import write

torch = pytest.importorskip("torch")
pytestmark = pytest.mark.once

TRIPS = {
    "sealed": lambda value: funcser.deserialize(funcser.serialize(value)),
    "dumps": lambda value: pickle.loads(funcser.dumps(value)),
    "protocol 2": lambda value: funcser.loads(funcser.dumps(value, 2)),
}


@pytest.fixture(params=TRIPS)
def trip(request):
    return TRIPS[request.param]


def tied_model():
    model = torch.nn.Sequential(torch.nn.Embedding(500, 20), torch.nn.Linear(20, 500, bias=False))
    model[1].weight = model[0].weight
    return model


def test_dtype_strides_and_flags_are_kept(trip):
    grid = torch.arange(2400.0).reshape(2, 3, 20, 20)
    kinds = (torch.bfloat16, torch.bool, torch.int8, torch.complex64, torch.float8_e4m3fn)
    originals = [grid.to(kind) for kind in kinds] + [
        grid.contiguous(memory_format=torch.channels_last),
        torch.arange(3).expand(100, 3),
        torch.arange(9).unfold(0, 4, 1),
        torch.tensor(2.5, requires_grad=True),
        torch.empty(0, 3),
        torch.tensor([1 + 2j, 3j]).conj(),
        torch.nn.Parameter(torch.ones(2)),
        torch.nn.Parameter(torch.ones(2, dtype=torch.int32), requires_grad=False),
    ]
    for original in originals:
        loaded = trip(original)
        assert (type(loaded), loaded.dtype) == (type(original), original.dtype)
        assert (loaded.stride(), loaded.requires_grad) == (
            original.stride(),
            original.requires_grad,
        )
        assert loaded.tolist() == original.tolist()
        assert loaded.is_leaf
        assert loaded.data_ptr() % 64 == 0


def test_tied_weights_are_stored_once_and_stay_tied(trip):
    model = tied_model()
    assert len(funcser.serialize(model.state_dict())) < 41_000
    loaded, state = trip((model, model.state_dict()))
    assert loaded[0].weight is loaded[1].weight
    state["1.weight"].fill_(2)
    loaded(torch.tensor([0])).sum().backward()
    assert loaded[0].weight.grad[1, 0] == 2


@pytest.mark.parametrize("order", [1, -1])
def test_views_share_one_storage(trip, order):
    base = torch.arange(600.0).reshape(20, 30)
    originals = [base, base.T, base[3:5, ::2], base.view(torch.uint8)[1, 3:9]]
    loaded = trip(originals[::order])[::order]
    base += 0.3
    loaded[0] += 0.3
    for each, original in zip(loaded, originals, strict=True):
        assert torch.equal(each, original)
        assert (each.stride(), each.storage_offset()) == (
            original.stride(),
            original.storage_offset(),
        )
    assert len({each.untyped_storage().data_ptr() for each in loaded}) == 1


def test_small_views_do_not_drag_their_base(trip):
    base = torch.arange(250_000.0).reshape(500, 500)
    negated = (base * 1j).conj().imag[0, :3]
    views = [base[9, 10:20], base[:, 0], base[:, 1].expand(4, 500), base[50:53, 50:54].T, negated]
    assert len(funcser.serialize(views)) < 6000
    assert [each.tolist() for each in trip(views)] == [each.tolist() for each in views]


@pytest.mark.parametrize("size", [4, 4000])
def test_a_tensor_shares_with_its_numpy_array(trip, size):
    original = torch.zeros(size)
    array, loaded = trip((original.numpy()[1:], original))
    loaded[1] = 5
    assert array[0] == 5


def test_subclasses_and_attributes_are_kept(trip):
    class Scaled(torch.nn.Parameter):
        def scaled(self):
            return self.sum().item() * self.factor

    original, plain = Scaled(torch.ones(3)), torch.ones(1)
    original.factor, plain.owner = 2, original
    loaded = trip(plain).owner
    assert (loaded.scaled(), loaded.requires_grad) == (6, True)
    assert isinstance(loaded, torch.nn.Parameter)


@pytest.mark.filterwarnings("ignore")
def test_sparse_quantized_meta_and_lazy_tensors(trip):
    dense = torch.tensor([[0.0, 1.5], [2.0, 0.0]])
    for sparse in (dense.to_sparse(), dense.to_sparse_csr(), torch.nn.Parameter(dense.to_sparse())):
        assert (trip(sparse).layout, type(trip(sparse))) == (sparse.layout, type(sparse))
        assert torch.equal(trip(sparse).to_dense(), dense)
    quantized = torch.quantize_per_tensor(dense, 0.5, 0, torch.qint8)
    assert torch.equal(trip(quantized).dequantize(), dense)
    meta = trip(torch.empty(10**6, 10**5, device="meta").T)
    assert (meta.is_meta, meta.stride()) == (True, (1, 10**5))
    assert trip(torch.nn.LazyLinear(3))(dense).shape == (2, 3)


def test_a_small_loaded_tensor_can_be_resized(trip):
    assert trip(torch.ones(2)).resize_(100)[:2].tolist() == [1, 1]


def test_mapped_tensors_leave_the_file_alone(tmp_path):
    funcser.save(torch.ones(5000), tmp_path / "saved")
    funcser.restore(tmp_path / "saved", mmap=True).zero_()
    assert funcser.restore(tmp_path / "saved").sum() == 5000


def test_torch_save_keeps_its_own_storages():
    file, base = io.BytesIO(), torch.zeros(1000)
    torch.save((base, base[5:], lambda: base.sum()), file, pickle_module=funcser)
    assert b"data/0" in file.getvalue()
    file.seek(0)
    _, view, total = torch.load(file, pickle_module=funcser, weights_only=False)
    view[0] = 3
    assert total() == 3


def saved_on(device):
    from funcser._rebuild.tensors import storage, tensor

    flat = Step(storage, (bytearray([1, 2, 3]), device, False))
    views = [Step(tensor, (flat, "uint8", (2,), (1,), start, 0, None)) for start in (0, 1)]
    return funcser.serialize(views)


@pytest.mark.parametrize(
    "map_location",
    ["cpu", torch.device("cpu"), {"cuda:71": "cpu"}, {"cuda": "cpu"}, {"cuda:71": "cpu"}.get],
)
def test_map_location_loads_what_was_saved_on_a_missing_device(map_location):
    left, right = funcser.deserialize(saved_on("cuda:71"), map_location=map_location)
    left[1] = 9
    assert (right.device.type, right.tolist()) == ("cpu", [9, 3])


def test_a_missing_device_is_named_with_the_remedy():
    with pytest.raises(funcser.DeserializeError, match=r"(?s)cuda:71.*map_location"):
        funcser.restore(io.BytesIO(saved_on("cuda:71")))
    assert funcser.restore(io.BytesIO(saved_on("cpu")), map_location="meta")[0].is_meta


@pytest.fixture
def copied_out(monkeypatch):
    """Treat the CPU as a device. The list has the size of each copy from it."""
    from funcser._kinds import devices
    from funcser._kinds import torch as kinds

    sizes, copy_out = [], kinds._TensorMemory.copy_out
    monkeypatch.setattr(kinds, "is_host", lambda device: False)
    monkeypatch.setattr(devices, "_PIECE", 1 << 20)
    monkeypatch.setattr(
        kinds._TensorMemory,
        "copy_out",
        lambda self, start, host: sizes.append(len(host)) or copy_out(self, start, host),
    )
    return sizes


def test_memory_is_fetched_from_a_device_as_the_span_of_its_views(trip, copied_out):
    base = torch.arange(100, dtype=torch.uint8)
    left, right = trip([base[10:14], base[12:16]])
    right[0] = 0
    assert (left.tolist(), right.tolist()) == ([10, 11, 0, 13], [0, 13, 14, 15])
    assert copied_out[-1] == 6


@pytest.mark.parametrize("compress", [False, True])
def test_a_sealed_save_takes_a_devices_bytes_once_and_in_pieces(copied_out, compress):
    base = torch.arange(700_000.0)
    whole, tail = funcser.deserialize(funcser.serialize([base, base[5:]], compress=compress))
    assert torch.equal(whole, base)
    assert tail.data_ptr() == whole.data_ptr() + 20
    assert copied_out == [1 << 20, 1 << 20, 2_800_000 - (2 << 20)]


def test_snapshots_of_a_device_use_the_same_memory_again(copied_out):
    from funcser._envelope import contents, files

    kept, weights, blocks = contents.Kept(), torch.zeros(5000), []
    for value in (1, 2):
        snapshot = contents.take_apart(weights.fill_(value)).snapshot(kept)
        weights.fill_(9)
        blocks.append(snapshot.buffers[0][1])
        files.write(snapshot, file := io.BytesIO())
        assert funcser.deserialize(file.getvalue()).unique().tolist() == [value]
    assert blocks[0] is blocks[1]


def test_saving_does_not_copy_a_tensor():
    original = torch.zeros(5000, dtype=torch.bfloat16)
    (buffer,) = write(original, funcser.Policy(), out_of_band=bool).buffers
    original.fill_(1)
    assert any(buffer.raw())


def test_rebuilding_refuses_arguments_that_would_be_unsafe():
    from funcser._rebuild.tensors import storage, tensor

    flat = storage(bytearray(8), "cpu", False)
    for arguments in [
        ("float32", (3,), (1,), 0, 0, None),
        ("float32", (1,), (1,), 2, 0, None),
        ("float32", (2,), (-1,), 0, 0, None),
        ("qint8", (1,), (1,), 0, 0, None),
        ("load", (1,), (1,), 0, 0, None),
        ("float32", (1,), (1,), 0, 0, print),
    ]:
        with pytest.raises(funcser.DeserializeError):
            tensor(flat, *arguments)
