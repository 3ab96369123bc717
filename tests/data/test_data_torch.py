"""Under torch's DataLoader and torchdata's StatefulDataLoader."""

import copy
from itertools import islice, zip_longest

import pytest

from funcser.data import ChunkDataset

torch_data = pytest.importorskip("torch.utils.data")

pytestmark = [
    pytest.mark.once,
    pytest.mark.filterwarnings("ignore:.*(set_vital|This DataLoader will create)"),
]
persistence = pytest.mark.parametrize("persistent", [False, True])

SIZES = [5, 0, 13, 2, 1, 6, 3]


def dataset(sizes=SIZES, **options):
    def read(chunk):
        return [100 * chunk + index for index in range(sizes[chunk])]

    return ChunkDataset(read, len(sizes), **{"batch_size": 4, "shuffle": True, **options})


def loader(data, workers=2, persistent=False, kind=torch_data.DataLoader, **options):
    if workers and "multiprocessing_context" not in options:
        options["multiprocessing_context"] = "fork"
    return kind(
        data, batch_size=None, num_workers=workers, persistent_workers=persistent, **options
    )


def stateful(data, workers=2, persistent=False, **options):
    kind = pytest.importorskip("torchdata.stateful_dataloader").StatefulDataLoader
    return loader(data, workers, persistent, kind, **options)


def expected(epoch, workers=2):
    """Workers take turns, and each has the shard that a rank would have."""
    shards = [dataset(rank=rank, world_size=workers or 1) for rank in range(workers or 1)]
    for shard in shards:
        shard.set_epoch(epoch)
    return [batch for turn in zip_longest(*shards) for batch in turn if batch]


def examples(batches):
    return sorted(example for batch in batches for example in batch)


@pytest.mark.parametrize("first", ["torch", "dataset"])
def test_it_is_an_iterable_dataset_whichever_is_imported_first(first, this_python, tmp_path):
    lines = {
        "torch": "from torch.utils.data import DataLoader, IterableDataset\n",
        "dataset": "import funcser.data\n"
        "data = funcser.data.ChunkDataset(lambda c: [c], 3, batch_size=2)\n",
    }
    last = "print(list(DataLoader(data, batch_size=None)), isinstance(data, IterableDataset))"
    (tmp_path / "main.py").write_text("".join([lines.pop(first), *lines.values(), last]))
    assert this_python.script(tmp_path / "main.py").strip() == "[[0, 1], [2]] True"


@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (1, False), (2, False), (3, True)])
def test_epochs_advance_and_no_example_comes_twice(workers, persistent):
    data = dataset()
    batches = loader(data, workers, persistent)
    for epoch in range(3):
        assert data.epoch == epoch
        assert list(batches) == expected(epoch, workers)


@persistence
def test_set_epoch_reaches_the_workers(persistent):
    data = dataset()
    batches = loader(data, 2, persistent)
    for epoch in (4, 4, 1):
        data.set_epoch(epoch)
        assert list(batches) == expected(epoch)
    assert list(batches) == expected(2)


@persistence
def test_a_pass_that_is_left_early_uses_up_its_epoch_in_every_worker(persistent):
    data = dataset()
    batches = loader(data, 2, persistent)
    for epoch in range(3):
        assert next(iter(batches)) == expected(epoch)[0]
    data.set_epoch(7)
    assert list(batches) == expected(7)


def test_the_epoch_carries_across_loaders_with_other_worker_counts():
    data = dataset()
    for epoch, workers in enumerate([2, 3, 0, 1, 2]):
        assert list(loader(data, workers)) == expected(epoch, workers)


def test_two_datasets_keep_their_own_epochs():
    train, validation = loader(dataset()), loader(dataset())
    list(train), list(train)
    assert (list(validation), list(train)) == (expected(0), expected(2))


@pytest.mark.parametrize("taken", [1, 3, 8])
def test_workers_divide_what_is_left_of_a_loaded_epoch(taken):
    stopped, resumed = dataset(), dataset()
    head = list(islice(stopped, taken))
    resumed.load_state_dict(stopped.state_dict())
    assert examples(head + list(loader(resumed))) == examples(expected(0))
    assert list(loader(resumed)) == expected(1)


@pytest.mark.parametrize(("count", "taken"), [(1, 0), (5, 0), (11, 0), (11, 3), (11, 11)])
def test_batches_per_epoch_counts_all_workers_together(count, taken):
    for rank in (0, 3):
        data = dataset(rank=rank, world_size=4, batches_per_epoch=count)
        list(islice(data, taken))
        assert len(list(loader(data, 3))) == count - taken
        assert len(loader(data, 3)) == count


def test_batches_per_epoch_repeats_nothing_when_workers_have_unequal_shares():
    assert examples(loader(dataset([8] * 3, batches_per_epoch=6))) == examples(dataset([8] * 3))


