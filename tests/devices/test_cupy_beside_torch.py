"""A cupy array and a tensor on one stretch of a device's memory."""

import pytest

import funcser

torch, np = pytest.importorskip("torch"), pytest.importorskip("numpy")
pytestmark = pytest.mark.once


@pytest.mark.parametrize("step", [1, -1], ids=["array first", "tensor first"])
def test_they_still_share_after_a_load(cupy, monkeypatch, step):
    if not hasattr(cupy.cuda, "allocations"):
        pytest.skip("test_gpu.py tries it on a GPU")
    from funcser._kinds import torch as kind

    def on_the_device(tensor, usual=kind._member):
        member = usual(tensor)
        return member._replace(window=member.window._replace(device="cuda:0"))

    field = cupy.asarray(np.arange(300.0))
    # The tensor's storage is a small part of the array's memory.
    value = [field, torch.from_numpy(field._host[8:16])]
    with monkeypatch.context() as patch:
        patch.setattr(kind, "_member", on_the_device)
        payload = funcser.serialize(value[::step])
    field, tensor = funcser.deserialize(payload, map_location="cpu")[::step]
    tensor.zero_()
    assert field.tolist() == [*range(8), *[0] * 8, *range(16, 300)]
