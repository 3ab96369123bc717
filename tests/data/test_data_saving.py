"""The dataset itself through picklers, copies and checkpoints."""

import copy
import hashlib
import io
import pickle
from itertools import islice

import pytest

import funcser
from funcser.data import ChunkDataset


def dataset(chunks=None):
    chunks = chunks or [list(range(10 * size, 11 * size)) for size in (5, 0, 3, 8, 6)]
    return ChunkDataset(
        lambda index: chunks[index],
        len(chunks),
        batch_size=4,
        shuffle=True,
        preloaders=3,
        transform=lambda example, rng: example + rng.random(),
        collate=lambda examples: (*examples,),
    )


def through_a_reducer(value):
    class Foreign(pickle.Pickler):
        reducer_override = staticmethod(funcser.Reducer())

    Foreign(stream := io.BytesIO()).dump(value)
    return pickle.loads(stream.getvalue())


def through(module_name, protocol=None):
    def carry(value):
        module = pytest.importorskip(module_name)
        return module.loads(module.dumps(value, protocol))

    return carry


OURS = {
    "dumps": through("funcser"),
    "serialize": lambda value: funcser.deserialize(funcser.serialize(value)),
    "deepcopy": lambda value: funcser.deepcopy(value),
    "Reducer": through_a_reducer,
}
ALL = {
    **OURS,
    "pickle": through("pickle"),
    "pickle-0": through("pickle", 0),
    "cloudpickle": through("cloudpickle"),
    "dill": through("dill"),
    "copy.copy": copy.copy,
    "copy.deepcopy": copy.deepcopy,
}
by_ours = pytest.mark.parametrize("carry", OURS.values(), ids=OURS)
by_all = pytest.mark.parametrize("carry", ALL.values(), ids=ALL)


@by_all
def test_a_copy_made_in_mid_loop_goes_on_by_itself(carry):
    unbroken, data = dataset(), dataset()
    first, second = list(unbroken), list(unbroken)
    loop = iter(data)
    next(loop), next(loop)
    copied = carry(data)
    copied.set_epoch(0)
    assert [list(copied), list(copied), list(loop)] == [first[2:], second, first[2:]]


@by_ours
def test_what_closures_capture_stays_shared_with_the_payload(carry):
    chunks = [[1], [2]]
    data, copied_chunks = carry((dataset(chunks), chunks))
    copied_chunks[0].append(3)
    assert sorted(map(int, *data)) == [1, 2, 3]
    assert chunks == [[1], [2]]


@by_ours
@pytest.mark.parametrize("root", ["dataset", "function"])
def test_a_closure_may_capture_its_own_dataset(carry, root):
    def owner(example):
        return data

    data = ChunkDataset(lambda index: [index], 1, batch_size=1, transform=owner)
    copied = carry(data) if root == "dataset" else carry(owner)(0)
    assert next(iter(copied))[0] is copied is not data


def test_pickle_carries_a_closure_that_captures_its_own_dataset():
    data = ChunkDataset(lambda index: [data], 1, batch_size=1)
    copied = pickle.loads(pickle.dumps(data))
    assert next(iter(copied))[0] is copied


def test_the_copy_module_keeps_its_own_rules():
    class Owner:
        def read(self, index):
            return [self]

    owner = Owner()
    data = ChunkDataset(owner.read, 1, batch_size=1)
    copied_owner, copied = copy.deepcopy((owner, data))
    assert (list(copied), list(copy.copy(data))) == ([[copied_owner]], [[owner]])


@by_all
def test_a_subclass_keeps_its_type_and_attributes(carry):
    class Scaled(ChunkDataset):
        __slots__ = ("slot",)

        def __init__(self, factor):
            super().__init__(self.read, 2, batch_size=2)
            self.factor, self.slot = factor, "kept"

        def read(self, index):
            return [self.factor * index]

    copied = carry(Scaled(5))
    assert (type(copied), copied.slot, list(copied)) == (Scaled, "kept", [[0, 5]])


@by_ours
def test_a_loop_is_saved_with_its_dataset(carry):
    data = dataset()
    loop = iter(data)
    next(loop)
    copied_loop, copied = carry((loop, data))
    assert (list(copied_loop), copied.epoch) == (list(loop), 1)
    assert list(carry(loop)) == []


def test_a_dataset_resumes_on_every_python(pythons):
    data = dataset()
    list(data), list(islice(data, 2))
    payload = funcser.dumps(data)
    expected = [list(data), list(data)]
    for python in pythons:
        assert python.load("result = [list(v), list(v)]", payload) == expected


def test_a_stored_dataset_names_no_private_part_of_the_loader():
    assert b"funcser.data._" not in funcser.dumps(dataset())


def test_what_cannot_be_saved_is_reported_with_its_option():
    rows = hashlib.sha256()
    with pytest.raises(funcser.SerializeError, match=r"read_chunk.*rows"):
        funcser.serialize(ChunkDataset(lambda index: next(rows), 1, batch_size=1))


def test_a_checkpoint_restores_the_position_in_place(tmp_path):
    stopped, resumed = dataset(), dataset()
    loop = iter(stopped)
    next(loop), next(loop)
    path = funcser.Checkpoint(data=stopped).save(tmp_path / "run")
    checkpoint = funcser.Checkpoint(data=resumed)
    checkpoint.restore(path).assert_consumed()
    assert checkpoint.data is resumed
    assert [list(resumed), list(resumed)] == [list(loop), list(stopped)]