def test_a_worker_with_only_empty_chunks_borrows_within_its_rank():
    data = dataset([4, 0, 4, 4], shuffle=False, rank=1, world_size=2, batches_per_epoch=2)
    assert list(loader(data)) == [[300, 301, 302, 303]] * 2


def test_the_parents_state_warns_that_workers_hold_the_position():
    data = dataset()
    list(loader(data))
    with pytest.warns(RuntimeWarning, match="StatefulDataLoader"):
        state = data.state_dict()
    data.set_epoch(1)
    assert data.state_dict() == state


def test_a_workers_error_names_the_chunk_and_the_same_loop_goes_on():
    errors = [OSError("gone")]

    def read(chunk):
        if chunk == 3 and errors:
            raise errors.pop()
        return [chunk]

    loop = iter(loader(ChunkDataset(read, 6, batch_size=1)))
    head = list(islice(loop, 3))
    with pytest.raises(OSError, match="reading chunk 3"):
        next(loop)
    assert examples([*head, *loop]) == list(range(6))


def test_a_worker_may_set_its_own_epoch():
    def start(worker):
        torch_data.get_worker_info().dataset.set_epoch(5)

    batches = loader(dataset(), 2, True, worker_init_fn=start)
    assert [list(batches), list(batches)] == [expected(5), expected(6)]


def test_a_dataset_that_a_worker_makes_for_itself_can_stay_whole():
    class Own(torch_data.IterableDataset):
        def __iter__(self):
            rank = torch_data.get_worker_info().id
            return iter(dataset(rank=rank, world_size=2, split_workers=False))

    assert list(loader(Own())) == expected(0)


@pytest.mark.parametrize("sets_epoch", [False, True])
@pytest.mark.parametrize(("workers", "persistent"), [(0, False), (2, False), (2, True)])
def test_a_stateful_loader_resumes_at_every_cut(workers, persistent, sets_epoch):
    stopped = stateful(dataset(), workers, persistent)
    list(stopped)
    loop = iter(stopped)
    states = [copy.deepcopy(stopped.state_dict())]
    states += [copy.deepcopy(stopped.state_dict()) for _ in loop]
    cuts = [(state, 1, cut) for cut, state in enumerate(states)]
    for state, epoch, cut in [*cuts, (stopped.state_dict(), 2, 0)]:
        data = dataset(preloaders=2)
        resumed = stateful(data, workers, persistent)
        resumed.load_state_dict(state)
        for number, skipped in ((epoch, cut), (epoch + 1, 0)):
            if sets_epoch:
                data.set_epoch(number)
            assert list(resumed) == expected(number, workers)[skipped:]


@persistence
def test_a_stateful_loader_in_use_goes_back_to_an_earlier_state(persistent):
    batches = stateful(dataset(), 2, persistent)
    list(islice(batches, 3))
    state = copy.deepcopy(batches.state_dict())
    list(batches), list(batches)
    batches.load_state_dict(state)
    assert [list(batches), list(batches)] == [expected(0)[3:], expected(1)]


def test_a_later_set_epoch_outlasts_the_state_of_a_finished_epoch():
    stopped, data = stateful(dataset()), dataset()
    list(stopped)
    resumed = stateful(data)
    resumed.load_state_dict(stopped.state_dict())
    data.set_epoch(7)
    assert list(resumed) == expected(7)


def test_a_stateful_loader_resumes_within_batches_per_epoch():
    stopped, resumed = (stateful(dataset(batches_per_epoch=13)) for _ in range(2))
    loop = iter(stopped)
    list(islice(loop, 10))
    resumed.load_state_dict(copy.deepcopy(stopped.state_dict()))
    rest = list(loop)
    assert (len(rest), list(resumed)) == (3, rest)


def test_a_state_from_another_number_of_workers_is_refused():
    stopped, resumed = stateful(dataset(), 2), stateful(dataset(), 1)
    next(iter(stopped))
    resumed.load_state_dict(stopped.state_dict())
    with pytest.raises(ValueError, match="num_workers is 2 in the state and 1 here"):
        list(resumed)


def test_spawned_workers_carry_closures_and_resume():
    stopped, data = stateful(dataset()), dataset(transform=lambda example: example)
    list(stopped), list(islice(stopped, 3))
    resumed = stateful(data, 2, True, multiprocessing_context="spawn")
    resumed.load_state_dict(stopped.state_dict())
    assert [list(resumed), data.epoch, list(resumed)] == [expected(1)[3:], 2, expected(2)]
    data.set_epoch(9)
    assert list(resumed) == expected(9)


def test_epochs_advance_when_each_pass_spawns_new_workers():
    batches = loader(dataset(), 1, multiprocessing_context="spawn")
    assert [list(batches), list(batches)] == [expected(0, 1), expected(1, 1)]
